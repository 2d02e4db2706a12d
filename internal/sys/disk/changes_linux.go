package disk

import (
	"encoding/binary"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Changes knows in which folders of a tree nothing has changed between two walks. A nil one knows of none.
// The kernel queues an event before the call that caused it returns, so all that a process did is known once it has ended.
// Libraries for this deliver events some time later, which would not do.
type Changes struct {
	root string
	fd   int

	mutex sync.Mutex
	// folders has the path of each watch, relative to root. quiet holds those with no change at or below them.
	folders map[int32]string
	quiet   map[string]bool
	// most is our share of the user's watches, which an editor needs too. broken is set once a folder has got none.
	most   int
	broken bool
}

const (
	// IN_CLOSE_WRITE stands for writes to mapped memory, which have no event.
	changeEvents = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ONLYDIR
	ourShare     = 8
)

// FollowChanges returns nil if the system gives no reports. Close must follow.
func FollowChanges(root string) *Changes {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	watches, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &Changes{root: root, fd: fd, folders: map[int32]string{}, quiet: map[string]bool{}, most: watches / ourShare}
}

// Begin starts a walk. Unless it goes on from the last one, no folder is quiet.
func (c *Changes) Begin(goesOn bool) {
	if c == nil {
		return
	}
	buffer := make([]byte, 64<<10)
	for {
		n, err := unix.Read(c.fd, buffer)
		if err != nil {
			goesOn = goesOn && errors.Is(err, unix.EAGAIN)
			break
		}
		for events := buffer[:n]; len(events) > 0; {
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
			name := strings.TrimRight(string(events[unix.SizeofInotifyEvent:end]), "\x00")
			goesOn = c.take(int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:]), name) && goesOn
			events = events[end:]
		}
	}
	if !goesOn || c.broken {
		clear(c.quiet)
	}
}

// take reports false for an event after which the folders' paths, or the other events, are not certain.
func (c *Changes) take(watch int32, mask uint32, name string) bool {
	dir := c.folders[watch]
	if mask&unix.IN_IGNORED != 0 {
		delete(c.folders, watch)
	}
	for changed := path.Join(dir, name); changed != "." && changed != ""; changed = path.Dir(changed) {
		delete(c.quiet, changed)
	}
	delete(c.quiet, "")
	movedOrLocked := mask&unix.IN_ISDIR != 0 && mask&(unix.IN_MOVE|unix.IN_ATTRIB) != 0
	return !movedOrLocked && mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) == 0
}

// Skip reports whether a folder and all below it are as the last walk found them. If not, the walk must read it next.
func (c *Changes) Skip(dir string) bool {
	if c == nil {
		return false
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.quiet[dir] || c.broken {
		return c.quiet[dir]
	}
	watch, err := unix.InotifyAddWatch(c.fd, filepath.Join(c.root, dir), changeEvents)
	c.broken = err != nil || len(c.folders) >= c.most
	if err == nil {
		c.folders[int32(watch)] = dir
		c.quiet[dir] = true
	}
	return false
}

// Close ends the reports.
func (c *Changes) Close() {
	if c != nil {
		_ = unix.Close(c.fd)
	}
}
