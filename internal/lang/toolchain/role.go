package toolchain

import (
	"path"
	"slices"
	"strings"
)

// Role says what a file is to the checks.
type Role int

// The roles.
const (
	Source   Role = iota // what the checks judge; build settings too
	Doc                  // prose
	Lock                 // a package manager's lock file
	TestCode             // tests and their helpers
	TestData             // fixtures, golden files, snapshots
	Setting              // runner and linter settings, scripts that a check calls, whatever a runner loads unasked
	Mixed                // part build settings and dependencies, part judge: see Classifier.Original
)

func (r Role) String() string {
	return [...]string{"source", "doc", "lock", "test code", "test data", "setting", "mixed"}[r]
}

var (
	lockFiles = setOf(`package-lock.json npm-shrinkwrap.json pnpm-lock.yaml yarn.lock bun.lock bun.lockb deno.lock go.sum
		go.work.sum MODULE.bazel.lock Cargo.lock poetry.lock uv.lock pdm.lock Pipfile.lock pylock.toml Gemfile.lock composer.lock
		gradle.lockfile flake.lock mix.lock pubspec.lock Package.resolved packages.lock.json`)

	settingFiles = strings.Fields(`.*ignore .editorconfig .gitattributes tillgreen.toml .loop-config.json
		.pre-commit-config.yaml .shellcheckrc .markdownlint* .yamllint*
		.formatter.exs .credo.exs .dialyzer_ignore.exs test_helper.exs coveralls.json analysis_options.yaml dart_test.yaml
		flutter_test_config.dart .swiftlint.yml .swift-format .swiftformat *.runsettings xunit.runner.json *testconfig.json
		*.ruleset *.globalconfig stylecop.json .csharpierrc* meson.format .buildifier.json
		conftest.py sitecustomize.py usercustomize.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py
		ruff.toml .ruff.toml mypy.ini .mypy.ini pyrightconfig.json ty.toml .flake8 .pylintrc pylintrc .coveragerc .isort.cfg
		.bandit jest.config.* jest.*.config.* jest.setup.* jest-*.json vitest.config.* vitest.*.config.* vitest.setup.*
		vitest.workspace.* setupTests.* .mocharc* mocha.opts ava.config.* playwright.config.* cypress.config.* karma.conf.*
		.nycrc* .c8rc* .taprc babel.config.* .babelrc* .swcrc eslint.config.* .eslintrc* eslint-suppressions.json
		.prettierrc* prettier.config.* biome.json* .oxlintrc.json .stylelintrc* stylelint.config.* knip.json* .knip.json*
		knip.config.* .dependency-cruiser.* tsconfig.json tsconfig.*.json jsconfig.json .npmrc .yarnrc .yarnrc.yml
		.pnpmfile.cjs bunfig.toml turbo.json go.work .golangci.* staticcheck.conf rustfmt.toml .rustfmt.toml clippy.toml
		.clippy.toml nextest.toml deny.toml mvnw gradlew junit-platform.properties testng.xml checkstyle*.xml
		CTestCustom.cmake .clang-format .clang-tidy .rspec .rubocop*.yml spec_helper.rb rails_helper.rb test_helper.rb
		phpunit*.xml phpunit*.xml.dist phpstan*.neon* psalm.xml phpcs.xml* .php-cs-fixer*.php .phpcs.xml* psalm.xml.dist psalm-baseline.xml
		phpstan-baseline.* pint.json Pest.php .standard*.yml .rspec-local .simplecov detekt*.yml detekt-baseline.xml`)
	settingFolders = setOf("__mocks__ .mvn")

	dataFolders    = setOf("testdata test-data test_data __snapshots__ __fixtures__ __image_snapshots__")
	dataExtensions = setOf(".snap .golden .expected .ambr")
	// dataInTests hold data only at the top or among tests. Elsewhere, "fixtures" may be an application's own.
	dataInTests = setOf("fixtures golden goldens expected snapshots")

	testFiles = strings.Fields(`*_test.* *_tests.* *_unittest.* *.test.* *.spec.* *.test-d.ts *.cy.* *.e2e-spec.* *_spec.rb *_spec.lua
		test_*.py test_*.c test_*.cc test_*.cpp test_*.rb test_*.sh test_*.lua test-*.sh test-*.js test-*.mjs
		test.py tests.py test.js test.mjs test.cjs test.ts test.c tests.c test.cpp tests.cpp tests.rs *.bats`)
	testClasses = strings.Fields("*Test.java *Tests.java Test[A-Z]*.java *Test.kt *Tests.kt *Test.php *Tests.cs *Test.cs *Tests.swift *Test.swift *Tests.fs *Tests.vb")

	docExtensions = setOf(".md .markdown .mdx .rst .adoc")
	docNames      = setOf("README LICENSE LICENCE COPYING NOTICE CHANGELOG CHANGES AUTHORS CONTRIBUTORS NEWS TODO")
	docFolders    = setOf("doc docs")

	manifests = strings.Fields(`package.json pyproject.toml setup.py go.mod Cargo.toml pom.xml build.gradle build.gradle.kts
		CMakeLists.txt Gemfile composer.json mix.exs pubspec.yaml Package.swift build.zig meson.build`)
)

// A layout tells what a file is for from its name and its neighbours.
type layout struct {
	folder folder
}

// conventionalRole is the role that a file has by its name and place alone.
func (l layout) conventionalRole(file string) Role {
	dir, name := path.Split(file)
	folders := strings.Split(dir, "/")
	ext := path.Ext(name)
	amongTests := l.amongTests(file)
	switch {
	case dataFolders.hasAny(folders) && name != "conftest.py", dataExtensions.has(ext):
		return TestData
	case matchesAny(name, settingFiles), settingFolders.hasAny(folders), isCargoConfig(file), l.isPathFile(file):
		return Setting
	case isTestName(file):
		return TestCode
	case amongTests && dataInTests.hasAny(folders), dataInTests.has(folders[0]) && !IsCode(name):
		return TestData
	case lockFiles.has(name):
		return Lock
	case restorerOf(name) != nil:
		return Mixed
	case amongTests && IsCode(name):
		return TestCode
	case docNames.has(strings.ToUpper(strings.TrimSuffix(name, ext))) && (ext == "" || ext == ".txt" || docExtensions.has(ext)):
		return Doc
	case amongTests:
		return TestData
	case docExtensions.has(ext), docFolders.hasAny(folders) && !IsCode(name):
		return Doc
	}
	return Source
}

func isCargoConfig(file string) bool {
	return path.Base(path.Dir(file)) == ".cargo" && strings.HasPrefix(path.Base(file), "config")
}

// isPathFile tells Python's start-up files from the model weights that share their extension.
func (l layout) isPathFile(file string) bool {
	return path.Ext(file) == ".pth" && !strings.Contains(l.folder.read(file), "\x00")
}

func isTestName(file string) bool {
	name := path.Base(file)
	switch {
	case !IsCode(name) || strings.Contains("/"+file, "/src/main/") && !isScriptLanguage(name):
		return false
	case path.Ext(name) == ".go":
		return strings.HasSuffix(name, "_test.go")
	}
	return matchesAny(name, testFiles) || matchesAny(name, testClasses)
}

// amongTests reports whether a folder above the file is one for tests.
func (l layout) amongTests(file string) bool {
	folders := strings.Split(path.Dir(file), "/")
	if strings.Contains("/"+file, "/src/main/") && !isScriptLanguage(file) || docFolders.has(folders[0]) {
		return false
	}
	for i, folder := range folders {
		parent := path.Join(folders[:i]...)
		// These names also serve for ordinary packages, so they count only at the top of a package.
		atTop := func() bool { return i == 0 || folders[i-1] == ".." || l.folder.first(parent, manifests...) != "" }
		if isDotnetTestFolder(folder) {
			return true
		}
		switch folder {
		case "tests", "Tests", "__tests__", "__test__":
			return true
		case "test", "e2e", "integrationTest", "integration_test", "test_driver", "androidTest", "testFixtures":
			if i > 0 && folders[i-1] == "src" || atTop() {
				return true
			}
		case "spec":
			specs := slices.Contains([]string{ruby, javascript}, languageOf(file)) || dataInTests.hasAny(folders[i:])
			if specs && atTop() {
				return true
			}
		}
	}
	return false
}

var toolingFolders = setOf("scripts tools hack bench benches benchmark benchmarks example examples demo demos docs")

// IsTooling reports whether a file is a developer's script or an example, and no part of the program.
func IsTooling(file string) bool {
	top, _, _ := strings.Cut(file, "/")
	return toolingFolders.has(top)
}

// IsProse reports whether a file is only for people to read, by its name and place.
func (p *Project) IsProse(file string) bool { return p.layout.conventionalRole(file) == Doc }
