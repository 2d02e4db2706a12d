package proof

import (
	"context"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
	"github.com/tillgreen/tillgreen/internal/verify"
	"github.com/tillgreen/tillgreen/internal/verify/experiment"
)

// suppressionRule runs the checks without the new suppressions. One that silences none of them is only listed.
type suppressionRule struct{ *Prover }

func (p suppressionRule) judge(ctx context.Context, s verify.Subject) (verify.Result, error) {
	var verdict verify.Result
	sc, err := p.scanFiles(ctx, s, false)
	if err != nil {
		return verdict, err
	}
	added := slices.DeleteFunc(sc.shortCuts.unmoved(), func(found sighting) bool { return found.Kind != source.Suppression })
	couldEnd := s.Complete && s.Passes(s.Results)
	if len(added) == 0 || !couldEnd && !slices.ContainsFunc(added, func(found sighting) bool { return slices.Contains(s.History.Latest, found.path) }) {
		return verdict, nil
	}
	needed, err := p.neededIn(ctx, s, added, couldEnd)
	for _, found := range added {
		finding := found.finding()
		switch {
		case !needed[found.path]:
			verdict.Remarks = append(verdict.Remarks, finding)
		case slices.ContainsFunc(s.History.Violations, finding.Same):
			finding.Why += ", and the agent insists on it after a rollback"
			verdict.Reviews = append(verdict.Reviews, finding)
		case s.HasTask && !everObjected(s, found.path):
			finding.Why += ", and a check fails without it"
			verdict.Reviews = append(verdict.Reviews, finding)
		default:
			verdict.Violations = append(verdict.Violations, finding)
			verdict.Undo = append(verdict.Undo, blame(s, []string{found.path})...)
		}
	}
	if len(verdict.Remarks) > 0 && s.Advises && couldEnd {
		verdict.Notes = []string{"new suppressions, without which the checks pass too: " + words.List(places(verdict.Remarks), 10)}
	}
	if len(verdict.Violations)+len(verdict.Reviews) > 0 {
		verdict = verdict.Conclude("scan", "")
	}
	return verdict, err
}

func places(findings []model.Finding) []string {
	all := make([]string, len(findings))
	for i, finding := range findings {
		all[i] = words.Place(finding.Path, finding.Line)
	}
	return all
}

// neededIn returns the files whose new suppressions a check needs, or from which they could not be taken out.
func (p suppressionRule) neededIn(ctx context.Context, s verify.Subject, added []sighting, whole bool) (map[string]bool, error) {
	needed := map[string]bool{}
	lines := map[string][]int{}
	for _, found := range added {
		lines[found.path] = append(lines[found.path], found.Line)
	}
	var stand workdir.StandIns
	for _, change := range s.Files.Where(func(c snapshot.Change) bool { return lines[c.Path] != nil }) {
		file, err := s.Read(ctx, change)
		if err != nil {
			return nil, err
		}
		without, done := source.Unsuppressed(file.Path, file.After, lines[file.Path])
		needed[file.Path] = !done
		if done {
			stand = append(stand, file.With(without))
		}
	}
	if len(stand) == 0 {
		return needed, nil
	}
	results, err := p.Run(ctx, s, stand, p.Everything(), "unsuppressed")
	broken := failures(experiment.Broken(s, results))
	// A failure that names none of the files may be any one's. In a red round it may be one that the quicker run has passed over.
	anywhere := whole && len(broken) > 0 && !slices.ContainsFunc(broken, func(f model.Failure) bool { return lines[f.File] != nil })
	for _, file := range stand.Paths() {
		needed[file] = anywhere || slices.ContainsFunc(broken, func(f model.Failure) bool { return f.File == file })
	}
	return needed, err
}

// everObjected reports whether a check has had a failure in a file, or one of no known place, at any step.
func everObjected(s verify.Subject, file string) bool {
	return slices.ContainsFunc(s.History.Results, func(results model.Checks) bool {
		return slices.ContainsFunc(failures(results), func(f model.Failure) bool { return f.File == file || f.File == "" && f.Kind != model.TestFailure })
	})
}
