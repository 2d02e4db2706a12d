package builtin

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

const (
	// UsualSilence suits a hosted model. It streams its thinking or sends keep-alives, or else answers sooner.
	UsualSilence   = 3 * time.Minute
	longestSilence = time.Hour
	maxErrorBytes  = 64 << 10
)

var errSilence = errors.New("the server fell silent")

// Client posts JSON to a model's server, and reads the streamed reply. It serves one agent for a whole run.
type Client struct {
	Endpoint Endpoint
	// Header holds the protocol's headers, with the key. The Endpoint's custom headers replace them.
	Header http.Header
	// URLHint says how a base URL of this protocol ends.
	URLHint string
	// Silence is how long the server may send nothing. It doubles whenever it runs out, in case the model is that slow.
	Silence time.Duration
	// Answered is set once the server has answered as an API does. Until then, its address may be a mistake.
	Answered bool
}

// HTTPClient returns a client that follows no redirect, as that could carry a key to another host.
func HTTPClient() *http.Client {
	return &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// Post makes one request, and hands the events of the answer to reply. The error is nil if the reply is whole.
// Otherwise it is a *RefusalError or an *agent.Fault.
func (c *Client) Post(ctx context.Context, path string, body Object, reply Reply) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := proc.AfterFunc(c.Silence, func() { cancel(errSilence) })
	defer timer.Stop()

	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	request, err := c.request(httptrace.WithClientTrace(ctx, trace), path, body)
	if err != nil {
		return agent.Faultf(agent.CannotStart, "cannot make a request for %s: %v", c.Endpoint.Host(), err)
	}
	response, err := HTTPClient().Do(request)
	if err == nil {
		defer response.Body.Close()
		err = c.read(response, timedReader{response.Body, timer, c.Silence}, reply)
	} else {
		err = c.unreachable(err, connected.Load())
	}
	if err != nil && errors.Is(context.Cause(ctx), errSilence) {
		return c.stallError()
	}
	return err
}

func (c *Client) request(ctx context.Context, path string, body Object) (*http.Request, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil {
		return nil, err
	}
	base, err := url.Parse(c.Endpoint.URL)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	// A query, such as Azure's api-version, stays behind the path.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, base.JoinPath(path).String(), &encoded)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Header.Set("User-Agent", "tillgreen")
	maps.Copy(request.Header, c.Header)
	maps.Copy(request.Header, c.Endpoint.CustomHeader)
	return request, nil
}

func (c *Client) read(response *http.Response, body io.Reader, reply Reply) error {
	switch {
	case response.StatusCode >= http.StatusBadRequest:
		c.Answered = true
		// The status says enough if the body breaks off.
		text, _ := io.ReadAll(io.LimitReader(body, maxErrorBytes))
		return c.refusal(response, string(text))
	case response.StatusCode >= http.StatusMultipleChoices:
		target, _, _ := strings.Cut(response.Header.Get("Location"), "?")
		return agent.Faultf(agent.CannotStart, "%s redirects to %.200q, which is not followed, as the key would go along; correct the base URL",
			c.Endpoint.Host(), target)
	default:
		return c.readReply(response, body, reply)
	}
}

// unreachable classifies a request that got no HTTP response.
func (c *Client) unreachable(err error, connected bool) error {
	// The outer error repeats the URL, whose query may hold a key.
	if outer, ok := errors.AsType[*url.Error](err); ok {
		err = outer.Err
	}
	host := c.Endpoint.Host()
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return agent.Faultf(agent.CannotStart,
			"the certificate of %s is not accepted (%v); correct the base URL, or add its issuer to those that this machine trusts", host, err)
	}
	// net/http has no types for a server that speaks another protocol, or that wants a certificate from the client.
	wrongServer := errors.Is(err, http.ErrSchemeMismatch) || strings.Contains(err.Error(), "malformed HTTP") || strings.Contains(err.Error(), "remote error: tls")
	if c.Answered || connected && !wrongServer {
		return agent.Faultf(agent.Passing, "no reply from %s: %v", host, err)
	}
	fault := agent.Faultf(agent.CannotStart, "cannot reach %s (%v); check the base URL and the network", host, err)
	// A server may be starting, or the network coming back.
	if !wrongServer {
		fault.Kind = agent.Passing
		fault.Unreached = true
	}
	return fault
}

func (c *Client) stallError() error {
	fault := agent.Faultf(agent.Passing, "%s sent nothing for %s", c.Endpoint.Host(), config.Duration(c.Silence))
	c.Silence = min(2*c.Silence, longestSilence)
	return fault
}

// timedReader starts its timer anew at every byte, so a keep-alive counts.
type timedReader struct {
	io.Reader
	timer *proc.Timer
	limit time.Duration
}

func (r timedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if n > 0 {
		r.timer.Reset(r.limit)
	}
	return n, err
}
