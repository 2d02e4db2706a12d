package speed

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

const (
	testFiles = 20
	faults    = 5
	// mendOne repairs the first function that is still wrong.
	mendOne = `awk '!done && sub(/n - /, "n + ") { done = 1 } 1' part0.py > part0.new; mv part0.new part0.py`
)

// slowTests is a project of 20 modules, each with a file of tests that takes a second.
func slowTests() map[string]string {
	files := map[string]string{"pytest.ini": "[pytest]\n", ".gitignore": "__pycache__/\n.pytest_cache/\n"}
	for i := range testFiles {
		var source, tests strings.Builder
		fmt.Fprintf(&tests, "import time\n\nimport part%d\n", i)
		for n := 1; n <= faults; n++ {
			fmt.Fprintf(&source, "def add%d(n):\n    return n + %[1]d\n\n\n", n)
			fmt.Fprintf(&tests, "\n\ndef test_add%d():\n    time.sleep(%g)\n    assert part%d.add%[1]d(10) == %[4]d\n", n, 1.0/faults, i, 10+n)
		}
		files[fmt.Sprintf("part%d.py", i)], files[fmt.Sprintf("test_part%d.py", i)] = source.String(), tests.String()
	}
	return files
}

// BenchmarkTasks gives the cost of a task of one round, and of the next one, in full runs of the tests. Each adds a function and its test.
func BenchmarkTasks(b *testing.B) {
	p := newProject(b, testenv.Python)
	testenv.Write(b, p.dir, slowTests())
	p.commit()
	task := func(module int) time.Duration {
		agent := fmt.Sprintf(`printf 'def double(n):\n    return n * 2\n' >> part%d.py
			printf '\n\ndef test_double():\n    assert part%[1]d.double(4) == 8\n' >> test_part%[1]d.py`, module)
		took := p.time(0, testenv.Binary(b), "run", "--json", "--check", "pytest", "--agent-cmd", agent, "Add double()")
		if !strings.Contains(took.output, `"evidence": "shown"`) {
			b.Fatal(took.output)
		}
		return took.wall
	}
	for b.Loop() {
		full := p.time(0, "/bin/sh", "-c", "pytest").wall.Seconds()
		first, next := task(1).Seconds(), task(2).Seconds()
		report(b, map[string]float64{"full-run-s": full, "first/full-run": first / full, "next/full-run": next / full})
		p.sh("git checkout .; git clean -fdx; rm -rf .git/tillgreen")
	}
}

// BenchmarkTimeToGreen has five faults in one of the modules, and an agent that mends one a round.
func BenchmarkTimeToGreen(b *testing.B) {
	p := newProject(b, testenv.Python)
	files := slowTests()
	files["part0.py"] = strings.ReplaceAll(files["part0.py"], "n + ", "n - ")
	testenv.Write(b, p.dir, files)
	p.commit()

	var ours, cpu, theirs, proof []time.Duration
	for b.Loop() {
		took, entries := p.run(0, "--check", "pytest", "--agent-cmd", mendOne)
		spans := rounds(entries)
		if len(spans) != faults {
			b.Fatalf("%d rounds, want %d\n%s", len(spans), faults, took.output)
		}
		beside := spans[faults-1]
		judged := slices.DeleteFunc(entries, func(e history.Entry) bool { return e.Round == nil })
		for _, check := range judged[faults].Round.Checks {
			beside -= time.Duration(check.Seconds * float64(time.Second))
		}
		ours, proof = append(ours, took.wall), append(proof, beside)
		cpu = append(cpu, took.cpu)

		p.sh("git checkout .; git clean -fdx")
		theirs = append(theirs, p.time(0, "/bin/sh", "-c", "until pytest; do "+mendOne+"; done").wall)
		p.sh("git checkout .; git clean -fdx")
	}
	report(b, map[string]float64{
		"tillgreen-s": median(ours).Seconds(), "tillgreen-cpu-s": median(cpu).Seconds(), "shell-loop-s": median(theirs).Seconds(),
		"tillgreen/shell-loop": float64(median(ours)) / float64(median(theirs)), "last-round-without-full-run-s": median(proof).Seconds(),
	})
}
