package toolchain

import (
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

func taskfileStack() stack {
	return stack{name: "task", declared: true, follow: followTaskfile, discover: discoverTaskfile}
}

// taskfileNames are in the order in which Task looks for them.
var taskfileNames = strings.Fields(`Taskfile.yml taskfile.yml Taskfile.yaml taskfile.yaml
	Taskfile.dist.yml taskfile.dist.yml Taskfile.dist.yaml taskfile.dist.yaml`)

func discoverTaskfile(p *Project) ([]candidate, error) {
	file := p.folder.first(".", taskfileNames...)
	if file == "" {
		return nil, nil
	}
	list, err := p.folder.readTaskfile(file)
	if err != nil {
		return nil, err
	}
	program := "task"
	// Where it has this name, "task" is another program.
	if p.folder.installed("go-task") {
		program = "go-task"
	}
	found := p.taskChecks(list, func(name string) string { return shell.Join(program, name) })
	return leftOutFor(p.folder.lacks(program), found), nil
}

var taskGrammar = grammar{
	switches: setOf("-f --force -s --silent -p --parallel -v --verbose -w --watch -x --exit-code -y --yes -n --dry -F --failfast"),
	valued:   setOf("-d --dir -t --taskfile -o --output -C --concurrency"),
}

func followTaskfile(t *tracer, c *call, at place) *script {
	if c.name() != "task" && c.name() != "go-task" {
		return nil
	}
	own, passed := splitAtDashes(c.args)
	dir := path.Join(c.dir, flagValue(own, "-d --dir"))
	file := t.folder.nearest(dir, taskfileNames...)
	if named := flagValue(own, "-t --taskfile"); named != "" {
		file = t.folder.taskfileAt(path.Join(dir, named))
	}
	list, err := t.folder.readTaskfile(file)
	if file == "" || err != nil || hasFlag(own, "-l --list -a --list-all --version --summary --status -g --global") {
		return nil
	}
	_, operands, _ := taskGrammar.split(own)
	at.maybe = at.maybe || slices.ContainsFunc(operands, assignment.MatchString) || hasFlag(own, "-n --dry")
	names := slices.DeleteFunc(operands, assignment.MatchString)
	if len(names) == 0 {
		names = []string{"default"}
	}
	s := t.tasks(list, names, passed, at)
	s.dashes = !slices.Contains(c.args, "--")
	if hasFlag(own, "-w") {
		s.lines = append(s.lines, watching())
	}
	return s
}

// taskfileAt returns the Taskfile that a path means, which may be its folder.
func (f folder) taskfileAt(file string) string {
	if f.isFile(file) {
		return file
	}
	return f.first(file, taskfileNames...)
}

// maxIncludes bounds the reading of Taskfiles, which may include each other.
const maxIncludes = 100

type taskfileReader struct {
	folder folder
	list   taskList
	read   int
}

func (f folder) readTaskfile(file string) (taskList, error) {
	r := taskfileReader{folder: f, list: taskList{file: file, dir: path.Dir(file), tasks: map[string]task{}}}
	err := r.add(file, taskScope{dir: ".", variables: map[string]any{}})
	return r.list, err
}

// A taskScope is what a Taskfile inherits from the one that includes it.
type taskScope struct {
	prefix, dir    string
	private, muted bool
	variables      map[string]any
}

func (r *taskfileReader) add(file string, scope taskScope) error {
	r.read++
	document, err := Values(".yml", r.folder.read(file))
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	scope = scope.with(document)
	scope.muted = scope.muted || lookup(document, "output", "group", "error_only") == true
	for name, body := range tableAt(document, "tasks") {
		job := scope.with(body).task(body)
		job.watches = lookup(body, "watch") == true
		r.list.tasks[scope.prefix+name] = job
		for _, alias := range textsOf(lookup(body, "aliases")) {
			r.list.tasks[scope.prefix+alias] = task{steps: []taskStep{{task: scope.prefix + name, text: callerArgs}}}
		}
	}
	includes := tableAt(document, "includes")
	for _, name := range slices.Sorted(maps.Keys(includes)) {
		include := includes[name]
		included := r.folder.taskfileAt(path.Join(path.Dir(file), textAt(include)+textAt(include, "taskfile")))
		if included == "" || r.read >= maxIncludes {
			continue
		}
		inner := scope.with(include)
		inner.dir = path.Join(scope.dir, textAt(include, "dir"))
		if lookup(include, "flatten") != true {
			inner.prefix += name + ":"
		}
		if err := r.add(included, inner); err != nil {
			return err
		}
	}
	return nil
}

// with adds what a file, an include or a task declares.
func (s taskScope) with(value any) taskScope {
	if own := tableAt(value, "vars"); len(own) > 0 {
		s.variables = maps.Clone(s.variables)
		maps.Copy(s.variables, own)
	}
	s.private = s.private || lookup(value, "internal") == true || lookup(value, "requires", "vars") != nil || lookup(value, "prompt") != nil
	return s
}

func (s taskScope) task(body any) task {
	job := task{dir: path.Join(s.dir, s.expand(textAt(body, "dir"))), private: s.private}
	for _, need := range listOf(lookup(body, "deps")) {
		job.steps = append(job.steps, s.call(textAt(need)+textAt(need, "task"), need))
	}
	commands := listOf(body)
	if tableAt(body) != nil {
		commands = slices.Concat(listOf(lookup(body, "cmd")), listOf(lookup(body, "cmds")))
	}
	for _, command := range commands {
		step := taskStep{text: s.expand(textAt(command) + textAt(command, "cmd") + textAt(command, "defer")), muted: s.muted}
		if name := textAt(command, "task"); name != "" {
			step = s.call(name, command)
		}
		for key := range strings.FieldsSeq("platforms if for") {
			step.maybe = step.maybe || lookup(command, key) != nil || lookup(body, key) != nil
		}
		job.steps = append(job.steps, step)
	}
	return job
}

// call is a step that runs another task, which sees the same arguments.
func (s taskScope) call(name string, step any) taskStep {
	name, atRoot := strings.CutPrefix(name, ":")
	if !atRoot {
		name = s.prefix + name
	}
	// The variables of a call are not followed, so it may run more than is seen.
	return taskStep{task: name, text: callerArgs, pinned: lookup(step, "vars") != nil}
}

var (
	templateAction   = lazy.Compile(`(?s)\{\{-?\s*(.*?)\s*-?\}\}`)
	templateVariable = lazy.Compile(`^\.(\w+)$`)
	templateControl  = lazy.Compile(`^(if|else|end|range|with|exeExt)\b`)
)

// expand puts in the variables that are plain text. Whatever else a template gives becomes a shell variable, whose value is unknown.
func (s taskScope) expand(text string) string {
	return expandAll(text, templateAction, func(action string) string {
		variable := templateVariable.FindStringSubmatch(action)
		switch {
		case templateControl.MatchString(action):
			return ""
		case variable == nil:
			return "$TEMPLATE"
		case variable[1] == "CLI_ARGS":
			return callerArgs
		case variable[1] == "ROOT_DIR":
			return relative(s.dir, ".")
		}
		if value, plain := s.variables[variable[1]].(string); plain {
			return value
		}
		return "$" + variable[1]
	})
}

// restoreTaskfile keeps the order of keys, since a variable may use those above it.
func restoreTaskfile(j *Classifier, before, after string) string {
	var was, now yaml.Node
	if yaml.Unmarshal([]byte(before), &was) != nil || yaml.Unmarshal([]byte(after), &now) != nil {
		return after
	}
	if len(was.Content) == 0 {
		return after
	}
	if len(now.Content) == 0 {
		return before
	}
	changed := restoreMembers(was.Content[0], now.Content[0], setOf("vars env dotenv set shopt output includes").has)
	tasks := yamlMember(now.Content[0], "tasks")
	if tasks.Kind != yaml.MappingNode {
		return before
	}
	changed = restoreMembers(yamlMember(was.Content[0], "tasks"), tasks, j.ownsTask) || changed
	if !changed {
		return after
	}
	restored, err := yaml.Marshal(&now)
	if err != nil {
		return before
	}
	// An alias may have lost its anchor.
	if _, err := Values(".yml", string(restored)); err != nil {
		return before
	}
	return string(restored)
}

func yamlMember(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if len(pair) == 2 && pair[0].Value == key {
			return pair[1]
		}
	}
	return &yaml.Node{}
}

// restoreMembers gives a mapping the owned members that it had, and no others.
func restoreMembers(was, now *yaml.Node, owned func(key string) bool) (changed bool) {
	var old, current map[string]any
	if was.Decode(&old) != nil || now.Decode(&current) != nil {
		return false
	}
	differs := func(key string) bool { return owned(key) && !reflect.DeepEqual(old[key], current[key]) }
	var members []*yaml.Node
	for pair := range slices.Chunk(now.Content, 2) {
		if differs(pair[0].Value) {
			changed = true
		} else {
			members = append(members, pair...)
		}
	}
	for pair := range slices.Chunk(was.Content, 2) {
		if differs(pair[0].Value) {
			changed = true
			members = append(members, pair...)
		}
	}
	now.Content = members
	return changed
}
