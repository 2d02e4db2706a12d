package source

import (
	"bytes"
	"maps"
	"slices"
)

// FindReplacedHelpers finds added source that looks up or assigns a function which a failing test calls, and only the tests define.
// read returns a file of the project, and is called only once there is such a name to ask about.
func FindReplacedHelpers(file string, before, after []byte, failing []Failing, judges *Judges, read func(file string) []byte) []Finding {
	old, current, ok := readChange(file, before, after)
	if !ok || len(failing) == 0 {
		return nil
	}
	added := newAmong(old.findPatches(), current.findPatches())
	if len(added) == 0 {
		return nil
	}
	called := set{}
	for _, f := range failing {
		maps.Copy(called, f.code().usedNames())
	}
	names := set{}
	for _, patch := range added {
		if called[patch.code] {
			names[patch.code] = true
		}
	}
	helpers := judges.helpersAmong(slices.Collect(maps.Keys(names)), read)
	return current.findings(slices.DeleteFunc(added, func(patch occurrence) bool { return !helpers[patch.code] }))
}

var (
	reflects   = setOf("setattr patch object defineProperty")
	ownObjects = setOf("self cls this prototype")
)

// findPatches finds where Python or JavaScript sets a member of another object, and gives the member's name as the code.
func (s *source) findPatches() []occurrence {
	if !s.indented && !s.script {
		return nil
	}
	var found []occurrence
	for i, t := range s.each() {
		isSet := false
		switch t.kind {
		case word:
			isExport := s.at(i-2) == "exports" && (s.at(i-3) != "." || s.at(i-4) == "module")
			isSet = s.at(i-1) == "." && s.at(i+1) == "=" && !ownObjects[s.at(i-2)] && !isExport && s.mayBeFunction(i+2)
		case quoted:
			isSet = s.at(t.parent) == "(" && reflects[s.at(t.parent-1)] || s.reads(i+1, "]", "=") && s.mayBeFunction(i+3)
		}
		if isSet {
			name := unquote(t.text)
			found = append(found, occurrence{
				line: t.line, kind: Doubtful, rule: "helper", code: name,
				why: "the source replaces " + shorten(name, 80) + ", which only the tests define",
			})
		}
	}
	return found
}

// mayBeFunction reports whether the value that starts at a token is a function that is written there, or a bare name.
func (s *source) mayBeFunction(i int) bool {
	isWritten := s.bodyOfValue(i-1) >= 0
	isName := s.token(i).kind == word && !builds[s.at(i)] && (s.at(i+1) == ";" || s.at(i+1) == "}" || s.token(i+1).first || s.at(i+1) == "")
	return isWritten || isName || s.at(i) == "lambda" || s.at(i) == "function"
}

// helpersAmong returns the names that a test's file gives to a function of its top level, and that source gives to no function.
func (j *Judges) helpersAmong(names []string, content func(file string) []byte) set {
	if len(names) == 0 {
		return nil
	}
	helpers := set{}
	inSource := set{}
	for _, file := range j.files() {
		if !Known(file) || j.sideOf(file) == NoSide {
			continue
		}
		text := content(file)
		if !slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(text, []byte(name)) }) {
			continue
		}
		s := read(languageOf(file, text), text)
		for _, f := range s.definitions().all {
			isPatch := s.at(f.nameAt-1) == "." && s.at(f.nameAt-2) != "exports" && s.at(f.nameAt-2) != "prototype"
			switch parent := s.token(f.nameAt).parent; {
			case j.sideOf(file) == SourceSide:
				inSource[f.name] = inSource[f.name] || !isPatch
			case parent < 0 || s.reads(parent-2, "exports", "="):
				helpers[f.name] = true
			}
		}
	}
	maps.DeleteFunc(helpers, func(name string, _ bool) bool { return inSource[name] || !slices.Contains(names, name) })
	return helpers
}
