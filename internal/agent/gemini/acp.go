package gemini

import "github.com/tillgreen/tillgreen/internal/agent/headless"

// BypassFlags would allow a tool that our rules do not name.
var BypassFlags = []string{"-y", "--yolo", "--approval-mode", "--allowed-tools"}

// AdjustForACP lets the CLI read the logs that the prompt names, and gives a copy the trust of its original.
func AdjustForACP(turn *headless.Turn) (args, env []string, err error) {
	prompt, copies, err := copyNamedFiles(turn)
	if err != nil {
		return nil, nil, err
	}
	turn.Prompt = prompt
	env, err = trustForCopy(turn)
	return append(headless.Flag("include-directories", copies), "--skip-trust"), env, err
}
