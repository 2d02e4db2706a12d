package forge

import (
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// htmlComment also matches what a browser takes for one. Without its end, a comment hides all that follows.
var htmlComment = lazy.Compile(`(?s)<!--.*?(?:-->|$)|<[!?][^>]*>?`)

var linkLabel = lazy.Compile(`\[([^\[\]]+)\]`)

// newParser leaves out links and emphasis. They hide nothing, and unclosed links take time that grows with the square of their number.
func newParser() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewRawHTMLParser(), 200)),
	)
}

// withoutHidden removes what GitHub does not show of Markdown: comments, and link definitions that no link uses.
// In code, both are shown, and stay. It also returns how many passages it has removed.
func withoutHidden(markdown string) (string, int) {
	hidden := hiddenParts(markdown)
	slices.SortFunc(hidden, func(a, b text.Segment) int { return a.Start - b.Start })
	var shown strings.Builder
	done := 0
	for _, part := range hidden {
		shown.WriteString(markdown[done:max(done, part.Start)])
		done = max(done, part.Stop)
	}
	return shown.String() + markdown[done:], len(hidden)
}

func hiddenParts(markdown string) []text.Segment {
	var hidden []text.Segment
	labels := map[string]int{}
	for _, label := range linkLabel.FindAllStringSubmatch(markdown, -1) {
		labels[util.ToLinkReference([]byte(label[1]))]++
	}
	var definitions []*ast.LinkReferenceDefinition
	addComments := func(html text.Segment) {
		for _, at := range htmlComment.FindAllStringIndex(markdown[html.Start:html.Stop], -1) {
			hidden = append(hidden, text.NewSegment(html.Start+at[0], html.Start+at[1]))
		}
	}
	document := newParser().Parse(text.NewReader([]byte(markdown)))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // This visitor cannot fail.
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.HTMLBlock:
			html := extent(node.Lines())
			html.Stop = max(html.Stop, node.ClosureLine.Stop)
			addComments(html)
		case *ast.RawHTML:
			addComments(extent(node.Segments))
		case *ast.LinkReferenceDefinition:
			definitions = append(definitions, node)
			labels[util.ToLinkReference(node.Label)]--
		}
		return ast.WalkContinue, nil
	})
	for _, definition := range definitions {
		if labels[util.ToLinkReference(definition.Label)] <= 0 {
			hidden = append(hidden, extent(definition.Lines()))
		}
	}
	return hidden
}

// extent reaches from the first of some lines to the last.
func extent(lines *text.Segments) text.Segment {
	if lines.Len() == 0 {
		return text.Segment{}
	}
	return text.NewSegment(lines.At(0).Start, lines.At(lines.Len()-1).Stop)
}

// withoutInvisible removes escape sequences, and the characters that take no room on a page but that a model reads.
// It also returns how many of those characters it has removed.
func withoutInvisible(written string) (string, int) {
	count := 0
	visible := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			// This one only gives an emoji its colours.
			if r != '\uFE0F' {
				count++
			}
			return -1
		}
		return r
	}, written)
	return words.Plain(visible), count
}
