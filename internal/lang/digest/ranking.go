package digest

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// A line's score is its weight as a clue, or what it gets from a clue nearby, whichever is more. The log's end is a clue too.
const (
	// excerptBytes leaves room for a heading within the default limit of the feedback.
	excerptBytes = defaultFeedbackBytes - 600

	verdictWeight   = 1.4
	alarmWeight     = 1.0
	mentionWeight   = 0.6
	complaintWeight = 0.5
	cautionWeight   = 0.2
	endWeight       = 1.2

	// A line needs leastScore to be quoted, or leastBlindScore if the last verdictLines lines hold no alarm.
	leastScore      = 0.3
	leastBlindScore = 0.02
	verdictLines    = 60

	// The last lastLines lines, but for chatter, come before all others.
	lastLines = 10

	// Of a clue's weight, these shares pass from each line to the next below it, to the next above it, and up from the end.
	fadeDown = 0.92
	fadeUp   = 0.8
	fadeEnd  = 0.96
	// A stack trace belongs to the error above it, and fades more slowly.
	fadeFrame = 0.98

	// routineCount lines that start alike are a program's routine, and so are the copies of a line after the first freshCopies.
	routineCount = 12
	freshCopies  = 3

	// Routine and chatter keep these shares of their scores.
	routineShare = 0.6
	chatterShare = 0.2

	// A clue far from the end keeps earlyShare of its weight. At halfwayLines from the end it has lost half of the rest.
	earlyShare   = 0.5
	halfwayLines = 100
)

// rated is a line with what the ranking knows of it.
type rated struct {
	keptLine

	tone tone
	// weight is the line's own as a clue, and share the part of its score that it keeps.
	weight, share float64
	score         float64
}

// bestLines quotes the lines that best explain a failure, in at most size bytes once they are indented. It leaves out those for which told holds.
func bestLines(lines []keptLine, count, size int, told func(keptLine) bool) string {
	const margin = len("  \n")
	gap := len(leftOut(count)) + margin
	size -= gap
	taken := map[int]bool{-1: true, count: true}
	var chosen []keptLine
	for _, line := range ranked(lines) {
		line.text = shorten(line.text, excerptLine)
		// A line splits a gap in two, unless it lies at the gap's edge.
		cost := len(line.text) + margin + gap
		for _, neighbour := range []int{line.number - 1, line.number + 1} {
			if taken[neighbour] {
				cost -= gap
			}
		}
		if cost <= size && !told(line) {
			size -= cost
			taken[line.number] = true
			chosen = append(chosen, line)
		}
	}
	if len(chosen) == 0 {
		return ""
	}
	// A short line takes less room than the mark that would stand for it.
	for _, line := range lines {
		if !taken[line.number] && taken[line.number-1] && taken[line.number+1] && len(line.text) <= len(leftOut(1)) {
			chosen = append(chosen, line)
		}
	}
	slices.SortFunc(chosen, func(a, b keptLine) int { return a.number - b.number })
	return quoteLines(chosen, count)
}

// ranked returns the lines that are worth quoting, the best first.
func ranked(lines []keptLine) []keptLine {
	all := rate(lines)
	spread(all)
	least := leastScore
	// With no clear verdict near the end, the cause may be in any line.
	if !slices.ContainsFunc(all[max(len(all)-verdictLines, 0):], func(r rated) bool { return r.tone >= alarm }) {
		least = leastBlindScore
	}
	slices.SortFunc(all, func(a, b rated) int { return cmp.Or(cmp.Compare(b.score, a.score), b.number-a.number) })
	var best []keptLine
	for _, line := range all {
		if line.score >= least {
			best = append(best, line.keptLine)
		}
	}
	return best
}

// rate judges each line by itself, and by how many others are like it.
func rate(lines []keptLine) []rated {
	starts := map[uint64]int{}
	shapes := map[uint64]int{}
	for _, line := range lines {
		starts[startOf(line.text)]++
		shapes[shapeOf(line.text)]++
	}
	traced := isTraced(lines)
	all := make([]rated, len(lines))
	seen := map[uint64]int{}
	for i, line := range lines {
		r := rated{keptLine: line, tone: toneOf(shorten(line.text, excerptLine)), share: 1}
		if traced && strings.HasPrefix(line.text, "+") {
			r.tone = chatter
		}
		switch r.tone {
		case verdict:
			r.weight = verdictWeight
		case alarm:
			r.weight = alarmWeight
		case mention:
			r.weight = mentionWeight
		case complaint:
			r.weight = complaintWeight
		case caution:
			r.weight = cautionWeight
		case chatter:
			r.share = chatterShare
		case epilogue, neutral, frame:
		}
		if r.tone < alarm && r.tone != frame && starts[startOf(line.text)] >= routineCount {
			r.share *= routineShare
			r.weight *= routineShare
		}
		shape := shapeOf(line.text)
		seen[shape]++
		if seen[shape] > freshCopies && seen[shape] < shapes[shape] {
			r.share *= routineShare
			r.weight *= chatterShare
		}
		all[i] = r
	}
	return all
}

// isTraced reports whether lines that start with a plus are the commands of a shell under "set -x". In a diff, others would start with a minus.
func isTraced(lines []keptLine) bool {
	var added, removed int
	for _, line := range lines {
		switch {
		case strings.HasPrefix(line.text, "+"):
			added++
		case hasAnyPrefix(line.text, "@@ ", "--- a/"):
			return false
		case strings.HasPrefix(line.text, "-") && !strings.HasPrefix(line.text, "--"):
			removed++
		}
	}
	return added >= routineCount*(removed+1)
}

// startOf is the shape of a line's first word.
func startOf(line string) uint64 {
	word, _, _ := strings.Cut(withoutLabels(line), " ")
	return shapeOf(word)
}

// spread scores the lines. What follows an error explains it more often than what precedes it.
func spread(all []rated) {
	var fromBelow, distance float64
	fromEnd := endWeight
	for i := range slices.Backward(all) {
		line := &all[i]
		if i+1 < len(all) && all[i+1].number > line.number+1 {
			fromBelow = 0
		}
		line.weight *= earlyShare + (1-earlyShare)*halfwayLines/(halfwayLines+distance)
		fromBelow = max(fromBelow*fadeUp, line.weight)
		line.score = max(fromBelow, fromEnd)
		// Routine takes the end's place only slowly, so that clean-up cannot push a cause out of reach.
		fromEnd *= math.Pow(fadeEnd, line.share)
		distance += line.share
	}
	fromAbove := 0.0
	for i := range all {
		line := &all[i]
		if i > 0 && all[i-1].number < line.number-1 {
			fromAbove = 0
		}
		fade := fadeDown
		if line.tone == frame {
			fade = fadeFrame
		}
		fromAbove = max(fromAbove*fade, line.weight)
		line.score = max(line.score, fromAbove) * line.share
	}
	for i := max(len(all)-lastLines, 0); i < len(all); i++ {
		if all[i].tone != chatter {
			all[i].score = endWeight
		}
	}
}

// shrink cuts an excerpt down to a size, by the same ranking that chose it.
func shrink(text string, size int) string {
	if len(indented(text)) <= size {
		return text
	}
	lines, count := splitQuoted(text)
	return bestLines(lines, count, size, func(keptLine) bool { return false })
}
