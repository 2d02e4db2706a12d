package settings

import (
	"cmp"

	"github.com/tillgreen/tillgreen/internal/lang/pipeline"
)

func githubWorkflow(_, source string) (contents, bool) {
	file, err := pipeline.ParseWorkflow(source)
	return pipelineContents(file), err == nil
}

func gitlabPipeline(_, source string) (contents, bool) {
	file, err := pipeline.ParsePipeline(source)
	// A job's script has no name but the job's.
	for _, job := range file.Jobs {
		job.Steps[0].Name = job.Name
	}
	return pipelineContents(file), err == nil
}

func pipelineContents(file pipeline.File) contents {
	var whole off
	if file.Off.By != "" {
		whole = off{"runs %s on no push or pull request", file.Off.By}
	}
	c := contents{steps: environmentSteps(file.Env)}
	for _, job := range file.Jobs {
		c.steps = append(c.steps, environmentSteps(job.Env)...)
		for _, s := range job.Steps {
			c.steps = append(c.steps, environmentSteps(s.Env)...)
			c.steps = append(c.steps, step{
				name:    s.Name,
				text:    pipeline.Expression.ReplaceAllString(s.Run, "$$VALUE"),
				action:  s.Action,
				off:     cmp.Or(offOf(s.Off), offOf(job.Off), whole),
				errexit: true,
				// GitHub adds pipefail only where bash is asked for by name.
				pipefail: s.Shell != "" && s.Shell != "sh",
			})
		}
	}
	for _, included := range file.Includes {
		c.steps = append(c.steps, step{action: "./" + included})
	}
	return c
}

func offOf(reason pipeline.Off) off {
	switch {
	case reason.By == "":
		return off{}
	case reason.MayFail:
		return off{mayFailNow, reason.By}
	}
	return off{neverRunsNow, reason.By}
}

func environmentSteps(variables []pipeline.Variable) []step {
	var steps []step
	for _, v := range variables {
		steps = append(steps, step{variable: v.Name, text: v.Value})
	}
	return steps
}
