package proof

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/digest"
	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// A finding shows at most this many lines.
const maxExcerpt = 12

// difference shows the lines that only one of two texts has, as a diff marks them.
func difference(before, after []byte) string {
	return changedLines(before, after, func(lines []numbered) []numbered { return lines })
}

type numbered struct {
	number int
	text   string
}

// changedLines is difference with a choice among each side's lines.
func changedLines(before, after []byte, pick func(lines []numbered) []numbered) string {
	var shown []string
	for _, side := range []struct {
		mark        string
		text, other []byte
	}{{"-", before, after}, {"+", after, before}} {
		lines := pick(linesOnlyIn(side.text, side.other))
		for _, line := range lines[:min(len(lines), maxExcerpt/2)] {
			shown = append(shown, fmt.Sprintf("%s %.200s", side.mark, line.text))
		}
	}
	return strings.Join(shown, "\n")
}

func linesOnlyIn(text, other []byte) []numbered {
	rest, otherRest := source.WithoutCommonEnds(text, other)
	others := map[string]int{}
	for line := range bytes.Lines(otherRest) {
		others[string(bytes.TrimSpace(line))]++
	}
	var only []numbered
	number := bytes.Count(text[:cap(text)-cap(rest)], []byte("\n"))
	for line := range bytes.Lines(rest) {
		number++
		trimmed := string(bytes.TrimSpace(line))
		others[trimmed]--
		if others[trimmed] < 0 && trimmed != "" {
			only = append(only, numbered{number, string(bytes.TrimRight(line, "\r\n"))})
		}
	}
	return only
}

// span returns some lines of a file.
func span(content []byte, first, last int) []byte {
	start := 0
	end := 0
	number := 0
	for line := range bytes.Lines(content) {
		number++
		if number > last {
			break
		}
		end += len(line)
		if number < first {
			start = end
		}
	}
	return content[start:end]
}

// describe gives a failure in a line or, where no format was recognised, by the end of the output.
func describe(failure model.Failure) string {
	if lines := strings.Split(strings.TrimSpace(failure.Message), "\n"); failure.Kind == model.OtherFailure && failure.Name == "" {
		return strings.Join(lines[max(len(lines)-maxExcerpt/2, 0):], "\n")
	}
	if place := cmp.Or(failure.Name, words.Place(failure.File, failure.Line)); place != "" {
		return place + ": " + digest.Headline(failure)
	}
	return digest.Headline(failure)
}
