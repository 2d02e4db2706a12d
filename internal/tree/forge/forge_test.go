package forge

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/tillgreen/tillgreen/internal/sys/secret"
)

func TestReferences(t *testing.T) {
	for text, want := range map[string]Reference{
		"12": {Number: 12}, "#12": {Number: 12},
		"https://GitHub.com/me/app.js/issues/12#issuecomment-3": {12, "github.com", "me/app.js"},
		"https://www.github.com/me/app/pull/7/files?w=1":        {7, "github.com", "me/app"},
		"": {}, "0": {}, "-1": {}, "12a": {}, "99999999999999999999": {}, "https://github.com/me/app": {},
	} {
		var got Reference
		err := got.Set(text)
		if got != want || (err == nil) != (want.Number != 0) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestOnlyWhatGitHubShowsIsPassedOn(t *testing.T) {
	for written, want := range map[string]string{
		"a <!-- x --> b":                            "a  b",
		"a\r\n<!--\r\nx\r\n\r\nx\r\n-->\r\nb":       "a\n\nb",
		"a\n\n<!-- x\n\nx":                          "a",
		"<details>\n<!-- x -->b\n</details>":        "<details>\nb\n</details>",
		"> - a <!-- x\n>   x --> b":                 "> - a  b",
		"a <?x x?> b":                               "a  b",
		"a\n\n[//]: # (x)\n\nb":                     "a\n\n\n\nb",
		"a\u200b\u202e\U000E0078\U000E0100 b\uFE0F": "a b",
		"\x1b[31ma\x1b[0m\x00":                      "a",
	} {
		if got := new(quoter).markdown(written, 1000); got != want {
			t.Errorf("%q: got %q, want %q", written, got, want)
		}
	}
	for _, shown := range []string{
		"`<!-- x -->`", "```html\n<!-- x -->\n<?php x ?>\n```", "    <!-- x -->", `\<!-- x -->`, "a <!-- b", "[a][1]\n\n[1]: https://example.com", "数据 é 1 < 2",
	} {
		if got := new(quoter).markdown(shown, 1000); got != shown {
			t.Errorf("%q became %q", shown, got)
		}
	}
}

func TestAnyTextIsBoundedAndPlain(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"<!--", "-->", "<div>", "`", "```", "\n", "\r\n", "\t", "> ", "- ", "[a]", "[a]: ", "b", "数", "\x1b[", "\u200b", "\xff", "<?", " "})
	rapid.Check(t, func(t *rapid.T) {
		got := new(quoter).markdown(strings.Join(rapid.SliceOfN(pieces, 0, 60).Draw(t, "text"), ""), 40)
		if len(got) > 70 || !utf8.ValidString(got) || strings.ContainsAny(got, "\x1b\u200b\r") {
			t.Fatalf("got %q", got)
		}
	})
}

func TestACutSplitsNoSecret(t *testing.T) {
	const value = "Zq81xw-hunter2-Pk40vb"
	q := quoter{keys: secret.Find([]string{"A_KEY=" + value}, []string{"A_KEY"})}
	if got := q.plain(value+strings.Repeat(".", 100), 20); strings.Contains(got, value[:5]) {
		t.Errorf("got %q", got)
	}
}

func TestALongDiscussionKeepsBothEndsAndSaysWhatIsCut(t *testing.T) {
	var q quoter
	q.addSection("Comments", "comment", strings.Fields("a b c d e f g"), 4)
	const want = "a\n\nb\n\n[3 comments left out here, for lack of room]\n\nf\n\ng\n\nThis was left out of the task: 3 comments for lack of room."
	if got := q.text(""); !strings.HasSuffix(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyFailedStepsAreRead(t *testing.T) {
	long := strings.Repeat("x", 10_000)
	log := "T ##[group]Run passes\nT ##[endgroup]\nT fine\nT ##[group]Run make\r\nT env: A\nT ##[endgroup]\nT " + long +
		"\nT ##[error]first\nT ##[error]Process completed with exit code 2.\nT ##[group]Run upload\nT ##[endgroup]\nT done"
	steps, err := findFailedSteps(strings.NewReader(log))
	var got strings.Builder
	fmt.Fprintln(&got, steps.command, steps.exitCode, err)
	for _, step := range steps.spans {
		got.WriteString(log[step.start:step.end])
	}
	if want := "make 2 <nil>\nT " + long + "\nT ##[error]first\nT ##[error]Process completed with exit code 2.\n"; got.String() != want {
		t.Errorf("got %q", got.String())
	}
}

func BenchmarkTheLongestAwkwardComment(b *testing.B) {
	for _, piece := range []string{"a <!--", "[", "> ", "*a ", "[a]("} {
		b.Run(piece, func(b *testing.B) {
			for b.Loop() {
				new(quoter).markdown(strings.Repeat(piece, 65536/len(piece)), maxPostBytes)
			}
		})
	}
}
