package toolchain

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/pipeline"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

// A ciReading is what the project's CI offers.
type ciReading struct {
	found  []candidate
	unread []LeftOut
	// callsOut is set if some of its checks are in a workflow that is not in the project.
	callsOut bool
}

// readCI reads every job. parts are the folders that a matrix may list when CI works it out.
func (p *Project) readCI(parts []string) ciReading {
	jobs, unread := pipeline.Jobs(pipeline.Files{Read: p.folder.read, List: p.folder.list})
	var reading ciReading
	for _, file := range unread {
		reading.unread = append(reading.unread, LeftOut{Run: file.File, Origin: "CI", Why: "it cannot be read: " + file.Err.Error()})
	}
	slices.SortStableFunc(jobs, func(a, b pipeline.Job) int {
		return cmp.Or(cmp.Compare(jobRank(a), jobRank(b)), cmp.Compare(specialWords(a.Name), specialWords(b.Name)))
	})
	seen := set{}
	for _, job := range jobs {
		// Most entries of a matrix differ only in the version that they set up.
		key := fingerprint(job)
		if seen[key] || measureWords.hasAny(wordsOf(stem(job.File)+" "+job.Name)) {
			continue
		}
		seen[key] = true
		r := &jobReader{Project: p, job: job, parts: parts, root: "."}
		r.service = cmp.Or(strings.Join(job.Services, ", "), serviceAction.FindString(job.Name))
		reading.found = append(reading.found, r.read()...)
		reading.callsOut = reading.callsOut || r.callsOut
	}
	return reading
}

func fingerprint(job pipeline.Job) string {
	texts := []string{job.File, job.Name, job.Off.By, strings.Join(job.Services, " ")}
	for _, step := range job.Steps {
		texts = append(texts, step.Run, step.Dir, step.Action)
		if checkActions[strings.ToLower(step.Action)] != nil {
			texts = append(texts, actionCommand(step), actionDir(step))
		}
		for _, v := range step.Env {
			texts = append(texts, v.Name, v.Value)
		}
	}
	return versionNumber.ReplaceAllString(strings.Join(texts, "\x00"), "")
}

var (
	versionNumber = lazy.Compile(`\b\d+(\.\d+)+\b|\bpy3\.?\d+`)
	deliveryWords = setOf("release releases publish deploy deployment cd pages docker preview snapshot")
	sideWords     = setOf("coverage codecov nightly msrv min minimal minimum lowest compat external downstream pypy miri cross wasm sanitizers")
	measureWords  = setOf("perf performance bench benchmark benchmarks codspeed profiling fuzz fuzzing cifuzz")
	mainWords     = setOf("ci test tests check checks lint main build")
)

// specialWords is 0 for a job whose name says only that it checks, and 1 for any other.
func specialWords(name string) int {
	if slices.ContainsFunc(wordsOf(name), func(word string) bool { return !mainWords.has(word) && !plainWords.has(word) }) {
		return 1
	}
	return 0
}

// The ranks of jobs.
const (
	mainJob = iota
	sideJob
	deliveryJob
	foreignJob
)

// jobRank puts first the jobs that are most likely to run the checks in their plain form.
func jobRank(job pipeline.Job) int {
	file := wordsOf(stem(job.File))
	name := wordsOf(job.Name)
	switch {
	case job.Elsewhere:
		return foreignJob
	case job.Deploys, deliveryWords.hasAny(name) && !mainWords.hasAny(name), deliveryWords.hasAny(file) && !mainWords.hasAny(file):
		return deliveryJob
	case job.Unusual, sideWords.hasAny(file), sideWords.hasAny(name):
		return sideJob
	}
	return mainJob
}

// A jobReader goes through the steps of one job, and keeps what earlier ones have done.
type jobReader struct {
	*Project
	job   pipeline.Job
	parts []string
	// root is where the job has checked out the project. It is "" if the job works on another.
	root string
	// service names what the job has started for its tests.
	service    string
	callsOut   bool
	checkedOut bool
	commands   []*ciCommand
	// made are the project's files that its steps have written so far.
	made []string
}

// A ciCommand is one command of a step.
type ciCommand struct {
	candidate
	step *pipeline.Step
	// whole is run with its redirections, which a generator needs.
	whole string
	// unset is a variable that it uses and that only CI has. secret and service are what CI gives it.
	unset, secret, service string
	// stray is a variable through which it writes outside the project.
	stray string
	// input is what an earlier step makes for it, and the project lacks.
	input             string
	mayFail, branches bool
}

var (
	serviceAction = lazy.Compile(`(?i)postgres|mysql|mariadb|mssql|sqlserver|redis\b|mongo|elasticsearch|opensearch|rabbitmq|kafka|localstack|compose\b|podman|kind-action|minikube|emulator`)
	serviceStart  = lazy.Compile(`(?s)\b(docker|podman)(.compose\b.* up\b| run\b.* (-\w*d\w*|--detach)\b| start\b)|\bsystemctl (re)?start\b|\bservice \S+ (re)?start\b|` +
		`\bbrew services\b|\b(pg_ctl\w*|pg_isready|redis-server|mongod|mysqld|wait-on|wait-for-it)\b|\bcurl\b.*(localhost|127\.0\.0\.1):`)
)

func (r *jobReader) read() []candidate {
	for _, step := range r.job.Steps {
		switch command := actionCommand(step); {
		case step.Action == "actions/checkout":
			r.checkOut(step)
		case r.root == "":
		case command != "":
			step.Run = command
			step.Dir = actionDir(step)
			r.readStep(&step)
		case strings.Contains(step.Action, "/workflows/"):
			r.readCall(step)
		case serviceAction.MatchString(step.Action):
			r.service = cmp.Or(r.service, step.Action)
		case step.Action == "" && (step.Shell == "" || shells.has(strings.Fields(step.Shell + " x")[0])):
			r.readStep(&step)
		}
	}
	r.nameUnknown()
	var found []candidate
	for i, c := range r.commands {
		if r.isCheck(c) || r.isNeededBuild(i) {
			r.joinBuilds(i)
			found = append(found, r.judged(c))
		} else {
			found = append(found, r.unrecognised(i)...)
		}
	}
	return found
}

func (r *jobReader) checkOut(step pipeline.Step) {
	repository := step.With["repository"]
	other := repository != "" && !strings.Contains(repository, "github.")
	switch at := path.Clean(step.With["path"]); {
	case other && at == ".":
		r.root = ""
	case !other && r.root != "" && !r.checkedOut:
		r.root = at
		r.checkedOut = true
	}
}

// readCall notes a workflow of another repository, if its names suggest checks.
func (r *jobReader) readCall(step pipeline.Step) {
	names := stem(r.job.File) + " " + r.job.Name + " " + stem(step.Action)
	if jobRank(r.job) > sideJob || kindOfLabel(names) == "" && !mainWords.hasAny(wordsOf(names)) {
		return
	}
	r.callsOut = true
	c := r.candidate(".", step.Action)
	c.named = kindOther
	c.leftOut = "this workflow is in another repository, so the project's own commands stand in for it"
	r.commands = append(r.commands, &ciCommand{candidate: r.traced(c), step: &step})
}

func (r *jobReader) candidate(dir, run string) candidate {
	c := candidate{run: run, dir: dir, origin: r.job.File + ", job " + r.job.Name, job: r.job.File + " " + r.job.Name}
	if jobRank(r.job) > mainJob {
		c.source = fromOtherCI
	}
	return c
}

// readStep reads a step in its folder. One that only CI knows stands for each part of the project that fits it.
func (r *jobReader) readStep(step *pipeline.Step) {
	dir := relative(r.root, path.Clean(strings.Replace(step.Dir, pipeline.Workspace, ".", 1)))
	if !pipeline.Expression.MatchString(dir) {
		r.readScript(r.newShell(step, dir), step.Run, 0)
		return
	}
	glob := pipeline.Expression.ReplaceAllString(dir, "*")
	dirs := slices.DeleteFunc(slices.Clone(r.parts), func(part string) bool { return !matchesAny(part, []string{glob}) || !r.suits(part, step.Run) })
	if len(dirs) == 0 {
		dirs = []string{glob}
	}
	for _, part := range dirs {
		r.readScript(r.newShell(step, part), step.Run, 0)
	}
}

// suits reports whether a folder has the script that a command calls, or code for its tool.
func (r *jobReader) suits(dir, command string) bool {
	return slices.ContainsFunc(r.traceIn(dir, command).calls, func(c *call) bool {
		return c.script != nil || c.tool != nil && slices.ContainsFunc(r.folder.files(dir, ""), func(file string) bool {
			return languageOf(file) == c.tool.language && (!c.runsTests() || isTestName(file) || c.tool.language == rust)
		})
	})
}

// unknownValue stands in a script for an expression, which is no valid shell.
const unknownValue = "CI_EXPRESSION"

func (r *jobReader) readScript(sh *ciShell, script string, depth int) {
	secret := pipeline.Secret(script)
	script = pipeline.Expression.ReplaceAllStringFunc(script, func(expression string) string {
		if pipeline.Secret(expression) != "" {
			return "${CI_SECRET}"
		}
		return "${" + unknownValue + "}"
	})
	keepsOutput := func(assignment string) bool {
		return slices.ContainsFunc(r.traceIn(sh.dir, assignment).leaves(), func(c *call) bool { return c.onlyInspects() || c.comparesWithCommit() })
	}
	pipefail := sh.step.Shell == "bash" || strings.Contains(sh.step.Shell+script, "pipefail")
	for _, s := range statementsOf(script, keepsOutput) {
		text, unset := withValues(s.text, sh.values())
		l := r.traceIn(sh.dir, text)
		switch {
		case s.background, serviceStart.MatchString(text):
			r.service = cmp.Or(r.service, sh.step.Name, firstWords(text, 3))
		case sh.follow(s, l):
		case isComparison(l):
			r.markGenerators(r.compared(l))
		case depth < 3 && holdsComparison(l):
			r.readLines(sh, l.calls[0], depth)
		case len(l.leaves()) > 0 || slices.ContainsFunc(l.calls, func(c *call) bool { return c.script != nil }):
			quiet, _ := withValues(s.quiet, sh.values())
			if s.piped && pipefail {
				quiet = "bash -o pipefail -c " + shell.Quote(quiet)
			}
			c := &ciCommand{step: sh.step, whole: text, unset: unset, secret: sh.secret(), service: sh.needed(r.service), mayFail: s.mayFail, branches: s.branches}
			if strings.Contains(text, "${CI_SECRET}") {
				c.secret = secret
			}
			c.candidate = r.candidate(sh.dir, r.forThisMachine(sh, quiet))
			c.env = sh.env(l)
			c.stray = sh.strayTarget(l)
			c.candidate = r.traced(c.candidate)
			c.input = r.missingInput(c)
			r.commands = append(r.commands, c)
		}
		r.noteMade(l)
	}
}
