//go:build e2e

package report_test

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

// chromium runs the browser once, and returns what it prints.
func chromium(t *testing.T, args ...string) string {
	t.Helper()
	var command strings.Builder
	command.WriteString("chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking " +
		"--disable-component-update --disable-sync --disable-dev-shm-usage --user-data-dir=" + shell.Quote(t.TempDir()))
	if os.Geteuid() == 0 {
		command.WriteString(" --no-sandbox") // It does not start as root without.
	}
	for _, arg := range args {
		command.WriteString(" " + shell.Quote(arg))
	}
	// Its socket goes below TMPDIR, and a test's own is too long a path for one.
	return testenv.Sh(t, t.TempDir(), testenv.New(t, testenv.Chromium), "unset TMPDIR; "+command.String())
}

// sight is what the browser made of a page.
type sight struct {
	Title, Text, Background string
	// Active counts the elements that run or load something.
	Active    int
	Overflows bool
	Bars      []float64 // the chart's, in pixels
	Fetched   []string
	// Prices and Weeks are the bars of `stats`, in pixels.
	Prices, Weeks []float64
	// Clipped is set if a table of figures has to be scrolled.
	Clipped bool
}

// The page runs no script, so a frame around it takes the measures.
const frame = `<!doctype html><iframe src="/page" width="%d" height="800" onload="
	const page = this.contentDocument, root = page.documentElement, all = selector => [...page.querySelectorAll(selector)];
	all('details').forEach(details => details.open = true);
	document.querySelector('output').textContent = JSON.stringify({
		Title: page.title, Text: page.body.innerText, Background: getComputedStyle(page.body).backgroundColor,
		Active: all('script, img, iframe, object, embed, link, form, [onerror], [onload]').length,
		Overflows: root.scrollWidth > root.clientWidth, Bars: all('.chart g rect').map(bar => bar.getBBox().height),
		Prices: all('#price i').map(bar => bar.offsetWidth), Weeks: all('.stack').map(bar => bar.offsetHeight),
		Clipped: all('.figures').some(table => table.offsetWidth > table.parentElement.clientWidth),
	})"></iframe><output></output>`

const dark = "--blink-settings=preferredColorScheme=0"

func look(t *testing.T, page string, width int, flags ...string) sight {
	t.Helper()
	var seen sight
	var lock sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		lock.Lock()
		defer lock.Unlock()
		w.Header().Set("Content-Type", "text/html")
		switch r.URL.Path {
		case "/":
			fmt.Fprintf(w, frame, width)
		case "/page":
			_, _ = io.Copy(w, strings.NewReader(page))
		case "/favicon.ico":
		default:
			seen.Fetched = append(seen.Fetched, r.URL.Path)
		}
	}))
	dom := chromium(t, append(flags, "--dump-dom", server.URL)...)
	server.Close()
	found := regexp.MustCompile(`<output>(.+)</output>`).FindStringSubmatch(dom)
	if found == nil {
		t.Fatalf("the frame took no measures:\n%s", dom)
	}
	if err := json.Unmarshal([]byte(html.UnescapeString(found[1])), &seen); err != nil {
		t.Fatal(err)
	}
	return seen
}
