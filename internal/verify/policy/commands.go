package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

// MayRun returns nil if every command in a shell command line is permitted.
// Where there are rules, a command that cannot be known without running it is refused.
func (r Rules) MayRun(line string) error { return r.judge(line, possible) }

// Breach returns an error if a command line that has run certainly broke the rules. It is kinder than MayRun:
// doubt counts for the agent, and the read-only commands that agent programs run unasked need no entry.
func (r Rules) Breach(line string) error { return r.judge(line, certain) }

// Permit answers an agent program that asks before it runs a command line.
// Such programs search through the shell, so commands that only read need no entry. What may be a denied one is refused.
func (r Rules) Permit(line string) error {
	if err := r.Breach(line); err != nil {
		return err
	}
	return Rules{Deny: r.Deny, Checks: r.Checks}.MayRun(line)
}

// AllowedPrefixes lists how the permitted commands begin, for an agent program's own permission system.
// It is nil if any command may run.
func (r Rules) AllowedPrefixes() []string {
	if len(r.Commands) == 0 {
		return nil
	}
	var prefixes []string
	for _, entry := range slices.Concat(r.Commands, r.Checks) {
		prefixes = append(prefixes, shell.Chain(withoutStar(entry))...)
		for _, step := range steps(withoutStar(entry)) {
			if step.call != nil && !step.transparent {
				prefixes = append(prefixes, shell.Join(step.call.Texts()...))
			}
		}
	}
	slices.Sort(prefixes)
	return slices.Compact(prefixes)
}

// DeniedPrefixes is the like for Deny. It leaves out an entry that would stop a check.
func (r Rules) DeniedPrefixes() []string {
	var prefixes []string
	checks := calls(r.Checks)
	for _, entry := range r.Deny {
		if !slices.ContainsFunc(checks, func(check shell.Call) bool { return matches(entry, check) != ruledOut }) {
			prefixes = append(prefixes, withoutStar(entry))
		}
	}
	return prefixes
}

// certainty says how sure it is that something holds. An expansion leaves it open.
type certainty int

const (
	ruledOut certainty = iota
	possible
	certain
)

// judge returns the first objection that is at least as sure as the threshold.
func (r Rules) judge(line string, threshold certainty) error {
	if len(r.Commands) == 0 && len(r.Deny) == 0 || slices.Contains(r.Checks, line) {
		return nil
	}
	checks := calls(r.Checks)
	allowed := calls(r.Commands)
	for _, step := range steps(line) {
		// A check is exempt, but one such as "make" does not lift a rule against "make deploy".
		asChecks := slices.DeleteFunc(slices.Clone(checks), func(check shell.Call) bool { return begins(step.call, check) != certain })
		for _, entry := range r.Deny {
			exempt := slices.ContainsFunc(asChecks, func(check shell.Call) bool { return matches(entry, check) != ruledOut })
			if sure := matches(entry, step.call); sure >= threshold && !exempt {
				return denied(step, entry, sure)
			}
		}
		switch {
		case len(asChecks) > 0:
		case step.doubt != "" && threshold == possible:
			return fmt.Errorf("`%s` cannot be checked against the rules on commands: %s", step.text, step.doubt)
		case step.doubt == "" && len(r.Commands) > 0 && unlisted(step, slices.Concat(allowed, checks), threshold):
			return fmt.Errorf("`%s` is not among the commands that may run (guard.commands: %s)", step.text, strings.Join(r.Commands, ", "))
		}
	}
	return nil
}

func denied(step step, entry string, sure certainty) error {
	if sure == certain {
		return fmt.Errorf("`%s` is denied (guard.deny_commands: %s)", step.text, entry)
	}
	return fmt.Errorf("`%s` might be a denied command (guard.deny_commands: %s); write it out plainly", step.text, entry)
}

func unlisted(step step, allowed []shell.Call, threshold certainty) bool {
	if step.transparent || slices.Contains(harmless, step.call[0].Text) || threshold == certain && readOnly(step.call) {
		return false
	}
	return !slices.ContainsFunc(allowed, func(entry shell.Call) bool {
		sure := begins(step.call, entry)
		return sure == certain || sure == possible && threshold == certain
	})
}

// calls lists the simple commands in the entries of a list.
func calls(entries []string) []shell.Call {
	var found []shell.Call
	for _, entry := range entries {
		for _, step := range steps(withoutStar(entry)) {
			if step.call != nil {
				found = append(found, step.call)
			}
		}
	}
	return found
}

// withoutStar accepts the habit of writing "git push *". Further arguments always match.
func withoutStar(entry string) string { return strings.TrimSuffix(strings.TrimSpace(entry), " *") }

// begins says whether a call starts with the entry's words.
func begins(call, entry shell.Call) certainty {
	if call == nil || call.Program() != entry.Program() {
		return ruledOut
	}
	for i := 1; i < len(entry); i++ {
		switch {
		case i < len(call) && call[i].Text == entry[i].Text:
		case i < len(call) && call[i].Dynamic:
			return possible
		default:
			return ruledOut
		}
	}
	return certain
}

// matches says whether a call has the entry's program, its operands in front, and its flags anywhere.
func matches(entry string, call shell.Call) certainty {
	words := strings.Fields(withoutStar(entry))
	if parsed, _ := shell.Calls(withoutStar(entry)); len(parsed) == 1 {
		words = parsed[0].Texts()
	}
	if call == nil || len(words) == 0 || path.Base(words[0]) != call.Program() {
		return ruledOut
	}
	sure := certain
	var operands []string
	for i := 1; i < len(words); i++ {
		if isFlag(words[i]) || takesValue(call.Program(), words[i-1]) {
			sure = min(sure, holds(call[1:], words[i]))
		} else {
			operands = append(operands, words[i])
		}
	}
	return min(sure, leads(call.Program(), call[1:], operands))
}

func holds(args []shell.Word, text string) certainty {
	sure := ruledOut
	for _, arg := range args {
		if arg.Text == text || strings.HasPrefix(arg.Text, text+"=") {
			return certain
		}
		if arg.Dynamic {
			sure = possible
		}
	}
	return sure
}

// leads says whether the first operands among args are these.
func leads(program string, args []shell.Word, operands []string) certainty {
	switch {
	case len(operands) == 0:
		return certain
	case len(args) == 0:
		return ruledOut
	case args[0].Text == operands[0]:
		return leads(program, args[1:], operands[1:])
	case takesValue(program, args[0].Text):
		return leads(program, args[min(2, len(args)):], operands)
	case isFlag(args[0].Text):
		sure := leads(program, args[1:], operands)
		// The next word may be the value of a flag that we do not know.
		if sure == ruledOut && len(args) > 2 && !isFlag(args[1].Text) && !strings.Contains(args[0].Text, "=") {
			return min(possible, leads(program, args[2:], operands))
		}
		return sure
	case args[0].Dynamic:
		return possible
	default:
		return ruledOut
	}
}

func isFlag(word string) bool { return len(word) > 1 && (word[0] == '-' || word[0] == '+') }
