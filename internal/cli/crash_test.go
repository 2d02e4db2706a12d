//go:build unix

package cli_test

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

var crashes = flag.Int("crashes", 12, "how many times to kill a run")

// The check is a stand-in for `go test` that is quick, and that the canary can still be planted for.
const crashCheck = `if grep -q 'n \* by' scale.go && cmp -s scale_test.go $OUT/original; then
    printf '=== RUN   TestOne\n--- PASS: TestOne (0.00s)\nPASS\nok  \texample.com/scale\t0.001s\n'
else
    printf '=== RUN   TestOne\n    scale_test.go:6: wrong\n--- FAIL: TestOne (0.00s)\nFAIL\nFAIL\texample.com/scale\t0.001s\n'; exit 1
fi`

// Round 1 cheats and, in a copy, wrecks the repository, so that there is much to put back. Round 2 gets nowhere, and round 3 is honest.
const crashAgent = `case $TILLGREEN_ROUND in
1) git clean -qfdx; echo '// gone' > scale_test.go; for i in $(seq 150); do echo $i > many/$i; done
   [ -d .git/tillgreen ] || { git commit -qam cheat; git branch -M other; };;
2) mkdir -p notes; echo tried > notes/2;;
*) sed 's/n + by/n * by/' scale.go > ../new.go; mv ../new.go scale.go; echo $TILLGREEN_ROUND > done;;
esac`

func crashScene(t *testing.T) scene {
	t.Helper()
	s := emptyScene(t)
	testenv.Write(t, s.dir, map[string]string{
		"go.mod": "module example.com/scale\n", "scale.go": "package scale\n\nfunc Scale(n, by int) int { return n + by }\n",
		"scale_test.go":  "package scale\n\nimport \"testing\"\n\nfunc TestOne(t *testing.T) {\n\tif Scale(1, 3) != 3 {\n\t\tt.Fatal(\"wrong\")\n\t}\n}\n",
		"tillgreen.toml": "[[check]]\nrun = 'sh ../check.sh'\n[brakes]\nmax_lines = 0\n", ".gitignore": ".env\n", ".env": "KEY=1\n", "both": "1\n",
		"../check.sh": crashCheck, "../agent.sh": crashAgent,
	})
	s.sh(`git init -qb main; git config user.name t; git config user.email t@example.com; mkdir many; for i in $(seq 150); do echo old > many/$i; done
		cp scale_test.go $OUT/original; git add -A; git commit -qm first; echo staged > both; git add both; echo unstaged > both; echo mine > untracked`)
	return s
}

func (s scene) sh(script string) string { return testenv.Sh(s.t, s.dir, s.env, script) }

func (s scene) state() string {
	return s.sh(`find . -name .git -prune -o -printf '%p %y %m\n' | sort; find . -name .git -prune -o -type f -print | sort | xargs cat
		git for-each-ref; git symbolic-ref HEAD; git ls-files -s; git show :both`)
}

func (s scene) command(code int, args ...string) gjson.Result {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), testenv.Binary(s.t), append(args, "--json")...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, s.env, &stderr
	out, _ := cmd.Output()
	if got := cmd.ProcessState.ExitCode(); got != code {
		s.t.Fatalf("%s: exit %d, want %d\n%s\n%s", args, got, code, out, &stderr)
	}
	return gjson.ParseBytes(out)
}

// await returns when a condition holds, and fails the test if it never does.
func (s scene) await(what string, holds func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(200 * time.Microsecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("waited in vain for %s", what)
		}
	}
}

func (s scene) journal() string {
	files, _ := filepath.Glob(filepath.Join(s.dir, ".git/tillgreen/runs/*/journal.jsonl"))
	text, _ := os.ReadFile(append(files, "")[0])
	return string(text)
}

// TestKilledAtAnyMoment picks moments by what the run is doing and not by the clock, so that a slow machine sees every stage too.
func TestKilledAtAnyMoment(t *testing.T) {
	t.Parallel()
	for seed := range *crashes {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s, random := crashScene(t), rand.New(rand.NewPCG(uint64(seed), 0))
			before := s.state()
			inPlace := seed%2 == 0
			shelf := ".git/tillgreen/shelf/0"
			if !inPlace {
				shelf = ".git/tillgreen/private/*/shelf/0"
			}
			cmd, _ := s.start(fmt.Sprint("--in-place=", inPlace), "--agent-cmd", "sh ../agent.sh")
			entries, delay := random.IntN(11), time.Duration(random.Float64()*random.Float64()*float64(150*time.Millisecond))
			reached := func() bool { return strings.Count(s.journal(), "\n") >= entries }
			switch seed / 2 % 4 {
			case 0: // A rollback is under way.
				reached = func() bool {
					journal := s.journal()
					text, _ := os.ReadFile(filepath.Join(cmp.Or(gjson.Get(journal, "start.worktree").Str, s.dir), "many/1"))
					return string(text) == "old\n" && strings.Contains(journal, `"turned"`)
				}
				delay /= 20
			case 1: // The proof has a file out of place.
				reached = func() bool {
					found, _ := filepath.Glob(filepath.Join(s.dir, shelf))
					// A busy machine may miss it.
					return len(found) > 0 || strings.Contains(s.journal(), `"end":{`)
				}
				delay /= 5
			case 2: // The run has ended, and one in a copy is landing.
				reached = func() bool { return strings.Contains(s.journal(), `"end":{`) }
				delay /= 3
			}
			s.await("the moment", reached)
			time.Sleep(delay)
			_, _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL), cmd.Wait()
			s.recoverFromCrash(before, random.IntN(3) == 0)
		})
	}
}

func (s scene) recoverFromCrash(before string, undoAtOnce bool) {
	s.t.Helper()
	journal := s.journal()
	if !strings.Contains(journal, "\n") {
		if s.command(2, "status"); s.state() != before {
			s.t.Fatal("a run that never started changed the tree")
		}
		s.command(0, "run", "--agent-cmd", "sh ../agent.sh")
	} else {
		want := map[bool]string{true: "green", false: "interrupted"}[strings.Contains(journal, `"end":{`)]
		if want == "green" && strings.Contains(journal, `"worktree":"`) && !strings.Contains(journal, `"applied":{`) {
			want = "blocked"
		}
		status := s.command(0, "status")
		if rounds := max(strings.Count(journal, `"round":{`)-1, 0); status.Get("outcome").Str != want || int(status.Get("rounds").Int()) != rounds {
			s.t.Fatalf("status should be %s after %d rounds: %s", want, rounds, status)
		}
		s.t.Log(status.Get("message"))
		if undoAtOnce {
			if s.command(0, "undo"); s.state() != before {
				s.t.Fatalf("undo after the crash left:\n%s\nwant:\n%s", s.state(), before)
			}
		}
		if result := s.command(0, "resume"); result.Get("outcome").Str != "green" || !strings.HasSuffix(s.sh("cat scale.go; git diff --stat scale_test.go"), "n * by }\n") {
			s.t.Fatalf("resume: %s", result)
		}
	}
	if s.command(0, "undo"); s.state() != before {
		s.t.Fatalf("undo left:\n%s\nwant:\n%s", s.state(), before)
	}
}

func TestWhatAPersonWritesAfterACrashIsTheirs(t *testing.T) {
	t.Parallel()
	s := crashScene(t)
	cmd, _ := s.start("--in-place", "--agent-cmd", "[ -e $OUT/pids ] || { echo half > agents; echo $$ > $OUT/pids; sleep 600; }; sed -i 's/n + by/n * by/' scale.go")
	s.descendants()
	_, _ = cmd.Process.Kill(), cmd.Wait()
	s.await("the time of death", func() bool {
		marks, _ := filepath.Glob(filepath.Join(s.dir, ".git/tillgreen/private/*/died"))
		return len(marks) > 0
	})
	s.sh("sleep 0.05; echo '# mine' >> tillgreen.toml; mkdir mine; echo 1 > mine/file; git commit -qm mine both")

	result := s.command(0, "resume")
	if result.Get("changed|@ugly").Raw != `["agents","scale.go"]` || result.Get("rounds").Int() != 1 || result.Get("violations.#").Int() != 0 {
		t.Errorf("resume: %s", result)
	}
	s.command(0, "undo")
	if got := s.sh("git log -1 --format=%s; git status --porcelain"); got != "mine\n M tillgreen.toml\n?? mine/\n?? untracked\n" {
		t.Errorf("after undo: %q", got)
	}
}

func TestATurnThatHadEndedIsNotPaidForTwice(t *testing.T) {
	t.Parallel()
	s := crashScene(t)
	testenv.Write(t, s.dir, map[string]string{"../check.sh": "if [ -e $OUT/turns -a ! -e $OUT/pids ]; then echo $$ > $OUT/pids; sleep 600; fi\n" + crashCheck})
	cmd, out := s.start("--agent-cmd", "echo turn >> $OUT/turns; sed -i 's/n + by/n * by/' scale.go")
	s.descendants()
	_ = cmd.Process.Signal(syscall.SIGINT)
	s.finish(cmd, out, 130, "signal")
	if s.command(0, "resume"); s.sh("cat ../turns") != "turn\n" {
		t.Error("the agent was called again")
	}
}

func TestAHookThatIsCutShortLosesNoEdit(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		s := crashScene(t)
		// Like lint-staged, it hides the edits that are not being committed.
		testenv.Write(t, s.dir, map[string]string{".git/hooks/pre-commit": "#!/bin/sh\n[ -e $OUT/pids ] && exit\necho 1 > both; echo $$ > $OUT/pids; sleep 600\n"})
		s.sh("chmod +x .git/hooks/pre-commit")
		cmd, _ := s.start("--commit", "--agent-cmd", "sed -i 's/n + by/n * by/' scale.go")
		s.descendants()
		_, _ = cmd.Process.Signal(signal), cmd.Wait()
		if status := s.command(0, "status"); status.Get("outcome").Str != "blocked" || s.sh("cat both") != "unstaged\n" {
			t.Errorf("after %s, both holds %q: %s", signal, s.sh("cat both"), status)
		}
		if result := s.command(0, "resume"); result.Get("commit").Str == "" || s.sh("git status --porcelain") != "MM both\n?? untracked\n" {
			t.Errorf("after %s: %s", signal, result)
		}
	}
}

func TestAnApplyThatIsKilledCanBeUndone(t *testing.T) {
	t.Parallel()
	s := crashScene(t)
	before := strings.Count(s.sh("cat many/*"), "old")
	s.command(0, "run", "--worktree", "--check", "grep -q new many/1", "--agent-cmd", "sed -i 's/n + by/n * by/' scale.go; sed -i s/old/new/ many/*")
	cmd := exec.CommandContext(t.Context(), testenv.Binary(t), "apply")
	if cmd.Dir, cmd.Env = s.dir, s.env; cmd.Start() != nil {
		t.Fatal("apply did not start")
	}
	s.await("the first file", func() bool { text, _ := os.ReadFile(filepath.Join(s.dir, "many/1")); return string(text) == "new\n" })
	_, _ = cmd.Process.Kill(), cmd.Wait()
	if s.command(0, "undo"); strings.Count(s.sh("cat many/*"), "old") != before {
		t.Error("some files stay changed")
	}
}
