package source

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// quoting is what may happen between the quotes of a string.
type quoting uint8

const (
	escapes      quoting = 1 << iota // a backslash keeps the next byte from ending the string
	verbatim                         // backslashes stay in the value
	multiline                        // without it, a string that is left open ends with its line
	dollarBraces                     // ${code}
	bareBraces                       // {code}
	hashBraces                       // #{code}
)

// quote reads a string that starts after a prefix, and has the same mark at both ends.
func (l *lexer) quote(prefix int, mark string, how quoting) {
	l.quoteUntil(prefix+len(mark), mark, how)
}

func (l *lexer) quoteUntil(opening int, end string, how quoting) {
	t := l.begin(quoted)
	value := []byte{'"'}
	for l.pos += opening; l.pos < len(l.text); {
		rest := l.rest()
		if strings.HasPrefix(rest, end) {
			l.pos += len(end)
			break
		}
		if how&multiline == 0 && hasAnyPrefix(rest, "\n", "\r\n") {
			break
		}
		value = l.piece(value, how)
	}
	l.finish(t, string(append(value, '"')))
}

// piece appends the next byte, escape or embedded code of a string to its value.
func (l *lexer) piece(value []byte, how quoting) []byte {
	rest := l.rest()
	switch {
	case how&escapes != 0 && hasAnyPrefix(rest, "\\\n", "\\\r\n"):
		l.pos += strings.IndexByte(rest, '\n') + 1
		return value
	case how&escapes != 0 && rest[0] == '\\' && len(rest) > 1 && (how&bareBraces == 0 || rest[1] != '{'):
		l.pos += 2
		return append(value, escapeForm(rest[:2], how)...)
	case rest[0] == '\\':
		l.pos++
		return append(value, `\\`...)
	case how&bareBraces != 0 && strings.HasPrefix(rest, "{{"):
		l.pos += 2
		return append(value, '{', '{')
	case how&bareBraces != 0 && rest[0] == '{':
		length := fieldLength(rest)
		l.pos += length
		return append(value, fieldSpelling.Replace(rest[:length])...)
	case (how&dollarBraces != 0 && strings.HasPrefix(rest, "${") || how&hashBraces != 0 && strings.HasPrefix(rest, "#{")) && l.depth < maxDepth:
		return l.interpolation(value)
	case strings.HasPrefix(rest, "\r\n"):
		l.pos++
		return value
	}
	l.pos++
	return append(value, rest[0])
}

// escapeForm spells an escape the same way in every kind of string: quotes bare, a real backslash doubled.
func escapeForm(escape string, how quoting) string {
	switch {
	case how&verbatim != 0:
		return strings.ReplaceAll(escape, `\`, `\\`)
	case strings.ContainsAny(escape, "\"'`"):
		return escape[1:]
	}
	return escape
}

var fieldSpelling = strings.NewReplacer(" ", "", "'", `"`, "(", "", ")", "")

// fieldLength measures a field of a Python f-string, which may hold the string's own quotes.
func fieldLength(text string) int {
	const longest = 200
	depth := 0
	for i := 0; i < min(len(text), longest) && text[i] != '\n'; i++ {
		switch text[i] {
		case '{':
			depth++
		case '}':
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return 1
}

func (l *lexer) interpolation(value []byte) []byte {
	l.pos++
	before := len(l.tokens)
	spelled := len(l.spellings)
	l.embedded()
	value = append(value, '$')
	for i := before; i < len(l.tokens); i++ {
		if text := l.at(i); text != "(" && text != ")" && text != "," && text != ";" {
			value = append(value, text...)
		}
	}
	l.spellings = slices.Delete(l.spellings, spelled, len(l.spellings))
	l.tokens = l.tokens[:before]
	return value
}

// embedded reads code in braces.
func (l *lexer) embedded() {
	l.take(opener, 1)
	l.depth++
	l.code(true)
	l.depth--
	if l.pos < len(l.text) {
		l.take(closer, 1)
	}
}

// regularExpression reads /pattern/flags, if one starts here and ends on this line.
func (l *lexer) regularExpression() bool {
	rest := l.rest()
	if rest[0] != '/' || hasAnyPrefix(rest, "//", "/*") || l.pos < l.failedUntil || l.afterValue() {
		return false
	}
	inClass := false
	i := 1
	for ; i < len(rest) && rest[i] != '\n'; i++ {
		switch rest[i] {
		case '\\':
			i++
		case '[', ']':
			inClass = rest[i] == '['
		case '/':
			if !inClass {
				l.take(quoted, i+1+wordLength(rest[i+1:]))
				return true
			}
		}
	}
	l.failedUntil = l.pos + i
	return false
}

// hereDocument reads a string that runs up to a line that starts with the label that its opening names.
func (l *lexer) hereDocument(opening *lazy.Regexp) bool {
	m := opening.FindStringSubmatch(l.rest())
	if m == nil {
		return false
	}
	length, _ := hereDocumentLength(l.rest(), m[1])
	l.take(quoted, length)
	return true
}

func hereDocumentLength(text, label string) (length int, closed bool) {
	for line := range strings.Lines(text) {
		if trimmed := strings.TrimLeft(line, " \t"); length > 0 && trimmed[:wordLength(trimmed)] == label {
			return length + len(line) - len(trimmed) + len(label), true
		}
		length += len(line)
	}
	return length, false
}

// unquote returns the value of a string's token.
func unquote(text string) string {
	if len(text) < 2 || text[0] != '"' {
		return text
	}
	return text[1 : len(text)-1]
}
