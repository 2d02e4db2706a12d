package digest_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/tillgreen/tillgreen/internal/lang/digest"
	"github.com/tillgreen/tillgreen/internal/model"
)

// checkPromises asserts what holds for any input.
func checkPromises(t *testing.T, got model.CheckResult) {
	t.Helper()
	if got.Failures == nil || (got.Status == model.Fail) != (len(got.Failures) > 0) || got.ExitCode != 0 && got.Status != model.Fail {
		t.Fatalf("exit %d is %s with failures %v", got.ExitCode, got.Status, got.Failures)
	}
	feedback := digest.Feedback(model.Checks{got}, digest.Limit{})
	if len(feedback) > 8000 {
		t.Fatalf("%d bytes of feedback", len(feedback))
	}
	texts := []string{feedback, got.Excerpt}
	for _, f := range got.Failures {
		texts = append(texts, f.Suite, f.Name, f.File, f.Message, f.Expected, f.Actual, digest.Headline(f))
		if f.Message == "" || f.Fingerprint != digest.Fingerprint(f) {
			t.Fatalf("incomplete failure %+v", f)
		}
		if f.Kind == model.TestFailure && f.Name != "" && !slices.Contains(got.Tests, model.Test{TestID: f.Test(), Status: model.Fail}) {
			t.Fatalf("%+v is not among the failed tests", f.TestID)
		}
	}
	for _, text := range texts {
		if !utf8.ValidString(text) || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("unclean text %q", text)
		}
	}
}

func FuzzLog(f *testing.F) {
	for _, r := range recordings(f) {
		if len(r.log) < 5000 {
			f.Add(r.log, uint8(r.ExitCode))
		}
	}
	f.Fuzz(func(t *testing.T, log string, exit uint8) {
		checkPromises(t, read(t, log, digest.Options{ExitCode: int(exit), WarningsFail: exit%2 == 0}))
	})
}

// FuzzSplicedLogs reaches deeper states than random bytes do: it joins the start of one recording to the end of another.
func FuzzSplicedLogs(f *testing.F) {
	all := recordings(f)
	for i := range all {
		f.Add(uint8(i), uint8(7*i), uint16(53*i), uint16(31*i), i%2 == 0)
	}
	f.Fuzz(func(t *testing.T, first, second uint8, end, start uint16, red bool) {
		a, b := all[int(first)%len(all)].log, all[int(second)%len(all)].log
		var o digest.Options
		if red {
			o.ExitCode = 1
		}
		checkPromises(t, read(t, a[:int(end)%(len(a)+1)]+"\n"+b[int(start)%(len(b)+1):], o))
	})
}

func FuzzReport(f *testing.F) {
	for _, r := range recordings(f) {
		if strings.IndexAny(r.log, "<{[") == 0 && len(r.log) < 10000 {
			f.Add(r.log)
		}
	}
	f.Fuzz(func(t *testing.T, report string) { checkPromises(t, read(t, "", withReport(0, report))) })
}
