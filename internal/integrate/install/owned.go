package install

import (
	"errors"
	"io/fs"
	"strings"
)

// ownMark stands in each Markdown file that is ours.
const ownMark = "<!-- Written by tillgreen, which may replace or remove this file. To keep your own version, delete this line. -->"

// ErrForeign means that the user has a file of their own where one of ours would go.
var ErrForeign = errors.New("tillgreen did not write this file; move it away, and try again")

// Write plans a file that is ours as a whole. Its text holds mark, by which it is known again.
func (p *Plan) Write(path string, mode fs.FileMode, mark, text string) error {
	return p.Edit(path, mode, func(old Text) (Text, error) {
		if old.Exists && !strings.Contains(old.Body, mark) {
			return old, ErrForeign
		}
		return Text{Body: text, Exists: true}, nil
	})
}

// Delete plans to remove a file, if it holds mark.
func (p *Plan) Delete(path, mark string) error {
	return p.Edit(path, 0, func(old Text) (Text, error) {
		if strings.Contains(old.Body, mark) {
			return Text{}, nil
		}
		return old, nil
	})
}
