//go:build unix

package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

// tapCheck has a test for each file in src, which passes if the file says "good".
const tapCheck = `echo 'TAP version 13'; n=0 code=0
for file in src/*; do
    n=$((n + 1)); read -r value < $file
    if [ "$value" = good ]; then echo "ok $n - ${file#src/}"; else echo "not ok $n - ${file#src/}"; code=1; fi
done
echo "1..$n"; exit $code`

// moduleAgent fixes the one module that its prompt names, and notes that it was asked.
const moduleAgent = `m=$(sed -n 's/^Fix the failures in .*\(m[0-9][0-9]\), by.*/\1/p'); echo $m >> "$ASKED"; eval "$PAUSE"
if [ -d src ]; then echo good > src/$m; else sed 's/n + 2/n * 2/' $m/m.go > $m/new; mv $m/new $m/m.go; fi`

// brokenModules makes a repository of n modules whose tests fail: files under a shell script, or else Go packages.
func brokenModules(tb testing.TB, n int, inGo bool, pause string) (dir string, env []string) {
	tb.Helper()
	dir = filepath.Join(tb.TempDir(), "project")
	env = append(testenv.New(tb), "ASKED="+dir+"/../asked", "PAUSE="+pause)
	files := map[string]string{"tests/run.sh": tapCheck, "tillgreen.toml": "[[check]]\nname = 'test'\nrun = 'sh tests/run.sh'\n"}
	if inGo {
		files = map[string]string{"go.mod": "module example.com/many\n\ngo 1.21\n", "tillgreen.toml": "[[check]]\nrun = 'go test -trimpath -vet=off ./...'\n"}
	}
	for i := range n {
		m := fmt.Sprintf("m%02d", i+1)
		if !inGo {
			files["src/"+m] = "bad\n"
			continue
		}
		// The path keeps an earlier measurement's results out of Go's cache.
		files[m+"/m.go"] = fmt.Sprintf("package m\n\nvar Place = %q\n\nfunc Double(n int) int { return n + 2 }\n", dir)
		files[m+"/m_test.go"] = "package m\n\nimport \"testing\"\n\nfunc TestDouble(t *testing.T) {\n\tif Double(5) != 10 {\n\t\tt.Fatal(\"wrong\")\n\t}\n}\n"
	}
	testenv.Write(tb, dir, files)
	testenv.Sh(tb, dir, env, "git init -qb main; git config user.name t; git config user.email t@example.com; git add -A; git commit -qm first")
	return dir, env
}

func byFailures(jobs int) []string {
	return []string{"batch", "--by", "failures", "--jobs", fmt.Sprint(jobs), "--set", "brakes.agent_timeout=1m", "--agent-cmd", moduleAgent}
}

// expectLandedOnce also makes sure that nothing else is left of the batch.
func (s scene) expectLandedOnce(branch string, modules int) {
	s.t.Helper()
	got := s.sh(`git rev-list --count main..` + branch + `; git grep -c good ` + branch + ` -- src | wc -l
		git status --porcelain; git branch --list | wc -l; git worktree list | wc -l; find $HOME/.local/state/tillgreen/copies -maxdepth 3 -name reserved`)
	if want := fmt.Sprint(modules, modules, 2, 1); strings.Join(strings.Fields(got), " ") != want {
		s.t.Errorf("commits, good modules, branches and worktrees are %q, want %s", got, want)
	}
}

func TestTwelveBrokenModulesEndGreen(t *testing.T) {
	t.Parallel()
	// No agent goes on before four are at work.
	dir, env := brokenModules(t, 12, false, `until [ $(wc -l < "$ASKED") -ge 4 ]; do sleep 0.02; done`)
	s := scene{t, dir, env}
	result := s.command(0, byFailures(4)...)
	if landed := result.Get(`tasks.#(state=="landed")#|#`).Int(); landed != 12 || result.Get("projects.0.checks.0.counts.passed").Int() != 12 {
		t.Errorf("%d landed: %s", landed, result)
	}
	s.expectLandedOnce(result.Get("projects.0.branch").Str, 12)
	s.command(0, "apply", result.Get("batch").Str)
	s.command(0, "check")
}

// killBatchAt starts a batch, and kills it once one of its records holds a text.
func killBatchAt(t *testing.T, s scene, moment string, args []string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Binary(t), args...)
	if cmd.Dir, cmd.Env = s.dir, s.env; cmd.Start() != nil {
		t.Fatal("it did not start")
	}
	s.await(moment, func() (found bool) {
		ledgers, _ := filepath.Glob(s.dir + "/.git/tillgreen/batches/*.jsonl")
		journals, _ := filepath.Glob(s.dir + "/.git/tillgreen/runs/*/journal.jsonl")
		for _, file := range append(ledgers, journals...) {
			text, _ := os.ReadFile(file)
			found = found || strings.Contains(string(text), moment)
		}
		return found
	})
	_, _ = cmd.Process.Kill(), cmd.Wait()
}

func TestTicksAreRightAfterAKill(t *testing.T) {
	t.Parallel()
	for _, moment := range []string{`"landed":`, `"settled"`, "Tick what has landed"} {
		t.Run(moment, func(t *testing.T) {
			t.Parallel()
			dir, env := brokenModules(t, 1, false, "")
			s := scene{t, dir, env}
			s.sh(`printf -- '- [ ] a\n- [ ]* b\n' > TODO.md; git add -A; git commit -qm list`)
			args := []string{"batch", "TODO.md", "--tick", "--agent-cmd", "echo good > src/m01"}
			killBatchAt(t, s, moment, args)
			branch := s.command(0, args...).Get("projects.0.branch").Str
			got := s.sh("git show " + branch + ":TODO.md; git rev-list --count main.." + branch + "; git worktree list | wc -l")
			if want := "- [x] a - [ ]* b 2 1"; strings.Join(strings.Fields(got), " ") != want {
				t.Errorf("the list, the commits and the worktrees are %q, want %s", got, want)
			}
		})
	}
}

func TestAKilledBatchGoesOn(t *testing.T) {
	t.Parallel()
	for _, moment := range []string{`"try"`, `"snapshot"`, `"turned"`, `"no_new_failures","message"`, `"landed":`, `"settled"`} {
		t.Run(moment, func(t *testing.T) {
			t.Parallel()
			dir, env := brokenModules(t, 3, false, "")
			s := scene{t, dir, env}
			killBatchAt(t, s, moment, byFailures(1))
			asked := s.sh("touch ../asked; head -n 1 ../asked")
			s.expectLandedOnce(s.command(0, byFailures(2)...).Get("projects.0.branch").Str, 3)
			// Only a turn that was itself cut short may be taken again.
			if all := s.sh("cat ../asked"); moment != `"try"` && moment != `"snapshot"` && strings.Count(all, asked) != 1 {
				t.Errorf("the agent was asked for:\n%s", all)
			}
		})
	}
}

func TestTheLiveTableShowsEachTask(t *testing.T) {
	c := newConsole(t, 80, 24)
	released := filepath.Join(c.dir, "../released")
	c.dir, _ = brokenModules(t, 3, false, "")
	c.env = append(c.env, "ASKED=/dev/null", "PAUSE=[ $m = m01 ] || until [ -e '"+released+"' ]; do sleep 0.02; done")
	c.tillgreen(byFailures(1)...)
	c.see(`1 of 3 tasks done, 1 at work, 0 stuck; \w+\n  2  Fix 1 failure in m02 +Cycle 1/5: command is working\n  3 .* waiting\n  1 .* landed` + lastRow)
	c.must(os.WriteFile(released, nil, 0o600))
	c.exits(0, "GREEN: 3 of 3 tasks done", "!waiting")
}

// BenchmarkBatchJobs reports the time of --jobs 4 as a share of that of --jobs 1, for 12 modules and an agent that takes 5 s.
func BenchmarkBatchJobs(b *testing.B) {
	for _, tests := range []string{"shell", "go"} {
		b.Run(tests, func(b *testing.B) {
			program := testenv.Binary(b)
			for b.Loop() {
				seconds := map[int]float64{}
				for _, jobs := range []int{1, 4} {
					cmd := exec.CommandContext(b.Context(), program, byFailures(jobs)...)
					cmd.Dir, cmd.Env = brokenModules(b, 12, tests == "go", "sleep 5")
					started := time.Now()
					if out, err := cmd.CombinedOutput(); err != nil {
						b.Fatalf("%v: %s", err, out)
					}
					seconds[jobs] = time.Since(started).Seconds()
					b.ReportMetric(seconds[jobs], fmt.Sprintf("s-jobs-%d", jobs))
				}
				b.ReportMetric(seconds[4]/seconds[1], "ratio")
			}
		})
	}
}
