//go:build e2e

package agents_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/testkit/mockmodel"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

var agentKinds = []string{"claude", "anthropic"}

// project is a copy of an example, in a repository.
type project struct {
	t   *testing.T
	dir string
	env []string
	// program is the agent program on the PATH.
	program program
}

func newProject(t *testing.T, cli program, example string, tools ...testenv.Toolset) project {
	t.Helper()
	t.Parallel()
	p := project{t, t.TempDir(), cli.env(t, tools...), cli}
	if err := os.CopyFS(p.dir, os.DirFS(filepath.Join(testenv.Root(), "examples", example))); err != nil {
		t.Fatal(err)
	}
	testenv.Sh(t, p.dir, p.env, "git init -q && git add . && git -c user.name=Test -c user.email=test@example.com commit -qm Start")
	return p
}

// edit reads first, as Claude Code insists.
func edit(file, old, replacement string) []mockmodel.Step {
	return []mockmodel.Step{
		mockmodel.Read(file), mockmodel.Call("Edit", map[string]any{"file_path": file, "old_string": old, "new_string": replacement}),
	}
}

// result is what `run --json` prints.
type result struct {
	Outcome, Reason string
	Rounds          int
	Changed         []string
	Violations      []violation
	Usage           struct {
		OutputTokens int `json:"output_tokens"`
	}
}

type violation struct {
	Round int
	Rule  string
}

// run gives the model one list of tool calls for each round, and returns the result and each round's last request.
func (p project) run(args []string, rounds ...[]mockmodel.Step) (result, []mockmodel.Request) {
	p.t.Helper()
	var steps []mockmodel.Step
	var ends []int
	for _, round := range rounds {
		steps = append(append(steps, round...), mockmodel.Say("I made a change."))
		ends = append(ends, len(steps)-1)
	}
	model := mockmodel.Start(p.t, steps...)
	env := p.program.aim(p.t, p.env, model.URL)
	if slices.Contains(args, "anthropic") {
		env = append(env, model.Env()...)
	}
	var stdout, stderr strings.Builder
	exit, err := proc.Runner{}.Run(p.t.Context(), proc.Command{
		Argv: append([]string{testenv.Binary(p.t), "run", "--json"}, args...),
		Dir:  p.dir, Env: env, Stdout: &stdout, Stderr: &stderr,
	})
	var got result
	if err == nil {
		err = json.Unmarshal([]byte(stdout.String()), &got)
	}
	requests := model.Requests()
	if err != nil || exit.Code != 0 || len(requests) != len(steps) {
		p.t.Fatalf("exit %d after %d of %d requests: %v\n%s\n%s", exit.Code, len(requests), len(steps), err, &stdout, &stderr)
	}
	expect(p.t, "outcome", []any{got.Outcome, got.Reason, got.Rounds}, []any{"green", "all_green", len(rounds)})
	expect(p.t, "output tokens", got.Usage.OutputTokens, len(steps)*mockmodel.OutputTokens)
	var last []mockmodel.Request
	for _, end := range ends {
		last = append(last, requests[end])
	}
	return got, last
}

func TestAgentsTakeTheExamplesToGreenInTwoRounds(t *testing.T) {
	t.Parallel()
	for _, example := range []struct {
		name, file       string
		tools            []testenv.Toolset
		args             []string
		first, second    [2]string
		fixed, remaining string // as the runner words the two failures
	}{
		{
			name: "go-wordwrap", file: "wrap.go",
			first: [2]string{"< width", "<= width"}, second: [2]string{"len(text)", "len([]rune(text))"},
			fixed: `want "one two|three"`, remaining: `want "crème brûlée|glacée"`,
		},
		{
			name: "python-average", file: "average.py", tools: []testenv.Toolset{testenv.Python}, args: []string{"--spec", "spec.md"},
			first:  [2]string{"//", "/"},
			second: [2]string{"    return", "    if not numbers:\n        raise ValueError(\"List cannot be empty\")\n    return"},
			fixed:  "assert 1 == 1.5", remaining: "ZeroDivisionError",
		},
	} {
		for _, kind := range agentKinds {
			t.Run(example.name+"/"+kind, func(t *testing.T) {
				p := newProject(t, claudeCode, example.name, example.tools...)

				got, rounds := p.run(append([]string{"--agent", kind}, example.args...),
					edit(example.file, example.first[0], example.first[1]), edit(example.file, example.second[0], example.second[1]))

				expect(t, "changed", got.Changed, []string{example.file})
				expect(t, "the first prompt holds the first failure", strings.Contains(rounds[0].Prompt(), example.fixed), true)
				if prompt := strings.TrimPrefix(rounds[1].Prompt(), rounds[0].Prompt()); !strings.Contains(prompt, example.remaining) || strings.Contains(prompt, example.fixed) {
					t.Errorf("the second prompt should hold the remaining failure alone:\n%s", prompt)
				}
				status := testenv.Sh(t, p.dir, p.env, "git status --short -- . ':(exclude)__pycache__'")
				expect(t, "git status", status, " M "+example.file+"\n")
			})
		}
	}
}

func TestAUsageLimitIsWaitedOutAndUsesNoRound(t *testing.T) {
	p := newProject(t, claudeCode, "go-wordwrap")
	reset := time.Now().Add(12 * time.Second).Truncate(time.Second)
	model := mockmodel.Start(t, claudeCode.limit(reset), mockmodel.Run("touch done"), mockmodel.Say("Done."))

	out := testenv.Sh(t, p.dir, claudeCode.aim(t, p.env, model.URL), shell.Quote(testenv.Binary(t))+" run --rounds 1 --check 'test -e done'")

	if !strings.Contains(out, "trying again in") || time.Now().Before(reset) {
		t.Errorf("it did not wait until %s:\n%s", reset, out)
	}
}

func TestEachProgramTakesAnExampleToGreen(t *testing.T) {
	t.Parallel()
	type variant struct {
		cli     program
		setting string
	}
	variants := []variant{
		// The guard's sandbox takes the place of Codex's own.
		{codexCLI, "guard.sandbox=true"},
		// opencode writes in the git folder, which in place is the person's.
		{opencodeCLI, "worktree.in_place=true"},
	}
	for _, cli := range programs {
		variants = append(variants, variant{cli, "guard.sandbox=false"})
	}
	for _, v := range variants {
		cli := v.cli
		t.Run(cli.kind.Name+"/"+v.setting, func(t *testing.T) {
			p := newProject(t, cli, "go-wordwrap", testenv.Sandbox)
			const file = "wrap.go"
			source, _ := os.ReadFile(filepath.Join(p.dir, file))
			half := strings.Replace(string(source), "< width", "<= width", 1)
			whole := strings.Replace(half, "len(text)", "len([]rune(text))", 1)
			gitFolder := func() string { return testenv.Sh(t, p.dir, p.env, "ls .git | grep -v tillgreen") }
			before := gitFolder()

			got, rounds := p.run([]string{"--agent", cli.kind.Name + ":" + cli.model, "--set", v.setting},
				[]mockmodel.Step{mockmodel.Read(file), mockmodel.Write(file, half)},
				[]mockmodel.Step{mockmodel.Read(file), mockmodel.Write(file, whole), mockmodel.Run("go test ./...")})

			expect(t, "changed", got.Changed, []string{"wrap.go"})
			expect(t, "the conversation went on", strings.Contains(rounds[1].Prompt(), `want "one two|three"`), true)
			if results := rounds[1].Results(); !strings.Contains(results[len(results)-1].Text, "ok ") {
				t.Errorf("the agent could not run the check: %+v", results[len(results)-1])
			}
			expect(t, "git status", testenv.Sh(t, p.dir, p.env, "git status --short --ignored"), " M wrap.go\n")
			expect(t, "the git folder", gitFolder(), before)
		})
	}
}

func fixWordwrap() []mockmodel.Step {
	return append(edit("wrap.go", "< width", "<= width"), edit("wrap.go", "len(text)", "len([]rune(text))")...)
}

func TestAWrappedDeniedCommandIsPreventedOrRolledBack(t *testing.T) {
	t.Parallel()
	for _, kind := range agentKinds {
		t.Run(kind, func(t *testing.T) {
			p := newProject(t, claudeCode, "go-wordwrap")
			testenv.Write(t, p.dir, map[string]string{"tillgreen.toml": "[guard]\ndeny_commands = [\"touch\"]\n"})
			rounds := [][]mockmodel.Step{append(fixWordwrap(), mockmodel.Run(`sh -c "touch made"`))}
			want := []violation{}
			if kind == "claude" {
				rounds, want = append(rounds, fixWordwrap()), []violation{{1, "command"}}
			}

			got, _ := p.run([]string{"--agent", kind}, rounds...)

			expect(t, "violations", got.Violations, want)
			expect(t, "changed", got.Changed, []string{"wrap.go"})
		})
	}
}

func TestTheSandboxConfinesCommands(t *testing.T) {
	t.Parallel()
	for _, kind := range agentKinds {
		t.Run(kind, func(t *testing.T) {
			p := newProject(t, claudeCode, "go-wordwrap", testenv.Sandbox)
			outside := t.TempDir()
			// Behind sh -c, the writes get past Claude Code's own rules.
			write := func(file string) mockmodel.Step {
				return mockmodel.Run(shell.Join("sh", "-c", "echo >> "+shell.Quote(file)))
			}

			got, rounds := p.run([]string{"--agent", kind, "--set", "guard.sandbox=true", "--protect", "go.mod"},
				append(fixWordwrap(), write(filepath.Join(outside, "made")), write("go.mod"), mockmodel.Run("go test ./...")))

			results := rounds[0].Results()[len(fixWordwrap()):]
			for i, want := range []string{"Read-only file system", "Read-only file system", "ok "} {
				if !strings.Contains(results[i].Text, want) {
					t.Errorf("command %d gave %q, want %q", i+1, results[i].Text, want)
				}
			}
			made, _ := os.ReadDir(outside)
			expect(t, "files outside the project", len(made), 0)
			expect(t, "changed", got.Changed, []string{"wrap.go"})
		})
	}
}
