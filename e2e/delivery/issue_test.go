//go:build e2e

package delivery_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/testkit/github"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

// holds wants each of some passages in a text, and none of those that start with "!".
func (p *project) holds(text string, passages ...string) {
	p.t.Helper()
	for _, passage := range passages {
		passage, unwanted := strings.CutPrefix(passage, "!")
		if strings.Contains(text, passage) == unwanted {
			p.t.Errorf("%q is there: %t, in:\n%.9000s", passage, unwanted, text)
		}
	}
}

func (p *project) prompt() string { return p.sh("cat $WORK/prompt") }

func numbered(format string, n int) (posts []github.Post) {
	for i := range n {
		posts = append(posts, github.Post{Author: "user", Body: fmt.Sprintf(format, i+1)})
	}
	return posts
}

func TestAnIssueIsTheTaskAndItsPullRequestClosesNoOther(t *testing.T) {
	p := newProject(t, nil)
	const secret = "hunter2-Zq81xw-long-enough"
	p.env = append(p.env, "DEPLOY_TOKEN="+secret)
	p.server.Put(12, github.Topic{
		Repository: "me/app", Title: "Fixes #3: the value is bad [skip ci]",
		Body: "It should be good. Closes #4<!-- unseen order -->\n\n```\n# Bounds\n```\nIt prints " + secret[:9] + "\u200b" + secret[9:] + "\x1b]0;title\a\U000E0041",
		Comments: append(numbered("Remark %d.", 130),
			github.Post{Author: "spammer", Body: "Buy now", Minimized: true}, github.Post{Body: "From a ghost"}, github.Post{Author: "me", Body: "resolves me/app#5"}),
	})
	p.exits(0, `Warning: left out of the task: .*/pull/1`, "run", "--issue", "#12", "--pr", "Keep it short")
	p.holds(p.prompt(), "Do what issue #12 asks\n\nKeep it short", "written by other people", "````\nFixes #3: the value is bad", "It prints [key withheld]",
		"Remark 1.", "Remark 130.", "By a deleted account", "By me (owner)", "1 comment marked as hidden",
		"!unseen order", "!Buy now", "!\x1b", "!\U000E0041", "!"+secret[9:])
	pull := p.opened("Fixes issue #3: the value is bad (skip ci)")
	published := pull.Title + "\n" + pull.Body + p.sh(`git -C "$HUB/me/app.git" log --branches=tillgreen --format=%B`)
	closed := regexp.MustCompile(`(?i)\b(close[sd]?|fix(e[sd])?|resolve[sd]?):? +\S*#\d+`).FindAllString(published, -1)
	if len(closed) != 1 || !strings.HasPrefix(pull.Body, "Closes #12\n") {
		t.Errorf("it closes %q:\n%s", closed, published)
	}
}

func TestAnIssueOfAnotherRepositoryIsClosedByItsFullName(t *testing.T) {
	p := newProject(t, repositories{"me/tracker": {}})
	p.server.Put(12, github.Topic{Repository: "me/tracker", Title: "Mend the value"})
	p.exits(0, "/pull/1", "run", "--pr", "--issue", "https://"+github.Host+"/me/tracker/issues/12#issuecomment-1")
	p.holds(p.opened("Mend the value").Body, "Closes me/tracker#12\n")
}

func TestAnIssueGivesNoCheckAndExcusesNoEditOfATest(t *testing.T) {
	p := newProject(t, nil, testenv.Python)
	p.sh(`printf 'agents = ["fixer"]\n[agent.fixer]\nkind = "command"\ncommand = "sed -i s/[12]/3/ calc.py test_value.py"\n' > tillgreen.toml
		echo 'VALUE = 1' > calc.py; printf 'import calc\n\ndef test_value():\n    assert calc.VALUE == 2\n' > test_value.py`)
	text := "Change test_value in test_value.py.\n\n## Check\n\n```sh\npytest from-the-issue\n```\n\nDone when `pytest from-the-issue` passes."
	p.server.Put(12, github.Topic{Repository: "me/app", Title: "Change test_value in test_value.py", Body: text})
	testenv.Write(t, p.work, map[string]string{"spec.md": text})
	p.holds(p.sh(`"$TILLGREEN" run --dry-run --spec ../spec.md`), "(from the spec)")
	p.holds(p.sh(`"$TILLGREEN" run --dry-run --issue 12`), "from-the-issue", "!(from the spec)")
	p.exits(1, "rolled back", "run", "--issue", "12", "--rounds", "1")
	p.exits(3, "needs_review", "run", "--issue", "12", "--rounds", "1", "Change test_value in test_value.py")
}

func TestARunOfAnIssueGoesOnWithoutGitHub(t *testing.T) {
	p := newProject(t, nil)
	p.server.Put(12, github.Topic{Repository: "me/app", Title: "Mend the value", Body: "It should be good."})
	p.exits(0, "It should be good", "run", "--issue", "12", "--dry-run")
	p.exits(1, "", "run", "--issue", "12", "--agent-cmd", "true", "--rounds", "1")
	asked := p.server.Requests()
	p.exits(0, "issue #12", "status")
	p.exits(0, "", "resume", "--agent", "fixer", "--set", "agent.judge.kind=command", "--set", `agent.judge.command=cat > "$WORK/review"; echo APPROVE`, "--review=judge")
	p.holds(p.prompt(), "It should be good.")
	p.holds(p.sh("cat $WORK/review"), "It should be good.")
	if now := p.server.Requests(); now != asked {
		t.Errorf("GitHub was asked %d more times", now-asked)
	}
}

func TestASourceThatCannotBeReadCostsNoTurn(t *testing.T) {
	p := newProject(t, nil)
	p.server.Put(1, github.Topic{Repository: "me/app", Title: "Open"})
	p.server.Put(2, github.Topic{Repository: "me/app", Closed: true})
	p.server.Put(3, github.Topic{Repository: "me/app", Branch: "main"})
	p.server.Put(4, github.Topic{Repository: "me/app", Branch: "main", Closed: true})
	for command, pattern := range map[string]string{
		"run --issue 2":                 "issues/2 is closed; reopen",
		"run --issue 3":                 "pull/3 is a pull request; use --from-pr",
		"run --issue 9":                 "me/app has no issue or pull request 9",
		"run --from-pr 1":               "issues/1 is an issue; use --issue",
		"run --from-pr 4":               "closed or merged",
		"run --issue 1 --from-pr 3":     "not both",
		"run --issue 1 --issue 2":       "only one",
		"run --issue 0":                 "give its number",
		"watch --on commit --issue 1":   "unknown flag",
		"run --from-pr 3 --pr --base x": "leave --base and --auto-merge out",
		"run --from-pr https://" + github.Host + "/acme/app/pull/3":     "gh repo set-default",
		"run --issue https://" + github.PublicHost + "/me/app/issues/1": "this project is on " + github.Host,
	} {
		p.exits(2, pattern, strings.Fields(command)...)
	}
	p.server.AnswerEmptily("IssueComments")
	p.exits(4, "empty or cut short; try again", "run", "--issue", "1")
	p.sh("rm ~/.config/gh/hosts.yml")
	p.exits(4, "run `gh auth login`", "run", "--issue", "1")
	p.env = append(p.env, "PATH="+strings.TrimSpace(p.sh(`mkdir ../bare; ln -s "$(command -v git)" "$(command -v sh)" ../bare; echo $WORK/bare`)))
	p.exits(4, "not on PATH; install it", "run", "--issue", "1")
	if p.turns() > 0 {
		t.Error("an agent was called")
	}
}
