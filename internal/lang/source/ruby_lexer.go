package source

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var (
	rubyHereDocument = lazy.Compile("^<<[~-]?(?:([A-Za-z_]\\w*)|'([^'\n]{1,80})'|\"([^\"\n]{1,80})\")")
	rubyOperatorName = lazy.Compile("^(?:\\[\\]=?|<=>|===?|=~|![=~]?|<<|>>|[<>]=?|\\*\\*?|[-+]@?|[/%&|^~`])")
)

func rubyLiteral(l *lexer) bool {
	if label, _ := l.rubyHereLabel(); label != "" && l.depth == 0 {
		l.rubyHereDocuments()
		return true
	}
	return rubyToken(l)
}

func rubyToken(l *lexer) bool {
	rest := l.rest()
	atMargin := l.pos == 0 || l.text[l.pos-1] == '\n'
	switch {
	case atMargin && strings.HasPrefix(rest, "=begin"):
		l.take(comment, lengthUpTo(rest, "\n=end")+len("\n=end"))
	case atMargin && strings.HasPrefix(rest, "__END__"):
		l.take(quoted, len(rest))
	case l.atRubyMethodName() && rubyOperatorName.MatchString(rest):
		l.take(word, len(rubyOperatorName.FindString(rest)))
	case rest[0] == '"' || rest[0] == '`':
		l.quote(0, rest[:1], escapes|multiline|hashBraces)
	case rest[0] == '\'':
		l.quote(0, "'", escapes|multiline)
	case rest[0] == '$' && len(rest) > 1 && !isLetter(rest[1]) && !isDigit(rest[1]): // $' and its kind
		l.take(word, 2)
	case rest[0] == '@':
		signs := 1 + btoi(strings.HasPrefix(rest, "@@"))
		l.take(word, signs+wordLength(rest[signs:]))
	case isLetter(rest[0]):
		l.take(word, rubyNameLength(rest, l.atRubyMethodName()))
	case rest[0] == ':':
		return l.rubySymbol()
	case strings.IndexByte("/%?", rest[0]) >= 0 && l.awaitsRubyValue():
		return l.rubyDelimited()
	default:
		return false
	}
	return true
}

func (l *lexer) atRubyMethodName() bool {
	last := len(l.tokens) - 1
	return l.at(last) == "def" && l.at(last-1) != "." || l.at(last) == "." && l.at(last-2) == "def"
}

// rubyNameLength takes in the ? or ! of a method's name, and the = of a setter where one may be named.
func rubyNameLength(text string, setter bool) int {
	n := wordLength(text)
	rest := text[n:]
	switch {
	case hasAnyPrefix(rest, "?", "!") && (!strings.HasPrefix(rest[1:], "=") || hasAnyPrefix(rest[1:], "==", "=>", "=~")):
		return n + 1
	case setter && strings.HasPrefix(rest, "=") && !hasAnyPrefix(rest, "==", "=>", "=~"):
		return n + 1
	}
	return n
}

// rubySymbol reads :name as the string ":name", since tests use it as a value.
func (l *lexer) rubySymbol() bool {
	name := l.rest()[1:]
	if name == "" || l.last().end == l.pos && endsValue(l.last()) { // a label, or a condition's other branch
		return false
	}
	length := len(rubyOperatorName.FindString(name))
	switch {
	case name[0] == '$' && len(name) > 1 && wordLength(name) == 1:
		length = 2
	case isLetter(name[0]):
		length = rubyNameLength(name, true)
	}
	if length == 0 {
		return false
	}
	t := l.begin(quoted)
	l.pos += 1 + length
	l.finish(t, `":`+name[:length]+`"`)
	return true
}

// awaitsRubyValue tells a literal from an operator. As in Ruby, `name /x` is an argument, and `name / x` a division.
func (l *lexer) awaitsRubyValue() bool {
	last := l.last()
	gap := l.text[last.end:l.pos]
	switch {
	case last.text == ".":
		return false
	case !l.afterValue(), beforeRubyValue[last.text], strings.Contains(gap, "\n") && !strings.Contains(gap, "\\"):
		return true
	}
	return last.kind == word && isLetter(last.text[0]) && gap != "" && !hasAnyPrefix(l.rest()[1:], " ", "=", "\n", "\r")
}

// rubyDelimited reads /pattern/, %w[words] and its kind, and the character ?x.
func (l *lexer) rubyDelimited() bool {
	rest := l.rest()
	if len(rest) < 2 {
		return false
	}
	switch rest[0] {
	case '/':
		l.quote(0, "/", escapes|multiline|hashBraces)
		l.takeRubyFlags()
	case '?':
		length := 2 + btoi(rest[1] == '\\')
		if rest[1] <= ' ' || wordLength(rest[1:]) > 1 {
			return false
		}
		l.take(quoted, length)
	default:
		mark := 1 + btoi(strings.IndexByte("qQwWiIrsx", rest[1]) >= 0)
		if mark >= len(rest) || rest[mark] <= ' ' || wordLength(rest[mark:mark+1]) > 0 && rest[mark] != '$' {
			return false
		}
		l.rubyPercentLiteral(mark)
	}
	return true
}

func (l *lexer) rubyPercentLiteral(mark int) {
	rest := l.rest()
	opening := rest[mark]
	closing := opening
	if pair := strings.IndexByte("([{<", opening); pair >= 0 {
		closing = ")]}>"[pair]
	}
	t := l.begin(quoted)
	end := mark + 1
	for depth := 1; end < len(rest); end++ {
		switch rest[end] {
		case '\\':
			end++
		case closing:
			depth--
		case opening:
			depth++
		}
		if depth == 0 {
			break
		}
	}
	l.pos += min(end+1, len(rest))
	value := rest[mark+1 : min(end, len(rest))]
	if strings.IndexByte("wWiI", rest[1]) >= 0 { // A list of words may be wrapped in any way.
		value = rest[:2] + " " + strings.Join(strings.Fields(value), " ")
	}
	l.finish(t, `"`+value+`"`)
	if rest[1] == 'r' {
		l.takeRubyFlags()
	}
}

// takeRubyFlags adds its flags to the regular expression that was just read, and tells it from a string.
func (l *lexer) takeRubyFlags() {
	if l.full {
		return
	}
	flags := l.rest()[:len(l.rest())-len(strings.TrimLeft(l.rest(), "imxounse"))]
	pattern := unquote(l.last().text)
	l.pos += len(flags)
	l.tokens[len(l.tokens)-1].end = int32(l.pos)
	l.respellLast("/" + pattern + "/" + flags)
}

// rubyHereLabel returns the label of a here document that opens here, and the length of that opening.
func (l *lexer) rubyHereLabel() (label string, length int) {
	rest := l.rest()
	if !strings.HasPrefix(rest, "<<") || l.last().text == "class" || !l.awaitsRubyValue() {
		return "", 0
	}
	m := rubyHereDocument.FindStringSubmatch(rest)
	// `list <<item` appends.
	if m == nil || l.afterValue() && 'a' <= rest[2] && rest[2] <= 'z' {
		return "", 0
	}
	return m[1] + m[2] + m[3], len(m[0])
}

// rubyHereDocuments reads the rest of a line on which here documents open, and then their texts, which become the openings' values.
func (l *lexer) rubyHereDocuments() {
	type opening struct {
		token int
		label string
	}
	var openings []opening
	inLine := l.syntax
	inLine.literal = func(l *lexer) bool {
		label, length := l.rubyHereLabel()
		if label == "" {
			return rubyToken(l)
		}
		if l.depth == 0 { // The tokens within a string are not kept.
			openings = append(openings, opening{len(l.tokens), label})
		}
		l.take(quoted, length)
		return true
	}
	l.upTo(l.pos+lengthUpTo(l.rest(), "\n"), inLine)
	for _, o := range openings {
		value := l.rubyHereText(o.label)
		if o.token < len(l.tokens) {
			l.tokens[o.token].spelling = int32(len(l.spellings))
			l.spellings = append(l.spellings, `"`+value+`"`)
		}
	}
}

// rubyHereText reads from the end of a line to the end of the label's. It leaves out the first line's indentation, which formatters change.
func (l *lexer) rubyHereText(label string) string {
	var value strings.Builder
	margin := ""
	for l.pos < len(l.text) {
		l.pos++
		line := l.rest()[:lengthUpTo(l.rest(), "\n")]
		l.pos += len(line)
		if strings.TrimSpace(line) == label {
			break
		}
		if value.Len() == 0 {
			margin = leadingSpace(line)
		}
		value.WriteString(strings.TrimSuffix(strings.TrimPrefix(line, margin), "\r") + `\n`)
	}
	return value.String()
}
