package check

import (
	"os"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/digest"
	"github.com/tillgreen/tillgreen/internal/model"
)

// SaveFailures writes the whole list of failures, to which feedback points when it leaves some out.
func SaveFailures(path string, checks model.Checks, reword func(string) string) error {
	var text strings.Builder
	if err := digest.WriteAll(&text, checks); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(reword(text.String())), 0o600)
}
