package journal_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/journal"
	"github.com/tillgreen/tillgreen/internal/sys/secret"
)

func TestReadFoldsWhatWasWrittenUpToACrash(t *testing.T) {
	j, err := journal.Runs(t.TempDir()).Create(journal.NewID(), secret.Keys{})
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	for _, entry := range []history.Entry{
		{Start: &history.Start{Format: history.FormatVersion, ID: j.ID, Config: config.Default(), Goal: model.Goal{Task: "任务\n"}}},
		{Round: &history.Round{Checks: model.Checks{{Name: "test", Status: model.Fail, Failures: []model.Failure{{Message: "no"}}}}}},
		{Round: &history.Round{N: 1, BackTo: new(0), Violations: []model.Violation{{Round: 1}}}},
	} {
		if err := j.Append(entry); err != nil {
			t.Fatal(err)
		}
	}
	file := filepath.Join(j.Dir, "journal.jsonl")
	whole, _ := os.ReadFile(file)
	read := func(text string) (history.Run, error) {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return journal.Read(j.Dir)
	}

	all := cmp.AllowUnexported(history.Run{}, history.Landing{}, history.Undo{})
	if got, err := read(string(whole) + `{"round":{"n":2,"bef`); err != nil || !cmp.Equal(j.Run(), got, all) || got.Turns() != 1 || got.Kept().N != 0 {
		t.Errorf("after a torn line: %v\n%s", err, cmp.Diff(j.Run(), got, all))
	}
	if _, err := read(string(whole) + "junk\n"); err == nil || !strings.Contains(err.Error(), "journal.jsonl:4") {
		t.Errorf("a damaged line: %v", err)
	}
	if _, err := read(strings.Replace(string(whole), `"format":`, `"format":9`, 1)); err == nil || !strings.Contains(err.Error(), "newer tillgreen") {
		t.Errorf("a newer format: %v", err)
	}
}

// The fixture is the demo's journal. It must never be edited: stored runs have to open in every later release.
func TestAJournalOfFormat1StillOpens(t *testing.T) {
	run, err := journal.Read("testdata/format-1")
	if err != nil {
		t.Fatal(err)
	}
	got := []any{run.End.Reason, run.Turns(), run.Kept().N, run.AllViolations()[0].Rule, run.Baseline().FailureCount(), run.TaskVerified(), run.Config.Brakes.Rounds}
	if diff := cmp.Diff([]any{model.AllGreen, 2, 2, model.RuleTests, 2, true, 5}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAKeyThatJSONEscapesIsMasked(t *testing.T) {
	const key = `https://hooks.test/a?id=1&token="private"`
	j, err := journal.Runs(t.TempDir()).Create(journal.NewID(), secret.Find(nil, nil, key))
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	if err := j.Append(history.Entry{Start: &history.Start{Format: history.FormatVersion, ID: j.ID, Goal: model.Goal{Task: "call " + key}}}); err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile(filepath.Join(j.Dir, "journal.jsonl")); !strings.Contains(string(text), `"call `+secret.Mask+`"`) {
		t.Errorf("the journal holds %s", text)
	}
}
