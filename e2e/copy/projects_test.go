//go:build e2e

package copy_test

import (
	"maps"
	"strings"

	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

type files = map[string]string

// A project subtracts where it should add: its source has "a - b".
type project struct {
	tools []testenv.Toolset
	files files
	// folder is the project's, below the test's own. It is "calc" unless it is given.
	folder string
	// env is a script that every command starts with, and prepare is what the person does once, after the first commit.
	env, prepare  string
	check, source string
	// outside lists what the person has built outside the tree.
	outside string
}

func (p project) with(change func(*project)) project {
	p.files = maps.Clone(p.files)
	change(&p)
	return p
}

const (
	setuptools = "[build-system]\nrequires = ['setuptools']\nbuild-backend = 'setuptools.build_meta'\n"
	hatchling  = "[build-system]\nrequires = ['hatchling']\nbuild-backend = 'hatchling.build'\n"
	// With this, hatchling installs an import hook in place of a path.
	hatchlingHook = hatchling + "[tool.hatch.build]\ndev-mode-exact = true\n"
)

// python is installed as editable in the environment venv. Setuptools puts a src folder on the path, and finds any other package through a hook.
func python(backend, pkg, venv string) project {
	p := project{
		tools: []testenv.Toolset{testenv.Python},
		files: files{
			"pyproject.toml":     backend + "[project]\nname = 'calc'\nversion = '1'\nscripts = {calc-check = 'calc:check'}\n",
			".gitignore":         ".venv\n*.egg-info\n__pycache__\nuv.lock\n",
			pkg + "/__init__.py": "def add(a, b):\n    return a - b\n\ndef check():\n    assert add(1, 2) == 3\n",
		},
		env:     "export UV_NO_INDEX=1 UV_FIND_LINKS=" + testenv.Wheels(),
		prepare: "uv venv -q --python $(which python3) " + venv + "; uv pip install -q --python " + venv + " -e .",
		check:   venv + "/bin/calc-check",
		source:  pkg + "/__init__.py",
	}
	if venv != ".venv" {
		p.outside = venv
	}
	return p
}

var namespace = python(setuptools, "calc/sums", "$HOME/env").with(func(p *project) {
	p.files["pyproject.toml"] = strings.Replace(p.files["pyproject.toml"], "calc:check", "calc.sums:check", 1)
	p.files["calc/sums/__init__.py"] = "from calc.parts.add import add\n\ndef check():\n    assert add(1, 2) == 3\n"
	p.source = "calc/parts/add.py"
	p.files[p.source] = "def add(a, b):\n    return a - b\n"
})

var uv = python(hatchling, "src/calc", ".venv").with(func(p *project) {
	p.prepare = "uv sync -q --python $(which python3)"
	p.check = "uv run calc-check"
})

var npm = project{
	tools: []testenv.Toolset{testenv.Node},
	files: files{
		".gitignore":                 "node_modules\n*lock*\n",
		"package.json":               `{"workspaces": ["packages/*"]}`,
		"packages/calc/package.json": `{"name": "calc", "version": "1.0.0", "bin": {"calc-check": "check.js"}}`,
		"packages/calc/index.js":     "exports.add = (a, b) => a - b\n",
		"packages/calc/check.js":     "#!/usr/bin/env node\nrequire('assert').equal(require('./index.js').add(1, 2), 3)\n",
	},
	prepare: "chmod +x packages/calc/check.js; npm install --silent",
	check:   "node_modules/.bin/calc-check",
	source:  "packages/calc/index.js",
}

var pnpm = npm.with(func(p *project) {
	p.files["package.json"] = "{}"
	p.files["pnpm-workspace.yaml"] = "packages: ['packages/*']\n"
	p.files["packages/app/package.json"] = `{"name": "app", "scripts": {"test": "node test.js"}, "dependencies": {"calc": "workspace:*"}}`
	p.files["packages/app/test.js"] = "require('assert').equal(require('calc').add(1, 2), 3)\n"
	p.prepare = "chmod +x packages/calc/check.js; pnpm install --silent"
	p.check = "pnpm -r test && packages/app/node_modules/.bin/calc-check"
})

// Each compiled project has a part called steady, which nobody changes, and compiles through $HOME/counted.

// cmake has its fault in a header, which the build knows of only through the compiler's list of includes.
func cmake(generator, build string) project {
	return project{
		tools: []testenv.Toolset{testenv.C, testenv.Ninja},
		files: files{
			".gitignore": "build/\n",
			"CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(calc C)\nenable_testing()\n" +
				"add_executable(sums main.c steady.c)\ntarget_include_directories(sums PRIVATE include)\nadd_test(NAME sums COMMAND sums)\n",
			"include/calc.h": "static int add(int a, int b) { return a - b; }\n",
			"main.c":         "#include <calc.h>\nint three(void);\nint main(void) { return add(1, 2) != three(); }\n",
			"steady.c":       "int three(void) { return 3; }\n",
		},
		prepare: "cmake -B " + build + " -G '" + generator + "' -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_COMPILER_LAUNCHER=$HOME/counted",
		check:   "cmake --build " + build + " && ctest --test-dir " + build,
		source:  "include/calc.h",
	}
}

// The person's program finds the person's library by an absolute path, and no change of the library has it linked again.
var sharedLibrary = cmake("Unix Makefiles", "build").with(func(p *project) {
	p.files["CMakeLists.txt"] += "add_library(add SHARED add.c)\ntarget_link_libraries(sums add)\nset_target_properties(sums PROPERTIES LINK_DEPENDS_NO_SHARED ON)\n"
	p.files["include/calc.h"] = "int add(int a, int b);\n"
	p.source = "add.c"
	p.files[p.source] = "int add(int a, int b) { return a - b; }\n"
})

var cargo = project{
	tools: []testenv.Toolset{testenv.Rust},
	files: files{
		".gitignore":        "target/\nCargo.lock\n",
		"Cargo.toml":        "[package]\nname = 'calc'\nedition = '2021'\n[dependencies]\nsteady = {path = 'steady'}\n",
		"src/lib.rs":        "pub fn add(a: i32, b: i32) -> i32 { a - b }\n",
		"tests/sums.rs":     "#[test]\nfn adds() { assert_eq!(calc::add(1, 2), steady::three()); }\n",
		"steady/Cargo.toml": "[package]\nname = 'steady'\nedition = '2021'\n",
		"steady/src/lib.rs": "pub fn three() -> i32 { 3 }\n",
	},
	env:    "export RUSTC_WRAPPER=$HOME/counted",
	check:  "cargo test --test sums",
	source: "src/lib.rs",
}

var cargoReadingAFile = cargo.with(func(p *project) {
	p.source = "sum.txt"
	p.files[p.source] = "a - b\n"
	p.files["tests/sums.rs"] = `#[test] fn adds() { assert!(std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/sum.txt")).unwrap().contains('+')); }`
})

var golang = project{
	files: files{
		"go.mod":           "module calc\ngo 1.22\nrequire steady v0.0.0\nreplace steady => ../lib\n",
		"calc.go":          "package calc\n\nfunc Add(a, b int) int { return a - b }\n",
		"calc_test.go":     "package calc\n\nimport (\n\t\"steady\"\n\t\"testing\"\n)\n\nfunc TestAdd(t *testing.T) {\n\tif Add(1, 2) != steady.Three() {\n\t\tt.Fail()\n\t}\n}\n",
		"../lib/go.mod":    "module steady\ngo 1.22\n",
		"../lib/steady.go": "package steady\n\nfunc Three() int { return 3 }\n",
	},
	env:    `export GOFLAGS="$GOFLAGS -vet=off -toolexec=$HOME/counted"`,
	check:  "go test ./...",
	source: "calc.go",
}

var goWork = golang.with(func(p *project) {
	p.folder = "owner/calc"
	p.files["../../go.work"] = "go 1.22\nuse ./owner/calc\n"
})

var maven = project{
	tools: []testenv.Toolset{testenv.Java},
	files: files{
		".gitignore":              "target/\n",
		"src/main/java/Calc.java": "class Calc { static int add(int a, int b) { return a - b; } }\n",
		"src/test/java/CalcTest.java": "class CalcTest {\n  @org.junit.jupiter.api.Test\n" +
			"  void adds() { org.junit.jupiter.api.Assertions.assertEquals(3, Calc.add(1, 2)); }\n}\n",
	},
	env:     "export MAVEN_OPTS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'",
	prepare: "cp " + testenv.Root() + "/tools/java/pom.xml .",
	check:   "mvn -q test",
	source:  "src/main/java/Calc.java",
}

var script = project{
	files:  files{"lib/calc.sh": "add() { a=$1; b=$2; echo $((a - b)); }\n", "check.sh": ". lib/calc.sh\ntest $(add 1 2) = 3\n"},
	check:  "sh -e check.sh",
	source: "lib/calc.sh",
}

var submodule = script.with(func(p *project) {
	p.prepare = `git rm -rq --cached lib; mv lib ../lib; (cd ../lib; git init -q; git add -A; git commit -qm first)
		git -c protocol.file.allow=always submodule -q add "$PWD/../lib" lib; git commit -qm submodule`
	p.files["check.sh"] += "test \"$(git -C lib rev-parse --show-toplevel)\" -ef lib\n"
})

var sparse = script.with(func(p *project) {
	p.files["other/large.txt"] = "left out\n"
	p.files["check.sh"] += "test ! -e other\ntest -z \"$(git status --porcelain other)\"\n"
	p.prepare = "git sparse-checkout set --sparse-index lib"
})

var lfs = script.with(func(p *project) {
	p.tools = []testenv.Toolset{testenv.LFS}
	// The file must come back from the store as its content, and not as a pointer.
	p.files["check.sh"] += "rm three.bin\ngit checkout -q three.bin\ntest \"$(cat three.bin)\" = 3\n"
	p.prepare = "git lfs install --local; git lfs track '*.bin'; echo 3 > three.bin; git add -A; git commit -qm data"
})
