package digest

import (
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// denoTools reads Deno's type errors and `deno fmt --check`. `deno lint` prints as rustc does.
type denoTools struct {
	*recorder

	typeError   *denoError
	unformatted *model.Failure
	diff        block
}

var (
	denoTypeError = lazy.Compile(`^(?:error: )?TS\d+ \[ERROR\]: `)
	denoDiffFile  = lazy.Compile(`^from (\S.*\.\w+):$`)
	denoDiffLine  = lazy.Compile(`^ *(\d*) \| ([-+].*)`)
)

func (d *denoTools) line(line string) bool {
	if m := matchIf(d.unformatted != nil, denoDiffLine, line); m != nil {
		if d.unformatted.Line == 0 {
			d.unformatted.Line = number(m[1])
		}
		d.diff.add(m[2])
		return true
	}
	starts := strings.Contains(line, " [ERROR]: ") && denoTypeError.MatchString(line)
	if d.typeError != nil && line != "" && !starts {
		d.typeError.line(d.findings, line)
		return true
	}
	if d.unformatted != nil && strings.Trim(line, " .") == "" {
		return true
	}
	d.end()
	if starts {
		d.typeError = &denoError{held: strings.TrimPrefix(line, "error: ")}
		return true
	}
	if m := matchIf(strings.HasPrefix(line, "from "), denoDiffFile, line); m != nil {
		d.unformatted = &model.Failure{Kind: model.LintFailure, File: d.file(m[1])}
	}
	return false
}

func (d *denoTools) end() {
	if d.typeError != nil {
		d.fail(d.typeError.placed(model.Failure{Kind: model.BuildFailure}))
		d.typeError = nil
	}
	if d.unformatted == nil {
		return
	}
	if !d.diff.empty() {
		d.unformatted.Message = unformatted + "\n" + d.diff.String()
		d.fail(*d.unformatted)
	}
	d.unformatted = nil
	d.diff = block{}
}
