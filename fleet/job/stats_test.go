package job_test

import (
	"testing"
	"time"

	"github.com/tillgreen/tillgreen/internal/app"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/stats"
)

func TestARunInTwoClonesCountsOnceInStats(t *testing.T) {
	s := newScene(t, map[string]string{"a.txt": "old\n"})
	const check = "grep -x new a.txt"
	wake := s.hang(`if [ $TILLGREEN_ROUND = 1 ]; then echo half >a.txt; else `+block+`; echo new >a.txt; fi`, s.order("t", check))
	s.work("echo new >a.txt", s.order("t", check), model.AllGreen)
	if wake() == nil {
		t.Fatal("the first worker was not superseded")
	}

	counted, err := app.CountEverywhere(t.Context(), app.Options{Dir: s.dir, Env: s.env})
	total := stats.Summarize(counted.Entries, time.Time{}, time.UTC).Totals
	if err != nil || total.Runs != 1 || total.Solved != 1 || total.Rounds != 2 {
		t.Errorf("got %+v, %v", total, err)
	}
}
