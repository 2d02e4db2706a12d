package toolchain

import "slices"

// MayRewrite reports whether a command that neither builds nor tests calls a program of which we do not know that it leaves files alone.
func (p *Project) MayRewrite(command string) bool {
	l := p.trace(command)
	k := l.kind()
	return k != kindTest && k != kindBuild && slices.ContainsFunc(l.leaves(), func(c *call) bool { return c.tool == nil })
}
