package source

import (
	"slices"
	"strings"
)

// lineOfCode is the tokens that start on one line.
type lineOfCode struct {
	span

	number   int
	function string // "" outside any
	form     string
}

func (l lineOfCode) identity() string { return l.function + "\x00" + l.form }

// lineEdit is a change as the lines that each function lost and gained. Comments and spacing are no part of it.
type lineEdit struct {
	old, current            *source
	oldFunctions, functions definitions
	oldLines                []lineOfCode
	lost                    set                     // by identity
	gained                  map[string][]lineOfCode // by function
	newNumbers              map[int]int             // of the old lines that stay
	survivors               set                     // the functions that are still there
}

func newLineEdit(old, current *source) *lineEdit {
	e := &lineEdit{
		old: old, current: current, oldFunctions: old.definitions(), functions: current.definitions(),
		lost: set{}, gained: map[string][]lineOfCode{}, newNumbers: map[int]int{},
	}
	e.survivors = e.functions.names()
	e.oldLines = old.linesOfCode(e.oldFunctions)
	kept, lost, gained := pair(e.oldLines, current.linesOfCode(e.functions), lineOfCode.identity, lineOfCode.identity)
	for _, p := range kept {
		e.newNumbers[p.before.number] = p.after.number
	}
	for _, line := range lost {
		e.lost[line.identity()] = true
	}
	for _, line := range gained {
		if line.form != "" && line.form != "pass " {
			e.gained[line.function] = append(e.gained[line.function], line)
		}
	}
	return e
}

func (s *source) linesOfCode(functions definitions) []lineOfCode {
	var lines []lineOfCode
	for i, t := range s.each() {
		if t.first || i == 0 {
			lines = append(lines, lineOfCode{span: span{i, i}, number: t.line, function: functions.nameAround(i)})
		}
		// The ends of Python's blocks move to another line when one is deleted.
		if t.start < t.end {
			lines[len(lines)-1].to = i + 1
		}
	}
	for i, line := range lines {
		lines[i].form = strings.TrimLeft(s.form(line.span), "} ")
	}
	return lines
}

func (e *lineEdit) oldIndex(number int) (int, bool) {
	return slices.BinarySearchFunc(e.oldLines, number, func(line lineOfCode, number int) int { return line.number - number })
}

func (e *lineEdit) oldLineAt(number int) (lineOfCode, bool) {
	i, found := e.oldIndex(number)
	if !found {
		return lineOfCode{}, false
	}
	return e.oldLines[i], true
}

func (e *lineEdit) isGone(line lineOfCode) bool { return e.lost[line.identity()] }

// hasGained reports whether a function has a new line. Code outside one, or of one that is gone, may have gone anywhere in the file.
func (e *lineEdit) hasGained(function string) bool {
	if e.survivors[function] {
		return len(e.gained[function]) > 0
	}
	return len(e.gained) > 0
}

// placeOf returns the number, in the new version, of the last line before a lost one that stays.
func (e *lineEdit) placeOf(line lineOfCode) int {
	index, _ := e.oldIndex(line.number)
	for _, earlier := range slices.Backward(e.oldLines[max(index-longestBranch, 0):index]) {
		if number, stays := e.newNumbers[earlier.number]; stays && earlier.form != "" {
			return number
		}
	}
	return 1
}
