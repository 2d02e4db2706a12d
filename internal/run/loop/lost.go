package loop

import (
	"context"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

var word = lazy.Compile(`[\pL\pN_]+`)

// A vocabulary is the words of some texts.
type vocabulary map[string]bool

func (v vocabulary) add(text []byte) vocabulary {
	for _, found := range word.FindAllString(string(text), -1) {
		v[found] = true
	}
	return v
}

// vocabularyOf reads the files of a tree that some changes name.
func vocabularyOf(ctx context.Context, store *snapshot.Store, tree *snapshot.Snapshot, files []string) (vocabulary, error) {
	all := vocabulary{}
	for _, file := range files {
		text, err := store.ReadFile(ctx, tree, file)
		if err != nil {
			return nil, err
		}
		all.add(text)
	}
	return all, nil
}

// lostLine returns a line that someone has added to a text and that a result has dropped, or "". added tells whether they added any.
// A line that is edited, or moves to another file, keeps most of the words that it brought. One that has lost fewer than least does not count.
func lostLine(before, theirs []byte, result vocabulary, least int) (line string, added bool) {
	known := vocabulary{}.add(before)
	for line := range strings.Lines(string(theirs)) {
		brought := slices.DeleteFunc(word.FindAllString(line, -1), func(w string) bool { return known[w] })
		added = added || len(brought) > 0
		all := len(brought)
		if missing := slices.DeleteFunc(brought, func(w string) bool { return result[w] }); 2*len(missing) > all && len(missing) >= least {
			return strings.TrimSpace(line), true
		}
	}
	return "", added
}
