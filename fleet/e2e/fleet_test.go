//go:build e2e && unix

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

func killAWorker(s scene) {
	var names []string
	var file strings.Builder
	for i := range 20 {
		names = append(names, fmt.Sprint("r", i))
		fmt.Fprintf(&file, "[[task]]\nrepo = 'r%d.git'\nchecks = ['sh $SCENE/check.sh']\n", i)
	}
	s.remotes(names...)
	s.write("tasks.toml", file.String())
	s.write("check.sh", `env >>$SCENE/env; echo IN-A-LOG; grep -x fixed value.txt`)
	// One repository takes two rounds, and the first worker to get to its second hangs there.
	agent := `env >>$SCENE/env; echo AGENT-SAID $OPENAI_API_KEY
		case $(git config remote.origin.url):$TILLGREEN_ROUND in
		*/r7.git:1) test -e $SCENE/victim && touch $SCENE/redone; echo IN-A-DIFF >first.txt; exit;;
		*/r7.git:2) test -e $SCENE/victim || { touch half.txt; echo $WORKER >$SCENE/victim; sleep 600; };;
		esac
		echo fixed >value.txt`
	workers := map[string]*os.Process{"a": s.worker("a", agent), "b": s.worker("b", agent)}

	submitted := s.fleet(0, "submit", "tasks.toml", "--heartbeat-timeout=4s")
	if err := workers[s.read("victim")].Signal(syscall.SIGKILL); err != nil {
		s.Fatal(err)
	}
	done := s.fleet(0, "status", submitted.Submission, "--wait")
	s.expect("the outcome", done.Message, "20 tasks: 20 green.")
	for _, task := range done.Tasks {
		git := "git -C " + task.Repo
		s.expect("the commits of "+task.Repo, s.sh(git+" rev-list main.."+done.Branch), task.Commit)
		s.expect("its refs and its file", s.sh(git+" for-each-ref --format='%(refname:short)'; "+git+" show "+task.Commit+":value.txt"), "main\n"+done.Branch+"\nfixed")
	}
	s.expect("the rounds of the task that moved", done.Tasks[7].Rounds, "2")
	s.expect("its files", s.sh("test ! -e redone; git -C r7.git diff --name-only main "+done.Branch), "first.txt\nvalue.txt")
	s.expect("Temporal's variables in agents and checks", strings.Count(s.read("env"), "TEMPORAL_"), "0")
	s.expectCleanHistory(done.Submission)
}

func pauseAndClash(s scene) {
	s.remotes("one", "two")
	s.write("tasks.toml", `task = [
		{name = "left", task = "Add left", repo = "one.git", checks = ["test -e left.txt && ! grep -s rude right.txt"]},
		{name = "right", task = "Add right", repo = "one.git", checks = ["test -e right.txt"]},
		{name = "last", task = "Add last", repo = "one.git", checks = ["test -e last.txt"], after = ["left", "right"]},
		{name = "stuck", task = "Add nothing", repo = "two.git", checks = ["false"]},
		{name = "never", task = "Add more", repo = "two.git", checks = ["false"], after = ["stuck"]},
	]`)
	// Left is too large at first, and is rejected. Right clashes with it unless it can see it. A prompt names the landed tasks too.
	s.worker("a", `case $(cat) in
		*"Add last"*) cat left.txt right.txt | tail -2 >last.txt;;
		*"Add right"*) if test -e left.txt; then echo polite >right.txt; else seq 6 | sed s/^/rude/ >right.txt; fi;;
		*"Add left"*) if grep -q "fewer lines" $TILLGREEN_PROMPT_FILE; then seq 6 >left.txt; else seq 9 >left.txt; fi;;
		*) echo BLOCKED: AGENT-SAID;;
		esac`, "--set", "brakes.max_lines=5")

	paused := s.fleet(3, "submit", "tasks.toml", "--wait")
	s.expect("before any answer", paused.Message, "5 tasks: 2 paused, 2 stopped, 1 waiting.")
	s.expect("a second submission", s.fleet(0, "submit", "tasks.toml").Joined, "true")
	s.fleet(2, "approve", paused.Submission)
	s.fleet(2, "approve", paused.Submission, "stuck")
	text, _ := s.command("status", "tasks.toml").Output()
	_, look, _ := strings.Cut(string(text), "repository:\n")
	look, _, _ = strings.Cut(look, "Then:")
	if shown := s.sh("cd source\n" + look); !strings.Contains(shown, "large_change") || !strings.Contains(shown, "+9") {
		s.Errorf("the commands in\n%s\nshow\n%s", text, shown)
	}

	s.fleet(0, "reject", paused.Submission, "left", "--note", "fewer lines")
	s.expect("the rounds after a rejection", s.fleet(3, "status", "tasks.toml", "--wait").Tasks[0].Rounds, "2")
	s.fleet(0, "approve", paused.Submission, "left")
	s.fleet(3, "status", "tasks.toml", "--wait")
	s.fleet(0, "approve", paused.Submission)
	done := s.fleet(1, "status", "tasks.toml", "--wait")
	var reasons []string
	for _, task := range done.Tasks {
		reasons = append(reasons, fmt.Sprint(task.Reason, "/", task.Rounds))
	}
	s.expect("the endings", reasons, "[approved/2 all_green/2 all_green/1 gave_up/1 after/0]")
	s.expect("the branch", s.sh("git -C one.git log --format=%s main.."+done.Branch), "Add last\nAdd right\nAdd left")
	s.expect("what the last task saw", s.sh("git -C one.git show "+done.Branch+":last.txt"), "6\npolite")
	s.expectCleanHistory(done.Submission)
}

func cancel(s scene) {
	s.remotes("one")
	s.write("tasks.md", "- [ ] Mend it\n")
	s.worker("a", `if [ $TILLGREEN_ROUND = 1 ]; then echo half >>value.txt
		elif [ -e $SCENE/pid ]; then echo fixed >>value.txt
		else sleep 600 & echo $! >$SCENE/pid; wait; fi`)
	s.write("source/tillgreen.toml", `check = [{run = "grep -x fixed value.txt"}]`)
	s.sh("cd source; git add .; git -c user.name=a -c user.email=a@localhost commit -qm checks; git push -q ../one.git main")

	id := s.fleet(0, "submit", "tasks.md", "--repo", "one.git").Submission
	pid, _ := strconv.Atoi(s.read("pid"))
	s.expect("the stage", s.fleet(0, "status", id).Tasks[0].Stage, "working")
	s.expect("the outcome", s.fleet(0, "cancel", id).Outcome, "interrupted")
	s.expect("a look for the agent's child", syscall.Kill(pid, 0), syscall.ESRCH.Error())
	s.fleet(130, "status", id, "--wait")

	done := s.fleet(0, "submit", "tasks.md", "--repo", "one.git", "--wait")
	s.expect("the file after going on", s.sh("git -C one.git show "+done.Branch+":value.txt"), "broken\nhalf\nfixed")
}

func badInput(s scene) {
	for task, want := range map[string]string{
		"repo = 'https://me:hunter2@127.0.0.1/r.git'":           "must be plain",
		"repo = 'https://hunter2@127.0.0.1/r.git'":              "must be plain",
		"repo = 'ssh://me:hunter2@127.0.0.1/r.git'":             "with a password",
		"repo = 'r.git'\ntask = 'use the key " + modelKey + "'": "holds a key",
		"task = 'anything'":                                     "--repo URL",
	} {
		s.write("tasks.toml", "[[task]]\n"+task)
		if got := s.fleet(2, "submit", "tasks.toml").Message; !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			s.Errorf("%s: got %q, want %q in it", task, got, want)
		}
	}
	s.expect("an unknown id", s.fleet(2, "status", "fleet-0").Reason, "usage")
	s.expect("no server", s.fleet(4, "status", "fleet-0", "--address", freeAddress(s.T)).Reason, "environment")
	s.env = slices.DeleteFunc(s.env, func(pair string) bool { return strings.HasSuffix(pair, modelKey) })
	s.expect("no agent", s.fleet(4, "worker").Reason, "agent_unavailable")
	s.expect("a bad setting", s.fleet(2, "worker", "--agent-cmd=true", "--set", "brakes.round=1").Reason, "usage")
}
