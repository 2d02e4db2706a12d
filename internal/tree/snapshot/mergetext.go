package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/git"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// A hunk replaces the lines from start up to end, counted from 0.
type hunk struct {
	start, end int
	text       string
	carried    bool
}

// TextOptions are those of MergeOptions that say what becomes of a conflict.
type TextOptions struct{ Force, Lists, Markers bool }

// The lines that begin and end a conflict in a text.
const (
	ConflictBegins = "<<<<<<< the tree now"
	ConflictEnds   = ">>>>>>> the run"
)

// MergeText makes the change from the second text to the third in the first. By default the first wins a conflict.
// For binary files there is no content.
//
// Unlike git, it sees no conflict in changes that are merely adjacent: whose line is whose decides what the guard judges and what is committed.
func (s *Store) MergeText(ctx context.Context, texts [3][]byte, how TextOptions) (content []byte, clean bool, err error) {
	// This is git's own test.
	if slices.ContainsFunc(texts[:], func(text []byte) bool { return bytes.IndexByte(text[:min(len(text), 8000)], 0) >= 0 }) {
		return nil, false, nil
	}
	own, err := s.hunks(ctx, texts[1], texts[0], false)
	if err != nil {
		return nil, false, err
	}
	carried, err := s.hunks(ctx, texts[1], texts[2], true)
	if err != nil {
		return nil, false, err
	}
	all := slices.Concat(own, carried)
	slices.SortStableFunc(all, func(a, b hunk) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })
	base := slices.Collect(strings.Lines(string(texts[1])))
	clean = true
	var chosen []hunk
	for len(all) > 0 {
		size := 1
		end := all[0].end
		for ; size < len(all) && (all[size].start < end || clash(all[size-1], all[size])); size++ {
			end = max(end, all[size].end)
		}
		winner, agreed := resolve(base, all[:size], all[0].start, end, how)
		chosen = append(chosen, winner)
		all = all[size:]
		clean = clean && agreed
	}
	return append([]byte{}, apply(base, chosen, 0, len(base))...), clean, nil
}

// clash reports whether two hunks that share no line must still be taken together:
// both insert at one place, or one inserts what the other already has at that edge.
func clash(a, b hunk) bool {
	aInserts := a.start == a.end
	bInserts := b.start == b.end
	return a.end == b.start && (aInserts && bInserts || aInserts && holds(b, a) || bInserts && holds(a, b))
}

func holds(h, insertion hunk) bool {
	return insertion.start == insertion.end && (insertion.start == h.start && strings.HasPrefix(h.text, insertion.text) ||
		insertion.start == h.end && strings.HasSuffix("\n"+h.text, "\n"+insertion.text))
}

// resolve makes one hunk of several that overlap.
func resolve(base []string, group []hunk, start, end int, how TextOptions) (winner hunk, agreed bool) {
	if len(group) == 1 {
		return group[0], true
	}
	a := group[0]
	b := group[1]
	if len(group) == 2 && holds(a, b) {
		return a, true
	} else if len(group) == 2 && holds(b, a) {
		return b, true
	}
	side := func(carried bool) string {
		return apply(base, slices.DeleteFunc(slices.Clone(group), func(h hunk) bool { return h.carried != carried }), start, end)
	}
	winner = hunk{start: start, end: end, text: side(how.Force)}
	was := strings.Join(base[start:end], "")
	if side(true) == side(false) {
		return winner, true
	}
	if joined, ok := bothAdded(was, side(false), side(true)); ok && how.Lists && !oneValue(base, joined) {
		winner.text = joined
		return winner, true
	}
	if how.Markers {
		winner.text = marked(side(false), was, side(true))
	}
	return winner, false
}

// oneValue reports whether both sides have made a file that holds one value, such as a version, and no list.
func oneValue(base []string, joined string) bool {
	return len(base) == 0 && len(strings.Fields(joined)) <= 2
}

func marked(onto, was, carried string) string {
	end := "\n"
	if strings.HasSuffix(onto, "\r\n") || strings.HasSuffix(carried, "\r\n") {
		end = "\r\n"
	}
	return ConflictBegins + end + ended(onto) + "||||||| before both" + end + ended(was) + "=======" + end + ended(carried) + ConflictEnds + end
}

func apply(base []string, hunks []hunk, start, end int) string {
	var text strings.Builder
	for _, h := range hunks {
		text.WriteString(strings.Join(base[start:h.start], "") + h.text)
		start = h.end
	}
	return text.String() + strings.Join(base[start:end], "")
}

var hunkHeader = lazy.Compile(`(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

func (s *Store) hunks(ctx context.Context, from, to []byte, carried bool) ([]hunk, error) {
	dir, err := os.MkdirTemp(s.dir, "tmp-merge-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "a"), from, 0o600); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(dir, "b"), to, 0o600); err != nil {
		return nil, err
	}
	diff, err := s.git.With(dir).Output(ctx, "diff", "--no-index", "--text", "--unified=0", "a", "b")
	if git.ExitCode(err) != 1 {
		return nil, err
	}
	lines := slices.Collect(strings.Lines(string(to)))
	var found []hunk
	for _, header := range hunkHeader.FindAllStringSubmatch(diff, -1) {
		start, end := lineRange(header[1], header[2])
		first, last := lineRange(header[3], header[4])
		found = append(found, hunk{start, end, strings.Join(lines[first:last], ""), carried})
	}
	return found, nil
}

// lineRange reads one side of a hunk's header. An empty range names the line before it.
func lineRange(line, count string) (start, end int) {
	start, _ = strconv.Atoi(line)
	n, _ := strconv.Atoi(cmp.Or(count, "1"))
	if n > 0 {
		start--
	}
	return start, start + n
}
