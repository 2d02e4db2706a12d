package digest

import (
	"iter"
	"strings"
	"unicode"

	"github.com/tillgreen/tillgreen/internal/model"
)

// verdictWords are what tools sum up a run with. They name no cause.
const verdictWords = "error errors err fail failed failing failure failures warning warnings problem problems issue issues " +
	"test tests example examples suite suites file files check checks build compilation compile command script task " +
	"exit exited code status returned found following running emitted generated treated being total time finished " +
	"the some all were was with while and too many"

const maxKnownFailures = 200

// knownWords are the words that tell nothing beyond a check's failures.
type knownWords map[string]bool

func wordsKnownFrom(failures []model.Failure) knownWords {
	known := knownWords{}
	for word := range wordsOf(verdictWords) {
		known[word] = true
	}
	for _, f := range failures[:min(len(failures), maxKnownFailures)] {
		for word := range wordsOf(f.Suite + " " + f.Name + " " + f.File + " " + f.Message) {
			known[word] = true
		}
	}
	return known
}

// news counts a line's other words.
func (k knownWords) news(line string) int {
	count := 0
	for word := range wordsOf(withoutLabels(line)) {
		if !k[word] {
			count++
		}
	}
	return count
}

// wordsOf yields the runs of three letters or more, in lower case.
func wordsOf(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
			if len(word) > 2 && !yield(word) {
				return
			}
		}
	}
}
