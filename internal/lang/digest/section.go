package digest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// messageSizes are the ever shorter forms of a message that are tried before a failure is left out.
var messageSizes = []int{maxMessage, 2000, 1000, 500, 250}

const namedRepeats = 10

const excerptTitle = "\nFrom the log:\n"

// section is one check's part of the feedback.
type section struct {
	heading  string
	failures int
	groups   []group
	room     int
	// excerpt follows the failures, below its title.
	excerpt, excerptTitle string
}

// group holds failures with the same message.
type group []*model.Failure

func newSection(c model.CheckResult) section {
	s := section{heading: headingOf(c)}
	if c.Hidden || c.Status != model.Fail {
		return s
	}
	s.failures = c.FailureCount()
	s.excerpt = c.Excerpt
	s.excerptTitle = excerptTitle
	byMessage := map[string]int{}
	fileOrder := map[string]int{}
	for i := range c.Failures {
		f := &c.Failures[i]
		if f.Unparsed && c.Excerpt != "" {
			s.failures--
			s.excerptTitle = "\n" + strings.TrimPrefix(where(*f)+"\n", "\n")
			continue
		}
		at, ok := byMessage[gist(f.Message)]
		if !ok {
			at = len(s.groups)
			byMessage[gist(f.Message)] = at
			s.groups = append(s.groups, nil)
		}
		s.groups[at] = append(s.groups[at], f)
		if _, ok := fileOrder[f.File]; !ok {
			fileOrder[f.File] = len(fileOrder)
		}
	}
	// What does not build comes first, as it hides the rest; then what explains the most.
	rank := func(g group) int {
		switch {
		case g[0].Kind == model.BuildFailure:
			return 0
		case len(g) > 1:
			return 1
		}
		return 2
	}
	slices.SortStableFunc(s.groups, func(a, b group) int {
		return cmp.Or(rank(a)-rank(b), len(b)-len(a), fileOrder[a[0].File]-fileOrder[b[0].File])
	})
	return s
}

// gist is a message without the quoted statement that pytest puts before the error.
func gist(message string) string {
	if _, rest, ok := strings.Cut(message, "\n"); ok && strings.HasPrefix(message, "> ") {
		return rest
	}
	return message
}

// share divides the room: a check that needs less than its part leaves the rest to the others.
func share(sections []section, room int) {
	order := make([]*section, len(sections))
	for i := range sections {
		s := &sections[i]
		body := s.render(maxMessage, room)
		s.room = len(body.text) + s.excerptSize()
		if !body.complete {
			s.room = room
		}
		order[i] = s
	}
	slices.SortStableFunc(order, func(a, b *section) int { return cmp.Compare(a.room, b.room) })
	for i, s := range order {
		s.room = min(s.room, room/(len(order)-i))
		room -= s.room
	}
}

type body struct {
	text                string
	shown               int
	complete, shortened bool
}

func (s section) excerptSize() int {
	if s.excerpt == "" {
		return 0
	}
	return len(s.excerptTitle) + len(indented(s.excerpt))
}

// fit fills the section's room. The failures and the excerpt can each count on half of it.
func (s section) fit() body {
	var b body
	for _, size := range messageSizes {
		b = s.render(size, s.room-min(s.excerptSize(), s.room/2))
		if b.complete {
			break
		}
	}
	if s.excerpt == "" {
		return b
	}
	if excerpt := shrink(s.excerpt, s.room-len(b.text)-len(s.excerptTitle)); excerpt != "" {
		b.text += s.excerptTitle + indented(excerpt)
	}
	return b
}

func (s section) render(messageSize, room int) body {
	var b body
	var out strings.Builder
	atPlace := map[place]string{}
	for _, g := range s.groups {
		f := g[0]
		title := g.title()
		if first, ok := atPlace[place{f.File, f.Line}]; ok && f.Name != "" && f.Line > 0 {
			title += " (same line as " + first + ")"
		} else {
			atPlace[place{f.File, f.Line}] = shorten(cmp.Or(f.Name, "above"), 40)
		}
		entry := "\n" + strings.TrimPrefix(title+"\n", "\n") + indented(shorten(f.Message, messageSize))
		if out.Len()+len(entry) > room {
			b.text = out.String()
			return b
		}
		out.WriteString(entry)
		b.shown += len(g)
		b.shortened = b.shortened || len(f.Message) > messageSize || len(g) > namedRepeats
	}
	b.text = out.String()
	b.complete = true
	return b
}

func (g group) title() string {
	if len(g) == 1 {
		return label(g[0])
	}
	lines := []string{fmt.Sprintf("%d failures with one message, likely a common cause:", len(g))}
	for _, f := range g[:min(len(g), namedRepeats)] {
		if l := label(f); l != "" {
			lines = append(lines, l)
		}
	}
	if len(g) > namedRepeats {
		lines = append(lines, fmt.Sprintf("and %d more", len(g)-namedRepeats))
	}
	return strings.Join(lines, "\n")
}

func label(f *model.Failure) string {
	name := f.Name
	if f.File != "" {
		name = strings.TrimPrefix(name, f.File+"::")
	}
	return strings.TrimSpace(where(*f) + " " + shorten(name, 200))
}

func where(f model.Failure) string {
	if f.File != "" && f.Line > 0 {
		return words.Place(f.File, f.Line)
	}
	return cmp.Or(f.File, f.Suite)
}

func indented(message string) string { return "  " + strings.ReplaceAll(message, "\n", "\n  ") + "\n" }
