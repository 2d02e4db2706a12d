package toolchain

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

// poeStack is Poe the Poet, which runs the tasks of pyproject.toml.
func poeStack() stack {
	return stack{name: "poe", follow: followPoe}
}

func followPoe(t *tracer, c *call, at place) *script {
	named := slices.IndexFunc(c.args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	if c.name() != "poe" || named < 0 {
		return nil
	}
	list := taskList{file: path.Join(c.dir, "pyproject.toml"), dir: c.dir, tasks: map[string]task{}}
	project, _ := t.folder.toml(list.file) // Python's own discovery reports a broken one.
	for name, body := range tableAt(project, "tool", "poe", "tasks") {
		job := task{dir: textAt(body, "cwd"), steps: poeSteps(body, false)}
		for _, need := range textsOf(lookup(body, "deps")) {
			job.steps = slices.Concat(poeSteps(need, true), job.steps)
		}
		list.tasks[name] = job
	}
	if len(list.tasks[c.args[named]].steps) == 0 {
		return nil
	}
	return t.tasks(list, c.args[named:named+1], c.args[named+1:], at)
}

// poeSteps reads a task. Plain text is a command, and within a sequence the name of another task.
func poeSteps(body any, inSequence bool) []taskStep {
	items, isSequence := body.([]any)
	if !isSequence {
		items, isSequence = lookup(body, "sequence").([]any)
	}
	switch reference := textAt(body, "ref"); {
	case isSequence:
		var steps []taskStep
		for _, item := range items {
			for _, step := range poeSteps(item, textAt(body, "default_item_type") == "") {
				step.pinned = true
				steps = append(steps, step)
			}
		}
		return steps
	case reference != "" || inSequence && textAt(body) != "":
		name, args, _ := strings.Cut(cmp.Or(reference, textAt(body)), " ")
		return []taskStep{{task: name, text: args}}
	case textAt(body, "shell") != "":
		return []taskStep{{text: textAt(body, "shell"), pinned: true}}
	case textAt(body)+textAt(body, "cmd") != "":
		return []taskStep{{text: withCallerArgs(strings.ReplaceAll(textAt(body)+textAt(body, "cmd"), "\n", " "))}}
	default:
		return []taskStep{{text: shell.Join("python", "-c", textAt(body, "script"))}}
	}
}
