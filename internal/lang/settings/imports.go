package settings

import (
	"slices"
	"strings"

	"github.com/tillgreen/tillgreen/internal/lang"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/sys/lazy"
)

// Each pattern also matches comments and strings, so that an import which is only quoted is passed over.
var (
	nodeImport = lazy.Compile(`\b(?:from|import|(?:require|import)\s*\()\s*["']([^"'\n]+)["']|//.*|/\*(?s:.*?)\*/|` +
		`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|` + "`[^`]*`")
	pythonImport = lazy.Compile(`(?m)^[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+([\w., \t]+))|\b(?:import_module|__import__)\(["'](\w+)[\w.]*["']|` +
		`#.*|"""(?s:.*?)"""|'''(?s:.*?)'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`)
)

// nodeBuiltIns are those that a package of the same name exists for. Node.js prefers its own.
const nodeBuiltIns = "assert buffer console constants crypto domain events fs http https os path process punycode querystring stream string_decoder " +
	"timers tty url util vm zlib"

// importsOf lists, sorted, the packages or top modules that code imports.
func importsOf(family string, content []byte) []string {
	source := toolchain.Text(content)
	var names []string
	if family == lang.Python {
		for _, match := range pythonImport.FindAllStringSubmatch(source, -1) {
			for item := range strings.SplitSeq(match[1]+match[2]+match[3], ",") {
				module, _, _ := strings.Cut(strings.TrimSpace(item), " ")
				top, _, _ := strings.Cut(module, ".")
				names = append(names, top)
			}
		}
	} else {
		for _, match := range nodeImport.FindAllStringSubmatch(source, -1) {
			if name := packageOf(match[1]); !oneOf(name, nodeBuiltIns) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" || name[0] == '.' })
}

// packageOf cuts "@scope/name/file" and "name/file" down to the package.
func packageOf(specifier string) string {
	parts := strings.Split(specifier, "/")
	if strings.HasPrefix(specifier, "@") && len(parts) > 1 {
		return parts[0] + "/" + parts[1]
	}
	return parts[0]
}
