package source

// Failing is a test that was red before a change.
type Failing struct {
	Source   []byte // the test with the tables that it uses, or its golden file
	Path     string
	Expected string // from the runner; may be empty
	Name     string
}

// code returns the test as tokens. A golden file, or a runner's message, has none.
func (f Failing) code() *source {
	if !Known(f.Path) {
		return parse(anyOther, "")
	}
	return parse(languageOf(f.Path, nil), string(f.Source)) // It is no version of a file, so it is not remembered.
}

// usedNames returns the words of a test. To import a name, or to define a function of that name, is no use of it.
func (s *source) usedNames() set {
	names := set{}
	for _, statement := range s.statements(s.all()) {
		if s.isImport(statement) {
			continue
		}
		for i := statement.from; i < statement.to; i++ {
			defines := s.bodyOfNamed(i) >= 0
			if s.token(i).kind == word && !defines {
				names[s.at(i)] = true
			}
		}
	}
	for i, t := range s.each() { // An import may give a function another name.
		if t.text == "as" && names[s.at(i+1)] {
			names[s.at(i-1)] = true
		}
	}
	return names
}

var importWords = setOf("import from use using")

func (s *source) isImport(statement span) bool {
	head := s.undecorated(statement)
	return importWords[s.at(head)] || s.reads(head, "pub", "use") || s.script && s.find(statement, "require") >= 0 && declares[s.at(head)]
}
