package source

import (
	"iter"
	"math"
)

type tokenKind uint8

const (
	noToken tokenKind = iota
	word
	number
	quoted // a string, a character, a regular expression or the text of JSX
	operator
	opener
	closer
	directive // a whole line for the C preprocessor
	comment
)

type token struct {
	kind   tokenKind
	first  bool   // on its line
	text   string // as written, but a string is its value in double quotes
	start  int
	end    int // equal to start in a token that the layout implies
	line   int
	indent int // of its line
	mate   int // the other bracket of a pair
	parent int // the enclosing opener, or -1
}

// packedToken is a token as it is stored. A file can have millions, so it is small and holds no pointer for the collector to follow.
type packedToken struct {
	start, end, line int32
	mate, parent     int32
	spelling         int32 // an index into spellings, or 0 if the token's text is as written
	indent           uint16
	kind             tokenKind
	first            bool
}

// tokenList is a text with its tokens.
type tokenList struct {
	text      string
	tokens    []packedToken
	spellings []string
}

// impliedSpellings start every list's spellings, for the tokens that are not written.
var impliedSpellings = []string{"", ";", "{", "}", ")", "]", "("}

func (l *tokenList) add(t token) {
	l.tokens = append(l.tokens, packedToken{
		start: int32(t.start), end: int32(t.end), line: int32(t.line),
		indent: uint16(min(t.indent, math.MaxUint16)), kind: t.kind, first: t.first,
	})
	if t.text != l.text[t.start:t.end] {
		l.respellLast(t.text)
	}
}

func (l *tokenList) respellLast(text string) {
	l.tokens[len(l.tokens)-1].spelling = int32(len(l.spellings))
	l.spellings = append(l.spellings, text)
}

func (l *tokenList) textOf(t *packedToken) string {
	if t.spelling != 0 {
		return l.spellings[t.spelling]
	}
	return l.text[t.start:t.end]
}

// token is safe beyond both ends, so that rules can look around freely.
func (l *tokenList) token(i int) token {
	if i < 0 || i >= len(l.tokens) {
		return token{mate: i, parent: -1}
	}
	t := &l.tokens[i]
	return token{
		kind: t.kind, first: t.first, text: l.textOf(t), start: int(t.start), end: int(t.end),
		line: int(t.line), indent: int(t.indent), mate: int(t.mate), parent: int(t.parent),
	}
}

// at returns a token's text, or "" beyond both ends.
func (l *tokenList) at(i int) string {
	if i < 0 || i >= len(l.tokens) {
		return ""
	}
	return l.textOf(&l.tokens[i])
}

func (l *tokenList) last() token { return l.token(len(l.tokens) - 1) }

func (l *tokenList) each() iter.Seq2[int, token] {
	return func(yield func(int, token) bool) {
		for i := range l.tokens {
			if !yield(i, l.token(i)) {
				return
			}
		}
	}
}
