package opencode

import "github.com/tillgreen/tillgreen/internal/agent/headless"

// AdjustForACP has the CLI log its retries. It asks for permission only where its settings say so, and so a read-only turn needs denials.
func AdjustForACP(turn *headless.Turn) (args, env []string, err error) {
	removeMarkAfterwards(turn)
	env = []string{"PWD=" + turn.Dir}
	if turn.ReadOnly {
		env = append(env, `OPENCODE_PERMISSION={"edit": "deny", "bash": "deny", "task": "deny"}`)
	}
	args = []string{"--print-logs"}
	if !headless.HasFlag(turn.Settings.Args, "--log-level") {
		args = append(args, "--log-level=ERROR")
	}
	return args, env, nil
}
