package builtin

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/model"
)

// Model is one protocol's way to ask a model.
type Model interface {
	// Answer asks for one reply. It may adapt a request that the server refuses, but never waits and repeats one.
	// An error is or wraps ErrTooLong, ErrNoTools or an *agent.Fault. With an error, only the Answer's Usage counts.
	Answer(ctx context.Context, conversation Conversation) (Answer, error)
	// ContextTokens is the size of the context, or 0 where the server does not tell it.
	ContextTokens() int
}

// ErrTooLong means that the conversation does not fit in the model's context.
var ErrTooLong = errors.New("the prompt is too long for the model")

// ErrNoTools means that the server takes no request with tools for this model.
var ErrNoTools = errors.New("the model has no tool calls")

// Conversation is all that a model is sent. It seldom does anything but grow, so that a server can cache its start.
type Conversation struct {
	// ID lets a server send the requests of one conversation to the same cache.
	ID             string
	System, Prompt string
	Tools          []Tool
	Steps          []Step
	// Edited counts the steps that there were when old output was last hidden. Their answers were given to another history.
	Edited int
	// MaxOutputTokens, if set, ends a reply that runs on. It is set only for a model whose context is known.
	MaxOutputTokens int
}

// Step is an answer, and what the model is told in return: a result for each call, or else a note.
// The answer may be blank.
type Step struct {
	Answer  Answer
	Results []Result
	Note    string
}

// Answer is one reply of the model.
type Answer struct {
	Text  string
	Calls []Call
	Stop  Stop
	Usage model.Usage
	// Native is the reply as the server sent it, to be sent back: blocks, items or one message.
	Native []Object `json:"-"`
}

// Stop says why a reply ended.
type Stop string

// The ways in which a reply ends.
const (
	Complete Stop = "complete"
	CutOff   Stop = "cut_off" // it reached the limit on output
	Declined Stop = "declined"
)

// Call is the model's use of a tool.
type Call struct {
	ID, Name string
	// Input is JSON, unless the model has made a mistake.
	Input []byte
}

// MarshalJSON keeps the arguments readable in a transcript, be they valid or not.
func (c Call) MarshalJSON() ([]byte, error) {
	var input any = string(c.Input)
	if json.Valid(c.Input) {
		input = json.RawMessage(c.Input)
	}
	return json.Marshal(map[string]any{"ID": c.ID, "Name": c.Name, "Input": input})
}

// Arguments is the Input to send back. Servers parse it, and would refuse a whole history for one bad call.
func (c Call) Arguments() json.RawMessage {
	if json.Valid(c.Input) && gjson.ParseBytes(c.Input).IsObject() {
		return c.Input
	}
	return json.RawMessage("{}")
}

// Result answers a Call.
type Result struct {
	CallID, Text string
	Failed       bool
}

// Tool is a tool as the model sees it.
type Tool struct {
	Name, Description string
	Parameters        map[string]Parameter
	Required          []string
}

// Schema is the JSON Schema of the tool's arguments.
func (t Tool) Schema() Object {
	return Object{"type": "object", "properties": t.Parameters, "required": t.Required}
}

// Parameter is the JSON Schema of one argument.
type Parameter struct {
	Type        string `json:"type"`
	Description string `json:"description"`
}
