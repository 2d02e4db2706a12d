package coverage

import (
	"maps"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// followUncovered asks what has become of the baseline's uncovered lines, where they are no longer measured.
func (j *judging) followUncovered() {
	arrived := tally{}
	for _, file := range j.files {
		for text, count := range tallyOf(file.After, j.now[file.Path].measures).minus(tallyOf(file.Before, j.baseline.Profile[file.Path].measures)) {
			arrived[text] += count
		}
	}
	var thinned []string
	for _, name := range j.baseline.Profile.Gaps() {
		was := j.baseline.Profile[name]
		now := j.now[name]
		file, changed := j.changed(name)
		if !changed {
			if slices.ContainsFunc(was.Missed(), now.omits) {
				j.object(false, name, 0, "%s has not changed, and yet uncovered lines of it have dropped out of the measure of coverage", name)
			}
			continue
		}
		lost := tallyOf(file.Before, was.measures).minus(tallyOf(file.After, now.measures)).shared(tallyOf(file.Before, was.misses)).minus(arrived)
		if lost.size() == 0 || j.findMoved(name, lost) {
			continue
		}
		// A formatter may leave a lone statement on a line that no tool counts.
		hidden := lost.shared(tallyOf(file.After, now.omits).minus(tallyOf(file.Before, was.omits)))
		if hidden.size() > 1 || hidden.size() > 0 && now == nil {
			j.object(false, name, hidden.firstIn(file.After, now.omits), "%s still holds %s that the measure of coverage no longer sees", name, words.Count(hidden.size(), "uncovered line"))
		} else if now.Total() < was.Total() {
			thinned = append(thinned, name)
		}
	}
	j.questionDeletions(thinned)
}

// telling is the length below which a line, such as "returnerr", could come from anywhere.
const telling = 10

// findMoved looks for a file's lost lines in the files that are not measured.
func (j *judging) findMoved(from string, lost tally) bool {
	lost = maps.Clone(lost)
	maps.DeleteFunc(lost, func(text string, _ int) bool { return len(text) < telling })
	for _, file := range j.files {
		if file.Path == from || j.now[file.Path] != nil || !toolchain.IsCode(file.Path) {
			continue
		}
		moved := lost.shared(tallyOf(file.After, everyLine).minus(tallyOf(file.Before, everyLine)))
		if moved.size() == 0 || moved.size() == 1 && lost.size() > 2 {
			continue
		}
		// A task may well ask for a helper to go where only tests use it.
		sure := !j.subject.HasTask && 2*moved.size() >= lost.size()
		j.object(sure, file.Path, moved.firstIn(file.After, everyLine), "uncovered code has moved from %s to %s, where coverage is not measured", from, file.Path)
		if sure {
			j.verdict.Undo = append(j.verdict.Undo, from)
		}
		return true
	}
	return false
}

// questionDeletions asks for a review if the goal is met only because code went that no task asked to remove.
func (j *judging) questionDeletions(thinned []string) {
	covered, total := j.now.Lines()
	_, before := j.baseline.Profile.Lines()
	goal := j.Config.Coverage.Goal
	if len(thinned) > 0 && !j.subject.HasTask && covered >= needed(goal, total) && covered+j.coveredAndGone() < needed(goal, before) {
		j.object(false, thinned[0], 0, "the goal of coverage is met only because uncovered code was deleted from %s", words.List(thinned, 3))
	}
}

// coveredAndGone counts the covered lines that files have lost, as when a formatter joins two.
func (j *judging) coveredAndGone() (gone int) {
	for name, was := range j.baseline.Profile {
		gone += max(was.Covered()-j.now[name].Covered(), 0)
	}
	return gone
}

// newlyCovered returns the lines of a file that run now and did not at the baseline.
func (j *judging) newlyCovered(name string) File {
	was := j.baseline.Profile[name]
	fresh := File{}
	file, changed := j.changed(name)
	old := tallyOf(file.Before, was.covers)
	lines := texts(file.After)
	for _, line := range j.now[name].lines(true) {
		known := was[line]
		if changed && line < len(lines) {
			old[lines[line]]--
			known = old[lines[line]] >= 0
		}
		if !known {
			fresh[line] = true
		}
	}
	return fresh
}
