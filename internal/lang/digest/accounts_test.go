package digest_test

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/tillgreen/tillgreen/internal/lang/digest"
	"github.com/tillgreen/tillgreen/internal/model"
)

// account writes a result's counts, its tests, and each failure with the first line of its message.
func account(result model.CheckResult) string {
	var lines []string
	for _, test := range result.Tests {
		lines = append(lines, fmt.Sprintf("%s %s|%s", test.Status, test.Suite, test.Name))
	}
	for _, f := range result.Failures {
		first, _, _ := strings.Cut(f.Message, "\n")
		lines = append(lines, fmt.Sprintf("%s:%d %s (%s): %s", f.File, f.Line, f.Name, f.Kind, strings.TrimSpace(first)))
	}
	slices.Sort(lines)
	if c := result.Counts; c != nil {
		lines = append(lines, fmt.Sprintf("%d passed, %d failed, %d skipped", c.Passed, c.Failed, c.Skipped))
	}
	if result.CutShort {
		lines = append(lines, "cut short")
	}
	return strings.Join(lines, "\n")
}

func wantAccount(t *testing.T, log, report, want string) {
	t.Helper()
	options := digest.Options{ExitCode: 1, Project: fstest.MapFS{
		"pubspec.yaml": {Data: []byte("name: till\n")}, "lib/till.dart": {}, "lib/till.ex": {}, "test/till_test.exs": {},
		"test/setup_test.exs": {}, "Tests/TillTests/SumTests.swift": {}, "tests/check.c": {},
	}}
	if report != "" {
		options.Reports = []io.Reader{strings.NewReader(report)}
	}
	if diff := cmp.Diff(strings.TrimSpace(want), account(read(t, log, options))); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestExUnitNamesNoTestOfAFailedSetUpAsPassed(t *testing.T) {
	wantAccount(t, load(t, "mix-trace").log, "", `
fail SetupTest|needs a sum
fail TillTest|adds
fail TillTest|doctest Till.add/2
fail TillTest|share/2 halves (evenly)
lib/till.ex:3 doctest Till.add/2 (test): Doctest failed
lib/till.ex:8 share/2 halves (evenly) (test): ** (ArithmeticError) bad argument in arithmetic expression: div(4, 0)
pass TillTest|adds zero
skip TillTest|later
skip TillTest|slow
test/setup_test.exs:5 needs a sum (test): failure on setup_all callback, all tests have been invalidated
test/till_test.exs:6 adds (test): Assertion with == failed
1 passed, 4 failed, 2 skipped`)
}

func TestTRXAndTheTextTellOfEachTestOnce(t *testing.T) {
	report, err := os.ReadFile("testdata/reports/dotnet-test.trx")
	if err != nil {
		t.Fatal(err)
	}
	for _, log := range []string{load(t, "dotnet-test").log, ""} {
		wantAccount(t, log, string(report), `
fail Till.Tests.SumsTests|Adds
fail Till.Tests.SumsTests|Shares
pass Till.Tests.SumsTests|AddsZero
skip Till.Tests.SumsTests|Later
src/Till/Sums.cs:7 Shares (test): Attempted to divide by zero.
tests/Till.Tests/SumsTests.cs:7 Adds (test): Values differ
1 passed, 2 failed, 1 skipped`)
	}
}

func TestAReportWithNoMessageTakesTheLogs(t *testing.T) {
	wantAccount(t, load(t, "bazel-test").log, `<testsuites><testsuite name="tests/adds.run" tests="1" errors="1">
<testcase name="tests/adds.run" status="run"><error message="exited with error code 1"></error></testcase></testsuite></testsuites>`, `
fail |//tests:adds
pass |//tests:zero
tests/adds.sh:3 //tests:adds (test): tests/adds.sh:3: got -1, want 3
1 passed, 1 failed, 0 skipped`)
}

// These samples are written from the tools' source and manuals. None is a recording.
func TestFormatsThatWereNotRecorded(t *testing.T) {
	const dartLog = `00:00 +0: loading test/till_test.dart
00:00 +0: test/till_test.dart: sums add
00:00 +0 -1: test/till_test.dart: sums add [E]
  Expected: <3>
    Actual: <-1>

  package:matcher            expect
  test/till_test.dart 6:7  main.<fn>.<fn>

00:00 +1 ~1 -2: test/till_test.dart: shares [E]
  IntegerDivisionByZeroException
  package:other/till.dart 9:1  helper
  package:till/till.dart 4:3   share

00:01 +1 ~1 -2: Some tests failed.
`
	const dartReport = `{"protocolVersion":"0.1.1","type":"start"}
{"suite":{"id":0,"path":"test/till_test.dart"},"type":"suite"}
{"test":{"id":1,"name":"loading test/till_test.dart","suiteID":0,"line":null,"url":null},"type":"testStart"}
{"testID":1,"result":"success","skipped":false,"hidden":true,"type":"testDone"}
{"test":{"id":3,"name":"sums add","suiteID":0,"line":5,"url":"file:///home/dev/project/test/till_test.dart"},"type":"testStart"}
{"testID":3,"error":"Expected: <3>\n  Actual: <-1>\n","stackTrace":"package:matcher  expect\ntest/till_test.dart 6:7  main.<fn>\n","type":"error"}
{"testID":3,"result":"failure","type":"testDone"}
{"test":{"id":4,"name":"zero","suiteID":0},"type":"testStart"}
{"testID":4,"result":"success","type":"testDone"}
{"test":{"id":5,"name":"later","suiteID":0},"type":"testStart"}
{"testID":5,"result":"success","skipped":true,"type":"testDone"}
{"test":{"id":6,"name":"shares","suiteID":0,"line":12,"url":"file:///home/dev/project/test/till_test.dart"},"type":"testStart"}
{"testID":6,"result":"success","type":"testDone"}
{"testID":6,"error":"This test failed after it had already completed.","stackTrace":"","type":"error"}
{"success":false,"type":"done"}
`
	dartKilled, _, _ := strings.Cut(dartReport, `"error":"Exp`)
	const dartWhole = `
fail test/till_test.dart|shares
fail test/till_test.dart|sums add
pass test/till_test.dart|zero
skip test/till_test.dart|later
test/till_test.dart:12 shares (test): This test failed after it had already completed.
test/till_test.dart:6 sums add (test): Expected: <3>
1 passed, 2 failed, 1 skipped`
	for name, c := range map[string]struct{ log, report, want string }{
		"dart text": {log: dartLog, want: `
fail test/till_test.dart|shares
fail test/till_test.dart|sums add
lib/till.dart:4 shares (test): IntegerDivisionByZeroException
test/till_test.dart:6 sums add (test): Expected: <3>
1 passed, 2 failed, 1 skipped`},
		"dart report":  {log: dartLog, report: dartReport, want: dartWhole},
		"dart printed": {log: dartReport, want: dartWhole},
		"dart killed": {report: dartKilled, want: `
fail test/till_test.dart|sums add
test/till_test.dart:5 sums add (test): the test started and never ended
0 passed, 1 failed, 0 skipped
cut short`},
		"dart does not compile": {log: `00:00 +0 -1: loading test/till_test.dart [E]
  Failed to load "test/till_test.dart":
  lib/till.dart:3:17: Error: Undefined name 'c'.
00:00 +0 -1: Some tests failed.
`, want: `
lib/till.dart:3  (build): Failed to load "test/till_test.dart":
0 passed, 1 failed, 0 skipped`},
		"flutter": {log: `00:02 +0: shows the sum
══╡ EXCEPTION CAUGHT BY FLUTTER TEST FRAMEWORK ╞══════════
The following TestFailure was thrown running a test:
Expected: exactly one matching candidate

When the exception was thrown, this was the stack:
#4      main.<anonymous closure> (file:///home/dev/project/test/view_test.dart:14:5)
<asynchronous suspension>
══════════════════════════════
00:02 +0 -1: shows the sum [E]
  Test failed. See exception logs above.

00:02 +0 -1: Some tests failed.
`, want: `
fail |shows the sum
test/view_test.dart:14 shows the sum (test): The following TestFailure was thrown running a test:
0 passed, 1 failed, 0 skipped`},
		"analyzers": {log: `  error - lib/till.dart:3:10 - Undefined name 'c'. - undefined_identifier
   info - lib/till.dart:2:3 - Local variables should be final. - prefer_final_locals
   info • Unused import • lib/view.dart:1:8 • unused_import
`, want: `
lib/till.dart:3  (lint): Undefined name 'c'. (undefined_identifier)
lib/view.dart:1  (lint): Unused import (unused_import)`},
		"XCTest and Swift Testing": {log: `Test Suite 'All tests' started at 2026-01-02 03:04:05.678
Test Suite 'SumTests' started at 2026-01-02 03:04:05.678
Test Case 'SumTests.testAdds' started at 2026-01-02 03:04:05.678
/home/dev/project/Tests/TillTests/SumTests.swift:6: error: SumTests.testAdds : XCTAssertEqual failed: ("-1") is not equal to ("3") -
Test Case 'SumTests.testAdds' failed (0.001 seconds)
Test Case 'SumTests.testLater' started at 2026-01-02 03:04:05.679
/home/dev/project/Tests/TillTests/SumTests.swift:10: SumTests.testLater : Test skipped
Test Case 'SumTests.testLater' skipped (0.0 seconds)
Test Case '-[TillTests.SumTests testZero]' started.
no line endTest Case '-[TillTests.SumTests testZero]' passed (0.001 seconds).
Test Suite 'SumTests' failed at 2026-01-02 03:04:05.680
	 Executed 3 tests, with 1 test skipped and 1 failure (0 unexpected) in 0.002 (0.002) seconds
Test Suite 'All tests' failed at 2026-01-02 03:04:05.680
	 Executed 3 tests, with 1 test skipped and 1 failure (0 unexpected) in 0.002 (0.002) seconds
◇ Test run started.
↳ Testing Library Version: 6.2
◇ Test shares(_:) started.
➜ Test soon() skipped: "not yet"
✘ Test shares(_:) recorded an issue with 1 argument n → 4 at SumTests.swift:20:5: Expectation failed: (share(n) → 0) == 2
↳ halves
✘ Test shares(_:) with 2 test cases failed after 0.001 seconds with 1 issue.
✔ Test "A sum of nothing" passed after 0.001 seconds.
✘ Suite Shares failed after 0.001 seconds with 1 issue.
✘ Test run with 3 tests in 1 suite failed after 0.002 seconds with 1 issue.
`, want: `
Tests/TillTests/SumTests.swift:20 shares(_:) (test): n → 4: Expectation failed: (share(n) → 0) == 2
Tests/TillTests/SumTests.swift:6 testAdds (test): XCTAssertEqual failed: ("-1") is not equal to ("3") -
fail SumTests|testAdds
fail |shares(_:)
pass TillTests.SumTests|testZero
pass |A sum of nothing
skip SumTests|testLater
skip |soon
2 passed, 2 failed, 2 skipped`},
		"XCTest crashes": {log: `Test Suite 'All tests' started at 2026-01-02 03:04:05.678
Test Case 'SumTests.testAdds' started at 2026-01-02 03:04:05.678
/home/dev/project/Sources/Till/Sum.swift:4: Fatal error: not written
`, want: `
Sources/Till/Sum.swift:4 testAdds (test): Fatal error: not written
fail SumTests|testAdds
cut short`},
		"Microsoft.Testing.Platform": {log: `Running tests from /home/dev/project/bin/Till.Tests.dll (net10.0|x64)
passed Zero (2ms)
  from /home/dev/project/bin/Till.Tests.dll (net10.0|x64)
failed Adds (1s 13ms)
  from /home/dev/project/bin/Till.Tests.dll (net10.0|x64)
  Assert.AreEqual failed. Expected:<3>. Actual:<-1>.
    at Till.SumsTests.Adds() in /home/dev/project/SumsTests.cs:6
/home/dev/project/bin/Till.Tests.dll (net10.0|x64) failed with 1 error(s) (156ms)

Test run summary: Failed!
  total: 2
  failed: 1
  succeeded: 1
  skipped: 0
  duration: 321ms
`, want: `
SumsTests.cs:6 Adds (test): Assert.AreEqual failed. Expected:<3>. Actual:<-1>.
fail |Adds
pass |Zero
1 passed, 1 failed, 0 skipped`},
		"TRX with rows, of a run that broke off": {report: `<TestRun id="1"><Results>
<UnitTestResult testId="a" testName="Adds" outcome="Passed"><InnerResults>
<UnitTestResult testId="b" testName="Adds (1)" outcome="Passed"/><UnitTestResult testId="c" testName="Adds (2)" outcome="Inconclusive"/>
</InnerResults></UnitTestResult></Results>
<TestDefinitions><UnitTest id="a"><TestMethod className="Till.Sums, Till.Tests, Version=1.0"/></UnitTest></TestDefinitions>
<ResultSummary outcome="Failed"><RunInfos><RunInfo outcome="Error"><Text>The active test run was aborted. Reason: Test host process crashed</Text>
</RunInfo></RunInfos></ResultSummary></TestRun>`, want: `
:0  (other): The active test run was aborted. Reason: Test host process crashed
pass Till.Sums|Adds (1)
skip Till.Sums|Adds (2)
1 passed, 0 failed, 1 skipped
cut short`},
	} {
		t.Run(name, func(t *testing.T) { wantAccount(t, c.log, c.report, c.want) })
	}
}
