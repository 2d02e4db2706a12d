package disk

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func identity(dir string) string {
	var stat unix.Stat_t
	if unix.Stat(dir, &stat) != nil {
		return ""
	}
	return fmt.Sprint(stat.Ino, stat.Btim.Sec, stat.Btim.Nsec)
}
