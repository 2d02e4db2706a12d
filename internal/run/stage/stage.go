// Package stage holds the rules and stages that ask a second agent: the planner, the reviewer and the tester. docs/guides/task.md explains each.
//
// None can make red green. The reviewer may object to a green, and the tester may add tests to it.
package stage

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/prompt"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// workOf returns the task with the builders' diff so far.
func workOf(ctx context.Context, s Subject) (prompt.Work, error) {
	work := prompt.Work{Run: s.Run}
	if len(s.Files) == 0 {
		return work, nil
	}
	var diff strings.Builder
	if _, err := s.Workdir.Store.Patch(ctx, &diff, s.Base, s.Head, s.Files); err != nil {
		return work, err
	}
	work.Diff = s.Loop.Scrub(diff.String())
	if work.Shown() != work.Diff {
		work.DiffFile = filepath.Join(s.LogDir, "whole.diff")
		if err := os.MkdirAll(s.LogDir, 0o700); err != nil {
			return work, err
		}
		return work, os.WriteFile(work.DiffFile, []byte(work.Diff), 0o600)
	}
	return work, nil
}

// unfinished says why a consultation gave no answer, or returns "" if it gave one.
func unfinished(c history.Consultation) string {
	verb := map[model.TurnEnd]string{model.TurnGaveUp: "gave up", model.TurnCrashed: "crashed", model.TurnTimedOut: "ran out of time"}[c.Turn.End]
	if c.Unable != "" {
		verb = "could not work"
	}
	if verb == "" {
		return ""
	}
	return "the " + c.Role + " " + verb + ": " + clause(c.Turn.Why)
}

// clause fits a model's or a program's words into a sentence.
func clause(text string) string { return strings.TrimRight(words.Line(text, 400), ". ") }

// transcriptOf also ties a finding to one consultation, so that its approval covers no other.
func transcriptOf(c history.Consultation) string {
	if c.Dir == "" {
		return "it was not asked about " + words.Round(c.Round)
	}
	return "transcript: " + filepath.Join(c.Dir, "transcript.txt")
}

func lastLine(text string) (before, last string) {
	text = strings.TrimSpace(text)
	at := strings.LastIndexByte(text, '\n') + 1
	return text[:at], text[at:]
}
