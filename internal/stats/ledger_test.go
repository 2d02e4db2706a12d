package stats_test

import (
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/stats"
)

func TestWritersSideBySideLoseNothingAfterATornLine(t *testing.T) {
	ledger := stats.LedgerIn(t.TempDir())
	if err := os.WriteFile(string(ledger), []byte("{\"format\":2,\"run\":\"later\"}\n\x00\xff\n{\"format\":1,\"ru"), 0o600); err != nil {
		t.Fatal(err)
	}
	var writers sync.WaitGroup
	for writer := range 8 {
		writers.Go(func() {
			for _, reason := range []model.Reason{model.Signal, model.AllGreen} {
				batch := make([]stats.Entry, 100)
				for i := range batch {
					batch[i] = entryOf(entries{end(reason)})
					batch[i].Run = fmt.Sprint(writer, "-", i)
				}
				if err := ledger.Append(batch...); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	all, err := ledger.Read()
	if s := stats.Summarize(all, time.Time{}, time.UTC); err != nil || s.Runs != 800 || s.Green != 800 {
		t.Errorf("%d of %d runs are green: %v", s.Green, s.Runs, err)
	}
}

func TestMergeKeepsTheLongerHistoryOfARunAndTellsEqualIDsApart(t *testing.T) {
	of := func(started, updated int64, reason model.Reason) stats.Entries {
		one := stats.Entries{}
		one.Put(stats.Entry{Run: "same", Started: time.Unix(0, started), Updated: time.Unix(updated, 0), Reason: reason})
		return one
	}
	all := of(1, 20, model.AllGreen)
	all.Merge(of(1, 10, model.Signal))
	all.Merge(of(2, 30, model.GaveUp))
	if s := stats.Summarize(all, time.Time{}, time.UTC); s.Runs != 2 || s.Green != 1 || s.Stopped != 1 {
		t.Errorf("%+v", s.Endings)
	}
}
