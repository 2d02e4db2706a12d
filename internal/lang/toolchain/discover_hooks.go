package toolchain

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/pipeline"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

// hookCommands are the checking forms of published hooks that do the same when they are given folders.
var hookCommands = map[string]string{
	"ruff": "ruff check --force-exclude", "ruff-check": "ruff check --force-exclude", "ruff-format": "ruff format --force-exclude",
	"black": "black", "isort": "isort", "flake8": "flake8", "prettier": "prettier", "eslint": "eslint", "rubocop": "rubocop --force-exclusion",
	"golangci-lint": "golangci-lint run", "golangci-lint-full": "golangci-lint run",
}

var fixingFlag = lazy.Compile(` (--(fix|fix-only|unsafe-fixes|show-fixes|write|exit-non-zero-on-\w+|auto-?correct[\w-]*)|-w)(\s|$)`)

func isHookRunner(c *call) bool { return c.name() == "pre-commit" || c.name() == "prek" }

func (c candidate) runsHooks() bool { return slices.ContainsFunc(c.trace.leaves(), isHookRunner) }

func (p *Project) hooks() ([]pipeline.Hook, error) {
	return pipeline.Hooks(p.folder.read(pipeline.PreCommitFile))
}

// hookCandidates turns pre-commit's hooks into calls of the project's own tools, for when pre-commit itself is not taken.
func (p *Project) hookCandidates() []candidate {
	hooks, err := p.hooks()
	if err != nil {
		return []candidate{{run: pipeline.PreCommitFile, origin: "pre-commit", source: fromHooks, leftOut: "it cannot be read: " + err.Error()}}
	}
	var found []candidate
	for _, hook := range hooks {
		c := candidate{run: p.hookCommand(hook), origin: pipeline.PreCommitFile + ", hook " + hook.ID, source: fromHooks, assumed: !hook.Hosted}
		l := p.trace(c.run)
		c.named = ownKind(l)
		if c.run == "" || c.named == "" {
			continue
		}
		operands, sure := p.hookOperands(hook, l)
		c.run = p.localized(".", strings.TrimSpace(c.run+" "+shell.Join(operands...)))
		switch {
		case unfitness(l, "") != "":
			c.leftOut = unfitness(l, "")
		case hook.OwnPackages:
			c.leftOut = "it needs the packages that pre-commit installs for it; name `pre-commit run --all-files` in tillgreen.toml to have it run"
		case !sure:
			c.leftOut = "only pre-commit can tell which files it is for; name `pre-commit run --all-files` in tillgreen.toml to have it run"
		default:
			c.leftOut = p.lacks(p.trace(c.run))
		}
		found = append(found, c)
	}
	return found
}

// hookCommand returns a hook's command without its files, made to check where it would fix. It is "" for a hook that we do not know.
func (p *Project) hookCommand(hook pipeline.Hook) string {
	command := hookCommands[hook.ID]
	if hook.Entry != "" {
		command = hook.Entry
	}
	if command == "" || setOf("pygrep fail docker docker_image").has(hook.Language) {
		return ""
	}
	if strings.HasSuffix(hook.Language, "script") && p.folder.isFile(strings.Fields(command + " x")[0]) {
		command = "./" + strings.TrimPrefix(command, "./")
	}
	command = strings.TrimSpace(command + " " + shell.Join(hook.Args...))
	calls := p.trace(command).calls
	if len(calls) != 1 || calls[0].tool == nil {
		return command
	}
	for fixingFlag.MatchString(command) {
		command = fixingFlag.ReplaceAllString(command, "$3")
	}
	if calls[0].kind() == kindFormat && !calls[0].hasCheckFlag() && setOf("ruff black isort prettier").has(calls[0].name()) {
		return command + " --check"
	}
	return command
}

const maxHookOperands = 20

// hookOperands lists the fewest folders and files that hold just the code that a hook is for.
func (p *Project) hookOperands(hook pipeline.Hook, l *line) ([]string, bool) {
	c := l.calls[0]
	if !hook.TakesFiles || c.name() == "golangci-lint" {
		return nil, true
	}
	if len(l.calls) > 1 || c.tool == nil || c.tool.language != python && c.tool.language != javascript && c.tool.language != ruby {
		return nil, false
	}
	if len(hook.Files)+len(hook.Exclude) == 0 {
		return []string{"."}, true
	}
	wanted, ok := hookFilter(hook)
	if !ok {
		return nil, false
	}
	files := slices.DeleteFunc(p.folder.files(".", ""), func(file string) bool { return languageOf(file) != c.tool.language })
	mixed := set{}
	for _, file := range files {
		for dir := path.Dir(file); !wanted(file) && !mixed[dir]; dir = path.Dir(dir) {
			mixed[dir] = true
		}
	}
	operands := set{}
	for _, file := range files {
		if !wanted(file) {
			continue
		}
		for file != "." && !mixed[path.Dir(file)] {
			file = path.Dir(file)
		}
		operands[c.operand(file)] = true
	}
	return slices.Sorted(maps.Keys(operands)), len(operands) > 0 && len(operands) <= maxHookOperands
}

var verboseSpace = lazy.Compile(`\(\?x\)|#.*|\s`)

// hookFilter is false if a pattern uses more of Python's syntax than Go shares.
func hookFilter(hook pipeline.Hook) (func(file string) bool, bool) {
	var patterns []*regexp.Regexp
	for _, text := range slices.Concat(hook.Files, hook.Exclude) {
		if strings.Contains(text, "(?x)") {
			text = verboseSpace.ReplaceAllString(text, "")
		}
		pattern, err := regexp.Compile(text)
		if err != nil {
			return nil, false
		}
		patterns = append(patterns, pattern)
	}
	return func(file string) bool {
		for i, pattern := range patterns {
			if pattern.MatchString(file) != (i < len(hook.Files)) {
				return false
			}
		}
		return true
	}, true
}

// hooksToSkip lists the hooks that a check must not run: they do harm, run the tests again, or judge the branch and not the files.
func (p *Project) hooksToSkip() []string {
	hooks, _ := p.hooks()
	var skipped []string
	for _, hook := range hooks {
		l := p.trace(hook.Entry)
		if hook.ID == "no-commit-to-branch" || strings.Contains(hook.ID+hook.Language, "docker") || harmOf(l) != "" || l.kind() == kindTest {
			skipped = append(skipped, hook.ID)
		}
	}
	return skipped
}

// withHooks makes a candidate that runs pre-commit safe. Its hooks mend what they find, which is how they fail.
func (p *Project) withHooks(c candidate) candidate {
	if !c.runsHooks() {
		return c
	}
	c.unchanged = true
	skipped := p.hooksToSkip()
	if i := slices.IndexFunc(c.env, func(variable string) bool { return strings.HasPrefix(variable, "SKIP=") }); i >= 0 {
		skipped = append(strings.Split(strings.TrimPrefix(c.env[i], "SKIP="), ","), skipped...)
		c.env = slices.Concat(c.env[:i], c.env[i+1:])
	}
	slices.Sort(skipped)
	skipped = slices.Compact(skipped)
	if len(skipped) > 0 {
		c.env = slices.Concat(c.env, []string{"SKIP=" + strings.Join(skipped, ",")})
	}
	return c
}
