package builtin

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/proc"
)

// Endpoint is a server, and the key that is meant for it, if any.
type Endpoint struct{ URL, KeyName, Key string }

// Vendor says where an API is, and which variable moves it.
type Vendor struct{ OfficialURL, URLName string }

// UsualURL is where an agent without a base_url goes.
func (v Vendor) UsualURL(env []string) string {
	return cmp.Or(proc.Getenv(env, v.URLName), v.OfficialURL)
}

// Official reports whether a base URL is the vendor's own.
func (v Vendor) Official(address string) bool { return agent.SameEndpoint(address, v.OfficialURL) }

// Endpoint chooses the server and its key. The key in usualKeyName goes to the usual URL alone.
func (v Vendor) Endpoint(settings config.Agent, env []string, usualKeyName string) (Endpoint, error) {
	usual := v.UsualURL(env)
	e := Endpoint{URL: cmp.Or(settings.BaseURL, usual), KeyName: settings.KeyEnv}
	if e.KeyName == "" && agent.SameEndpoint(e.URL, usual) {
		e.KeyName = usualKeyName
	}
	if e.KeyName != "" {
		e.Key = proc.Getenv(env, e.KeyName)
	}
	if err := agent.CheckBaseURL(e.URL); err != nil {
		return e, agent.Faultf(agent.CannotStart, "%v; correct %s", err, v.URLName)
	}
	// A server of one's own may need no key.
	if e.Key == "" && (v.Official(e.URL) || settings.KeyEnv != "") {
		return e, agent.Faultf(agent.NoLogin, "there is no key for %s; %s", e.Host(), e.advice())
	}
	return e, nil
}

// Host names the server without the password that a URL may hold.
func (e Endpoint) Host() string {
	parsed, err := url.Parse(e.URL)
	if err != nil {
		return "the server"
	}
	return parsed.Host
}

func (e Endpoint) loopback() bool {
	parsed, err := url.Parse(e.URL)
	return err == nil && (parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback())
}

func (e Endpoint) advice() string {
	switch {
	case e.KeyName == "":
		return "name the variable that holds this endpoint's key in the agent's key_env"
	case e.Key == "":
		return "set " + e.KeyName
	default:
		return "check the key in " + e.KeyName
	}
}

// Diagnose says who will be billed. The error is the one, if any, that came with the endpoint.
func (e Endpoint) Diagnose(err error) agent.Diagnosis {
	if err != nil {
		what, fix, _ := strings.Cut(err.Error(), "; ")
		return agent.Diagnosis{Present: e.Key != "", Problems: []agent.Problem{{What: what, Fix: cmp.Or(fix, "correct it")}}}
	}
	if e.Key == "" {
		return agent.Diagnosis{Present: true, Login: "no key, at " + e.Host()}
	}
	diagnosis := agent.Diagnosis{Present: true, Login: fmt.Sprintf("the key in %s, at %s", e.KeyName, e.Host())}
	if strings.HasPrefix(e.URL, "http://") && !e.loopback() {
		diagnosis.Problems = []agent.Problem{{What: "the key goes to " + e.Host() + " unencrypted", Fix: "use an https:// base URL", Warning: true}}
	}
	return diagnosis
}
