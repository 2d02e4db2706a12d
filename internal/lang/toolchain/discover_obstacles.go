package toolchain

import (
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var (
	otherMachine = lazy.Compile(`\bcargo .*--target[ =]|\bGO(OS|ARCH)=|\bcargo (\+\S+ )?miri\b`)
	onlineAudit  = lazy.Compile(`^((npm|pnpm|yarn|bun|cargo|composer|bundle|importmap|uv) audit|cargo deny|pip-audit|govulncheck|bundler?-audit|safety|snyk|trivy|osv-scanner|lychee)\b`)
	noVerdict    = lazy.Compile(`^go test .*-(bench|fuzz)\b| --(no-run|collect-only|exit-zero)\b`)
	onlyChanged  = lazy.Compile(`\borigin/|--(from-ref|since|affected|changed|new-from-\w+)\b|\bnx affected\b`)
)

var othersProjects = lazy.Compile(`(?i)external|downstream|third.?party|ecosystem`)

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
	case c.named != kindTest && !c.unchanged && c.input != "":
		c.leftOut = "it needs " + c.input + ", which an earlier step of CI makes; " + nameIt
	case c.named == kindTest && !slices.ContainsFunc(c.works, work.runsKnownTests) && othersProjects.MatchString(c.trace.calls[0].label()):
		c.leftOut = "by its name, it tests other projects, which it would download and install; " + nameIt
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

// missingInput names what an earlier command of the job makes for a check, and is not here. It is "" if nothing is seen to be.
func (r *jobReader) missingInput(c *ciCommand) string {
	isUnknown := !slices.ContainsFunc(c.works, func(w work) bool { return w.known })
	if isUnknown && slices.ContainsFunc(r.commands, func(earlier *ciCommand) bool { return preparesDatabase.MatchString(earlier.run) }) {
		return "a database"
	}
	named := strings.Fields(c.run)
	for _, file := range r.made {
		isNeeded := IsCode(file) && languageOf(file) != shellCode || slices.Contains(named, relative(c.dir, file))
		if isNeeded && !r.folder.exists(file) {
			return file
		}
	}
	return ""
}

var preparesDatabase = lazy.Compile(`\bdb:|\b(ecto\.|db )?migrate\b`)

func (r *jobReader) noteMade(l *line) {
	for _, c := range l.calls {
		var operands []string
		switch c.name() {
		case "touch":
			operands = c.args
		case "cp", "ln":
			operands = c.written()
		case "curl", "wget":
			operands = flagValues(c.args, "-o -O --output")
		}
		for _, operand := range operands {
			if !c.liesOutside(operand) && !strings.ContainsAny(operand, "$*:") && !path.IsAbs(operand) {
				r.made = append(r.made, path.Join(c.dir, operand))
			}
		}
	}
}
