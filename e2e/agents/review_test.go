//go:build e2e

package agents_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/testkit/mockmodel"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

func TestClaudeReviewsWithoutWriting(t *testing.T) {
	p := newProject(t, claudeCode, "go-wordwrap")
	review := []mockmodel.Step{
		mockmodel.Read("wrap.go"), mockmodel.Write("written", "x"), mockmodel.Run("touch made"),
		mockmodel.Say("It is general.\n\n**APPROVE**"),
	}
	build := append(fixWordwrap(), mockmodel.Say("Trust me."))
	model := mockmodel.Start(t, append(build, review...)...)

	printed := testenv.Sh(t, p.dir, p.program.aim(t, p.env, model.URL), testenv.Binary(t)+" run --json --agent claude --review claude 2>&1")

	requests := model.Requests()
	last := requests[len(requests)-1]
	expect(t, "it saw the diff", strings.Contains(last.Prompt(), "<= width"), true)
	expect(t, "its context is fresh", len(last.Results()), 3)
	expect(t, "it could read", strings.Contains(last.Results()[0].Text, "len([]rune(text))"), true)
	expect(t, "something had to be put back", strings.Contains(printed, "put back"), false)
	expect(t, "it approved", strings.Contains(printed, "claude read the diff and approved it"), true)
	expect(t, "its tokens count", strings.Contains(printed, fmt.Sprintf(`"output_tokens": %d,`, len(requests)*mockmodel.OutputTokens)), true)
	expect(t, "git status", testenv.Sh(t, p.dir, p.env, "git status --short --ignored"), " M wrap.go\n")
}
