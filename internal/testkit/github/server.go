// Package github plays GitHub on loopback, for the real gh and the real git.
//
// Both reach it as their proxy, so they see ordinary URLs. It forwards nothing.
package github

import (
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	// Host is an Enterprise server to gh.
	Host = "github.example.com"
	// PublicHost is one that gh treats like github.com, but without TLS.
	PublicHost = "github.localhost"

	// Token is a person's.
	Token = "dummy-person-token"
	// AppToken is like that of Actions: it has no user and no role.
	AppToken = "dummy-app-token"
)

// Repository is the settings of one. Its commits are in the server's Dir, as OWNER/REPO.git.
type Repository struct {
	// Parent is set for a fork. MovedTo is set for a name that a repository once had.
	Parent, MovedTo string
	// CheckedBy is "protection" or "ruleset" if one of those requires a check on every branch.
	CheckedBy                                 string
	ReadOnly, Archived, NoSquash, NoAutoMerge bool
}

// PullRequest is one that was opened.
type PullRequest struct {
	Repository, Head, Base string
	Title, Body            string
	// Subjects are those of the commits that the base lacked.
	Subjects []string
	Draft    bool
	// Merge is "now" or "auto", if a merge was asked for.
	Merge string
}

// Server is one GitHub.
type Server struct {
	Dir string

	git          string
	env          []string
	repositories map[string]Repository

	mutex  sync.Mutex
	pulls  []PullRequest
	others []string
	base   string // of the URLs in the answer to the present request

	topics   map[int]Topic
	requests int
	empty    string // the operation that gets no body
}

// Start starts a server that ends with the test.
func Start(tb testing.TB, repositories map[string]Repository) *Server {
	tb.Helper()
	git, err := exec.LookPath("git")
	if err != nil {
		tb.Fatal(err)
	}
	s := &Server{Dir: tb.TempDir(), git: git, repositories: repositories, topics: map[int]Topic{}}
	secure := httptest.NewTLSServer(http.HandlerFunc(s.serve))
	tb.Cleanup(secure.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			tunnel(w, r, secure.Listener.Addr().String())
		} else {
			s.serve(w, r)
		}
	}))
	tb.Cleanup(proxy.Close)
	authority := filepath.Join(s.Dir, "ca.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	if err := os.WriteFile(authority, certificate, 0o644); err != nil {
		tb.Fatal(err)
	}
	s.env = []string{
		"http_proxy=" + proxy.URL, "https_proxy=" + proxy.URL, "no_proxy=127.0.0.1", "SSL_CERT_FILE=" + authority, "GIT_SSL_CAINFO=" + authority,
		"GH_NO_UPDATE_NOTIFIER=1", "DO_NOT_TRACK=1",
	}
	return s
}

// Env leads gh and git here. It holds no login.
func (s *Server) Env() []string { return s.env }

// PullRequests returns those that were opened.
func (s *Server) PullRequests() []PullRequest {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.pulls)
}

// OtherHosts lists the hosts, besides ours, to which a token was sent.
func (s *Server) OtherHosts() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.others)
}

func tunnel(w http.ResponseWriter, r *http.Request, address string) {
	inner, err := new(net.Dialer).DialContext(r.Context(), "tcp", address)
	if err != nil {
		return
	}
	defer inner.Close()
	outer, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer outer.Close()
	// Either side may hang up at any time.
	_, _ = io.WriteString(outer, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(outer, inner)
		outer.Close()
	}()
	_, _ = io.Copy(inner, outer)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if _, password, ok := r.BasicAuth(); ok {
		token = password
	}
	host := strings.TrimPrefix(r.Host, "api.")
	s.base = "https://" + host + "/"
	if host != Host && host != PublicHost && token != "" {
		s.others = append(s.others, host)
	}
	known := token == Token || token == AppToken
	name, rest, isGit := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), ".git/")
	if !isGit {
		s.requests++
	}
	switch {
	case isGit:
		s.serveGit(w, r, name, rest, known)
	case !known:
		reply(w, http.StatusUnauthorized, object{"message": "Bad credentials"})
	case strings.HasSuffix(r.URL.Path, "/graphql"):
		s.serveGraphQL(w, r, token)
	case jobLogPath.MatchString(r.URL.Path):
		s.serveLog(w, r)
	default:
		s.serveREST(w, r)
	}
}

// find follows a move. The name is empty if there is no such repository.
func (s *Server) find(name string) (string, Repository) {
	found, ok := s.repositories[name]
	switch {
	case !ok:
		return "", found
	case found.MovedTo != "":
		return s.find(found.MovedTo)
	default:
		return name, found
	}
}

// serveGit lets anyone read.
func (s *Server) serveGit(w http.ResponseWriter, r *http.Request, name, rest string, known bool) {
	name, repository := s.find(name)
	pushing := strings.Contains(r.URL.String(), "git-receive-pack")
	switch {
	case name == "":
		http.NotFound(w, r)
	case pushing && !known:
		w.Header().Set("WWW-Authenticate", `Basic realm="GitHub"`)
		w.WriteHeader(http.StatusUnauthorized)
	case pushing && (repository.ReadOnly || repository.Archived):
		http.Error(w, "Permission to "+name+".git denied.", http.StatusForbidden)
	default:
		r.URL.Path = "/" + name + ".git/" + rest
		env := []string{"GIT_PROJECT_ROOT=" + s.Dir, "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1", "REMOTE_USER=me"}
		(&cgi.Handler{Path: s.git, Args: []string{"http-backend"}, Env: env}).ServeHTTP(w, r)
	}
}
