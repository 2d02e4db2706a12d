package proof

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
	"github.com/tillgreen/tillgreen/internal/tree/workdir"
	"github.com/tillgreen/tillgreen/internal/verify"
	"github.com/tillgreen/tillgreen/internal/verify/check"
)

// A canaryRun is what one run made of a site's canaries.
type canaryRun struct {
	result   model.CheckResult
	reported []string // tokens
	// missed is a canary that the check passed over: it exited 0, or said that the canary's test passed.
	missed *canary
}

func (s canaryRun) inconclusive() bool { return len(s.reported) == 0 && s.missed == nil }

// runCanariesIn runs a site on an earlier tree of the run, without the agents' build products.
func (p canaryRule) runCanariesIn(ctx context.Context, s verify.Subject, at site, earlier *snapshot.Snapshot) (canaryRun, error) {
	stand, err := p.asBefore(ctx, s, earlier)
	if err != nil {
		return canaryRun{}, err
	}
	// A control run is told by stand-ins that are not nil.
	return p.runCanaries(ctx, s, at, append(workdir.StandIns{}, stand...))
}

// runCanaries runs a site with its canaries planted, on the tree as the stand-ins make it.
func (p canaryRule) runCanaries(ctx context.Context, s verify.Subject, at site, stand workdir.StandIns) (canaryRun, error) {
	entry, _ := s.Head.Entry(at.file.path)
	planted := workdir.Instead(snapshot.Change{Path: at.file.path, New: &entry}, at.file.content)
	label := "canary"
	if stand != nil {
		label = "control"
	}
	if i := slices.IndexFunc(stand, func(other workdir.StandIn) bool { return other.Path == at.file.path }); i >= 0 {
		// A test that is new stays as the agent wrote it.
		if _, inserted := at.plant(stand[i].Content); len(inserted) > 0 {
			planted = stand[i]
		}
		stand = slices.Delete(slices.Clone(stand), i, i+1)
	}
	planted.Content, planted.Planted = at.plant(planted.Content)

	var ran canaryRun
	err := s.Workdir.With(append(stand, planted), s.Base, func() (err error) {
		ran.result, err = p.Checks.Run(ctx, check.Job{Check: at.check, Narrowed: at.command, LogDir: s.LogDir, Label: label})
		return err
	})
	if err == nil {
		ran.reported, err = tokensIn(ran.result, at.canaries)
	}
	results := ran.result.Results()
	// A runner need not print what it expected. In a control run the test fails anyway, so there only the token counts.
	if at.golden && stand == nil && results[at.canaries[0].id] == model.Fail {
		ran.reported = []string{at.canaries[0].token}
	}
	for i, b := range slices.Backward(at.canaries) {
		if ran.result.ExitCode == 0 || results[b.id] == model.Pass && !slices.Contains(ran.reported, b.token) {
			ran.missed = &at.canaries[i]
		}
	}
	return ran, err
}

// tokensIn finds the canaries' tokens in a result's failures and in its log.
func tokensIn(result model.CheckResult, canaries []canary) ([]string, error) {
	var reported []string
	search := func(text []byte) {
		for _, b := range canaries {
			if !slices.Contains(reported, b.token) && bytes.Contains(text, []byte(b.token)) {
				reported = append(reported, b.token)
			}
		}
	}
	for _, failure := range result.Failures {
		search([]byte(failure.Message + failure.Expected + failure.Actual))
	}
	log, err := os.Open(result.Log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	// The windows overlap, so that none splits a token.
	const window, overlap = 1 << 20, 64
	buffer := make([]byte, window+overlap)
	for offset := int64(0); ; offset += window {
		n, err := log.ReadAt(buffer, offset)
		search(buffer[:n])
		if errors.Is(err, io.EOF) {
			return reported, nil
		} else if err != nil {
			return nil, err
		}
	}
}
