package disk

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func identity(dir string) string {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, dir, 0, unix.STATX_INO|unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return ""
	}
	return fmt.Sprint(stat.Ino, stat.Btime.Sec, stat.Btime.Nsec)
}
