package source

import "slices"

// rehome puts the methods that come without their class into it, and reports whether there were any.
func (m *merger) rehome(old, given *memberList) bool {
	homes := map[*member]*member{}
	var usual *member
	for _, g := range given.members {
		if home := m.homeOf(g, old, given); home != nil {
			homes[g] = home
			usual = home
		}
	}
	containers := slices.DeleteFunc(slices.Clone(old.members), func(o *member) bool { return o.inner == nil })
	if usual == nil && len(containers) == 1 {
		usual = containers[0]
	}
	strays := given.members
	given.members = nil
	standIns := map[*member]*member{}
	for _, g := range strays {
		home := homes[g]
		if home == nil && g.needsContainer() && !slices.ContainsFunc(old.members, g.resembles) {
			home = usual
			if len(containers) > 0 && (home == nil || slices.ContainsFunc(strays, home.sameContainer)) {
				m.fail("it does not show which class %s belongs to", g.name)
			}
		}
		inGroup := func(o *member) bool { return o.isGoGroup() && slices.ContainsFunc(o.inner.members, g.resembles) }
		if g.name != "_" && slices.ContainsFunc(old.members, inGroup) {
			m.fail("it has %s without the group that holds it", g.name)
		}
		if home == nil {
			given.members = append(given.members, g)
			continue
		}
		given.enter(old, home, standIns).add(g)
	}
	return len(standIns) > 0
}

func (m *member) sameContainer(other *member) bool {
	return other.kind == containerMember && other.name == m.name
}

// isLike tells a method from a function of the same name, and a constructor from its class.
func (m *member) isLike(other *member) bool {
	return m.name == other.name && (m.kind == containerMember) == (other.kind == containerMember) && m.needsContainer() == other.needsContainer()
}

func (l *memberList) add(m *member) { l.members = append(l.members, m) }

// enter returns the list that stands for an old container's members, and makes it and those around it if need be.
func (l *memberList) enter(old *memberList, home *member, standIns map[*member]*member) *memberList {
	for _, o := range old.members {
		if o.inner == nil || home.from < o.from || home.from >= o.to {
			continue
		}
		if standIns[o] == nil {
			standIn := *o
			standIn.gap = "\n"
			standIn.inner = &memberList{}
			standIns[o] = &standIn
			l.add(&standIn)
		}
		if o == home {
			return standIns[o].inner
		}
		return standIns[o].inner.enter(o.inner, home, standIns)
	}
	return l
}

// homeOf returns the container that has the namesake of a function which the top of the file lacks.
func (m *merger) homeOf(g *member, old, given *memberList) *member {
	if !g.defines() || g.file.language == golang || slices.ContainsFunc(old.members, g.isLike) {
		return nil
	}
	var homes []*member
	for _, o := range old.all() {
		if o.inner != nil && !slices.ContainsFunc(given.all(), o.sameContainer) && slices.ContainsFunc(o.inner.members, g.isLike) {
			homes = append(homes, o)
		}
	}
	exact := slices.DeleteFunc(slices.Clone(homes), func(o *member) bool { return !slices.ContainsFunc(o.inner.members, g.sameSignature) })
	if len(exact) == 1 {
		return exact[0]
	}
	if len(homes) > 1 {
		m.fail("it does not show which %s it means", g.name)
	}
	if len(homes) == 0 {
		m.refuseInnerFunction(g, old, given)
		return nil
	}
	return homes[0]
}

// refuseInnerFunction fails for a function that comes without the function or object around it. At the top of the file it would be unused.
func (m *merger) refuseInnerFunction(g *member, old, given *memberList) {
	for _, o := range old.members {
		if slices.ContainsFunc(given.members, o.resembles) {
			continue
		}
		for _, f := range o.file.functions() {
			if f.named && o.from <= f.name && f.name < o.to && o.file.at(f.name) == g.name && !slices.ContainsFunc(given.members, g.isCalledBy) {
				m.fail("it has %s without %s, which holds it", g.name, o.label())
			}
		}
	}
}

func (m *member) isCalledBy(other *member) bool { return other != m && other.words()[m.name] }
