package loop

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/sys/disk"
)

// propose records what a person is to approve, and puts a plan where they can edit it.
func propose(s *session, proposal history.Proposal) error {
	if proposal.Plan != "" {
		proposal.File = planFile(s)
		if err := keepEditedPlan(s); err != nil {
			return err
		}
		if err := disk.Replace(proposal.File, []byte(s.plan.Keys.Scrub(proposal.Plan)+"\n"), 0o666); err != nil {
			return fmt.Errorf("write the plan: %w", err)
		}
	}
	return s.record(history.Entry{Proposal: &proposal})
}

// keepEditedPlan saves the person's version, which the new plan is about to replace.
func keepEditedPlan(s *session) error {
	resumes := s.run().Resumes
	if len(resumes) == 0 || resumes[len(resumes)-1].Plan == "" {
		return nil
	}
	file := filepath.Join(s.journal.Dir, fmt.Sprintf("plan-edited-%d.md", len(resumes)))
	s.note("the planner was given the plan as you had edited it, and that version is kept in " + file)
	return os.WriteFile(file, []byte(resumes[len(resumes)-1].Plan+"\n"), 0o600)
}

// planFile is the task file that was asked for, unless that holds something which the record does not have.
func planFile(s *session) string {
	run := s.run()
	own := filepath.Join(s.journal.Dir, "plan.md")
	text, err := readPlan(cmp.Or(run.Goal.PlanFile, own))
	last := run.Planning.Declined
	switch {
	case run.Goal.PlanFile == "":
		return own
	case errors.Is(err, fs.ErrNotExist), err == nil && last != nil && text == last.Plan:
		return run.Goal.PlanFile
	default:
		s.note(run.Goal.PlanFile + " was written meanwhile, and stays as it is")
		return own
	}
}

func readPlan(file string) (string, error) {
	if _, err := os.Stat(file); err != nil {
		return "", err
	}
	text, err := config.ReadTextFile(file, file)
	return strings.TrimSpace(text), err
}

// editedPlan returns the plan that waits for an answer as the person has left it, or "" if they have not changed it.
func editedPlan(run history.Run) (string, error) {
	waiting := run.Planning.Waiting
	if waiting == nil || waiting.File == "" {
		return "", nil
	}
	text, err := readPlan(waiting.File)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && text == waiting.Plan:
		return "", nil
	case err == nil && text == "":
		err = fmt.Errorf("%s is empty; write the plan in it, or delete it to go by the planner's", waiting.File)
	}
	return text, model.Because(model.BadUsage, err)
}
