package disk_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tillgreen/tillgreen/internal/sys/disk"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func written(t *testing.T, dir string, mode fs.FileMode) string {
	t.Helper()
	name := filepath.Join(dir, "file")
	testenv.Write(t, dir, map[string]string{"file": "old"})
	must(t, os.Chmod(name, mode))
	return name
}

func stat(t *testing.T, name string) disk.Info {
	t.Helper()
	info, err := disk.Lstat(name)
	must(t, err)
	return info
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	must(t, err)
	return string(content)
}

// A lock on Windows is mandatory, and others read the journal while its writer holds one.
func TestALockHindersNoReadOrWrite(t *testing.T) {
	name := filepath.Join(t.TempDir(), "journal")
	must(t, disk.TryLock(create(t, name), disk.Exclusive))
	must(t, os.WriteFile(name, []byte("entry"), 0o600))
	if got := read(t, name); got != "entry" || !disk.Locked(name) {
		t.Errorf("read %q, and Locked is %t", got, disk.Locked(name))
	}
}

func TestAnIDFollowsTheFileAndNotItsName(t *testing.T) {
	name := written(t, t.TempDir(), 0o644)
	was := stat(t, name)
	must(t, os.Rename(name, name+".moved"))
	must(t, os.Link(name+".moved", name+".linked"))
	other := stat(t, written(t, filepath.Dir(name), 0o644))
	if now := stat(t, name+".linked"); now.ID != was.ID || was.Links != 1 || now.Links != 2 || other.ID == was.ID {
		t.Errorf("%+v became %+v, and the new file is %+v", was, now, other)
	}
}

func TestLstatTellsKindSizeAndTimeAtAnyDepth(t *testing.T) {
	modified := time.Date(2020, 2, 3, 4, 5, 6, 700, time.UTC)
	for _, below := range []string{"grün", strings.Repeat(`a long name\`, 30)} {
		dir := filepath.Join(t.TempDir(), below)
		name := written(t, dir, 0o644)
		must(t, os.Chtimes(name, modified, modified))
		info := stat(t, name)
		if info.Mode != 0o644 || info.Size != 3 || info.Modified != modified.UnixNano() || !stat(t, dir).Mode.IsDir() {
			t.Errorf("%s is %+v, in %+v", name, info, stat(t, dir))
		}
		folder, names, err := disk.OpenFolder(dir)
		must(t, err)
		entry, err := folder.Lstat("file")
		must(t, errors.Join(err, folder.Close()))
		if entry != info || len(names) != 1 {
			t.Errorf("its folder lists %q, and tells %+v for %+v", names, entry, info)
		}
		for _, missing := range []string{"gone", `gone\file`} {
			if _, err := disk.Lstat(filepath.Join(dir, missing)); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%s: %v", missing, err)
			}
		}
	}
}

func TestReplaceWaitsForAReader(t *testing.T) {
	name := written(t, t.TempDir(), 0o644)
	reader, err := os.Open(name)
	must(t, err)
	time.AfterFunc(200*time.Millisecond, func() { _ = reader.Close() })
	must(t, disk.Replace(name, []byte("new"), 0o644))
	if got := read(t, name); got != "new" {
		t.Errorf("it holds %q", got)
	}
}

func TestAReplaceThatFailsChangesNothing(t *testing.T) {
	for _, mode := range []fs.FileMode{0o644, 0o444} {
		name := written(t, t.TempDir(), mode)
		reader, err := os.Open(name)
		must(t, err)
		replaceErr := disk.Replace(name, []byte("new"), 0o644)
		entries, err := os.ReadDir(filepath.Dir(name))
		must(t, errors.Join(err, reader.Close()))
		if replaceErr == nil || read(t, name) != "old" || stat(t, name).Mode != mode || len(entries) != 1 {
			t.Errorf("%v: %v left %q with %v, among %v", mode, replaceErr, read(t, name), stat(t, name).Mode, entries)
		}
	}
}

func TestAReadOnlyFileIsReplacedAndStaysReadOnly(t *testing.T) {
	name := written(t, t.TempDir(), 0o444)
	must(t, disk.Replace(name, []byte("new"), 0o644))
	if got, mode := read(t, name), stat(t, name).Mode; got != "new" || mode != 0o444 {
		t.Errorf("it holds %q with %v", got, mode)
	}
}

// Git's objects are read-only.
func TestAReadOnlyFileIsClonedAndRemoved(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "objects")
	name := written(t, dir, 0o644)
	must(t, os.Chtimes(name, time.Time{}, time.Now().Add(-time.Hour)))
	must(t, os.Chmod(name, 0o444))
	was := stat(t, name)
	must(t, disk.Clone(name, name+".clone", was))
	if now := stat(t, name+".clone"); now.Mode != 0o444 || now.Modified != was.Modified || read(t, name+".clone") != "old" {
		t.Errorf("the clone of %+v is %+v", was, now)
	}
	must(t, disk.RemoveAll(dir))
	if _, err := disk.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder is still there: %v", err)
	}
}
