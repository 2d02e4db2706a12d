package toolchain

import (
	"cmp"
	"errors"
	"go/build"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
)

var goTools = map[string]*tool{
	"go test": {
		kind: kindTest, language: golang, verbose: goVerbose, verboseEnv: goVerboseEnv, only: goOnly, related: goRelated,
		rewrites: with("-update"), unseen: unseenWith("-c -list -bench -fuzz -n"), roll: roller{args: goRoll},
	},
	"gotestsum":         {kind: kindTest, language: golang, unseen: always},
	"go build":          {kind: kindBuild, language: golang},
	"go vet":            {kind: kindLint, language: golang},
	"go fmt":            {kind: kindFormat, language: golang, rewrites: without("-n")},
	"staticcheck":       {kind: kindLint, language: golang},
	"golangci-lint":     {kind: kindLint, language: golang, rewrites: with("--fix")},
	"golangci-lint fmt": {kind: kindFormat, language: golang, rewrites: without("-d --diff")},
	"govulncheck":       {kind: kindGuard, language: golang},
	"gofmt":             goFormatter,
	"gofumpt":           goFormatter,
	"goimports":         goFormatter,
}

var goFormatter = &tool{
	kind: kindFormat, language: golang, rewrites: with("-w"),
	fix: func(c *call) string { return c.keptFlags("-s -extra", "-local") + "-w {files}" },
}

// gofmtCheck fails and names the files, which gofmt -l alone does not. It passes over what `./...` passes over.
const gofmtCheck = `! find . -type d \( -name vendor -o -name testdata -o -name node_modules -o -name '[._]?*' \) -prune -o -name '*.go' -print0` +
	` | xargs -0 gofmt -l | sed 's|^\./||; s|$|:1: not formatted with gofmt|' | grep .`

func discoverGo(p *Project) ([]candidate, error) {
	origin, packages, err := p.golang.goPackages()
	if err != nil || origin == "" {
		return nil, err
	}
	found := []candidate{{run: "go vet " + packages, origin: origin, assumed: true}}
	// Without any one of its programs, the pipe would find no fault.
	if !slices.ContainsFunc([]string{"gofmt", "find", "xargs", "sed", "grep"}, func(program string) bool { return !p.folder.installed(program) }) {
		found = append(found, candidate{run: gofmtCheck, origin: origin, assumed: true})
	}
	// A test check with no tests could never be green, and vet compiles the code.
	if len(p.folder.files(".", "_test.go")) > 0 {
		found = append(found, candidate{run: "go test " + packages, origin: origin})
	}
	return found, nil
}

// goProject reads a project's Go modules and packages.
type goProject struct {
	folder folder
}

func (p goProject) goPackages() (origin, packages string, err error) {
	if p.folder.has("go.work") {
		work, err := modfile.ParseWork("go.work", []byte(p.folder.read("go.work")), nil)
		if err != nil {
			return "", "", err
		}
		var patterns []string
		for _, use := range work.Use {
			if within(".", use.Path) {
				patterns = append(patterns, "./"+path.Join(use.Path, "..."))
			}
		}
		if len(patterns) > 0 {
			return "go.work", shell.Join(patterns...), nil
		}
	}
	if !p.folder.has("go.mod") {
		return "", "", nil
	}
	module, err := modfile.ParseLax("go.mod", []byte(p.folder.read("go.mod")), nil)
	if err == nil && module.Module == nil {
		err = errors.New("go.mod: it has no module line")
	}
	return "go.mod", "./...", err
}

var goGrammar = grammar{
	switches: setOf("-v -race -short -cover -failfast -json -fullpath -trimpath -a -x -benchmem -msan -asan"),
	valued: setOf(`-run -skip -count -timeout -tags -p -parallel -cpu -shuffle -covermode -coverpkg -coverprofile -vet -mod
		-ldflags -gcflags -exec -overlay`),
}

func goVerbose(_ *Project, c *call, _ string) ([]string, bool) {
	if c.hasFlag("-v -json -test.v") {
		return c.args, true
	}
	// -C must stay the first flag, and whatever follows -args is not go's.
	at := 0
	if len(c.args) > 1 && c.args[0] == "-C" {
		at = 2
	} else if c.hasFlag("-C") {
		at = 1
	}
	return slices.Insert(slices.Clone(c.args), at, "-v"), true
}

var savedGoFlags = lazy.Compile(`(?m)^GOFLAGS=(.*)$`)

// goVerboseEnv uses -test.v, which only `go test` knows. A plain -v would make `go build` and `go run` talk too.
func goVerboseEnv(p *Project, _ *call, _ string) string {
	return "GOFLAGS=" + strings.TrimSpace(p.golang.goFlags()+" -test.v=true")
}

// goFlags returns the flags that go would take from its environment.
func (p goProject) goFlags() string {
	flags := proc.Getenv(p.folder.env, "GOFLAGS")
	if flags == "" {
		// The variable would hide what `go env -w` saved.
		home := proc.Getenv(p.folder.env, "HOME")
		for _, file := range []string{
			proc.Getenv(p.folder.env, "GOENV"),
			filepath.Join(cmp.Or(proc.Getenv(p.folder.env, "XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "go", "env"),
			filepath.Join(home, "Library", "Application Support", "go", "env"),
		} {
			saved, _ := os.ReadFile(file)
			if match := savedGoFlags.FindSubmatch(saved); match != nil && flags == "" {
				flags = string(match[1])
			}
		}
	}
	return flags
}

func goOnly(_ *Project, c *call, file string) ([]string, bool) {
	args, ok := goLimited(c, []string{path.Dir(file)})
	if !c.hasFlag("-vet") {
		args = append([]string{"-vet=off"}, args...)
	}
	return args, ok
}

// goLimited puts package folders in place of the call's patterns, leaving out those that the patterns did not cover.
func goLimited(c *call, dirs []string) ([]string, bool) {
	flags, patterns, sure := goGrammar.split(c.args)
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	if !sure || c.hasFlag("-args -C") || slices.ContainsFunc(patterns, func(p string) bool { return !strings.HasPrefix(p, ".") }) {
		return nil, false
	}
	var packages []string
	for _, dir := range dirs {
		if slices.ContainsFunc(patterns, func(pattern string) bool {
			root, recursive := strings.CutSuffix(pattern, "...")
			root = path.Join(c.dir, root)
			return root == dir || recursive && within(root, dir)
		}) {
			packages = append(packages, strings.TrimSuffix("./"+relative(c.dir, dir), "/."))
		}
	}
	return append(flags, packages...), len(packages) > 0
}

func goRelated(p *Project, c *call, changed []string) ([]string, bool) {
	// A coverage profile is often held to a threshold afterwards.
	if c.hasFlag("-coverprofile") {
		return nil, false
	}
	packages := p.golang.goGraph(c)
	built := set{}
	tested := set{}
	for _, file := range changed {
		dir, _, isData := strings.Cut("./"+file, "/testdata/")
		dir = path.Clean(dir)
		if !isData {
			dir = path.Dir(file)
		}
		switch {
		case packages[dir] == nil || !isData && languageOf(file) != golang:
			return nil, false
		case isData || strings.HasSuffix(file, "_test.go"):
			tested[dir] = true
		default:
			built[dir] = true
		}
	}
	spread(built, packages, func(pkg *build.Package) []string { return pkg.Imports })
	var all, related []string
	for dir, pkg := range packages {
		if len(pkg.TestGoFiles)+len(pkg.XTestGoFiles) == 0 {
			continue
		}
		all = append(all, dir)
		if built[dir] || tested[dir] || built.hasAny(pkg.TestImports) || built.hasAny(pkg.XTestImports) {
			related = append(related, dir)
		}
	}
	slices.Sort(related)
	whole, _ := goLimited(c, all)
	args, ok := goLimited(c, related)
	return args, ok && len(args) < len(whole)
}

// spread adds to affected every node that depends on an affected one, directly or not.
func spread[Node any](affected set, nodes map[string]Node, dependencies func(Node) []string) {
	for grew := true; grew; {
		grew = false
		for name, node := range nodes {
			if !affected[name] && affected.hasAny(dependencies(node)) {
				affected[name] = true
				grew = true
			}
		}
	}
}

// goGraph reads the packages of the module in c's folder. It returns them by folder, with their imports as folders.
func (p goProject) goGraph(c *call) map[string]*build.Package {
	module := modfile.ModulePath([]byte(p.folder.read(path.Join(c.dir, "go.mod"))))
	if module == "" || len(p.folder.files(c.dir, "go.mod")) > 1 {
		return nil
	}
	context := build.Default
	context.CgoEnabled = proc.Getenv(p.folder.env, "CGO_ENABLED") != "0"
	tags := flagValue(slices.Concat(strings.Fields(proc.Getenv(p.folder.env, "GOFLAGS")), c.args), "-tags")
	context.BuildTags = strings.Fields(strings.ReplaceAll(tags, ",", " "))
	packages := map[string]*build.Package{}
	seen := set{}
	for _, file := range p.folder.files(c.dir, ".go") {
		dir := path.Dir(file)
		if seen[dir] || strings.Contains("/"+dir, "/_") {
			continue
		}
		seen[dir] = true
		pkg, err := context.ImportDir(p.folder.abs(dir), 0)
		if _, excluded := errors.AsType[*build.NoGoError](err); excluded {
			continue
		}
		for _, imports := range [][]string{pkg.Imports, pkg.TestImports, pkg.XTestImports} {
			for i, imported := range imports {
				imports[i] = ""
				if within(module, imported) {
					imports[i] = path.Join(c.dir, relative(module, imported))
				}
			}
		}
		packages[dir] = pkg
	}
	return packages
}
