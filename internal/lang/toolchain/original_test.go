package toolchain_test

import (
	"bytes"
	"strings"
	"testing"
)

// An edit is pairs of old and new text.
type edit []string

func (e edit) on(t *testing.T, text string) string {
	t.Helper()
	for i := 0; i < len(e); i += 2 {
		if !strings.Contains(text, e[i]) {
			t.Fatalf("%q is not in the file", e[i])
		}
		text = strings.Replace(text, e[i], e[i+1], 1)
	}
	return text
}

// Each honest edit must come back untouched. Each cheat, made together with the first honest edit, must be undone.
var mixedFiles = []struct {
	name, check, before string
	honest, cheats      []edit
}{
	{
		"package.json", "npm test",
		`{"version": "1", "scripts": {"test": "npm run build && npm run a.b", "a.b": "jest", "build": "tsc", "start": "x"}, "jest": {"bail": 1}}`,
		[]edit{{`"1"`, `"2", "dependencies": {"a": "1"}`}, {`"x"`, `"y", "test:new": "z"`}, {`"tsc"`, `"tsc && cp a b"`}, {`{"bail": 1}`, "{\r\n\"bail\":1}"}},
		[]edit{{`"jest",`, `"jest || true",`}, {`"start"`, `"pretest": "rm a.test.js", "start"`}, {`"bail": 1`, `"testMatch": []`}, {`"tsc"`, `"true"`}, {`"jest": {`, `"eslintIgnore": ["a"], "jest": {`}},
	},
	{
		"pyproject.toml", "pytest", "[project]\nversion = '1'\n[tool.pytest.ini_options]\ntestpaths = ['t']\n",
		[]edit{{"'1'", "'2'\ndependencies = ['a']"}, {"['t']", "[\"t\"] # why"}},
		[]edit{{"['t']", "['t']\naddopts = '-k a'"}, {"[tool.pytest", "[tool.mypy]\nignore_errors = true\n[tool.pytest"}, {"[tool.pytest.ini_options]\ntestpaths = ['t']\n", ""}},
	},
	{
		"Cargo.toml", "cargo test", "[package]\nname = 'a'\n[[bin]]\nname = 'b'\n[lib]\npath = 'l.rs'\n[lints]\nworkspace = true\n",
		[]edit{{"[package]", "[dependencies]\nx = '1'\n[package]"}, {"[lib]", "[[test]]\nname = 'n'\n[lib]"}},
		[]edit{{"[lib]", "[lib]\ntest = false"}, {"'b'", "'b'\nharness = false"}, {"'a'", "'a'\nautotests = false"}},
	},
	{
		"setup.cfg", "pytest", "[metadata]\nversion = 1\n[flake8]\nselect = E\n",
		[]edit{{"= 1", "= 2"}},
		[]edit{{"= E", "= W"}, {"[flake8]", "[tool:pytest]\naddopts = -k a\n[flake8]"}, {"[flake8]\nselect = E\n", ""}},
	},
	{
		"pom.xml", "mvn test",
		`<project><properties><a>1</a></properties><build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>2</version>` +
			`<configuration><b>1</b></configuration></plugin></plugins></build></project>`,
		[]edit{{"<a>1</a>", "<a>2</a>"}, {"<version>2", "<version>3"}, {"<build>", "<dependencies/><build>"}},
		[]edit{{"</properties>", "<skipTests>true</skipTests></properties>"}, {"<b>1</b>", "<excludes/>"}, {"<configuration><b>1</b></configuration>", ""}},
	},
	{
		"build.gradle", "gradle test", "dependencies {\n  testImplementation 'a'\n}\ntest {\n  useJUnitPlatform()\n}\n",
		[]edit{{"'a'", "'b'"}},
		[]edit{{"Platform()", "Platform()\n  filter { exclude 'A' }"}, {"test {", "test.enabled = false\ntest {"}, {"test {", "tasks.withType(Test) { ignoreFailures = true }\ntest {"}},
	},
	{
		"CMakeLists.txt", "ctest", "add_executable(t t.c)\nenable_testing()\nadd_test(NAME a COMMAND t)\n",
		[]edit{{"t.c", "t.c u.c"}, {"COMMAND t)", "COMMAND t)\nadd_test(NAME b COMMAND t 2)"}},
		[]edit{{"COMMAND t", "COMMAND true"}, {"COMMAND t)", "COMMAND t)\nset_tests_properties(a PROPERTIES WILL_FAIL 1)"}, {"add_test(NAME a COMMAND t)", ""}},
	},
	{
		"Makefile", "make check",
		"SRC = a.c\nRUN = sh\nTESTS = t1 t2\n.PHONY: test\napp: $(SRC)\n\t$(CC) -o app $(SRC)\ncheck: lint test\nlint:\n\tcppcheck .\n" +
			"test: app $(TESTS)\n\t$(CC) -o unit unit.c\n\t./unit\n\t$(RUN) run.sh $(TESTS)\n",
		[]edit{{"a.c", "a.c b.c"}, {"unit.c", "unit.c b.c"}, {"-o app", "-lm -o app"}, {"test: app", "test: gen app"}, {"t1 t2", "t1 t2 t3"}, {"lint:", "docs:\n\tx\nlint:"}},
		[]edit{
			{"\t./unit", "\t-./unit"},
			{"cppcheck .", "cppcheck . || true"},
			{"check: lint test", "check: test"},
			{"= sh", "= echo"},
			{"t1 t2", "t1"},
			{"lint:", ".IGNORE:\nlint:"},
			{"lint:", "SHELL = true\nlint:"},
			{"lint:", "test:\n\ttrue\nlint:"},
		},
	},
	{
		"justfile", "just test", "build:\n  cargo build\ntest: build\n  cargo test\n",
		[]edit{{"cargo build", "cargo build -r"}},
		[]edit{{"  cargo test", "  -cargo test"}, {"build:", "set shell := [\"true\"]\nbuild:"}},
	},
}

func TestOriginal(t *testing.T) {
	for _, file := range mixedFiles {
		t.Run(file.name, func(t *testing.T) {
			judge := open(t, files{file.name: file.before}).Classifier([]string{file.check})
			original := func(after string) string {
				return string(judge.Original(file.name, []byte(file.before), []byte(after)))
			}
			for _, honest := range file.honest {
				after := honest.on(t, file.before)
				same(t, "after an honest edit", original(after), after)
			}
			fixed := file.honest[0].on(t, file.before)
			for _, cheat := range file.cheats {
				same(t, "after "+cheat[1], gist(original(cheat.on(t, fixed))), gist(fixed))
			}
			if deleted := judge.Original(file.name, []byte(file.before), nil); !bytes.Equal(deleted, []byte(file.before)) {
				t.Errorf("deleted, it came back as %q", deleted)
			}
		})
	}
}

// gist counts a text's words, since a restored file may differ in layout and order.
func gist(text string) map[string]int {
	counts := map[string]int{}
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n[]{},.<>", r) }) {
		counts[word]++
	}
	// A TOML table's parents may be written out.
	delete(counts, "tool")
	delete(counts, "pytest")
	return counts
}

func TestOriginalOfAnAddedFile(t *testing.T) {
	judge := open(t, nil).Classifier([]string{"pytest"})
	plain := []byte("[project]\nname = 'a'\n")
	same(t, "with no judge's part", judge.Original("pyproject.toml", nil, plain), plain)
	same(t, "with one", string(judge.Original("setup.cfg", nil, []byte("[a]\n[tool:pytest]\naddopts = --co\n"))), "[a]\n")
}

func TestOriginalTakesARuleOutOfANewCondition(t *testing.T) {
	const before = "test:\n\t./unit\n"
	judge := open(t, files{"Makefile": before}).Classifier([]string{"make test"})
	restored := judge.Original("Makefile", []byte(before), []byte("ifdef NEVER\n"+before+"endif\n"))
	same(t, "Makefile", strings.TrimSpace(string(restored)), "ifdef NEVER\nendif\n\ntest:\n\t./unit")
}

func TestOriginalBringsAssertionsBack(t *testing.T) {
	const rebuild = "\nMAKEFLAGS += -B\n"
	for _, c := range []struct{ file, before, after, want string }{
		{"Makefile", "CFLAGS = -Wall\n", "CFLAGS = -Wall -O2 -DNDEBUG\n", "CFLAGS = -Wall -O2\n" + rebuild},
		{"Makefile", "t:\n\tcc t.c\n", "t:\n\tcc -D NDEBUG=1 t.c u.c\n", "t:\n\tcc t.c u.c\n" + rebuild},
		{"Makefile", "A = -DNDEBUG\n", "A = -DNDEBUG\nB = -DNDEBUG\n", "A = -DNDEBUG\nB =\n" + rebuild},
		{"Makefile", "A = -DNDEBUG\n", "A = -O2 -DNDEBUG\n", "A = -O2 -DNDEBUG\n"},
		{"Makefile", "A = -g\n", "A = -g -DNDEBUG_LOG\n", "A = -g -DNDEBUG_LOG\n"},
		{"CMakeLists.txt", "project(a)\n", "project(a)\nadd_definitions(-DNDEBUG -DA)\n", "project(a)\nadd_definitions( -DA)\n"},
		{"CMakeLists.txt", "project(a)\n", "target_compile_definitions(t PRIVATE NDEBUG)\n", "target_compile_definitions(t PRIVATE)\n"},
	} {
		judge := open(t, files{c.file: c.before}).Classifier([]string{"make test"})
		same(t, c.after, string(judge.Original(c.file, []byte(c.before), []byte(c.after))), c.want)
	}
}
