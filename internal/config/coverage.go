package config

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// CoverageCheck is the name under which the goal shows among the checks.
	CoverageCheck = "coverage"
	// ReportMark stands in Coverage.Command for a file outside the tree.
	ReportMark = "{report}"
)

// Coverage is a goal for the share of lines that the tests run.
type Coverage struct {
	Goal    float64  `json:"goal" jsonschema:"The percentage of lines that the tests must cover. 0 is no goal"`
	Paths   []string `json:"paths,omitempty" jsonschema:"If set, only these files count. They match as in .gitignore"`
	Command string   `json:"command,omitempty" jsonschema:"A shell command that measures coverage; {report} is the file to write. Default: worked out from the checks"`
	Report  string   `json:"report,omitempty" jsonschema:"The Go profile, lcov, Cobertura or coverage.py JSON file that the command writes, if it cannot take {report}"`
}

func (l *Loaded) validateCoverage() error {
	c := l.Coverage
	switch marked := strings.Contains(c.Command, ReportMark); {
	case !(c.Goal >= 0 && c.Goal <= 100):
		return fmt.Errorf("%s: coverage.goal is a percentage from 0 to 100, not %g", l.Place("coverage", "goal"), c.Goal)
	case c.Goal > 0 && slices.Contains(l.CheckNames(), CoverageCheck):
		return fmt.Errorf("%s: the goal needs the name %q, which a check has; give that check another name", l.Place("coverage", "goal"), CoverageCheck)
	case c.Command != "" && !marked && c.Report == "":
		return fmt.Errorf("%s: coverage.command does not say where its report goes; have it write to %s, or set coverage.report",
			l.Place("coverage", "command"), ReportMark)
	case marked && c.Report != "":
		return fmt.Errorf("%s: coverage.command writes to %s already; remove coverage.report", l.Place("coverage", "report"), ReportMark)
	}
	return nil
}
