// Package digest turns the output of a check into failures, counts and test names,
// and those into the feedback that an agent reads.
//
// A log is read once, line by line, in bounded memory. Lines are cleaned (lines.go), sorted by
// prefix into streams (streams.go) and offered to each format (formats.go). What the formats
// record (findings.go) is merged with any rolls (rollmerge.go) and reports (reports.go) and judged (verdict.go).
// If that leaves doubt about the cause (doubt.go), the best (ranking.go) of the lines that were kept (excerpt.go) go with it.
package digest

import (
	"fmt"
	"io"
	"io/fs"

	"github.com/tillgreen/tillgreen/internal/model"
)

// Options say what is known about a log beyond its text.
type Options struct {
	// Root is the project's absolute path as the log would print it. It need not exist.
	Root string
	// Dir is the folder of the project in which the command's programs ran, if that is known and is not the root.
	Dir string
	// Project, if set, resolves base names and package-relative paths to project-relative ones.
	Project  fs.FS
	ExitCode int
	// ExitUnknown says that there is only the log. Unless it shows tests that ran, alarming lines then count as a failure.
	ExitUnknown bool
	// WarningsFail makes every warning a failure.
	WarningsFail bool
	// RunsTests says that the command calls a test runner, so that no sign of a test is a failure.
	RunsTests bool
	// Reports are JUnit XML, SARIF or JSON reports that the command wrote.
	Reports []io.Reader
	// Rolls are the lists of tests that the runners wrote at tillgreen's request.
	Rolls []io.Reader
	// RollsExpected is their number if they cover every program that may have run tests, and else 0.
	RollsExpected int
}

const maxRepeats = 1000

// Read digests a log. It fills all of the result but Name, Command, Log, Stage, Related, Hidden and Seconds.
// A failing result has at least one failure. The error is that of the log's reader.
func Read(log io.Reader, o Options) (model.CheckResult, error) {
	shared := newScope(o)
	streams := newStreams(shared)
	var rest excerpt
	passedOver := ""
	times := 0
	err := eachLine(log, func(line logLine) {
		times++
		if line.text != passedOver {
			passedOver = line.text
			times = 0
		}
		// A program that spins prints one line without end, and no format wants the thousandth copy of what it passed over.
		if times >= maxRepeats {
			rest.add(line, true)
			return
		}
		claimed := streams.line(line.text)
		rest.add(line, claimed)
		if claimed {
			times = 0
		}
	})
	if err != nil {
		return model.CheckResult{}, fmt.Errorf("reading the log: %w", err)
	}
	found := streams.end()
	found.mergeRolls()
	found.mergeReports(o.Reports)
	return found.judge(&rest), nil
}
