package snapshot

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// Watched is what stat tells of the ignored files, those in ignored folders too.
type Watched struct {
	// folders maps a folder, as path.Split gives it, to its files by name. Nearly all are the same in the next look, and compare at once.
	folders map[string][]watchedFile
	// TooLarge lists the folders that hold more than MaxWatchedFiles.
	TooLarge []string
}

type watchedFile struct {
	name string
	mode fs.FileMode
	stamp
}

// add takes the files of a folder in the order of their names.
func (w Watched) add(file string, f watchedFile) {
	dir, name := path.Split(file)
	f.name = name
	w.folders[dir] = append(w.folders[dir], f)
}

func (w Watched) find(dir, name string) (watchedFile, bool) {
	if i, found := slices.BinarySearchFunc(w.folders[dir], name, func(f watchedFile, name string) int { return strings.Compare(f.name, name) }); found {
		return w.folders[dir][i], true
	}
	return watchedFile{}, false
}

func (w Watched) all() iter.Seq2[string, watchedFile] {
	return func(yield func(string, watchedFile) bool) {
		for _, dir := range slices.Sorted(maps.Keys(w.folders)) {
			for _, f := range w.folders[dir] {
				if !yield(dir+f.name, f) {
					return
				}
			}
		}
	}
}

// Sum is equal for looks whose files have the same names and sizes, but for those that skip picks. Times differ from one copy to another.
func (w Watched) Sum(skip func(path string) bool) string {
	hash := sha256.New()
	for file, f := range w.all() {
		if !skip(file) {
			fmt.Fprintf(hash, "%q %d\n", file, f.size)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Touch is an ignored file that was written or removed.
type Touch struct {
	Path           string
	Added, Removed bool
	Executable     bool
}

// Since lists the files that were written or removed after an earlier look, by path.
func (w Watched) Since(earlier Watched) []Touch {
	var touches []Touch
	for dir, now := range w.differing(earlier) {
		was, existed := earlier.find(dir, now.name)
		// Package managers link one file into many projects, and each new link moves ctime.
		if was.links != now.links {
			was.links = now.links
			was.ctime = now.ctime
		}
		if !existed || was.stamp != now.stamp {
			touches = append(touches, Touch{Path: dir + now.name, Added: !existed, Executable: now.mode&fs.ModeSymlink == 0 && now.mode&0o100 != 0})
		}
	}
	for dir, was := range earlier.differing(w) {
		if _, exists := w.find(dir, was.name); !exists {
			touches = append(touches, Touch{Path: dir + was.name, Removed: true})
		}
	}
	for _, folder := range slices.Concat(w.TooLarge, earlier.TooLarge) {
		touches = slices.DeleteFunc(touches, func(t Touch) bool { return strings.HasPrefix(t.Path, folder+"/") })
	}
	slices.SortFunc(touches, func(a, b Touch) int { return strings.Compare(a.Path, b.Path) })
	return touches
}

// differing yields the files of those folders that are not the same in another look.
func (w Watched) differing(other Watched) iter.Seq2[string, watchedFile] {
	return func(yield func(string, watchedFile) bool) {
		for dir, files := range w.folders {
			if slices.Equal(files, other.folders[dir]) {
				continue
			}
			for _, f := range files {
				if !yield(dir, f) {
					return
				}
			}
		}
	}
}

// Excusing returns this look with what a later one shows to have been written after a moment, or removed.
func (w Watched) Excusing(later Watched, after time.Time) Watched {
	excused := Watched{folders: map[string][]watchedFile{}, TooLarge: w.TooLarge}
	for file, now := range later.all() {
		if now.writtenAfter(after) {
			excused.add(file, now)
		} else if was, existed := w.find(path.Split(file)); existed {
			excused.add(file, was)
		}
	}
	return excused
}

// Updated returns this look with those files of a later one whose last change was at a time for which picks is true.
func (w Watched) Updated(later Watched, picks func(changed time.Time) bool) Watched {
	updated := Watched{folders: maps.Clone(w.folders), TooLarge: w.TooLarge}
	if updated.folders == nil {
		updated.folders = map[string][]watchedFile{}
	}
	cloned := map[string]bool{}
	for dir, now := range later.differing(w) {
		if !picks(time.Unix(0, now.ctime)) {
			continue
		}
		files := updated.folders[dir]
		if !cloned[dir] {
			files = slices.Clone(files)
			cloned[dir] = true
		}
		i, found := slices.BinarySearchFunc(files, now.name, func(f watchedFile, name string) int { return strings.Compare(f.name, name) })
		if !found {
			files = slices.Insert(files, i, now)
		}
		files[i] = now
		updated.folders[dir] = files
	}
	return updated
}

// WrittenAfter reports whether a watched file was written after a moment.
func (w Watched) WrittenAfter(file string, moment time.Time) bool {
	f, _ := w.find(path.Split(file))
	return f.writtenAfter(moment)
}

func (f watchedFile) writtenAfter(moment time.Time) bool { return time.Unix(0, f.ctime).After(moment) }

type storedWatch struct {
	Files    []storedStamp
	TooLarge []string
}

type storedStamp struct {
	Path               string
	Mode               fs.FileMode
	Size, Mtime, Ctime int64
	Inode, Links       uint64
}

// GobEncode stores the look.
func (w Watched) GobEncode() ([]byte, error) {
	stored := storedWatch{TooLarge: w.TooLarge}
	for file, f := range w.all() {
		stored.Files = append(stored.Files, storedStamp{file, f.mode, f.size, f.mtime, f.ctime, f.inode, f.links})
	}
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(stored)
	return encoded.Bytes(), err
}

// GobDecode reads what GobEncode wrote.
func (w *Watched) GobDecode(encoded []byte) error {
	var stored storedWatch
	err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&stored)
	w.folders = map[string][]watchedFile{}
	w.TooLarge = stored.TooLarge
	// The format promises no order.
	slices.SortFunc(stored.Files, func(a, b storedStamp) int { return strings.Compare(a.Path, b.Path) })
	for _, f := range stored.Files {
		w.add(f.Path, watchedFile{mode: f.Mode, stamp: stamp{f.Size, f.Mtime, f.Ctime, f.Inode, f.Links}})
	}
	return err
}
