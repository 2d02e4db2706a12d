package source

// Deno declares a test as Deno.test(title, fn), as Deno.test(function name() {}), or with an object that has both.

// denoTestArguments returns the parenthesis of a call of Deno.test that starts at a token, or -1.
func (s *source) denoTestArguments(start int) int {
	if !s.reads(start, "Deno", ".", "test") || s.at(start-1) == "." {
		return -1
	}
	open := start + 3
	if s.reads(open, ".", "only") || s.reads(open, ".", "ignore") {
		open += 2
	}
	if !s.opens(open, "(") {
		return -1
	}
	return open
}

// denoTest reads the arguments of Deno.test.
func (s *source) denoTest(arguments []span) item {
	found := item{kind: testItem}
	for _, argument := range arguments {
		if !s.opens(argument.from, "{") {
			s.readDenoArgument(&found, argument)
			continue
		}
		for _, member := range s.elements(argument.from) {
			key := member.from
			if s.at(key) == "async" {
				key++
			}
			switch {
			case s.reads(key, "name", ":"):
				found.name = s.title(span{key + 2, member.to})
			case s.reads(key, "fn", ":"):
				s.readDenoArgument(&found, span{key + 2, member.to})
			case s.reads(key, "fn", "(") && s.lastBlock(member) >= 0:
				found.bodies = []int{s.lastBlock(member)}
			}
		}
	}
	if found.name == "" {
		return item{}
	}
	return found
}

// readDenoArgument takes the body from a function, and the name from the first thing that has one.
func (s *source) readDenoArgument(test *item, argument span) {
	bodies := s.callbackBody([]span{argument})
	if bodies != nil {
		test.bodies = bodies
	}
	keyword := s.find(argument, "function")
	switch {
	case test.name != "":
	case bodies == nil:
		test.name = s.title(argument)
	case keyword >= 0 && s.token(keyword+1).kind == word:
		test.name = s.at(keyword + 1)
	}
}
