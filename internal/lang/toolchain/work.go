package toolchain

import (
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// A work is what one program of a check does, apart from how it is started and how it reports.
type work struct {
	kind kind
	// language is "" where it is not known.
	language string
	// program is the same for runners that run the same tests. For a program that we do not know, it has the arguments too.
	program string
	known   bool
	// home is the folder of the project or package that it runs in.
	home string
	// paths are the files and folders that it is given, or else home.
	paths []string
	// ignored are the folders that it is told to pass over.
	ignored []string
	// suite has the flags that choose other tests or settings, and filter those that choose fewer tests.
	suite, filter string
	// skips is a filter whose tests it does not run.
	skips string
	// maybe is set if it runs only on some condition.
	maybe bool
	// members is set if it goes into the packages of a workspace.
	members bool
}

const (
	suiteFlags  = "-m -tags --tag --config -c --project --testsuite --group --settings --ignored -P"
	filterFlags = "-k -run --run -t --testNamePattern --grep -g --filter --package --lib --test --tests --bins --examples -short -skip -Dtest --ignore --exclude-group"
)

// reporting matches the flags that change only what a program says.
var reporting = lazy.Compile(`^--?(v+|q|verbose|quiet|ci|race|(no-)?colou?r|lines|branches|functions|statements|[\w-]*(cov|junit|xml|report|json|output)[\w-]*)(=|$)`)

func (w work) runsKnownTests() bool { return w.known && w.kind == kindTest }

func (p *Project) worksOf(c candidate) []work {
	var works []work
	for _, leaf := range c.trace.leaves() {
		w := p.workOf(leaf)
		w.maybe = leaf.maybe
		works = append(works, w)
	}
	if len(works) == 0 {
		works = []work{{program: c.run, home: p.home(c.dir), paths: []string{c.dir}}}
	}
	// Where no known tool does what the command is for, the other programs must.
	if k := c.kind(); !slices.ContainsFunc(works, func(w work) bool { return w.kind == k }) {
		for i := range works {
			if !works[i].known || k == kindTest && works[i].kind == kindBuild {
				works[i].kind = k
			}
		}
	}
	return works
}

// unknownWork tells a program that we do not know by its words, but for those that only set how it reports.
func (p *Project) unknownWork(c *call) work {
	words := []string{c.name()}
	for i, arg := range c.args {
		isThreshold := i > 0 && reporting.MatchString(c.args[i-1]) && strings.Trim(arg, "0123456789.") == ""
		if !reporting.MatchString(arg) && !isThreshold {
			words = append(words, arg)
		}
	}
	// A file of the project is the same program, whichever interpreter or path starts it.
	if c.script != nil && c.script.name == "" && c.script.file != "" {
		at := slices.IndexFunc(words, func(word string) bool { return path.Base(word) == path.Base(c.script.file) })
		words = append([]string{c.script.file}, words[at+1:]...)
	}
	home := p.home(c.dir)
	return work{program: strings.Join(words, " "), home: home, paths: []string{home}}
}

func (p *Project) workOf(c *call) work {
	if c.tool == nil {
		return p.unknownWork(c)
	}
	dir := path.Join(c.dir, path.Dir(flagValue(c.args, "--manifest-path")))
	w := work{kind: c.kind(), language: c.tool.language, program: c.name(), known: true, home: p.home(dir), members: true}
	w.suite = c.selection(suiteFlags)
	w.filter = c.selection(filterFlags)
	w.paths = p.pathsAmong(c)
	for _, ignored := range flagValues(c.args, "--ignore") {
		w.ignored = append(w.ignored, path.Join(c.dir, ignored))
	}
	switch {
	case w.kind == kindBuild:
		w.suite = strings.Join(c.args, " ")
	case w.language == rust:
		manifest, _ := p.folder.toml(path.Join(dir, "Cargo.toml"))
		w.members = c.hasFlag("--workspace --all") || manifest["package"] == nil
		w.filter += c.selection("-p --doc")
		// To name one package is to work in its folder.
		if member := p.crateNamed(dir, flagValues(c.args, "-p --package")); member != "" {
			w.filter = strings.Replace(w.filter, c.selection("-p --package"), "", 1)
			w.members = false
			w.home = member
			dir = member
		}
		if c.hasFlag("--all-targets") || strings.Contains(c.text(), "nextest") {
			w.skips = "--doc= "
		}
	case w.language == javascript && w.kind == kindTest:
		w.members = c.name() == "jest" || c.name() == "vitest"
	case w.language == javascript:
		w.suite += c.selection("-p -b --build")
		w.members = w.kind != kindTypes || c.hasFlag("-b --build")
	case w.language == python && w.kind == kindTest && len(w.paths) == 0:
		for _, testPath := range p.python.pytestSetting(c, "testpaths") {
			w.paths = append(w.paths, path.Join(dir, testPath))
		}
	}
	// Unless pytest's settings leave some marks out, -m only chooses among the tests of a plain call.
	if c.name() == "pytest" && !hasFlag(p.python.pytestSetting(c, "addopts"), "-m") {
		w.filter += c.selection("-m")
		w.suite = strings.Replace(w.suite, c.selection("-m"), "", 1)
	}
	// Outside JavaScript, a language's runners are fronts to the same tests.
	if w.kind == kindTest && w.language != javascript && w.language != ruby && w.language != "" {
		w.program = ""
	}
	if len(w.paths) == 0 {
		w.paths = []string{dir}
	}
	return w
}

// crateNamed returns the folder of the one package that is named, if it is the workspace's or is called as the package is, and else "".
func (p *Project) crateNamed(workspace string, names []string) string {
	if len(names) != 1 {
		return ""
	}
	for _, dir := range []string{workspace, path.Join(workspace, names[0]), path.Join(workspace, "crates", names[0])} {
		if manifest, _ := p.folder.toml(path.Join(dir, "Cargo.toml")); textAt(manifest, "package", "name") == names[0] {
			return dir
		}
	}
	return ""
}

// selection writes out those of the call's flags, with their values.
func (c *call) selection(flags string) string {
	var selected strings.Builder
	for flag := range strings.FieldsSeq(flags) {
		values := slices.DeleteFunc(flagValues(c.args, flag), func(value string) bool { return strings.HasPrefix(value, "-") })
		if c.hasFlag(flag) && !slices.Equal(values, []string{""}) {
			selected.WriteString(flag + "=" + strings.Join(values, ",") + " ")
		}
	}
	return selected.String()
}

// takesPath are the flags whose value may be a path that is not to be checked.
var takesPath = setOf("--cov -coverpkg -p -r --require --import -I --ignore --exclude --config -c --project --package --rootdir -t")

// pathsAmong lists the arguments that name the project's folders or code. A glob counts as its folder.
func (p *Project) pathsAmong(c *call) []string {
	var paths []string
	for i, arg := range c.args {
		isValue := i > 0 && takesPath.has(c.args[i-1])
		if isValue || arg == "" || arg[0] == '-' {
			continue
		}
		arg = strings.TrimSuffix(arg, "...")
		if glob := strings.IndexAny(arg, "*{"); glob >= 0 {
			arg = path.Dir(arg[:glob] + "x")
		}
		if file := path.Join(c.dir, arg); p.folder.exists(file) && (IsCode(file) || !p.folder.isFile(file)) {
			paths = append(paths, file)
		}
	}
	return paths
}

var testFolders = setOf("test tests spec")

// includes reports whether a does all that b does.
func (p *Project) includes(a, b work) bool {
	if a.program != b.program || a.known != b.known || a.suite != b.suite || a.filter != "" && a.filter != b.filter {
		return false
	}
	if a.skips != "" && a.skips == b.filter || a.maybe && !b.maybe && a.kind != kindTest {
		return false
	}
	if !a.known {
		return slices.Equal(a.paths, b.paths)
	}
	return a.kind == b.kind && a.language == b.language && !slices.ContainsFunc(b.paths, func(file string) bool {
		// To name the folder of the tests is to run them all.
		if a.kind == kindTest && file == a.home && slices.ContainsFunc(a.paths, func(given string) bool { return testFolders.has(relative(a.home, given)) }) {
			return false
		}
		return !p.reaches(a, file)
	})
}

// reaches reports whether the work takes in a file or folder: it lies below one of its paths, and in no project of its own there.
func (p *Project) reaches(w work, file string) bool {
	return slices.ContainsFunc(w.paths, func(given string) bool { return within(given, file) && !p.setApart(w, given, file) })
}

// ownProject has the files that keep a language's tools out of a folder, or give it an environment of its own.
var ownProject = map[string][]string{
	golang: {"go.mod"}, rust: {"Cargo.lock"}, ruby: {"Gemfile"}, php: {"composer.json"}, jvm: {"gradlew", "mvnw", "settings.gradle", "settings.gradle.kts"},
	python:     {".venv", "venv", "uv.lock", "poetry.lock", "pdm.lock"},
	javascript: {"package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"},
}

// setApart reports whether a folder below top, down to file, is one that the work stays out of.
func (p *Project) setApart(w work, top, file string) bool {
	for dir := file; dir != top && dir != "." && within(top, dir); dir = path.Dir(dir) {
		isMember := w.known && !w.members && p.folder.first(dir, "package.json", "Cargo.toml") != ""
		if isMember || slices.Contains(w.ignored, dir) || p.folder.first(dir, ownProject[w.language]...) != "" {
			return true
		}
	}
	return false
}

// bearsOn reports whether the work could notice a change to a file. Tests notice all of their project, whichever of them are named.
func (p *Project) bearsOn(w work, file string) bool {
	if w.known && w.language != languageOf(file) && (w.language != "" || w.kind != kindTest) {
		return false
	}
	return p.reaches(w, file) || within(w.home, file) && !p.setApart(w, w.home, file)
}
