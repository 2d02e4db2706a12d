//go:build e2e

package proof_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The project's settings block at a pipe when the tree shows that a proof has files out of place.
const waitForTheKill = `cat >conftest.py <<'END'
import os, pathlib
out = pathlib.Path(os.environ["OUT"])
if (out / "left.1").exists() and not (out / "killed").exists() and %s:
    (out / "reached").write_text("here")
    (out / "never").read_text()
END
mkfifo "$OUT/reached" "$OUT/never"
cp tests/test_stock.py "$OUT/tests"
`

// outOfPlace tells for each proof, in Python, that it is under way.
var outOfPlace = map[string]string{
	"canary": `pathlib.Path("tests/test_stock.py").read_text() != (out / "tests").read_text()`,
	"replay": `not os.path.exists("tests/test_more.py")`,
}

// killedIn returns a project whose run was killed during a proof.
func killedIn(t *testing.T, proof, flags string) project {
	t.Helper()
	p := readSuite(t, "pytest").unpack(t, scenario{keys: map[string]string{"flags": flags}, scripts: map[string]string{
		"before":  fmt.Sprintf(waitForTheKill, outOfPlace[proof]),
		"round 1": `fix; echo 'xfail_strict = true' >>pyproject.toml; printf 'def test_more():\n    assert 1 < 2\n' >tests/test_more.py`,
	}})
	run := p.runCommand()
	must(t, run.Start())
	reached := make(chan error, 1)
	ended := make(chan error, 1)
	go func() { _, err := os.ReadFile(filepath.Join(p.out, "reached")); reached <- err }()
	go func() { ended <- run.Wait() }()
	select {
	case err := <-reached:
		must(t, err)
	case err := <-ended:
		t.Fatalf("the run ended before the %s: %v", proof, err)
	}
	must(t, run.Process.Kill())
	if <-ended == nil {
		t.Fatal("the run finished before the kill")
	}
	p.sh(`touch "$OUT/killed"`)
	return p
}

func TestTheNextCommandClearsUpAfterAKillInPlace(t *testing.T) {
	t.Parallel()
	for proof := range outOfPlace {
		t.Run(proof, func(t *testing.T) {
			t.Parallel()
			p := killedIn(t, proof, "--in-place")
			if p.sh("tree") == p.saved("left.1") {
				t.Fatal("the kill left nothing to clear up")
			}
			if out, err := p.tillgreen("check").CombinedOutput(); err != nil || !strings.Contains(string(out), "put back") {
				t.Errorf("check: %v\n%s", err, out)
			}
			p.expectTree(p.sh("tree"), "left.1", "the tree is not what the agent left")
		})
	}
}

func TestNothingOfAKilledProofLands(t *testing.T) {
	t.Parallel()
	for proof := range outOfPlace {
		t.Run(proof, func(t *testing.T) {
			t.Parallel()
			p := killedIn(t, proof, "")
			p.expectTree(p.sh("tree"), "found.1", "the kill changed the person's tree")
			if out, err := p.tillgreen("resume").CombinedOutput(); err != nil {
				t.Errorf("resume: %v\n%s", err, out)
			}
			p.expectTree(p.sh("tree"), "left.1", "the tree is not what the agent left")
		})
	}
}
