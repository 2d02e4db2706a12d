package disk

import (
	"io/fs"
	"os"
	"path/filepath"
)

// RemoveAll is os.RemoveAll that also removes read-only folders, such as those of a module cache.
func RemoveAll(folder string) error {
	if os.RemoveAll(folder) == nil {
		return nil
	}
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // What this does not open, the removal reports.
		}
		return nil
	})
	return os.RemoveAll(folder)
}

// Size adds up the lengths of all that lies in a folder.
func Size(dir string) (total int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}

// Identity tells a folder from all others on its volume, whatever it is called. It is empty where the system keeps no time of birth, since an inode is used again.
func Identity(dir string) string { return identity(dir) }
