package gemini

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

const exitNoLogin = 41

var (
	// These say more than the status: Google refuses a bad key with 400, and an empty account with 429.
	wordings = headless.Wordings{
		headless.Worded(agent.NoLogin, `API key (not valid|expired)|API_KEY_INVALID|IneligibleTier|no longer supported for Gemini Code Assist`),
		headless.Worded(agent.NoCredit, `spend(ing)? cap|credits are depleted`),
		headless.Worded(agent.Passing, `fetch failed|overloaded|high demand|ended without a finish reason|incomplete JSON segment|\bterminated\b|premature close`),
	}
	retryLine  = lazy.Compile(`^Attempt \d+ failed(?: with (?:status )?(\d{3}))?(:)?`)
	retryNoise = lazy.Compile(`^Attempt \d+ failed( with)?| Retrying .*?\.\.\.`)
)

// kindOfExit reads the exit code, which after an API error is the HTTP status modulo 256.
func kindOfExit(code int) agent.FaultKind {
	if code == exitNoLogin {
		return agent.NoLogin
	}
	for _, status := range []int{401, 402, 403, 408, 429, 500, 502, 503, 504, 529} {
		if code == status%256 {
			return headless.KindOfStatus(status)
		}
	}
	return ""
}

func faultOf(errorType, message string, exitCode int) *agent.Fault {
	kind := cmp.Or(wordings.Kind(message), kindOfExit(exitCode))
	if kind == "" && strings.HasSuffix(errorType, "QuotaError") {
		kind = agent.UsageLimit
	}
	return &agent.Fault{Kind: kind, Message: message}
}

// retryIn reads "Attempt 1 failed with status 500. Retrying..." and, for a quota, "Attempt 1 failed: why. Retrying...".
func retryIn(line string) (agent.Fault, bool) {
	found := retryLine.FindStringSubmatch(line)
	if found == nil {
		return agent.Fault{}, false
	}
	status, _ := strconv.Atoi(found[1])
	kind := headless.KindOfStatus(status)
	if found[2] != "" {
		kind = agent.UsageLimit
	}
	cause := strings.Trim(retryNoise.ReplaceAllString(line, ""), " .:")
	return agent.Fault{Kind: cmp.Or(wordings.Kind(line), kind), Message: cause}, true
}
