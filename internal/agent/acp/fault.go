package acp

import (
	"cmp"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/agent/headless"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// authRequired is the only code that the protocol has for a fault of the service. All others are told by their words.
const authRequired = -32000

var (
	// These say more than a status: Google refuses a bad key with 400, and others an empty account with 400 or 429.
	certain = headless.Wordings{
		headless.Worded(agent.NoLogin, `API key (not valid|expired|is missing)|(invalid|incorrect) (x-)?api[ -]key|authentication (failed|required)|not logged in`),
		headless.Worded(agent.NoCredit, `credit balance|spend(ing)? cap|credits are depleted|insufficient[ _](balance|credits|quota)|upgrade your plan|unpaid invoice`),
		headless.Worded(agent.CannotStart, `certificate`),
	}
	likely = headless.Wordings{
		headless.Worded(agent.NoLogin, `unauthori[sz]ed|unauthenticated`),
		headless.Worded(agent.UsageLimit, `too many requests|(rate|usage)[ _]?limit|limit (reached|exceeded)|quota|out of usage|resource_exhausted`),
		headless.Worded(agent.Passing, `overloaded|unavailable|timed out|timeout|fetch failed|ECONN|ENOTFOUND|(could not|cannot|unable to) connect|`+
			`retried \d+ times|without a finish reason|stream (ended|interrupted)|connection (lost|failed|stalled)`),
	}
	statusInText = lazy.Compile(`(?i)(?:^|error:? |HTTP |status(?: code)?:? )([45]\d\d)\b`)
)

func faultOfReply(refused *sdk.RequestError) *agent.Fault {
	data := gjson.ParseBytes(refused.Data)
	// The library answers so for a program that has closed its output.
	if strings.Contains(data.Get("error").Str, "peer disconnected") {
		return nil
	}
	detail := cmp.Or(data.Get("details").Str, data.Get("message").Str, data.Get("error").Str, data.Str)
	message := strings.TrimSuffix(refused.Message+": "+detail, ": ")
	message = strings.TrimPrefix(message, "Internal error: ")
	if refused.Code == authRequired {
		return &agent.Fault{Kind: agent.NoLogin, Message: message}
	}
	// opencode gives no status. But it retries whatever may pass, so the service has refused this for good.
	byName := map[string]agent.FaultKind{"ProviderAuthError": agent.NoLogin, "APIError": agent.CannotStart}[data.Get("errorName").Str]
	return &agent.Fault{Kind: cmp.Or(kindOf(message, refused.Code), byName), Message: message}
}

// kindOf reads a program's own error message. Its code may be an HTTP status.
func kindOf(message string, code int) agent.FaultKind {
	if found := statusInText.FindStringSubmatch(message); found != nil {
		code, _ = strconv.Atoi(found[1])
	}
	return cmp.Or(certain.Kind(message), headless.KindOfStatus(code), likely.Kind(message))
}
