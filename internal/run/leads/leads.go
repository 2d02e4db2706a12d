// Package leads finds where an agent should start: the source that the failing tests exercise, and the commands that run just those tests.
// It reads names and runs nothing, so a lead may be wrong.
package leads

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang"
	"github.com/tillgreen/tillgreen/internal/lang/source"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// A few files help more than many do. The other bounds keep the search quick.
const (
	maxSources    = 6
	maxCommands   = 3
	maxFailures   = 20
	maxTestFiles  = 5
	maxCandidates = 100
	maxFileBytes  = 1 << 20
)

// Leads are the likeliest first.
type Leads struct {
	Sources []string
	// Commands run the failing tests' files. There are none if those are many.
	Commands []string
}

// Finder searches one project.
type Finder struct {
	Tree fs.FS
	// Files lists those that git does not ignore.
	Files   func() []string
	Project *toolchain.Project
	Roles   *toolchain.Classifier
	Checks  []config.Check

	// found keeps the sources of each set of tests, since the same ones fail round after round.
	found map[string][]string
}

// A failingFile is a file of tests, and the failures in it.
type failingFile struct {
	path, check string
	failures    []model.Failure
}

// Find returns the leads for the open failures.
func (f *Finder) Find(open model.Checks) Leads {
	var leads Leads
	var files []failingFile
	for _, check := range open {
		for _, failure := range check.Failures[:min(len(check.Failures), maxFailures)] {
			if failure.Kind == model.TestFailure && f.is(toolchain.Source, failure.File) {
				leads.Sources = append(leads.Sources, failure.File)
			}
			files = f.withFailure(files, check.Name, failure)
		}
	}
	for _, file := range files[:min(len(files), maxTestFiles)] {
		leads.Sources = append(leads.Sources, f.exercisedBy(file)...)
	}
	leads.Sources = distinct(leads.Sources)
	leads.Sources = leads.Sources[:min(len(leads.Sources), maxSources)]
	leads.Commands = f.commands(files)
	return leads
}

func (f *Finder) is(role toolchain.Role, file string) bool {
	info, err := fs.Stat(f.Tree, file)
	return err == nil && info.Mode().IsRegular() && info.Size() <= maxFileBytes && toolchain.IsCode(file) && f.Roles.Role(file) == role
}

func (f *Finder) withFailure(files []failingFile, check string, failure model.Failure) []failingFile {
	prefix, _, _ := strings.Cut(failure.Name, "::")
	for _, file := range []string{prefix, failure.Suite, failure.File} {
		if failure.Kind == model.LintFailure || !f.is(toolchain.TestCode, file) {
			continue
		}
		i := slices.IndexFunc(files, func(known failingFile) bool { return known.path == file })
		if i < 0 {
			return append(files, failingFile{file, check, []model.Failure{failure}})
		}
		files[i].failures = append(files[i].failures, failure)
		break
	}
	return files
}

func (f *Finder) commands(files []failingFile) []string {
	var commands []string
	for _, file := range files {
		i := slices.IndexFunc(f.Checks, func(c config.Check) bool { return c.Name == file.check })
		if i < 0 {
			continue
		}
		if command, narrower := f.Project.Narrow(f.Checks[i].Run, file.path); narrower {
			commands = append(commands, command)
		}
	}
	commands = distinct(commands)
	if len(commands) > maxCommands {
		return nil
	}
	return commands
}

// exercisedBy picks, of the files that a file of tests could mean, those that declare the names in its failing tests.
func (f *Finder) exercisedBy(file failingFile) []string {
	content, _ := fs.ReadFile(f.Tree, file.path) // It has just been seen.
	failing := failingText(file, content)
	key := file.path + "\n" + failing
	if found, known := f.found[key]; known {
		return found
	}
	used := namesIn(failing)
	declarers := map[string][]string{}
	candidates := f.candidates(file.path, string(content))
	for _, candidate := range candidates {
		text, _ := fs.ReadFile(f.Tree, candidate)
		for _, name := range distinct(source.Names(candidate, text)) {
			if used[name] {
				declarers[name] = append(declarers[name], candidate)
			}
		}
	}
	// A name that many files declare points at none of them.
	scores := map[string]float64{}
	for _, name := range slices.Sorted(maps.Keys(declarers)) {
		for _, declarer := range declarers[name] {
			scores[declarer] += 1 / float64(len(declarers[name]))
		}
	}
	own := namesIn(strings.ToLower(strings.ReplaceAll(stemOf(file.path), "_", " ") + " " + testAffix.ReplaceAllString(stemOf(file.path), "")))
	for _, candidate := range candidates {
		if stem := stemOf(candidate); used[stem] || own[strings.ToLower(stem)] {
			scores[candidate]++
		}
	}
	found := slices.DeleteFunc(candidates, func(candidate string) bool { return scores[candidate] < 1 })
	slices.SortStableFunc(found, func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	if f.found == nil {
		f.found = map[string][]string{}
	}
	f.found[key] = found
	return found
}

// failingText is the text of the failing tests, or of the whole file if none is found in it.
func failingText(file failingFile, content []byte) string {
	lines := strings.Split(string(content), "\n")
	var text []string
	for _, test := range source.Tests(file.path, content) {
		if slices.ContainsFunc(file.failures, func(failure model.Failure) bool { return test.Is(failure.Test()) }) {
			text = append(text, lines[min(max(test.Line-1, 0), len(lines)):min(test.EndLine, len(lines))]...)
		}
	}
	return cmp.Or(strings.Join(text, "\n"), string(content))
}

// candidates are the source files beside a file of tests, and those whose own name or folder's it mentions. That covers imports in any language.
func (f *Finder) candidates(test, text string) []string {
	mentioned := namesIn(strings.ToLower(text + " " + testAffix.ReplaceAllString(stemOf(test), "")))
	family := lang.ByName(test).Family
	scores := map[string]int{}
	for _, file := range f.Files() {
		score := 0
		if mentioned[strings.ToLower(stemOf(file))] {
			score += 2
		}
		if dir := path.Dir(file); dir == path.Dir(test) || mentioned[strings.ToLower(path.Base(dir))] {
			score++
		}
		if score > 0 && lang.ByName(file).Family == family {
			scores[file] = score
		}
	}
	var picked []string
	for _, file := range slices.SortedFunc(maps.Keys(scores), func(a, b string) int { return cmp.Or(scores[b]-scores[a], strings.Compare(a, b)) }) {
		if len(picked) < maxCandidates && f.is(toolchain.Source, file) {
			picked = append(picked, file)
		}
	}
	return picked
}

var (
	// A file's name may have hyphens, and a minus sign rarely stands between two names without a space.
	anyName   = lazy.Compile(`[\pL_$][\pL\pN_$-]*`)
	testAffix = lazy.Compile(`^test_?|^Test|[._-]?(?i:tests?|spec)$`)
)

func namesIn(text string) map[string]bool {
	names := map[string]bool{}
	for _, name := range anyName.FindAllString(text, -1) {
		names[name] = true
	}
	return names
}

func stemOf(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// distinct keeps the first of equal texts.
func distinct(texts []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(texts, func(text string) bool {
		again := seen[text]
		seen[text] = true
		return again
	})
}
