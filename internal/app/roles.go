package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/stage"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// RoleFlags are --review, --tester and --tests-first. Each is nil unless it was given.
type RoleFlags struct{ Review, Tester, TestsFirst *string }

func (f RoleFlags) apply(loaded *config.Loaded) error {
	set := func(flag, key string, value *string) error {
		if value == nil {
			return nil
		}
		return loaded.Set(flag, "roles."+key, *value)
	}
	return errors.Join(set("--review", "review", f.Review), set("--tester", "tester", f.Tester), set("--tests-first", "tests_first", f.TestsFirst))
}

// requireTaskForTestsFirst refuses the flag without a task. In a file, the key is meant for the runs that have one.
func requireTaskForTestsFirst(job *Job, o Options) error {
	if !job.Config.Roles.TestsFirst || job.Goal.Task != "" || o.forBatch {
		return nil
	}
	job.Config.Roles.TestsFirst = false
	if o.Roles.TestsFirst != nil {
		return errors.New(`--tests-first needs a task to write the tests from: tillgreen run --tests-first "add CSV export"`)
	}
	return nil
}

// planned adds what a person is to approve before the builder starts.
func planned(goal model.Goal, dir string, o Options) (model.Goal, error) {
	goal.Plan = o.Plan
	goal.ShowTests = o.Plan || o.Attended && o.Race.Attempts == 0
	switch {
	case o.PlanFile != "" && !o.Plan:
		return goal, errors.New("--out is where a plan is written; add --plan")
	case o.Plan && goal.Task == "":
		return goal, errors.New(`--plan needs a task to plan: tillgreen run --plan "add CSV export"`)
	case o.Plan && o.Race.Attempts > 0:
		return goal, errors.New("each attempt of a race would make a plan of its own; use --plan --out TODO.md, and then `tillgreen batch TODO.md --race N`")
	case o.PlanFile == "":
		return goal, nil
	}
	goal.PlanFile = config.Within(dir, o.PlanFile)
	if _, err := os.Lstat(goal.PlanFile); err == nil {
		return goal, fmt.Errorf("--out: %s exists already; name another file, or move that one away", o.PlanFile)
	}
	if info, err := os.Stat(filepath.Dir(goal.PlanFile)); err != nil || !info.IsDir() {
		return goal, fmt.Errorf("--out: there is no folder %s; make it first", filepath.Dir(o.PlanFile))
	}
	return goal, nil
}

// stagesFor returns the work of the planner, the reviewer and the tester. Tests that a run has gained stay frozen, whatever its settings become.
func stagesFor(v *verify.Verifier, goal model.Goal) stage.Set {
	roles := v.Config.Roles
	set := stage.Set{BeforeChecks: []stage.Rule{stage.Freeze}, AfterChecks: []stage.Rule{stage.Dispute}, WhenPassing: []stage.Rule{stage.FrozenTestsPass}}
	tester := stage.Tester{Agent: v.Config.FirstTester(), Config: v.Config, Rules: v.Bounds, Classifier: v.Classifier}
	if goal.Plan && len(v.Config.Agents) > 0 {
		set.First = []stage.Stage{stage.Planner{Agent: v.Config.Agents[0]}.Plan}
	}
	if roles.TestsFirst {
		set.First = append(set.First, tester.WriteFirst)
	}
	if roles.Tester != "" {
		tester.Limit = cmp.Or(roles.TesterRounds, config.DefaultTesterRounds)
		set.Last = []stage.Stage{tester.Attack}
	}
	if roles.Review != "" {
		reviewer := stage.Reviewer{Agent: roles.Review, Check: unused("review", v.Config.CheckNames())}
		set.WhenPassing = append(set.WhenPassing, reviewer.Judge)
	}
	return set
}
