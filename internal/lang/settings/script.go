package settings

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var scriptToken = lazy.Compile(`//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|` + "`[^`]*`" +
	`|/(?:\\.|[^/\\\s])+/|-?[\w$][\w$.]*|[][{}():,]`)

// maxDepth bounds how deep values are followed into each other.
const maxDepth = 40

// scriptValues reads the objects and lists that a JavaScript file of settings spells out. Nothing is evaluated.
func scriptValues(source string) any {
	reader := &scriptReader{}
	for _, token := range scriptToken.FindAllString(source, -1) {
		if !strings.HasPrefix(token, "//") && !strings.HasPrefix(token, "/*") {
			reader.tokens = append(reader.tokens, token)
		}
	}
	return reader.list(0)
}

type scriptReader struct{ tokens []string }

func (r *scriptReader) peek() string {
	if len(r.tokens) == 0 {
		return ""
	}
	return r.tokens[0]
}

func (r *scriptReader) take() string {
	token := r.peek()
	r.tokens = r.tokens[min(1, len(r.tokens)):]
	return token
}

func (r *scriptReader) more() bool { return len(r.tokens) > 0 && !oneOf(r.peek(), "] ) }") }

// value reads one value. A call stands for its arguments.
func (r *scriptReader) value(depth int) any {
	token := r.take()
	switch {
	case depth > maxDepth, token == ",", token == ":":
		return nil
	case token == "{":
		return r.object(depth + 1)
	case token == "[", token == "(":
		return r.list(depth + 1)
	case token == "globalIgnores" && r.peek() == "(":
		return map[string]any{"ignores": r.value(depth + 1)}
	case r.peek() == "(":
		return r.value(depth + 1)
	}
	return strings.Trim(token, "\"'`")
}

func (r *scriptReader) list(depth int) []any {
	var values []any
	for r.more() {
		if value := r.value(depth); value != nil {
			values = append(values, value)
		}
	}
	r.take()
	return values
}

func (r *scriptReader) object(depth int) map[string]any {
	entries := map[string]any{}
	for r.more() {
		key := scalar(r.value(depth))
		if r.peek() == ":" {
			r.take()
			entries[key] = r.value(depth)
		}
	}
	r.take()
	return entries
}
