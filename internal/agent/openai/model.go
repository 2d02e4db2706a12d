package openai

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	sdk "github.com/sashabaranov/go-openai"
	"github.com/tidwall/sjson"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/builtin"
	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lazy"
)

// Model is a builtin.Model on an OpenAI-compatible server.
type Model struct {
	endpoint      builtin.Endpoint
	settings      config.Agent
	contextTokens int
	// responses is set for the Responses API, the only one in which OpenAI's models both reason and call tools.
	responses bool
}

// NewModel returns the model that the settings name. contextTokens is 0 if it is not known.
func NewModel(endpoint builtin.Endpoint, settings config.Agent, contextTokens int) *Model {
	return &Model{endpoint: endpoint, settings: settings, contextTokens: contextTokens, responses: vendor.Official(endpoint.URL)}
}

// ContextTokens implements builtin.Model.
func (m *Model) ContextTokens() int { return m.contextTokens }

// Answer implements builtin.Model.
func (m *Model) Answer(ctx context.Context, conversation builtin.Conversation) (answer builtin.Answer, err error) {
	wire := &wire{fields: map[string]any{}}
	if m.settings.Temperature != nil {
		wire.fields["temperature"] = *m.settings.Temperature
	}
	options := sdk.DefaultConfig(m.endpoint.Key)
	// A server that is busy keeps the connection alive with comments, for minutes.
	options.BaseURL, options.HTTPClient, options.EmptyMessagesLimit = m.endpoint.URL, wire, 100_000
	client := sdk.NewClientWithConfig(options)
	if !m.responses {
		answer, err = m.chat(ctx, client, wire, conversation)
		// A gateway passes on OpenAI's refusal, which comes at the first request.
		m.responses = len(conversation.Steps) == 0 && wantsResponses(err)
	}
	if m.responses {
		answer, err = m.respond(ctx, client, conversation)
	}
	if err != nil {
		return answer, m.fault(err, wire.header)
	}
	return answer, nil
}

func wantsResponses(err error) bool {
	refused, ok := errors.AsType[*sdk.APIError](err)
	return ok && strings.Contains(refused.Message, "v1/responses") ||
		errors.Is(err, sdk.ErrReasoningToolsRequireResponses) || errors.Is(err, sdk.ErrReasoningEffortUnsupported)
}

// wire does what the SDK cannot: it sends fields whose value is zero, and keeps the headers of a refusal.
type wire struct {
	fields map[string]any // by their path in the body
	header http.Header
}

func (w *wire) Do(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	for path, value := range w.fields {
		if err == nil {
			body, err = sjson.SetBytes(body, path, value)
		}
	}
	if err != nil {
		return nil, err
	}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	response, err := builtin.HTTPClient().Do(request)
	if err != nil || response.StatusCode < http.StatusBadRequest {
		return response, err
	}
	// The SDK reads a refusal and does not close it.
	defer response.Body.Close()
	refusal, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	copied := *response
	w.header, copied.Body = response.Header, io.NopCloser(bytes.NewReader(refusal))
	return &copied, err
}

func (m *Model) fault(err error, header http.Header) error {
	refusal := builtin.Refusal{Status: http.StatusOK, Header: header, URLHint: "has its /v1"}
	if refused, ok := errors.AsType[*sdk.RequestError](err); ok {
		refusal.Status, refusal.Text = refused.HTTPStatusCode, strings.TrimSpace(string(refused.Body))
	} else if refused, ok := errors.AsType[*sdk.APIError](err); ok {
		refusal.Status, refusal.Text = max(refusal.Status, refused.HTTPStatusCode), refused.Message
		refusal.Code = fmt.Sprint(refused.Type, " ", refused.Code)
	} else if errors.Is(err, io.EOF) {
		return m.endpoint.BrokeOff()
	} else {
		return m.endpoint.NoReply(err)
	}
	err = m.endpoint.Refused(refusal)
	if fault, ok := errors.AsType[*agent.Fault](err); ok && fault.Kind == agent.UsageLimit && fault.ResetsAt.IsZero() {
		fault.ResetsAt = resetTime(refusal)
	}
	return err
}

var tryAgain = lazy.Compile(`try again in ((?:[\d.]+(?:ms|[hms]))+)`)

// resetTime reads OpenAI's ways to state a reset without Retry-After. Otherwise it gives the zero time.
func resetTime(refusal builtin.Refusal) time.Time {
	var stated []string
	if match := tryAgain.FindStringSubmatch(refusal.Text); match != nil {
		stated = append(stated, match[1])
	}
	for _, limit := range []string{"requests", "tokens"} {
		if refusal.Header.Get("X-Ratelimit-Remaining-"+limit) == "0" {
			stated = append(stated, refusal.Header.Get("X-Ratelimit-Reset-"+limit))
		}
	}
	for _, text := range stated {
		if wait, err := time.ParseDuration(text); err == nil {
			return time.Now().Add(wait)
		}
	}
	return time.Time{}
}

func function(tool builtin.Tool) sdk.FunctionDefinition {
	return sdk.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: map[string]any{
		"type": "object", "properties": tool.Parameters, "required": tool.Required,
	}}
}

// resultText marks a failure, for which the protocol has no field.
func resultText(result builtin.Result) string {
	if result.Failed {
		return "Error: " + result.Text
	}
	return result.Text
}
