package toolchain

import (
	"cmp"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/proc"
)

func golangciStack() stack {
	return stack{name: "golangci", discover: discoverGolangci, variables: golangciVariables}
}

var golangciNames = strings.Fields(".golangci.yml .golangci.yaml .golangci.toml .golangci.json")

// golangciVariables gives each tree a cache of its own. A cached issue keeps the path of the tree in which it was found.
func golangciVariables(p *Project, l *line) []string {
	calls := slices.ContainsFunc(l.leaves(), func(c *call) bool { return c.name() == "golangci-lint" })
	caches := cmp.Or(proc.Getenv(p.folder.env, "XDG_CACHE_HOME"), filepath.Join(proc.Getenv(p.folder.env, "HOME"), ".cache"))
	if !calls && !p.folder.has(golangciNames...) || !filepath.IsAbs(caches) {
		return nil
	}
	const name = "GOLANGCI_LINT_CACHE"
	shared := cmp.Or(proc.Getenv(p.folder.env, name), filepath.Join(caches, "golangci-lint"))
	tree := sha256.Sum256([]byte(p.folder.dir))
	return []string{name + "=" + filepath.Join(shared, fmt.Sprintf("tree-%x", tree[:6]))}
}

func discoverGolangci(p *Project) ([]candidate, error) {
	origin := p.folder.first(".", golangciNames...)
	module, packages, err := p.golang.goPackages()
	if err != nil || origin == "" || module == "" {
		return nil, err
	}
	// The linter has the better words for a file that does not parse.
	settings, _ := Values(path.Ext(origin), p.folder.read(origin))
	program, why := p.golang.golangci(settings)
	// It would else refuse to run beside another copy's check.
	run := program + " run --allow-parallel-runners "
	if lookup(settings, "issues", "fix") == true {
		run += "--fix=false "
	}
	return []candidate{{run: run + packages, origin: origin, leftOut: why}}, nil
}

// golangci returns how to call the linter, the project's own first, and why it cannot be called.
func (p goProject) golangci(settings any) (program, why string) {
	const name = "golangci-lint"
	if strings.Contains(p.folder.read("go.mod"), "/cmd/"+name) {
		return "go tool " + name, ""
	}
	program = name
	file := p.folder.program(name)
	if own := p.folder.first(".", "bin/"+name, ".bin/"+name); own != "" {
		program = own
		file = p.folder.abs(own)
	}
	if file == "" {
		return program, notInstalled(name)
	}
	// Each major version refuses the other's settings.
	build, err := buildinfo.ReadFile(file)
	if err == nil && settings != nil && strings.Contains(build.Path, "/v2/") != (fmt.Sprint(lookup(settings, "version")) == "2") {
		return program, "its settings are for another major version than the installed " + name
	}
	return program, ""
}
