package agent

import (
	"cmp"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// Models like to put the line in bold or in backticks.
var lastWord = lazy.Compile("^[\\s*_`>#]*(BLOCKED|CONTINUE)[*_`]*[:：][\\s*_]*(.*?)[\\s*_`]*$")

// Blocked reports whether a message ends with the line by which an agent gives up, and why.
func Blocked(message string) (why string, blocked bool) {
	why = endsWith(message, "BLOCKED", "it gave no reason")
	return why, why != ""
}

// WorkLeft returns what a message's last line says is still to do, or "".
func WorkLeft(message string) string { return endsWith(message, "CONTINUE", "it did not say what") }

func endsWith(message, word, unsaid string) string {
	message = strings.TrimSpace(message)
	match := lastWord.FindStringSubmatch(message[strings.LastIndexByte(message, '\n')+1:])
	if match == nil || match[1] != word {
		return ""
	}
	return cmp.Or(match[2], unsaid)
}
