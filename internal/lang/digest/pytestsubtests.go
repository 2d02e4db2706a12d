package digest

import (
	"cmp"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// pytestSubtest is a failed subtest, known from its traceback or else from its line in the short summary.
type pytestSubtest struct {
	label, brief string
	trace        *model.Failure
}

var (
	// pytest 9 prints "SUBFAILED(n=1) id", and the plugin pytest-subtests "(n=1) SUBFAIL id".
	subtestSummary = lazy.Compile(`^(?:SUBFAILED(.*?[)\]]) |(.*[)\]] )?SUBFAIL )([^\s()\[\]][^()\[\]]*?\.py::.*)`)
	subtestLabel   = lazy.Compile(`^ (?:\[.*[\])]|\(.*\))$`)
	sumsUpSubtests = lazy.Compile(`(?:^|\n)contains (?:\d+ failed subtests?|[\w ]*\.\.\.)$`)
)

func (r *pytestRun) subtestLine(line string) bool {
	// A subtest's label may span lines.
	if r.openLabel != "" {
		line = r.openLabel + " " + line
	}
	r.openLabel = ""
	m := matchIf(strings.Contains(line, "SUBFAIL"), subtestSummary, line)
	if m == nil && hasAnyPrefix(line, "SUBFAILED[", "SUBFAILED(") && len(line) < maxMessageLine && !strings.HasSuffix(line, "==") {
		r.openLabel = line
		return true
	}
	if m == nil {
		return false
	}
	id, brief := cutSummaryID(m[3], r.knows)
	if id == "" || r.size >= nameBytes {
		return true
	}
	if r.subtests == nil {
		r.subtests = map[string][]pytestSubtest{}
	}
	r.result(id, "")
	r.subtests[id] = append(r.subtests[id], pytestSubtest{label: m[1] + m[2], brief: strings.TrimPrefix(brief, "- ")})
	r.size += len(line)
	return true
}

// tracedSubtests takes the subtests out of the tracebacks, and returns them by the title of their test.
func (r *pytestRun) tracedSubtests() map[string][]pytestSubtest {
	if len(r.subtestTitles) == 0 {
		return nil
	}
	known := map[string]bool{}
	for _, t := range r.tests {
		known[traceTitle(t.id)] = true
	}
	traced := map[string][]pytestSubtest{}
	for _, title := range r.subtestTitles {
		parent := parentTitle(title, known)
		if parent == "" {
			continue
		}
		for _, trace := range r.traces[title] {
			traced[parent] = append(traced[parent], pytestSubtest{label: title[len(parent):], trace: trace})
		}
		delete(r.traces, title)
	}
	return traced
}

// parentTitle returns the part of a subtest's title before its label, or "" if the title is a test's.
func parentTitle(title string, known map[string]bool) string {
	if known[title] {
		return ""
	}
	parent := ""
	for _, end := range nameEnds(title, 0) {
		if subtestLabel.MatchString(title[end:]) && (parent == "" || known[title[:end]]) {
			parent = title[:end]
		}
	}
	return parent
}

// recordSubtests names the failures of a test's subtests, takes them out of traced, and counts them.
func (r *pytestRun) recordSubtests(rec *recorder, id string, traced map[string][]pytestSubtest) int {
	if len(traced)+len(r.subtests) == 0 {
		return 0
	}
	title := traceTitle(id)
	subtests := r.subtests[id]
	// Tests in different files may share a title. Then the summary tells how many of the tracebacks are this one's.
	if waiting := traced[title]; len(waiting) > 0 && (len(subtests) > 0 || len(r.subtests) == 0 || !isTestID(id)) {
		own := min(cmp.Or(len(subtests), len(waiting)), len(waiting))
		subtests = waiting[:own]
		traced[title] = waiting[own:]
	}
	parent := model.TestID{Name: id}
	for _, subtest := range subtests {
		failure := subtest.trace
		if failure == nil {
			failure = rec.fail(r.untraced(rec, id, subtest.brief))
		}
		if failure.File == "" && isTestID(id) {
			failure.File = rec.file(nodeFile(id))
		}
		failure.TestID = subtestID(parent, subtest.label)
		failure.Parent = id
	}
	return len(subtests)
}

// failedItself reports whether the summary tells of a failure other than that of the test's subtests.
func (r *pytestRun) failedItself(id string) bool {
	return r.briefs[id] != "" && !sumsUpSubtests.MatchString(r.briefs[id])
}
