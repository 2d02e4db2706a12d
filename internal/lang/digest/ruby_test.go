package digest_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tillgreen/tillgreen/internal/lang/digest"
)

func TestRubyRunnersNameEveryTest(t *testing.T) {
	for name, want := range map[string][]string{
		"minitest-verbose": {
			"Hotel::RoomTest|test_a_week|fail", "Hotel::RoomTest|test_later|skip", "Hotel::RoomTest|test_name|fail", "Hotel::RoomTest|test_one_night|pass",
			"Room::#rate|has a [long] text|fail", "Room::#rate|is free for no night|pass",
		},
		"rails-verbose": {"RoomTest|test_a_week_is_cheaper|fail", "RoomTest|test_has_a_name|fail", "RoomTest|test_later|skip", "RoomTest|test_one_night|pass"},
		"testunit-verbose": {
			"Hotel::RoomTest::with a name|test: is there|pass", "Hotel::RoomTest::with a name|test: is upper: case|fail",
			"Hotel::RoomTest|test_a_week|fail", "Hotel::RoomTest|test_later|skip", "Hotel::RoomTest|test_one_night|pass", "Hotel::RoomTest|test_pend|skip",
		},
	} {
		if diff := cmp.Diff(want, roll(load(t, name).read(t))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

// These logs are written by hand, in the layout that the tools' sources and users' reports show.
func TestPHPStanAndStandard(t *testing.T) {
	const log = ` ------ ------------------------------------------
  Line   src/Room.php (in context of class Inn)
 ------ ------------------------------------------
  11     Method Room::rate() should return int
         but returns string.
  :20    Undefined variable: $nights
 ------ ------------------------------------------

 [ERROR] Found 2 errors

standard: Use Ruby Standard Style
  Gemfile:3:5: Style/StringLiterals: Prefer double-quoted strings.
`
	var got []string
	for _, f := range read(t, log, digest.Options{ExitCode: 1}).Failures {
		got = append(got, fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Message))
	}
	want := []string{
		"src/Room.php:11 Method Room::rate() should return int but returns string.", "src/Room.php:20 Undefined variable: $nights",
		"Gemfile:3 Style/StringLiterals: Prefer double-quoted strings.",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
