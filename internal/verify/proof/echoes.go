package proof

import (
	"context"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// An echo is judged by at most this many changed lines.
const maxEchoed = 1000

// echoes picks the files of test data whose every changed line is text of the source's own, as when a snapshot follows a template.
// A value that the code works out is no such text.
func (p *Prover) echoes(ctx context.Context, s verify.Subject, edits testEdits) (map[string]bool, error) {
	data := slices.DeleteFunc(slices.Clone(edits), func(e testEdit) bool {
		return p.Classifier.Role(e.Path) != toolchain.TestData || e.Before == nil || e.After == nil || len(e.SupportChanged) == 0
	})
	if len(data) == 0 || !s.HasTask {
		return nil, nil
	}
	var before, after strings.Builder
	for _, change := range s.Files {
		if p.Classifier.Role(change.Path) != toolchain.Source || before.Len()+after.Len() > maxFailingBytes {
			continue
		}
		file, err := s.Read(ctx, change)
		if err != nil {
			return nil, err
		}
		before.WriteString(phrase(string(file.Before)))
		after.WriteString(phrase(string(file.After)))
	}
	echoes := map[string]bool{}
	for _, e := range data {
		gone, goneTell := quotes(linesOnlyIn(e.Before, e.After), before.String(), after.String())
		came, cameTell := quotes(linesOnlyIn(e.After, e.Before), after.String(), before.String())
		echoes[e.Path] = gone && came && (goneTell || cameTell)
	}
	return echoes, nil
}

// phrase is a text's words, since source escapes and indents what it prints.
func phrase(text string) string { return " " + strings.Join(wordsOf(text), " ") + " " }

// quotes reports whether all of some lines are in a text. telling is set if one of them is too long for chance, and is not in the other text.
func quotes(lines []numbered, text, other string) (all, telling bool) {
	for _, line := range lines[:min(len(lines), maxEchoed)] {
		words := phrase(line.text)
		if len(words) > 2 && !strings.Contains(text, words) {
			return false, false
		}
		telling = telling || strings.Count(words, " ") > 3 && !strings.Contains(other, words)
	}
	return len(lines) <= maxEchoed, telling
}
