// Package all is the one list of adapters.
package all

import (
	"slices"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/acp"
	"github.com/tillgreen/tillgreen/internal/agent/anthropic"
	"github.com/tillgreen/tillgreen/internal/agent/claude"
	"github.com/tillgreen/tillgreen/internal/agent/codex"
	"github.com/tillgreen/tillgreen/internal/agent/command"
	"github.com/tillgreen/tillgreen/internal/agent/gemini"
	"github.com/tillgreen/tillgreen/internal/agent/local"
	"github.com/tillgreen/tillgreen/internal/agent/openai"
	"github.com/tillgreen/tillgreen/internal/agent/opencode"
)

// Kinds lists the adapters in the order in which a default is looked for.
func Kinds() []agent.Kind {
	first := []agent.Kind{claude.Kind(), codex.Kind(), acp.Cursor(), gemini.Kind(), opencode.Kind(), anthropic.Kind(), openai.Kind()}
	// These come after a key in the environment, since other programs have some of their names.
	return slices.Concat(first, acp.Known(), []agent.Kind{local.Kind(), acp.Kind(), command.Kind()})
}

// otherKeyNames belong to vendors without an adapter. opencode or a command agent may use any of them.
var otherKeyNames = []string{
	"AZURE_API_KEY", "AZURE_OPENAI_API_KEY", "CEREBRAS_API_KEY", "COHERE_API_KEY", "DASHSCOPE_API_KEY", "DEEPSEEK_API_KEY",
	"FIREWORKS_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GROQ_API_KEY", "MINIMAX_API_KEY", "MISTRAL_API_KEY",
	"MOONSHOT_API_KEY", "OPENROUTER_API_KEY", "PERPLEXITY_API_KEY", "STEPFUN_API_KEY", "STEP_API_KEY",
	"TOGETHER_API_KEY", "XAI_API_KEY", "ZAI_API_KEY", "ZHIPUAI_API_KEY",
}

// KeyNames lists the well-known variables that hold a model's key. A named agent's key_env comes on top.
func KeyNames() []string {
	names := slices.Clone(otherKeyNames)
	for _, kind := range Kinds() {
		names = append(names, kind.KeyNames...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
