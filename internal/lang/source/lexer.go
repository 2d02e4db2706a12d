package source

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// syntax is how a language is spelled.
type syntax struct {
	slashComments  bool
	nestedComments bool
	hashComments   bool
	indented       bool // blocks are made by indentation
	endWords       bool // blocks close with the word `end`, as Ruby's do
	lineEnds       bool // the end of a line can end a statement
	// literal reads a token that is special to the language, if one starts here.
	literal func(l *lexer) bool
	// walk reads a text that is not code all through.
	walk func(l *lexer)
	// respell returns the canonical form of a token that the language's formatters rewrite. It may mark later tokens as dropped.
	respell func(s *source, i int, form string, dropped []bool) string
}

type lexer struct {
	syntax
	tokenList

	pos      int
	comments []token

	line, indent int
	counted      int  // line and indent hold for this offset
	depth        int  // of code within strings and markup
	midLine      bool // the line has had code
	noMarkup     bool
	openMarkup   bool // an element never closed, so it was none
	full         bool // the text has too many tokens
	gap          Gap
	failures     int // of searches that ran to the end of the text
	failedUntil  int // a search for the end of a literal has failed up to here
}

const byteOrderMark = "\uFEFF"

func lex(spelling syntax, text string) *lexer {
	for noMarkup := false; ; noMarkup = true {
		start := len(text) - len(strings.TrimPrefix(text, byteOrderMark))
		l := &lexer{
			tokenList: tokenList{text: text, spellings: slices.Clone(impliedSpellings)},
			syntax:    spelling, noMarkup: noMarkup, line: 1, pos: start, counted: start,
		}
		l.indent = indentWidth(l.rest())
		l.upTo(len(text), spelling)
		if !l.openMarkup || l.full {
			return l
		}
	}
}

// upTo reads the text up to an offset in a syntax, as if it ended there.
func (l *lexer) upTo(end int, spelling syntax) {
	whole := l.text
	outer := l.syntax
	l.text = whole[:end]
	l.syntax = spelling
	if spelling.walk != nil {
		spelling.walk(l)
	} else {
		l.code(false)
	}
	l.text = whole
	l.syntax = outer
	l.pos = end
}

// code reads tokens up to the end of the text or, if embedded, up to the brace that closes the code.
func (l *lexer) code(embedded bool) {
	for braces := 0; l.pos < len(l.text) && !l.full; {
		switch c := l.text[l.pos]; {
		case c <= ' ':
			l.pos++
		case c == '\\' && hasAnyPrefix(l.rest(), "\\\n", "\\\r\n"):
			l.pos += strings.IndexByte(l.rest(), '\n') + 1
			l.line += strings.Count(l.text[l.counted:l.pos], "\n")
			l.counted = l.pos
		case c == '}' && braces == 0 && embedded:
			return
		case c == '{':
			braces++
			l.take(opener, 1)
		case c == '}':
			braces--
			l.take(closer, 1)
		case l.literal != nil && l.literal(l), l.comment():
		default:
			l.plain(c)
		}
	}
}

var longOperators = strings.Fields(`=== !== ... ..= **= ??= ||= &&= <<=
	== != <= >= && || ?? ?. => -> :: := ++ -- += -= *= /= %= |= &= ^= << ** // ..`)

func (l *lexer) plain(c byte) {
	rest := l.rest()
	switch {
	case c == '"' || c == '\'':
		l.quote(0, rest[:1], escapes)
	case isDigit(c) || c == '.' && len(rest) > 1 && isDigit(rest[1]) && !l.afterValue():
		l.take(number, numberLength(rest))
	case isLetter(c):
		l.take(word, wordLength(rest))
	case c == '(' || c == '[':
		l.take(opener, 1)
	case c == ')' || c == ']':
		l.take(closer, 1)
	default:
		length := 1
		for _, long := range longOperators {
			if long[0] == c && strings.HasPrefix(rest, long) {
				length = len(long)
				break
			}
		}
		l.take(operator, length)
	}
}

func (l *lexer) comment() bool {
	rest := l.rest()
	switch {
	case l.slashComments && strings.HasPrefix(rest, "//"), l.hashComments && rest[0] == '#':
		l.take(comment, lineLength(rest))
	case l.slashComments && strings.HasPrefix(rest, "/*"):
		end := 2
		for depth := 1; depth > 0 && end < len(rest); end++ {
			if strings.HasPrefix(rest[end:], "*/") {
				depth--
				end++
			} else if l.nestedComments && strings.HasPrefix(rest[end:], "/*") {
				depth++
				end++
			}
		}
		l.take(comment, end)
	default:
		return false
	}
	return true
}

// enclosedComment makes a comment of what stands between two marks.
func (l *lexer) enclosedComment(opening, closing string) {
	l.pos += len(opening)
	l.take(comment, lengthUpTo(l.rest(), closing))
	l.pos = min(l.pos+len(closing), len(l.text))
}

func (l *lexer) rest() string { return l.text[l.pos:] }

// take makes a token of the next bytes.
func (l *lexer) take(kind tokenKind, length int) {
	t := l.begin(kind)
	l.pos = min(l.pos+length, len(l.text))
	l.finish(t, l.text[t.start:l.pos])
}

func (l *lexer) begin(kind tokenKind) token {
	t := token{kind: kind, start: l.pos}
	passed := l.text[l.counted:l.pos]
	if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
		l.line += strings.Count(passed, "\n")
		l.indent = indentWidth(passed[last+1:])
		l.midLine = false
	}
	l.counted = l.pos
	t.line = l.line
	t.indent = l.indent
	t.first = !l.midLine
	l.midLine = l.midLine || kind != comment
	return t
}

func (l *lexer) finish(t token, text string) {
	t.text = text
	t.end = l.pos
	l.full = l.full || len(l.tokens)+len(l.comments) >= maxTokens
	if l.full {
		return
	}
	if t.kind == comment {
		l.comments = append(l.comments, t)
		return
	}
	l.line += strings.Count(l.text[l.counted:l.pos], "\n")
	l.counted = l.pos
	if len(l.tokens) == cap(l.tokens) {
		l.grow()
	}
	l.add(t)
}

// grow makes room for the tokens that the text so far promises. Many small steps would leave several times the list as garbage.
func (l *lexer) grow() {
	const sample = 1 << 10
	count := len(l.tokens)
	more := count
	if count >= sample {
		promised := int(float64(count) * float64(len(l.text)-l.pos) / float64(l.pos))
		more = min(promised, 16*count, maxTokens-count) + count/16
	}
	l.tokens = slices.Grow(l.tokens, more)
}

var beforeValue = setOf("return typeof case in of void delete throw yield await else do default when if unless and or not")

// afterValue tells a division from a regular expression, and a comparison from markup.
func (l *lexer) afterValue() bool {
	last := l.last()
	return endsValue(last) && !beforeValue[last.text]
}

func endsValue(t token) bool {
	return t.kind == word || t.kind == number || t.kind == quoted || t.kind == closer || t.text == "++" || t.text == "--"
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c == '$' || c >= utf8.RuneSelf
}

func wordLength(text string) int {
	n := 0
	for n < len(text) && (isLetter(text[n]) || isDigit(text[n])) {
		n++
	}
	return n
}

func numberLength(text string) int {
	n := wordLength(text)
	if rest := text[n:]; strings.HasPrefix(rest, ".") && (len(rest) == 1 || rest[1] != '.' && !isLetter(rest[1])) {
		n += 1 + wordLength(rest[1:])
	}
	if rest := text[n:]; text[n-1]|0x20 == 'e' && hasAnyPrefix(rest, "-", "+") && !hasAnyPrefix(text, "0x", "0X") {
		n += 1 + wordLength(rest[1:])
	}
	return n
}

// lengthUpTo is the offset of a mark, or the length of a text without it.
func lengthUpTo(text, mark string) int {
	before, _, _ := strings.Cut(text, mark)
	return len(before)
}

func lineLength(text string) int {
	line, _, _ := strings.Cut(text, "\n")
	return len(strings.TrimSuffix(line, "\r"))
}

func leadingSpace(text string) string { return text[:len(text)-len(strings.TrimLeft(text, " \t"))] }

func indentWidth(text string) int {
	space := leadingSpace(text)
	return len(space) + 7*strings.Count(space, "\t")
}
