package tasks

import (
	"strings"
	"unicode"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

type state int

const (
	open state = iota
	done
	started
	otherMark
)

const (
	blank          = `[\t\p{Zs}\x{200b}\x{feff}]`
	markdownBullet = `(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)+`
	// otherBullet is what word processors and input methods put before a list's items.
	otherBullet = `(?:[-*+\p{Pd}•◦▪▫‣⁃∙·・●○■◆◇▸►▶➢➤→＊＋−①-⑳\x{f0a7}\x{f0b7}]|[(（]?\p{Nd}{1,9}[.)、．）]|[a-zA-Z][.)]|o\t)`
	ticks       = "xXｘＸ×✓✔✅√☑☒"
)

var (
	// Its groups: the indentation, a bullet of Markdown's or another, a mark in brackets or a box of one character, the rest.
	boxLine = lazy.Compile(`^(` + blank + `*)(?:(` + markdownBullet + `)|(` + otherBullet + `?)` + blank + `*)` + blank + `*` +
		`(?:\\?[\[［【〔](` + blank + `*(?:[` + ticks + `]|[^\pL\pN\]］】〕\\])?\x{fe0f}?` + blank + `*)\\?[\]］】〕]|([☐□⬜☑☒])\x{fe0f}?)(.*)$`)
	// boxAnywhere is looser: it finds an open box in a heading, a table or HTML too.
	boxAnywhere = lazy.Compile(`[\[［【〔]` + blank + `+\\?[\]］】〕]|^[^\pL]*(?:\[\]\s|[(（]` + blank + `+[)）])|☐|(?i)<input\b[^>]*checkbox` +
		`|^\s*[-*+] \[(?:[a-wyz]|to ?do|wip|open|pending|in.progress|blocked|skip(?:ped)?|deferred|cancell?ed)\] `)
	tickedInput = lazy.Compile(`(?i)<input\b[^>]*\schecked\b[^>]*>`)
	inlineCode  = lazy.Compile("`[^`]*`")
	digits      = lazy.Compile(`\d+`)
)

// A boxStart is a line that starts with a box.
type boxStart struct {
	state state
	mark  string
	// markStart and markEnd are offsets in the line, and tick is what replaces that part.
	markStart, markEnd int
	tick               string
	// bullet is the indentation and the bullet as Markdown needs them, and title what follows the box.
	bullet, title string
}

// parseBox is looser than GitHub, since people also write "[]", leave out spaces and paste other bullets.
func parseBox(line string) (boxStart, bool) {
	at := boxLine.FindStringSubmatchIndex(line)
	if at == nil {
		return boxStart{}, false
	}
	group := func(n int) string { return line[max(at[2*n], 0):max(at[2*n+1], 0)] }
	box := boxStart{markStart: at[8], markEnd: at[9], tick: "x", title: group(6)}
	if group(5) != "" {
		box = boxStart{markStart: at[10], markEnd: at[11], tick: "☑", title: group(6)}
	}
	box.mark = strings.TrimFunc(line[box.markStart:box.markEnd], func(r rune) bool { return isBlank(r) || r == '\ufe0f' })
	switch {
	case box.mark == "" || strings.ContainsAny(box.mark, "☐□⬜"):
		box.state = open
	case strings.ContainsAny(box.mark, ticks):
		box.state = done
	case strings.ContainsAny(box.mark, "-~/"):
		box.state = started
	default:
		box.state = otherMark
	}

	// Markdown lets only a list that starts at 1 follow a line of prose.
	bullet := digits.ReplaceAllStringFunc(group(2), func(number string) string { return strings.Repeat("0", len(number)-1) + "1" })
	if bullet == "" {
		bullet = "- "
	}
	box.bullet = plainIndent(group(1)) + bullet

	empty := box.markStart == box.markEnd
	bare := group(2) == "" && group(3) == ""
	switch {
	case strings.HasPrefix(box.title, "("): // a link
		return box, false
	case empty && box.title != "" && !isBlank([]rune(box.title)[0]): // []byte
		return box, false
	case bare && (empty || box.state == otherMark || strings.HasPrefix(box.title, ":")): // code, or a link's address
		return box, false
	}
	return box, true
}

// looksOpen reports whether a person might see an open box in a line of prose.
func looksOpen(line string) bool {
	return boxAnywhere.MatchString(tickedInput.ReplaceAllString(inlineCode.ReplaceAllString(line, "code"), ""))
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

func plainIndent(indent string) string {
	var plain strings.Builder
	for _, r := range indent {
		switch {
		case r == '\t':
			plain.WriteRune(r)
		case r == '\u3000':
			plain.WriteString("  ")
		case unicode.IsSpace(r):
			plain.WriteByte(' ')
		}
	}
	return plain.String()
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeftFunc(line, isBlank)) }
