package model

import (
	"fmt"
	"strings"
)

// Revision is one side of a change.
type Revision struct {
	// Name is what a person called it.
	Name   string `json:"name"`
	Commit string `json:"commit"`
}

// WeighedFinding is a finding with what follows from it.
type WeighedFinding struct {
	Finding

	Severity Severity `json:"severity"`
}

// Verification is the result of `tillgreen verify`.
type Verification struct {
	Ending

	Base, Head Revision
	// Project is the project's path in the tree, and Changed are relative to the project.
	Project string
	Changed []string

	// Checks are the head's results. New holds the failures that the base does not have, and Tolerated the rest.
	Checks, New, Tolerated Checks
	Flaky                  []Probe
	// Findings has the violations first, then the reviews, then the notes.
	Findings []WeighedFinding
	Proof    []Proof
	Evidence Evidence
	Notes    []string

	// Dir is the project folder, which the checks' output may name. LogDir holds their logs.
	Dir, LogDir string
	Seconds     float64
}

// Outcome is that of its reason, where "red" takes the place of "stopped": nothing was under way.
func (v Verification) Outcome() string {
	if v.Reason.Outcome() == Stopped {
		return "red"
	}
	return string(v.Reason.Outcome())
}

// Weighing returns the findings of one severity.
func (v Verification) Weighing(severity Severity) []Finding {
	var found []Finding
	for _, finding := range v.Findings {
		if finding.Severity == severity {
			found = append(found, finding.Finding)
		}
	}
	return found
}

// Without returns the failing checks with only the failures that are not among some others.
func (cs Checks) Without(others Checks) Checks {
	var rest Checks
	for _, check := range cs.Failing() {
		other := others.Named(check.Name)
		counted := map[Failure]int{}
		for _, failure := range other.Failures {
			counted[failure]++
		}
		all := check.Failures
		check.Failures = nil
		for _, failure := range all {
			counted[failure]--
			if counted[failure] < 0 {
				check.Failures = append(check.Failures, failure)
			}
		}
		check.Unlisted -= other.Unlisted
		if check.FailureCount() > 0 {
			rest = append(rest, check)
		}
	}
	return rest
}

// WholeProof lists every part of the proof, with a reason for those that were not reached.
func WholeProof(reached []Proof, checksFail bool, whyNot string) []Proof {
	var all []Proof
	for _, name := range []string{"bounds", "checks", "roll_call", "replay", "canary", "scan"} {
		part := Proof{Name: name, Status: NotRun, Why: whyNot}
		if name == "checks" && checksFail {
			part = Proof{Name: name, Status: Fail, Why: "not every check passes"}
		}
		all = append(all, part)
	}
	return MergeProof(all, reached)
}

// String is for a base. It gives the name, and the commit if that says more.
func (r Revision) String() string {
	if strings.HasPrefix(r.Commit, r.Name) && len(r.Name) >= 7 {
		return r.Name
	}
	return fmt.Sprintf("%s (merge base %.12s)", r.Name, r.Commit)
}
