package mirror

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/disk"
)

const turnsFile = "turns"

// turns are the spans of time in which an agent was at work in the copy, in Unix nanoseconds. One that was killed has no end.
type turns [][2]int64

// BeginTurn notes that an agent works in a copy from now until end is called. No later run gets what is written meanwhile.
func BeginTurn(state string) (end func() error, err error) {
	if err := noteTime(state, "\n"); err != nil {
		return nil, err
	}
	return func() error { return noteTime(state, " ") }, nil
}

// noteTime takes the time from a file, since the file system's clock lags behind ours.
func noteTime(state, separator string) error {
	file, err := os.OpenFile(filepath.Join(state, turnsFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, writeErr := file.WriteString(separator)
	info, err := file.Stat()
	if err == nil {
		_, err = fmt.Fprint(file, info.ModTime().UnixNano())
	}
	return errors.Join(writeErr, err, file.Close())
}

func readTurns(state string) turns {
	text, _ := os.ReadFile(filepath.Join(state, turnsFile)) // There may have been none.
	var all turns
	for line := range strings.Lines(string(text)) {
		turn := [2]int64{0, math.MaxInt64}
		if found, _ := fmt.Sscan(line, &turn[0], &turn[1]); found > 0 {
			all = append(all, turn)
		}
	}
	return all
}

func forgetTurns(state string) error { return os.RemoveAll(filepath.Join(state, turnsFile)) }

// wrote goes by both times: a program can set the first, and the proof moves the second when it puts a file aside.
func (ts turns) wrote(info disk.Info) bool {
	return slices.ContainsFunc(ts, func(turn [2]int64) bool {
		return turn[0] <= info.Modified && info.Modified <= turn[1] || turn[0] <= info.Changed && info.Changed <= turn[1]
	})
}
