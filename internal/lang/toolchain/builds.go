package toolchain

import (
	"cmp"
	"slices"
	"strings"
)

// A buildSystem is one of those that a library ships side by side for its users. The tests are to run by only one.
type buildSystem struct {
	name, language string
	// origin returns the file that shows that the project has it, or "".
	origin   func(folder) string
	hasTests func(folder) bool
}

// buildSystems are listed in the order that settles a tie.
var buildSystems = []*buildSystem{swiftBuild, zigBuild, cmakeBuildSystem, mesonBuild, bazelBuild}

// ownBuild returns the build system that declares tests. Among equals, it is the one for the language with the most files.
func (p *Project) ownBuild() *buildSystem {
	present := slices.DeleteFunc(slices.Clone(buildSystems), func(b *buildSystem) bool { return b.origin(p.folder) == "" })
	if len(present) == 1 {
		return present[0]
	}
	testing := slices.DeleteFunc(slices.Clone(present), func(b *buildSystem) bool { return !b.hasTests(p.folder) })
	if len(testing) > 0 {
		present = testing
	}
	sources := map[string]int{}
	for _, file := range p.folder.files(".", "") {
		if file != "Package.swift" && file != "build.zig" {
			sources[languageOf(file)]++
		}
	}
	return slices.MaxFunc(present, func(a, b *buildSystem) int { return cmp.Compare(sources[a.language], sources[b.language]) })
}

// offer makes a candidate of a build system that the project has. It is left out unless that is the project's own.
func (p *Project) offer(b *buildSystem, run string) candidate {
	c := candidate{run: run, origin: b.origin(p.folder)}
	if own := p.ownBuild(); own != b {
		c.leftOut = "the project is built and tested with " + own.name
	}
	return c
}

func originIn(names ...string) func(folder) string {
	return func(f folder) string { return f.first(".", names...) }
}

// anyFile reports whether one of the project's files with this suffix has a text that fits.
func (f folder) anyFile(dir, suffix string, fits func(string) bool) bool {
	return slices.ContainsFunc(f.files(dir, suffix), func(file string) bool { return fits(f.read(file)) })
}

// beforeDashes adds flags for the program itself, ahead of the words that it passes on.
func beforeDashes(args []string, flags ...string) []string {
	at := slices.Index(args, "--")
	if at < 0 {
		at = len(args)
	}
	return slices.Insert(slices.Clone(args), at, flags...)
}

// argsWithout returns the call's arguments less the space-separated switches.
func (c *call) argsWithout(switches string) []string {
	dropped := strings.Fields(switches)
	return slices.DeleteFunc(slices.Clone(c.args), func(arg string) bool { return slices.Contains(dropped, arg) })
}

func everyCall(*call) bool { return true }

func fixesFiles(*call) string { return "{files}" }
