package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

var (
	// A step is its commands, perhaps their output, and perhaps a sentence that gives an exit code other than 0.
	tutorialStep = regexp.MustCompile("(?s)(```sh\n(.*?)```\n(?:\n```text\n(.*?)```\n)?)(?:\nThe command exits (\\d+))?")
	// These differ from run to run: times of day, the ids of runs, and commits.
	varying = regexp.MustCompile(`\d\d:\d\d:\d\d|\d{8}-\d{6}-[0-9a-f]{4}|\b[0-9a-f]{12}\b`)
)

func readPage(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// isExcerpt checks that the shown lines were printed, with nothing between them but where … stands.
func isExcerpt(shown, printed string) error {
	pattern := regexp.QuoteMeta(varying.ReplaceAllString(shown, "#"))
	pattern = regexp.MustCompile(`(?m)^…\n`).ReplaceAllString(pattern, `(?:.*\n)*`)
	pattern = strings.ReplaceAll(pattern, "…", ".*")
	if !regexp.MustCompile("(?m)^" + pattern).MatchString(varying.ReplaceAllString(printed, "#")) {
		return fmt.Errorf("the manual shows\n%s\nbut the output is\n%s", shown, printed)
	}
	return nil
}

func TestTheTutorialPrintsWhatItShows(t *testing.T) {
	t.Parallel()
	page := readPage(t, "docs/tutorial.md")
	steps := tutorialStep.FindAllStringSubmatch(page, -1)
	env := testenv.New(t)
	if err := os.Symlink(testenv.Binary(t), filepath.Join(proc.Getenv(env, "PATH"), "tillgreen")); err != nil {
		t.Fatal(err)
	}
	clone := t.TempDir()
	if err := os.CopyFS(filepath.Join(clone, "examples"), os.DirFS(filepath.Join(testenv.Root(), "examples"))); err != nil {
		t.Fatal(err)
	}

	// One shell runs all steps, as the reader's does. A step that should exit 0 must do so in each of its commands.
	const end = "\n-- the step's exit code: "
	script := []string{"git config --global user.name Reader; git config --global user.email reader@example.com"}
	for _, step := range steps {
		mode := "set -e\n"
		if step[4] != "" {
			mode = "set +e\n"
		}
		script = append(script, mode+step[2]+`echo "`+end+`$?"`)
	}
	transcript := testenv.Sh(t, clone, env, strings.Join(script, "\n"))

	rest := transcript
	blocks := 0
	for _, step := range steps {
		var printed, code string
		printed, rest, _ = strings.Cut(rest, end)
		code, rest, _ = strings.Cut(rest, "\n")
		if want := cmp.Or(step[4], "0"); code != want {
			t.Errorf("%sexited %s, not %s:\n%s", step[2], code, want, printed)
		}
		if err := isExcerpt(step[3], printed); err != nil {
			t.Error(err)
		}
		blocks += strings.Count(step[1], "```")
	}
	if blocks == 0 || blocks != strings.Count(page, "```") {
		t.Error("the tutorial has a block that is neither a step's commands nor their output")
	}
	eachPage(t, "(?s)From the tutorial.*?```text\n(.*?)```", func(_, shown string) error {
		return isExcerpt(shown, transcript)
	})
}

func TestTheChineseReadmeFollowsTheTutorial(t *testing.T) {
	rest := readPage(t, "README.zh-CN.md")
	for _, step := range tutorialStep.FindAllStringSubmatch(readPage(t, "docs/tutorial.md"), -1) {
		var found bool
		if _, rest, found = strings.Cut(rest, step[1]); !found {
			t.Fatalf("README.zh-CN.md lacks this step, or has it out of order:\n%s", step[1])
		}
	}
}
