package tasks_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/tillgreen/tillgreen/internal/queue/tasks"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

func backlogOf(t *testing.T, name string, files map[string]string, o tasks.Options) tasks.Backlog {
	t.Helper()
	o.Project = t.TempDir()
	testenv.Write(t, o.Project, files)
	backlog, err := tasks.Read(name, filepath.Join(o.Project, name), o)
	if err != nil {
		t.Fatal(err)
	}
	return backlog
}

// outline writes each task as the first words of its parts and of those it waits for, "c+d<a,b", and then the lines passed over.
func outline(backlog tasks.Backlog) string {
	names := map[string]string{}
	var all []string
	for _, task := range backlog.Tasks {
		var parts, after []string
		for _, title := range task.Parts {
			parts = append(parts, strings.Fields(title)[0])
		}
		if parts == nil {
			parts = strings.Fields(task.Text)[:1]
		}
		names[task.ID] = parts[0]
		for _, id := range task.After {
			after = append(after, names[id])
		}
		all = append(all, strings.TrimSuffix(strings.Join(parts, "+")+"<"+strings.Join(after, ","), "<"))
	}
	for _, passed := range backlog.PassedOver {
		_, line, _ := strings.Cut(passed.Place, ":")
		all = append(all, "!"+line)
	}
	return strings.Join(all, " ")
}

func TestOrderOfAChecklist(t *testing.T) {
	t.Parallel()
	const waves = "\n## Graph\n```json\n" + `{"waves": [{"tasks": ["1.1", "3.1"]}, {"tasks": [1.2, "4"]}]}` + "\n```\n"
	for name, c := range map[string][2]string{
		"plain":         {"- [ ] a\n- [ ] 2.0 notes\n1. [ ] c\n- [-] d\n", "a 2.0 c !4"},
		"numbered":      {"- [x] 1. a\n- [-] 2. b\n  - [ ] nested\n- [ ] 3. c\n- [?] 4. d\n- [ ] 5. ~~e~~\n", "2. 3.<2. !5 !6"},
		"parallel":      {"## A\n- [ ] T1 a\n- [ ] T2 [P] b\n- [ ] T3 [US1] [P] c\n## B\n- [ ] T4 [P] d\n- [ ] T5 e\n", "T1 T2<T1 T3<T1 T4<T2,T3 T5<T4"},
		"depends":       {"- [ ] T1 [P] a\n- [ ] T2 [P] b\n- [ ] T3 [P] c (depends on T1-T2, T9)\n- [ ] T4 [P] after 3 tries\n", "T1 T2 T3<T1,T2 T4"},
		"on a later":    {"- [ ] 1. a\n  - Depends on: task 2\n- [ ] 2. b\n", "2. 1.<2."},
		"steps":         {"- [ ] 1. a\n  - [ ] 1.1 b\n  - [ ]* 1.2 c\n- [ ] 2. d\n- [ ] 2.1 e\n- [ ]\\* 3. f\n- [ ] 3.1 g\n", "1.1 2.1<1.1 !3 !6 !7"},
		"tested parent": {"- [ ] 1. Build\n  - how\n  - [ ] 1.1 Write unit tests\n- [ ] 2. Write tests\n  - [ ] 2.1 Write unit tests\n", "1. 1.1<1. 2.1<1.1"},
		"steps done":    {"- [ ] 1. a\n  - [x] 1.1 b\n- [ ] 2. c\n", "2. !1"},
		"waves":         {"- [ ] 1.1 a\n- [ ] 1.2 b\n- [ ] 2. check\n- [ ] 3.1 c\n- [ ] 4. d\n  - [ ] 4.1 e\n  - [ ] 4.2 f\n" + waves, "1.1 3.1 1.2<1.1,3.1 4.1<1.1,3.1 4.2<1.1,3.1,4.1 2.<1.2,4.1,4.2"},
		"criteria":      {"- [ ] T1 a\n- [ ] T2 b\n### T3: c\n## Validation Checklist\n- [ ] All is covered\n", "T1 T2<T1 !3 !5"},
		"story": {
			"- [ ] T1 [P] [US1] Contract test for a\n- [ ] T2 [US1] b\n- [ ] T3 [US1] c\n- [ ] T4 [US2] d\n- [ ] T5 [US2] Unit test for d\n- [ ] T6 [US2] e\n",
			"T1+T2+T3 T4<T1 T5<T4 T6<T5",
		},
		"phase of tests": {
			"## Tests (TDD)\n### API\n- [ ] T1 Contract test a\n## Core\n### Models\n- [ ] T2 b\n### API\n- [ ] T3 c\n## Polish\n- [ ] T4 d\n",
			"T1+T2+T3 T4<T1",
		},
		"bug fix": {
			"- [ ] 1. Write an exploration test\n  - This test MUST FAIL on unfixed code\n- [ ] 2. Fix\n  - [ ] 2.1 a\n  - [ ] 2.2 Verify it now passes\n  - [ ] 2.3 b\n",
			"1.+2.1+2.2 2.3<1.",
		},
		"pairs":        {"- [ ] Write a failing test for a\n- [ ] b\n- [ ] c\n- [ ] Add failing tests for d\n", "Write+b c Add"},
		"other faults": {"- [ ] 1. Fix the failing test\n- [ ] 2. Write tests\n  - a bad login should fail.\n  - it must fail with 401\n- [ ] 3. c\n", "1. 2.<1. 3.<2."},
		"below HTML":   {"<details>\n<summary>More</summary>\n- [ ] a\n- [ ] b\n</details>\n- [ ] c\n", "a b c"},
		"no list item": {"- [ ] a\n\n## [ ] b\n| [ ] | c |\n\n- **[ ] d**\n- [skipped] e\n\nWrite `[ ]` for open.\n\n> - [ ] f\n", "a !3 !4 !6 !7 !11"},
		"open fence":   {"- [ ] a\n```\n- [ ] b\n", "a !3"},
	} {
		if got := outline(backlogOf(t, "t.md", map[string]string{"t.md": c[0]}, tasks.Options{})); got != c[1] {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c[1])
		}
	}
}

func TestBoxesAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	for _, start := range []string{
		"• [ ] ", "– [ ] ", "- ［ ］ ", "- [  ] ", "[ ] ", "1、[ ] ", "-[ ] ", "-\u00a0[\u00a0]\u00a0", "（1）【 】", "☐ ", "- ☐ ", "a) [ ] ", "- \\[ \\] ", "7. [ ] ", "- [\t] ",
	} {
		for _, before := range []string{"- [ ] a\n", "- [ ] a\n\nProse\n"} {
			file := before + start + "b\n"
			backlog := backlogOf(t, "t.md", map[string]string{"t.md": file}, tasks.Options{})
			if got := outline(backlog); got != "a b" {
				t.Fatalf("%q gives %s", file, got)
			}
			ticked := tick(t, "t.md", file, backlog.Tasks[1])
			if got := outline(backlogOf(t, "t.md", map[string]string{"t.md": ticked}, tasks.Options{})); got != "a" {
				t.Errorf("%q is ticked as %q, which gives %s", file, ticked, got)
			}
		}
	}
}

func TestATaskGetsItsSpec(t *testing.T) {
	t.Parallel()
	backlog := backlogOf(t, "specs/x/tasks.md", map[string]string{
		"specs/x/tasks.md": "# Export\nFor accountants.\n<!-- unseen -->\n## One\n**Independent Test**: read it back\n" +
			"- [ ] Write rows [US1]\n  - _Requirements: 1.2_, FR-002\n## Two\n- [ ] Update design.md\n",
		"specs/x/requirements.md": "### Requirement 1\n#### Criteria\n1. Commas\n2. Quotes\n   doubled\n### Requirement 2\n2. Tabs\n",
		"specs/x/spec.md":         "### User Story 1 - CSV\nA table\n### User Story 2\nA chart\n## Needs\n- **FR-001**: Speed\n- **FR-002**: UTF-8\n",
		"specs/x/design.md":       "1.2 Layers\n",
		"specs/x/research.md":     "",
	}, tasks.Options{})
	first := backlog.Tasks[0]
	second := backlog.Tasks[1]
	for _, part := range []string{"For accountants", "read it back", "1.2. Quotes\n>    doubled", "A table", "UTF-8", "specs/x/design.md", "specs/x/research.md"} {
		if !strings.Contains(first.Background, part) {
			t.Errorf("%q is not in:\n%s", part, first.Background)
		}
	}
	for _, part := range []string{"unseen", "Commas", "Tabs", "A chart", "Speed", "Layers"} {
		if strings.Contains(first.Background, part) {
			t.Errorf("%q is in:\n%s", part, first.Background)
		}
	}
	if strings.Contains(second.Background, "read it back") || len(first.Spec) != 3 || len(second.Spec) != 2 || len(second.After) != 1 {
		t.Errorf("%+v", backlog)
	}
}

func TestOnlyANumberedListGivesItsIntroduction(t *testing.T) {
	t.Parallel()
	const file = "# Title\n\nSome context.\n\n- [ ] 1. First step\n  Details.\n  Check: how it is tested.\n- [ ] 2. Second\n- [ ] 3. Third\n"
	backlog := backlogOf(t, "TODO.md", map[string]string{"TODO.md": file, "design.md": ""}, tasks.Options{})
	if outline(backlog) != "1. 2.<1. 3.<2." || backlog.Tasks[0].Text != "1. First step\nDetails.\nCheck: how it is tested." {
		t.Errorf("%+v", backlog)
	}
	for _, task := range backlog.Tasks {
		if strings.Count(task.Background, "Some context.") != 1 || task.Spec != nil {
			t.Errorf("%+v", task)
		}
	}
	plain, _ := read(t, "t.md", "Some context.\n\n- [ ] a\n")
	if plain[0].Background != "" {
		t.Errorf("%+v", plain)
	}
}

// The ids are those that stored batches have for these boxes.
func TestABegunTaskKeepsItsBoundsAndID(t *testing.T) {
	t.Parallel()
	files := map[string]string{"t.md": "## A\n- [ ] 1. a\n  - [ ] 1.1 b\n- [ ]* 2. c\n- [ ] 3. Write a failing test\n- [ ] 4. d\n"}
	stored := []string{"f4b9384c2ea4", "b198843ec624", "89b728cda870", "55d488d4e02b"}
	begun := map[string]bool{}
	for _, id := range stored {
		begun[id] = true
	}
	var got []string
	for _, task := range backlogOf(t, "t.md", files, tasks.Options{Begun: begun}).Tasks {
		got = append(got, task.ID)
	}
	if diff := cmp.Diff(stored, got); diff != "" {
		t.Error(diff)
	}
}

const taskMaster = `
{"master": {"tasks": [{"id": 1, "title": "other"}]},
 "v1.x": {"tasks": [
  {"id": 1, "title": "a", "status": "done"},
  {"id": 2, "title": "b", "status" : "in-progress", "dependencies": [1], "details": "Gently", "subtasks": [
    {"id": 1, "title": "c", "status": "pending", "dependencies": [2]},
    {"id": 2, "title": "d", "status": "pending"},
    {"id": 3, "title": "e", "status": "cancelled"}]},
  {"id": 3, "title": "f", "status": "pending", "dependencies": ["2"]},
  {"id": 4, "title": "g", "status": "deferred"},
  {"id": 5, "title": "h", "status": "pending", "dependencies": [4]},
  {"id": 6, "title": "i", "status": "pending", "priority": "high", "subtasks": [{"id": 1, "title": "j"}, {"id": 2, "title": "k"}]},
  {"id": 7, "title": "l", "status": "pending", "dependencies": ["6.1"]}]}}
`

func TestTaskMaster(t *testing.T) {
	t.Parallel()
	const name = ".taskmaster/tasks/tasks.json"
	files := map[string]string{name: taskMaster, ".taskmaster/state.json": `{"currentTag": "v1.x"}`, ".taskmaster/docs/prd.txt": ""}
	backlog := backlogOf(t, name, files, tasks.Options{})
	if got, want := outline(backlog), "6.1 6.2<6.1 2.2 2.1<2.2 3<2.2,2.1 7<6.1 !8 !10 !11 !2"; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	if step := backlog.Tasks[2]; !strings.Contains(step.Background, "Gently") || len(step.Spec) != 1 {
		t.Errorf("%+v", step)
	}
	if got := outline(backlogOf(t, name, files, tasks.Options{Tag: "master"})); got != "1 !5" {
		t.Error(got)
	}
	want := strings.Replace(taskMaster, `"d", "status": "pending"`, `"d", "status": "done"`, 1)
	if diff := cmp.Diff(want, tick(t, name, taskMaster, backlog.Tasks[2])); diff != "" {
		t.Error(diff)
	}
	want = strings.NewReplacer(`"c", "status": "pending"`, `"c", "status": "done"`, "in-progress", "done").Replace(want)
	if diff := cmp.Diff(want, tick(t, name, taskMaster, backlog.Tasks[2:4]...)); diff != "" {
		t.Error(diff)
	}
}

func tick(t *testing.T, name, content string, landed ...tasks.Task) string {
	t.Helper()
	ids := map[string]bool{}
	for _, task := range landed {
		for _, id := range task.Entries {
			ids[id] = true
		}
	}
	ticked, _, err := tasks.Tick(name, []byte(content), ids)
	if err != nil {
		t.Fatal(err)
	}
	return string(ticked)
}

func TestTickKeepsTheOtherBytes(t *testing.T) {
	t.Parallel()
	const file = "\ufeff- [%] 1. 导出\r\n  - [%] 1.1 a  \r\n    - [%] b\n  - [ ]* 1.2 c\r- [ ] 2. d\r\n  - [%] 2.1 e\r\n  - [ ] 2.2 f"
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		for _, encode := range []func(string) (string, error){unicode.UTF8.NewEncoder().String, unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String} {
			before, _ := encode(strings.ReplaceAll(file, "%", " "))
			want, _ := encode(strings.ReplaceAll(file, "%", "x"))
			list, err := read(t, "t.md", before)
			if err != nil {
				t.Fatal(err)
			}
			if got := tick(t, "t.md", before, list[:2]...); got != want || tick(t, "t.md", got, list[:2]...) != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}

// Whatever stands around it, an open box is in a task or named; the order can be run; and ticking every task leaves none.
func TestNoBoxIsLost(t *testing.T) {
	testenv.Seed(t, 300)
	path := filepath.Join(t.TempDir(), "t.md")
	rapid.Check(t, func(t *rapid.T) {
		lines := randomLines(t)
		file := strings.Join(lines, "\n")
		if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		backlog, err := tasks.Read("t.md", path, tasks.Options{})
		if err != nil {
			return
		}
		ids := map[string]bool{}
		var said, seen []string
		for _, task := range backlog.Tasks {
			if slices.ContainsFunc(task.After, func(id string) bool { return !slices.Contains(seen, id) }) {
				t.Fatalf("%q comes before a task that it waits for, in:\n%s", task.Text, file)
			}
			seen = append(seen, task.ID)
			said = append(said, task.Text, task.Background)
			for _, id := range task.Entries {
				ids[id] = true
			}
		}
		expectAllNamed(t, lines, said, backlog)
		ticked, _, err := tasks.Tick("t.md", []byte(file), ids)
		if err := errors.Join(err, os.WriteFile(path, ticked, 0o600)); err != nil {
			t.Fatal(err)
		}
		if left, err := tasks.Read("t.md", path, tasks.Options{}); err != nil || len(left.Tasks) > 0 {
			t.Fatalf("%v: %s is left of:\n%s\nin:\n%s", err, outline(left), file, ticked)
		}
	})
}

func randomLines(t *rapid.T) []string {
	starts := []string{"- [ ] ", "- [ ] 1. ", "- [ ] 1.1 ", "- [ ] 2. ", "- [ ] T1 [P] ", "- [ ] Write a failing test ", "• [ ] ", "3. [ ] ", "- [x] 1. ", "- [ ]* ", "- ", "## ", "> - [ ] ", ""}
	others := []string{"", "```", "<div>", "</div>", "<!--", "-->", "---", "===", "-", "#"}
	lines := make([]string, rapid.IntRange(1, 12).Draw(t, "lines"))
	for i := range lines {
		lines[i] = rapid.SampledFrom([]string{"", "", "  ", "    ", "\t"}).Draw(t, "indent")
		if rapid.IntRange(0, 3).Draw(t, "kind") == 0 {
			lines[i] += rapid.SampledFrom(others).Draw(t, "other")
		} else {
			lines[i] += fmt.Sprintf("%sw%dw", rapid.SampledFrom(starts).Draw(t, "start"), i)
		}
	}
	return lines
}

func expectAllNamed(t *rapid.T, lines, said []string, backlog tasks.Backlog) {
	for _, passed := range backlog.PassedOver {
		said = append(said, passed.Place+";")
	}
	all := strings.Join(said, "\n")
	for i, line := range lines {
		named := strings.Contains(all, fmt.Sprintf("w%dw", i)) || strings.Contains(all, fmt.Sprintf("t.md:%d;", i+1))
		if strings.Contains(line, "[ ]") && !named {
			t.Fatalf("line %d is lost in:\n%s", i+1, strings.Join(lines, "\n"))
		}
	}
}
