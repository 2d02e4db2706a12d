// Package secret keeps model keys out of checks, logs, prompts and reports.
package secret

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"runtime"
	"slices"
	"strings"
)

// Mask stands where a key stood.
const Mask = "[key withheld]"

// A shorter value is a placeholder such as "none", and masking it would garble ordinary text.
const shortestKey = 8

// Keys are the model keys in an environment. The zero value holds none.
type Keys struct {
	names  []string
	values []string
}

// Find picks the variables with these names out of env. stored are further keys, kept somewhere else.
func Find(env, names []string, stored ...string) Keys {
	keys := Keys{names: names, values: slices.Clone(stored)}
	for _, pair := range env {
		if name, value, _ := strings.Cut(pair, "="); among(names, name) {
			keys.values = append(keys.values, value)
		}
	}
	keys.values = slices.DeleteFunc(keys.values, func(value string) bool { return len(value) < shortestKey })
	// The journal is JSON, in which the "&" of a webhook's address, for one, is written as an escape.
	for _, value := range keys.values {
		quoted, _ := json.Marshal(value) // It cannot fail for a string.
		if escaped := string(quoted[1 : len(quoted)-1]); escaped != value {
			keys.values = append(keys.values, escaped)
		}
	}
	// Longest first, in case one key holds another.
	slices.SortFunc(keys.values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return keys
}

// Withhold returns env without the keys, but for those named in keep.
func (k Keys) Withhold(env []string, keep ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return among(k.names, name) && !among(keep, name)
	})
}

// among compares the names of variables as the system does: Windows ignores their case.
func among(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool {
		return other == name || runtime.GOOS == "windows" && strings.EqualFold(other, name)
	})
}

// Scrub masks the keys in text.
func (k Keys) Scrub(text string) string {
	for _, value := range k.values {
		text = strings.ReplaceAll(text, value, Mask)
	}
	return text
}

// Writer masks the keys in a stream, also where one is split between two writes.
// Close writes what was held back, and leaves out open.
func (k Keys) Writer(out io.Writer) io.WriteCloser { return &scrubber{keys: k, out: out} }

type scrubber struct {
	keys Keys
	out  io.Writer
	held []byte
}

func (s *scrubber) Write(p []byte) (int, error) {
	if len(s.keys.values) == 0 {
		return s.out.Write(p)
	}
	s.held = append(s.held, p...)
	// A whole key at the end may yet turn out to be part of a longer one, whose rest would then show.
	if end := string(s.held[len(s.held)-s.openEnd():]); s.keys.Scrub(end) != end {
		return len(p), nil
	}
	for _, value := range s.keys.values {
		if bytes.Contains(s.held, []byte(value)) {
			s.held = bytes.ReplaceAll(s.held, []byte(value), []byte(Mask))
		}
	}
	ready := len(s.held) - s.openEnd()
	if _, err := s.out.Write(s.held[:ready]); err != nil {
		return 0, err
	}
	s.held = s.held[:copy(s.held, s.held[ready:])]
	return len(p), nil
}

// openEnd is the length of the longest end of the held bytes that could begin a key.
func (s *scrubber) openEnd() int {
	longest := 0
	for _, value := range s.keys.values {
		for n := min(len(value)-1, len(s.held)); n > longest; n-- {
			if string(s.held[len(s.held)-n:]) == value[:n] {
				longest = n
			}
		}
	}
	return longest
}

func (s *scrubber) Close() error {
	_, err := io.WriteString(s.out, s.keys.Scrub(string(s.held)))
	s.held = nil
	return err
}
