package toolchain

// A Rakefile is a program. This file reads its usual forms as text, and goes by indentation for where they end.

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

var rakeNames = []string{"Rakefile", "rakefile", "Rakefile.rb", "rakefile.rb"}

// A rakeTask is one definition. Those of one name add up.
type rakeTask struct {
	span
	name, namespace string
	needs           []string
	// maker is the library's class that defines it, or "" for `task`.
	maker string
	body  string
}

var (
	rakeDefinition = lazy.Compile(`^(task|multitask|namespace|(?:Rake|Minitest)::TestTask|RSpec::Core::RakeTask|RuboCop::RakeTask)(?:\.new|\.create)?\b[ (]*` +
		`(?::?["']([^"']+)["']|:?(\w+))?(.*)`)
	rakeNeeds = lazy.Compile(`(?s)(?:^:|=>)\s*(%[wi][\[({][^\])}]*|\[[^\]]*|:?["'][^"']+|:\w+)`)
	rakeWord  = lazy.Compile(`%[wi].|(\w[\w:.-]*)`)
	opensRuby = lazy.Compile(`(?:\bdo|\{)(?: *\|[^|]*\|)?\s*(?:#.*)?$|[\[(,]\s*$`)
	oneLine   = lazy.Compile(`\{(.*)\}\s*$`)

	defaultTaskNames = map[string]string{"Rake::TestTask": "test", "Minitest::TestTask": "test", "RSpec::Core::RakeTask": "spec", "RuboCop::RakeTask": "rubocop"}
)

func parseRakefile(source string) []rakeTask {
	type namespace struct {
		prefix string
		margin int
	}
	var tasks []rakeTask
	namespaces := []namespace{{margin: -1}}
	for start := 0; start < len(source); {
		line, _, _ := strings.Cut(source[start:], "\n")
		end := min(start+len(line)+1, len(source))
		code := strings.TrimSpace(line)
		for code != "" && code[0] != '#' && marginOf(line) <= namespaces[len(namespaces)-1].margin {
			namespaces = namespaces[:len(namespaces)-1]
		}
		prefix := namespaces[len(namespaces)-1].prefix
		switch m := rakeDefinition.FindStringSubmatch(code); {
		case m == nil:
		case m[1] == "namespace":
			namespaces = append(namespaces, namespace{prefix + m[2] + m[3] + ":", marginOf(line)})
		default:
			if opensRuby.MatchString(code) {
				end = blockEnd(source, end, marginOf(line))
			}
			tasks = append(tasks, newRakeTask(m, prefix, source[min(start+len(line), end):end], span{start, end}))
		}
		start = end
	}
	return tasks
}

func marginOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// blockEnd returns the offset after the indented lines that start at an offset, and the line that closes them.
func blockEnd(source string, offset, margin int) int {
	for line := range strings.Lines(source[offset:]) {
		code := strings.TrimSpace(line)
		word, _, _ := strings.Cut(code, " ")
		if code != "" && marginOf(line) <= margin && code[0] != '#' && word != "rescue" && word != "ensure" {
			if word == "end" || strings.ContainsAny(code[:1], "})]") {
				offset += len(line)
			}
			break
		}
		offset += len(line)
	}
	return offset
}

// newRakeTask takes the parts of a definition's first line, and its other lines.
func newRakeTask(parts []string, namespace, below string, at span) rakeTask {
	task := rakeTask{span: at, namespace: namespace}
	name := parts[2] + parts[3]
	if name == "do" {
		name = ""
	}
	if defaultTaskNames[parts[1]] != "" {
		task.maker = parts[1]
	}
	task.name = namespace + cmp.Or(name, defaultTaskNames[parts[1]])
	rest := parts[4]
	if m := oneLine.FindStringSubmatch(rest); m != nil && !strings.Contains(rest, "%w{") && !strings.Contains(rest, "%i{") {
		task.body = m[1]
	} else if strings.HasSuffix(strings.TrimSpace(rest), "[") || strings.HasSuffix(strings.TrimSpace(rest), ",") {
		rest += below
	} else {
		task.body = strings.TrimSpace(below)
	}
	if m := rakeNeeds.FindStringSubmatch(rest); m != nil {
		for _, word := range rakeWord.FindAllStringSubmatch(m[1], -1) {
			task.needs = append(task.needs, word[1])
		}
	}
	task.needs = slices.DeleteFunc(task.needs, func(need string) bool { return need == "" })
	return task
}

// A rakefile is the tasks that rake knows in a folder.
type rakefile struct {
	file   string
	byName map[string][]rakeTask
	// rails is set if it loads the tasks of Rails.
	rails bool
}

func (f folder) readRakefile(dir string) rakefile {
	r := rakefile{file: f.first(dir, rakeNames...), byName: map[string][]rakeTask{}}
	if r.file == "" {
		return r
	}
	source := f.read(r.file)
	r.rails = strings.Contains(source, ".load_tasks")
	sources := []string{source}
	for _, folder := range []string{"rakelib", "tasks", "lib/tasks"} {
		sources = append(sources, f.readAll(path.Join(dir, folder), "*.rake"))
	}
	for _, task := range parseRakefile(strings.Join(sources, "\n")) {
		r.byName[task.name] = append(r.byName[task.name], task)
	}
	return r
}

// resolve returns the full name of a task that another one needs.
func (r rakefile) resolve(task rakeTask, need string) string {
	if len(r.byName[task.namespace+need]) > 0 && task.namespace+need != task.name {
		return task.namespace + need
	}
	return need
}

// restoreRakefile restores the tasks that the checks call, but for those that build.
func restoreRakefile(j *Classifier, before, after string) string {
	return restorePieces(func(source string) []piece {
		var pieces []piece
		for _, task := range parseRakefile(source) {
			if j.targets[task.name] && (task.maker != "" || kindOfName(task.name) != kindBuild) {
				pieces = append(pieces, piece{task.span, task.name + " " + task.maker})
			}
		}
		return pieces
	})(j, before, after)
}
