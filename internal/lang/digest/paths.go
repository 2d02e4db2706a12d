package digest

import (
	"io/fs"
	"net/url"
	"path"
	"strings"

	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

const (
	maxIndexed = 200_000
	maxCached  = 20_000
)

// paths turns the paths of a log into project-relative ones.
type paths struct {
	root string
	// workDir is the folder in which the command ran, or nothing for the root.
	workDir string
	project fs.FS
	// The index is built on first need: most logs never call for it.
	byBase    map[string][]string
	goModules map[string]string // module path to folder
	cache     map[[2]string]string
}

func newPaths(o Options) *paths {
	p := &paths{project: o.Project, cache: map[[2]string]string{}}
	p.root = strings.TrimSuffix(strings.ReplaceAll(o.Root, `\`, "/"), "/")
	if dir := path.Clean(strings.ReplaceAll(o.Dir, `\`, "/")); dir != "." {
		p.workDir = dir
	}
	return p
}

// resolve returns the project-relative form of a path that was printed in dir. A path outside the project stays absolute.
func (p *paths) resolve(dir, file string) string {
	if file == "" {
		return ""
	}
	resolved, ok := p.cache[[2]string{dir, file}]
	if !ok {
		resolved = p.lookUp(dir, file)
		if len(p.cache) < maxCached && len(file) < 256 {
			p.cache[[2]string{dir, strings.Clone(file)}] = strings.Clone(resolved)
		}
	}
	return resolved
}

func (p *paths) lookUp(dir, file string) string {
	if rest, ok := strings.CutPrefix(file, "file://"); ok {
		file = rest
		if unescaped, err := url.PathUnescape(rest); err == nil {
			file = cleanText(unescaped)
		}
		if onDrive := strings.TrimPrefix(file, "/"); hasDrive(onDrive) {
			file = onDrive
		}
	}
	file = path.Clean(strings.ReplaceAll(file, `\`, "/"))
	if p.root != "" {
		if rest, ok := strings.CutPrefix(file+"/", p.root+"/"); ok {
			return path.Clean(rest)
		}
	}
	if isAbsolute(file) {
		return file
	}
	joined := path.Join(dir, file)
	if p.project == nil || p.exists(joined) {
		return joined
	}
	for strings.HasPrefix(file, "../") {
		file = file[len("../"):]
	}
	if found := p.byTail(file, dir, p.workDir); found != "" {
		return found
	}
	// Some tools print paths from the root of their workspace, wherever they run.
	for above := p.workDir; above != path.Dir(above); {
		above = path.Dir(above)
		if found := path.Join(above, file); p.exists(found) {
			return found
		}
	}
	return joined
}

func isAbsolute(file string) bool { return strings.HasPrefix(file, "/") || hasDrive(file) }

func hasDrive(file string) bool {
	return len(file) > 2 && file[1] == ':' && (file[2] == '/' || file[2] == '\\')
}

func (p *paths) exists(file string) bool {
	if p.project == nil {
		return false
	}
	_, err := fs.Stat(p.project, file)
	return err == nil
}

// byTail returns the file whose path ends this way, from the first of the folders that has any. If that has several, it returns nothing.
func (p *paths) byTail(tail string, folders ...string) string {
	for _, folder := range folders {
		found := ""
		for _, file := range p.named(path.Base(tail)) {
			if !isWithin(folder, file) || file != tail && !strings.HasSuffix(file, "/"+tail) {
				continue
			}
			if found != "" {
				return ""
			}
			found = file
		}
		if found != "" {
			return found
		}
	}
	return ""
}

func isWithin(folder, file string) bool {
	return folder == "" || folder == "." || strings.HasPrefix(file, folder+"/")
}

// named lists the project's files and folders with this base name.
func (p *paths) named(base string) []string {
	if p.byBase != nil || p.project == nil {
		return p.byBase[base]
	}
	p.byBase = map[string][]string{}
	seen := 0
	// An unreadable folder only leaves some paths as the log printed them.
	_ = fs.WalkDir(p.project, ".", func(file string, entry fs.DirEntry, _ error) error {
		seen++
		if seen > maxIndexed || entry == nil {
			return fs.SkipAll
		}
		if entry.IsDir() && file != "." && isGenerated(entry.Name()) {
			return fs.SkipDir
		}
		p.byBase[entry.Name()] = append(p.byBase[entry.Name()], cleanText(file))
		return nil
	})
	return p.byBase[base]
}

func isGenerated(folder string) bool {
	switch folder {
	case "node_modules", "target", "vendor", "venv", "__pycache__":
		return true
	}
	return strings.HasPrefix(folder, ".")
}

var moduleLine = lazy.Compile(`(?m)^module\s+"?([^\s"]+)`)

// nearness is highest for the innermost folder that holds the command's, then for one below it.
func (p *paths) nearness(folder string) int {
	switch {
	case folder == "." || isWithin(folder, p.workDir+"/"):
		return 1 + len(folder)
	case isWithin(p.workDir, folder):
		return 1
	}
	return 0
}

// goPackageDir returns the folder of a Go package, or nothing if no module of the project holds it.
func (p *paths) goPackageDir(importPath string) string {
	if p.goModules == nil {
		p.goModules = map[string]string{}
		for _, file := range p.named("go.mod") {
			text, _ := fs.ReadFile(p.project, file) // unreadable is the same as absent
			m := moduleLine.FindSubmatch(text)
			if m == nil {
				continue
			}
			// Of two modules with one name, the command ran the one at its folder.
			known := p.goModules[string(m[1])]
			if known == "" || p.nearness(path.Dir(file)) > p.nearness(known) {
				p.goModules[string(m[1])] = path.Dir(file)
			}
		}
	}
	for module := importPath; module != "." && module != "/"; module = path.Dir(module) {
		if dir, ok := p.goModules[module]; ok {
			return path.Join(dir, strings.TrimPrefix(importPath, module))
		}
	}
	return ""
}
