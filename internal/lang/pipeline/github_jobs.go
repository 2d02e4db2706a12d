package pipeline

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// An expansion writes out one workflow, with all that it calls.
type expansion struct {
	files  Files
	parsed map[string]File
	steps  int
	err    error
}

func workflowJobs(files Files, name string) ([]Job, error) {
	x := &expansion{files: files, parsed: map[string]File{}}
	file, err := ParseWorkflow(files.Read(name))
	if err != nil || !runsOnChanges(file.source.at("on")) {
		return nil, err
	}
	jobs := x.workflow(name, file, nil, 0)
	return jobs, x.err
}

func runsOnChanges(on node) bool {
	return slices.ContainsFunc(on.texts(), func(event string) bool {
		filters := on.at(event).texts()
		switch event {
		case "push":
			return !slices.Contains(filters, "tags") || slices.Contains(filters, "branches") || slices.Contains(filters, "branches-ignore")
		case "pull_request":
			types := on.at(event, "types").texts()
			return len(types) == 0 || slices.Contains(types, "synchronize") || slices.Contains(types, "opened")
		}
		return event == "merge_group"
	})
}

var (
	otherSystem = lazy.Compile(`(?i)windows|macos|osx|darwin`)
	linux       = lazy.Compile(`(?i)ubuntu|linux`)
)

func (x *expansion) workflow(name string, file File, inputs map[string]any, depth int) []Job {
	var jobs []Job
	for _, job := range file.Jobs {
		outer := newScope(inputs)
		var here, elsewhere []Job
		plainest := -1
		for _, matrix := range matrixEntries(job.source.at("strategy", "matrix"), outer) {
			s := outer.with("matrix", matrix)
			machine := s.fill(strings.Join(job.source.at("runs-on").texts(), " "))
			entry := x.job(name, file, job, s, depth)
			if otherSystem.MatchString(machine) && !linux.MatchString(machine) {
				elsewhere = append(elsewhere, entry...)
				continue
			}
			values, _ := matrix.(map[string]any)
			if plainest < 0 {
				plainest = oddness(values)
			}
			for _, next := range entry {
				next.Unusual = next.Unusual || oddness(values) > plainest
				here = append(here, next)
			}
		}
		// Other systems count only for a job that has no Linux entry.
		if len(here) == 0 {
			here = elsewhere
			for i := range here {
				here[i].Elsewhere = true
			}
		}
		// The entry that also lints or measures is the one that the project cares for most.
		if !job.source.at("uses").exists() {
			slices.SortStableFunc(here, func(a, b Job) int { return cmp.Compare(len(b.Steps), len(a.Steps)) })
		}
		jobs = append(jobs, here...)
	}
	return jobs
}

// job returns one entry of a job's matrix, or the jobs of the workflow that it calls.
func (x *expansion) job(name string, file File, written Job, s scope, depth int) []Job {
	if s.rulesOut(written.source.at("if").text()) || !x.count(depth) {
		return nil
	}
	job := Job{File: name, Name: written.Name, Off: s.mayFail(written.source), Deploys: written.source.at("environment").exists()}
	for _, service := range written.source.at("services").entries() {
		// An empty image is how an entry of a matrix does without a service.
		if s.fill(cmp.Or(service.value.text(), service.value.at("image").text())) != "" {
			job.Services = append(job.Services, service.key)
		}
	}
	if called := written.source.at("uses").text(); strings.HasPrefix(called, "./") {
		called = path.Clean(called)
		callee := x.read(called)
		jobs := x.workflow(called, callee, s.inputs(callee.source.at("on", "workflow_call", "inputs"), written.source), depth+1)
		for i := range jobs {
			jobs[i].Off = cmp.Or(job.Off, jobs[i].Off)
		}
		return jobs
	}
	job.Steps = x.stepsOf(written.Steps, s.withEnv(file.Env).withEnv(written.Env), depth)
	return []Job{job}
}

func (x *expansion) stepsOf(written []Step, outer scope, depth int) []Step {
	var steps []Step
	for _, step := range written {
		s := outer.withEnv(step.Env)
		if s.rulesOut(step.source.at("if").text()) || !x.count(depth) {
			continue
		}
		step.Name = s.fill(step.Name)
		step.Off = s.mayFail(step.source)
		if id := step.source.at("id").text(); step.Off.MayFail && slices.ContainsFunc(written, func(later Step) bool { return failsFor(later, id) }) {
			step.Off = Off{}
		}
		if strings.HasPrefix(step.Action, "./") {
			steps = append(steps, x.action(step, s, depth)...)
			continue
		}
		step.Run = s.fill(step.Run)
		step.Dir = s.fill(step.Dir)
		step.Shell = s.fill(step.Shell)
		step.Env = s.env
		step.With = maps.Clone(step.With)
		for name, value := range step.With {
			step.With[name] = s.fill(value)
		}
		steps = append(steps, step)
	}
	return steps
}

// failsFor reports whether a step fails the job for another that was let fail.
func failsFor(step Step, id string) bool {
	return strings.Contains(step.source.at("if").text(), "steps."+id+".outcome") && strings.Contains(step.Run, "exit 1")
}

// action returns the steps of a composite action in the project.
func (x *expansion) action(call Step, s scope, depth int) []Step {
	file := path.Join(call.Action, "action.yml")
	if x.files.Read(file) == "" {
		file = path.Join(call.Action, "action.yaml")
	}
	action := x.read(file)
	s = s.with("inputs", s.inputs(action.source.at("inputs"), call.source))
	var steps []Step
	for _, job := range action.Jobs {
		steps = append(steps, x.stepsOf(job.Steps, s, depth+1)...)
	}
	for i := range steps {
		steps[i].Off = cmp.Or(call.Off, steps[i].Off)
		steps[i].Name = cmp.Or(steps[i].Name, call.Name)
	}
	return steps
}

func (x *expansion) read(name string) File {
	if file, known := x.parsed[name]; known || strings.HasPrefix(name, "../") {
		return file
	}
	file, err := ParseWorkflow(x.files.Read(name))
	if err != nil {
		x.err = fmt.Errorf("%s: %w", name, err)
	}
	x.parsed[name] = file
	return file
}

// count notes a step, and reports whether there is room for it.
func (x *expansion) count(depth int) bool {
	x.steps++
	if x.steps > maxSteps {
		x.err = errTooLarge
	}
	return x.err == nil && depth < maxDepth
}
