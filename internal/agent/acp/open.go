package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

const (
	// openTime leaves room for npx to download a program, and for its MCP servers to start.
	openTime = 3 * time.Minute
	// loginTime is enough to take up a saved login. Without one, a program waits for a browser.
	loginTime = 15 * time.Second
)

// open greets the program, and has it start the session or take up the last one.
func (s *session) open(ctx context.Context) error {
	limited, cancel := proc.WithTimeout(ctx, openTime, context.DeadlineExceeded)
	defer cancel()
	err := s.setUp(limited)
	if ctx.Err() == nil && limited.Err() != nil {
		return agent.Faultf(agent.CannotStart, "it opened no session in %v; its command must start it as an ACP server", openTime)
	}
	return err
}

func (s *session) setUp(ctx context.Context) error {
	// With no capabilities offered, the program reads, writes and runs commands by itself.
	greeting := sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: "tillgreen", Version: "1"}}
	hello, err := sdk.SendRequest[sdk.InitializeResponse](s.connection, ctx, sdk.AgentMethodInitialize, greeting)
	if err != nil {
		return err
	}
	if hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return agent.Faultf(agent.CannotStart, "it speaks version %d of ACP, and tillgreen version %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	opened, err := s.start(ctx, hello.AgentCapabilities)
	if refused, ok := errors.AsType[*sdk.RequestError](err); ok && refused.Code == authRequired && s.logIn(ctx) {
		opened, err = s.start(ctx, hello.AgentCapabilities)
	}
	if err != nil {
		return err
	}
	return s.configure(ctx, opened)
}

func (s *session) ask(ctx context.Context, method string, request any) (gjson.Result, error) {
	reply, err := sdk.SendRequest[json.RawMessage](s.connection, ctx, method, request)
	return gjson.ParseBytes(reply), err
}

func (s *session) logIn(ctx context.Context) bool {
	if s.program.authMethod == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, loginTime)
	defer cancel()
	_, err := s.ask(ctx, sdk.AgentMethodAuthenticate, map[string]string{"methodId": s.program.authMethod})
	return err == nil
}

// start returns the program's description of the session.
func (s *session) start(ctx context.Context, can sdk.AgentCapabilities) (opened gjson.Result, err error) {
	request := map[string]any{"cwd": s.turn.Dir, "mcpServers": []any{}}
	goOn := ""
	switch {
	case can.SessionCapabilities.Resume != nil:
		goOn = sdk.AgentMethodSessionResume
	case can.LoadSession:
		goOn = sdk.AgentMethodSessionLoad
	}
	method := sdk.AgentMethodSessionNew
	if s.turn.Resume != "" && goOn != "" {
		method = goOn
		request["sessionId"] = s.turn.Resume
	}
	if opened, err = s.ask(ctx, method, request); err != nil {
		return opened, err
	}
	s.id = sdk.SessionId(cmp.Or(opened.Get("sessionId").Str, s.turn.Resume))
	if goOn != "" {
		s.turn.Locked(func() { s.turn.ID = string(s.id) })
	}
	return opened, nil
}

// configure chooses what no flag has chosen.
func (s *session) configure(ctx context.Context, opened gjson.Result) (err error) {
	settings := s.turn.Settings
	if settings.Model != "" && s.program.modelFlag == "" {
		// Which efforts there are depends on the model.
		if opened, err = s.choose(ctx, opened, "model", "model", settings.Model); err != nil {
			return err
		}
	}
	if settings.Effort != "" && s.program.effortFlag == "" {
		if _, err = s.choose(ctx, opened, "thought_level", "effort", settings.Effort); err != nil {
			return err
		}
	}
	if s.turn.ReadOnly && s.program.readOnlyMode != "" {
		_, err = s.ask(ctx, sdk.AgentMethodSessionSetMode, map[string]any{"sessionId": s.id, "modeId": s.program.readOnlyMode})
	}
	return err
}

// choose sets the session's option of a category, and returns the options as they are then. key is our name for it.
func (s *session) choose(ctx context.Context, opened gjson.Result, category, key, value string) (gjson.Result, error) {
	option := opened.Get(`configOptions.#(category=="` + category + `")`)
	if !option.Exists() {
		return opened, agent.Faultf(agent.CannotStart, "it offers no choice of %s through ACP; remove the key %s, and choose in its own settings or in args", key, key)
	}
	var offered []string
	// Values may stand in groups.
	for _, each := range option.Get("options.@dig:value").Array() {
		if strings.EqualFold(each.Str, value) {
			return s.ask(ctx, sdk.AgentMethodSessionSetConfigOption, map[string]any{"sessionId": s.id, "configId": option.Get("id").Str, "value": each.Str})
		}
		offered = append(offered, each.Str)
	}
	return opened, agent.Faultf(agent.CannotStart, "it has no %s %q; it offers %s", key, value, words.List(offered, 20))
}
