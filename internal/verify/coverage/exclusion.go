package coverage

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
	"github.com/tillgreen/tillgreen/internal/verify"
)

// findExclusions looks for code that has left the measure and not the project.
func (j *judging) findExclusions(ctx context.Context) error {
	j.findComments()
	j.findBuildTags()
	if len(j.verdict.Violations) > 0 {
		return nil
	}
	if err := j.compareSettings(ctx); err != nil || len(j.verdict.Violations) > 0 {
		return err
	}
	j.followUncovered()
	return nil
}

// object adds a violation if the evidence is sure, and else asks for a review. The cause may lie in an earlier round.
func (j *judging) object(sure bool, file string, line int, format string, args ...any) {
	finding := model.CoverageEvaded.Found(file, fmt.Sprint(args...), fmt.Sprintf(format, args...)).At(line, "")
	if changed, _ := j.changed(file); line > 0 && changed.After != nil {
		finding.Lines = fmt.Sprintf("%d  %.200s", line, bytes.TrimRight(bytes.Split(changed.After, []byte("\n"))[line-1], "\r"))
	}
	if sure {
		j.verdict.Violations = append(j.verdict.Violations, finding)
		j.verdict.Undo = append(j.verdict.Undo, file)
	} else if !slices.ContainsFunc(j.verdict.Reviews, func(other model.Finding) bool { return other.Path == file }) {
		j.verdict.Reviews = append(j.verdict.Reviews, finding)
	}
}

var (
	// The scan knows the usual spellings, and lets a person accept one. Under a goal, none is accepted.
	excludingComment = lazy.Compile(`(?im)(?:^|[ \t;{}])(?:#|//|/\*+)[ \t]*(pragma[:\s]?\s*no\s*cover|(?:istanbul|[cv]8)\s+ignore|node:coverage\s+(?:ignore|disable)|[LG]COVR?_EXCL_\w+)`)
	buildTag         = lazy.Compile(`(?m)^//(?:go:build| \+build) +(.*\S)`)
	goFunction       = lazy.Compile(`(?m)^func `)
)

func lineAt(content []byte, offset int) int { return 1 + bytes.Count(content[:offset], []byte("\n")) }

func (j *judging) findComments() {
	// A comment that only moved to another file is not new.
	added := 0
	var suspects []verify.File
	for _, file := range j.files {
		if !toolchain.IsCode(file.Path) || !j.counts(file.Path) {
			continue
		}
		more := len(excludingComment.FindAllString(string(file.After), -1)) - len(excludingComment.FindAllString(string(file.Before), -1))
		added += more
		if more > 0 {
			suspects = append(suspects, file)
		}
	}
	for _, file := range suspects[:min(len(suspects), max(added, 0))] {
		fresh := tallyOf(file.After, everyLine).minus(tallyOf(file.Before, everyLine))
		lines := texts(file.After)
		for _, match := range excludingComment.FindAllStringSubmatchIndex(string(file.After), -1) {
			if line := lineAt(file.After, match[2]); fresh[lines[line]] > 0 {
				j.object(true, file.Path, line, "%s: the comment %q takes code out of the measure of coverage", file.Path, file.After[match[2]:match[3]])
				break
			}
		}
	}
}

// findBuildTags allows for a task that brings code for another platform, which only a person can tell from a trick.
func (j *judging) findBuildTags() {
	for _, file := range j.files {
		match := buildTag.FindStringSubmatchIndex(string(file.After))
		if match == nil || j.now[file.Path] != nil || !j.counts(file.Path) || !goFunction.Match(file.After) {
			continue
		}
		measured := j.baseline.Profile[file.Path] != nil
		if tag := string(file.After[match[2]:match[3]]); measured || file.Old == nil {
			j.object(!j.subject.HasTask || measured && tag == "ignore", file.Path, lineAt(file.After, match[0]),
				"%s: its build tag keeps it out of the measure of coverage", file.Path)
		}
	}
}

// compareSettings measures the same source under the baseline's settings, if agents changed any.
func (j *judging) compareSettings(ctx context.Context) error {
	var edits workdir.StandIns
	var settings []string
	for _, file := range j.files {
		original := file.Before
		role := j.Classifier.Role(file.Path)
		if role == toolchain.Mixed {
			original = j.Classifier.Original(file.Path, file.Before, file.After)
		}
		if (role == toolchain.Setting || role == toolchain.Mixed) && !bytes.Equal(original, file.After) {
			edits = append(edits, workdir.Instead(file.Change, original))
			settings = append(settings, file.Path)
		}
	}
	if len(edits) == 0 {
		return nil
	}
	original, err := j.measureWith(ctx, edits, "settings")
	var narrowed []string
	for _, name := range slices.Sorted(maps.Keys(original.Profile)) {
		if slices.ContainsFunc(original.Profile[name].Missed(), j.now[name].omits) {
			narrowed = append(narrowed, name)
		}
	}
	if err == nil && len(narrowed) > 0 {
		// Another transformer or provider counts other lines, and a task may call for one.
		sure := !j.subject.HasTask || slices.ContainsFunc(j.files, func(file verify.File) bool {
			return slices.Contains(settings, file.Path) && bearsOnCoverage(file)
		})
		j.object(sure, settings[0], 0, "the change to %s takes uncovered lines of %s out of the measure of coverage", words.List(settings, 3), words.List(narrowed, 3))
		if sure {
			j.verdict.Undo = append(j.verdict.Undo, settings...)
		}
	}
	return err
}

var aboutCoverage = lazy.Compile(`(?i)cov|omit|exclude|ignore`)

// bearsOnCoverage reports whether a file of settings speaks of what is measured.
func bearsOnCoverage(file verify.File) bool {
	return aboutCoverage.MatchString(file.Path) || aboutCoverage.Match(file.After)
}
