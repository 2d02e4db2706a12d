package disk

import "golang.org/x/sys/unix"

// A clone has its original's mode and time. Only APFS can make one, and only within a volume.
func clone(from, to string, like Info) error {
	if unix.Clonefile(from, to, unix.CLONE_NOFOLLOW) == nil {
		return nil
	}
	return copyPlainly(from, to, like)
}
