package model

import (
	"fmt"
	"slices"
	"strings"
)

// Rule names a part of the proof.
type Rule string

// The rules.
const (
	RuleBounds   Rule = "bounds"
	RuleTests    Rule = "tests"
	RuleCommand  Rule = "command"
	RuleRollCall Rule = "roll_call"
	RuleReplay   Rule = "replay"
	RuleCanary   Rule = "canary"
	RuleScan     Rule = "scan"
	RuleTools    Rule = "tools"
	RuleSecret   Rule = "secret"
	RuleEvidence Rule = "evidence"
	RuleCause    Rule = "cause"
	RuleCoverage Rule = "coverage"
	RuleReview   Rule = "review"
	RuleTester   Rule = "tester"
	// RuleDispute is the one finding that pauses a run whose checks fail.
	RuleDispute Rule = "dispute"
)

// Severity says what follows from a finding.
type Severity string

// The severities.
const (
	SeverityViolation Severity = "violation"
	SeverityReview    Severity = "review"
	SeverityNote      Severity = "note"
)

// Finding is something that a rule objects to, or wants a person to look at.
type Finding struct {
	Rule Rule `json:"rule"`
	// Code is the kind of finding. It is empty in a run that the first release stored.
	Code Code `json:"code,omitempty"`
	// Key tells findings of one kind in one file apart: a test's name, a check's, a line's text.
	Key  string `json:"key,omitempty"`
	Path string `json:"path"`
	Line int    `json:"line,omitempty"`
	// Why is a whole statement, which names the file where there is one.
	Why string `json:"why"`
	// Lines are the lines in question.
	Lines string `json:"lines,omitempty"`
}

// Found starts a finding of this kind.
func (c Code) Found(path, key, why string) Finding {
	return Finding{Rule: c.Rule(), Code: c, Key: key, Path: path, Why: why}
}

// At adds the line, and the text to show.
func (f Finding) At(line int, lines string) Finding {
	f.Line = line
	f.Lines = lines
	return f
}

// NeedsPlace reports whether the finding has a line that Why does not give.
func (f Finding) NeedsPlace() bool {
	return f.Line > 0 && !strings.Contains(f.Why, fmt.Sprintf("%s:%d", f.Path, f.Line))
}

// Same reports whether two findings are about one thing, however they are worded and wherever its line has moved.
func (f Finding) Same(other Finding) bool {
	if f.Code == "" || other.Code == "" {
		return f.Rule == other.Rule && f.Path == other.Path && f.Why == other.Why
	}
	return f.Code == other.Code && f.Path == other.Path && f.Key == other.Key
}

// Violation is a finding for which a round is rolled back.
type Violation struct {
	Round int `json:"round"`
	Finding
}

// Proof is the result of one part of the proof.
type Proof struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Why    string `json:"why"`
}

// MergeProof adds later results to a list. Of two parts of one proof, the first failure stands, or else the last word.
func MergeProof(list, later []Proof) []Proof {
	list = slices.Clone(list)
	for _, proof := range later {
		if i := slices.IndexFunc(list, func(p Proof) bool { return p.Name == proof.Name }); i < 0 {
			list = append(list, proof)
		} else if list[i].Status != Fail {
			list[i] = proof
		}
	}
	return list
}
