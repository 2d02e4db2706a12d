package settings

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var (
	alwaysTrue  = lazy.Compile(`^(\$\{\{)?\s*true\s*(\}\})?$`)
	alwaysFalse = lazy.Compile(`(^(\$\{\{)?|&&)\s*(false|0|!\s*true|!\s*always\(\))\s*(&&|(\}\})?$)`)
	expression  = lazy.Compile(`\$\{\{.*?\}\}`)
)

func githubWorkflow(values any) contents {
	var whole off
	triggers := slices.Concat(keysOf(at(values, "on")), scalars(at(values, "on")))
	if len(triggers) > 0 && !slices.ContainsFunc(triggers, func(event string) bool { return !oneOf(event, "workflow_dispatch schedule") }) {
		whole = off{"runs %s on no push or pull request", "workflow_dispatch"}
	}
	c := contents{steps: environmentSteps(at(values, "env"))}
	jobs := []any{at(values, "runs")}
	for _, name := range keysOf(at(values, "jobs")) {
		jobs = append(jobs, at(values, "jobs", name))
	}
	for _, job := range jobs {
		c.steps = append(c.steps, environmentSteps(at(job, "env"))...)
		// A job that calls another workflow is its own only step.
		for _, entry := range append(items(at(job, "steps")), job) {
			shell := cmp.Or(scalar(at(entry, "shell")), scalar(at(job, "defaults", "run", "shell")), scalar(at(values, "defaults", "run", "shell")))
			action, _, _ := strings.Cut(scalar(at(entry, "uses")), "@")
			c.steps = append(c.steps, environmentSteps(at(entry, "env"))...)
			c.steps = append(c.steps, step{
				name:    scalar(at(entry, "name")),
				text:    expression.ReplaceAllString(scalar(at(entry, "run")), "$$VALUE"),
				action:  action,
				off:     cmp.Or(githubOff(entry), githubOff(job), whole),
				errexit: true,
				// GitHub adds pipefail only where bash is asked for by name.
				pipefail: shell != "" && shell != "sh",
			})
		}
	}
	return c
}

// githubOff reads a job or a step. A value that depends on the matrix or the event leaves it on.
func githubOff(entry any) off {
	condition := strings.TrimSpace(scalar(at(entry, "if")))
	switch {
	case alwaysTrue.MatchString(scalar(at(entry, "continue-on-error"))):
		return off{mayFailNow, "continue-on-error"}
	case alwaysFalse.MatchString(condition) && !strings.Contains(condition, "||"):
		return off{neverRunsNow, "if:"}
	}
	return off{}
}

func gitlabPipeline(values any) contents {
	c := contents{steps: environmentSteps(at(values, "variables"))}
	for _, name := range keysOf(values) {
		if strings.HasPrefix(name, ".") {
			continue
		}
		job := map[string]any{}
		inherit(job, values, name, map[string]bool{})
		c.steps = append(c.steps, environmentSteps(job["variables"])...)
		script := strings.Join(scalars([]any{job["before_script"], job["script"]}), "\n")
		c.steps = append(c.steps, step{name: name, text: script, off: gitlabOff(job), errexit: true, pipefail: true})
	}
	for _, include := range items(at(values, "include")) {
		file := cmp.Or(scalar(include), scalar(at(include, "local")), scalar(at(include, "template")), scalar(at(include, "component")))
		c.steps = append(c.steps, step{action: "./" + file})
	}
	return c
}

// inherit gives a job the keys of those that it extends, and then its own.
func inherit(job map[string]any, pipeline any, name string, seen map[string]bool) {
	if seen[name] || len(seen) > maxDepth {
		return
	}
	seen[name] = true
	for _, parent := range scalars(at(pipeline, name, "extends")) {
		inherit(job, pipeline, parent, seen)
	}
	maps.Copy(job, table(at(pipeline, name)))
}

// gitlabOff is set if no rule is left under which the job runs by itself and must pass.
func gitlabOff(job map[string]any) off {
	rules := items(job["rules"])
	if len(rules) == 0 {
		rules = []any{job}
	}
	var reason off
	for _, rule := range rules {
		when := cmp.Or(scalar(at(rule, "when")), scalar(job["when"]))
		allowed := cmp.Or(scalar(at(rule, "allow_failure")), scalar(job["allow_failure"]))
		switch {
		case when == "manual" || when == "never":
			reason = off{neverRunsNow, when}
		case allowed == "true" || slices.Contains(scalars(at(job, "allow_failure", "exit_codes")), "1"):
			reason = off{mayFailNow, "allow_failure"}
		default:
			return off{}
		}
		if at(rule, "if") == nil && at(rule, "changes") == nil && at(rule, "exists") == nil {
			break // it always matches, so the later ones are never reached
		}
	}
	return reason
}

func environmentSteps(variables any) []step {
	var steps []step
	for _, name := range keysOf(variables) {
		steps = append(steps, step{variable: name, text: scalar(at(variables, name))})
	}
	return steps
}
