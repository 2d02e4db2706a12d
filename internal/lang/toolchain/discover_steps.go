package toolchain

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var (
	choreWords = setOf(`install uninstall setup set prepare prestart bootstrap init download fetch get upload publish deploy release push cache clean cleanup
		report reports codecov coveralls comment notify summary update upgrade bump sync fix watch bench benchmark benchmarks fuzz migrate start stop serve wait
		version versions restore merge combine reset drop flush seed remove delete destroy purge ship tag apply migration migrations rollback up down`)
	checkWords = setOf("check checks verify validate ci analyze analyse analysis style spelling spellcheck typos codespell static quality")
	// chores are programs and subcommands that set up or report, whatever their step is called.
	chores = lazy.Compile(`^(git|docker.compose (down|logs|build|pull)|curl|wget|tar|unzip|chmod|ln|jq|yq|which|command|printenv|env|rustup|nvm|lcov|genhtml|pip[\d.]*|virtualenv|venv|coverage|go (version|env|list|mod (download|verify)))( |$)|` +
		`^(npm|pnpm|yarn|bun|bundle|composer)( (ci|i|install|add|require|config|ls|list|link|pack)\b.*| --\S+)*$| (--version|-V|--help)$`)
)

// kindOfLabel tells a check by a name: of a step, a job, a script or a subcommand. It is "" for any other.
func kindOfLabel(label string) kind {
	words := slices.DeleteFunc(wordsOf(label), setOf("build compile all bundle").has)
	if choreWords.hasAny(words) {
		return ""
	}
	k := kindOfName(strings.Join(words, " "))
	switch {
	case k != "" && k != kindBuild && !slices.Contains(words, "deps"):
		return k
	case strings.Contains(strings.ToLower(label), "lint"):
		return kindLint
	case checkWords.hasAny(words):
		return kindOther
	}
	return ""
}

var (
	// qualifier starts the part of a title that says where or how.
	qualifier = lazy.Compile(`(?i) (with|without|on|for|in|into|using|against|to|from|at|via|under) |\(`)
	fillers   = setOf("run running execute perform the all build and")
)

// kindOfTitle is kindOfLabel for what a person has called a step or a job. "Create test DB" only mentions tests,
// so the word that makes it a check has to come first or last.
func kindOfTitle(title string) kind {
	words := slices.DeleteFunc(wordsOf(qualifier.Split(title, 2)[0]), func(word string) bool { return word == "" || fillers.has(word) })
	if len(words) == 0 || kindOfLabel(words[0]) == "" && kindOfLabel(words[len(words)-1]) == "" {
		return ""
	}
	return kindOfLabel(title)
}

// label is the words that say what a call is for: its script's name, or its program and subcommands.
func (c *call) label() string {
	if c.script != nil && c.script.name != "" {
		return c.script.name
	}
	words := []string{stem(c.program)}
	if c.script != nil && c.script.file != "" {
		words = []string{stem(c.script.file)}
	}
	for _, arg := range c.args {
		if strings.HasPrefix(arg, "-") || len(words) > 2 {
			break
		}
		if !strings.ContainsAny(arg, "/ ") {
			words = append(words, arg)
		}
	}
	return strings.Join(words, " ")
}

func isSetUp(l *line) bool {
	return !slices.ContainsFunc(l.calls, func(c *call) bool {
		installs := setOf("install setup sync restore download fetch").hasAny(wordsOf(c.label()))
		return !plumbing.has(c.program) && !chores.MatchString(c.text()) && !installs
	})
}

// ownKind is what a command is for, if it is seen to be a check: by a known tool, by its own name, or by a flag such as --check.
func ownKind(l *line) kind {
	if isSetUp(l) {
		return ""
	}
	for _, k := range []kind{kindTest, kindLint, kindTypes, kindFormat, kindGuard} {
		if slices.ContainsFunc(l.leaves(), func(c *call) bool { return c.kind() == k }) {
			if k != kindTest && l.kind() == kindBuild {
				return ""
			}
			return cmp.Or(l.kind(), k)
		}
	}
	for _, c := range l.calls {
		if plumbing.has(c.program) || c.tool != nil || chores.MatchString(c.text()) {
			continue
		}
		if slices.ContainsFunc(c.leaves(), isHookRunner) {
			return kindLint
		}
		if k := kindOfLabel(c.label()); k != "" {
			return k
		}
		if c.hasFlag("--check -check") && !choreWords.hasAny(wordsOf(c.label())) {
			return kindOther
		}
	}
	return ""
}

// nameUnknown gives each command its kind. Where none of a step shows it, the step's name speaks for its last command; and so for a job.
func (r *jobReader) nameUnknown() {
	for _, c := range r.commands {
		c.named = cmp.Or(c.named, ownKind(c.trace))
	}
	for _, c := range slices.Backward(r.commands) {
		if r.mayTakeName(c) && !slices.ContainsFunc(r.commands, func(other *ciCommand) bool { return other.step == c.step && other.named != "" }) {
			c.named = kindOfTitle(c.step.Name)
		}
	}
	for _, c := range slices.Backward(r.commands) {
		if r.mayTakeName(c) && harmOf(c.trace) == "" && !choreWords.hasAny(wordsOf(c.step.Name)) && !slices.ContainsFunc(r.commands, r.isCheck) {
			c.named = kindOfTitle(r.job.Name)
		}
	}
	for _, c := range r.commands {
		c.candidate = r.traced(c.candidate)
	}
}

func (r *jobReader) mayTakeName(c *ciCommand) bool {
	top := c.trace.calls[0]
	hasOwnProgram := top.script != nil && top.script.file != "" || slices.ContainsFunc(c.trace.leaves(), func(leaf *call) bool { return !shellBuiltins.has(leaf.program) })
	return c.named == "" && hasOwnProgram && !isSetUp(c.trace) && c.trace.kind() != kindBuild && !slices.ContainsFunc(c.trace.calls, func(each *call) bool {
		words := wordsOf(each.label())
		return choreWords.hasAny(words) || setOf("build doc docs configure gen generate").hasAny(words)
	})
}

func (r *jobReader) isCheck(c *ciCommand) bool {
	// In a job that deploys or is for another system, a name alone is too little to go by.
	if jobRank(r.job) > sideJob {
		return c.named != "" && !c.unchanged && slices.ContainsFunc(c.works, func(w work) bool { return w.known && w.kind == c.named })
	}
	return c.named != ""
}

// buildThemselves are the languages whose runners need no build before them.
var buildThemselves = setOf(golang + " " + rust + " " + jvm + " " + python)

var buildWords = setOf("build compile gen generate codegen")

// isNeededBuild reports whether a command builds what a later check of the job may use, or checks types as it compiles.
func (r *jobReader) isNeededBuild(i int) bool {
	c := r.commands[i]
	top := c.trace.calls[0]
	isBuild := top.script != nil && (top.script.manager != "" && buildWords.hasAny(wordsOf(top.script.name)) || top.name() == "make" && len(top.args) == 0)
	if !isBuild || c.source != fromCI || unfitness(c.trace, "") != "" {
		return false
	}
	checksTypes := slices.ContainsFunc(c.trace.leaves(), func(leaf *call) bool { return strings.HasSuffix(leaf.name(), "tsc") })
	needed := checksTypes || slices.ContainsFunc(r.commands[i+1:], func(later *ciCommand) bool {
		return r.isCheck(later) && slices.ContainsFunc(later.works, func(w work) bool {
			return (w.kind == kindTest || w.kind == kindTypes) && !buildThemselves.has(w.language)
		})
	})
	if needed {
		c.named = kindBuild
	}
	return needed
}

func (c *call) compiles() bool {
	return slices.ContainsFunc(c.leaves(), func(leaf *call) bool { return leaf.kind() == kindBuild })
}

// joinBuilds puts the job's earlier builds before tests that start no known runner. Alone, they would judge a stale program.
func (r *jobReader) joinBuilds(i int) {
	c := r.commands[i]
	if c.named != kindTest || slices.ContainsFunc(c.works, work.runsKnownTests) {
		return
	}
	for _, earlier := range slices.Backward(r.commands[:i]) {
		top := earlier.trace.calls[0]
		switch {
		case earlier.named != "" || earlier.dir != c.dir:
		case earlier.step == c.step && top.script != nil && top.script.manager == "" && strings.Contains(harmOf(earlier.trace), "into the system"):
			c.leftOut = "it follows `" + earlier.run + "`, which installs into the system; " + nameIt
		case top.compiles() && !earlier.mayFail && !isSetUp(earlier.trace) && earlier.unset == "" && unfitness(earlier.trace, "") == "":
			c.run = earlier.run + " && " + c.run
		}
	}
	c.candidate = r.traced(c.candidate)
}

var (
	otherMachine = lazy.Compile(`\bcargo .*--target[ =]|\bGO(OS|ARCH)=|\bcargo (\+\S+ )?miri\b`)
	onlineAudit  = lazy.Compile(`^((npm|pnpm|yarn|bun|cargo|composer|bundle|importmap|uv) audit|cargo deny|pip-audit|govulncheck|bundler?-audit|safety|snyk|trivy|osv-scanner|lychee)\b`)
	noVerdict    = lazy.Compile(`^go test .*-(bench|fuzz)\b| --(no-run|collect-only|exit-zero)\b`)
	onlyChanged  = lazy.Compile(`\borigin/|--(from-ref|since|affected|changed|new-from-\w+)\b|\bnx affected\b`)
)

const nameIt = "name it in tillgreen.toml if it can run here"

// judged makes a command ready for this machine, or says why it is left out.
func (r *jobReader) judged(c *ciCommand) candidate {
	// These reasons hold for the work itself, however it is started.
	needsOutside := slices.ContainsFunc(c.works, func(w work) bool { return w.kind == kindTest }) || c.named == kindOther || c.unchanged
	c.binding = true
	switch {
	case c.leftOut != "":
		c.binding = false
	case c.mayFail || c.step.Off.MayFail || r.job.Off.MayFail:
		c.leftOut = "CI lets it fail"
		c.binding = c.named != kindTest
	case c.secret != "" && (needsOutside || strings.Contains(c.run, "${CI_SECRET}")):
		c.leftOut = "CI gives it the secret " + c.secret + "; " + nameIt
	case c.service != "" && needsOutside:
		c.leftOut = "CI starts a service for it (" + c.service + "); " + nameIt
	case slices.ContainsFunc(c.works, r.startsContainers):
		c.leftOut = "its tests start containers; " + nameIt
	case slices.ContainsFunc(c.trace.leaves(), func(leaf *call) bool { return onlineAudit.MatchString(leaf.text()) }) && c.named != kindTest:
		c.leftOut = "it asks a service on the network, whose answer changes with no change to the code"
	default:
		c.binding = false
		c.leftOut = r.obstacle(c)
	}
	if c.leftOut != "" {
		return c.candidate
	}
	local := c.candidate
	local.run = r.in(c.dir).once(r.localized(c.dir, c.run))
	if why := r.lacks(r.traceIn(c.dir, local.run)); why != "" {
		c.leftOut = why
		c.binding = c.named != kindTest
		return c.candidate
	}
	if script := c.trace.calls[0].script; script != nil {
		local.label = script.name
	}
	return local
}

var containerFixture = lazy.Compile(`(?m)^[^#\n]*\b(docker_services|pytest_docker|testcontainers)\b`)

// startsContainers reports whether a suite of Python tests has fixtures of its own that do. Those at the root may serve only some tests.
func (p *Project) startsContainers(w work) bool {
	return w.kind == kindTest && w.language == python && slices.ContainsFunc(w.paths, func(given string) bool {
		for dir := given; dir != w.home && within(w.home, dir) && !testFolders.has(relative(w.home, dir)); dir = path.Dir(dir) {
			if containerFixture.MatchString(p.folder.read(path.Join(dir, "conftest.py"))) {
				return true
			}
		}
		return false
	})
}

var (
	exitsWithFailure = lazy.Compile(`\bexit [1-9]`)
	decidesLater     = lazy.Compile(`\|\||\bif\b|\s\w+=`)
)

// failsByItself reports whether a branch or a loop ends the step when its check fails.
func failsByItself(command string) bool {
	return exitsWithFailure.MatchString(command) || strings.HasPrefix(command, "bash -ec 'for ") && !decidesLater.MatchString(command)
}

var outputFolder = lazy.Compile(`^((?:[\w.-]+/)*(?:dist|build|out|target|public|site))(/|$)`)

func (r *jobReader) needsOutput(c *call) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool {
		match := outputFolder.FindStringSubmatch(arg)
		return match != nil && strings.Contains(arg, "/") && !r.folder.exists(path.Join(c.dir, match[1]))
	})
}

// obstacle says why a command cannot be a check as CI has written it, or is "".
func (r *jobReader) obstacle(c *ciCommand) string {
	has := func(test func(*call) bool) bool { return slices.ContainsFunc(c.trace.leaves(), test) }
	top := c.trace.calls[0]
	name := ""
	if top.script != nil {
		name = top.script.name
	}
	switch {
	case harmOf(c.trace) != "":
		return harmOf(c.trace) + "; " + nameIt
	case c.stray != "":
		return "it changes files outside the project, in $" + c.stray + "; " + nameIt
	case c.unset == unknownValue:
		return "it uses a value that only CI knows; " + nameIt
	case c.unset != "":
		return "it uses $" + c.unset + ", which only CI sets; " + nameIt
	case !within(".", c.dir) || strings.Contains(c.dir, "$") || !r.folder.exists(c.dir):
		return "its folder" + madeByCI
	case otherMachine.MatchString(strings.Join(c.env, " ") + " " + c.run):
		return "it is for another kind of machine"
	case has(func(leaf *call) bool { return noVerdict.MatchString(leaf.text()) }) && !has(func(leaf *call) bool { return leaf.tool != nil && !noVerdict.MatchString(leaf.text()) }):
		return "its flags make it measure or list, and not check"
	case c.branches && (c.named == kindTest || !failsByItself(c.run)):
		return "what it runs, or whether it fails, depends on the rest of its step; " + nameIt
	case r.needsOutput(top) && top.kind() != kindBuild && !slices.ContainsFunc(r.commands, func(other *ciCommand) bool { return other.named == kindBuild }):
		return "it checks files that an earlier step of CI makes"
	case onlyChanged.MatchString(c.run):
		return "it checks only what differs from another branch; " + nameIt
	case top.name() == "ctest" || top.name() == "meson" || top.name() == "ninja":
		return "it needs the build folder that CI's earlier steps make"
	case top.name() == "tox" && !top.hasFlag("-e -m -f"):
		return "it would run the tests once for each version of Python"
	case c.unchanged && !has((*call).watches) && !c.trace.failsOnChange():
		return ""
	}
	return unfitness(c.trace, name)
}
