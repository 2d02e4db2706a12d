package tasks

import (
	"slices"
	"strings"

	"github.com/tidwall/sjson"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var lineWithEnd = lazy.Compile(`[^\r\n]*(?:\r\n|\r|\n|$)`)

// CanTick reports whether a file's format can say that a task is done.
func CanTick(name string) bool { return !hasEnding(name, ".toml") }

// Tick marks the entries with these ids as done in a file's content, and each parent that has no other work left.
// No other byte changes. name is the path from the project's folder. It also returns the ids that it has found, done or not.
func Tick(name string, content []byte, ids map[string]bool) (ticked []byte, found map[string]bool, err error) {
	text, err := config.DecodeText(name, content)
	if err != nil {
		return nil, nil, err
	}
	body := strings.TrimPrefix(text, "\ufeff")
	byteOrderMark := text[:len(text)-len(body)]
	found = map[string]bool{}
	if hasEnding(name, ".json") {
		body, err = tickCards(name, body, ids, found)
	} else {
		body, err = tickBoxes(name, body, ids, found)
	}
	if err != nil {
		return nil, nil, err
	}
	ticked, err = config.EncodingOf(content).NewEncoder().Bytes([]byte(byteOrderMark + body))
	return ticked, found, err
}

func tickBoxes(name, text string, ids, found map[string]bool) (string, error) {
	c, err := newChecklist(name, name, config.PlainLines(text), Options{Project: "."})
	if err != nil {
		return "", err
	}
	ticked := map[*box]bool{}
	// An open box that is nested in a task is part of its text, and left open it would be the next batch's task.
	var tick func(b *box, without []*box)
	tick = func(b *box, without []*box) {
		ticked[b] = true
		for _, nested := range b.nested {
			if !slices.Contains(without, nested) && (nested.state == done || c.whyNot(nested) == "") {
				tick(nested, nil)
			}
		}
	}
	// From the last, so that steps come before their parent.
	for _, b := range slices.Backward(c.boxes) {
		steps := c.steps[b]
		whole := idOf(Task{Text: c.text(b, b.title, nil)})
		own := idOf(Task{Text: c.text(b, b.heading(), steps)})
		isLeft := func(step *box) bool {
			return !ticked[step] && step.state != done && !c.optional(step) && !c.cancelled(step)
		}
		switch {
		case ids[own]:
			found[own] = true
			tick(b, steps)
		case ids[whole]:
			found[whole] = true
			tick(b, nil)
		case slices.ContainsFunc(steps, func(step *box) bool { return ticked[step] }):
			ticked[b] = !slices.ContainsFunc(steps, isLeft) && !c.hasOwnWork(b)
		}
	}
	lines := lineWithEnd.FindAllString(text, -1)
	for _, b := range c.boxes {
		if ticked[b] && b.state != done {
			lines[b.line] = lines[b.line][:b.markStart] + b.tick + lines[b.line][b.markEnd:]
		}
	}
	return strings.Join(lines, ""), nil
}

func tickCards(name, text string, ids, found map[string]bool) (string, error) {
	boards, err := parseTaskMaster(name, text)
	if err != nil {
		return "", err
	}
	for _, b := range boards {
		ticked := map[*card]bool{}
		isTicked := func(c *card) bool { return ticked[c] }
		isLeft := func(c *card) bool { return !ticked[c] && !c.isDone() && c.status != "cancelled" }
		for _, c := range slices.Backward(b.cards) {
			id := idOf(Task{Text: b.asked(c)})
			found[id] = ids[id]
			ticked[c] = ids[id] || slices.ContainsFunc(c.subtasks, isTicked) && !slices.ContainsFunc(c.subtasks, isLeft)
			if !ticked[c] || c.isDone() {
				continue
			}
			if text, err = sjson.Set(text, c.path+".status", "done"); err != nil {
				return "", err
			}
		}
	}
	return text, nil
}
