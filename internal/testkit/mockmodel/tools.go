package mockmodel

import (
	"fmt"
	"strings"
)

// freeform is the one key in the input of a tool that takes plain text and not JSON.
const freeform = ""

// inToolsOf puts a call of Read, Write or Bash in the client's own words, so that one script serves every client.
func (s Step) inToolsOf(request Request) Step {
	switch {
	case s.Tool != "Read" && s.Tool != "Write" && s.Tool != "Bash" || request.Offers("Read"):
	case request.Offers("read"): // opencode
		input := object{}
		for name, value := range s.Input {
			input[strings.Replace(name, "file_path", "filePath", 1)] = value
		}
		s.Tool = strings.ToLower(s.Tool)
		s.Input = input
	case request.Offers("view") && !request.Offers("create") && s.Tool == "Write": // Copilot CLI, with one of OpenAI's models
		s.Input = object{"input": s.patch()}
		s.Tool = "apply_patch"
	case request.Offers("view"): // Copilot CLI
		s.Input = map[string]object{
			"Read": {"path": s.Input["file_path"]}, "Write": {"path": s.Input["file_path"], "file_text": s.Input["content"]}, "Bash": s.Input,
		}[s.Tool]
		s.Tool = map[string]string{"Read": "view", "Write": "create", "Bash": "bash"}[s.Tool]
	case request.api == gemini{}:
		s.Tool = map[string]string{"Read": "read_file", "Write": "write_file", "Bash": "run_shell_command"}[s.Tool]
	case request.api == responses{}:
		s.Tool, s.Input = s.forCodex(request)
	}
	return s
}

// patch is a Write in the format of OpenAI's models.
func (s Step) patch() string {
	lines := strings.ReplaceAll(strings.TrimSuffix(fmt.Sprint(s.Input["content"]), "\n"), "\n", "\n+")
	return fmt.Sprintf("*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch\n", s.Input["file_path"], lines)
}

// forCodex knows the CLI's three sets of tools: one that runs JavaScript, a shell with apply_patch, and a shell alone.
func (s Step) forCodex(request Request) (tool string, input object) {
	script := func(tool string, argument any) object {
		return object{freeform: fmt.Sprintf("text(await tools.%s(%s))", tool, encode(argument))}
	}
	scripted := request.Offers("exec") && !request.Offers("exec_command")
	command := s.Input["command"]
	switch s.Tool {
	case "Read":
		command = fmt.Sprintf("cat '%s'", s.Input["file_path"])
	case "Write":
		patch := s.patch()
		if scripted {
			return "exec", script("apply_patch", patch)
		}
		if request.Offers("apply_patch") {
			return "apply_patch", object{freeform: patch}
		}
		command = "apply_patch <<'PATCH'\n" + patch + "PATCH"
	}
	if scripted {
		return "exec", script("exec_command", object{"cmd": command})
	}
	return "exec_command", object{"cmd": command}
}
