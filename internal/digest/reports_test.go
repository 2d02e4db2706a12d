package digest_test

import (
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tillgreen/tillgreen/internal/digest"
	"github.com/tillgreen/tillgreen/internal/record"
)

func withReport(exit int, report string) digest.Options {
	return digest.Options{ExitCode: exit, Reports: []io.Reader{strings.NewReader(report)}}
}

func TestReportAndLogCountNothingTwice(t *testing.T) {
	for log, report := range map[string]string{
		"maven-junit5": "maven-surefire-xml", "pytest-v": "pytest-junit-xml", "vitest-verbose": "vitest-junit",
		"py-ruff-full": "py-ruff-sarif", "js-eslint-colour": "js-eslint-json", "c-gtest": "c-gtest-xml",
	} {
		alone := read(t, "", withReport(1, load(t, report).log))
		merged := read(t, load(t, log).log, withReport(1, load(t, report).log))
		if len(alone.Failures) != len(load(t, log).Failures) {
			t.Errorf("%s alone has %d failures", report, len(alone.Failures))
		}
		if diff := cmp.Diff(alone, merged); diff != "" {
			t.Errorf("%s with %s (-report +both):\n%s", log, report, diff)
		}
	}
}

func TestPassingReportHidesNoFailureOfTheLog(t *testing.T) {
	got := read(t, load(t, "maven-junit5").log, withReport(0, `<testsuite><testcase classname="com.inn.RoomTest" name="week"/></testsuite>`))
	if got.Status != record.Fail || len(got.Failures) != 2 {
		t.Errorf("%s with %+v", got.Status, got.Failures)
	}
}

func TestUnreadableReportIsRed(t *testing.T) {
	for _, report := range []string{"", "all fine", "<html></html>", `<testsuite><testcase name="a"/>`, `{"runs": [`, `{"ok": true}`} {
		got := read(t, "ok  \tx\t0.1s\n", withReport(0, report))
		if got.Status != record.Fail || !holds(got.Failures[0].Message, "report 1 is unreadable: ") {
			t.Errorf("%q: %s with %+v", report, got.Status, got.Failures)
		}
	}
}

func TestReportWithColourAndAnotherCharset(t *testing.T) {
	report := `<?xml version="1.0" encoding="ISO-8859-1"?><testsuite><testcase name="caf` + "\xe9" + `">` +
		"<failure>\x1b[31mtoo cold\x1b[0m</failure></testcase></testsuite>"
	if got := read(t, "", withReport(1, report)).Failures[0]; got.Name != "café" || got.Message != "too cold" {
		t.Errorf("got %+v", got)
	}
}

func TestOtherXMLInALogHidesNothing(t *testing.T) {
	const declaration = `<?xml version="1.0"?>`
	for _, printed := range []string{
		declaration + "\n", declaration + "<feed/>\n", declaration + "\n<!-- a feed -->\n<feed>\n</feed>\n",
		"<testsuites/>\n", declaration + "\n" + `<testsuite name="a" tests="0" />` + "\n",
		"<testsuite>\n<testcase name=\"cut\n", "<testsuite>\n" + strings.Repeat("<!-- more than a report may hold -->\n", 150_000),
	} {
		got := read(t, printed+"--- FAIL: TestFeed (0.00s)\n    feed_test.go:9: no title\nFAIL\nFAIL\tx\t0.1s\n", digest.Options{})
		if len(got.Failures) != 1 || got.Failures[0].Name != "TestFeed" {
			t.Errorf("after %q: %s with %+v", printed, got.Status, got.Failures)
		}
	}
}

func TestPrintedReportAfterAProlog(t *testing.T) {
	const report = "<testsuite\n  name=\"s\">\n<testcase name=\"a\"/>\n<testcase name=\"b\"><failure>no\nway</failure></testcase>\n</testsuite>\n"
	for _, prolog := range []string{"", "<?xml version=\"1.0\"?>", "<?xml version=\"1.0\"?>\n\n<?xml-stylesheet href=\"a\"?>\n<!-- made\nby a tool -->\n"} {
		if got := read(t, prolog+report, digest.Options{}); len(got.Tests) != 2 || len(got.Failures) != 1 || got.Failures[0].Name != "b" {
			t.Errorf("after %q: %+v", prolog, got)
		}
	}
}
