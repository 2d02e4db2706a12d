package forge

import (
	"errors"
	"strconv"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// Reference is how a person has named an issue or a pull request. The zero value names none.
type Reference struct {
	Number int
	// host and name, which is OWNER/REPO, are empty unless it was a URL.
	host, name string
}

var referenceForms = lazy.Compile(`^(?:#?(\d{1,9})|https?://(?:www\.)?([^/@\s]+)/([\w.-]+/[\w.-]+)/(?:issues|pull)/(\d{1,9})(?:[/?#]\S*)?)$`)

// Set reads N, #N or a URL.
func (r *Reference) Set(text string) error {
	if r.Number != 0 {
		return errors.New("a run takes only one")
	}
	parts := referenceForms.FindStringSubmatch(strings.TrimSpace(text))
	if parts != nil {
		r.Number, _ = strconv.Atoi(parts[1] + parts[4]) // The pattern admits only digits.
		r.host = strings.ToLower(parts[2])
		r.name = parts[3]
	}
	if r.Number == 0 {
		return errors.New("give its number, such as 12, or its URL")
	}
	return nil
}
