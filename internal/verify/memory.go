package verify

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/disk"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// The results of so many trees are kept, for so long. Tools and services change without a trace in the tree.
const (
	rememberedTrees = 16
	rememberedFor   = 24 * time.Hour
)

// Memory keeps the checks' results by tree, command and environment. They stand in for a baseline, and never for the run that makes a green.
// It only saves time, so what cannot be read or written is passed over.
type Memory struct {
	Dir string
	// Setting is all that the checks depend on beside the tree and their commands, such as the environment.
	Setting string
}

// A recollection is the results of one tree, by check.
type recollection struct {
	// Batch may use the failures too. For any other work, an old failure could hide a new one.
	Batch   string
	Results map[string]model.CheckResult
}

func (m *Memory) read(name string) (found recollection) {
	if info, err := os.Stat(name); err != nil || time.Since(info.ModTime()) > rememberedFor {
		return found
	}
	text, _ := os.ReadFile(name)
	if json.Unmarshal(text, &found) != nil {
		return recollection{}
	}
	return found
}

func (m *Memory) write(name string, kept recollection) {
	text, err := json.Marshal(kept)
	if err != nil || os.MkdirAll(m.Dir, 0o700) != nil || disk.Replace(name, text, 0o600) != nil {
		return
	}
	entries, _ := os.ReadDir(m.Dir)
	written := map[string]time.Time{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			written[entry.Name()] = info.ModTime()
		}
	}
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return written[b.Name()].Compare(written[a.Name()]) })
	for _, old := range entries[min(len(entries), rememberedTrees):] {
		_ = os.Remove(filepath.Join(m.Dir, old.Name()))
	}
}

// Forget drops all results, once one has proved to be out of date.
func (m *Memory) Forget() { _ = os.RemoveAll(m.Dir) }

// remembering is the part of a judgement that uses the memory.
type remembering struct{ *judgement }

// file names the results of the tree. Ignored files count, such as installed packages, but for those that every run of the checks writes anew.
func (r remembering) file() string {
	incidental := func(file string) bool {
		kind := r.Project.IgnoredKind(file)
		return kind == toolchain.Cache || kind == toolchain.Bytecode || kind == toolchain.Output && toolchain.InBuildFolder(file)
	}
	installed := func(file string) bool { return r.Project.IgnoredKind(file) == toolchain.Installed }
	tree := r.subject.Head
	ignored := r.subject.Workdir.Store.Watch(tree, incidental, installed)
	return filepath.Join(r.Memory.Dir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(tree.Sum(incidental)+ignored.Sum(incidental)+r.Memory.Setting))))
}

// key is the same for a check in every copy.
func (r remembering) key(configured config.Check) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(r.Checks.ForRecord(fmt.Sprintf("%#v", configured.Identity())))))
}

// recall returns the remembered results of a baseline, unless they could end the work as green.
func (r remembering) recall() (results model.Checks) {
	// Outside a batch only passes are remembered, and without a task those would be the verdict. So the look at the tree is spared.
	useless := !r.subject.HasTask && r.subject.Goal.Batch == ""
	if r.Memory == nil || !r.options.Recall || useless {
		return nil
	}
	found := r.Memory.read(r.file())
	for _, configured := range r.Config.Visible() {
		result := found.Results[r.key(configured)]
		usable := result.Status == model.Pass || result.Status == model.Fail && found.Batch == r.subject.Goal.Batch && configured.Fix == ""
		log := filepath.Join(r.subject.LogDir, path.Base(result.Log))
		if usable && copyLog(result.Log, log) == nil {
			result.Log = log
			result.Remembered = true
			results = append(results, result)
		}
	}
	if !r.subject.HasTask && len(r.subject.Open(results)) == 0 {
		return nil
	}
	return results
}

func copyLog(from, to string) error {
	source, err := os.Open(from)
	if err != nil || from == to {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer target.Close()
	_, err = io.Copy(target, source)
	return err
}

// keep stores the results of a tree that further work may start from.
func (r remembering) keep() {
	batch := r.subject.Goal.Batch
	// A baseline also has to learn which files the checks write. What an agent has installed stays in its copy.
	writes := len(r.subject.Workdir.Outputs)+len(r.subject.During)+len(r.putBack) > 0
	installed := slices.ContainsFunc(r.subject.History.Products, func(t snapshot.Touch) bool { return r.Project.IgnoredKind(t.Path) == toolchain.Installed })
	if r.Memory == nil || writes || installed || len(r.verdict.Flaky) > 0 || !r.passing() && (!r.subject.Initial || batch == "") {
		return
	}
	kept := recollection{Batch: batch, Results: map[string]model.CheckResult{}}
	for _, configured := range r.Config.Visible() {
		result := r.verdict.Results.Named(configured.Name)
		// To store it again would make it last for ever.
		if result.Remembered {
			return
		}
		if result.Status == model.Pass || result.Status == model.Fail && batch != "" && result.Outside == nil && !result.CutShort {
			kept.Results[r.key(configured)] = result
		}
	}
	r.Memory.write(r.file(), kept)
}
