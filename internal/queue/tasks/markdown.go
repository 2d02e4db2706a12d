package tasks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// maxIndent bounds the nesting of lists, since each level holds the text of all below it.
const maxIndent = 200

var (
	// A label is a planner's number for a task: "T014", "2." or "2.1".
	labelled     = lazy.Compile(`^[*_~]*(?:(T-?\d+(?:\.\d+){0,7}[a-z]?)[.:]?|(\d+(?:\.\d+){1,7}[a-z]?)[.:)]?|(\d+[a-z]?)[.)])(\\?\*)?[*_~]*(?:\s|$)`)
	optionalStar = lazy.Compile(`^ ?\\?\*\s`)
)

// A box is a list item that starts with a box.
type box struct {
	boxStart

	// Its lines are those from line up to end, counted from 0.
	line, end int
	label     string
	starred   bool
	section   *section
	// under has the headings and the list items above it.
	under  []string
	outer  *box
	nested []*box
}

// A section is a heading and what follows it. The text before the first heading is one too.
type section struct {
	title string
	level int
	// Its introduction is the lines from start up to end, where a box or the next heading comes.
	start, end int
	parent     *section
}

// A document is a Markdown file's boxes. It knows nothing of planners.
type document struct {
	name     string
	lines    []string
	boxes    []*box
	sections []*section
	// fences has the content of each fenced block.
	fences []excerpt
	// quoted marks the lines of code, quotes and comments.
	quoted []bool

	// source has the same lines, with each box written as Markdown wants it. starts has their offsets.
	source  string
	starts  []int
	section *section
}

type excerpt struct {
	line int
	text string
}

func parseMarkdown(name, content string) (*document, error) {
	d := &document{name: name, lines: strings.Split(content, "\n")}
	d.quoted = make([]bool, len(d.lines))
	d.section = &section{end: len(d.lines)}
	regular := slices.Clone(d.lines)
	for i, line := range d.lines {
		start, isBox := parseBox(line)
		if !isBox {
			continue
		}
		if len(start.bullet) > maxIndent {
			return nil, fmt.Errorf("%s: this box is indented by more than %d columns; nest it less deeply", d.place(i), maxIndent)
		}
		regular[i] = start.bullet + "[ ] " + start.title
	}
	root := d.parse(regular)
	if d.endHTML(root, regular) {
		root = d.parse(regular)
	}
	d.read(root, nil, nil)
	return d, nil
}

func (d *document) parse(lines []string) ast.Node {
	d.source = strings.Join(lines, "\n")
	d.starts = make([]int, len(lines))
	for i, line := range lines[:len(lines)-1] {
		d.starts[i+1] = d.starts[i] + len(line) + 1
	}
	return goldmark.DefaultParser().Parse(text.NewReader([]byte(d.source)))
}

// endHTML frees the boxes right below a tag such as <details>, which Markdown takes for HTML up to the next empty line.
func (d *document) endHTML(parent ast.Node, lines []string) (changed bool) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		block, isHTML := node.(*ast.HTMLBlock)
		if !isHTML || block.HTMLBlockType < ast.HTMLBlockType6 {
			changed = d.endHTML(node, lines) || changed
			continue
		}
		first := d.lineAt(block.Lines().At(0).Start)
		held := lines[first : first+block.Lines().Len()]
		if !slices.ContainsFunc(held, isBoxLine) {
			continue
		}
		for i, line := range held {
			tag := strings.TrimSpace(line)
			if strings.HasPrefix(tag, "<") && !strings.HasPrefix(tag, "<!--") {
				held[i] = line[:indentOf(line)] + "<!---->"
				changed = true
			}
		}
	}
	return changed
}

func isBoxLine(line string) bool {
	_, isBox := parseBox(line)
	return isBox
}

// read visits what parent holds. above are the first lines of the list items around it, and outer is the nearest box among them.
func (d *document) read(parent ast.Node, above []string, outer *box) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Heading:
			if outer == nil || outer.state != open {
				d.enter(node)
			}
		case *ast.List:
			d.read(node, above, outer)
		case *ast.ListItem:
			d.item(node, above, outer)
		case *ast.FencedCodeBlock:
			d.quote(node)
			if node.Lines().Len() > 0 {
				first := d.lineAt(node.Lines().At(0).Start)
				d.fences = append(d.fences, excerpt{first, strings.Join(d.lines[first:first+node.Lines().Len()], "\n")})
			}
		case *ast.CodeBlock, *ast.Blockquote:
			d.quote(node)
		case *ast.HTMLBlock:
			if node.HTMLBlockType < ast.HTMLBlockType6 {
				d.quote(node)
			}
		}
	}
}

func (d *document) enter(heading *ast.Heading) {
	title, line := d.firstLine(heading)
	d.section.end = min(d.section.end, max(line, d.section.start))
	parent := d.section
	for parent.level >= heading.Level {
		parent = parent.parent
	}
	d.section = &section{title: title, level: heading.Level, start: line + 1, end: len(d.lines), parent: parent}
	d.sections = append(d.sections, d.section)
}

func (d *document) item(item *ast.ListItem, above []string, outer *box) {
	first, line := d.firstLine(item.FirstChild())
	start, isBox := parseBox(d.lines[line])
	if !isBox || !strings.HasPrefix(first, "[ ]") {
		d.read(item, append(above, first), outer)
		return
	}
	b := &box{boxStart: start, line: line, end: d.end(item), section: d.section, outer: outer}
	b.starred = optionalStar.MatchString(b.title)
	if label := labelled.FindStringSubmatch(b.heading()); label != nil {
		b.label = label[1] + label[2] + label[3]
		b.starred = b.starred || label[4] != "" && !strings.HasPrefix(b.heading(), "*")
	}
	// "Add tests" means little without the heading that says for what. The document's title says nothing of the kind.
	for s := d.section; s.level > 1; s = s.parent {
		b.under = slices.Insert(b.under, 0, s.title)
	}
	b.under = slices.DeleteFunc(append(b.under, above...), func(title string) bool { return title == "" })
	d.section.end = min(d.section.end, max(line, d.section.start))
	d.boxes = append(d.boxes, b)
	if outer != nil {
		outer.nested = append(outer.nested, b)
	}
	title := b.title
	if b.state != open && b.state != done {
		title = "[" + b.mark + "]" + title
	}
	d.read(item, append(above, strings.TrimSpace(title)), b)
}

// heading is a box's first line without the star of an optional task.
func (b *box) heading() string { return strings.TrimSpace(optionalStar.ReplaceAllString(b.title, "")) }

func (d *document) quote(node ast.Node) {
	if node.Type() != ast.TypeBlock {
		return
	}
	for i := range node.Lines().Len() {
		d.quoted[d.lineAt(node.Lines().At(i).Start)] = true
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		d.quote(child)
	}
}

func (d *document) place(line int) string { return fmt.Sprintf("%s:%d", d.name, line+1) }

func (d *document) lineAt(offset int) int {
	next, _ := slices.BinarySearch(d.starts, offset+1)
	return max(next-1, 0)
}

// firstLine returns the first line of a paragraph or a heading, and its number.
func (d *document) firstLine(node ast.Node) (string, int) {
	if node == nil {
		return "", 0
	}
	if node.IsRaw() || node.Lines().Len() == 0 {
		return "", d.lineAt(node.Pos())
	}
	line := node.Lines().At(0)
	return strings.TrimSpace(d.source[line.Start:line.Stop]), d.lineAt(line.Start)
}

// end is the first line that is no part of an item.
// A code fence right below a list belongs to its last item, though the writer did not indent it.
func (d *document) end(node ast.Node) int {
	for ; node != nil; node = node.Parent() {
		for next := node.NextSibling(); next != nil; next = next.NextSibling() {
			if next.Kind() != ast.KindFencedCodeBlock && next.Pos() >= 0 {
				return d.lineAt(next.Pos())
			}
		}
	}
	return len(d.lines)
}

// body is a box's text with all that is nested below it, but for some boxes.
func (d *document) body(b *box, title string, without []*box) string {
	var lines []string
	next := b.line + 1
	for _, other := range without {
		if other.line >= next && other.line < b.end {
			lines = append(lines, d.lines[next:other.line]...)
			next = other.end
		}
	}
	if next < b.end {
		lines = append(lines, d.lines[next:b.end]...)
	}
	return strings.TrimSpace(strings.TrimSpace(title) + "\n" + dedent(strings.Join(lines, "\n")))
}

// dedent takes the first line's indentation off every line.
func dedent(text string) string {
	rest := strings.TrimLeft(text, "\n")
	indent := rest[:len(rest)-len(strings.TrimLeft(rest, " \t"))]
	return strings.ReplaceAll("\n"+text, "\n"+indent, "\n")[1:]
}
