package snapshot

import (
	"maps"
	"path/filepath"
	"sync"
)

// MaxWatchedFiles is the most files that are watched in one ignored folder. A larger folder is not watched at all.
const MaxWatchedFiles = 500_000

// Watch looks at everything that a snapshot ignores. It passes over the paths for which skip is true,
// and enters a link to a folder only where follow is true. skip is called from several goroutines.
func (s *Store) Watch(in *Snapshot, skip, follow func(path string) bool) Watched {
	watched := Watched{folders: map[string][]watchedFile{}}
	in.root.eachWhere("", func(n *node) bool { return n.Ignored }, func(at string, n *node) {
		file := s.project.fromTree(at)
		if skip(file) {
			return
		}
		if !n.isDir() {
			watched.add(file, watchedFile{mode: n.Mode, stamp: n.stamp})
		}
		if n.isDir() || n.Mode == linkMode && follow(file) {
			w := &watcher{skip: skip, workers: NewWorkers(), folders: map[string][]watchedFile{}}
			w.folder(filepath.Join(s.root, at), file)
			w.group.Wait()
			if w.files > MaxWatchedFiles {
				watched.TooLarge = append(watched.TooLarge, file)
				return
			}
			maps.Copy(watched.folders, w.folders)
		}
	})
	return watched
}

// A watcher lists the files below one folder. It gives up once they are more than MaxWatchedFiles.
type watcher struct {
	skip    func(string) bool
	workers Workers
	group   sync.WaitGroup

	mutex   sync.Mutex
	folders map[string][]watchedFile
	files   int
}

func (w *watcher) folder(abs, dir string) {
	found, _, _ := readFolder(abs) // What we cannot read, the checks cannot either.
	var folders []string
	files := make([]watchedFile, 0, len(found))
	for _, n := range found {
		if n.isDir() {
			folders = append(folders, n.name)
		} else {
			files = append(files, watchedFile{n.name, n.Mode, n.stamp})
		}
	}
	w.mutex.Lock()
	w.folders[dir+"/"] = files
	w.files += len(files)
	tooMany := w.files > MaxWatchedFiles
	w.mutex.Unlock()
	for _, name := range folders {
		if !tooMany && !w.skip(dir+"/"+name) {
			w.workers.Do(&w.group, func() { w.folder(abs+"/"+name, dir+"/"+name) })
		}
	}
}
