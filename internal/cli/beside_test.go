//go:build unix

package cli_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

var besides = flag.Int("besides", 12, "how many runs a person works beside")

// sumOfTree names the files of the folder that it runs in.
const sumOfTree = `find . -name .git -prune -o -type f -print | sort | xargs grep -H '' | git hash-object --stdin`

// The first round wrecks all that it can reach, and is rolled back.
const besideAgent = `sleep 0.05; case $TILLGREEN_ROUND in
1) git stash -qu; git reset -q --hard HEAD~1; git clean -qfdx; git branch -m mine; rm -r mine; echo >> tillgreen.toml;;
*) echo good > value; grep -q fix CHANGELOG.md || echo '- the fix' >> CHANGELOG.md;;
esac`

// personsSteps are each given a number that no other step has. One that git refuses is refused in both projects.
var personsSteps = []string{
	`echo edit $N >> mine/a`,
	`echo new $N > mine/new$N`,
	`echo secret $N >> .env`,
	`f=$(ls mine | tail -1); mv mine/$f mine/renamed$N`,
	`git add mine; git commit -qm "Commit $N" -- mine`,
	`git add mine/a`,
	`git stash push -qum "Stash $N" -- mine`,
	`git switch -qc branch$N`,
	`git switch -q main`,
	`git tag tag$N; git config mine.key $N`,
	`(cd $OUT/mate; git pull -q; echo $N > mine/pulled$N; git add -A; git commit -qm "Mate $N"; git push -q); git pull -q --no-rebase --no-edit origin main`,
}

const personsState = `grep -r '' mine .env | sort; git status --porcelain -- mine; git symbolic-ref HEAD; git config mine.key || true
git for-each-ref --format='%(refname) %(tree) %(subject)'; git stash list --format='%T %s'; git log --all --format=%s | sort | sed 's/ of .*//; s/: [0-9a-f]* /: /'`

func besideScene(t *testing.T) scene {
	t.Helper()
	s := emptyScene(t)
	testenv.Write(t, s.dir, map[string]string{
		"value": "bad\n", "CHANGELOG.md": "- first\n", "mine/a": "a\n", "mine/b": "b\n", ".gitignore": ".env\n", ".env": "MODE=dev\n", "../agent.sh": besideAgent,
		"tillgreen.toml": "[[check]]\nrun = 'sh ../check.sh'\n", "../check.sh": "sleep 0.03; grep -q good value && " + sumOfTree + " >> $OUT/passed",
	})
	s.sh(`git config --global user.name t; git config --global user.email t@example.com; git init -qb main; git commit -q --allow-empty -m Empty
		git add -A; git commit -qm First; git clone -q --bare . $OUT/origin; git remote add origin ../origin; git clone -q $OUT/origin $OUT/mate
		echo uncommitted >> mine/b`)
	return s
}

// TestAPersonWorksBesideARun takes the same steps in a project with a run and in one without, and compares all that is the person's.
func TestAPersonWorksBesideARun(t *testing.T) {
	t.Parallel()
	for seed := range *besides {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 1))
			s := besideScene(t)
			control := besideScene(t)
			cmd, out := s.start("--agent-cmd", "sh ../agent.sh")
			var steps []string
			killAt := random.IntN(8)
			for n := range 8 {
				// Going by the journal, a slow machine sees every stage too.
				entries := n*3/2 + random.IntN(2)
				s.await("the next moment", func() bool {
					return strings.Count(s.journal(), "\n") >= entries || strings.Contains(s.journal(), `"end":{`) || seed%2 == 1 && n > killAt
				})
				time.Sleep(time.Duration(random.IntN(30)) * time.Millisecond)
				if seed%2 == 1 && n == killAt {
					_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
				}
				steps = append(steps, fmt.Sprintf("N=%d; { %s; } > /dev/null 2>&1 || true", n, personsSteps[random.IntN(len(personsSteps))]))
				s.sh(steps[n])
			}
			_ = cmd.Wait()
			result := gjson.Parse(out.String())
			if !result.Get("reason").Exists() {
				result = s.goOn()
			}
			s.expectLanded(result)
			control.sh(strings.Join(steps, "\n"))
			if got, want := s.sh(personsState), control.sh(personsState); got != want {
				t.Errorf("after:\n%s\nthe person has:\n%s\nand should have:\n%s", strings.Join(steps, "\n"), got, want)
			}
		})
	}
}

func (s scene) goOn() gjson.Result {
	args := "resume"
	if !strings.Contains(s.journal(), "\n") {
		args = "run --agent-cmd 'sh ../agent.sh'"
	}
	return gjson.Parse(s.sh("'" + testenv.Binary(s.t) + "' --json " + args + " 2> /dev/null || true"))
}

func (s scene) expectLanded(result gjson.Result) {
	s.t.Helper()
	if changed := result.Get("changed|@ugly").Raw; changed != `["CHANGELOG.md","value"]` {
		s.t.Fatalf("the agent is said to have changed %s: %s", changed, result)
	}
	switch result.Get("reason").Str {
	case "all_green":
		store := filepath.Join(s.dir, ".git/tillgreen/snapshots.git")
		s.sh(fmt.Sprintf(`mkdir $OUT/proved; cd $OUT/proved
			for part in tree ignored; do GIT_INDEX_FILE=$OUT/index-$part git --git-dir '%s' --work-tree . read-tree -u --reset %s:$part; done
			grep -qxF "$(%s)" $OUT/passed`, store, result.Get("proved_tree").Str, sumOfTree))
	case "not_landed":
		if s.sh("cat value") != "bad\n" || !strings.Contains(result.Get("message").Str, "you are now on") {
			s.t.Errorf("no switch explains this, or a part has landed: %s", result)
		}
		s.command(0, "apply")
	default:
		s.t.Fatalf("the run has ended so: %s", result)
	}
	if got := s.sh("cat value CHANGELOG.md"); got != "good\n- first\n- the fix\n" {
		s.t.Errorf("the tree holds %q: %s", got, result)
	}
}
