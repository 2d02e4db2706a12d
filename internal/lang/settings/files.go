package settings

import (
	"path"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// contents are what a file says of the checks: the options of tools, and the commands that call them.
type contents struct {
	options options
	steps   []step
}

// A reader takes the contents from a file's text. It is false if the text does not parse.
type reader func(file, source string) (contents, bool)

var readers = []struct {
	file *lazy.Regexp
	read reader
}{
	{lazy.Compile(`/\.(github|gitea|forgejo)/workflows/[^/]+\.ya?ml$|/\.github/actions/.*/action\.ya?ml$`), githubWorkflow},
	{lazy.Compile(`\.gitlab-ci\.ya?ml$|/\.gitlab/ci/.*\.ya?ml$`), gitlabPipeline},
	{lazy.Compile(`/package\.json$`), parsed(".json", packageSettings)},
	{lazy.Compile(`/pyproject\.toml$`), parsed(".toml", pyprojectSettings)},
	{lazy.Compile(`/Cargo\.toml$`), parsed(".toml", cargoSettings)},
	{lazy.Compile(`/pom\.xml$`), parsed(".xml", pomSettings)},
	{lazy.Compile(`/(setup\.cfg|\.?(tox|pytest|mypy)\.ini|\.flake8|\.?pylintrc|\.coveragerc)$`), iniSettings},
	{lazy.Compile(`/\.(eslint|stylelint)ignore$`), ignoreList},
	{toolFile, toolSettings},
	{lazy.Compile(`/(GNUmakefile|[Mm]akefile|\.?[Jj]ustfile|[^/]+\.mk)$`), makeSteps},
	{lazy.Compile(`/CMakeLists\.txt$`), cmakeSteps},
}

// HoldsChecks reports whether Loosened reads a file of this name.
func HoldsChecks(file string) bool { return readerOf(file) != nil && !copiedIn.MatchString(file) }

// copiedIn matches the files of other projects.
var copiedIn = lazy.Compile(`(^|/)(vendor|third_party|node_modules)/`)

func readerOf(file string) reader {
	for _, row := range readers {
		if row.file.MatchString("/" + file) {
			return row.read
		}
	}
	return nil
}

func read(file string, content []byte) (contents, bool) {
	source := toolchain.Text(content)
	if strings.TrimSpace(source) == "" {
		return contents{}, true
	}
	return readerOf(file)(file, source)
}

func parsed(format string, take func(values any) contents) reader {
	return func(_, source string) (contents, bool) {
		values, err := toolchain.Values(format, source)
		return take(values), err == nil
	}
}

// toolFile matches a file that holds one tool's settings and nothing else. Its group is the tool.
var toolFile = lazy.Compile(`/\.?(ruff|pytest|clippy|tsconfig|jsconfig|pyright|eslint|oxlint|stylelint|biome|golangci|jest|vitest|vite|mocha|nyc|c8)` +
	`(?:rc|(?:rc|config|\.[\w.-]+)?\.(?:toml|jsonc?|ya?ml)|(?:rc|\.config)\.[cm]?[jt]s)$`)

// forBuilding matches a tsconfig that says what is shipped, and not what is checked.
var forBuilding = lazy.Compile(`^tsconfig\.(build|dist|prod|lib|cjs|esm)\b`)

func toolSettings(file, source string) (contents, bool) {
	tool := toolFile.FindStringSubmatch("/" + file)[1]
	var values any
	var err error
	switch format := path.Ext(file); {
	case forBuilding.MatchString(path.Base(file)):
	case oneOf(format, ".toml .yml .yaml"):
		values, err = toolchain.Values(format, source)
	case oneOf(format, ".js .cjs .mjs .ts .cts .mts"):
		values = scriptValues(source)
	case strings.HasPrefix(format, ".json"), strings.HasPrefix(strings.TrimSpace(source), "{"):
		values, err = toolchain.Values(".json", source)
	default:
		values, err = toolchain.Values(".yml", source)
	}
	if tool == "vite" {
		var tests []any
		for _, config := range items(values) {
			tests = append(tests, at(config, "test"))
		}
		values = items(tests)
	}
	if tool == "golangci" {
		// Its second format has other keys and defaults, so it counts as another tool.
		tool = strings.TrimSpace("golangci " + scalar(at(values, "version")))
	}
	var c contents
	c.addTool(tool, values)
	return c, err == nil
}

func ignoreList(file, source string) (contents, bool) {
	var patterns []any
	for line := range strings.Lines(source) {
		if pattern := strings.TrimSpace(line); pattern != "" && pattern[0] != '#' {
			patterns = append(patterns, pattern)
		}
	}
	var c contents
	c.addTool(strings.TrimSuffix(path.Base(file)[1:], "ignore"), map[string]any{"ignores": patterns})
	return c, true
}

func packageSettings(values any) contents {
	var c contents
	for tool := range strings.FieldsSeq("jest vitest mocha ava tap nyc c8 eslintConfig stylelint xo standard") {
		c.addTool(strings.TrimSuffix(tool, "Config"), at(values, tool))
	}
	if patterns := at(values, "eslintIgnore"); patterns != nil {
		c.addTool("eslint", map[string]any{"ignores": patterns})
	}
	for _, name := range keysOf(at(values, "scripts")) {
		c.steps = append(c.steps, step{name: name, text: scalar(at(values, "scripts", name))})
	}
	return c
}

const pythonTools = "ruff flake8 pycodestyle pylint mypy pyright basedpyright ty bandit pytest coverage"

func pyprojectSettings(values any) contents {
	var c contents
	for tool := range strings.FieldsSeq(pythonTools) {
		c.addTool(tool, at(values, "tool", tool))
	}
	return c
}

func cargoSettings(values any) contents {
	var c contents
	c.addTool("cargo", []any{
		map[string]any{"lints": []any{at(values, "lints"), at(values, "workspace", "lints")}},
		at(values, "profile", "test"), at(values, "profile", "dev"),
	})
	return c
}

var (
	mavenChecker  = lazy.Compile(`surefire|failsafe|checkstyle|spotbugs|pmd|spotless|jacoco|compiler|enforcer`)
	mavenProperty = lazy.Compile(`^(skip(Tests|ITs)|testFailureIgnore|maven\.test\..*)$`)
)

// pomSettings leaves profiles out, since they hold only when they are asked for.
func pomSettings(values any) contents {
	project := at(values, "project")
	properties := map[string]any{}
	for name, value := range table(at(project, "properties")) {
		if mavenProperty.MatchString(name) || mavenChecker.MatchString(name) {
			properties[name] = value
		}
	}
	var c contents
	c.addTool("maven", properties)
	// These run whether or not the file names them.
	c.addTool("maven-surefire-plugin", map[string]any{})
	c.addTool("maven-compiler-plugin", map[string]any{})
	for _, plugin := range items([]any{at(project, "build", "plugins", "plugin"), at(project, "build", "pluginManagement", "plugins", "plugin")}) {
		if name := scalar(at(plugin, "artifactId")); mavenChecker.MatchString(name) {
			c.addTool(name, []any{at(plugin, "configuration"), at(plugin, "executions")})
		}
	}
	return c
}

var iniSection = lazy.Compile(`^(?:tool:)?([a-z0-9]+)(?:-(.*))?`)

func iniSettings(file, source string) (contents, bool) {
	values, err := toolchain.Values(".ini", source)
	var c contents
	for _, section := range keysOf(values) {
		entries := table(at(values, section))
		match := iniSection.FindStringSubmatch(section)
		switch {
		case strings.HasSuffix(file, "coveragerc"):
			c.addTool("coverage", iniLists(entries))
		case strings.HasSuffix(file, "pylintrc"):
			c.addTool("pylint", iniLists(entries))
		case strings.HasPrefix(section, "testenv"):
			c.steps = append(c.steps, toxSteps(section, entries)...)
		case match != nil && oneOf(match[1], pythonTools):
			entries["module"] = match[2] // of [mypy-NAME]
			c.addTool(match[1], iniLists(entries))
		}
	}
	return c, err == nil
}

var (
	iniSeparator = lazy.Compile(`\s*[,\n]\s*`)
	perFileItem  = lazy.Compile(`[^\s,:]+:?`)
)

// iniLists gives values the shape that they have in TOML.
func iniLists(entries map[string]any) map[string]any {
	for key, value := range entries {
		switch text := scalar(value); {
		case key == "addopts":
		case strings.HasSuffix(plain(key), "perfileignores"):
			entries[key] = perFileIgnores(text)
		default:
			var list []any
			for _, item := range iniSeparator.Split(text, -1) {
				list = append(list, item)
			}
			entries[key] = list
		}
	}
	return entries
}

func perFileIgnores(text string) map[string]any {
	files := map[string]any{}
	file := ""
	for _, item := range perFileItem.FindAllString(text, -1) {
		if name, isFile := strings.CutSuffix(item, ":"); isFile {
			file = name
			continue
		}
		codes, _ := files[file].([]any)
		files[file] = append(codes, item)
	}
	return files
}

func toxSteps(section string, entries map[string]any) []step {
	var steps []step
	for line := range strings.SplitSeq(strings.ReplaceAll(scalar(entries["commands"]), "\\\n", " "), "\n") {
		command, mayFail := strings.CutPrefix(strings.TrimSpace(line), "-")
		s := step{name: section, text: command}
		if mayFail || strings.EqualFold(scalar(entries["ignore_outcome"]), "true") {
			s.off = off{mayFailNow, "ignore_outcome"}
		}
		steps = append(steps, s)
	}
	return steps
}
