package app

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/digest"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/verify/check"
)

// Log is the output of a command that tillgreen did not run.
type Log struct {
	File     string // "-" is Options.Stdin
	Root     string
	ExitCode int
	// ExitKnown is false if no exit code was given.
	ExitKnown bool
}

// Digest reads a log, and returns its result and the feedback that an agent would get.
func Digest(ctx context.Context, o Options, log Log) (model.CheckResult, string, error) {
	dir, err := ProjectDir(o.Dir)
	if err != nil {
		return model.CheckResult{}, "", err
	}
	loaded, err := config.Load(config.Sources{Dir: dir, UserDir: userConfigDir(o.Env), File: o.ConfigFile})
	if err != nil {
		return model.CheckResult{}, "", model.Because(model.BadConfig, err)
	}
	if err := applySets(loaded, o.Sets); err != nil {
		return model.CheckResult{}, "", model.Because(model.BadUsage, err)
	}
	in := o.Stdin
	if log.File != "-" {
		file, err := os.Open(config.Within(dir, log.File))
		if err != nil {
			return model.CheckResult{}, "", model.Because(model.BadUsage, err)
		}
		defer file.Close()
		defer context.AfterFunc(ctx, func() { _ = file.Close() })()
		in = file
	}
	root := config.Within(dir, log.Root)
	keys := keysOf(loaded.Config, o.Env, secretsIn(ctx, dir, o.Env))
	result, err := digest.Read(keys.Reader(in), digest.Options{Root: filepath.Clean(root), Project: os.DirFS(root), ExitCode: log.ExitCode, ExitUnknown: !log.ExitKnown})
	if err != nil && ctx.Err() != nil {
		return result, "", context.Cause(ctx)
	}
	if err != nil {
		return result, "", model.Because(model.BadUsage, fmt.Errorf("cannot read the log: %w", err))
	}
	result.Mask(keys.Scrub)

	// The whole list is written only if the feedback has to point to it.
	limit := digest.Limit{Bytes: loaded.Checking.FeedbackBytes, WholeList: filepath.Join(os.TempDir(), "tillgreen-failures-"+strings.ToLower(rand.Text()[:8])+".txt")}
	feedback := digest.Feedback(model.Checks{result}, limit)
	if strings.Contains(feedback, limit.WholeList) {
		err = check.SaveFailures(limit.WholeList, model.Checks{result}, func(text string) string { return text })
	}
	if log.File != "-" {
		result.Log = log.File
	}
	return result, feedback, err
}
