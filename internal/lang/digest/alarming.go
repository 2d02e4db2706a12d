package digest

import "strings"

// A wordSet lays words end to end, a bit for each letter, so that one pass over a line looks for all of them (shift-and).
type wordSet struct {
	first, last uint64
	places      [256]uint64
}

var alarming = func() (words wordSet) {
	bit := uint64(1)
	for _, word := range []string{"error", "err!", "fail", "panic", "fatal", "exception", "assert", "not ok", "✗", "✖", "✘", "❌"} {
		words.first |= bit
		for i, upper := range []byte(strings.ToUpper(word)) {
			words.places[word[i]] |= bit
			words.places[upper] |= bit
			bit <<= 1
		}
		words.last |= bit >> 1
	}
	return words
}()

// isAlarming reports whether a line speaks of a failure. Every line of a log is asked, so a miss must be cheap.
func isAlarming(line string) bool {
	var matching, matched uint64
	for i := range len(line) {
		matching = (matching<<1 | alarming.first) & alarming.places[line[i]]
		matched |= matching
	}
	return matched&alarming.last != 0 && !containsAny(line, "INFO", "DEBUG") && saysAlarm(line) && !isChatter(line)
}

// saysAlarm tells an alarming word from a part of a name, as in "-Werror", "src/error.c" or "test_fails_early".
func saysAlarm(line string) bool {
	var matching uint64
	for i := range len(line) {
		matching = (matching<<1 | alarming.first) & alarming.places[line[i]]
		if matching&alarming.last != 0 && standsAlone(line, i) {
			return true
		}
	}
	return false
}

// standsAlone reports whether the word around a letter is neither joined to others nor counted as zero.
func standsAlone(line string, at int) bool {
	start := at
	for start > 0 && isLetter(line[start-1]) {
		start--
	}
	end := at + 1
	for end < len(line) && isLetter(line[end]) {
		end++
	}
	before := line[:start]
	after := line[end:]
	joinedBefore := hasAnySuffix(before, "-", "_", "/", `\`) && !hasAnySuffix(before, "--")
	joinedAfter := len(after) > 1 && strings.IndexByte(`-_/\.`, after[0]) >= 0 && isLetter(after[1])
	zero := before == "0 " || hasAnySuffix(before, " 0 ", "No ", "no ") || hasAnyPrefix(after, ": 0,", "=0") || after == ": 0"
	shouted := end-start > 3 && line[start:end] == strings.ToUpper(line[start:end]) && strings.HasPrefix(after, ":")
	return shouted || !joinedBefore && !joinedAfter && !zero && !hasInnerStem(line[start:end], at-start)
}

// hasInnerStem tells "testFailureCount" from "TypeError": another word follows the alarming one.
func hasInnerStem(word string, stemEnd int) bool {
	rest := word[stemEnd+1:]
	return rest != strings.ToLower(rest) && rest != strings.ToUpper(rest)
}

func isLetter(b byte) bool { return b|0x20 >= 'a' && b|0x20 <= 'z' }
