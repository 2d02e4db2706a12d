package cursor

import (
	"fmt"
	"testing"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

func TestDenialsAreRestatedForACopy(t *testing.T) {
	original := t.TempDir()
	testenv.Write(t, original, map[string]string{".cursor/cli.json": `{"permissions": {"deny": ["Write(` + original + `/*.key)"]}}`})
	request := agent.Request{Dir: "/none/copy", Original: original}

	got := rulesForCopy(request, "deny", []any{"Read(" + original + "/secrets/**)", "Read(.env)", "Shell(rm)"})

	text := fmt.Sprint(got[0], " ", got[len(got)-2:])
	if want := "Write(" + original + "/**) [Read(/none/copy/secrets/**) Write(/none/copy/*.key)]"; text != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
