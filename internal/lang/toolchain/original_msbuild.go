package toolchain

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var (
	msbuildFiles  = slices.Concat(dotnetProjects, []string{"Directory.Build.props", "Directory.Build.targets"})
	msbuildJudges = lazy.Compile(`^(?:IsTestProject|VSTest\w+|TestingPlatformCommandLineArguments|RunSettingsFilePath|Threshold\w*|` +
		`TreatWarningsAsErrors|Warnings(?:Not)?AsErrors|NoWarn|WarningLevel|Nullable|RunAnalyzers\w*|EnableNETAnalyzers|` +
		`Analysis(?:Level|Mode)|EnforceCodeStyleInBuild)$`)
)

// msbuildPieces finds the properties that steer tests and analyzers. In a test project it also finds the files that are not compiled.
func msbuildPieces(source string, ofTests bool) ([]piece, error) {
	elements, err := xmlElements(source)
	var pieces []piece
	for _, e := range elements {
		text := source[e.start:max(e.start, e.end)]
		switch {
		case len(pieces) > 0 && e.start < pieces[len(pieces)-1].end:
		case e.parent.name == "PropertyGroup" && msbuildJudges.MatchString(e.name):
			pieces = append(pieces, piece{e.span, e.name})
		case ofTests && e.name == "Compile" && strings.Contains(text, "Remove="):
			pieces = append(pieces, piece{e.span, text})
		}
	}
	return pieces, err
}

func restoreMSBuild(_ *Classifier, before, after string) string {
	// A new project has no earlier judge.
	if before == "" && strings.Contains(after, "Sdk=") {
		return after
	}
	if after == "" {
		return before
	}
	ofTests := dotnetTestProject.MatchString(before)
	old, errBefore := msbuildPieces(before, ofTests)
	current, errAfter := msbuildPieces(after, ofTests)
	if errBefore != nil || errAfter != nil {
		return after
	}
	restored, missing := swapPieces(before, after, old, current)
	var lost strings.Builder
	for _, p := range missing {
		if msbuildJudges.MatchString(p.key) {
			lost.WriteString(before[p.start:p.end] + "\n")
		}
	}
	end := strings.LastIndex(restored, "</Project>")
	if lost.Len() == 0 || end < 0 {
		return restored
	}
	return restored[:end] + "<PropertyGroup>\n" + lost.String() + "</PropertyGroup>\n" + restored[end:]
}
