//go:build !darwin

package disk

// On Linux, io.Copy uses copy_file_range, which shares the blocks on Btrfs, XFS and ZFS.
func clone(from, to string, like Info) error { return copyPlainly(from, to, like) }
