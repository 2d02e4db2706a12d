package settings

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// moduleNames has well-known distributions whose module goes by another name, for when they are not installed to say so.
var moduleNames = map[string]string{
	"attrs": "attr", "beautifulsoup4": "bs4", "djangorestframework": "rest-framework", "gitpython": "git", "opencv-python": "cv2",
	"pillow": "pil", "pycryptodome": "crypto", "pyjwt": "jwt", "pyopenssl": "openssl", "pyserial": "serial", "pyyaml": "yaml",
	"pyzmq": "zmq", "scikit-image": "skimage", "scikit-learn": "sklearn",
}

var nameAffix = lazy.Compile(`^python-|-(python|binary|py)$`)

// provider returns the declared distribution that, by its name, holds a module. It is "" if there is none.
func (d declarations) provider(module string) string {
	wanted := distribution(module)
	for _, name := range slices.Sorted(maps.Keys(d.names)) {
		if !d.own[name] && (name == wanted || moduleNames[name] == wanted || nameAffix.ReplaceAllString(name, "") == wanted) {
			return name
		}
	}
	return ""
}

// undeclaredDistribution returns the installed distribution that holds a module, unless installing the project would bring it too.
func undeclaredDistribution(project fs.FS, file, module string, declared declarations, installed []string) string {
	site := ""
	for _, written := range installed {
		dir, inside, found := strings.Cut(written, "site-packages/")
		if found && isOfModule(inside, module) {
			site = dir + "site-packages"
			break
		}
	}
	if site == "" || declared.provider(module) != "" || isLocal(project, file, module) {
		return ""
	}
	folders := distInfoFolders(project, site)
	reached := withRequirements(project, folders, declared)
	missing := module
	for _, name := range slices.Sorted(maps.Keys(folders)) {
		record := strings.Split(string(readFile(project, folders[name]+"/RECORD")), "\n")
		if !slices.ContainsFunc(record, func(row string) bool { return isOfModule(row, module) }) {
			continue
		}
		if reached[name] || declared.own[name] {
			return ""
		}
		missing = name
	}
	return missing
}

func isOfModule(file, module string) bool {
	return strings.HasPrefix(file, module+"/") || strings.HasPrefix(file, module+".") && !strings.Contains(file, "-info/")
}

func isLocal(project fs.FS, file, module string) bool {
	return slices.ContainsFunc([]string{path.Dir(file), ".", "src"}, func(dir string) bool {
		return isImportRoot(project, dir) && (exists(project, path.Join(dir, module+".py")) || exists(project, path.Join(dir, module, "__init__.py")))
	})
}

// distInfoFolders maps each installed distribution to the folder that describes it.
func distInfoFolders(project fs.FS, site string) map[string]string {
	folders := map[string]string{}
	entries, _ := fs.ReadDir(project, site)
	for _, entry := range entries {
		if name, _, _ := strings.Cut(entry.Name(), "-"); strings.HasSuffix(entry.Name(), ".dist-info") {
			folders[distribution(name)] = path.Join(site, entry.Name())
		}
	}
	return folders
}

var requiresDist = lazy.Compile(`(?m)^Requires-Dist:\s*([\w.-]+)(.*)`)

// withRequirements adds what the declared distributions always bring along, as FastAPI does Pydantic.
func withRequirements(project fs.FS, folders map[string]string, declared declarations) map[string]bool {
	reached := maps.Clone(declared.names)
	queue := slices.Collect(maps.Keys(reached))
	for i := 0; i < len(queue); i++ {
		for _, match := range requiresDist.FindAllStringSubmatch(string(readFile(project, folders[queue[i]]+"/METADATA")), -1) {
			if name := distribution(match[1]); !reached[name] && !strings.Contains(match[2], "extra") {
				reached[name] = true
				queue = append(queue, name)
			}
		}
	}
	return reached
}

func shadowedDistribution(project fs.FS, file string) string {
	module := strings.TrimSuffix(strings.TrimSuffix(file, ".py"), "/__init__")
	if !isImportRoot(project, path.Dir(module)) {
		return ""
	}
	return declaredFor(project, file, lang.Python).provider(path.Base(module))
}

// isImportRoot reports whether Python looks in a folder for top modules, ahead of the installed ones.
// pytest adds the folders of tests that are no packages, and those of its pythonpath.
func isImportRoot(project fs.FS, dir string) bool {
	if dir == "." {
		return true
	}
	if exists(project, path.Join(dir, "__init__.py")) {
		return false
	}
	if oneOf(path.Base(dir), "src test tests") {
		return true
	}
	for name := range strings.FieldsSeq("pyproject.toml setup.py requirements.txt conftest.py") {
		if exists(project, path.Join(dir, name)) {
			return true
		}
	}
	values, _ := toolchain.Values(".toml", toolchain.Text(readFile(project, "pyproject.toml")))
	added := scalars(at(values, "tool", "pytest", "ini_options", "pythonpath"))
	return slices.ContainsFunc(added, func(root string) bool { return path.Clean(root) == dir })
}
