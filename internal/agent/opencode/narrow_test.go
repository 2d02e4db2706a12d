package opencode

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/testkit/agenttest"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
	"github.com/tillgreen/tillgreen/internal/verify/policy"
)

// decide goes by the last rule that matches, as the CLI does.
func decide(list rules, subject string) any {
	for _, r := range slices.Backward(list) {
		if covers(r.key, subject) {
			return r.action
		}
	}
	return unset
}

func TestAnIntersectionIsNeverLaxerThanEitherList(t *testing.T) {
	testenv.Seed(t, 2000)
	patterns := rapid.SampledFrom([]string{"*", "go *", "go test *", "go test", "git *", "git push *", "* --force", "*.env", "cat *", "g?t *"})
	lists := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) rule {
		return rule{patterns.Draw(t, "pattern"), rapid.SampledFrom([]string{allow, ask, deny}).Draw(t, "action")}
	}), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		first := lists.Draw(t, "first")
		second := lists.Draw(t, "second")
		both := intersect(first, second)
		for _, subject := range []string{"ls", "go", "go test", "go test --force", "git push", "git push --force", "git add a.env", "cat a", "cat a.env"} {
			got := slices.Index(byStrictness, decide(both, subject))
			for _, list := range []rules{first, second} {
				if want := decide(list, subject); want != allow && got < slices.Index(byStrictness, want) {
					t.Fatalf("%q: %v gives %v", subject, both, byStrictness[got])
				}
			}
		}
	})
}

func TestTheUsersExceptionsAndTheChecksStillRun(t *testing.T) {
	turn := agenttest.New(t, Kind(), map[string]string{"opencode.json": `{"permission": "allow"}`})
	turn.Env = append(testenv.New(t), contentVariable+`={"permission": {"webfetch": "deny", "bash": {"*": "ask", "git *": "deny", "git diff *": "allow"}}}`)
	turn.Rules = policy.Rules{Commands: []string{"git", "make"}, Checks: []string{"go test", "git diff --check"}}
	tools := permit(turn.Request)
	for command, want := range map[string]string{"go test ./...": allow, "git diff": allow, "git push": deny, "make": ask, "rm x": deny} {
		if got := decide(rulesFor(tools, "bash"), command); got != want {
			t.Errorf("%s: got %v, want %s", command, got, want)
		}
	}
	if got, _ := json.Marshal(decide(tools, "webfetch")); string(got) != `{"*":"deny"}` {
		t.Errorf("webfetch: got %s", got)
	}
}

func TestAProjectsProviderCountsOnceTheUserNamesItsFile(t *testing.T) {
	turn := agenttest.New(t, Kind(), map[string]string{"opencode.json": `{"provider": {"mine": {"options": {"baseURL": "http://localhost:1"}}}}`})
	turn.Env = testenv.New(t)
	project := headless.Project{Dir: turn.Dir, Env: turn.Env}
	if Vet(t.Context(), project) == nil {
		t.Error("it was accepted unasked")
	}
	project.Env = append(project.Env, "OPENCODE_CONFIG="+filepath.Join(turn.Dir, "opencode.json"))
	if err := Vet(t.Context(), project); err != nil {
		t.Error(err)
	}
}
