package wholefile_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/wholefile"
	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/prompt"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
	"github.com/tillgreen/tillgreen/internal/verify/policy"
)

func TestChoose(t *testing.T) {
	shop := map[string]string{
		"tests/test_checkout.py": "from shop import total_of\nimport local_settings\n\ndef test_it():\n    assert total_of([1]) == 1\n",
		"shop/cart.py":           "def total_of(items):\n    return with_tax(sum(items))\n",
		"shop/rates.py":          "def with_tax(amount):\n    return amount * 2\n",
		"shop/mail.py":           "def send():\n    pass\n",
		"local_settings.py":      "PASSWORD = 'hunter2'\n",
		".env":                   "PASSWORD=hunter2\n",
		".gitignore":             "local_settings.py\n",
	}
	const usual = "tests/test_checkout.py shop/cart.py* shop/rates.py*"
	failing := []string{"tests/test_checkout.py"}
	for name, test := range map[string]struct {
		setup, prompt string
		files         []string
		protect       policy.Patterns
		want          string // a star marks an editable file, and a minus one that is too large
	}{
		"a plain folder":            {files: failing, want: usual},
		"a repository":              {setup: "git init -q; git add .", files: failing, want: usual},
		"ignored, yet tracked":      {setup: "git init -q; git add -f .", files: append(failing, "local_settings.py", ".env"), want: usual},
		"ignored by an outer one":   {setup: "git init -q ..; echo '*' > ../.gitignore", files: failing, want: usual},
		"a link to an ignored file": {setup: "ln -s .env shop/link.py", files: append(failing, "shop/link.py", "../out.py"), want: usual},
		"protected":                 {files: failing, protect: policy.Patterns{"rates.py"}, want: "tests/test_checkout.py shop/cart.py* shop/rates.py"},
		"too large":                 {setup: "seq 1000 >> shop/rates.py", files: failing, want: "tests/test_checkout.py shop/cart.py* -shop/rates.py"},
		"a path in the task":        {prompt: "Log in shop/mail.py.", want: "shop/mail.py*"},
		"data in the task":          {setup: "echo a > a.yaml; echo b > b.md", prompt: "Edit a.yaml.\nThis is cycle 1. Read b.md", want: "a.yaml*"},
		"a name in the task":        {prompt: "Round in with_tax", want: "shop/rates.py*"},
		"a source with a test":      {setup: "echo pass > tests/test_mail.py", files: []string{"shop/mail.py"}, want: "shop/mail.py* tests/test_mail.py"},
		"a helper of the tests": {
			setup: "mkdir py_testcases; echo 'total_of(rows())' > py_testcases/test_a.py; echo 'def rows(): pass' > py_testcases/data.py",
			files: []string{"py_testcases/test_a.py"}, want: "py_testcases/test_a.py py_testcases/data.py shop/cart.py* shop/rates.py*",
		},
		"source in a folder like that": {
			setup: "mkdir testing; echo 'rows()' > testing/test_data.py; echo 'def rows(): pass' > testing/data.py",
			files: []string{"testing/test_data.py"}, want: "testing/test_data.py testing/data.py*",
		},
		"a runner's settings":  {setup: "echo 1 > jest.config.js", files: []string{"jest.config.js", "shop/mail.py"}, want: "jest.config.js shop/mail.py*"},
		"settings in the task": {setup: "echo 1 > jest.config.js", prompt: "Edit jest.config.js", want: "jest.config.js*"},
		"no clue":              {want: "shop/cart.py* shop/mail.py* shop/rates.py*"},
	} {
		t.Run(name, func(t *testing.T) {
			request := agent.Request{
				Dir: t.TempDir() + "/project", CommandEnv: testenv.New(t), Prompt: test.prompt, Files: test.files, Rules: policy.Rules{Protect: test.protect},
			}
			testenv.Write(t, request.Dir, shop)
			testenv.Sh(t, request.Dir, request.CommandEnv, test.setup)
			files, tooLarge, err := wholefile.Choose(t.Context(), request, os.DirFS(request.Dir), 2000)
			var got []string
			for _, file := range files {
				got = append(got, file.Path+map[bool]string{true: "*"}[file.Editable])
			}
			if got := strings.Join(append([]string{strings.Join(got, " ")}, tooLarge...), " -"); got != test.want || err != nil {
				t.Errorf("got %q, %v; want %q", got, err, test.want)
			}
		})
	}
}

func TestThePromptLosesWhatNeedsTools(t *testing.T) {
	run := history.Run{Rounds: []history.Round{{}}}
	run.Goal.Task, run.Config.Checks = "Add CSV export", []config.Check{{Name: "test", Run: "pytest"}}
	task, err := prompt.Build(prompt.Input{Run: run, Commits: []string{"An old subject"}})
	if err != nil {
		t.Fatal(err)
	}
	got := wholefile.Question{Task: task}.String()
	for text, want := range map[string]bool{
		"Add CSV export": true, "# Bounds": true, "BLOCKED:": true, "AGENTS.md": false, "Run the checks": false, "An old subject": false, "This is cycle": false,
	} {
		if strings.Contains(got, text) != want {
			t.Errorf("%q should be there: %v\n%s", text, want, got)
		}
	}
}
