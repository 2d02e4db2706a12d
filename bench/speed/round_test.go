package speed

import (
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

const (
	steadyRounds = 20
	edited       = "src/area0/part0/file0.js"
	instantAgent = "echo 'exports.more = require(`../part1/file0`);' >> " + edited
	instantCheck = "sh check.sh"
	// shellRound is a round of a hand-made loop that looks at what changed, and commits it.
	shellRound = instantAgent + "; git status --porcelain; git diff --stat; " + instantCheck + "; git add -A; git commit -qm round"
)

// scenery has a test that fails by name, so that the guard has one to look up in each round. The check only prints Jest's words.
var scenery = map[string]string{
	".gitignore":        "node_modules/\n",
	"src/value.test.js": "test('is fixed', () => {\n  expect(require('./area0/part0/file0').value).toBe(2);\n});\n",
	// A canary that is planted in the test fails it and shows its text, as it would under a real runner.
	"check.sh": `canary=$(sed -n 's/".concat("//p' src/value.test.js)
if [ -z "$canary" ] && grep -q fixed ` + edited + `; then
	printf 'PASS src/value.test.js\n  ✓ is fixed\n\nTests:       1 passed, 1 total\n'
	exit 0
fi
printf 'FAIL src/value.test.js\n  ✕ is fixed\n\n  ● is fixed\n\n    Expected: 2\n    Received: 0 %s\n\n' "$canary"
printf '      at f (src/value.test.js:2:1)\n\nTests:       1 failed, 1 total\n'
exit 1
`,
}

func BenchmarkRoundTiny(b *testing.B) { measureRounds(b, 10, 0) }

func BenchmarkRound50k(b *testing.B) { measureRounds(b, 50_000, 0) }

// BenchmarkRoundWatching is the tiny project with an ignored folder of dependencies, so the difference is what watching costs.
func BenchmarkRoundWatching(b *testing.B) { measureRounds(b, 10, 50_000) }

func BenchmarkRound500k(b *testing.B) { measureRounds(b, 500_000, 0) }

func measureRounds(b *testing.B, files, dependencies int) {
	b.Helper()
	p := newProject(b)
	p.fill("src", files)
	p.fill("node_modules", dependencies)
	testenv.Write(b, p.dir, scenery)
	p.commit()
	git, err := exec.LookPath("git")
	if err != nil {
		b.Fatal(err)
	}
	var status, red, first, green, shell []time.Duration
	timeStatus := func() {
		for range 5 {
			status = append(status, p.time(0, git, "status").wall)
		}
	}
	for b.Loop() {
		timeStatus()
		red = append(red, p.redRounds(1 + steadyRounds)[1:]...)
		timeStatus()

		// The second round is the green one, since the first also stores the repository's state.
		took, entries := p.run(0, "--check", instantCheck, "--set", "brakes.same_failure=0",
			"--agent-cmd", "if grep -q half "+edited+"; then echo 'exports.fixed = require(`../part1/file0`);'; else echo '// half'; fi >> "+edited)
		first, green = append(first, entries[0].At.Sub(took.began)), append(green, rounds(entries)[1])
		p.sh("git checkout " + edited)
		for range 5 {
			shell = append(shell, p.time(0, "/bin/sh", "-c", shellRound).wall)
		}
	}
	report(b, map[string]float64{
		"round-ms":       milliseconds(median(red)),
		"status-ms":      milliseconds(median(status)),
		"round/status":   float64(median(red)) / float64(median(status)),
		"shell-round-ms": milliseconds(median(shell)), "first-snapshot-ms": milliseconds(median(first)), "green-round-ms": milliseconds(median(green)),
	})
}

// redRounds runs the loop with nothing to stop it but the number of rounds.
func (p project) redRounds(n int) []time.Duration {
	took, entries := p.run(1, "--check", instantCheck, "--agent-cmd", instantAgent,
		"--set", fmt.Sprint("brakes.rounds=", n), "--set", "brakes.same_failure=0", "--set", "brakes.no_progress=0")
	spans := rounds(entries)
	if len(spans) != n {
		p.b.Fatalf("%d rounds, want %d\n%s", len(spans), n, took.output)
	}
	return spans
}
