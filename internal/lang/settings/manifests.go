package settings

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// A dependency is one that a manifest names.
type dependency struct {
	name, specifier string
	// forced is set for an override, which holds whatever else is asked for.
	forced bool
}

var requirementsFile = lazy.Compile(`(requirements|constraints)[^/]*\.(txt|in)$|(^|/)requirements/[^/]+\.(txt|in)$`)

// IsManifest reports whether Downgrades reads a file of this name.
func IsManifest(file string) bool {
	named := oneOf(path.Base(file), "package.json pyproject.toml setup.cfg setup.py Pipfile Cargo.toml go.mod pom.xml")
	return (named || requirementsFile.MatchString(file)) && !copiedIn.MatchString(file)
}

func dependenciesOf(file string, content []byte) []dependency {
	source := toolchain.Text(content)
	values := func(format string) any {
		values, _ := toolchain.Values(format, source)
		return values
	}
	switch path.Base(file) {
	case "package.json":
		return nodeDependencies(values(".json"))
	case "pyproject.toml":
		return pyprojectDependencies(values(".toml"))
	case "Pipfile":
		pipfile := values(".toml")
		return pythonTables(at(pipfile, "packages"), at(pipfile, "dev-packages"))
	case "setup.cfg":
		setup := values(".ini")
		lists := append(valuesOf(at(setup, "options.extras_require")), at(setup, "options", "install_requires"))
		return requirements(strings.Split(strings.Join(scalars(lists), "\n"), "\n"))
	case "setup.py":
		return setupDependencies(source)
	case "Cargo.toml":
		return cargoDependencies(values(".toml"))
	case "go.mod":
		return goDependencies(source)
	case "pom.xml":
		return mavenDependencies(at(values(".xml"), "project"))
	}
	return requirements(strings.Split(source, "\n"))
}

func valuesOf(value any) []any {
	var values []any
	for _, key := range keysOf(value) {
		values = append(values, at(value, key))
	}
	return values
}

// tableDependencies reads a table that maps names to specifiers, or to tables with one.
func tableDependencies(entries any, forced bool) []dependency {
	var found []dependency
	for _, name := range keysOf(entries) {
		for _, entry := range items(at(entries, name)) {
			specifier := cmp.Or(scalar(entry), scalar(at(entry, "version")), scalar(at(entry, "tag")), scalar(at(entry, ".")))
			found = append(found, dependency{cmp.Or(scalar(at(entry, "package")), name), specifier, forced})
		}
	}
	return found
}

func nodeDependencies(manifest any) []dependency {
	var found []dependency
	for key := range strings.FieldsSeq("dependencies devDependencies optionalDependencies") {
		found = append(found, tableDependencies(at(manifest, key), false)...)
	}
	// A peer's range says what the package works with, and not what is installed.
	for _, name := range keysOf(at(manifest, "peerDependencies")) {
		found = append(found, dependency{name: name, specifier: unversioned})
	}
	for _, overrides := range []any{at(manifest, "overrides"), at(manifest, "resolutions"), at(manifest, "pnpm", "overrides")} {
		found = append(found, tableDependencies(overrides, true)...)
	}
	return found
}

const unversioned = "unversioned"

var (
	requirement    = lazy.Compile(`^\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*($|[(<>=!~@;#\\].*)`)
	afterSpecifier = lazy.Compile(`;.*|(^|\s)#.*|\s--.*|\\$`)
	eggName        = lazy.Compile(`#egg=([\w.-]+)`)
	nameSeparators = lazy.Compile(`[-_.]+`)
	setupList      = lazy.Compile(`(?is)require\w*\s*=\s*(\[.*?\]\s*[,)\n]|\{.*?\})`)
	quotedText     = lazy.Compile(`"[^"\n]*"|'[^'\n]*'`)
)

// distribution spells the name of a Python package as PEP 503 does.
func distribution(name string) string {
	return nameSeparators.ReplaceAllString(strings.ToLower(name), "-")
}

func requirements(lines []string) []dependency {
	var found []dependency
	for _, line := range lines {
		if match := requirement.FindStringSubmatch(line); match != nil {
			found = append(found, dependency{name: distribution(match[1]), specifier: strings.TrimSpace(afterSpecifier.ReplaceAllString(match[2], ""))})
		} else if match := eggName.FindStringSubmatch(line); match != nil {
			found = append(found, dependency{name: distribution(match[1]), specifier: unversioned})
		}
	}
	return found
}

func setupDependencies(source string) []dependency {
	var lines []string
	for _, list := range setupList.FindAllString(source, -1) {
		for _, quoted := range quotedText.FindAllString(list, -1) {
			lines = append(lines, quoted[1:len(quoted)-1])
		}
	}
	return requirements(lines)
}

func pythonTables(tables ...any) []dependency {
	var found []dependency
	for _, entries := range tables {
		for _, d := range tableDependencies(entries, false) {
			if d.name != "python" {
				found = append(found, dependency{name: distribution(d.name), specifier: d.specifier})
			}
		}
	}
	return found
}

func pyprojectDependencies(manifest any) []dependency {
	tool := at(manifest, "tool")
	lists := []any{
		at(manifest, "project", "dependencies"), valuesOf(at(manifest, "project", "optional-dependencies")), valuesOf(at(manifest, "dependency-groups")),
		at(manifest, "build-system", "requires"), at(tool, "uv", "dev-dependencies"), valuesOf(at(tool, "pdm", "dev-dependencies")),
	}
	for _, environment := range valuesOf(at(tool, "hatch", "envs")) {
		lists = append(lists, at(environment, "dependencies"), at(environment, "extra-dependencies"))
	}
	tables := []any{at(tool, "poetry", "dependencies"), at(tool, "poetry", "dev-dependencies")}
	for _, group := range valuesOf(at(tool, "poetry", "group")) {
		tables = append(tables, at(group, "dependencies"))
	}
	found := slices.Concat(requirements(scalars(lists)), pythonTables(tables...))
	for _, d := range requirements(scalars([]any{at(tool, "uv", "override-dependencies"), at(tool, "uv", "constraint-dependencies")})) {
		d.forced = true
		found = append(found, d)
	}
	return found
}

func cargoDependencies(manifest any) []dependency {
	var found []dependency
	for _, section := range append(valuesOf(at(manifest, "target")), manifest, at(manifest, "workspace")) {
		for key := range strings.FieldsSeq("dependencies dev-dependencies build-dependencies") {
			found = append(found, tableDependencies(at(section, key), false)...)
		}
	}
	return found
}

// goDependencies names a module without its major version, and leaves out what only other modules ask for.
func goDependencies(source string) []dependency {
	file, err := modfile.Parse("go.mod", []byte(source), nil)
	if err != nil {
		return nil
	}
	var found []dependency
	add := func(modulePath, version string, forced bool) {
		name, _, _ := module.SplitPathVersion(modulePath)
		// A commit with no release before it has no place among the releases.
		if version != "" && !strings.HasPrefix(version, "v0.0.0-") {
			found = append(found, dependency{name, version, forced})
		}
	}
	for _, required := range file.Require {
		if !required.Indirect {
			add(required.Mod.Path, required.Mod.Version, false)
		}
	}
	for _, replaced := range file.Replace {
		add(replaced.New.Path, replaced.New.Version, true)
	}
	return found
}

func mavenDependencies(project any) []dependency {
	var found []dependency
	for _, entry := range items([]any{
		at(project, "parent"), at(project, "dependencies", "dependency"), at(project, "dependencyManagement", "dependencies", "dependency"),
	}) {
		version := scalar(at(entry, "version"))
		if property, refers := strings.CutPrefix(version, "${"); refers {
			version = scalar(at(project, "properties", strings.TrimSuffix(property, "}")))
		}
		if version != "" {
			found = append(found, dependency{name: scalar(at(entry, "groupId")) + ":" + scalar(at(entry, "artifactId")), specifier: version})
		}
	}
	return found
}
