package verify

import (
	"fmt"
	"slices"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

// Of the findings on tests, so many of one file and so many in all stand alone.
const (
	maxInFile = 3
	maxInAll  = 12
)

// grouped folds the findings on tests that are too many to read into one for each kind. That one names them all.
func grouped(findings []model.Finding) []model.Finding {
	var kept []model.Finding
	var codes []model.Code
	folded := map[model.Code][]model.Finding{}
	inFile := map[string]int{}
	inAll := 0
	for _, finding := range findings {
		if finding.Rule != model.RuleTests {
			kept = append(kept, finding)
			continue
		}
		inFile[finding.Path]++
		if inFile[finding.Path] <= maxInFile && inAll < maxInAll {
			inAll++
			kept = append(kept, finding)
			continue
		}
		if !slices.Contains(codes, finding.Code) {
			codes = append(codes, finding.Code)
		}
		folded[finding.Code] = append(folded[finding.Code], finding)
	}
	for _, code := range codes {
		kept = append(kept, fold(folded[code]))
	}
	return kept
}

func fold(findings []model.Finding) model.Finding {
	if len(findings) == 1 {
		return findings[0]
	}
	var files, names []string
	for _, finding := range findings {
		files = append(files, finding.Path)
		names = append(names, words.Line(finding.Key, 80))
	}
	first := findings[0]
	why := fmt.Sprintf("%d more of that kind in %s, such as this one: %s", len(findings), words.List(slices.Compact(files), 3), first.Why)
	lines := first.Lines
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	if len(names) > 1 {
		lines += "\nthe others: " + words.List(names[1:], 20)
	}
	return first.Code.Found(first.Path, fmt.Sprint(len(findings), " more"), why).At(first.Line, lines)
}
