package codex

import (
	"fmt"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// longestArgument is below Linux's limit of 128 kB, and holds about 3,000 names.
const longestArgument = 100 << 10

// mention is $name or [$name](path). For either, the CLI adds that skill's instructions to the prompt.
var mention = lazy.Compile(`\$([\w:-]+)(?:\]\s*\(\s*(?:skill://)?(/[^)\n]*?)\s*\))?`)

// withoutMentionedSkills switches off, for this start, each skill that the prompt would call up.
// The CLI has no escape for a mention, and this way the text stays as it is.
// The skills given to it go first in the same list, since a start can have only one.
func withoutMentionedSkills(prompt string, skills ...table) ([]string, error) {
	seen := map[string]bool{"": true}
	for _, found := range mention.FindAllStringSubmatch(prompt, -1) {
		for i, selector := range []string{"name", "path"} {
			value := found[i+1]
			if !seen[value] {
				skills = append(skills, table{selector: value, "enabled": false})
			}
			seen[value] = true
		}
	}
	if len(skills) == 0 {
		return nil, nil
	}
	list := inline(skills)
	if len(list) > longestArgument {
		return nil, fmt.Errorf("the prompt has %d different $words, too many to keep it from taking them for skills; shorten the task, or use another agent", len(skills))
	}
	return override("skills.config", list), nil
}
