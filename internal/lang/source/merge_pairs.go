package source

import "slices"

// pairing says what becomes of each member of an old list, and where the new ones go.
type pairing struct {
	// counterparts leads from an old member to its new version, and places leads back.
	counterparts, places map[*member]*member
	dropped              map[*member]bool
	// before and after hold the new members by their old neighbours. In an empty list, they stand before nil.
	before, after map[*member][]*member
	addedImports  []*member
}

// pairings go from the surest sign that two members are versions of one, to the weakest.
var pairings = []func(old, given *member) bool{(*member).sameTokens, (*member).sameSignature, (*member).resembles}

func (m *member) sameTokens(other *member) bool {
	if m.to-m.from != other.to-other.from {
		return false
	}
	for n := range m.to - m.from {
		if m.file.at(m.from+n) != other.file.at(other.from+n) {
			return false
		}
	}
	return true
}

// sameSignature tells overloads apart.
func (m *member) sameSignature(other *member) bool {
	return m.kind == functionMember && m.name == other.name && m.file.joined(m.parameters()) == other.file.joined(other.parameters())
}

// isGoGroup is true of declarations in parentheses, which are known only by what they hold.
func (m *member) isGoGroup() bool { return m.file.language == golang && m.inner != nil }

// resembles goes by the name, and by the words of what has none.
func (m *member) resembles(other *member) bool {
	switch {
	case m.isGoGroup() && other.isGoGroup():
		return slices.ContainsFunc(m.inner.members, func(inner *member) bool { return slices.ContainsFunc(other.inner.members, inner.resembles) })
	case m.name != "" || other.name != "":
		return m.name == other.name
	case m.kind != other.kind:
		return false
	case m.kind == importMember:
		return other.rebinds(m)
	}
	own := m.words()
	others := other.words()
	shared := 0
	for word := range own {
		shared += btoi(others[word])
	}
	return m.kind == proseMember || 2*shared >= max(len(own), len(others))
}

func (m *merger) pair(old, given *memberList) pairing {
	p := pairing{
		counterparts: map[*member]*member{}, places: map[*member]*member{}, dropped: map[*member]bool{},
		before: map[*member][]*member{}, after: map[*member][]*member{},
	}
	for _, g := range given.members {
		m.partial = m.partial || g.kind == looseMember && g.isPlaceholder() && !slices.ContainsFunc(old.members, g.sameTokens)
	}
	for _, alike := range pairings {
		m.pairAlike(p, old, given, alike)
	}
	if !m.partial {
		p.dropWhatIsMeantToGo(old, given)
	}
	for i, g := range given.members {
		if p.places[g] == nil && (g.kind != looseMember || !g.isPlaceholder()) {
			p.place(old, given, i)
		}
	}
	return p
}

// pairAlike pairs members that are still without a counterpart.
func (m *merger) pairAlike(p pairing, old, given *memberList, alike func(old, given *member) bool) {
	for i, g := range given.members {
		if p.places[g] != nil || g.isGoImport() && !slices.ContainsFunc(old.members, g.sameTokens) {
			continue
		}
		candidates := slices.DeleteFunc(slices.Clone(old.members), func(o *member) bool { return p.counterparts[o] != nil || !alike(o, g) })
		if len(candidates) == 0 {
			continue
		}
		// As many namesakes on each side pair up in their order.
		rivals := slices.DeleteFunc(slices.Clone(given.members[i:]), func(r *member) bool { return p.places[r] != nil || !alike(candidates[0], r) })
		if len(candidates) > len(rivals) && !g.sameTokens(candidates[0]) && g.kind > importMember {
			m.fail("it does not show which %s it means", g.label())
		}
		p.places[g] = candidates[0]
		p.counterparts[candidates[0]] = g
	}
}

// dropWhatIsMeantToGo acts if the new code has every function and class, and shows that it repeats the other statements too.
func (p *pairing) dropWhatIsMeantToGo(old, given *memberList) {
	repeats := map[memberKind]bool{}
	for _, o := range old.members {
		if p.counterparts[o] == nil && o.defines() {
			return
		}
		repeats[o.kind] = repeats[o.kind] || p.counterparts[o] != nil || o.kind == importMember && slices.ContainsFunc(given.members, o.sharesImport)
	}
	remaining := slices.Clone(given.members)
	for _, o := range old.members {
		p.dropped[o] = p.counterparts[o] == nil && o.kind == looseMember && repeats[looseMember]
		if p.counterparts[o] == nil && !p.dropped[o] && o.kind != importMember {
			remaining = append(remaining, o)
		}
	}
	for _, o := range old.members {
		if p.counterparts[o] == nil && o.kind == importMember && repeats[importMember] && !o.isGoImport() {
			p.dropped[o] = !o.neededBy(remaining)
		}
	}
}

// place finds a neighbour for a new member: the one that it has in the new code, or else the last of its kind.
func (p *pairing) place(old, given *memberList, i int) {
	added := given.members[i]
	if added.kind == importMember {
		if added.isGoImport() || slices.ContainsFunc(old.members, func(o *member) bool { return p.counterparts[o] == nil && !p.dropped[o] && o.covers(added) }) {
			return
		}
		p.addedImports = append(p.addedImports, added)
	}
	opens := func(m *member) bool {
		return m.kind == proseMember || m.kind == packageMember || m.kind == importMember
	}
	if len(old.members) == 0 {
		p.before[nil] = append(p.before[nil], added)
		return
	}
	if opens(added) {
		p.placeAtTop(old, added)
		return
	}
	for _, next := range given.members[i:] {
		if o := p.places[next]; o != nil && !opens(o) {
			p.before[o] = append(p.before[o], added)
			return
		}
	}
	// Python's closing statements may use what is added, so it goes before those.
	last := old.members[len(old.members)-1]
	for _, o := range old.members {
		if o.kind >= valueMember || p.counterparts[o] != nil && !opens(o) {
			last = o
		}
	}
	p.after[last] = append(p.after[last], added)
}

// placeAtTop keeps the order that the kinds have at the start of a file: docstring, package, imports.
func (p *pairing) placeAtTop(old *memberList, added *member) {
	count := 0
	for count < len(old.members) && old.members[count].kind != looseMember && old.members[count].kind <= added.kind {
		count++
	}
	if count == 0 {
		p.before[old.members[0]] = append(p.before[old.members[0]], added)
		return
	}
	p.after[old.members[count-1]] = append(p.after[old.members[count-1]], added)
}
