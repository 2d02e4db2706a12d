package tasks

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxOrdered bounds the tasks that have an order, since each of one stage waits for each of the stage before.
const maxOrdered = 2000

func refuseTooMany(name string, entries []*entry) error {
	if len(entries) > maxOrdered {
		return fmt.Errorf("%s has %d open tasks, and the limit for a file with an order is %d; split it", name, len(entries), maxOrdered)
	}
	return nil
}

// last is the entry whose rank and stage count for a unit, since it can start only when all of its entries could.
func (u *unit) last() *entry {
	return slices.MaxFunc(u.entries, func(a, b *entry) int { return cmp.Or(a.rank-b.rank, a.stage-b.stage) })
}

// runningOrder sorts units so that each comes after those that it waits for, and notes which those are.
func runningOrder(units []*unit) ([]*unit, error) {
	slices.SortStableFunc(units, func(a, b *unit) int { return a.last().rank - b.last().rank })
	for _, u := range units {
		for _, e := range u.entries {
			for _, need := range e.needs {
				if need.unit != u {
					u.after = append(u.after, need.unit)
				}
			}
		}
	}
	if err := refuseCircle(units); err != nil {
		return nil, err
	}
	var sorted []*unit
	placed := map[*unit]bool{}
	var place func(u *unit)
	place = func(u *unit) {
		if placed[u] {
			return
		}
		placed[u] = true
		for _, earlier := range u.after {
			place(earlier)
		}
		sorted = append(sorted, u)
	}
	for _, u := range units {
		place(u)
	}
	chainStages(sorted)
	return sorted, nil
}

func chainStages(units []*unit) {
	var before, current []*unit
	for _, u := range units {
		stage := u.last().stage
		if stage == 0 {
			continue
		}
		if len(current) > 0 && current[0].last().stage != stage {
			before = current
			current = nil
		}
		u.after = append(u.after, before...)
		current = append(current, u)
	}
}

func refuseCircle(units []*unit) error {
	index := map[*unit]int{}
	for i, u := range units {
		index[u] = i
	}
	edges := make([][]int, len(units))
	for i, u := range units {
		for _, earlier := range u.after {
			edges[i] = append(edges[i], index[earlier])
		}
	}
	circle := findCircle(edges)
	if circle == nil {
		return nil
	}
	var names []string
	for _, i := range circle {
		first := units[i].entries[0]
		names = append(names, strconv.Quote(cmp.Or(first.label, first.title())))
	}
	return fmt.Errorf("%s: the dependencies go in a circle: %s; remove one of these", units[circle[0]].entries[0].place, strings.Join(names, " after "))
}
