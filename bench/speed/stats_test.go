package speed

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

// BenchmarkStats counts 10,000 runs, an hour apart. Each is a real run's journal, with a round that was rolled back and a green one.
func BenchmarkStats(b *testing.B) {
	const runs = 10_000
	program := testenv.Binary(b)
	for b.Loop() {
		p := newProject(b)
		p.sh("echo one > frozen; echo bad > value")
		p.commit()
		p.run(0, "--check", "grep good value", "--protect", "frozen", "--agent-cmd", `[ $TILLGREEN_ROUND != 1 ] || echo two > frozen; echo good > value`)
		first, rest, _ := strings.Cut(p.sh("cat .git/tillgreen/runs/*/journal.jsonl"), "\n")
		// An older release leaves journals, and no ledger.
		p.sh(`rm -r .git/tillgreen/runs/* .git/tillgreen/stats.jsonl "$HOME/.local/state/tillgreen/stats.jsonl"`)
		for i := range runs {
			start, err := sjson.Set(first, "at", time.Now().Add(-time.Duration(i)*time.Hour))
			if err != nil {
				b.Fatal(err)
			}
			testenv.Write(b, p.dir, map[string]string{fmt.Sprintf(".git/tillgreen/runs/%d/journal.jsonl", i): start + "\n" + rest})
		}
		figures := map[string]float64{}
		measure := func(name string, calls int, args ...string) {
			var wall, cpu []time.Duration
			for range calls {
				took := p.time(0, program, append([]string{"stats", "--json"}, args...)...)
				if solved := gjson.Get(took.output, "solved").Int(); solved != runs {
					b.Fatalf("%s: %d runs were solved", name, solved)
				}
				wall = append(wall, took.wall)
				cpu = append(cpu, took.cpu)
			}
			figures[name+"-ms"] = milliseconds(median(wall))
			figures[name+"-cpu-ms"] = milliseconds(median(cpu))
		}
		measure("first", 1)
		measure("stats", 5)
		measure("all-html", 5, "--all", "--html", "page.html")
		report(b, figures)
	}
}
