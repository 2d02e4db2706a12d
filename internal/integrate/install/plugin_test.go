package install

import (
	"cmp"
	"flag"
	"testing"

	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

var update = flag.Bool("update", false, "write the plugin's files")

func TestThePluginIsUpToDate(t *testing.T) {
	t.Parallel()
	plan := Plan{Dir: testenv.Root()}
	if must(t, planPlugin(&plan)); *update {
		must(t, plan.Apply())
		return
	}
	for _, change := range plan.Changes {
		if change.Action != Unchanged {
			t.Errorf("%s is out of date; run: go test ./internal/integrate/install -update", change.Path)
		}
	}
}

// planPlugin plans the files that make this repository a Claude Code marketplace, with the loop as its one plugin.
func planPlugin(plan *Plan) error {
	type object = map[string]any
	const name, about = "tillgreen", "Build and check in a loop until the project's checks pass, with proof. Needs the tillgreen program on PATH."
	c := Claude{Command: name + ":loop"}
	hooks := object{}
	for _, event := range claudeEvents {
		hooks[event] = []hookGroup{c.hook(event)}
	}
	asJSON := func(value object) string { return encode(value, "", "  ") + "\n" }
	var err error
	for file, text := range map[string]string{
		".claude-plugin/marketplace.json": asJSON(object{
			"name": name, "description": about, "owner": object{"name": name}, "plugins": []object{{"name": name, "description": about, "source": "./plugin"}},
		}),
		"plugin/.claude-plugin/plugin.json": asJSON(object{"name": name, "version": "0.1.0", "description": about, "author": object{"name": name}, "license": "MIT"}),
		"plugin/hooks/hooks.json":           asJSON(object{"hooks": hooks}),
		"plugin/agents/builder.md":          c.text("builder.md"),
		"plugin/agents/checker.md":          c.text("checker.md"),
		"plugin/commands/loop.md":           c.text("command.md"),
	} {
		err = cmp.Or(err, plan.Write(file, 0o666, "", text))
	}
	return err
}
