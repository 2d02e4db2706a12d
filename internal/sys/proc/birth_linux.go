package proc

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Birth returns a token for when a process began, or "" if it does not live. No later process with that id has the same.
func Birth(pid int) string {
	_, fields := readStat(pid)
	if len(fields) < 20 || fields[0] == "Z" {
		return ""
	}
	return fields[19]
}

func describe(pid int) (name string, parent int) {
	name, fields := readStat(pid)
	if len(fields) > 1 {
		parent, _ = strconv.Atoi(fields[1])
	}
	return name, parent
}

// readStat returns a process's name and what follows it: the state, the parent and, 18 fields on, the start time (proc_pid_stat(5)).
func readStat(pid int) (name string, fields []string) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The name, in brackets, may hold anything.
	end := bytes.LastIndexByte(stat, ')')
	_, name, _ = strings.Cut(string(stat[:max(end, 0)]), "(")
	return name, strings.Fields(string(stat[end+1:]))
}
