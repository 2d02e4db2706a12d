// Package pipeline reads what a project's CI runs: GitHub's workflows, GitLab's pipeline and pre-commit's hooks.
// It knows the formats of these files, and nothing of the programs that they call.
package pipeline

import (
	"fmt"
	"path"
	"slices"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// A File is a workflow, a composite action or a GitLab pipeline, as it is written.
type File struct {
	Env  []Variable
	Jobs []Job
	// Off is set if only a person or a timer starts it.
	Off Off
	// Includes are the files and templates that a GitLab pipeline takes in.
	Includes []string

	source node
}

// A Job is a list of steps that share a machine.
type Job struct {
	File, Name string
	Env        []Variable
	Steps      []Step
	Off        Off
	// Services are the containers that run beside it.
	Services []string
	// Elsewhere is set if it runs on Windows or macOS.
	Elsewhere bool
	// Unusual is set for an entry of a matrix that is less like a developer's machine than the first.
	Unusual bool
	// Deploys is set if it names an environment to deploy to.
	Deploys bool

	source node
}

// A Step is a piece of shell text, or the call of an action or a workflow.
type Step struct {
	Name, Run string
	// Action has no version, and With holds its inputs.
	Action string
	With   map[string]string
	// Shell is "" for the default one.
	Shell, Dir string
	Env        []Variable
	Off        Off

	source node
}

// A Variable is one of the environment.
type Variable struct{ Name, Value string }

// Off says why a failure would go unseen. It is zero if it would not.
type Off struct {
	// MayFail is set if the step runs and may fail. Otherwise it does not run.
	MayFail bool
	// By is the word in the file that says so.
	By string
}

// Files reads a project. Paths have forward slashes, and a file that is missing is empty.
type Files struct {
	Read func(file string) string
	List func(dir string) []string
}

// An Unread is a file that could not be read.
type Unread struct {
	File string
	Err  error
}

const (
	// maxDepth bounds how deep files, jobs and actions are followed into each other.
	maxDepth = 10
	// maxSteps bounds the steps of one file, over all entries of its matrices and all that it calls.
	maxSteps = 20_000
)

var errTooLarge = fmt.Errorf("it has more than %d steps", maxSteps)

// Jobs lists what runs on a push or a pull request: a job for each entry of a matrix, the plainest first.
// Local actions and workflows are written out. Each step has all the variables that it sees, and known expressions have their values.
func Jobs(files Files) ([]Job, []Unread) {
	var jobs []Job
	var unread []Unread
	add := func(file string, found []Job, err error) {
		if err != nil {
			unread = append(unread, Unread{file, err})
			return
		}
		jobs = append(jobs, found...)
	}
	for _, dir := range []string{".github/workflows", ".gitea/workflows", ".forgejo/workflows"} {
		for _, name := range files.List(dir) {
			if slices.Contains([]string{".yml", ".yaml"}, path.Ext(name)) {
				found, err := workflowJobs(files, path.Join(dir, name))
				add(path.Join(dir, name), found, err)
			}
		}
	}
	found, err := gitlabJobs(files)
	add(GitLabFile, found, err)
	return jobs, unread
}

// Expression matches a ${{ }}. In what Jobs returns, its value is known only to CI.
var Expression = lazy.Compile(`(?s)\$\{\{(.*?)\}\}`)

var secretName = lazy.Compile(`\$\{\{[^}]*\bsecrets(?:\.|\[')(\w+)`)

// Secret returns the name of the first secret that a text uses, or "".
func Secret(text string) string {
	if match := secretName.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
