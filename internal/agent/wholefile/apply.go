package wholefile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// ErrNothing means that a reply changes no file.
var ErrNothing = errors.New("it changes nothing")

// draft is what the blocks of a reply make of one file.
type draft struct {
	original File
	shown    bool
	content  string
	// last is the last block for the file, and repeated is set if the reply before had it too.
	last     File
	repeated bool
	// kept and removed name what the blocks left out. lacksCode is set if more than comments was kept.
	kept, removed []string
	lacksCode     bool
	flaw          error
}

// Apply returns the whole files that the blocks of a reply change, and notes on what was not taken as it came.
// earlier holds the blocks of the reply before: a model that means to delete code says so by sending a file again.
func Apply(blocks, shown, earlier []File) (files []File, notes []string, err error) {
	if len(blocks) == 0 {
		return nil, nil, errors.New("it holds no file in a code block")
	}
	drafts := draftsOf(blocks, shown, earlier)
	if !slices.ContainsFunc(drafts, (*draft).changes) {
		for _, d := range drafts {
			d.takeAsDeletion()
		}
	}
	mendsSource := slices.ContainsFunc(drafts, func(d *draft) bool { return d.original.Editable && d.changes() })
	for _, d := range drafts {
		switch {
		case !d.changes():
		// Small models rewrite the tests beside a fix, and the proof would reject both.
		case mendsSource && d.shown && !d.original.Editable && !d.onlyAddsTests():
			notes = append(notes, d.original.Path+" was only to be read, so the reply's version is not used")
		default:
			files = append(files, File{Path: d.last.Path, Content: d.content})
			notes = append(notes, d.notes()...)
			err = errors.Join(err, d.flaw)
		}
	}
	if len(files) == 0 {
		return nil, nil, fmt.Errorf("%w: %s is the same as before", ErrNothing, blocks[0].Path)
	}
	return files, notes, err
}

func draftsOf(blocks, shown, earlier []File) []*draft {
	var drafts []*draft
	byPath := map[string]*draft{}
	for _, block := range blocks {
		d := byPath[block.Path]
		if d == nil {
			d = &draft{}
			d.original, d.shown = find(shown, block.Path)
			d.content = strings.ReplaceAll(d.original.Content, "\r\n", "\n")
			byPath[block.Path] = d
			drafts = append(drafts, d)
		}
		d.last = block
		d.repeated = slices.Contains(earlier, block)
		d.flaw = errors.Join(d.flaw, d.take())
	}
	return drafts
}

// dots is a line that no language with braces can parse, and that can only stand for code.
var dots = lazy.Compile(`(?m)^([ \t]*)(?:\.\.\.|…)[ \t]*$`)

// take merges the last block into the content or, where that cannot be done, puts it in its place.
func (d *draft) take() error {
	before := File{Path: d.last.Path, Content: d.content}
	part := d.last.Content
	if languageOf(before.Path) != "python" && !dots.MatchString(before.Content) {
		part = dots.ReplaceAllString(part, "$1// ...")
	}
	merged, err := source.Merge(before.Path, before.Content, part, elision.MatchString)
	switch {
	case err == nil:
		d.content = merged.Content
		d.kept = append(d.kept, merged.Kept...)
		d.removed = append(d.removed, merged.Removed...)
		d.lacksCode = merged.LacksCode
		return checkElisions(before, File{Path: before.Path, Content: d.content})
	case errors.Is(err, source.ErrNoMerge), d.repeated && CheckWhole(before, d.last, false) == nil:
		return d.replace()
	}
	return fmt.Errorf("%s is not whole: %w", before.Path, err)
}

// replace takes the last block for the whole file.
func (d *draft) replace() error {
	before := File{Path: d.last.Path, Content: d.content}
	d.content = d.last.Content
	d.kept = nil
	d.removed = lost(before, d.content)
	if fewer := len(filledLines(before.Content)) - len(filledLines(d.content)); fewer > 0 && len(d.removed) == 0 {
		d.removed = []string{fmt.Sprintf("%d of its lines", fewer)}
	}
	return CheckWhole(before, d.last, d.repeated)
}

// takeAsDeletion is for a reply whose only change can be the code that it leaves out.
func (d *draft) takeAsDeletion() {
	switch {
	case !d.lacksCode:
	case d.repeated:
		d.flaw = d.replace()
	default:
		d.flaw = fmt.Errorf("%s is the same as before, but that it lacks %s. Correct the code; or, if that is to be deleted, send the same file again",
			d.last.Path, words.List(d.kept, 5))
	}
}

// changes is true of a flawed draft too, and false if it differs only by space at the ends of lines.
func (d *draft) changes() bool {
	return d.flaw != nil || !d.shown || !slices.Equal(filledLines(d.original.Content), filledLines(d.content))
}

// onlyAddsTests reports whether the draft is of a file of tests, and keeps all its lines in their order.
func (d *draft) onlyAddsTests() bool {
	wanted := filledLines(d.original.Content)
	for _, line := range filledLines(d.content) {
		if len(wanted) > 0 && wanted[0] == line {
			wanted = wanted[1:]
		}
	}
	return d.flaw == nil && isTest(d.original.Path) && len(wanted) == 0
}

func (d *draft) notes() []string {
	var notes []string
	if len(d.kept) > 0 {
		notes = append(notes, "the reply has only a part of "+d.last.Path+", which keeps the rest")
	}
	if len(d.removed) > 0 {
		notes = append(notes, "the reply removes from "+d.last.Path+": "+words.List(d.removed, 5))
	}
	return notes
}
