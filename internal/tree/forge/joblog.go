package forge

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/digest"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

const maxDigestBytes = 6000

// digestJob downloads the log of a job of GitHub Actions, and returns the failures in it.
func (c Client) digestJob(ctx context.Context, r repository, job int64) (string, error) {
	log, err := os.CreateTemp("", "tillgreen-job-")
	if err != nil {
		return "", err
	}
	defer os.Remove(log.Name())
	defer log.Close()
	args := []string{"api", "--hostname", r.host, fmt.Sprintf("repos/%s/actions/jobs/%d/logs", r.name, job)}
	// A new gh refuses a log with colours unless it has this flag, and an old one does not know the flag.
	err = c.gh(ctx, "", log, append(args, "--allow-escape-sequences")...)
	if err != nil && strings.Contains(err.Error(), "unknown flag") {
		err = c.gh(ctx, "", log, args...)
	}
	if err != nil && strings.Contains(err.Error(), "HTTP 410") {
		return "", errors.New("it has expired")
	}
	if err != nil {
		return "", err
	}
	return c.digestLog(log, path.Base(r.name))
}

func (c Client) digestLog(log *os.File, repositoryName string) (string, error) {
	size, err := log.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}
	if size == 0 {
		return "", errors.New("it is empty")
	}
	steps, err := findFailedSteps(io.NewSectionReader(log, 0, size))
	if err != nil {
		return "", err
	}
	if len(steps.spans) == 0 {
		steps.spans = []span{{0, size}}
	}
	var parts []io.Reader
	for _, step := range steps.spans {
		parts = append(parts, io.NewSectionReader(log, step.start, step.end-step.start))
	}
	options := digest.Options{Root: steps.checkout, Project: os.DirFS(c.Root), ExitCode: max(steps.exitCode, 1)}
	if options.Root == "" {
		options.Root = path.Join("/home/runner/work", repositoryName, repositoryName)
	}
	result, err := digest.Read(c.Keys.Reader(io.MultiReader(parts...)), options)
	result.Name = "The job"
	result.Command = c.Keys.Scrub(steps.command)
	return digest.Feedback(model.Checks{result}, digest.Limit{Bytes: maxDigestBytes}), err
}

// A span is a range of a log's bytes.
type span struct{ start, end int64 }

// failedSteps is the part of a job's log that matters. The set-up, the steps that passed and the clean-up would only mislead.
type failedSteps struct {
	spans []span
	// command is the first line of the first that failed, and exitCode that of the last.
	command  string
	exitCode int
	// checkout is the folder that actions/checkout has filled.
	checkout string
}

// The runner's own lines, each after its timestamp.
var (
	stepStarts = lazy.Compile(`^\S+ ##\[group\]Run (.*)`)
	headerEnds = lazy.Compile(`^\S+ ##\[endgroup\]`)
	stepFails  = lazy.Compile(`^\S+ ##\[error\](?:Process completed with exit code (\d+))?`)
	checksOut  = lazy.Compile(`^\S+ Working directory is '(.+)'`)
)

func findFailedSteps(log io.Reader) (failedSteps, error) {
	var found failedSteps
	var start, offset int64
	var command string
	inHeader := false
	// Of a line that is longer than its buffer, the reader gives one piece at a time.
	reader := bufio.NewReader(log)
	for {
		line, err := reader.ReadSlice('\n')
		offset += int64(len(line))
		switch {
		case found.checkout == "" && bytes.Contains(line, []byte("Working directory is")) && checksOut.Match(line):
			found.checkout = string(checksOut.FindSubmatch(line)[1])
		case !bytes.Contains(line, []byte("##[")):
		case stepStarts.Match(line):
			command = strings.TrimSpace(string(stepStarts.FindSubmatch(line)[1]))
			start = offset
			inHeader = true
		case inHeader && headerEnds.Match(line):
			start = offset
			inHeader = false
		case stepFails.Match(line):
			if len(found.spans) == 0 {
				found.command = command
			}
			found.spans = append(found.spans, span{start, offset})
			found.exitCode, _ = strconv.Atoi(string(stepFails.FindSubmatch(line)[1])) // An action's error has none.
			start = offset
		}
		if errors.Is(err, io.EOF) {
			return found, nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return found, err
		}
	}
}
