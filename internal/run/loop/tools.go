package loop

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workspace"
)

// toolsFile has a line for each start and end of a host's tools: the time, the event, and whose tools or which file.
const toolsFile = "tools"

// ToolEvent is what a host tells of its tools.
type ToolEvent string

// Background begins the subject of a tool that may go on after the agent's turn. Alone, it is that of one which never ends.
const Background = "the background"

// The events. ToolsRest ends every tool but those in the background; with the subject Background, also those that only may have gone on.
const (
	ToolsStart ToolEvent = "start"
	ToolsEnd   ToolEvent = "end"
	ToolsRest  ToolEvent = "rest"
	ToolEdits  ToolEvent = "edits"
)

// NoteTool records an event of a hosted run's tools. subject pairs a start with its end, or is the full path of an edited file.
func NoteTool(private workspace.Private, event ToolEvent, subject string) error {
	return private.Log(toolsFile, fmt.Sprintf("%s %q", event, subject))
}

// toolUse is when a host's tools were running, and which files they named.
type toolUse struct {
	spans [][2]int64
	named map[string]int64
}

func readToolUse(private workspace.Private) toolUse {
	use := toolUse{named: map[string]int64{}}
	running := map[string]int{}
	for line := range strings.Lines(private.Text(toolsFile)) {
		var at int64
		var event ToolEvent
		var subject string
		if _, err := fmt.Sscanf(line, "%d %s %q", &at, &event, &subject); err != nil {
			continue
		}
		switch i, open := running[subject]; {
		case event == ToolEdits:
			use.named[subject] = at
		case event == ToolsStart && !open:
			running[subject] = len(use.spans)
			use.spans = append(use.spans, [2]int64{at, math.MaxInt64})
		case event == ToolsEnd && open:
			use.spans[i][1] = at
			delete(running, subject)
		case event == ToolsRest:
			maps.DeleteFunc(running, func(tool string, i int) bool {
				ends := !strings.HasPrefix(tool, Background) || subject == Background && tool != Background
				if ends {
					use.spans[i][1] = at
				}
				return ends
			})
		}
	}
	return use
}

// WrittenByPerson returns a test for a file's full path and the time of its last change: did no tool run then, and has none named it since began?
// A person who saves the agent's edit again does not make it theirs.
func WrittenByPerson(private workspace.Private, began time.Time) func(file string, at time.Time) bool {
	use := readToolUse(private)
	return func(file string, at time.Time) bool {
		named, ever := use.named[file]
		return use.idle(at, at) && (!ever || time.Unix(0, named).Before(began))
	}
}

// idle reports whether no tool ran at any time between two moments.
func (u toolUse) idle(from, to time.Time) bool {
	return !slices.ContainsFunc(u.spans, func(span [2]int64) bool { return span[0] <= to.UnixNano() && from.UnixNano() <= span[1] })
}

// takeInEdits makes what was written while none of the host's tools was running part of the base, as a resume does with a person's edits.
func takeInEdits(ctx context.Context, s *session) error {
	use := readToolUse(s.private)
	found, err := s.store.Take(ctx, "a look at the turn")
	if err != nil {
		return err
	}
	s.opening.watched = s.opening.watched.Updated(s.ignored.watch(found), func(at time.Time) bool { return use.idle(at, at) })
	began := s.opening.at.Add(-clockSlack)
	byPerson := WrittenByPerson(s.private, began)
	theirs := s.workdir.Changes(s.opening.tree, found).Where(func(c snapshot.Change) bool {
		// A deletion has no time.
		if c.New == nil {
			return use.idle(began, time.Now())
		}
		return byPerson(s.workdir.Abs(c.Path), c.New.ChangedAt())
	}).Paths()
	if len(theirs) == 0 {
		return nil
	}
	paths := withFolders(theirs...)
	slices.Sort(paths)
	left, _, err := s.store.Merge(ctx, snapshot.MergeOptions{Onto: found, From: found, To: s.opening.tree, Only: func(file string) bool {
		_, picked := slices.BinarySearch(paths, file)
		return picked
	}})
	if err != nil {
		return err
	}
	run := s.run()
	resume := &history.Resume{Round: run.Turns(), Limit: run.Limit(), Left: left.ID, Found: found.ID, Edits: theirs, Stale: true, Excused: true, Hosted: true}
	if resume.Trees, _, err = mergeEdits(ctx, s, left, edit{left, found}, false); err != nil {
		return err
	}
	if err := s.record(history.Entry{Resume: resume}); err != nil {
		return err
	}
	if err := s.loadTrees(ctx); err != nil {
		return err
	}
	ready, err := recheck(ctx, s, resumeFolder(s))
	if err != nil {
		return err
	}
	return s.record(history.Entry{Ready: &ready})
}
