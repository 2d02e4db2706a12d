package gemini

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/model"
)

// event is one line of --output-format stream-json, with the fields of all types that we read.
type event struct {
	Type, Role, Content, Status string
	Severity, Message           string
	SessionID                   string `json:"session_id"`
	Tool                        string `json:"tool_name"`
	ToolID                      string `json:"tool_id"`
	Parameters                  struct {
		Command, Pattern string
		File             string `json:"file_path"`
		Dir              string `json:"dir_path"`
	}
	Error struct{ Type, Message string }
	Stats struct {
		Total  int `json:"total_tokens"`
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"` // without thinking
	}
}

type stream struct {
	turn    *headless.Turn
	prose   strings.Builder // comes in pieces
	problem string          // of the last error event
	result  *event
	noModel bool
}

func (s *stream) Event(line []byte) {
	var e event
	_ = json.Unmarshal(line, &e)
	switch e.Type {
	case "init":
		s.turn.ID = e.SessionID
	case "message":
		if e.Role == "assistant" {
			s.turn.Answered()
			s.prose.WriteString(e.Content)
			s.turn.Message = s.prose.String()
		}
	case "tool_use":
		s.flush()
		given := e.Parameters
		s.turn.Use(e.ToolID, e.Tool, kindOf(e.Tool), cmp.Or(given.Command, given.Pattern, given.File, given.Dir))
	case "tool_result":
		call, _ := s.turn.Call(e.ToolID)
		// A tool that is denied outright is not offered, and so is unknown.
		unknown := e.Error.Type == "tool_not_registered"
		call.Refused = e.Error.Type == "policy_violation" || unknown && call.Writes() || strings.HasPrefix(e.Error.Message, "Path not in workspace")
		call.Invalid = unknown || e.Error.Type == "invalid_tool_params"
	case "error":
		s.problem = e.Message
		s.turn.Emit(agent.Event{Kind: agent.Notes, Text: e.Message})
	case "result":
		s.flush()
		s.result = &e
		s.turn.Usage = model.Usage{InputTokens: e.Stats.Input, OutputTokens: max(e.Stats.Output, e.Stats.Total-e.Stats.Input)}
		s.turn.Ended()
	}
}

func (s *stream) flush() {
	if strings.TrimSpace(s.prose.String()) != "" {
		s.turn.Say(s.prose.String())
	}
	s.prose.Reset()
}

func kindOf(tool string) agent.EventKind {
	switch {
	case slices.Contains(shellTools, tool):
		return agent.Runs
	case slices.Contains(editTools, tool):
		return agent.Edits
	case slices.Contains(readTools, tool):
		return agent.Reads
	default:
		return agent.Notes
	}
}

// Remark finds the retries and an unknown model, of which no event tells.
func (s *stream) Remark(line string) {
	s.noModel = s.noModel || strings.Contains(line, " ModelNotFoundError: ")
	if fault, ok := retryIn(line); ok {
		s.turn.Retry(fault)
	}
}

func (s *stream) Verdict(exitCode int, stderr string) *agent.Fault {
	switch {
	case s.result == nil && wordings.Kind(stderr) == agent.NoLogin:
		return &agent.Fault{Kind: agent.NoLogin}
	case s.result == nil:
		return &agent.Fault{Kind: kindOfExit(exitCode)}
	case s.result.Status == "success":
		return nil
	case s.noModel:
		return &agent.Fault{Kind: agent.CannotStart, Message: s.result.Error.Message}
	default:
		return faultOf(s.result.Error.Type, cmp.Or(s.result.Error.Message, s.problem, "the turn ended in an error"), exitCode)
	}
}
