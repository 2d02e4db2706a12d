package source

var declaresType = setOf("class struct type enum interface trait record module object")

// Names lists those of a file's functions and types.
func Names(path string, content []byte) []string {
	if !Known(path) {
		return nil
	}
	s := read(languageOf(path, content), content)
	var names []string
	for _, f := range s.functions() {
		if f.named {
			names = append(names, s.at(f.name))
		}
	}
	for i, t := range s.each() {
		if t.kind == word && declaresType[s.at(i-1)] {
			names = append(names, t.text)
		}
	}
	return names
}
