package report

import (
	"embed"
	"fmt"
	"html/template"
	"io"
	"path/filepath"

	"github.com/tillgreen/tillgreen/internal/lang/digest"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

//go:embed templates
var templates embed.FS

// The whole run's diff has this many lines, and the rounds share as many again.
const maxDiffLines = 1500

type page struct {
	story

	Project string
	Chart   chart
	Grid    []gridCheck
	Cards   []card
	Diff    *diff
}

// card is a round with its evidence.
type card struct {
	step

	Feedback string
	Patch    *diff
}

// HTML writes a run as one page that needs no network and runs no script.
func HTML(out io.Writer, r view.Report) error {
	s := tell(r)
	tidy := newTidier(r)
	p := page{
		story: s, Project: filepath.Base(r.Dir), Chart: newChart(s.Steps), Grid: newGrid(s),
		Diff: readDiff(filepath.Join(r.RunDir, "changes.diff"), r.End.Changes, maxDiffLines),
	}
	for _, step := range s.Steps {
		patch := filepath.Join(r.RunDir, fmt.Sprint("round-", step.N), "agent.diff")
		c := card{step: step, Patch: readDiff(patch, step.Changes, maxDiffLines/max(len(s.Steps)-1, 1))}
		if len(step.Violations) == 0 {
			c.Feedback = digest.Feedback(step.Open, digest.Limit{Bytes: r.Config.Checking.FeedbackBytes})
		}
		p.Cards = append(p.Cards, c)
	}
	parsed, err := template.New("").Funcs(template.FuncMap{
		"line": tidy.line, "text": tidy.block, "spaced": spaced, "totals": totals, "count": words.Count, "place": words.Place,
		"sign": sign, "add": func(a, b int) int { return a + b },
	}).ParseFS(templates, "templates/head.html", "templates/page.*", "templates/parts.html")
	if err != nil {
		return err
	}
	return parsed.ExecuteTemplate(out, "page.html", p)
}

// symbol shows a state by shape and name, so that nothing rests on colour.
type symbol struct{ Class, Glyph, Name string }

func sign(state any) symbol {
	switch fmt.Sprint(state) {
	case string(model.Pass), string(model.Green):
		return symbol{"pass", "✓", "pass"}
	case string(model.Fail), string(model.Stopped), string(model.Error):
		return symbol{"fail", "✕", "fail"}
	case string(model.Paused), string(model.Blocked), string(model.Interrupted):
		return symbol{"back", "!", "needs a person"}
	case string(model.Running):
		return symbol{"live", "…", "running"}
	case "back":
		return symbol{"back", "↩", "taken back"}
	case string(model.Skip):
		return symbol{"skip", "s", "skipped"}
	default:
		return symbol{"none", "–", "not run"}
	}
}
