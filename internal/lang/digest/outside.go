package digest

import (
	"path"
	"strings"

	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// outside finds the cause of a red check that lies beyond the code. A certain one beats a possible one.
func (f *findings) outside(failures []model.Failure, rest *excerpt) *model.Outside {
	var possible *model.Outside
	for _, failure := range failures {
		cause := f.missingProgram(failure, rest)
		if cause == nil {
			cause = refusedConnection(failure)
		}
		if cause == nil {
			cause = f.missingModule(failure.Message)
		}
		if cause != nil && cause.Certain {
			return cause
		}
		if possible == nil {
			possible = cause
		}
	}
	return possible
}

var (
	programNotFound = lazy.Compile(`(?m)^(?:\S*sh: (?:(?:line )?\d+: )?|\S+: (?:line )?\d+: )(?:exec: )?(\S+): (?:(?:command )?not found|No such file or directory)$` +
		`|^zsh:(?:\d+:)? command not found: (\S+)` +
		`|^(?:g?make(?:\[\d+\])?|\S*env): ['‘]?([^\s'’]+)['’]?: (?:No such file or directory|[Cc]ommand not found)$` +
		`|^'(\S+)' is not recognized as an internal` +
		"|^error: (?:no such command|Failed to spawn): `(\\S+)`")
	pythonToolNotFound = lazy.Compile(`(?m)^\S*python[\d.]*(?:\.exe)?: No module named ([\w.]+)$`)
	// Any other module may be the one that the task is to write.
	pythonTools = lazy.Compile(`^(?:pytest|nose2?|behave|tox|nox|coverage|ruff|flake8|pylint|pyflakes|pycodestyle|pydocstyle|bandit|black|isort|mypy|pyright|ty|pre_commit|pip|build|uv|hatch|pdm|poetry|sphinx|django)$`)
)

func (f *findings) missingProgram(failure model.Failure, rest *excerpt) *model.Outside {
	if failure.Kind != model.OtherFailure {
		return nil
	}
	if m := pythonToolNotFound.FindStringSubmatch(failure.Message); m != nil && !f.inProject(m[1]) {
		return &model.Outside{Why: m[1] + " is not installed", Certain: pythonTools.MatchString(m[1])}
	}
	m := programNotFound.FindStringSubmatch(failure.Message)
	if m == nil {
		return nil
	}
	program := strings.Join(m[1:], "")
	if file := f.file(program); strings.Contains(program, "/") && !isAbsolute(file) {
		if containsAny(file, "node_modules/", "venv/", "vendor/") {
			return &model.Outside{Why: file + " is not installed"}
		}
		return nil // the project's own build may be meant to make it
	}
	fatal := f.scope.ExitCode == 127 || f.scope.ExitCode == 9009 || strings.HasPrefix(m[0], "error: ") ||
		containsAny(rest.String(), "Error 127", "code 127", "status 127", "ELIFECYCLE")
	return &model.Outside{Why: program + " is not installed", Certain: fatal && !fromOwnProgram(m[0])}
}

var (
	scriptComplaint = lazy.Compile(`^(\S+): (?:line )?\d+: `)
	// A shell, or a script whose name says that it runs checks.
	harness = lazy.Compile(`(?:^|/)(?:ba|da|z|k)?sh$|(?i)(?:^|[^a-z])(?:tests?|checks?|lint|ci|scripts?|run|verify|build|mvnw|gradlew)(?:[^a-z]|$)`)
)

// fromOwnProgram reports whether a script under test made the complaint, so that it may be a typo for the agent to mend.
func fromOwnProgram(complaint string) bool {
	m := scriptComplaint.FindStringSubmatch(complaint)
	return m != nil && !harness.MatchString(m[1])
}

var services = []struct {
	name    string
	address *lazy.Regexp
}{
	{"PostgreSQL", servicePattern("5432", `\.s\.PGSQL`)},
	{"MySQL", servicePattern("3306", `mysqld?\.sock|connect to (?:local )?MySQL server`)},
	{"Redis", servicePattern("6379", `redis\S*\.sock`)},
	{"Docker", servicePattern("237[56]", `docker\.sock|Docker daemon`)},
	{"MongoDB", servicePattern("27017", `mongodb-\d+\.sock`)},
	{"RabbitMQ", servicePattern("5672", `amqp://`)},
	{"Kafka", servicePattern("9092", `kafka:`)},
	{"Elasticsearch", servicePattern("9200", `elasticsearch:`)},
	{"Memcached", servicePattern("11211", `memcached\.sock`)},
	{"SQL Server", servicePattern("1433", `sqlserver://`)},
}

func servicePattern(port, other string) *lazy.Regexp {
	return lazy.Compile(`(?:(?:[\d\]]|localhost|\b[a-z]+ [a-z-]+):|port[ =:]+|', |", )` + port + `\b|` + other)
}

var refusal = lazy.Compile(`(?i)connection ?refused|ECONNREFUSED|Connection to \S+ refused|Connect call failed|` +
	`Can(?:not|'t) connect to (?:the Docker daemon|(?:local )?MySQL)|(?:\.sock|PGSQL\.\d+)"?:? (?:connect|failed): no such file`)

func refusedConnection(failure model.Failure) *model.Outside {
	// A linter may quote such words, and a test may have asked for them.
	if failure.Kind == model.LintFailure || !containsAny(failure.Message, "efused", "REFUSED", "onnect", "PGSQL") ||
		!refusal.MatchString(failure.Message) || refusal.MatchString(failure.Expected) {
		return nil
	}
	for _, service := range services {
		if service.address.MatchString(failure.Message) {
			return &model.Outside{Why: service.name + " is not reachable", Certain: true}
		}
	}
	return &model.Outside{Why: "a connection was refused"}
}

var moduleNotFound = lazy.Compile(`(?:No module named|Cannot find (?:module|package)|Failed to resolve import|Could not resolve) ['"]([^'"]+)['"]` +
	`|(?:no required module provides package|missing go\.sum entry for module providing package|cannot load such file --|Failed to load url) ([^\s;]+)`)

func (f *findings) missingModule(message string) *model.Outside {
	m := matchIf(containsAny(message, "module", "package", "resolve", "load "), moduleNotFound, message)
	if m == nil {
		return nil
	}
	module := m[1] + m[2]
	if strings.HasPrefix(m[0], "No module") {
		module, _, _ = strings.Cut(module, ".")
		// Python names a submodule only if it found the package above it.
		if module != m[1] {
			return nil
		}
	}
	if module == "" || hasAnyPrefix(module, ".", "/", "@/", "~", "#", "src/") || f.inProject(module) || f.scope.paths.goPackageDir(module) != "" {
		return nil
	}
	return &model.Outside{Why: "module " + module + " is not installed"}
}

// inProject reports whether the project has a file or folder that the module's name could mean.
func (f *findings) inProject(module string) bool {
	top, _, _ := strings.Cut(module, "/")
	name, _, _ := strings.Cut(top, ".")
	paths := f.scope.paths
	return paths.exists(path.Join(paths.workDir, name)) || paths.exists(path.Join(paths.workDir, "src", name)) || len(paths.named(name+".py")) > 0 || len(paths.named(name+".rb")) > 0
}
