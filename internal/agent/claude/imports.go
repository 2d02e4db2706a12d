package claude

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var importedPath = lazy.Compile(`(?:^|\s)@((?:\\ |[^\s\\#])+)`)

// importsIn returns the paths that a Markdown text imports with @. Code and comments import nothing.
func importsIn(markdown []byte) []string {
	markdown = bytes.TrimPrefix(markdown, []byte("\uFEFF"))
	var prose strings.Builder
	document := goldmark.DefaultParser().Parse(text.NewReader(markdown))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		words, isText := node.(*ast.Text)
		switch {
		case node.Kind() == ast.KindCodeSpan:
			return ast.WalkSkipChildren, nil
		case isText && entering:
			prose.Write(words.Value(markdown))
		case !isText || words.SoftLineBreak() || words.HardLineBreak():
			prose.WriteByte(' ')
		}
		return ast.WalkContinue, nil
	})
	var paths []string
	for _, found := range importedPath.FindAllStringSubmatch(prose.String(), -1) {
		path := strings.ReplaceAll(found[1], `\ `, " ")
		paths = append(paths, strings.TrimRight(path, ".,;:!?)"))
	}
	return paths
}
