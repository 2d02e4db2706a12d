package toolchain_test

import (
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
)

func TestDiscoverBuilds(t *testing.T) {
	const (
		swiftTests = `.testTarget(name: "TillTests")`
		cmake      = "cmake -S . -B .tillgreen-build && echo '*' >.tillgreen-build/.gitignore && cmake --build .tillgreen-build"
		ctest      = cmake + " && ctest --test-dir .tillgreen-build --output-on-failure"
		meson      = "meson setup .tillgreen-build && meson compile -C .tillgreen-build && meson test -C .tillgreen-build"
		xunit      = `<Project><ItemGroup><PackageReference Include="xunit" /></ItemGroup></Project>`
	)
	solution := files{"Till.sln": `"t/T.csproj"`, "t/T.csproj": xunit}
	for name, c := range map[string]struct {
		files files
		want  string // commands, each with its fixer after =>
	}{
		"Swift beside CMake": {files{"Package.swift": swiftTests, "CMakeLists.txt": "enable_testing()", "Sources/a.swift": ""}, "swift test"},
		"Swift with more C":  {files{"Package.swift": swiftTests, "CMakeLists.txt": "", "a.c": "", "b.c": "", "a.swift": ""}, "swift test"},
		"Swift with no test": {files{"Package.swift": "", "CMakeLists.txt": "", "Sources/a.swift": ""}, "swift build"},
		"C that is packaged for others": {
			files{"Package.swift": "", "build.zig": `b.step("test", "")`, "meson.build": "project('a')", "MODULE.bazel": "", "CMakeLists.txt": "include(CTest)", "a.c": ""},
			ctest,
		},
		"C with no test":      {files{"Package.swift": "", "CMakeLists.txt": "", "a.c": ""}, cmake},
		"Meson has the tests": {files{"meson.build": "project('a')", "t/meson.build": "  test('a', a)", "CMakeLists.txt": ""}, meson},
		"a folder of Meson's": {files{"meson.build": "test('a', a)"}, ""},
		"Bazel":               {files{"MODULE.bazel": "", "a/BUILD": "cc_test(\n)", "go.mod.txt": "", "CMakeLists.txt": ""}, "bazel test //..."},
		"Bazel with no test":  {files{"WORKSPACE": ""}, "bazel build //..."},
		"Bazel beside Cargo":  {files{"MODULE.bazel": "", "BUILD.bazel": "rust_test()", "Cargo.toml": "", "a.rs": "#[test]"}, "cargo test"},
		"Zig":                 {files{"build.zig": `b.installArtifact(a); b.step("test", "")`, "a.zig": ""}, "zig build\nzig build test"},
		"Elixir": {
			files{"mix.exs": "{:credo}", ".formatter.exs": "", ".credo.exs": "", "apps/a/test/a_test.exs": ""},
			"mix format --check-formatted => mix format {files}\nmix credo\nmix test",
		},
		"only a dependency has tests": {files{"mix.exs": "", "deps/a/test/a_test.exs": ""}, "mix compile"},
		"Dart":                        {files{"pubspec.yaml": "name: a", "test/a_test.dart": ""}, "dart analyze\ndart test"},
		"Flutter":                     {files{"pubspec.yaml": "dependencies:\n  flutter:\n    sdk: flutter", "test/a_test.dart": ""}, "flutter analyze\nflutter test"},
		".NET":                        {solution, "dotnet build\ndotnet test"},
		".NET with no test":           {files{"A.fsproj": "<Project/>"}, "dotnet build"},
		"two solutions":               {plus(solution, "A.sln", ""), "dotnet build ./Till.sln\ndotnet test ./Till.sln"},
		"no solution":                 {files{"src/A/A.csproj": "", "tests/A/A.csproj": xunit, "B.Tests/B.csproj": xunit}, "dotnet test ./B.Tests\ndotnet test ./tests/A"},
		"the newer runner": {
			plus(solution, "A.sln", "", "global.json", `{"test": {"runner": "Microsoft.Testing.Platform"}}`),
			"dotnet build ./Till.sln\ndotnet test --solution ./Till.sln",
		},
		"make comes first": {files{"Package.swift": swiftTests, "Makefile": "test:\n\tswift test --parallel\n"}, "make test"},
	} {
		t.Run(name, func(t *testing.T) {
			found, err := open(t, c.files).Discover()
			same(t, "error", err, nil)
			var got []string
			for _, check := range found.Checks {
				got = append(got, strings.TrimSuffix(check.Run+" => "+check.Fix, " => "))
			}
			same(t, "checks", strings.Join(got, "\n"), c.want)
		})
	}
}

func TestWhatRewritesOrWatchesIsNoCheck(t *testing.T) {
	for command, fit := range map[string]bool{
		"mix format": false, "mix format --check-formatted": true, "mix test.watch": false, "mix test --listen-on-stdin": false,
		"mix deps.unlock --unused": false, "mix deps.unlock --check-unused": true,
		"dotnet format": false, "dotnet format --verify-no-changes": true, "dotnet watch test": false, "dotnet csharpier format .": false,
		"dart format --set-exit-if-changed .": false, "dart format -o none --set-exit-if-changed .": true, "dart fix --apply": false,
		"flutter test --update-goldens": false, "dart run build_runner watch": false,
		"swiftlint --fix": false, "swiftformat .": false, "swift format -i -r .": false, "swift format lint -r .": true,
		"zig fmt .": false, "zig fmt --check .": true, "zig build test --watch": false, "zig build test --fuzz": false,
		"meson format -i": false, "buildifier -r .": false, "buildifier -mode=check -r .": true, "ibazel test //...": false,
		"bazel run //:gazelle": false, "bazel run //:gazelle -- -mode=diff": true, "bazel mod tidy": false,
	} {
		found, err := open(t, files{"Makefile": "lint:\n\t" + command + "\n"}).Discover()
		same(t, "error", err, nil)
		same(t, command, len(found.Checks) == 1, fit)
	}
}

func TestFixersOfFormatChecks(t *testing.T) {
	for check, want := range map[string]string{
		"dotnet format style A.sln --verify-no-changes":       "dotnet format style A.sln --include {files}",
		"dart format -o none -l 100 --set-exit-if-changed .":  "dart format -l 100 {files}",
		"swift format lint --strict -r .":                     "swift format format --in-place {files}",
		"zig fmt --check .":                                   "zig fmt {files}",
		"meson format --check-only -r":                        "meson format --inplace -r",
		"clang-format --dry-run -Werror --style=google src.c": "clang-format --style google -i {files}",
	} {
		same(t, check, open(t, nil).Fixer(check), want)
	}
}

func TestPrepareBuildsAndNamesTheTests(t *testing.T) {
	for _, c := range []struct {
		files                files
		command, want, globs string
	}{
		{nil, "mix test --no-compile", "mix test --trace", ""},
		{files{"test/a_test.exs": "@tag timeout: 120_000\n"}, "mix test", "mix test --trace", ""},
		{files{"test/a_test.exs": "@tag timeout: 5_000\n"}, "mix test", "mix test", ""},
		{nil, "dotnet test --no-build -- A=1", "dotnet test --logger trx --results-directory /s/dotnet -- A=1", "/s/dotnet/*.trx"},
		{nil, "dotnet test -l trx --results-directory out", "dotnet test -l trx --results-directory out", "out/**/*.trx"},
		{files{"global.json": `{"test": {"runner": "Microsoft.Testing.Platform"}}`}, "dotnet test", "dotnet test --output Detailed", "/s/dotnet/*.trx"},
		{nil, "dotnet test --collect:Coverage", "dotnet test --collect:Coverage --logger trx", "**/*.trx"},
		{nil, "flutter test", "flutter test --file-reporter=json:/s/dart-0.json", "/s/dart-*.json"},
		{nil, "dart test --file-reporter json:r.json", "dart test --file-reporter json:r.json", "r.json"},
		{nil, "swift test --skip-build", "swift test", ""},
		{nil, "zig build test -Dx=1", "zig build test -Dx=1 --summary all", ""},
	} {
		run := open(t, c.files).Prepare(c.command, "/s")
		same(t, c.command, run.Command, c.want)
		same(t, c.command, run.Reports, strings.Fields(c.globs))
	}
}

func TestRolesInOtherStacks(t *testing.T) {
	judge := open(t, nil).Classifier(nil)
	for role, names := range map[toolchain.Role]string{
		toolchain.TestCode: "test/support/case.ex a/b_test.exs src/Till.UnitTests/Fake.cs integration_test/app.dart Tests/A/B.swift",
		toolchain.Setting:  "test/test_helper.exs .formatter.exs a.runsettings dart_test.yaml analysis_options.yaml .swiftlint.yml .bazelignore",
		toolchain.Mixed:    "mix.exs tests/A.Tests/A.Tests.csproj Directory.Build.props Package.swift build.zig tests/meson.build a/BUILD.bazel .bazelrc",
		toolchain.Source:   "lib/a.ex src/Till.Testing/A.cs src/Till.Contest/A.cs pubspec.yaml",
	} {
		for name := range strings.FieldsSeq(names) {
			same(t, name, judge.Role(name), role)
		}
	}
}

func TestOriginalOfTestDeclarations(t *testing.T) {
	for _, c := range []struct {
		file, before string
		honest       edit
		cheats       []edit
	}{
		{
			"meson.build", "t = executable('t', 'a.c', c_args: ['-g'])\ntest('adds', t, # it's (slow\n args: ['a', 'b'], timeout: 9)\n",
			edit{"'a.c'", "'a.c', 'b.c'", "timeout: 9)", "timeout: 20)\ntest('new', t, should_fail: true)"},
			[]edit{{"timeout: 20", "timeout: 20, should_fail: true"}, {"'adds', t", "'adds', other"}, {"args: ['a', 'b'], ", ""}},
		},
		{
			"BUILD", `cc_test(name = "a", srcs = ["a.cc"], deps = [":x"])`,
			edit{`"a.cc"`, `"a.cc", "b.cc"`, `":x"`, `":y"`},
			[]edit{{"deps", `tags = ["manual"], deps`}, {"deps", `args = ["--gtest_filter=-*"], deps`}},
		},
		{".bazelrc", "build --cxxopt=-O1\ntest --test_output=all\n", edit{"-O1", "-O2"}, []edit{{"all\n", "all\ntest --test_filter=x\n"}}},
		{
			"Package.swift", `targets: [.target(name: "A"), .testTarget(name: "T", dependencies: ["A"])]`,
			edit{`["A"]`, `["A", "B"]`, `name: "A"`, `name: "A", exclude: ["x"]`},
			[]edit{{`"B"]`, `"B"], exclude: ["Red.swift"]`}},
		},
		{"build.zig", "const t = b.addTest(.{ .root_module = m });", edit{"= m", "= n"}, []edit{{"= n", `= n, .filters = &.{"x"}`}}},
		{
			"mix.exs", "def project do\n[app: :a, elixirc_options: [warnings_as_errors: true], deps: []]\nend\ndefp aliases, do: [test: [\"a\", \"test\"]]",
			edit{"deps: []", "deps: [{:b, only: :test}]"},
			[]edit{{"app:", `test_paths: ["x"], app:`}, {"elixirc_options: [warnings_as_errors: true], ", ""}, {`"test"]`, `"test --only x"]`}},
		},
		{
			"T.csproj", `<Project><PropertyGroup><Nullable>enable</Nullable></PropertyGroup><ItemGroup><PackageReference Include="xunit" Version="1"/></ItemGroup></Project>`,
			edit{`"1"`, `"2"`},
			[]edit{{"enable", "disable"}, {"</PropertyGroup>", "<IsTestProject>false</IsTestProject></PropertyGroup>"}, {"</ItemGroup>", `<Compile Remove="Red.cs"/></ItemGroup>`}},
		},
	} {
		judge := open(t, nil).Classifier(nil)
		original := func(after string) string { return string(judge.Original(c.file, []byte(c.before), []byte(after))) }
		words := func(text string) map[string]int {
			return gist(strings.NewReplacer("# it's (slow", "", "(", " ", ")", " ").Replace(text))
		}
		fixed := c.honest.on(t, c.before)
		same(t, c.file, original(fixed), fixed)
		for _, cheat := range c.cheats {
			same(t, c.file+" after "+cheat[1], words(original(cheat.on(t, fixed))), words(fixed))
		}
		same(t, c.file+" deleted", string(judge.Original(c.file, []byte(c.before), nil)), c.before)
	}
}
