package model

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

var (
	// A question mark within a word is code, as in "a?.b" or a URL.
	asks       = lazy.Compile(`(?i)[^\s?]\?[*_")]*(\s|$)|？|\bplease (confirm|clarify|advise)\b`)
	inlineCode = lazy.Compile("`[^`]*`")
	listMark   = lazy.Compile(`^\s*([-*•]|\d+[.)])\s+`)
)

// Questions returns the lines of the message that ask something.
func (t Turn) Questions() []string {
	var questions []string
	fenced := false
	for line := range strings.Lines(t.Message) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			fenced = !fenced
		} else if !fenced && asks.MatchString(inlineCode.ReplaceAllString(line, "code")) {
			questions = append(questions, words.Line(listMark.ReplaceAllString(line, ""), 500))
		}
	}
	return questions
}
