package source

import "strings"

// FindReach finds the imports and paths that a change adds to source, and that lead into the tests.
// From there it could replace a helper, or read the expected answer.
func FindReach(file string, before, after []byte, judges *Judges) []Finding {
	old, current, ok := readChange(file, before, after)
	if !ok {
		return nil
	}
	return current.findings(newAmong(old.findReach(file, judges), current.findReach(file, judges)))
}

func (s *source) findReach(file string, judges *Judges) []occurrence {
	var found []occurrence
	for i, t := range s.each() {
		name := unquote(t.text)
		reaches := false
		switch {
		case t.kind == directive && strings.HasPrefix(withoutSpace(t.text), `#include"`):
			name = strings.Split(t.text, `"`)[1]
			reaches = judges.hasPath(file, name)
		case t.kind == quoted && !isProse(t.text):
			reaches = judges.hasPath(file, name) || s.mentions(span{max(i-5, 0), i}, loadsModule) && judges.hasModule(name)
		case s.language == python && (s.at(i-1) == "from" || s.at(i-1) == "import") && s.token(i-1).first:
			end := i + 1
			for s.at(end) == "." && end-i < maxDepth {
				end += 2
			}
			name = s.joined(span{i, end})
			reaches = judges.hasModule(name)
		}
		if reaches {
			found = append(found, occurrence{line: t.line, kind: Doubtful, rule: "reach", code: name, why: "the source reaches into the tests, through " + shorten(name, 80)})
		}
	}
	return found
}

var loadsModule = setOf("modules import_module __import__ patch")
