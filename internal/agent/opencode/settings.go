package opencode

import (
	"encoding/json"
	"fmt"

	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

// contentVariable holds settings that the CLI lays over those in its files.
const contentVariable = "OPENCODE_CONFIG_CONTENT"

type object = map[string]any

func storedKeys(env []string) []string {
	var settings struct {
		Provider map[string]struct{ Options struct{ APIKey string } }
	}
	_ = headless.ParseSettings([]byte(proc.Getenv(env, contentVariable)), &settings) // A turn reports settings that cannot be read.
	var keys []string
	for _, provider := range settings.Provider {
		keys = append(keys, provider.Options.APIKey)
	}
	return keys
}

// mergedSettings adds ours to what the user has in contentVariable.
func mergedSettings(turn *headless.Turn) (string, error) {
	added := object{
		// An agent's rules come after the user's, where those at the top level would replace them.
		"agent": object{ours: object{"mode": "primary", "permission": permit(turn.Request)}},
		// Otherwise a question that nobody can answer ends the turn.
		"experimental": object{"continue_loop_on_deny": true},
		// Every round is saved already.
		"snapshot": false,
	}
	if files := instructionsForCopy(turn.Request); len(files) > 0 {
		var theirs struct{ Instructions []string }
		_ = headless.ParseSettings([]byte(proc.Getenv(turn.Env, contentVariable)), &theirs) // The merge reports a broken one.
		added["instructions"] = append(theirs.Instructions, files...)
	}
	if settings := turn.Settings; settings.BaseURL != "" || settings.KeyEnv != "" {
		options := object{"apiKey": "{env:" + headless.KeyVariable + "}"}
		provider := object{"options": options}
		if settings.BaseURL != "" {
			model := object{}
			if settings.Effort != "" {
				model["variants"] = object{settings.Effort: object{"reasoningEffort": settings.Effort}}
			}
			options["baseURL"] = settings.BaseURL
			provider["npm"] = "@ai-sdk/openai-compatible"
			provider["models"] = object{settings.Model: model}
		}
		added["provider"] = object{providerOf(settings): provider}
	}
	merged, err := merge(json.RawMessage(proc.Getenv(turn.Env, contentVariable)), added)
	if err != nil {
		return "", fmt.Errorf("%s cannot be read: %w", contentVariable, err)
	}
	return string(merged), nil
}

// merge keeps as they are the values that it adds nothing to, since in permissions the order of keys matters.
func merge(theirs json.RawMessage, added any) (json.RawMessage, error) {
	fields, isObject := added.(object)
	if !isObject || len(theirs) == 0 || string(theirs) == "null" {
		return json.Marshal(added)
	}
	merged := map[string]json.RawMessage{}
	err := headless.ParseSettings(theirs, &merged)
	for key, value := range fields {
		if err == nil {
			merged[key], err = merge(merged[key], value)
		}
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(merged)
}
