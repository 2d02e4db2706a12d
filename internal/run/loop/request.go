package loop

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/run/events"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/prompt"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/verify/check"
)

// request writes the round's prompt, and opens its transcript.
func (t agentTurn) request(ctx context.Context) (request agent.Request, closeTranscript func() error, err error) {
	s := t.session
	run := s.run()
	plan := s.plan
	dir, err := s.journal.RoundDir(run.Turns() + 1)
	if err != nil {
		return request, nil, err
	}
	text, err := plan.promptWith(s.opening.recentSubjects(ctx), run, dir)
	if err != nil {
		return request, nil, err
	}
	return t.requestIn(dir, text, s.opening.tree)
}

// requestIn is the request for any turn on a tree, with its prompt and transcript in dir.
func (t agentTurn) requestIn(dir, text string, tree *snapshot.Snapshot) (request agent.Request, closeTranscript func() error, err error) {
	s := t.session
	builders := s.builders
	run := s.run()
	plan := s.plan
	text = plan.forAgent(text)
	promptFile := filepath.Join(dir, "prompt.md")
	if err := os.WriteFile(promptFile, []byte(text), 0o600); err != nil {
		return request, nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, "transcript.txt"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return request, nil, err
	}
	masked := plan.Keys.Writer(file)
	transcript := &lockedWriter{out: masked}
	request = agent.Request{
		Prompt: text, PromptFile: promptFile, Dir: plan.Workspace.Dir, RunDir: s.journal.Dir, Round: run.Turns() + 1, Rules: plan.Rules,
		Env: builders.Env, CommandEnv: builders.CommandEnv, Runner: builders.Runner(tree),
		Files:      t.filesAtIssue(tree),
		Transcript: transcript, Scrub: plan.Keys.Scrub,
		Emit: func(event agent.Event) {
			event.Text = plan.forRecord(event.Text)
			plan.Events(events.Acted{Event: event})
		},
	}
	if original := plan.Workspace.Main; original != nil {
		request.Original = original.Dir
	}
	if brakes := plan.Config.Brakes; brakes.CostUSD > 0 {
		request.Left.CostUSD = brakes.CostUSD - run.Usage().Cost()
	}
	if brakes := plan.Config.Brakes; brakes.Tokens > 0 {
		request.Left.Tokens = max(brakes.Tokens-run.Usage().Tokens(), 1)
	}
	known := plan.Keys.Count()
	return request, func() error {
		err := errors.Join(transcript.err, masked.Close(), file.Close())
		if err != nil || plan.Keys.Count() == known {
			return err
		}
		return plan.Keys.ScrubFile(file.Name())
	}, nil
}

// filesAtIssue lists the files that agents have changed and those that the failures name.
func (t agentTurn) filesAtIssue(tree *snapshot.Snapshot) []string {
	s := t.session
	files := s.workdir.Changes(s.diff.origin, tree).Paths()
	for _, check := range s.run().Open(s.run().Standing()) {
		for _, failure := range check.Failures {
			files = append(files, failure.File)
		}
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(files))), func(file string) bool {
		entry, _ := tree.Entry(file)
		return !entry.Saved() || entry.Ignored
	})
}

// Prompt writes what the agent is told for a run's next round. The whole list of failures goes into dir.
func (p Plan) Prompt(ctx context.Context, run history.Run, dir string) (string, error) {
	return p.promptWith(p.Workspace.Home().Repo().RecentSubjects(ctx), run, dir)
}

func (p Plan) promptWith(commits []string, run history.Run, dir string) (string, error) {
	wholeList := filepath.Join(dir, "failures.txt")
	if err := check.SaveFailures(wholeList, run.Open(run.Standing()), p.forAgent); err != nil {
		return "", err
	}
	text, err := prompt.Build(prompt.Input{Run: run, Rules: p.Rules, Commits: commits, WholeList: wholeList})
	return p.Keys.Scrub(text), err
}

// A lockedWriter keeps its error to itself, since a full disk is no fault of the agent's.
type lockedWriter struct {
	mutex sync.Mutex
	out   io.Writer
	err   error
}

func (w *lockedWriter) Write(p []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.err == nil {
		_, w.err = w.out.Write(p)
	}
	return len(p), nil
}
