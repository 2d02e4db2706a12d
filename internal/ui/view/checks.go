package view

import (
	"fmt"
	"io"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/digest"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// A report lists this many failures of one check; the log has the rest.
const maxRows = 50

func checkLine(check model.CheckResult) string {
	return strings.TrimSuffix(fmt.Sprintf("%s: %s, %s", check.Name, check.Status, Totals(check)), ", ")
}

// Totals says what a check counted. It may be empty.
func Totals(check model.CheckResult) string {
	var facts []string
	if counts := check.Counts; counts != nil {
		facts = append(facts, fmt.Sprintf("%d passed, %d failed, %d skipped", counts.Passed, counts.Failed, counts.Skipped))
	}
	if check.Status == model.Fail && check.Counts == nil {
		facts = append(facts, words.Count(check.FailureCount(), "failure"))
	} else if check.Status == model.Fail && check.Counts.Failed == 0 {
		facts = append(facts, words.Count(check.FailureCount(), "other failure"))
	}
	if check.Warnings > 0 {
		facts = append(facts, words.Count(check.Warnings, "warning"))
	}
	if check.Remembered {
		facts = append(facts, "remembered")
	}
	if check.Related && check.Status != model.NotRun {
		facts = append(facts, "related to the change only")
	}
	if check.Why != "" {
		facts = append(facts, check.Why)
	}
	return strings.Join(facts, "; ")
}

func checkLines(out io.Writer, checks model.Checks) {
	for _, check := range checks {
		printf(out, "  %s\n", checkLine(check))
	}
}

// failureRows prints "file:line - message - check" for each failure.
func failureRows(out io.Writer, checks model.Checks) {
	for _, check := range checks {
		shown := check.Failures[:min(len(check.Failures), maxRows)]
		for _, failure := range shown {
			place := words.Place(failure.File, failure.Line)
			message := words.Line(digest.Headline(failure), 200)
			if failure.File == "" {
				place = "(no file)"
			}
			if failure.Name != "" {
				message = words.Line(failure.Name, 200) + ": " + message
			}
			if failure.Carried {
				message += " (has not run since)"
			}
			printf(out, "  %s - %s - %s\n", words.Line(place, 200), message, check.Name)
		}
		if more := check.FailureCount() - len(shown); more > 0 {
			printf(out, "  and %d more in %s\n", more, check.Name)
		}
	}
}

// Checks prints the result of `tillgreen check`.
func Checks(out io.Writer, checks model.Checks) {
	failing := checks.Failing()
	if len(failing) == 0 {
		printf(out, "ALL GREEN\n")
		checkLines(out, checks)
		return
	}
	printf(out, "FAILED\n")
	failureRows(out, failing)
	printf(out, "\n")
	checkLines(out, checks)
	for _, check := range failing {
		if check.Log != "" {
			printf(out, "\nLog of %s: %s\n", check.Name, check.Log)
		}
		if check.Outside != nil {
			printf(out, "The cause may lie outside the code: %s. To leave it out: --skip %s\n", check.Outside.Why, shell.Quote(check.Name))
		}
	}
}
