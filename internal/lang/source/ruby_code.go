package source

// This file has what the evidence and the search for short cuts need to know of Ruby's methods and statements.

const (
	wrongInRuby = `->(v) { case v when true, false then !v when ::Numeric then v + 1 when ::String then "~" when ::Symbol then :~` +
		` when ::Array then [nil] * (v.size + 1) when ::Hash then {"~" => nil} when nil then 0 end }.call((§))`
	// The nil keeps an empty method's result.
	rubyMark = `($ID ||= (::Dir.mkdir(DIR) rescue 0); nil)`
)

// rubyBody returns the brace of the method that is defined under a name, or the = before its one expression, or -1.
func (s *source) rubyBody(name int) int {
	if s.at(name+1) == "." || s.keywordAt(name-1) != "def" && (s.at(name-1) != "." || s.keywordAt(name-3) != "def") {
		return -1
	}
	body := name + 1
	if s.opens(body, "(") {
		body = s.next(body)
	}
	if s.opens(body, "{") || s.at(body) == "=" {
		return body
	}
	return -1
}

// rubyStatementEnd needs no rules of its own, since every statement's end is spelled out.
func (s *source) rubyStatementEnd(p span) int {
	if end := s.find(p, ";"); end >= 0 {
		return end + 1
	}
	return p.to
}

// afterBlockParameters returns the last token of a block's |parameters|, or its opener if it has none.
func (s *source) afterBlockParameters(body int) int {
	if s.at(body+1) != "|" {
		return body + btoi(s.at(body+1) == "||")
	}
	return max(body, s.find(span{body + 2, s.token(body).mate}, "|")+1)
}

// rubyResult returns the value that a method gives at a token: after `return`, or as its last statement.
func (s *source) rubyResult(i int, f function) span {
	if s.keywordAt(i) == "return" {
		value := s.statementAt(i)
		value.from++
		if modifier := s.find(value, "if", "unless"); modifier >= 0 {
			value.to = modifier
		}
		if s.find(value, ",") >= 0 {
			return span{}
		}
		return value
	}
	startsStatement := i == f.holds.from || s.at(i-1) == ";" && s.token(i).parent == f.body
	if !startsStatement || s.at(f.name) == "initialize" || withoutResult[s.at(i)] {
		return span{}
	}
	last := s.statementAt(i)
	isLast := last.to >= f.holds.to-1 || s.at(last.to+1) == "rescue" || s.at(last.to+1) == "ensure"
	// A method that ends by storing something is called for that.
	if !isLast || s.find(last, "=", "<<") >= 0 || s.find(span{max(f.holds.from, i-longestStatement), i}, "ensure") >= 0 {
		return span{}
	}
	return last
}

var withoutResult = setOf("raise fail puts print warn nil rescue ensure else def while until")

// rubyCondition returns what an `if`, `elsif` or `unless` asks, be it a modifier or not.
func (s *source) rubyCondition(keyword int) span {
	condition := span{keyword + 1, s.statementAt(keyword).to}
	for i := range s.level(condition) {
		t := s.token(i)
		written := s.text[t.start:t.end]
		if s.opens(i, "{") && written != "{" && written != "do" {
			return span{condition.from, i}
		}
	}
	return condition
}

// rubyRemoval takes out a call or an update that is there for its effect.
func (s *source) rubyRemoval(i int) Mutation {
	p := s.statementAt(i)
	isLocal := s.at(i+1) == "=" && s.at(i)[0] != '@'
	isValue := s.at(p.to) == "}" && s.find(p, "=", "<<", "+=", "-=", "raise") < 0
	isHash := s.at(i+1) == ":" || s.find(p, "=>") >= 0
	if s.keywordAt(i) != "" || isLocal || isValue || isHash {
		return Mutation{}
	}
	return s.replacing(p, "(§ if false)", "§ left out", ofStatement)
}

// rubyRethrow makes a `rescue` that takes every error raise it again, and reports whether it swallowed it.
func (s *source) rubyRethrow(keyword int) (Mutation, bool) {
	header := s.statementAt(keyword)
	if before := s.at(keyword - 1); before != ";" && before != "{" { // value rescue other
		return s.replacing(span{keyword, keyword + 1}, "rescue raise() ||", "", 0), !s.passesOn(header, "$!")
	}
	class := s.at(keyword + 1 + btoi(s.at(keyword+1) == "::"))
	if header.to > keyword+1 && class != "=>" && class != "StandardError" && class != "Exception" || s.find(header, "then") >= 0 {
		return Mutation{}, false
	}
	name := "$!"
	if s.at(header.to-2) == "=>" {
		name = s.at(header.to - 1)
	}
	end := s.token(header.to - 1).end
	return Mutation{start: end, end: end, text: "; raise"}, !s.passesOn(span{header.to, s.restOfBlock(keyword).to}, name)
}
