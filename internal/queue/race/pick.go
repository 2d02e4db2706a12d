package race

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/patch"
)

const maxDifferences = 10

// A change counts the lines that a diff adds and removes, as "file: +text". Spacing does not make two changes differ.
type change map[string]int

func readChange(diff string) (change, error) {
	lines := change{}
	if diff == "" {
		return lines, nil
	}
	err := patch.Read(diff, patch.WholeLines, func(line patch.Line) {
		// Binary data counts too, or any two changes to one image would be the same.
		counts := line.Kind == patch.Added || line.Kind == patch.Removed || line.Kind == patch.Data
		if !counts || line.Text == "" {
			return
		}
		if text := strings.Join(strings.Fields(line.Text[1:]), " "); text != "" {
			lines[strings.Trim(line.File.Label, `"`)+": "+line.Text[:1]+text]++
		}
	})
	return lines, err
}

// likeness is 1 for the same change, and 0 for two that share no line.
func (c change) likeness(other change) float64 {
	shared := 0
	all := 0
	for line, n := range c {
		shared += min(n, other[line])
		all += n
	}
	for _, n := range other {
		all += n
	}
	if all == 0 {
		return 1
	}
	return float64(shared) / float64(all-shared)
}

// without lists the lines that the other change lacks.
func (c change) without(other change) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c)), func(line string) bool { return other[line] >= c[line] })
}

// pick returns the best attempt. Of equals, it is the one that ended first.
func pick(way string, ended []*attempt) *attempt {
	return slices.MinFunc(ended, func(a, b *attempt) int {
		if order := cmp.Compare(a.rank(), b.rank()); order != 0 || !a.green() {
			return cmp.Or(order, cmp.Compare(a.failures(), b.failures()))
		}
		if order := cmp.Compare(b.evidence(), a.evidence()); order != 0 {
			return order
		}
		aVotes, aSupport := a.support(ended)
		bVotes, bSupport := b.support(ended)
		switch way {
		case Smallest:
			return cmp.Compare(a.lines(), b.lines())
		case Vote:
			return cmp.Or(cmp.Compare(bVotes, aVotes), cmp.Compare(bSupport, aSupport), cmp.Compare(a.lines(), b.lines()))
		default:
			return 0
		}
	})
}

// rank puts an interrupt above a stop: the race as a whole was then interrupted.
func (a *attempt) rank() int {
	order := []model.Outcome{model.Green, model.Paused, model.Interrupted, model.Stopped, model.Blocked, model.Error}
	return slices.Index(order, a.report.End.Reason.Outcome())
}

func (a *attempt) evidence() int { return a.report.Evidence().Level.Strength() }

// unbeatable reports whether a green has all the evidence that another could bring.
func (a *attempt) unbeatable() bool {
	return a.green() && (!a.report.HasTask() || a.report.TaskVerified() || a.report.Config.Guard.Evidence == config.EvidenceOff)
}

func (a *attempt) failures() int { return a.report.Open(a.report.Standing()).FailureCount() }

func (a *attempt) lines() (total int) {
	for _, file := range a.report.End.Changes {
		total += file.Added + file.Removed
	}
	return total
}

// support counts the green attempts with the same change, and adds up how like it all of them are.
func (a *attempt) support(all []*attempt) (votes int, likeness float64) {
	for _, other := range all {
		if !a.green() || !other.green() {
			continue
		}
		likeness += a.change.likeness(other.change)
		if maps.Equal(a.change, other.change) {
			votes++
		}
	}
	return votes, likeness
}

func (a *attempt) against(winner *attempt, all []*attempt) history.Attempt {
	reason := a.report.End.Reason
	told := history.Attempt{
		Run: a.report.ID, Agent: a.agent, Outcome: reason.Outcome(), Reason: reason, Rounds: a.report.Turns(), Lines: a.lines(), Usage: a.report.Usage(),
	}
	told.Votes, _ = a.support(all)
	if !a.green() {
		return told
	}
	for i, lines := range [][]string{a.change.without(winner.change), winner.change.without(a.change)} {
		for _, line := range lines[:min(len(lines), maxDifferences/2)] {
			told.Differs = append(told.Differs, []string{"only here, in ", "only the winner, in "}[i]+words.Line(line, 160))
		}
	}
	return told
}
