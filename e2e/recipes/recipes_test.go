//go:build e2e

// Package recipes_test runs the commands of docs/guides/recipes.md.
//
// A recipe's file in testdata starts with a pattern for its output. Its files, ROUND/PATH, are what the model writes, one a round.
package recipes_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/testkit/mockmodel"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

var recipe = regexp.MustCompile("(?m)^## (.+)\n\n```sh\ncd (.+)\n([^`]+)\n```")

func TestRecipes(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "guides", "recipes.md"))
	recipes := recipe.FindAllStringSubmatch(string(manual), -1)
	if err != nil || len(recipes) == 0 || len(recipes) != strings.Count(string(manual), "\n## ") {
		t.Fatalf("found %d recipes: %v", len(recipes), err)
	}
	for _, found := range recipes {
		name := strings.NewReplacer(" ", "-", ",", "").Replace(strings.ToLower(found[1]))
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			script, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
			if err != nil {
				t.Fatal(err)
			}
			out := follow(t, found[2], strings.Split(found[3], "\n"), script)
			if want := strings.TrimSpace(string(script.Comment)); !regexp.MustCompile(want).MatchString(out) {
				t.Errorf("no match for %s in:\n%s", want, out)
			}
		})
	}
}

func follow(t *testing.T, example string, commands []string, script *txtar.Archive) (output string) {
	t.Helper()
	var steps []mockmodel.Step
	for _, file := range script.Files {
		_, path, _ := strings.Cut(file.Name, "/")
		steps = append(steps, mockmodel.Write(path, string(file.Data)), mockmodel.Say("Done."))
	}
	dir, env := t.TempDir(), append(testenv.New(t, testenv.Python), mockmodel.Start(t, steps...).Env()...)
	if err := cmp.Or(os.CopyFS(dir, os.DirFS(filepath.Join(testenv.Root(), example))), os.Symlink(testenv.Binary(t), proc.Getenv(env, "PATH")+"/tillgreen")); err != nil {
		t.Fatal(err)
	}
	for _, line := range commands {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
		cmd.Dir, cmd.Env = dir, env
		out, _ := cmd.CombinedOutput()
		_, want, _ := strings.Cut(line, "# exit ")
		if output += string(out); strconv.Itoa(cmd.ProcessState.ExitCode()) != cmp.Or(want, "0") {
			t.Fatalf("%s exited %d:\n%s", line, cmd.ProcessState.ExitCode(), output)
		}
	}
	return output
}
