// Package prompt writes what an agent is told. It is pure.
package prompt

import (
	"cmp"
	"embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/digest"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/decide"
	"github.com/tillgreen/tillgreen/internal/run/history"
	"github.com/tillgreen/tillgreen/internal/run/leads"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/verify/policy"
)

//go:embed templates
var templates embed.FS

// Input is what a prompt is made from.
type Input struct {
	Run       history.Run
	Rules     policy.Rules
	Commits   []string // the latest subjects
	WholeList string   // the path of the file that lists every failure
	Leads     leads.Leads
	// Guides are the project's files of instructions.
	Guides []string
	// Whole, if set, asks for only what is new to an agent that has had the earlier rounds. It is the file that holds the whole prompt.
	Whole string
}

// Past these, a prompt gives a count in place of the rest.
const (
	maxViolations = 10
	maxHistory    = 10
	maxTolerated  = 20
	maxRead       = 15
)

type fields struct {
	Task, Plan, Standing, DoneWhen, Whole  string
	Sources, Narrowed, Guides              []string
	ToleratedNames, Read, Report           string
	Round, MaxLines                        int
	Checks                                 []config.Check
	Allow, Protect, Tests, Commands, Deny  string
	Refused                                []model.Violation
	RefusedDiff, BackTo                    string
	Feedback, Tolerated, Flaky             string
	Notes                                  []string
	Rejected, Edited, Own, Merged, Unsaved string
	HasTask, Merging                       bool
	History, Commits                       []string
	Unfinished, Stalled                    bool
	SameFiles, Frozen                      string
	Coverage                               config.Coverage
	Asks, Left                             string
	WantsEvidence                          bool
	Source                                 *model.Source
}

// Build writes the prompt for the run's next round.
func Build(in Input) (string, error) {
	run := in.Run
	last := in.Run.Last()
	open := run.Open(run.Standing())
	f := fields{
		Task: strings.TrimSpace(run.Goal.Task + "\n\n" + run.Goal.Background), Round: run.Turns() + 1, MaxLines: run.Config.Brakes.MaxLines,
		Checks: run.Config.Checks, Coverage: run.Config.Coverage, Tests: run.Config.Guard.Tests,
		Allow: strings.Join(in.Rules.Allow, ", "), Protect: strings.Join(in.Rules.Protect, ", "),
		Commands: strings.Join(in.Rules.Commands, ", "), Deny: strings.Join(in.Rules.Deny, ", "), Frozen: strings.Join(run.Contributed(), ", "),
		Unfinished: last.BackTo == nil && len(last.Changes) > 0 && last.Turn.End != model.TurnFinished,
	}
	if n := len(run.SkippedTurns); n > 0 && run.SkippedTurns[n-1].Round == f.Round && run.SkippedTurns[n-1].Unfinished {
		f.Unfinished = true
	}
	f.Source = run.Goal.Source
	f.Asks = asks(run)
	f.Left = words.Line(run.Kept().Turn.Left, 1000)
	f.WantsEvidence = run.HasTask() && run.Config.Guard.Evidence != config.EvidenceOff && f.Tests != config.TestsFrozen
	f.Standing = fmt.Sprintf("This is cycle %d of %d.", f.Round, run.Limit())
	f.Whole = in.Whole
	f.Guides = in.Guides
	f.Sources = in.Leads.Sources
	f.Narrowed = slices.DeleteFunc(slices.Clone(in.Leads.Commands), func(command string) bool { return in.Rules.Permit(command) != nil })
	f.goal(run)
	f.history(run)
	f.person(run)
	if len(open) > 0 {
		f.Feedback = digest.Feedback(open, digest.Limit{Bytes: run.Config.Checking.FeedbackBytes, WholeList: in.WholeList})
	}
	if tolerated := run.Standing().Failing().FailureCount() - open.FailureCount(); tolerated > 0 {
		f.Tolerated = words.Count(tolerated, "failure")
		f.ToleratedNames = namesOf(run.Standing().Without(open))
	}
	if flaky := run.Flaky(); len(flaky) > 0 {
		f.Flaky = words.List(flaky, 5)
	}
	for _, subject := range in.Commits {
		f.Commits = append(f.Commits, words.Line(subject, 120))
	}
	return render("round.md.tmpl", f)
}

func render(name string, data any) (string, error) {
	parsed, err := template.New("").Funcs(template.FuncMap{
		"fence": words.Fence, "code": code, "join": strings.Join, "indent": func(text string) string { return words.Indent("      ", text) },
	}).ParseFS(templates, "templates/*")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = parsed.ExecuteTemplate(&text, name, data)
	return text.String(), err
}

// Feedback is what the last round has to teach: why it was rolled back, or else what fails after it.
func Feedback(run history.Run) string {
	var text strings.Builder
	last := run.Last()
	for _, violation := range last.Violations {
		fmt.Fprintf(&text, "Rolled back: %s\n", strings.TrimSpace(violation.Why+"\n"+words.Indent("    ", violation.Lines)))
	}
	checks := run.Standing()
	if last.BackTo != nil {
		checks = last.Checks
	}
	if open := run.Open(checks); len(open) > 0 {
		text.WriteString(digest.Feedback(open, digest.Limit{Bytes: run.Config.Checking.FeedbackBytes}))
	}
	if left := last.Turn.Left; left != "" && text.Len() == 0 {
		return "Nothing fails, and this is left: " + left + "\n"
	}
	return cmp.Or(text.String(), asks(run), "Nothing fails.\n")
}

var remedies = map[model.Code]string{
	model.Untested:             "Add a test that calls this code, checks what it does, and fails without your change. If it shows a fault, fix the code.",
	model.NotShown:             "Add a test that fails without your change.",
	model.DependencyUndeclared: "Declare it in the project's manifest.",
	model.Stub:                 "Write that part.",
	model.OnlyTestsCall:        "Call it where the program needs it, or remove it.",
	model.BecameFlaky:          "Find what in your change makes its result vary, and remove that.",
}

// asks words what the agent can mend although the checks pass.
func asks(run history.Run) string {
	var text strings.Builder
	for _, finding := range decide.Asks(run) {
		fmt.Fprintf(&text, "- %s. %s\n", finding.Why, remedies[finding.Code])
		if finding.Lines != "" {
			text.WriteString(words.Indent("    ", finding.Lines) + "\n")
		}
	}
	return text.String()
}

// namesOf lists failures by their tests, or else by their places.
func namesOf(checks model.Checks) string {
	var names []string
	for _, check := range checks {
		for _, failure := range check.Failures {
			names = append(names, words.Line(cmp.Or(failure.Name, failure.File, "the check "+check.Name), 150))
		}
	}
	return words.List(slices.Compact(names), maxTolerated)
}

func (f *fields) goal(run history.Run) {
	f.DoneWhen = "every check passes"
	if run.Goal.Tolerant {
		f.DoneWhen = "nothing fails that did not fail before"
	}
	if len(run.Goal.Own) > 0 {
		f.Own = words.Line(words.List(run.Goal.Own, 10), 1000)
		f.DoneWhen = "nothing fails in " + f.Own + ", and " + f.DoneWhen
	}
	if f.Task != "" {
		f.DoneWhen = "the task is done and " + f.DoneWhen
	}
}

// handOver gives a fresh context what the earlier ones have found out.
func (f *fields) handOver(run history.Run) {
	var read []string
	for _, round := range slices.Backward(run.Rounds) {
		for _, file := range round.Turn.Read {
			if !slices.Contains(read, file) {
				read = append(read, file)
			}
		}
	}
	if len(read) > 0 {
		f.Read = words.List(read, maxRead)
	}
	first := max(1, run.Turns()-maxHistory+1)
	if first > 1 {
		f.History = append(f.History, fmt.Sprintf("(%s left out)", words.Count(first-1, "earlier round")))
	}
	for n := first; n <= run.Turns(); n++ {
		said := run.Rounds[n].Turn.Message
		// The last report, which names the cause, stands at length below the list.
		if n == run.Turns() && len(said) > decide.RecapBytes {
			f.Report = words.Line(said, 1500)
			said = ""
		}
		f.History = append(f.History, decide.RecapSaying(run, n, said))
	}
}

func (f *fields) history(run history.Run) {
	last := run.Last()
	if len(last.Violations) > 0 {
		f.Refused = last.Violations[:min(len(last.Violations), maxViolations)]
		f.RefusedDiff = last.Diff
		f.BackTo = words.Round(*last.BackTo)
		if len(last.Unsaved) > 0 {
			f.Unsaved = words.List(last.Unsaved, 10)
		}
	}
	if f.Whole == "" {
		f.handOver(run)
	}
	_, stalled := decide.Progress(run)
	f.Stalled = len(stalled) > 0
	if len(stalled) > 1 {
		earlier := run.Rounds[stalled[len(stalled)-2]]
		latest := run.Rounds[stalled[len(stalled)-1]]
		shared := slices.DeleteFunc(model.Paths(latest.Changes), func(file string) bool { return !slices.Contains(model.Paths(earlier.Changes), file) })
		if len(shared) > 0 {
			f.SameFiles = words.List(shared, 4)
		}
	}
}

// person passes on what a person has said and done while the run stood still.
func (f *fields) person(run history.Run) {
	f.HasTask = run.HasTask()
	f.Notes = run.Notes()
	f.Plan = run.Planning.Plan
	for _, resume := range run.Resumes {
		if resume.Merging && run.Landing.Unmerged() != nil {
			f.Merging = true
			f.Merged = words.List(resume.Edits, 10)
		}
		if resume.Round != run.Turns() || resume.Merging {
			continue
		}
		if len(resume.Edits) > 0 {
			f.Edited = words.List(resume.Edits, 10)
		}
		if resume.BackTo != nil {
			f.Rejected = "The tree is as it was after " + words.Round(*resume.BackTo) + "."
			if diff := run.Last().Diff; diff != "" {
				f.Rejected += " Your last round's changes are saved in " + diff + "."
			}
		}
	}
	if run.SentBack != nil {
		f.DoneWhen = "you have done what the person's note asks, and the checks pass"
	}
}

func code(text string) string {
	if strings.Contains(text, "`") {
		text = " " + text + " "
	}
	return words.Ticks(text, 1) + text + words.Ticks(text, 1)
}
