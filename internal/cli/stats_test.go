//go:build unix

package cli_test

import "testing"

func TestARunOfFormat1CountsAfterClean(t *testing.T) {
	s := pausedInFormat1(t)
	if deleted := s.command(0, "clean", "--all").Get("deleted.#").Int(); deleted != 1 {
		t.Fatalf("%d runs were deleted", deleted)
	}
	got := s.command(0, "stats").Get("[runs,rounds,endings.0.reason,rolled_back.by_code]|@ugly").Raw
	if got != `[1,3,"large_change",[{"rule":"bounds","violations":1}]]` {
		t.Error(got)
	}
}
