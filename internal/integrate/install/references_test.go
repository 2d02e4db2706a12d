package install

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

// Nothing is published under the module's path, or under tillgreen's name in a registry. Whoever took such a name would get the reader's key.
var unvouched = regexp.MustCompile(`tillgreen/tillgreen\b|(npx|uvx|pipx?|npm|brew|cargo|docker) (\S+ ){0,2}tillgreen\b|@latest\b`)

var (
	uses   = regexp.MustCompile(`uses: ([\w.-]+/\S+)`)
	pinned = regexp.MustCompile(`^\./|@[0-9a-f]{40}$`)
)

func TestWhatWeShipNamesOnlyWhatWeCanVouchFor(t *testing.T) {
	for _, pattern := range []string{
		"README*.md", "docs/*.md", "docs/*/*.md", "action.yml", "action/*.sh", "action/*/action.yml", ".claude-plugin/*", "plugin/*/*", "internal/integrate/install/*.tmpl", "internal/integrate/install/claude/*", "internal/config/*.tmpl",
	} {
		files, _ := filepath.Glob(filepath.Join(testenv.Root(), pattern))
		if len(files) == 0 {
			t.Errorf("%s matches no file", pattern)
		}
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			if found := unvouched.Find(text); found != nil {
				t.Errorf("%s names %s", file, found)
			}
			for _, step := range uses.FindAllSubmatch(text, -1) {
				if !pinned.Match(step[1]) {
					t.Errorf("%s: %s is not pinned to a commit", file, step[1])
				}
			}
		}
	}
}
