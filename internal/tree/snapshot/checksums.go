package snapshot

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// checkedFile lists the files below objects that were found whole, each with its size and time, so that each is read only once.
const checkedFile = "checked"

var (
	looseName       = lazy.Compile(`^[0-9a-f]{38}$`)
	checksummedName = lazy.Compile(`^(pack-[0-9a-f]{40}\.(pack|idx|rev|bitmap)|commit-graph)$`)
)

// damagedObjectFiles lists the files that fail their checksum, and the indexes that are missing.
// Git does not look: it would leave a file out of a new snapshot because a damaged pack claims to hold it.
func (s *Store) damagedObjectFiles() []string {
	before, _ := os.ReadFile(s.file(checkedFile))
	checked := map[string]bool{}
	for line := range strings.Lines(string(before)) {
		checked[line] = true
	}
	var damaged []string
	var whole bytes.Buffer
	_ = filepath.WalkDir(s.file("objects"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !looseName.MatchString(entry.Name()) && !checksummedName.MatchString(entry.Name()) {
			return nil //nolint:nilerr // Another run may just have replaced it.
		}
		line := stampLine(entry)
		if checked[line] || !failsChecksum(path) {
			whole.WriteString(line)
		} else {
			damaged = append(damaged, path)
		}
		if base, isPack := strings.CutSuffix(path, ".pack"); isPack && !exists(base+".idx") && !pack(base).beingWritten() {
			damaged = append(damaged, base+".idx")
		}
		return nil
	})
	if !bytes.Equal(before, whole.Bytes()) {
		_ = os.WriteFile(s.file(checkedFile), whole.Bytes(), 0o600) // Without it, the files are only read again.
	}
	return damaged
}

// distrustObjects has every file read again, since a disk can spoil one without changing its size or time.
func (s *Store) distrustObjects() { _ = os.Remove(s.file(checkedFile)) }

func stampLine(entry fs.DirEntry) string {
	info, err := entry.Info()
	if err != nil {
		return ""
	}
	return fmt.Sprintln(entry.Name(), info.Size(), info.ModTime().UnixNano())
}

// failsChecksum is false for a file that cannot be opened, which says nothing of its content.
func failsChecksum(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	if name := filepath.Base(path); looseName.MatchString(name) {
		return !inflatesTo(file, filepath.Base(filepath.Dir(path))+name)
	}
	return !endsInChecksum(file)
}

func inflatesTo(file io.Reader, id string) bool {
	content, err := zlib.NewReader(file)
	if err != nil {
		return false
	}
	hash := sha1.New()
	_, err = io.Copy(hash, content)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == id
}

// endsInChecksum reports whether a file ends in the SHA-1 of all that comes before, as git's packs and their indexes do.
func endsInChecksum(file *os.File) bool {
	info, err := file.Stat()
	if err != nil {
		return false
	}
	hash := sha1.New()
	if _, err := io.CopyN(hash, file, info.Size()-sha1.Size); err != nil {
		return false
	}
	stated, err := io.ReadAll(file)
	return err == nil && bytes.Equal(stated, hash.Sum(nil))
}
