package mirror

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// Pointer makes a text that names one tree name another. The zero value changes nothing.
type Pointer struct {
	// From are the paths to replace, and To is what takes their place.
	From []string
	To   string
}

// spaces are the ways in which a space in a path is written: plainly, for a shell or make, for ninja, and in a URL.
var spaces = []string{" ", `\ `, "$ ", "%20"}

// Point replaces each mention of a tree, or of a path in it. The git folder stays, since the records are there.
func (p Pointer) Point(text string) string {
	for _, from := range p.From {
		for i, space := range spaces {
			if from != p.To && (i == 0 || strings.Contains(from, " ")) {
				text = replace(text, from, strings.ReplaceAll(from, " ", space), strings.ReplaceAll(p.To, " ", space))
			}
		}
	}
	return text
}

// Named lists the paths below a tree that a text mentions, relative to the tree.
func (p Pointer) Named(text string) []string {
	var paths []string
	for _, marked := range strings.Split(Pointer{From: p.From, To: "\x00"}.Point(strings.ReplaceAll(text, "\x00", " ")), "\x00")[1:] {
		if below := pathGoesOn.FindString(marked); below != "" {
			paths = append(paths, strings.TrimRight(below[1:], "."))
		}
	}
	return paths
}

var (
	// A path may follow a compiler's flag at once, as in -I/usr/include.
	pathStarts = lazy.Compile(`(?:(?:^|[^\pL\pN_./~-])(?:-[A-Za-z]+)?|file://)\z`)
	pathEnds   = lazy.Compile(`^(?:$|[^\pL\pN_.@+-]|\.(?:$|\s))`)
	pathGoesOn = lazy.Compile(`^(?:/[\pL\pN_.@+-]+)+`)
)

func replace(text, dir, from, to string) string {
	var replaced strings.Builder
	done := 0
	for at := 0; ; {
		found := strings.Index(text[at:], from)
		if found < 0 {
			break
		}
		start := at + found
		at = start + len(from)
		before := text[max(start-24, 0):start]
		after := text[at:min(at+256, len(text))]
		if pathStarts.MatchString(before) && pathEnds.MatchString(after) && leadsInto(dir, after) {
			replaced.WriteString(text[done:start] + to)
			done = at
		}
	}
	if done == 0 {
		return text
	}
	return replaced.String() + text[done:]
}

// leadsInto is given what follows the name of a tree. A tree such as /app shares its name with much that is no path, like the route /app/login.
func leadsInto(dir, rest string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(pathGoesOn.FindString(rest), "/"), "/")
	if first == ".git" || first == ".." {
		return false
	}
	if parent := filepath.Dir(dir); parent != filepath.Dir(parent) {
		return true
	}
	_, err := os.Lstat(filepath.Join(dir, first))
	return err == nil
}

// LoadChange loads two trees, and points the files in which they differ.
func (p Pointer) LoadChange(ctx context.Context, store *snapshot.Store, fromID, toID string) (from, to *snapshot.Snapshot, err error) {
	if from, to, err = store.LoadPair(ctx, fromID, toID); err != nil {
		return nil, nil, err
	}
	files := snapshot.Diff(from, to).Files().Paths()
	if from, err = store.Rewritten(ctx, from, files, p.Point); err != nil {
		return nil, nil, err
	}
	to, err = store.Rewritten(ctx, to, files, p.Point)
	return from, to, err
}

// Back returns the pointer from a copy to its original. Without a copy, it changes nothing.
func Back(copied, original string) Pointer {
	if copied == "" {
		return Pointer{}
	}
	return Pointer{From: []string{copied}, To: original}
}
