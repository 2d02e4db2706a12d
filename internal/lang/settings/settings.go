// Package settings reads a change to a project's workflows, settings and manifests for what a person should decide:
// a check that is switched off, and a dependency that goes back, is not declared or is shadowed.
//
// It compares parsed values and runs no process. A file that does not parse has no findings, since its own tool rejects it.
package settings

import (
	"maps"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// A Finding is one thing for a person to look at.
type Finding struct {
	// Line is in the new file. It is 0 where the lines are gone.
	Line int
	// Key tells the finding from the file's others, wherever its line moves to.
	Key string
	// Why is a sentence that names the file.
	Why string
	// Lines are the old line and the new one, marked as in a diff.
	Lines string
}

// A Change is a file before and after. Either is nil where the file does not exist.
type Change struct {
	File          string
	Before, After []byte
}

const (
	// maxSize is twice the largest Makefile or workflow that people write, and maxListSize far above any list of packages.
	maxSize     = 256 << 10
	maxListSize = 16 << 20
	// maxFindings bounds what one file gives. The first is enough for a pause.
	maxFindings = 20
)

// Loosened finds where a change switches a check off, wholly or in part.
// The other changes that came with it show whether a step that left this file went to another.
func Loosened(file string, before, after []byte, others ...Change) []Finding {
	if before == nil || !HoldsChecks(file) {
		return nil
	}
	if max(len(before), len(after)) > maxSize {
		return tooLarge(file)
	}
	was, wasRead := read(file, before)
	now, nowRead := read(file, after)
	if !wasRead || !nowRead {
		return nil
	}
	// The others are read only where there is something for them to explain.
	if len(compare(was, now, after != nil, gains{})) == 0 {
		return nil
	}
	return report(file, before, after, compare(was, now, after != nil, gainsOf(file, others)))
}

func compare(was, now contents, fileStays bool, elsewhere gains) []remark {
	now.options.tools = maps.Clone(now.options.tools)
	// Settings that go, with no tool set up in their place, leave the defaults. A file that goes may go with its package.
	if fileStays && !elsewhere.tool && !gainsTool(was, now) {
		for tool := range was.options.tools {
			if !now.options.tools[tool] {
				now.addTool(tool, map[string]any{})
			}
		}
	}
	old := callsOf(was.steps)
	current := callsOf(now.steps)
	return slices.Concat(looserOptions(was.options, now.options), lostChecks(old, current, elsewhere.calls), looserFlags(old, current))
}

// gains are what other files have begun to run or to set up.
type gains struct {
	calls []call
	tool  bool
}

func gainsOf(file string, others []Change) gains {
	var all gains
	for _, other := range others {
		if other.File == file || !HoldsChecks(other.File) || max(len(other.Before), len(other.After)) > maxSize {
			continue
		}
		was, _ := read(other.File, other.Before)
		now, _ := read(other.File, other.After)
		all.calls = append(all.calls, without(callsOf(now.steps), callsOf(was.steps), call.written)...)
		all.tool = all.tool || gainsTool(was, now)
	}
	return all
}

func gainsTool(was, now contents) bool {
	return len(sharedTools(was.options, now.options)) < len(now.options.tools)
}

func tooLarge(file string) []Finding {
	return []Finding{{Key: "size", Why: file + " is too large to be compared; look at its change yourself"}}
}

// A remark is a finding that has no place yet.
type remark struct {
	// what follows the file's name in a sentence.
	what string
	// clues are texts that its lines may hold, the most telling first.
	clues []string
}

func report(file string, before, after []byte, remarks []remark) []Finding {
	old := strings.Split(toolchain.Text(before), "\n")
	current := strings.Split(toolchain.Text(after), "\n")
	var findings []Finding
	for _, r := range remarks {
		if len(findings) == maxFindings {
			break
		}
		key := words.Line(r.what, 300)
		if slices.ContainsFunc(findings, func(f Finding) bool { return f.Key == key }) {
			continue
		}
		var lines []string
		if gone := changedLine(old, current, r.clues); gone > 0 {
			lines = append(lines, "- "+words.Line(strings.TrimSpace(old[gone-1]), 200))
		}
		line := changedLine(current, old, r.clues)
		if line > 0 {
			lines = append(lines, "+ "+words.Line(strings.TrimSpace(current[line-1]), 200))
		}
		findings = append(findings, Finding{Line: line, Key: key, Why: file + " " + key, Lines: strings.Join(lines, "\n")})
	}
	return findings
}

// changedLine returns the number of the first line that holds a clue and that the other version lacks, or 0.
func changedLine(lines, other, clues []string) int {
	for _, clue := range clues {
		unchanged := map[string]int{}
		for _, line := range other {
			unchanged[strings.Trim(line, " \t,")]++
		}
		for i, line := range lines {
			line = strings.Trim(line, " \t,")
			unchanged[line]--
			if clue != "" && unchanged[line] < 0 && strings.Contains(line, clue) {
				return i + 1
			}
		}
	}
	return 0
}
