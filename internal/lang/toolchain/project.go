// Package toolchain holds what tillgreen knows of each ecosystem: which checks a project declares, how to make a
// runner name its tests or run fewer of them, and which files are the judge's. It reads files and runs no process.
//
// Paths are relative to the project, with forward slashes, and may start with "../".
package toolchain

import (
	"slices"
	"strings"
)

// Project answers questions about a project's check commands. What only one ecosystem needs is in that ecosystem's part.
type Project struct {
	known  *catalog
	folder folder
	layout layout
	golang goProject
	jvm    jvmProject
	node   nodeProject
	python pythonProject
}

// Open reads nothing. Each method reads the files as they are when it is called.
func Open(dir string, env []string) *Project {
	f := folder{dir: dir, env: env}
	l := layout{folder: f}
	return &Project{
		known:  loadCatalog(),
		folder: f,
		layout: l,
		golang: goProject{folder: f},
		jvm:    jvmProject{folder: f, layout: l},
		node:   nodeProject{folder: f},
		python: pythonProject{folder: f, layout: l},
	}
}

type set map[string]bool

func setOf(words string) set {
	s := set{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

func (s set) has(word string) bool { return s[word] }

func (s set) hasAny(words []string) bool { return slices.ContainsFunc(words, s.has) }
