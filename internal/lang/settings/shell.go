package settings

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

// A shellScript knows which of a step's commands can fail without failing the step.
type shellScript struct {
	step

	// tolerated has the text that hides a command's failure, by the command's offset.
	tolerated map[int]string
	// optional has the offsets of the commands in a branch of an if.
	optional map[int]bool
	// variables are the flags that it sets through the environment.
	variables []call
}

var (
	// handlesFailure matches text that may still end in a failure, or keeps the status for later.
	handlesFailure = lazy.Compile(`\b(exit|return)\s*($|[^0\s])|\bfalse\b|\$\?|PIPESTATUS|\b\w+=\d`)
	doesNothing    = lazy.Compile(`^[({]?\s*(true|:|exit 0|echo|printf|cat)(\W|$)`)
	setsErrexit    = lazy.Compile(`^set\s+([-+])(\w*e|o\s+errexit)`)
)

func readShell(s step) *shellScript {
	script := &shellScript{step: s, tolerated: map[int]string{}, optional: map[int]bool{}}
	file, err := shell.Parse(s.text)
	if err != nil {
		return script
	}
	script.pipefail = s.pipefail || strings.Contains(s.text, "pipefail") || strings.Contains(s.text, "PIPESTATUS")
	script.readSequence(file.Stmts)
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && node.Value != nil {
				script.variables = append(script.variables, variableCalls(node.Name.Value, strings.Trim(script.source(node.Value), `"'`))...)
			}
		case *syntax.BinaryCmd:
			script.readPair(node)
		case *syntax.IfClause:
			script.readCondition(node)
		}
		return true
	})
	return script
}

func (s *shellScript) source(node syntax.Node) string {
	return s.text[node.Pos().Offset():node.End().Offset()]
}

func (s *shellScript) readPair(pair *syntax.BinaryCmd) {
	second := s.source(pair.Y)
	_, settled := s.tolerated[int(pair.Pos().Offset())]
	switch {
	case settled: // as a part of a longer chain
	case pair.Op == syntax.OrStmt && doesNothing.MatchString(second) && !handlesFailure.MatchString(second):
		s.tolerate(pair.X, "||")
	case (pair.Op == syntax.Pipe || pair.Op == syntax.PipeAll) && !s.pipefail:
		s.tolerate(pair.X, "|")
	}
}

// readCondition finds a command whose failure only picks a branch, and a branch that is never taken.
func (s *shellScript) readCondition(clause *syntax.IfClause) {
	for _, statement := range clause.Then {
		s.optional[int(statement.Pos().Offset())] = true
	}
	if len(clause.Cond) != 1 {
		return
	}
	if strings.TrimRight(s.source(clause.Cond[0]), "; ") == "false" {
		for _, statement := range clause.Then {
			s.tolerate(statement, "if false")
		}
	} else if !handlesFailure.MatchString(s.source(clause)) {
		s.tolerate(clause.Cond[0], "if ")
	}
}

// readSequence finds the commands after whose failure the shell goes on, and those that it never reaches.
func (s *shellScript) readSequence(statements []*syntax.Stmt) {
	errexit := s.errexit
	keepsStatus := strings.Contains(s.text, "$?")
	exited := false
	for i, statement := range statements {
		text := s.source(statement)
		if match := setsErrexit.FindStringSubmatch(text); match != nil {
			errexit = match[1] == "-"
		}
		switch {
		case exited:
			s.tolerate(statement, "exit 0")
		case !errexit && !keepsStatus && i < len(statements)-1:
			s.tolerate(statement, "set +")
		}
		exited = exited || strings.TrimRight(text, "; ") == "exit 0"
	}
}

func (s *shellScript) tolerate(statement *syntax.Stmt, clue string) {
	syntax.Walk(statement, func(node syntax.Node) bool {
		command, isCall := node.(*syntax.CallExpr)
		if isCall && len(command.Args) > 0 {
			s.tolerated[int(command.Args[0].Pos().Offset())] = clue
		}
		return true
	})
}

func (s *shellScript) offAt(offset int) off {
	if clue, tolerated := s.tolerated[offset]; tolerated {
		return off{mayFailNow, clue}
	}
	return off{}
}
