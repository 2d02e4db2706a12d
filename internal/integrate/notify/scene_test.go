package notify_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

const (
	token = "T0ken9f8e7d6c5b4a3210"
	mend  = "echo good > value"
)

// A scene is a project whose check fails until its agent mends the file "value".
type scene struct {
	t              *testing.T
	dir            string
	env            []string
	cmd            *exec.Cmd
	stdout, stderr bytes.Buffer
}

func newScene(t *testing.T, settings string, env ...string) *scene {
	t.Helper()
	s := &scene{t: t, dir: filepath.Join(t.TempDir(), "店 shop"), env: append(testenv.New(t), env...)}
	s.env = append(s.env, "OUT="+filepath.Dir(s.dir))
	testenv.Write(t, s.dir, map[string]string{
		"value": "bad\n", "tillgreen.toml": "[[check]]\nname = 'value'\nrun = 'env > $OUT/check.env; grep -q good value'\n[notify]\n" + settings,
	})
	testenv.Sh(t, s.dir, s.env, "git init -q")
	return s
}

func (s *scene) start(args ...string) {
	s.cmd = exec.CommandContext(s.t.Context(), testenv.Binary(s.t), append(args, "--json")...)
	s.cmd.Dir, s.cmd.Env, s.cmd.Stdout, s.cmd.Stderr = s.dir, s.env, &s.stdout, &s.stderr
	if err := s.cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) finish(code int) gjson.Result {
	s.t.Helper()
	_ = s.cmd.Wait()
	if got := s.cmd.ProcessState.ExitCode(); got != code || !gjson.Valid(s.stdout.String()) {
		s.t.Fatalf("exit %d, want %d with JSON:\n%s%s", got, code, &s.stdout, &s.stderr)
	}
	lacks(s.t, s.stdout.String()+s.stderr.String(), token)
	return gjson.Parse(s.stdout.String())
}

func (s *scene) run(code int, agent string, args ...string) gjson.Result {
	s.t.Helper()
	s.start(append([]string{"run", "--agent-cmd", agent}, args...)...)
	return s.finish(code)
}

// read waits for a file beside the project.
func (s *scene) read(name string) string {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if text, err := os.ReadFile(filepath.Join(s.dir, "..", name)); err == nil {
			return string(text)
		}
	}
	s.t.Fatalf("%s never came", name)
	return ""
}

type request struct {
	*http.Request

	body gjson.Result
}

// serve answers every request alike, and returns its address and what it has got.
func serve(t *testing.T, status int, reply string) (string, chan request) {
	t.Helper()
	requests := make(chan request, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.Method != http.MethodPost || !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") || !gjson.ValidBytes(body) {
			t.Errorf("%s %v: %s", r.Method, r.Header, body)
		}
		requests <- request{r, gjson.ParseBytes(body)}
		if status == hang {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

const hang = 0

func only[T any](t *testing.T, got chan T) T {
	t.Helper()
	if len(got) != 1 {
		t.Fatalf("%d messages came, want 1", len(got))
	}
	return <-got
}

func fields(t *testing.T, got gjson.Result, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got.Get(path).String() != value {
			t.Errorf("%s is %s, want %q", path, got.Get(path).Raw, value)
		}
	}
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.3000s", part, text)
		}
	}
}
