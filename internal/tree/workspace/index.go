package workspace

import (
	"cmp"
	"context"
	"fmt"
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

// A fileChange is a change to one file, in git's own ids.
type fileChange struct {
	file    string // from the top of the tree
	name    string // for a person
	was, is indexed
}

// A staging is the work on one index.
type staging struct {
	git     git.Git
	store   *snapshot.Store
	objects *objects
	index   map[string]indexed
}

func (r Repo) startStaging(ctx context.Context, program git.Git, store *snapshot.Store) (*staging, error) {
	listing, err := program.Output(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return nil, err
	}
	index := map[string]indexed{}
	for _, line := range git.Fields(listing) {
		facts, file, _ := strings.Cut(line, "\t")
		fields := strings.Fields(facts)
		index[file] = indexed{fields[0], fields[1]}
	}
	return &staging{git: program, store: store, index: index, objects: &objects{git: program, root: r.tree.Root, scratch: r.tree.Snapshots().Dir()}}, nil
}

// stage makes an edit in the index that program uses, and leaves out whatever else the files hold. It stages all of it or nothing.
func (r Repo) stage(ctx context.Context, program git.Git, edit Edit) error {
	s, err := r.startStaging(ctx, program, edit.Store)
	if err != nil {
		return err
	}
	defer s.objects.close()
	current := s.index
	if edit.Replace {
		current = nil
	}
	changes, err := s.hashEdit(ctx, r.tree.Project(), edit.Changes, current)
	if err != nil {
		return err
	}
	merged, conflicts, err := s.mergeAll(ctx, changes, current)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		return EntangledError(conflicts)
	}
	return s.update(ctx, merged)
}

// FollowHooks makes in the person's index the changes that hooks made between a staged tree and its commit.
// Where those meet lines that the person has staged, the person's stay.
func (r Repo) FollowHooks(ctx context.Context, store *snapshot.Store, staged, commit string) error {
	listing, err := r.tree.git.Output(ctx, "diff-tree", "-r", "-z", "--no-renames", staged, commit)
	if err != nil || listing == "" {
		return err
	}
	var changes []fileChange
	for entry := range slices.Chunk(git.Fields(listing), 2) {
		facts := strings.Fields(strings.TrimPrefix(entry[0], ":")) // two modes, two ids and a letter
		changes = append(changes, fileChange{file: entry[1], was: sideOfDiff(facts[0], facts[2]), is: sideOfDiff(facts[1], facts[3])})
	}
	s, err := r.startStaging(ctx, r.tree.git, store)
	if err != nil {
		return err
	}
	defer s.objects.close()
	merged, _, err := s.mergeAll(ctx, changes, s.index)
	if err != nil {
		return err
	}
	return s.update(ctx, merged)
}

func sideOfDiff(mode, id string) indexed {
	if mode == "000000" {
		return indexed{}
	}
	return indexed{mode, id}
}

// hashEdit stores both sides of each change in the repository, as `git add` would.
func (s *staging) hashEdit(ctx context.Context, project string, edits snapshot.Changes, current map[string]indexed) ([]fileChange, error) {
	changes := make([]fileChange, len(edits))
	var olds, news []blob
	for i, edit := range edits {
		if edit.New != nil && !edit.New.Saved() {
			return nil, fmt.Errorf("%s is over %d MiB; commit it yourself", edit.Path, snapshot.MaxFileBytes>>20)
		}
		changes[i] = fileChange{file: path.Join(project, edit.Path), name: edit.Path}
		if edit.Old != nil && edit.Old.Saved() {
			olds = append(olds, s.blobOf(ctx, edit.Old, changes[i].file, &changes[i].was))
		}
	}
	if err := s.objects.write(ctx, olds); err != nil {
		return nil, err
	}
	for i, edit := range edits {
		change := &changes[i]
		held := current[change.file].id
		// Git may hold the file just as it is on disk, although its filters would now change it.
		raw := edit.Old != nil && change.was.id != held && edit.Old.Blob == held
		if raw {
			change.was.id = held
		}
		if edit.New != nil {
			next := s.blobOf(ctx, edit.New, change.file, &change.is)
			next.raw = next.raw || raw
			news = append(news, next)
		}
	}
	return changes, s.objects.write(ctx, news)
}

// blobOf returns a saved entry as a blob, whose mode and id go into side.
func (s *staging) blobOf(ctx context.Context, entry *snapshot.Entry, file string, side *indexed) blob {
	side.mode = snapshot.GitMode(entry.Mode)
	return blob{file: file, raw: !entry.Mode.IsRegular(), id: &side.id, content: func() ([]byte, error) { return s.store.Read(ctx, entry) }}
}

// mergeAll returns what each file becomes, and the names of those in conflict. In a conflict the current lines stay.
func (s *staging) mergeAll(ctx context.Context, changes []fileChange, current map[string]indexed) (merged map[string]*indexed, conflicts []string, err error) {
	merged = map[string]*indexed{}
	var texts []blob
	for _, change := range changes {
		if s.inSubmodule(change.file) {
			conflicts = append(conflicts, change.name)
			continue
		}
		result, text, clean, err := s.merge(ctx, current[change.file], change.was, change.is)
		if err != nil {
			return nil, nil, err
		}
		if !clean {
			conflicts = append(conflicts, change.name)
		}
		if text != nil {
			texts = append(texts, blob{raw: true, id: &result.id, content: func() ([]byte, error) { return text, nil }})
		}
		merged[change.file] = &result
	}
	return merged, conflicts, s.objects.write(ctx, texts)
}

func (s *staging) inSubmodule(file string) bool {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if s.index[dir].mode == gitlink {
			return true
		}
	}
	return false
}

// merge makes the change from was to is in now. If there is a text, it is the result's content and has yet to be stored.
func (s *staging) merge(ctx context.Context, now, was, is indexed) (result indexed, text []byte, clean bool, err error) {
	if now.id != "" && is.id != "" && is.mode == was.mode {
		is.mode = now.mode
	}
	switch {
	case now.id == was.id || now.id == is.id:
		return is, nil, true, nil
	case slices.ContainsFunc([]indexed{now, was, is}, func(f indexed) bool { return !strings.HasPrefix(f.mode, "100") }):
		return now, nil, false, nil
	}
	var texts [3][]byte
	for i, version := range []indexed{now, was, is} {
		texts[i], err = s.objects.read(ctx, version.id)
		if err != nil {
			return now, nil, false, err
		}
	}
	text, clean, err = s.store.MergeText(ctx, texts, snapshot.TextOptions{Lists: true})
	if text == nil {
		return now, nil, false, err
	}
	return is, text, clean, err
}

// update writes the entries that differ from the index.
func (s *staging) update(ctx context.Context, entries map[string]*indexed) error {
	var lines strings.Builder
	for _, file := range slices.Sorted(maps.Keys(entries)) {
		if *entries[file] != s.index[file] {
			entry := cmp.Or(*entries[file], indexed{"0", s.index[file].id})
			fmt.Fprintf(&lines, "%s %s\t%s\x00", entry.mode, entry.id, file)
		}
	}
	return s.git.Stream(ctx, strings.NewReader(lines.String()), nil, "update-index", "--add", "--replace", "-z", "--index-info")
}
