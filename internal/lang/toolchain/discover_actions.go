package toolchain

import (
	"cmp"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/pipeline"
)

type inputs = map[string]string

// checkActions give the command that a well-known action runs, from its inputs and their defaults.
var checkActions = map[string]func(inputs) string{
	"golangci/golangci-lint-action": func(in inputs) string {
		switch {
		case in["install-only"] == "true":
			return ""
		case in["only-new-issues"] == "true":
			return "golangci-lint run --new-from-rev=HEAD " + in["args"]
		}
		return "golangci-lint run " + in["args"]
	},
	"dominikh/staticcheck-action": func(inputs) string { return "staticcheck ./..." },
	"golang/govulncheck-action":   func(inputs) string { return "govulncheck ./..." },
	"pre-commit/action":           func(in inputs) string { return "pre-commit run " + cmp.Or(in["extra_args"], "--all-files") },
	"j178/prek-action":            func(in inputs) string { return "prek run " + cmp.Or(in["extra-args"], in["extra_args"], "--all-files") },
	"astral-sh/ruff-action":       ruffAction,
	"chartboost/ruff-action":      ruffAction,
	"psf/black": func(in inputs) string {
		return "black " + cmp.Or(in["options"], "--check --diff") + " " + cmp.Or(in["src"], ".")
	},
	"isort/isort-action": func(in inputs) string {
		return "isort " + cmp.Or(in["configuration"], "--check-only --diff") + " " + cmp.Or(in["sort-paths"], ".")
	},
	"jakebailey/pyright-action":       func(in inputs) string { return "pyright " + in["extra-args"] },
	"crate-ci/typos":                  func(in inputs) string { return "typos " + flagFor("--config", in["config"]) + in["files"] },
	"embarkstudios/cargo-deny-action": func(inputs) string { return "cargo deny check" },
	"actions-rs/cargo": func(in inputs) string {
		if in["use-cross"] == "true" {
			return "cross " + in["command"] + " " + in["args"]
		}
		return "cargo " + in["command"] + " " + in["args"]
	},
	"actions-rs/clippy-check":     func(in inputs) string { return "cargo clippy " + in["args"] },
	"actions-rust-lang/rustfmt":   func(inputs) string { return "cargo fmt --all --check" },
	"gradle/gradle-build-action":  gradleAction,
	"johnnymorganz/stylua-action": func(in inputs) string { return flagFor("stylua", strings.TrimPrefix(in["args"], "false")) },
	"nick-fields/retry":           func(in inputs) string { return in["command"] },
	"coactions/setup-xvfb":        func(in inputs) string { return in["run"] },
	"codespell-project/actions-codespell": func(in inputs) string {
		return "codespell " + flagFor("--skip", in["skip"]) + flagFor("-L", in["ignore_words_list"]) + flagFor("-I", in["ignore_words_file"]) + in["path"]
	},
}

func ruffAction(in inputs) string {
	return "ruff " + cmp.Or(in["args"], "check") + " " + cmp.Or(in["src"], ".")
}

func gradleAction(in inputs) string { return flagFor("./gradlew", in["arguments"]) }

// flagFor writes a word with what follows it, or nothing if nothing does.
func flagFor(word, value string) string {
	if value == "" {
		return ""
	}
	return word + " " + value + " "
}

// actionCommand returns the shell text that a step's action amounts to, or "".
func actionCommand(step pipeline.Step) string {
	command := checkActions[strings.ToLower(step.Action)]
	if command == nil {
		return ""
	}
	// Arguments may be written one to a line. Only an action that wraps a script means lines as lines.
	if step.With["run"] != "" || step.With["command"] != "" && step.With["args"] == "" {
		return command(step.With)
	}
	return strings.TrimSpace(strings.ReplaceAll(command(step.With), "\n", " "))
}

func actionDir(step pipeline.Step) string { return step.With["working-directory"] }
