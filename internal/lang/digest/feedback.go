package digest

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

const defaultFeedbackBytes = 8000

// Limit bounds the feedback.
type Limit struct {
	// Bytes is the most that the feedback may take; 0 means 8000. Each check's heading is given even beyond it.
	Bytes int
	// WholeList is the path of a file with all failures. It is named only if something was left out.
	WholeList string
}

// Feedback tells an agent what failed, in the tools' own words. Past the limit it first
// shortens long messages, then leaves failures out and says how many.
func Feedback(checks model.Checks, l Limit) string {
	sections := make([]section, len(checks))
	room := cmp.Or(l.Bytes, defaultFeedbackBytes)
	for i, c := range checks {
		sections[i] = newSection(c)
		room -= len(sections[i].heading)
	}
	share(sections, room-len(omission(checks.FailureCount(), true, l.WholeList)))

	var out strings.Builder
	left := 0
	shortened := false
	for _, s := range sections {
		body := s.fit()
		out.WriteString(s.heading + body.text)
		left += s.failures - body.shown
		shortened = shortened || body.shortened
	}
	return out.String() + omission(left, shortened, l.WholeList)
}

// WriteAll writes every listed failure and every excerpt in full.
func WriteAll(w io.Writer, checks model.Checks) error {
	out := bufio.NewWriter(w)
	for _, c := range checks {
		fmt.Fprint(out, headingOf(c)) // an error stays with the writer until Flush
		if c.Hidden || c.Status != model.Fail {
			continue
		}
		for _, f := range c.Failures {
			fmt.Fprintf(out, "\n%s\n%s", strings.TrimSpace(where(f)+" "+f.Name), indented(f.Message))
		}
		if c.Excerpt != "" {
			fmt.Fprint(out, excerptTitle, indented(c.Excerpt))
		}
		fmt.Fprintln(out, omission(c.Unlisted, false, ""))
	}
	return out.Flush()
}

func omission(left int, shortened bool, wholeList string) string {
	var note string
	if left > 0 {
		note = "\n" + words.Count(left, "more failure") + " not shown."
	}
	if shortened && wholeList != "" {
		note += " Some text is cut."
	}
	if note == "" {
		return ""
	}
	if wholeList != "" {
		note += " Whole list: " + wholeList
	}
	return "\n" + strings.TrimSpace(note) + "\n"
}

func headingOf(c model.CheckResult) string {
	name := cmp.Or(c.Name, "check")
	switch {
	case c.Status == model.Pass && c.Hidden:
		return name + ": passed\n"
	case c.Status == model.Pass:
		return name + ": passed" + totalsOf(c) + "\n"
	case c.Status != model.Fail:
		return name + ": not run\n"
	case c.Hidden:
		return name + ": FAILED (a hidden check: its output is not shown)\n"
	}
	heading := fmt.Sprintf("%s: FAILED with %s%s\n", name, words.Count(c.FailureCount(), "failure"), totalsOf(c))
	add := func(label, text string) {
		if text != "" {
			heading += label + text + "\n"
		}
	}
	add("Why: ", c.Why)
	if c.Outside != nil {
		add("Environment: ", c.Outside.Why)
	}
	if c.CutShort {
		heading += "The run ended early, so some tests may not have run.\n"
	}
	add("Command: ", shorten(c.Command, 400))
	add("Log: ", c.Log)
	return heading
}

func totalsOf(c model.CheckResult) string {
	var parts []string
	if c.Counts != nil {
		parts = append(parts, words.Count(c.Counts.Passed, "test")+" passed")
		if c.Counts.Skipped > 0 {
			parts = append(parts, fmt.Sprintf("%d skipped", c.Counts.Skipped))
		}
	}
	if c.Warnings > 0 {
		parts = append(parts, words.Count(c.Warnings, "warning"))
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, ", ") + ")"
}
