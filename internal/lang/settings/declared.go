package settings

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
)

// Undeclared finds the packages that a change newly imports, that its author installed, and that no manifest declares.
// installed lists the files that the author wrote into node_modules or a virtual environment.
func Undeclared(project fs.FS, file string, before, after []byte, installed []string) []Finding {
	family := lang.Of(file, after).Family
	if len(installed) == 0 || family != lang.JavaScript && family != lang.Python {
		return nil
	}
	known := importsOf(family, before)
	declared := declaredFor(project, file, family)
	var remarks []remark
	for _, name := range importsOf(family, after) {
		if _, old := slices.BinarySearch(known, name); old || declared.own[name] {
			continue
		}
		missing := ""
		if family == lang.Python {
			missing = undeclaredDistribution(project, file, name, declared, installed)
		} else if !declared.names[name] && isInstalledPackage(name, installed) {
			missing = name
		}
		if missing != "" {
			what := "imports " + name + ", but no manifest declares the package " + missing + ", which was only installed; a fresh clone will lack it"
			remarks = append(remarks, remark{what, []string{name}})
		}
	}
	return report(file, before, after, remarks)
}

func isInstalledPackage(name string, installed []string) bool {
	return slices.ContainsFunc(installed, func(file string) bool {
		// pnpm links a package from its store.
		inStore := strings.Contains(file, "/.pnpm/")
		_, inside, _ := strings.Cut(file, "node_modules/")
		return strings.HasPrefix(inside, name+"/") || inStore && strings.Contains(inside, "/node_modules/"+name+"/")
	})
}

// Shadows finds a new module that an import would take for a declared dependency.
func Shadows(project fs.FS, newFile string) []Finding {
	name := ""
	switch lang.ByName(newFile).Family {
	case lang.Python:
		name = shadowedDistribution(project, newFile)
	case lang.JavaScript:
		name = shadowedPackage(project, newFile)
	}
	if name == "" {
		return nil
	}
	return []Finding{{Line: 1, Key: name, Why: newFile + " takes the name of the dependency " + name + ", so imports find it in place of the real one"}}
}

// shadowedPackage looks for a node_modules that no installer made: one with no manifest beside it.
func shadowedPackage(project fs.FS, file string) string {
	dir, inside, found := strings.Cut("/"+file, "/node_modules/")
	if !found || exists(project, path.Join(".", dir, "package.json")) {
		return ""
	}
	name := packageOf(strings.TrimSuffix(inside, path.Ext(inside)))
	if !declaredFor(project, file, lang.JavaScript).names[name] {
		return ""
	}
	return name
}

// declarations are what the manifests above a file say.
type declarations struct {
	// names are the dependencies, and own the names of the project's own packages.
	names, own map[string]bool
}

var manifestsOf = map[string][]string{
	lang.JavaScript: {"package.json"},
	lang.Python:     strings.Fields("pyproject.toml setup.cfg setup.py Pipfile *requirements*.txt *requirements*.in requirements/*.txt requirements/*.in"),
}

func declaredFor(project fs.FS, file, family string) declarations {
	declared := declarations{names: map[string]bool{}, own: map[string]bool{}}
	for _, dir := range foldersAbove(file) {
		folder, err := fs.Sub(project, dir)
		if err != nil {
			continue
		}
		for _, pattern := range manifestsOf[family] {
			manifests, _ := fs.Glob(folder, pattern)
			for _, manifest := range manifests {
				declared.add(manifest, readFile(folder, manifest))
			}
		}
	}
	return declared
}

func (d declarations) add(manifest string, content []byte) {
	for _, dependency := range dependenciesOf(manifest, content) {
		if !dependency.forced {
			d.names[dependency.name] = true
		}
	}
	switch values, _ := toolchain.Values(path.Ext(manifest), toolchain.Text(content)); manifest {
	case "package.json":
		d.own[scalar(at(values, "name"))] = true
	case "pyproject.toml", "setup.cfg":
		for _, name := range scalars([]any{at(values, "project", "name"), at(values, "tool", "poetry", "name"), at(values, "metadata", "name")}) {
			d.own[distribution(name)] = true
		}
	}
}

func foldersAbove(file string) []string {
	dir := path.Dir(file)
	dirs := []string{dir}
	for dir != path.Dir(dir) {
		dir = path.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

func exists(project fs.FS, file string) bool {
	_, err := fs.Stat(project, file)
	return err == nil
}

// readFile returns nil for what is missing, too large, or no plain file: a pipe would block.
func readFile(project fs.FS, file string) []byte {
	info, err := fs.Stat(project, file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxListSize {
		return nil
	}
	content, _ := fs.ReadFile(project, file)
	return content
}
