package words

import "strings"

// Ticks returns a run of at least so many backticks that text cannot close.
func Ticks(text string, least int) string {
	longest := least - 1
	run := 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}

// Fence sets text as a code block of Markdown, which nothing in the text can end.
func Fence(text string) string {
	ticks := Ticks(text, 3)
	return ticks + "\n" + strings.TrimRight(text, "\n") + "\n" + ticks
}
