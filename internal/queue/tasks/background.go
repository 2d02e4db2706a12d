package tasks

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// maxQuoteBytes bounds each thing that is quoted to a task. The agent can read the rest in the file.
const maxQuoteBytes = 4000

var (
	// unseen is front matter, comments and rules.
	unseen     = lazy.Compile(`(?s)\A---\n.*?\n---\n|<!--.*?-->|(?m:^(?:-{3,}|={3,})$)`)
	emptyLines = lazy.Compile(`\n{3,}`)
)

// addBackground gives each unit the text above the first box, that below its headings and parents, and its spec.
func (c *checklist) addBackground(units []*unit, path string) error {
	spec, err := specBeside(path, c.options.Project)
	if err != nil {
		return err
	}
	// The headings right above the first box are only for the tasks below them.
	end := c.boxes[0].line
	for s := c.boxes[0].section; s.level > 1; s = s.parent {
		end = s.start - 1
	}
	preamble := clip(c.prose(0, end))
	known := map[any]string{}
	for _, u := range units {
		said := []string{preamble}
		var asked []string
		for _, e := range u.entries {
			around := c.around(e.box, known)
			for _, text := range around {
				if !slices.Contains(said, text) {
					said = append(said, text)
				}
			}
			asked = append(asked, e.text)
			if parent := c.parent[e.box]; parent != nil && !namesRequirements.MatchString(e.own) {
				asked = append(asked, known[parent])
			}
		}
		u.background = paragraphs(said...)
		if u.background != "" {
			u.background = "Background from " + relativeTo(c.options.Project, path) + ", whose other tasks are not yours:\n\n" + quoted(u.background)
		}
		spec.addTo(u, strings.Join(asked, "\n"))
	}
	return nil
}

// around returns what the file says of a box outside its own lines, from the widest to the nearest. known saves doing it twice.
func (c *checklist) around(b *box, known map[any]string) []string {
	var said []string
	if steps := c.steps[b]; len(steps) > 0 && c.holder[steps[0].line] != b {
		said = append(said, "The steps that are numbered below "+b.label+" are tasks of their own.")
	}
	for _, parent := range c.lineage(b)[1:] {
		if _, found := known[parent]; !found {
			known[parent] = clip("A step of: " + c.body(parent, parent.heading(), c.steps[parent]))
		}
		said = append(said, known[parent])
	}
	for s := b.section; s != nil; s = s.parent {
		inPreamble := s.level <= 1 && s.start <= c.boxes[0].line
		if _, found := known[s]; !found && !inPreamble {
			known[s] = ""
			if introduction := c.introduction(s); introduction != "" {
				known[s] = clip(s.title + "\n" + introduction)
			}
		}
		said = append(said, known[s])
	}
	slices.Reverse(said)
	return said
}

func (d *document) introduction(s *section) string { return d.prose(s.start, s.end) }

func (d *document) prose(start, end int) string {
	text := unseen.ReplaceAllString(strings.Join(d.lines[start:max(start, end)], "\n"), "")
	return strings.TrimSpace(emptyLines.ReplaceAllString(text, "\n\n"))
}

func clip(text string) string {
	if len(text) <= maxQuoteBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxQuoteBytes], "") + "\n[The file has the rest.]"
}

// quoted keeps a file's headings and code fences apart from those of the prompt.
func quoted(text string) string {
	return strings.ReplaceAll("> "+strings.ReplaceAll(text, "\n", "\n> "), "> \n", ">\n")
}
