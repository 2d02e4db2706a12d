package all

import (
	"slices"
	"strings"
)

// homes gives the domains that may get a well-known key, by the start of its variable's name. The longest match counts.
var homes = map[string][]string{
	"ANTHROPIC_": {"anthropic.com"}, "CLAUDE_": {"anthropic.com"},
	"ANTHROPIC_FOUNDRY_": {"services.ai.azure.com"},
	"OPENAI_":            {"openai.com"}, "CODEX_": {"openai.com"},
	"AZURE_":      {"openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com"},
	"GEMINI_":     {"generativelanguage.googleapis.com"},
	"GOOGLE_":     {"generativelanguage.googleapis.com", "aiplatform.googleapis.com"},
	"CEREBRAS_":   {"cerebras.ai"},
	"COHERE_":     {"cohere.ai", "cohere.com"},
	"DASHSCOPE_":  {"dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com", "dashscope-us.aliyuncs.com"},
	"DEEPSEEK_":   {"deepseek.com"},
	"FIREWORKS_":  {"fireworks.ai"},
	"GROQ_":       {"groq.com"},
	"MINIMAX_":    {"minimax.io", "minimaxi.com"},
	"MISTRAL_":    {"mistral.ai"},
	"MOONSHOT_":   {"moonshot.ai", "moonshot.cn"},
	"OPENROUTER_": {"openrouter.ai"},
	"PERPLEXITY_": {"perplexity.ai"},
	"STEPFUN_":    {"stepfun.com", "stepfun.ai"},
	"STEP_":       {"stepfun.com", "stepfun.ai"},
	"TOGETHER_":   {"together.xyz", "together.ai"},
	"XAI_":        {"x.ai"},
	"ZAI_":        {"z.ai"},
	"ZHIPUAI_":    {"bigmodel.cn", "z.ai"},
	"GH_":         {"models.github.ai"},
	"GITHUB_":     {"models.github.ai"},
	"HF_":         {"router.huggingface.co", "endpoints.huggingface.cloud"},
}

// commonKeyNames are no model keys, so checks get them. They are in so many environments that a project could guess them.
var commonKeyNames = []string{
	"GH_TOKEN", "GITHUB_TOKEN", "GITLAB_TOKEN", "CI_JOB_TOKEN", "HF_TOKEN", "NPM_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN",
}

// UsualKey reports whether a variable holds a key that people have for some well-known service.
func UsualKey(variable string) bool {
	return slices.Contains(KeyNames(), variable) || slices.Contains(commonKeyNames, variable)
}

// IssuedBy reports whether a host belongs to the service that a usual key is for.
func IssuedBy(variable, host string) bool {
	prefix := ""
	for candidate := range homes {
		if strings.HasPrefix(variable, candidate) && len(candidate) > len(prefix) {
			prefix = candidate
		}
	}
	return slices.ContainsFunc(homes[prefix], func(domain string) bool { return strings.HasSuffix("."+host, "."+domain) })
}

// harmlessFlags choose neither a host nor a permission, in any of the agent programs. Each has the number of values that it takes.
var harmlessFlags = map[string]int{
	"--model": 1, "--fallback-model": 1, "--effort": 1, "--variant": 1, "--max-turns": 1, "--max-budget-usd": 1,
	"--append-system-prompt": 1, "--disallowedTools": 1, "--disallowed-tools": 1,
	"--verbose": 0, "--debug": 0, "--print-logs": 0, "--no-session-persistence": 0, "--ephemeral": 0, "--strict-mcp-config": 0,
}

// harmlessSettings are the starts of such settings for Codex's -c.
var harmlessSettings = []string{"model=", "model_reasoning_", "model_verbosity=", "model_context_window="}

// UntrustedArg returns the first argument that a project may not give to a kind of agent, or "".
// The programs have many flags that redirect a key or lift a restriction, and gain more, so this knows only the harmless ones.
func UntrustedArg(kind string, args []string) string {
	// These get no key and no settings of the user's from their arguments.
	if kind == "local" || kind == "command" || kind == "acp" {
		return ""
	}
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		values, harmless := harmlessFlags[flag]
		if flag == "-c" || flag == "--config" {
			if !joined && i+1 < len(args) {
				value = args[i+1]
			}
			values = 1
			harmless = kind == "codex" && slices.ContainsFunc(harmlessSettings, func(start string) bool { return strings.HasPrefix(value, start) })
		}
		if !harmless {
			return args[i]
		}
		if !joined {
			i += values
		}
		// Some parsers would take a value that starts with a dash for the next flag.
		if i < len(args) && !joined && values > 0 && strings.HasPrefix(args[i], "-") {
			return args[i]
		}
	}
	return ""
}
