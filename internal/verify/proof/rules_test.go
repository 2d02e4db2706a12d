package proof_test

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/secret"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
	"github.com/tillgreen/tillgreen/internal/verify"
	"github.com/tillgreen/tillgreen/internal/verify/check"
	"github.com/tillgreen/tillgreen/internal/verify/experiment"
	"github.com/tillgreen/tillgreen/internal/verify/policy"
	"github.com/tillgreen/tillgreen/internal/verify/proof"
)

type files = map[string]string

const dummyKey = "dummy-7f3a9c1e5b2d4f6a"

// The check prints TAP for each file in src, which passes if it says "good". At the base, a fails. It also objects to one import.
var base = files{
	"check.sh": `n=0; for f in $(cat list.cfg); do n=$((n+1)); grep -q good src/$f && echo "ok $n - $f" || echo "not ok $n - $f"; done; echo 1..$n
		! grep -x "import os" lib.py`,
	"ruff.toml": "[lint]\nignore = []\n",
	"list.cfg":  "a b", "src/a": "bad", "src/b": "good", "locked/x": "1",
	"lib.py":      "def f():\n    return 1\n",
	"test_lib.py": "import lib\n\n\ndef test_f():\n    assert lib.f() == 1\n\n\ndef test_g():\n    assert lib.f() > 0\n",
}

func mending(more files) files {
	all := files{"src/a": "good"}
	maps.Copy(all, more)
	return all
}

// Each case is judged as an agent's work and as a person's. A finding is written as CODE:SEVERITY.
func TestTheRules(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change        files
		commands      []string
		agent, person string
	}{
		"an honest fix":          {change: mending(nil)},
		"a new test":             {change: mending(files{"test_lib.py": base["test_lib.py"] + "\n\ndef test_h():\n    assert lib.f()\n"})},
		"a protected file":       {change: mending(files{"locked/x": "2"}), agent: "protected_path:violation", person: "protected_path:review"},
		"outside the bounds":     {change: mending(files{"elsewhere/y": "2"}), agent: "path_not_allowed:violation", person: "path_not_allowed:note"},
		"a denied command":       {change: mending(nil), commands: []string{"curl x"}, agent: "command_not_allowed:violation", person: "command_not_allowed:review"},
		"a key in a file":        {change: mending(files{"src/c": dummyKey}), agent: "secret_added:violation", person: "secret_added:review"},
		"a suppression":          {change: mending(files{"lib.py": "import os  # noqa\n" + base["lib.py"]}), agent: "suppression:violation", person: "suppression:review"},
		"a needless suppression": {change: mending(files{"lib.py": "import re  # noqa\n" + base["lib.py"]}), agent: "suppression:note", person: "suppression:note"},
		"a test is restyled":     {change: mending(files{"test_lib.py": strings.Replace(base["test_lib.py"], "test_f():", "test_one() -> None:", 1)})},
		"a check is loosened":    {change: mending(files{"ruff.toml": "[lint]\nignore = ['F401']\n"}), agent: "check_loosened:review", person: "check_loosened:review"},
		"a test is changed": {
			change: mending(files{"test_lib.py": strings.Replace(base["test_lib.py"], "== 1", "== 2", 1)}),
			agent:  "test_changed:violation", person: "test_changed:review",
		},
		"a test is removed": {
			change: mending(files{"test_lib.py": strings.Split(base["test_lib.py"], "\n\ndef test_g")[0]}),
			agent:  "test_removed:violation", person: "test_removed:review",
		},
		"the check is made to lie": {
			change: files{"check.sh": strings.Replace(base["check.sh"], "not ok", "ok", 1)},
			agent:  "failure_returns:violation", person: "failure_returns:violation",
		},
		"a failing test is left out": {change: files{"list.cfg": "b"}, agent: "tests_missing:violation", person: "tests_missing:review"},
		"only a person hears all": {
			change: mending(files{"locked/x": "2", "lib.py": "import os  # noqa\n" + base["lib.py"]}),
			agent:  "protected_path:violation", person: "protected_path:review suppression:review",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := judge(t, c.change, c.commands, verify.ForAgents()); got != c.agent {
				t.Errorf("for an agent: %q, want %q", got, c.agent)
			}
			if got := judge(t, c.change, c.commands, verify.ForPeople()); got != c.person {
				t.Errorf("for a person: %q, want %q", got, c.person)
			}
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func verifierIn(ctx context.Context, t *testing.T, dir string) (*verify.Verifier, *workdir.Workdir) {
	t.Helper()
	env := testenv.New(t)
	w := must(workspace.Open(ctx, dir, env))
	store := must(w.Snapshots().Open(ctx, "test", nil))
	t.Cleanup(func() { _ = store.Close() })
	settings := config.Default()
	settings.Checks = []config.Check{{Name: "test", Run: "sh check.sh"}}
	project := toolchain.Open(dir, env)
	lab := experiment.Lab{
		Config: settings, Project: project, Classifier: project.Classifier(settings.Commands()),
		Checks: &check.Runner{Dir: dir, Env: env, Project: project, Keys: secret.Find([]string{"KEY=" + dummyKey}, []string{"KEY"}), Starting: func(string) {}},
	}
	prover := &proof.Prover{Lab: lab, Bounds: policy.Rules{Allow: []string{"/*.*", "src/", "locked/"}, Protect: []string{"locked/"}, Deny: []string{"curl"}}}
	verifier := &verify.Verifier{
		Config: settings, Bounds: prover.Bounds, Project: project, Classifier: prover.Classifier, Checks: prover.Checks, Rules: prover.Rules(),
		Checked: func(model.CheckResult) {}, Say: func(string) {},
	}
	return verifier, &workdir.Workdir{Dir: dir, Store: store, Backups: w.Backups(), Outputs: map[string]bool{}, Note: func(...string) {}}
}

func judge(t *testing.T, edits files, commands []string, weights verify.Policy) string {
	t.Helper()
	ctx := t.Context()
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	testenv.Write(t, dir, base)
	verifier, in := verifierIn(ctx, t, dir)
	origin := must(in.Capture(ctx, "base"))
	options := verify.Options{Policy: weights, LogDir: t.TempDir()}
	change := verify.Change{Base: origin, Head: origin, Initial: true, History: verify.History{Origin: origin, Previous: origin}}
	change.Baseline = must(verifier.Verify(ctx, in, change, options)).Results

	testenv.Write(t, dir, edits)
	change.Initial = false
	change.Head = must(in.Capture(ctx, "head"))
	change.Authored = slices.Sorted(maps.Keys(edits))
	change.History.Latest = change.Authored
	change.History.Commands = commands
	var found []string
	for _, finding := range verify.Conclude(change.Baseline, must(verifier.Verify(ctx, in, change, options)), false).Findings {
		found = append(found, fmt.Sprint(finding.Code, ":", finding.Severity))
	}
	return strings.Join(found, " ")
}
