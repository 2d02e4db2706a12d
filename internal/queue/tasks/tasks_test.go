package tasks_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tillgreen/tillgreen/internal/queue/tasks"
)

func read(t *testing.T, name, content string) ([]tasks.Task, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	backlog, err := tasks.Read(name, path, tasks.Options{})
	return backlog.Tasks, err
}

func TestChecklist(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		file string
		want []string
	}{
		"markers":       {"# Plan\n\nProse.\n\n- [ ] a\n* [] b\n\n1. [ ] c\n- [x] d\n- [X] e\n- [x](url)\n- []byte\n", []string{"a", "b", "c"}},
		"all done":      {"- [x] a\n", nil},
		"as saved":      {"\ufeff- [ ] 修复登录\r\n  细节\r\n- [ ]导出\r\n", []string{"修复登录\n细节", "导出"}},
		"nested":        {"- [ ] a\n  more\n\n  - [ ] step\n    - deep\n- [ ] b\n\nClosing words.\n", []string{"a\nmore\n\n- [ ] step\n  - deep", "b"}},
		"loose step":    {"- [ ] a\n  -[ ] step\n", []string{"a\n-[ ] step"}},
		"tabs":          {"- [ ] a\n\t- one\n\t- two\n- [ ] b", []string{"a\n- one\n- two", "b"}},
		"fence inside":  {"- [ ] a\n  ```\n  - [ ] no\n  ```\n- [ ] b\n", []string{"a\n```\n- [ ] no\n```", "b"}},
		"fence below":   {"- [ ] a\n```go\nif x {\n  y()\n}\n```\n- [ ] b\n", []string{"a\n```go\nif x {\n  y()\n}\n```", "b"}},
		"not tasks":     {"```\n- [ ] no\n```\n<!--\n- [ ] no\n-->\n> - [ ] no\n\n- [ ] a\n\n---\nEnd\n", []string{"a"}},
		"headings":      {"## API\n- [ ] test\n## CLI\n- flags\n  - [ ] test\n", []string{"test\n\nListed under: API", "test\n\nListed under: CLI > flags"}},
		"left of a job": {"- [x] a\n  - [x] b\n  - [ ] c\n", []string{"c\n\nListed under: a"}},
	} {
		list, err := read(t, "tasks.md", c.file)
		var got []string
		for _, task := range list {
			got = append(got, task.Text)
		}
		if diff := cmp.Diff(c.want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestTables(t *testing.T) {
	t.Parallel()
	list, err := read(t, "tasks.toml", "\ufeff[[task]]\r\ntask = '用它'\r\nafter = '库'\r\nchecks = ['make']\r\n\r\n[[task]]\r\nname = '库'\r\nrepo = '../lib'\r\n")
	if err != nil {
		t.Fatal(err)
	}
	want := []tasks.Task{
		{ID: list[0].ID, Text: "用它", Checks: []string{"make"}, After: []string{list[1].ID}, Place: "tasks.toml:1"},
		{ID: list[1].ID, Name: "库", Repo: "../lib", Place: "tasks.toml:6"},
	}
	if diff := cmp.Diff(want, list); diff != "" || list[0].ID == list[1].ID {
		t.Errorf("%v\n%s", list, diff)
	}
}

func TestAnIDOutlastsOtherEdits(t *testing.T) {
	t.Parallel()
	before, _ := read(t, "a.md", "- [ ] one\n- [ ] two\n")
	after, _ := read(t, "b.md", "* [ ] new\r\n* [x] one\r\n* [ ] two  ")
	if before[1].ID != after[1].ID || before[0].ID == after[0].ID {
		t.Errorf("before: %v\nafter: %v", before, after)
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"- a\n- b\n":            `t.md has no tasks; start each with "- [ ] "`,
		"- [ ] a\n- [ ]\n":      "t.md:2: this box has no text",
		"- [ ] a\n- [ ] a\n":    "t.md:2: this task is the same as the one at t.md:1",
		"## [ ] a is checked\n": "t.md has no tasks; t.md:1 is passed over",
		"- [o] a\n":             "t.md has no tasks; t.md:1 is passed over",
		"## [ ] a\n":            "t.md has no tasks; t.md:1 is passed over (no list item",
		"- [ ] 1. a, depends on 2\n- [ ] 2. b, depends on 1\n":            `t.md:1: the dependencies go in a circle: "1" after "2" after "1"`,
		"\ufeff- [ ] a\n- [ ] \xcc\xed\n":                                 "t.md:2: this is not UTF-8 text",
		"\xff\xfea\x00\n\x00\x00\xd8b\x00":                                "t.md:2: this is not UTF-8 text",
		"\xfe\xff\x00a\x00\nb":                                            "t.md:2: this is not UTF-8 text",
		strings.Repeat("- [ ] 1. a\n", 2001):                              "t.md has 2001 open tasks",
		"{\n\"tasks\": [,]}":                                              "t.json:2: not valid JSON",
		`[{"tasks": []}]`:                                                 "t.json has no tasks",
		`{"a": {"tasks": []}, "b": {"tasks": []}}`:                        `t.json has no tag "master"; pick one with --tag: a, b`,
		`{"tasks": [{"id": 1}]}`:                                          `t.json:1: this task needs an "id" and a "title"`,
		`{"tasks": [{"id": 1, "title": "a"}, {"id": "1", "title": "b"}]}`: `t.json:1: the id "1" is also used`,
		`{"tasks": [{"id": 1, "title": "a", "dependencies": [7]}]}`:       `t.json:1: task "1" depends on "7", and there is no such task`,
		`{"tasks": [{"id": 1, "title": "a", "dependencies": [2]}, {"id": 2, "title": "b", "dependencies": [1]}]}`: "t.json:1: the dependencies go in a circle",
		"# nothing\n":                           "t.toml has no tasks",
		"[[task]]\ntask = “a”\n":                "t.toml:2: not valid TOML",
		"[[tasks]]\ntask = 'a'\n":               `t.toml:1: unknown key "tasks"; did you mean "task"?`,
		"[task]\ntask = 'a'\n":                  "t.toml:1: task must be written [[task]]",
		"[[task]]\ntask = 'a'\ncheck = 'b'\n":   `t.toml:3: unknown key "task.check"; did you mean "checks"?`,
		"[[task]]\ntask = 3\n":                  "t.toml:2: task.task must be text in quotes, not 3",
		"[[task]]\nname = 'a'\n":                "t.toml:1: task.task is missing",
		"[[task]]\nchecks = [' ']\n":            "t.toml:2: task.checks has an empty entry",
		"[[task]]\nrepo = '--bare'\n":           "t.toml:2: task.repo must be a path or a URL",
		"[[task]]\ntask = 'a'\nafter = ['b']\n": `t.toml:3: task.after: no task is named "b"`,
		"[[task]]\nname = 'a'\ntask = 'x'\n[[task]]\nname = 'a'\ntask = 'y'\n":                           `t.toml:5: task.name "a" is also used at t.toml:1`,
		"[[task]]\nname = 'a'\ntask = 'x'\nafter = 'b'\n[[task]]\nname = 'b'\ntask = 'y'\nafter = 'a'\n": `t.toml:4: task.after goes in a circle: "a" after "b" after "a"`,
	} {
		name := want[:strings.IndexAny(want, ": ")]
		if _, err := read(t, name, file); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", file, err, want)
		}
	}
}
