// Package anthropic connects the built-in agent to the Anthropic Messages API, and to servers that speak it.
package anthropic

import (
	"cmp"
	"context"
	"errors"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/builtin"
	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/proc"
)

const (
	apiKey    = "ANTHROPIC_API_KEY"
	authToken = "ANTHROPIC_AUTH_TOKEN"
)

var vendor = builtin.Vendor{OfficialURL: "https://api.anthropic.com", URLName: "ANTHROPIC_BASE_URL"}

// aliases let one ladder, such as haiku then opus, serve the CLI and the API alike.
var aliases = map[string]string{
	"":       sdk.ModelClaudeSonnet5_5,
	"sonnet": sdk.ModelClaudeSonnet5_5,
	"haiku":  sdk.ModelClaudeHaiku5_5,
	"opus":   sdk.ModelClaudeOpus5_5,
}

// Kind describes the adapter. The API reports no price, so neither does it.
func Kind() agent.Kind {
	return agent.Kind{
		Name: "anthropic", New: newAPI, Setup: "use the built-in agent: set " + apiKey, KeyNames: []string{apiKey, authToken},
		Diagnose: diagnose,
		Found:    func(env []string) bool { return proc.Getenv(env, apiKey) != "" || proc.Getenv(env, authToken) != "" },
	}
}

type api struct {
	settings config.Agent
	builtin  *builtin.Agent
}

func newAPI(settings config.Agent) (agent.Agent, error) {
	if len(settings.Args) > 0 {
		return nil, errors.New("an agent of kind anthropic starts no program, and takes no args: remove the key")
	}
	return api{settings, builtin.New(settings)}, agent.CheckBaseURL(settings.BaseURL)
}

func (a api) Turn(ctx context.Context, request agent.Request) (agent.Reply, error) {
	endpoint, err := findEndpoint(a.settings, request.Env)
	if err != nil {
		return agent.Reply{}, err
	}
	name := cmp.Or(a.settings.Model, proc.Getenv(request.Env, "ANTHROPIC_MODEL"))
	return a.builtin.Turn(ctx, model{
		messages: sdk.NewMessageService(options(endpoint)...), name: cmp.Or(aliases[name], name),
		settings: a.settings, endpoint: endpoint,
	}, request)
}

func diagnose(_ context.Context, settings config.Agent, env []string) agent.Diagnosis {
	endpoint, err := findEndpoint(settings, env)
	diagnosis := endpoint.Diagnose(err)
	if settings.KeyEnv == "" && endpoint.Key != "" && proc.Getenv(env, apiKey) != "" && proc.Getenv(env, authToken) != "" {
		diagnosis.Problems = append(diagnosis.Problems, agent.Problem{
			What: "both " + apiKey + " and " + authToken + " are set", Fix: "unset one, or name the right one in the agent's key_env", Warning: true,
		})
	}
	return diagnosis
}

func findEndpoint(settings config.Agent, env []string) (builtin.Endpoint, error) {
	// Of the two, a gateway's is the token, and Anthropic's is the key.
	if proc.Getenv(env, authToken) != "" && (!vendor.Official(vendor.UsualURL(env)) || proc.Getenv(env, apiKey) == "") {
		return vendor.Endpoint(settings, env, authToken)
	}
	return vendor.Endpoint(settings, env, apiKey)
}

// options leave out the SDK's defaults, which read the process's environment and a profile on disk.
func options(e builtin.Endpoint) []option.RequestOption {
	options := []option.RequestOption{
		option.WithBaseURL(e.URL), option.WithMaxRetries(0), option.WithoutOpenTelemetry(), option.WithHTTPClient(builtin.HTTPClient()),
	}
	switch {
	case e.Key == "":
		return options
	case e.KeyName == authToken:
		return append(options, option.WithAuthToken(e.Key))
	case vendor.Official(e.URL):
		return append(options, option.WithAPIKey(e.Key))
	default:
		// The SDK sends a key as a bearer token, and some servers know only the older header.
		return append(options, option.WithAPIKey(e.Key), option.WithHeader("X-Api-Key", e.Key))
	}
}
