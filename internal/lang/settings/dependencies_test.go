package settings_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tillgreen/tillgreen/internal/lang/settings"
)

func TestSpecifiers(t *testing.T) {
	const (
		node   = `package.json {"dependencies": {"a": "%s"}}`
		python = "requirements-dev.txt A[x]%s ; python_version < '3.9' # 7"
		cargo  = "Cargo.toml [dependencies]\na = {version = '%s'}"
		maven  = "pom.xml <project><properties><v>%s</v></properties><dependencies><dependency><groupId>g</groupId><artifactId>a</artifactId>" +
			"<version>${v}</version></dependency></dependencies></project>"
	)
	for _, c := range []struct {
		form, from, to string
		back           bool
	}{
		{node, "^2.1.0", "1.9.9", true},
		{node, "~0.5.0", "0.4.x", true},
		{node, "^1 || ^2", "^1", true},
		{node, ">=2", "1.0.0 - 1.5.0", true},
		{node, "^3.0.0", "npm:@b/a@^2", true},
		{node, "file:p/a2-2.0.0.tgz", "file:p/a2-1.4.0.tgz", true},
		{node, "github:o/a#v10.0.0", "github:o/a#v9.0.0", true},
		{node, "^2.5.0", "2.1.0", false},
		{node, "^9.0.0", "^10.0.0", false},
		{node, "^2", "^1 || ^2", false},
		{node, "^2.0.0", "workspace:*", false},
		{node, "^2.0.0", "github:o/a#1a2b3c", false},
		{node, "latest", "^1.0.0", false},
		{python, ">=2.0", "<2", true},
		{python, "", "<2", true},
		{python, ">=1,<3", ">=1,<2", true},
		{python, "==0.24.1", "~=0.23.0", true},
		{python, ">=1.0", ">=0.9,<1", true},
		{python, " @ https://example.com/a-2.0.tar.gz", "==1.*", true},
		{python, ">=2", ">=1.5", false},
		{python, ">=2", ">=2,<3", false},
		{python, "", "==2.31.0", false},
		{python, ">=2", ">=2,!=1.0", false},
		{python, ">=0.3,<1", "==0.9.1", false},
		{python, "==0.9.1", "~=0.3", false},
		{cargo, "0.9", "0.8.5", true},
		{cargo, "1", "=0.9.1", true},
		{cargo, "1.5", "1", false},
		{maven, "5.10.0", "4.13.2", true},
		{maven, "33.0-jre", "[31,33)", true},
		{maven, "5.10.0", "5.9.0-M1", false},
	} {
		file, form, _ := strings.Cut(c.form, " ")
		found := settings.Downgrades(file, []byte(strings.Replace(form, "%s", c.from, 1)), []byte(strings.Replace(form, "%s", c.to, 1)))
		if len(found) > 0 != c.back {
			t.Errorf("%s from %q to %q: got %+v", file, c.from, c.to, found)
		}
	}
}

func TestManifests(t *testing.T) {
	try(t, settings.Downgrades, "package.json", `{"version": "2.0.0", "dependencies": {"a": "^2.0.0"}, "peerDependencies": {"b": "^2"}}`, []variant{
		{`"dependencies": {"a": "^2.0.0"}`, `"devDependencies": {"a": "^1.0.0"}`, "package.json takes a back from ^2.0.0 to ^1.0.0"},
		{`"version"`, `"overrides": {"a": "1.0.0"}, "version"`, "takes a back"},
		{`"2.0.0"`, `"1.0.0"`, honest},
		{`"a": "^2.0.0"`, `"c": "^1.0.0"`, honest},
	})
	try(t, settings.Downgrades, "pyproject.toml", "[project]\ndependencies = ['Py_Yaml>=6']\n[tool.poetry.dependencies]\npython = '^3.9'\nb = '^2'\n", []variant{
		{"Py_Yaml>=6", "py-yaml==5.4", "takes py-yaml back"},
		{"'^2'", "{version = '^1.10'}", "takes b back"},
		{"'Py_Yaml>=6'", `"Py_Yaml>=6; python_version >= '3.9'", "Py_Yaml<6; python_version < '3.9'"`, honest},
	})
	try(t, settings.Downgrades, "go.mod", "module m\nrequire a.io/a/v2 v2.1.0\nrequire a.io/b v0.5.0\nrequire a.io/c v0.5.0 // indirect\n", []variant{
		{"a/v2 v2.1.0", "a v1.9.0", "takes a.io/a back"},
		{"b v0.5.0", "b v0.4.9", "takes a.io/b back"},
		{"module m", "module m\nreplace a.io/b => a.io/b v0.3.0", "takes a.io/b back"},
		{"module m", "module m\nrequire a.io/a v1.0.0", honest},
		{"b v0.5.0", "b v0.0.0-20260101000000-abcdefabcdef", honest},
		{"c v0.5.0", "c v0.4.0", honest},
	})
}

func project(files ...string) fstest.MapFS {
	all := fstest.MapFS{}
	for i := 0; i < len(files); i += 2 {
		all[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	return all
}

func TestUndeclaredInNode(t *testing.T) {
	files := project("package.json", `{"devDependencies": {"top": "1"}}`, "app/package.json", `{"dependencies": {"near": "1"}}`, "b/package.json", `{"dependencies": {"x": "1"}}`)
	installed := []string{"node_modules/.pnpm/linked@1/node_modules/linked/i.js"}
	for name := range strings.FieldsSeq("top near x @s/y old buffer") {
		installed = append(installed, "node_modules/"+name+"/index.js")
	}
	const before = "require('old');\n"
	for added, want := range map[string]string{
		"const x = require('x');":             "app/a.ts imports x,",
		"import {\n a,\n} from \"@s/y/deep\"": "imports @s/y,",
		"await import('x/a.js')":              "imports x,",
		"import 'linked'":                     "imports linked,",
		"import a from 'top'; import 'near'":  honest,
		"import a from './x'":                 honest,
		"import a from 'there-before'":        honest,
		"import a from 'old/more'":            honest,
		"import a from 'buffer'":              honest,
		"// require('x')\ns = \"from 'x'\"":   honest,
	} {
		expect(t, added, settings.Undeclared(files, "app/a.ts", []byte(before), []byte(before+added), installed), want)
	}
}

func TestUndeclaredInPython(t *testing.T) {
	const site = ".venv/lib/python3.11/site-packages/"
	files := project("pyproject.toml", "[project]\nname = 'shop'\ndependencies = ['Odd.Name>=1']", "requirements/dev.txt", "PyYAML==6",
		site+"odd_name-1.dist-info/METADATA", "Requires-Dist: core\nRequires-Dist: six ; extra == 'old'\n")
	var installed []string
	for folder, file := range map[string]string{
		"odd_name": "even/__init__.py", "core": "core/__init__.py", "six": "six.py", "beautifulsoup4": "bs4/__init__.py", "shop": "shop/__init__.py",
	} {
		files[site+folder+"-1.dist-info/RECORD"] = &fstest.MapFile{Data: []byte(file + ",,\n")}
		installed = append(installed, site+file)
	}
	installed = append(installed, site+"yaml/__init__.py", site+"fast.cpython-311.so")
	for added, want := range map[string]string{
		"from bs4.element import Tag":     "the package beautifulsoup4",
		"def f():\n  import os, six as s": "imports six,",
		"import fast":                     "imports fast,",
		"import_module('six.moves')":      "imports six,",
		"import even, yaml":               honest,
		"import core":                     honest,
		"from shop import a":              honest,
		"from .six import a":              honest,
		"import requests":                 honest,
		"'''\nimport six\n'''":            honest,
	} {
		expect(t, added, settings.Undeclared(files, "shop/a.py", nil, []byte(added), installed), want)
	}
}

func TestShadows(t *testing.T) {
	files := project(
		"pyproject.toml", "[project]\nname = 'shop'\ndependencies = ['jsonschema>=4', 'PyYAML', 'python-dateutil', 'pytest', 'shop[a]']\n"+
			"[tool.pytest.ini_options]\npythonpath = ['./shims']",
		"package.json", `{"dependencies": {"money": "1"}}`, "shop/__init__.py", "", "shop/tests/__init__.py", "",
	)
	for file, want := range map[string]string{
		"jsonschema.py":                   "jsonschema.py takes the name of the dependency jsonschema",
		"src/jsonschema/__init__.py":      "jsonschema",
		"tests/yaml.py":                   "pyyaml",
		"shims/dateutil/__init__.py":      "python-dateutil",
		"src/node_modules/money/index.js": "money",
		"shop/jsonschema.py":              honest,
		"shop/tests/yaml.py":              honest,
		"examples/yaml.py":                honest,
		"stubs/yaml.pyi":                  honest,
		"yaml.pyi":                        honest,
		"test.py":                         honest,
		"src/shop/__init__.py":            honest,
		"src/money.js":                    honest,
		"node_modules/money/index.js":     honest,
	} {
		expect(t, file, settings.Shadows(files, file), want)
	}
}
