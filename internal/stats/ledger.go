package stats

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// format is the version of an entry. Fields may be added without a new one.
const format = 1

// Ledger is a file of entries, one a line. It is only appended to, and a run's later line replaces its earlier ones.
type Ledger string

// LedgerIn returns the ledger of a folder.
func LedgerIn(folder string) Ledger { return Ledger(filepath.Join(folder, "stats.jsonl")) }

// Append adds entries in one write, so that several processes need no lock.
func (l Ledger) Append(entries ...Entry) (err error) {
	if len(entries) == 0 {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(string(l)), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(string(l), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	var lines bytes.Buffer
	if endsMidLine(file) {
		lines.WriteByte('\n')
	}
	encoder := json.NewEncoder(&lines)
	for _, entry := range entries {
		if err := encoder.Encode(entry); err != nil {
			return err
		}
	}
	if _, err := file.Write(lines.Bytes()); err != nil {
		return err
	}
	return file.Sync()
}

// endsMidLine is true after a crash or a full disk has cut a write short.
func endsMidLine(file *os.File) bool {
	if _, err := file.Seek(-1, io.SeekEnd); err != nil {
		return false
	}
	last := []byte{'\n'}
	_, _ = file.Read(last) // If it cannot be read, the write will tell.
	return last[0] != '\n'
}

// Read returns the last entry of each run. It passes over lines that are torn, or of another format.
func (l Ledger) Read() (Entries, error) {
	entries := Entries{}
	file, err := os.Open(string(l))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return entries, nil
	}
	if err != nil {
		return entries, err
	}
	defer file.Close()
	lines := bufio.NewReaderSize(file, 64<<10)
	for {
		line, err := lines.ReadBytes('\n')
		var entry Entry
		if json.Unmarshal(line, &entry) == nil && entry.Format == format {
			entries.Put(entry)
		}
		if errors.Is(err, io.EOF) {
			return entries, nil
		}
		if err != nil {
			return entries, err
		}
	}
}

// key tells runs apart. An id alone is unique only in its project.
type key struct {
	run     string
	started int64
}

// Entries holds one entry for each run, wherever its project has been moved or copied to.
type Entries map[key]Entry

// Put adds an entry, or replaces that of the same run.
func (e Entries) Put(entry Entry) { e[key{entry.Run, entry.Started.UnixNano()}] = entry }

// Merge takes in other entries. Of two for one run, that of the longer history stands, or else the other.
func (e Entries) Merge(others Entries) {
	for run, other := range others {
		if !other.Updated.Before(e[run].Updated) {
			e[run] = other
		}
	}
}
