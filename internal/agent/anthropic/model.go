package anthropic

import (
	"context"
	"errors"
	"slices"

	"github.com/tillgreen/tillgreen/internal/agent/builtin"
	"github.com/tillgreen/tillgreen/internal/config"
)

type object = builtin.Object

// modestRoom is the first limit on output for another server, which may not say why it refuses a larger one.
const modestRoom = 32_000

type messagesModel struct {
	client   builtin.Client
	settings config.Agent
	room     builtin.Room
	// bindsThinking is set once the server has shown that it takes thinking only after the very history that led to it.
	bindsThinking bool
}

func newModel(endpoint builtin.Endpoint, settings config.Agent) *messagesModel {
	m := &messagesModel{
		client:   builtin.Client{Endpoint: endpoint, Header: header(endpoint, settings), URLHint: "does not end in /v1", Silence: builtin.UsualSilence},
		settings: settings,
		room:     builtin.Room{Tokens: modestRoom},
	}
	if vendor.Official(endpoint.URL) {
		m.room.Tokens = builtin.MostRoom
	}
	return m
}

func (*messagesModel) ContextTokens() int { return 0 }

func (m *messagesModel) Answer(ctx context.Context, conversation builtin.Conversation) (builtin.Answer, error) {
	if !m.bindsThinking {
		answer, err := m.send(ctx, conversation)
		refusal, ok := errors.AsType[*builtin.RefusalError](err)
		if !ok || conversation.Edited == 0 || !refusal.Invalid() || !refusal.Says("signature") {
			return answer, err
		}
		m.bindsThinking = true
	}
	return m.send(ctx, withoutStaleThinking(conversation))
}

// withoutStaleThinking drops all the thinking from before the last edit. Later blocks stay valid, as they never followed it.
func withoutStaleThinking(conversation builtin.Conversation) builtin.Conversation {
	conversation.Steps = slices.Clone(conversation.Steps)
	for i := range conversation.Edited {
		answer := &conversation.Steps[i].Answer
		answer.Native = slices.DeleteFunc(slices.Clone(answer.Native), func(block object) bool {
			return block["type"] == "thinking" || block["type"] == "redacted_thinking"
		})
	}
	return conversation
}

func (m *messagesModel) send(ctx context.Context, conversation builtin.Conversation) (builtin.Answer, error) {
	request := m.request(conversation)
	return m.room.Fit(func(limit int) (builtin.Answer, error) {
		request["max_tokens"] = limit
		reply := newReply()
		if err := m.client.Post(ctx, "v1/messages", request, reply); err != nil {
			return builtin.Answer{Usage: reply.usage()}, err
		}
		return reply.answer()
	})
}

func (m *messagesModel) request(conversation builtin.Conversation) object {
	request := object{
		"model": m.settings.Model, "stream": true,
		"system": cached([]object{text(conversation.System)}), "messages": messages(conversation),
	}
	if m.settings.Effort != "" {
		request["output_config"] = object{"effort": m.settings.Effort}
	}
	if m.settings.Temperature != nil {
		request["temperature"] = *m.settings.Temperature
	}
	var tools []object
	for _, tool := range conversation.Tools {
		tools = append(tools, object{"name": tool.Name, "description": tool.Description, "input_schema": tool.Schema()})
	}
	if tools != nil {
		request["tools"] = tools
	}
	return request
}

func messages(conversation builtin.Conversation) []object {
	var list []object
	user := []object{text(conversation.Prompt)}
	// The server looks for a cached start only shortly before a mark, and after an edit the prompt is the one that still holds.
	if conversation.Edited > 0 {
		user = cached(user)
	}
	for _, step := range conversation.Steps {
		assistant := step.Answer.Native
		if assistant == nil && step.Answer.Text != "" {
			assistant = []object{text(step.Answer.Text)}
		}
		if assistant != nil {
			list = append(list, object{"role": "user", "content": user}, object{"role": "assistant", "content": assistant})
			user = nil
		}
		for _, result := range step.Results {
			user = append(user, object{"type": "tool_result", "tool_use_id": result.CallID, "content": result.Text, "is_error": result.Failed})
		}
		if step.Note != "" {
			user = append(user, text(step.Note))
		}
	}
	// The next request begins with all of this one.
	return append(list, object{"role": "user", "content": cached(user)})
}

func text(text string) object { return object{"type": "text", "text": text} }

// cached asks the server to cache the request up to the end of these blocks.
func cached(blocks []object) []object {
	blocks[len(blocks)-1]["cache_control"] = object{"type": "ephemeral"}
	return blocks
}
