package toolchain

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

// A statement is a part of a step's script that can run by itself.
type statement struct {
	text string
	// quiet is text without what sends its output to a file.
	quiet string
	// sets has the variables that it does nothing but set, as NAME=value. A value that must be worked out is left off.
	sets []string
	// mayFail is set after "|| true", and background after "&".
	mayFail, background bool
	// branches is set for an if, a case or a loop.
	branches bool
	// piped is set if quiet is a pipe.
	piped bool
}

// statementsOf splits a script at line ends, ";" and "&&". keepsOutput tells where a variable takes in the output
// of a check. From there on the script stays whole, since a later line judges that output.
func statementsOf(script string, keepsOutput func(assignment string) bool) []statement {
	file, err := shell.Parse(script)
	if err != nil {
		return nil
	}
	var all []statement
	for _, top := range file.Stmts {
		for _, stmt := range links(top) {
			s := statementOf(script, stmt)
			if len(s.sets) > 0 && keepsOutput(s.text) {
				rest := "bash -ec " + shell.Quote(strings.TrimSpace(script[stmt.Pos().Offset():]))
				return append(all, statement{text: rest, quiet: rest})
			}
			all = append(all, s)
		}
	}
	return all
}

func links(stmt *syntax.Stmt) []*syntax.Stmt {
	if and, ok := stmt.Cmd.(*syntax.BinaryCmd); ok && and.Op == syntax.AndStmt && !stmt.Background {
		return append(links(and.X), links(and.Y)...)
	}
	return []*syntax.Stmt{stmt}
}

func textOf(script string, node syntax.Node) string {
	return strings.TrimRight(script[node.Pos().Offset():node.End().Offset()], "; \n")
}

var (
	continuation = lazy.Compile(`[ \t]+\\\n\s*`)
	bashOnly     = lazy.Compile(`\[\[|<\(|<<<|&>|\|&|\bpushd\b|(^|\s)source\s|\w=\(|\{[\w./-]*,[\w./,-]*\}`)
)

func statementOf(script string, stmt *syntax.Stmt) statement {
	s := statement{text: inShell(textOf(script, stmt)), background: stmt.Background}
	s.quiet = s.text
	var assigns []*syntax.Assign
	switch cmd := stmt.Cmd.(type) {
	case *syntax.DeclClause:
		assigns = cmd.Args
	case *syntax.CallExpr:
		if len(cmd.Args) == 0 {
			assigns = cmd.Assigns
		} else if !stmt.Negated && slices.ContainsFunc(stmt.Redirs, divertsOutput) {
			s.quiet = inShell(textOf(script, cmd))
		}
	case *syntax.IfClause, *syntax.CaseClause, *syntax.WhileClause, *syntax.ForClause:
		s.branches = true
	case *syntax.FuncDecl:
		return statement{}
	case *syntax.BinaryCmd:
		// `check || status=$?` keeps the failure for a later line.
		if cmd.Op == syntax.OrStmt && len(statementOf(script, cmd.Y).sets) > 0 {
			return statementOf(script, cmd.X)
		}
		last := firstWord(cmd.Y)
		s.mayFail = cmd.Op == syntax.OrStmt && (setOf("true : echo").has(last) || textOf(script, cmd.Y) == "exit 0")
		s.piped = cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll
		// Without what only saves or shortens its log, the check's own exit code counts.
		if s.piped && setOf("tee tail head cat").has(last) && !strings.Contains(textOf(script, cmd.Y), "/dev/") {
			check := statementOf(script, cmd.X)
			s.quiet = check.quiet
			s.piped = check.piped
		}
	}
	for _, assign := range assigns {
		if assign.Name == nil || assign.Naked {
			continue
		}
		variable := assign.Name.Value
		if calls, _ := shell.Calls(": " + textOf(script, assign)); len(calls) == 1 && len(calls[0]) == 2 && !calls[0][1].Dynamic {
			variable = calls[0][1].Text
		}
		s.sets = append(s.sets, variable)
	}
	return s
}

// inShell hands to bash what sh may not understand: CI's steps are bash, and checks are sh.
func inShell(text string) string {
	text = continuation.ReplaceAllString(text, " ")
	// A loop needs -e too, or only its last turn could fail it.
	if strings.HasPrefix(text, "for ") || bashOnly.MatchString(quoted.ReplaceAllString(text, "")) {
		return "bash -ec " + shell.Quote(text)
	}
	return text
}

var (
	quoted     = lazy.Compile(`'[^']*'|"[^"$]*"`)
	plainValue = lazy.Compile(`^[\w@%+=:,./ -]*$`)
	// everywhere are the variables that a check has too.
	everywhere = lazy.Compile(`^(HOME|PWD|PATH|USER|SHELL|TMPDIR|IFS|RANDOM|PIPESTATUS|\W|\d)$`)
)

// withValues writes the values of plain variables into a command. It also returns the first variable that has none here, or "".
func withValues(command string, values map[string]string) (string, string) {
	file, err := shell.Parse(command)
	if err != nil {
		return command, ""
	}
	var patches []patch
	own := set{}
	unset := ""
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil {
				own[node.Name.Value] = true
			}
		case *syntax.WordIter:
			own[node.Name.Value] = true
		case *syntax.CallExpr:
			if len(node.Args) > 0 && node.Args[0].Lit() == "read" {
				own[node.Args[len(node.Args)-1].Lit()] = true
			}
		case *syntax.ParamExp:
			if node.Param == nil || own[node.Param.Value] || everywhere.MatchString(node.Param.Value) || node.Exp != nil {
				return false
			}
			name := node.Param.Value
			value, known := values[name]
			text := textOf(command, node)
			if !known {
				unset = cmp.Or(unset, name)
			} else if plainValue.MatchString(value) && (text == "$"+name || text == "${"+name+"}") {
				patches = append(patches, patch{int(node.Pos().Offset()), int(node.End().Offset()), value})
			}
			return false
		}
		return true
	})
	return patched(command, patches), unset
}
