package digest

import (
	"path"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

const maxStreams = 256

// stream is the output of one program, which a task runner may have mixed with that of others.
type stream struct {
	found   *findings
	formats []format
	printed *printedXML
	// current claimed a line last. It sees each line first, so that it can end what it has open.
	current format
}

// newStream starts the stream of a program that ran in dir, as seen from the command's folder.
func newStream(shared *scope, dir string) *stream {
	s := &stream{found: &findings{scope: shared, dir: path.Join(shared.paths.workDir, dir)}}
	s.printed = &printedXML{recorder: &recorder{findings: s.found}, offer: s.line}
	s.formats = newFormats(s.found, s.printed)
	return s
}

func (s *stream) line(line string) bool {
	if s.current != nil && s.current.line(line) {
		return true
	}
	if strings.HasPrefix(line, "> ") && scriptHeader.MatchString(line) {
		s.found.markBoundary()
		return true
	}
	for _, f := range s.formats {
		if f != s.current && f.line(line) {
			s.current = f
			return true
		}
	}
	return false
}

// streams sorts lines by their prefix.
type streams struct {
	scope    *scope
	main     *stream
	byPrefix map[string]*stream
	all      []*stream
	// noLabels are prefixes such as "[INFO]", which may start every line of a log.
	noLabels map[string]bool
}

func newStreams(shared *scope) *streams {
	main := newStream(shared, "")
	return &streams{scope: shared, main: main, byPrefix: map[string]*stream{}, all: []*stream{main}, noLabels: map[string]bool{}}
}

var (
	scriptHeader = lazy.Compile(`^> \S+@\S* \S+`)
	pnpmHeader   = lazy.Compile(`^(\S+) ([\w:.-]+)\$ `)
	labelPrefix  = lazy.Compile(`^(?:\[[\w@][\w@:./ -]*\]|[\w.-]+[-_]\d+ +\||[@a-z][\w@/.-]*:[a-z][\w:-]*:)$`)
	// These look like the labels of concurrently, but belong to the line.
	notALabel = lazy.Compile(`(?i)^\[(?:gw\d+|info|warn|warning|error|debug|trace|fatal|pass|passed|fail|failed|ok|skip|skipped|\d+/\d+|\d+[:-]\d.*)\]$|\.\w+:\w+:$`)
)

func (s *streams) line(line string) bool {
	if text := withoutTimestamp(line); text != line {
		line = strings.TrimPrefix(text, "##[error]")
	}
	claimed := s.route(line)
	if s.scope.ExitCode == 0 && s.main.found.running == 0 {
		s.scope.replays.see(line)
	}
	return claimed
}

func (s *streams) route(line string) bool {
	// While a runner is in the middle of its tests or its report, a prefix is a test's own logging.
	if (s.main.found.running > 0 || s.main.printed.isOpen()) && len(s.byPrefix) == 0 {
		return s.main.line(line)
	}
	if m := matchIf(strings.Contains(line, "$ "), pnpmHeader, line); m != nil {
		s.open(m[1]+" "+m[2]+":", m[1])
		return true
	}
	for _, prefix := range possiblePrefixes(line) {
		if prefix == "" {
			continue
		}
		target := s.byPrefix[prefix]
		if target == nil && strings.HasPrefix(line[len(prefix):], " ") && !strings.Contains(prefix, "::") && s.isLabel(prefix) {
			target = s.open(prefix, "")
		}
		if target != nil {
			return target.line(strings.TrimPrefix(line[len(prefix):], " "))
		}
	}
	return s.main.line(line)
}

func (s *streams) isLabel(prefix string) bool {
	shaped := prefix[0] == '[' || strings.HasSuffix(prefix, "|") || strings.Count(prefix, ":") > 1 && !strings.Contains(prefix, " ")
	if !shaped || s.noLabels[prefix] {
		return false
	}
	is := labelPrefix.MatchString(prefix) && !notALabel.MatchString(prefix)
	if !is && len(s.noLabels) < maxStreams {
		s.noLabels[strings.Clone(prefix)] = true
	}
	return is
}

func possiblePrefixes(line string) [2]string {
	if line == "" || line[0] == ' ' || line[0] == '\t' {
		return [2]string{}
	}
	start := line[:min(len(line), 100)]
	if line[0] == '[' {
		return [2]string{start[:strings.IndexByte(start, ']')+1]}
	}
	colon := strings.Index(start, ": ")
	if colon < 0 && strings.HasSuffix(start, ":") {
		colon = len(start) - 1
	}
	return [2]string{start[:colon+1], start[:strings.IndexByte(start, '|')+1]}
}

func (s *streams) open(prefix, dir string) *stream {
	if s.byPrefix[prefix] == nil && len(s.all) < maxStreams {
		s.byPrefix[prefix] = newStream(s.scope, dir)
		s.all = append(s.all, s.byPrefix[prefix])
	}
	return s.byPrefix[prefix]
}

// end closes what the formats have open, and returns the findings of all streams.
func (s *streams) end() *findings {
	for _, one := range s.all {
		one.printed.end()
		for _, f := range one.formats {
			f.end()
		}
		if one != s.main {
			s.main.found.merge(one.found)
		}
	}
	return s.main.found
}

// withoutTimestamp drops the UTC time that a CI service puts before each line, bare or in brackets.
func withoutTimestamp(line string) string {
	stamp := strings.TrimPrefix(line, "[")
	if len(stamp) < 20 || stamp[4] != '-' || stamp[10] != 'T' || stamp[13] != ':' || !startsWithDigit(stamp) {
		return line
	}
	if stamp, rest, _ := strings.Cut(stamp, " "); strings.HasSuffix(strings.TrimSuffix(stamp, "]"), "Z") {
		return rest
	}
	return line
}
