package tasks

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

const (
	// maxNamed is far more phrases than a task has.
	maxNamed = 50

	anyLabel  = `(?:T-?)?\d+(?:\.\d+)*[a-z]?\b`
	labelList = `(?:(?:\s*(?:[,&+/–-]|and|to|through)\s*)+(?:[Tt]asks?\s+)?` + anyLabel + `)*`
)

var (
	inParallel = lazy.Compile(`^\S+\s+(?:\[[\w -]+\]\s*)*(?:\[P\]|\(P\))|\[P\]$`)
	// "After 3 failures" names no task, so the weaker words need "task" or a T.
	dependsOn = lazy.Compile(`(?i:depends(?: on)?|dependenc(?:y|ies)[*_]*:|blocked by)[*_:\s]+(?:[Tt]asks?\s+)?(` + anyLabel + labelList + `)` +
		`|(?i:after|requires|needs)[*_:\s]+((?:[Tt]asks?\s+|T-?)\d+(?:\.\d+)*[a-z]?\b` + labelList + `)`)
	labelOrRange = lazy.Compile(`(` + anyLabel + `)(?:\s*(?:[–-]|to|through)\s*(` + anyLabel + `))?`)
)

// lineage returns a box and the parents whose step it is.
func (c *checklist) lineage(b *box) []*box {
	var all []*box
	for ; b != nil; b = c.parent[b] {
		all = append(all, b)
	}
	return all
}

// findDependencies reads "depends on T012, T013". A number that no open task has is done, or means something else.
func (c *checklist) findDependencies() {
	byLabel := map[string][]int{}
	byBox := map[*box]*entry{}
	for i, e := range c.entries {
		byBox[e.box] = e
		for _, b := range c.lineage(e.box) {
			byLabel[b.label] = append(byLabel[b.label], i)
		}
	}
	for i, e := range c.entries {
		for _, parent := range c.lineage(e.box)[1:] {
			if byBox[parent] != nil {
				e.needs = append(e.needs, byBox[parent])
			}
		}
		needed := make([]bool, len(c.entries))
		for _, phrase := range dependsOn.FindAllStringSubmatch(e.own, maxNamed) {
			for _, named := range labelOrRange.FindAllStringSubmatch(phrase[1]+phrase[2], maxOrdered) {
				for _, j := range indexesOf(named[1], named[2], byLabel, i) {
					needed[j] = true
				}
			}
		}
		for j, other := range c.entries {
			if needed[j] && !slices.Contains(c.lineage(other.box), e.box) {
				e.needs = append(e.needs, other)
			}
		}
	}
}

// indexesOf finds the entries with a label, or those from one label to another, as the entry at self means them.
func indexesOf(from, to string, byLabel map[string][]int, self int) []int {
	found := byLabel[from]
	if to != "" {
		found = slices.Concat(found, byLabel[to])
	}
	if len(found) == 0 {
		return nil
	}
	// Numbers may start again in each section, and a step may name its own parent. Then only earlier ones are meant.
	if found[0] <= self {
		found = slices.DeleteFunc(slices.Clone(found), func(j int) bool { return j >= self })
	}
	if to == "" || len(found) == 0 {
		return found
	}
	var between []int
	for j := slices.Min(found); j <= slices.Max(found); j++ {
		between = append(between, j)
	}
	return between
}

// findStages gives each entry a stage of its own, but for neighbours that are marked [P] and the tasks of one wave.
func (c *checklist) findStages() {
	waves := c.waves()
	lastWave := 0
	for i, e := range c.entries {
		e.stage = i + 1
		wave, named := c.waveOf(e.box, waves)
		var before *entry
		if i > 0 {
			before = c.entries[i-1]
		}
		if named != nil {
			lastWave = max(lastWave, wave)
			e.rank = 2 * wave
			e.stage = -wave
			// A wave that names a parent says nothing of the order of its steps.
			if named != e.box && before != nil && slices.Contains(c.lineage(before.box), named) {
				e.needs = append(e.needs, before)
			}
			continue
		}
		// A task that is in no wave, such as a checkpoint, follows all that are listed above it.
		e.rank = 2*lastWave + 1
		if before != nil && before.stage > 0 && before.group == e.group && before.isParallel() && e.isParallel() {
			e.stage = before.stage
		}
	}
}

func (e *entry) isParallel() bool {
	return len(e.unit.entries) == 1 && inParallel.MatchString(e.box.heading())
}

// waveOf returns a box's wave, and the box by whose label the wave names it.
func (c *checklist) waveOf(b *box, waves map[string]int) (int, *box) {
	for _, named := range c.lineage(b) {
		if wave := waves[named.label]; wave > 0 && named.label != "" {
			return wave, named
		}
	}
	return 0, nil
}

// waves reads Kiro's graph, {"waves": [{"tasks": ["1.1"]}]}, and returns each label's wave, from 1.
func (c *checklist) waves() map[string]int {
	waves := map[string]int{}
	for _, fence := range c.fences {
		if !strings.Contains(fence.text, `"waves"`) {
			continue
		}
		if !gjson.Valid(fence.text) {
			c.passed[fence.line] = PassedOver{Place: c.place(fence.line), Why: "these waves are not valid JSON, so the tasks keep the file's order"}
			continue
		}
		for i, wave := range gjson.Get(fence.text, "waves.#.tasks").Array() {
			for _, label := range wave.Array() {
				waves[labelOf(label)] = i + 1
			}
		}
	}
	return waves
}

// labelOf keeps a number as it is written, since 1.10 is not 1.1.
func labelOf(value gjson.Result) string {
	if value.Type == gjson.Number {
		return value.Raw
	}
	return strings.TrimSpace(value.Str)
}
