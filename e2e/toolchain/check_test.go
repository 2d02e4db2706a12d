//go:build e2e

package toolchain_test

import (
	"encoding/json"
	"testing"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

func TestTheProgramCountsFromRolls(t *testing.T) {
	t.Parallel()
	p := unpack(t, "rolls", testenv.Python)
	const command = "go test -vet=off ./go/odd && pytest -s py/test_odd.py -k prints"
	out := testenv.Sh(t, p.dir, p.env, "git init -q; '"+testenv.Binary(t)+"' check --json --check '"+command+"' 2>/dev/null")
	var result struct{ Checks model.Checks }
	p.must(json.Unmarshal([]byte(out), &result))
	check := result.Checks[0]
	if check.Status != model.Pass || check.Counts == nil || *check.Counts != (model.Counts{Passed: 1}) {
		t.Errorf("got %s", out)
	}
	p.sh("grep -q '^=== RUN   TestSecond' '" + check.Log + "'")
}
