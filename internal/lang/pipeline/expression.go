package pipeline

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// Beside JSON's values, an expression can have these.
type (
	// unknown is a value that only CI knows.
	unknown struct{}
	// either is one of several texts.
	either []string
	// partly is an object whose other members are unknown.
	partly map[string]any
)

var token = lazy.Compile(`'(?:[^']|'')*'|\d[\d.]*|[\w-]+|&&|\|\||[=!<>]=|\S`)

const maxTokens = 1000

// evaluate works out one of GitHub's expressions, as far as the contexts tell. One that it cannot read is unknown.
func evaluate(expression string, contexts map[string]any) any {
	e := &evaluation{tokens: token.FindAllString(expression, maxTokens), contexts: contexts}
	if len(e.tokens) == maxTokens {
		return unknown{}
	}
	value := e.or()
	if len(e.tokens) > 0 {
		return unknown{}
	}
	return value
}

type evaluation struct {
	tokens   []string
	contexts partly
}

func (e *evaluation) next() string {
	if len(e.tokens) == 0 {
		return ""
	}
	first := e.tokens[0]
	e.tokens = e.tokens[1:]
	return first
}

func (e *evaluation) sees(tokens ...string) bool {
	return len(e.tokens) > 0 && slices.Contains(tokens, e.tokens[0])
}

func (e *evaluation) or() any { return e.chain("||", true, e.and) }

func (e *evaluation) and() any { return e.chain("&&", false, e.comparison) }

// chain gives the first operand whose truth is decisive, or else the last.
func (e *evaluation) chain(operator string, decisive bool, operand func() any) any {
	value := operand()
	for e.sees(operator) {
		e.next()
		right := operand()
		left, known := truth(value)
		rightHolds, rightKnown := truth(right)
		// Whatever stands before "&& false", the whole is false.
		if known && left != decisive || !known && !decisive && rightKnown && !rightHolds {
			value = right
		}
	}
	return value
}

func (e *evaluation) comparison() any {
	left := e.unary()
	if !e.sees("==", "!=", "<", "<=", ">", ">=") {
		return left
	}
	operator := e.next()
	right := e.unary()
	switch operator {
	case "==":
		return equal(left, right)
	case "!=":
		return not(equal(left, right))
	}
	return unknown{}
}

func (e *evaluation) unary() any {
	if e.sees("!") {
		e.next()
		return not(e.unary())
	}
	value := e.primary()
	for e.sees(".", "[") {
		if e.next() == "." {
			value = member(value, e.next())
			continue
		}
		name, _ := textOf(e.or())
		e.next()
		value = member(value, name)
	}
	return value
}

func (e *evaluation) primary() any {
	word := e.next()
	switch {
	case word == "(":
		value := e.or()
		e.next()
		return value
	case len(word) > 1 && word[0] == '\'':
		return strings.ReplaceAll(word[1:len(word)-1], "''", "'")
	case word == "true" || word == "false":
		return word == "true"
	case word == "null" || word == "0":
		return nil
	case word != "" && word[0] >= '0' && word[0] <= '9':
		return word
	case !e.sees("("):
		return member(e.contexts, word)
	}
	var args []any
	for e.sees("(", ",") {
		e.next()
		if !e.sees(")") {
			args = append(args, e.or())
		}
	}
	e.next()
	return apply(strings.ToLower(word), args)
}

func member(object any, name string) any {
	switch object := object.(type) {
	case nil:
		return nil
	case map[string]any:
		return object[name]
	case partly:
		if value, known := object[name]; known {
			return value
		}
	}
	return unknown{}
}

func truth(value any) (holds, known bool) {
	switch value := value.(type) {
	case unknown:
		return false, false
	case string:
		return value != "", !Expression.MatchString(value)
	}
	return value != nil && value != false, true
}

func not(value any) any {
	if holds, known := truth(value); known {
		return !holds
	}
	return unknown{}
}

func equal(left, right any) any {
	a, leftKnown := textOf(left)
	b, rightKnown := textOf(right)
	if choices, ok := left.(either); ok && rightKnown && !slices.Contains(choices, b) {
		return false
	}
	if !leftKnown || !rightKnown || Expression.MatchString(a+b) {
		return unknown{}
	}
	return strings.EqualFold(a, b) || left == nil && right == false
}

func apply(function string, args []any) any {
	if test := textTests[function]; test != nil && len(args) == 2 {
		choices, isChoice := args[0].(either)
		part, known := textOf(args[1])
		if isChoice && known && !slices.ContainsFunc(choices, func(choice string) bool { return test(choice, strings.ToLower(part)) }) {
			return false
		}
	}
	texts := make([]string, len(args))
	for i, arg := range args {
		text, known := textOf(arg)
		if !known || Expression.MatchString(text) {
			return unknown{}
		}
		texts[i] = text
	}
	switch {
	case function == "always", function == "success":
		return true
	case function == "failure", function == "cancelled":
		return false
	case function == "format" && len(args) > 0:
		return formatted(texts[0], texts[1:])
	case function == "fromjson" && len(args) == 1:
		var value any
		if err := json.Unmarshal([]byte(texts[0]), &value); err == nil {
			return value
		}
	case textTests[function] != nil && len(args) == 2:
		return textTests[function](strings.ToLower(texts[0]), strings.ToLower(texts[1]))
	}
	return unknown{}
}

var textTests = map[string]func(string, string) bool{"contains": strings.Contains, "startswith": strings.HasPrefix, "endswith": strings.HasSuffix}

func formatted(format string, values []string) any {
	var pairs []string
	for i, value := range values {
		if strings.Count(format, "{")*len(value) > maxText {
			return unknown{}
		}
		pairs = append(pairs, "{"+strconv.Itoa(i)+"}", value)
	}
	return strings.NewReplacer(pairs...).Replace(format)
}
