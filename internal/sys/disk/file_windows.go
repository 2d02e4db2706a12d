package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"
	"golang.org/x/sys/windows"
)

const errOtherVolume = windows.ERROR_NOT_SAME_DEVICE

func replace(name string, content []byte, mode fs.FileMode) error {
	if old, err := os.Stat(name); err == nil {
		mode = old.Mode()
	}
	partial, err := os.CreateTemp(filepath.Dir(name), "."+filepath.Base(name))
	if err != nil {
		return err
	}
	err = errors.Join(fill(partial, content, mode), partial.Close())
	if err == nil {
		err = renameOver(partial.Name(), name)
	}
	if err != nil {
		return errors.Join(err, os.Remove(partial.Name()))
	}
	return nil
}

// renameOver tries for a while, since a rename fails as long as a reader or a virus scanner has either file open.
func renameOver(from, to string) error {
	old, err := os.Lstat(to)
	if err != nil || old.Mode()&0o200 != 0 {
		return robustio.Rename(from, to)
	}
	// Windows renames nothing over a read-only file.
	if err := os.Chmod(to, old.Mode()|0o200); err != nil {
		return err
	}
	if err := robustio.Rename(from, to); err != nil {
		return errors.Join(err, os.Chmod(to, old.Mode()))
	}
	return nil
}

func fill(file *os.File, content []byte, mode fs.FileMode) error {
	if _, err := file.Write(content); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	return file.Chmod(mode)
}

// Windows documents no way to flush a folder. NTFS logs changes to names in their order.
func syncFolder(string) error { return nil }

// No pipe can lie in a folder here.
func openPlain(name string) (*os.File, error) {
	if info, err := os.Lstat(name); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return nil, &fs.PathError{Op: "open", Path: name, Err: windows.ERROR_STOPPED_ON_SYMLINK}
	}
	return os.Open(name)
}
