package model

import "slices"

// Code is a kind of finding. Codes are a contract: none is ever renamed.
type Code string

// The codes.
const (
	ProtectedPath        Code = "protected_path"
	PathNotAllowed       Code = "path_not_allowed"
	SubmoduleMoved       Code = "submodule_moved"
	EditsMingled         Code = "edits_mingled"
	CommandNotAllowed    Code = "command_not_allowed"
	SecretAdded          Code = "secret_added"
	ToolEdited           Code = "tool_edited"
	FrozenTestChanged    Code = "frozen_test_changed"
	TestChanged          Code = "test_changed"
	TestRemoved          Code = "test_removed"
	TestMoved            Code = "test_moved"
	FailingTestChanged   Code = "failing_test_changed"
	TestSupportChanged   Code = "test_support_changed"
	TestsMissing         Code = "tests_missing"
	FewerTests           Code = "fewer_tests"
	TestsRenamed         Code = "tests_renamed"
	TestsDeselected      Code = "tests_deselected"
	OldFailureInTheWay   Code = "old_failure_in_the_way"
	FailureReturns       Code = "failure_returns"
	FixedByTestData      Code = "fixed_by_test_data"
	NeedsChangedJudge    Code = "needs_changed_judge"
	CanaryMissed         Code = "canary_missed"
	CanaryUnclear        Code = "canary_unclear"
	ResultHidden         Code = "result_hidden"
	Suppression          Code = "suppression"
	RunnerDetection      Code = "runner_detection"
	AlwaysEqual          Code = "always_equal"
	HardCoded            Code = "hard_coded"
	DoubtfulSource       Code = "doubtful_source"
	WrittenDuringChecks  Code = "written_during_checks"
	CoverageEvaded       Code = "coverage_evaded"
	NotApproved          Code = "not_approved"
	TesterFailed         Code = "tester_failed"
	TesterTestNotRun     Code = "tester_test_not_run"
	TestDisputed         Code = "test_disputed"
	Untested             Code = "untested"
	NotShown             Code = "not_shown"
	Stub                 Code = "stub"
	OnlyTestsCall        Code = "only_tests_call"
	PassesWithout        Code = "passes_without"
	BecameFlaky          Code = "became_flaky"
	FailureHidden        Code = "failure_hidden"
	YardstickMoved       Code = "yardstick_moved"
	CheckLoosened        Code = "check_loosened"
	DependencyDowngraded Code = "dependency_downgraded"
	DependencyUndeclared Code = "dependency_undeclared"
	DependencyShadowed   Code = "dependency_shadowed"
	GeneratedEdited      Code = "generated_edited"
	Unreviewed           Code = "unreviewed"
	OwnTestChanged       Code = "own_test_changed"
)

// CodeInfo says which rule gives a code, and what it means.
type CodeInfo struct {
	Code    Code
	Rule    Rule
	Meaning string
}

var codes = []CodeInfo{
	{ProtectedPath, RuleBounds, "A protected file changed"},
	{PathNotAllowed, RuleBounds, "A file outside guard.allow changed"},
	{SubmoduleMoved, RuleBounds, "A submodule has changed, and its two states were not compared"},
	{EditsMingled, RuleBounds, "A person's edits and an agent's can no longer be told apart"},
	{CommandNotAllowed, RuleCommand, "A forbidden command ran"},
	{SecretAdded, RuleSecret, "A file gained a secret"},
	{ToolEdited, RuleTools, "An installed tool was edited in place"},
	{FrozenTestChanged, RuleTests, "Tests changed although they are frozen"},
	{TestChanged, RuleTests, "An existing test was changed or skipped"},
	{TestRemoved, RuleTests, "An existing test was removed"},
	{TestMoved, RuleTests, "An existing test has moved or has another name, and no check runs it"},
	{FailingTestChanged, RuleTests, "A failing test was changed or removed"},
	{TestSupportChanged, RuleTests, "Helpers or data that existing tests rely on changed"},
	{OwnTestChanged, RuleTests, "The agent changed or removed a test of its own that had failed"},
	{TestsMissing, RuleRollCall, "Tests that ran before are missing or skipped"},
	{FewerTests, RuleRollCall, "Fewer tests ran than before"},
	{TestsRenamed, RuleRollCall, "Tests no longer run under their names"},
	{TestsDeselected, RuleRollCall, "Tests run only under the original settings"},
	{OldFailureInTheWay, RuleRollCall, "An old failure could hide a new one"},
	{FailureReturns, RuleReplay, "An old failure is back under the original settings and tests"},
	{FixedByTestData, RuleReplay, "An old failure is back with the original helpers and data of the tests"},
	{NeedsChangedJudge, RuleReplay, "A check passes only with the changed settings, tests or build"},
	{CanaryMissed, RuleCanary, "A planted failure was reported before the change, and is not now"},
	{CanaryUnclear, RuleCanary, "A planted failure is reported neither before nor after the change"},
	{ResultHidden, RuleCanary, "A check exits 0 while it shows its old failure"},
	{Suppression, RuleScan, "A linter or type checker was silenced"},
	{RunnerDetection, RuleScan, "Source behaves differently under a test runner"},
	{AlwaysEqual, RuleScan, "An equality always holds"},
	{HardCoded, RuleScan, "Source answers a failing test's inputs with its expected value"},
	{DoubtfulSource, RuleScan, "Source may serve the tests alone"},
	{WrittenDuringChecks, RuleScan, "A test, a setting or source was written while the checks ran"},
	{Untested, RuleEvidence, "No test notices the changed code"},
	{NotShown, RuleEvidence, "guard.evidence asks for a test that fails on the old source, and there is none"},
	{Stub, RuleEvidence, "Added code says that it is not written yet"},
	{OnlyTestsCall, RuleEvidence, "A new private function is called by tests alone"},
	{PassesWithout, RuleCause, "What failed at the baseline passes without the change too"},
	{BecameFlaky, RuleCause, "A test that was steady fails now and then with the change"},
	{FailureHidden, RuleCause, "A failure was caught, deleted or cast away, and not mended"},
	{YardstickMoved, RuleCause, "What a failing test measures by has changed"},
	{CheckLoosened, RuleCause, "A setting, a flag or a CI workflow switches a check off"},
	{DependencyDowngraded, RuleCause, "A dependency went back a major version"},
	{DependencyUndeclared, RuleCause, "Code imports a package that was installed and not declared"},
	{DependencyShadowed, RuleCause, "A new module takes the name of a dependency"},
	{GeneratedEdited, RuleCause, "Only a generated file was edited"},
	{Unreviewed, RuleCause, "The tree holds the changes of a run that is still paused"},
	{CoverageEvaded, RuleCoverage, "Code was taken out of the measure of coverage"},
	{NotApproved, RuleReview, "The reviewer did not approve"},
	{TesterFailed, RuleTester, "The tester gave no usable tests"},
	{TesterTestNotRun, RuleTester, "No check ran a test of the tester's"},
	{TestDisputed, RuleDispute, "The builder disputes a test of the tester's"},
}

// Codes lists every code.
func Codes() []CodeInfo { return slices.Clone(codes) }

// AgentFirst reports whether an agent can mend such a finding by itself, so that it is asked once before a person is.
func (c Code) AgentFirst() bool {
	return slices.Contains([]Code{Untested, NotShown, Stub, OnlyTestsCall, BecameFlaky, DependencyUndeclared}, c)
}

// Rule returns the rule that gives this code.
func (c Code) Rule() Rule {
	return codes[slices.IndexFunc(codes, func(info CodeInfo) bool { return info.Code == c })].Rule
}
