package workspace

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/git"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/tree/snapshot"
)

// An indexed file is "mode id", as git has it. The zero value is an absent file.
type indexed struct{ mode, id string }

const gitlink = "160000"

// Edit is what was done to some files between two snapshots.
type Edit struct {
	Store   *snapshot.Store
	Changes snapshot.Changes
	// Replace stages the new side whole, whatever the index holds.
	Replace bool
}

// EntangledError names the files in which a change cannot be told apart from work that is not committed.
type EntangledError []string

func (e EntangledError) Error() string {
	return "the changes to " + words.List(e, 5) + " cannot be committed alone, since they build on uncommitted work or lie in a submodule"
}

// stage makes an edit in the index that program uses, and leaves out whatever else the files hold. It stages all of it or nothing.
func (r Repo) stage(ctx context.Context, program git.Git, edit Edit) error {
	listing, err := program.Output(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	index := map[string]indexed{}
	for _, line := range git.Fields(listing) {
		facts, file, _ := strings.Cut(line, "\t")
		fields := strings.Fields(facts)
		index[file] = indexed{fields[0], fields[1]}
	}
	updates := map[string]indexed{}
	entangled := EntangledError{}
	for _, change := range edit.Changes {
		file := path.Join(r.tree.Project(), change.Path)
		s := staging{git: program, store: edit.Store, file: file}
		now := index[file]
		if edit.Replace {
			now = indexed{}
		}
		merged, clean, err := s.merge(ctx, now, change)
		if err != nil {
			return err
		}
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			clean = clean && index[dir].mode != gitlink
		}
		if !clean {
			entangled = append(entangled, change.Path)
		} else if merged != index[file] {
			updates[file] = cmp.Or(merged, indexed{"0", index[file].id})
		}
	}
	if len(entangled) > 0 {
		return entangled
	}
	var lines strings.Builder
	for _, file := range slices.Sorted(maps.Keys(updates)) {
		fmt.Fprintf(&lines, "%s %s\t%s\x00", updates[file].mode, updates[file].id, file)
	}
	return program.Stream(ctx, strings.NewReader(lines.String()), nil, "update-index", "--add", "--replace", "-z", "--index-info")
}

// A staging is the work on one file.
type staging struct {
	git   git.Git
	store *snapshot.Store
	file  string
	// raw is set if git holds the file just as it is on disk, although its filters would now change it.
	raw bool
}

func (s *staging) merge(ctx context.Context, now indexed, change snapshot.Change) (merged indexed, clean bool, err error) {
	if change.New != nil && !change.New.Saved() {
		return now, false, fmt.Errorf("%s is over %d MiB; commit it yourself", change.Path, snapshot.MaxFileBytes>>20)
	}
	was, err := s.hash(ctx, change.Old)
	s.raw = change.Old != nil && was.id != now.id && change.Old.Blob == now.id
	if s.raw {
		was.id = now.id
	}
	is, otherErr := s.hash(ctx, change.New)
	if err := cmp.Or(err, otherErr); err != nil {
		return now, false, err
	}
	if now.id != "" && is.id != "" && is.mode == was.mode {
		is.mode = now.mode
	}
	switch {
	case now.id == was.id || now.id == is.id:
		return is, true, nil
	case slices.ContainsFunc([]indexed{now, was, is}, func(f indexed) bool { return !strings.HasPrefix(f.mode, "100") }):
		return now, false, nil
	}
	var texts [3][]byte
	for i, version := range []indexed{now, was, is} {
		text, err := s.git.Output(ctx, "cat-file", "blob", version.id)
		texts[i] = []byte(text)
		if err != nil {
			return now, false, err
		}
	}
	text, clean, err := s.store.MergeText(ctx, texts, snapshot.TextOptions{Lists: true})
	if err != nil || !clean {
		return now, false, err
	}
	is.id, err = s.write(ctx, text, "--no-filters")
	return is, true, err
}

func (s *staging) hash(ctx context.Context, entry *snapshot.Entry) (indexed, error) {
	content, err := s.store.Read(ctx, entry)
	if content == nil || err != nil {
		return indexed{}, err
	}
	filters := "--path=" + s.file
	if s.raw || entry.Mode&fs.ModeSymlink != 0 {
		filters = "--no-filters"
	}
	id, err := s.write(ctx, content, filters)
	return indexed{snapshot.GitMode(entry.Mode), id}, err
}

func (s *staging) write(ctx context.Context, content []byte, filters string) (string, error) {
	var id strings.Builder
	err := s.git.Stream(ctx, bytes.NewReader(content), &id, "hash-object", "-w", "--stdin", filters)
	return strings.TrimSpace(id.String()), err
}
