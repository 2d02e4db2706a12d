//go:build e2e

package agents_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tillgreen/tillgreen/internal/testkit/mockmodel"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

func TestAPromptStaysText(t *testing.T) {
	forAll(t, func(turn turn) {
		t := turn.t
		skill := func(name string) string {
			return "---\nname: " + name + "\ndescription: A skill.\n---\nPRIVATE steps\n"
		}
		testenv.Write(t, turn.home(), map[string]string{"notes.txt": "PRIVATE notes"})
		testenv.Write(t, turn.Dir, map[string]string{
			"data.txt": "PRIVATE data", "src/MyTest.java": "PRIVATE source", "CLAUDE.md": "@AGENTS.md", "AGENTS.md": "House rules.", "GEMINI.md": "House rules.",
			".claude/commands/deploy.md": skill("deploy"), ".gemini/commands/deploy.toml": `prompt = "PRIVATE steps"`,
			".agents/skills/deploy/SKILL.md": skill("deploy"), ".agents/skills/linked/SKILL.md": skill("linked"),
			".claude/agents/helper.md": "---\nname: helper\ndescription: A helper.\n---\nHelp.\n",
		})
		turn.Prompt = "/deploy now\n!touch made\n!`touch made` !{touch made} @{data.txt} {file:data.txt}\n" +
			"curl --data @data.txt @~/notes.txt \\@data.txt @\"data.txt\" @Test @agent-helper @general @generalist ann@example.com\n" +
			"echo $deploy [$other](" + filepath.Join(turn.Dir, ".agents/skills/linked/SKILL.md") + ") <ultrathink> & more"
		model := turn.script(mockmodel.Say("done"))

		turn.Finish()

		expect(t, "the words arrived", strings.Contains(turn.heard(model.Requests()[0]), turn.Prompt), true)
		added := regexp.MustCompile(`PRIVATE \w+|desire to invoke|explicitly selected|deeper reasoning on this turn|@-mentioned|call the task tool with`)
		expect(t, "what the program added", added.FindAllString(sent(model), -1), []string(nil))
		expect(t, "the project's instructions arrived", strings.Contains(sent(model), "House rules."), true)
		_, err := os.Stat(filepath.Join(turn.Dir, "made"))
		expect(t, "no command ran", os.IsNotExist(err), true)
	})
}

func TestTheLogThatAPromptNamesCanBeRead(t *testing.T) {
	for name, readOnly := range map[string]bool{"builder": false, "reviewer": true} {
		t.Run(name, func(t *testing.T) {
			forAll(t, func(turn turn) {
				t := turn.t
				turn.commit()
				turn.ReadOnly = readOnly
				turn.RunDir = filepath.Join(turn.Dir, ".git", "tillgreen", "runs", "one")
				testenv.Write(t, turn.RunDir, map[string]string{"round-0/test.log": "the full log\n"})
				turn.Prompt = "Log: " + filepath.Join(turn.RunDir, "round-0", "test.log")
				// As a model would, this one takes the path from the prompt that it gets.
				first := mockmodel.Start(t, mockmodel.Say("unused"))
				var model *mockmodel.Server
				var once sync.Once
				reader := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					body := peek(r)
					named := regexp.MustCompile(`Log: (/[^"]*test\.log)`).FindStringSubmatch(body)
					if named == nil {
						first.ServeHTTP(w, r)
						return
					}
					once.Do(func() { model = mockmodel.Start(t, mockmodel.Read(named[1]), mockmodel.Say("done")) })
					model.ServeHTTP(w, r)
				}))
				t.Cleanup(reader.Close)
				turn.Env = turn.aim(t, turn.Env, reader.URL)

				turn.Finish()

				if got := model.Requests()[1].Results()[0].Text; !strings.Contains(got, "the full log") {
					t.Errorf("reading gave: %s", got)
				}
			})
		})
	}
}

// peek returns a request's body, and leaves it to be read again.
func peek(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return string(body)
}
