package tasks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// A card is a task or a subtask in Task Master's file.
type card struct {
	value gjson.Result
	// path leads to it, for gjson and sjson.
	path                string
	label, status, text string
	line                int
	parent              *card
	subtasks            []*card
}

// A board is one tag's tasks.
type board struct {
	name, tag string
	// cards has each task, followed by its subtasks.
	cards   []*card
	byLabel map[string]*card
	// held has the answers of whyHeld.
	held map[*card]string
}

// parseTaskMaster returns a board for each tag. A file from before tags has its tasks at the top.
func parseTaskMaster(name, text string) ([]*board, error) {
	var raw json.RawMessage
	if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), &raw)); ok {
		return nil, fmt.Errorf("%s:%d: not valid JSON: %w", name, strings.Count(text[:bad.Offset], "\n")+1, bad)
	}
	lines := &lineCounter{text: text}
	if list := gjson.Get(text, "tasks"); list.IsArray() {
		return []*board{newBoard(name, "master", "tasks", list, lines)}, nil
	}
	var boards []*board
	// The offsets of what is nested count from the start of the file only if the root has none.
	root := gjson.Result{Type: gjson.JSON, Raw: text}
	root.ForEach(func(tag, value gjson.Result) bool {
		if list := value.Get("tasks"); list.IsArray() && tag.Type == gjson.String {
			boards = append(boards, newBoard(name, tag.Str, gjson.Escape(tag.Str)+".tasks", list, lines))
		}
		return true
	})
	if len(boards) == 0 {
		return nil, fmt.Errorf(`%s has no tasks; a JSON file must be Task Master's: {"master": {"tasks": [...]}}`, name)
	}
	return boards, nil
}

// A lineCounter gives the lines of offsets that come in rising order.
type lineCounter struct {
	text           string
	offset, breaks int
}

func (l *lineCounter) at(offset int) int {
	if offset > l.offset {
		l.breaks += strings.Count(l.text[l.offset:offset], "\n")
		l.offset = offset
	}
	return l.breaks + 1
}

func newBoard(name, tag, path string, list gjson.Result, lines *lineCounter) *board {
	b := &board{name: name, tag: tag, byLabel: map[string]*card{}, held: map[*card]string{}}
	add := func(value gjson.Result, path string, parent *card) *card {
		c := &card{value: value, path: path, parent: parent, line: lines.at(value.Index), label: labelOf(value.Get("id"))}
		c.status = cmp.Or(strings.ToLower(strings.TrimSpace(value.Get("status").Str)), "pending")
		if parent != nil && !strings.HasPrefix(c.label, parent.label+".") {
			c.label = parent.label + "." + c.label
		}
		c.text = paragraphs(c.label+" "+value.Get("title").Str, value.Get("description").Str, value.Get("details").Str)
		if strategy := value.Get("testStrategy").Str; strategy != "" {
			c.text += "\n\nHow to test it: " + strategy
		}
		b.cards = append(b.cards, c)
		b.byLabel[c.label] = c
		return c
	}
	list.ForEach(func(i, value gjson.Result) bool {
		task := add(value, fmt.Sprintf("%s.%d", path, i.Int()), nil)
		if subtasks := value.Get("subtasks"); subtasks.IsArray() {
			subtasks.ForEach(func(j, value gjson.Result) bool {
				task.subtasks = append(task.subtasks, add(value, fmt.Sprintf("%s.subtasks.%d", task.path, j.Int()), task))
				return true
			})
		}
		return true
	})
	return b
}

func (c *card) isDone() bool { return c.status == "done" || c.status == "completed" }
func (c *card) isOpen() bool { return c.status == "pending" || c.status == "in-progress" }

// isBuilt reports whether others can build on a task. One in review is finished but for a person's look.
func (c *card) isBuilt() bool { return c.isDone() || c.status == "review" }

func (b *board) place(c *card) string { return fmt.Sprintf("%s:%d", b.name, c.line) }

// asked is a card's text as its task has it. The tag keeps the same words in two lists apart.
func (b *board) asked(c *card) string {
	under := b.tag
	if c.parent != nil {
		under += " > " + firstLine(c.parent.text)
	}
	return c.text + "\n\nListed under: " + under
}

func readTaskMaster(name, path, text string, o Options) (Backlog, error) {
	boards, err := parseTaskMaster(name, text)
	if err != nil {
		return Backlog{}, err
	}
	home := filepath.Dir(filepath.Dir(path))
	b, err := chooseBoard(boards, o.Tag, home)
	if err != nil {
		return Backlog{}, err
	}
	entries, passed, err := b.entries()
	if err != nil {
		return Backlog{}, err
	}
	units, err := runningOrder(join(entries, o.Begun))
	if err != nil {
		return Backlog{}, err
	}
	prd := spec{project: o.Project, binding: glob(home, "docs/{prd,PRD}.{md,txt}")}
	for _, u := range units {
		if parent, isSubtask := u.entries[0].group.(*card); isSubtask {
			u.background = "This is a step of the task below, whose other steps are not yours:\n\n" + quoted(clip(parent.text))
		}
		prd.addTo(u, u.entries[0].text)
	}
	for _, other := range boards {
		left := slices.DeleteFunc(slices.Clone(other.cards), func(c *card) bool { return c.parent != nil || !c.isOpen() })
		if other != b && len(left) > 0 {
			why := words.Count(len(left), "open task") + " of another tag; --tag picks it"
			passed = append(passed, PassedOver{Place: other.place(left[0]), Title: words.Line(other.tag, titleWidth), Why: why})
		}
	}
	list, err := tasksOf(units)
	return Backlog{Tasks: list, PassedOver: passed}, err
}

// chooseBoard picks the tag that Task Master itself would use, unless one is given. home is its folder, .taskmaster.
func chooseBoard(boards []*board, given, home string) (*board, error) {
	if given == "" && len(boards) == 1 {
		return boards[0], nil
	}
	setting := func(file, key string) string {
		text, _ := config.ReadTextFile(file, filepath.Join(home, file)) // Task Master too goes on without it.
		return gjson.Get(text, key).Str
	}
	tag := cmp.Or(given, setting("state.json", "currentTag"), setting("config.json", "global.defaultTag"), "master")
	var known []string
	for _, b := range boards {
		if b.tag == tag {
			return b, nil
		}
		known = append(known, b.tag)
	}
	return nil, fmt.Errorf("%s has no tag %q; pick one with --tag: %s", boards[0].name, tag, words.Line(words.List(known, 20), 600))
}
