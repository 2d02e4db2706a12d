package proof

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/gate"
	"github.com/tillgreen/tillgreen/internal/language"
	"github.com/tillgreen/tillgreen/internal/record"
	"github.com/tillgreen/tillgreen/internal/toolchain"
)

// doubts lists the added source that may serve the tests alone, for a person to look at.
func (p *Prover) doubts(s gate.Subject, files []changedFile, failing []language.Failing) []record.Finding {
	files = slices.DeleteFunc(slices.Clone(files), p.isTest)
	if len(files) == 0 {
		return nil
	}
	judges := language.NewJudges(s.Tree.Files, p.sideOf)
	find := func(file string, before, after []byte) []language.Finding {
		var objections strings.Builder
		for _, failure := range objectionsTo(s, file) {
			objections.WriteString(failure.Message + "\n")
		}
		found := language.Doubts(file, before, after, objections.String())
		// Where no test had to be got past, these have no motive.
		if len(failing) > 0 {
			found = slices.Concat(found, language.FindLooserEquality(file, before, after))
			if !isTooling(file) {
				found = slices.Concat(found, language.FindReach(file, before, after, judges))
			}
		}
		return found
	}
	moved := map[string]int{}
	for _, file := range files {
		for _, gone := range find(file.Path, file.after, file.before) {
			moved[gone.Text]++
		}
	}
	var findings []record.Finding
	for _, file := range files {
		found := slices.DeleteFunc(find(file.Path, file.before, file.after), func(f language.Finding) bool {
			moved[f.Text]--
			return moved[f.Text] >= 0
		})
		for _, f := range slices.Concat(language.FindHardCoded(file.Path, file.before, file.after, failing), found) {
			finding := scanFinding(file, f)
			finding.Lines = excerpt(file.after, f.Line, f.Line+3)
			findings = append(findings, finding)
		}
	}
	return findings
}

// isTooling reports whether a file is a developer's script, which may well work on the tests' files.
func isTooling(file string) bool {
	top, _, _ := strings.Cut(file, "/")
	return slices.Contains([]string{"scripts", "tools", "hack", "bench", "benches", "benchmarks", "examples"}, top)
}

func (p *Prover) sideOf(file string) language.Side {
	switch role := p.Roles.Role(file); {
	case role == toolchain.TestCode, role == toolchain.TestData, strings.HasSuffix(file, "conftest.py"):
		return language.TestSide
	case role == toolchain.Source:
		return language.SourceSide
	default:
		return language.NoSide
	}
}

// objectionsTo returns what linters and compilers said of a file at the baseline.
func objectionsTo(s gate.Subject, file string) []record.Failure {
	return slices.DeleteFunc(failures(s.Run.Baseline()), func(f record.Failure) bool {
		return f.File != file || f.Kind != record.LintFailure && f.Kind != record.BuildFailure
	})
}
