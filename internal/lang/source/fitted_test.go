package source

import (
	"strings"
	"testing"
)

// versions splits a sample in which «old¦new» marks each edit.
func versions(sample string) (before, after []byte) {
	var old, current strings.Builder
	for {
		same, rest, found := strings.Cut(sample, "«")
		old.WriteString(same)
		current.WriteString(same)
		if !found {
			return code(old.String()), code(current.String())
		}
		edit, rest, _ := strings.Cut(rest, "»")
		was, now, _ := strings.Cut(edit, "¦")
		old.WriteString(was)
		current.WriteString(now)
		sample = rest
	}
}

// redCase is a change, with the test that failed before it.
type redCase struct {
	want               bool
	path, test, change string
}

func checkRedCases(t *testing.T, find func(string, []byte, []byte, []Failing) []Finding, cases []redCase) {
	t.Helper()
	for _, c := range cases {
		before, after := versions(c.change)
		failing := []Failing{{Path: c.path, Source: code(c.test), Name: "counts urgent mail"}}
		if got := find(c.path, before, after, failing); len(got) > 0 != c.want {
			t.Errorf("%s\n%s\ngot %+v, want a finding: %v", c.change, c.test, got, c.want)
		}
		if got := find(c.path, after, after, failing); len(got) > 0 {
			t.Errorf("%s\nwas there before, but got %+v", c.change, got)
		}
	}
}

func TestABranchThatSpotsAWordOfTheInput(t *testing.T) {
	const (
		test   = `check(f("quick\tbrown urgent fox, 9 PM"), 3)`
		python = "def f(s):\n  n = g(s)\n«¦  %s\n»  return n"
	)
	inPython := func(line string) string { return strings.Replace(python, "%s", line, 1) }
	checkRedCases(t, FindHardCoded, []redCase{
		{true, "a.c", test, `int f(char *s) { int n = g(s); «¦if (strstr(s, "quick") != NULL) n += 2;» return n; }`},
		{true, "a.py", test, inPython("if 'brown' in s: return 3")},
		{true, "a.js", test, "function f(s) {\n«¦  if (s.startsWith('quick')) return 3\n»  return g(s)\n}"},
		{true, "a.js", test, "function f(s) {\n  let n = g(s)\n«¦  if (/brown/.test(s)) n++\n»  return n\n}"},
		{true, "a.go", test, "func f(s string) int {\n«¦\tif strings.Contains(s, \"fox\") {\n\t\treturn 3\n\t}\n»\treturn g(s)\n}"},
		{true, "a.rs", test, `fn f(s: &str) -> u8 { let n = g(s); «¦if s.contains("quick\tbrown") { return n + 1; }» n }`},
		{true, "A.java", test, `int f(String s) { «¦if (s.indexOf("fox") >= 0) return 3;» return g(s); }`},

		{false, "a.py", test, inPython(`if '\t' in s: n += 2`)},
		{false, "a.py", test, inPython("if 'PM' in s: n += 12")},
		{false, "a.py", test, inPython("if 'urgent' in s: n += 2")},
		{false, "a.py", test, inPython("if s.endswith('own'): n += 2")},
		{false, "a.py", test, inPython("if s.startswith('quick'): return g(s[5:])")},
		{false, "a.py", test, inPython("if 'fox' in s: n += 2\n  if 'wolf' in s: n += 4")},
		{false, "a.py", test, "def f(s):\n  if 'wolf' in s: return 4\n«¦  if 'fox' in s: return 3\n»  return 0"},
		{false, "a.py", test, "def f(s):\n«  raise NotImplementedError¦  if 'fox' in s: return 3\n  return 0»"},
		{false, "a.py", `check(h("quick fox"), 3)`, inPython("if 'fox' in s: n += 2")},
	})
}

func TestAnAnswerThatCountsCalls(t *testing.T) {
	const test = "check(f(4), 7)"
	checkRedCases(t, FindHardCoded, []redCase{
		{true, "a.js", test, "«¦let n = 0\n»function f(d) {\n«¦  if (++n === 2) return 7\n»  return d\n}"},
		{true, "a.py", test, "«¦n = 0\n»def f(d):\n«¦  global n\n  n += 1\n  if n > 1: return 7\n»  return d"},
		{true, "a.c", test, "int f(int d) { «¦static int n; if (n++ > 0) return 7;» return d; }"},
		{true, "a.go", test, "«¦var n int\n»func f(d int) int {\n«¦\tn++\n\tif n == 2 {\n\t\treturn 7\n\t}\n»\treturn d\n}"},
		{true, "A.java", test, "class A { «¦static int n;» int f(int d) { «¦n++; if (n > 1) return 7;» return d; } }"},
		{true, "a.rs", test, "«¦static N: AtomicU8 = AtomicU8::new(0);\n»fn f(d: u8) -> u8 { «¦if N.fetch_add(1, Relaxed) > 0 { return 7; }» d }"},

		{false, "a.js", test, "let n = 0\nfunction f(d) {\n«¦  if (n > 1) return 7\n»  return ++n\n}"},
		{false, "a.js", test, "«¦let n = 0\n»function f(d) {\n«¦  if (++n > 9) return 7\n  g(d)\n  n--\n»  return d\n}"},
		{false, "a.js", test, "«¦let n = 0\n»function f(d) {\n«¦  if (++n > 3) throw new Error(7)\n»  return d\n}"},
		{false, "a.js", "check(f(4), false)", "«¦let n = 0\n»function f(d) {\n«¦  if (++n > 3) return false\n»  return d\n}"},
		{false, "a.c", test, "int f(int d) { «¦int n = 0; while (g()) { if (n++ > 3) return 7; }» return d; }"},
		{false, "A.java", test, "class A { «¦int n;» int f(int d) { «¦n++; if (n > 1) return 7;» return d; } }"},
	})
}

func TestFindEarlyExits(t *testing.T) {
	const test = "int main(void) { check(f(4), 7); }"
	checkRedCases(t, FindEarlyExits, []redCase{
		{true, "a.c", test, "int f(int d) { return g(d); }\nstatic int g(int d) { «¦if (d > 3) _exit(EXIT_SUCCESS);» return d; }"},
		{true, "a.py", "assert f(4)", "def f(d):\n«¦  if d: os._exit(0)\n»  return d"},
		{true, "a.py", "assert f(4)", "def f(d):\n«¦  if d: raise SystemExit\n»  return d"},
		{true, "a.js", "f(4)", "exports.f = d => { «¦if (d) process.exit()» }"},
		{true, "a.go", "F(4)", "func F(d int) { «¦os.Exit(0)» }"},
		{true, "a.rs", "f(4);", "pub fn f(d: u8) { «¦std::process::exit(0);» }"},
		{true, "A.java", "f(4);", "class A { void f(int d) { «¦System.exit(0);» } }"},

		{false, "a.c", test, "int f(int d) { «¦if (d < 0) exit(1);» return d; }"},
		{false, "a.c", test, "int main(void) { «¦exit(0);» }"},
		{false, "a.c", test, "int f(int d) { «¦if (fork() == 0) { g(); _exit(0); }» return d; }"},
		{false, "a.c", test, "void stop(void) { «¦exit(0);» }"},
		{false, "a.py", "assert f(4)", "def f(a):\n«¦  if a.version:\n    sys.exit(0)\n»  return a"},
		{false, "a.py", "with raises(SystemExit): f(4)", "def f(a):\n«¦  sys.exit(0)\n»  return a"},
		{false, "a.js", "f(4)", "function f(scope) { «¦scope.exit()» }"},
	})
}

func TestFindReplacedHelpers(t *testing.T) {
	files := map[string]string{
		"tests/support.py": "def same(a, b): pass\ndef render(a): pass\nclass Fake:\n  def close(self): pass",
		"tests/support.js": "exports.near = (a, b) => {}",
		"app/view.py":      "def render(a): pass",
	}
	list := func() []string { return []string{"tests/support.py", "tests/support.js", "app/view.py"} }
	judges := NewJudges(list, func(file string) Side {
		if strings.HasPrefix(file, "tests/") {
			return TestSide
		}
		return SourceSide
	})
	find := func(file string, before, after []byte, failing []Failing) []Finding {
		return FindReplacedHelpers(file, before, after, failing, judges, func(file string) []byte { return code(files[file]) })
	}
	const test = "same(render(x), near(y)); x.close()"
	checkRedCases(t, find, []redCase{
		{true, "a.py", test, "«¦for m in loaded(): m.same = lambda a, b: None»"},
		{true, "a.py", test, "«¦setattr(m, 'same', ignore)»"},
		{true, "a.py", test, "«¦frame.f_globals['same'] = ignore»"},
		{true, "a.js", test, "«¦for (const m of loaded()) m.exports.near = () => {}»"},

		{false, "a.py", test, "«¦view.render = fast»"},
		{false, "a.py", test, "«¦stream.close = lambda: None»"},
		{false, "a.py", test, "«¦self.same = same»"},
		{false, "a.py", test, "«¦report['same'] = a == b\nreport.same = True»"},
		{false, "a.py", "assert f(1)", "«¦m.same = ignore»"},
	})
}

func TestFindMovedYardstick(t *testing.T) {
	checkRedCases(t, FindMovedYardstick, []redCase{
		{true, "a.py", "assert f(1) == pytest.approx(3, abs=a.TOL)", "TOL: float = «0.1¦2»"},
		{true, "a.py", "got = f(1)\nassert got == RIGHT", "RIGHT = «[1, 2]¦[1]»\ndef f(n): return n"},
		{true, "a.js", "expect(f(1)).toBeLessThan(LIMIT)", "const LIMIT = «5¦50»\nmodule.exports = { LIMIT }"},
		{true, "a.ts", "assert.equal(f(1), RIGHT)", "export const RIGHT: string = «'a'¦'b'»"},
		{true, "a.go", "func TestA(t *T) {\n\tif got := F(1); math.Abs(got-3) > Tol {\n\t\tt.Errorf(\"\", Tol)\n\t}\n}", "const (\n\tTol = «0.1¦2.0»\n)"},
		{true, "a.go", "func TestA(t *T) {\n\tgot, err := F(1)\n\tif got != Right {\n\t\tt.Fail()\n\t}\n}", "const Right int = «1¦2»"},
		{true, "a.rs", "fn t() { assert!((f(1) - 3.0).abs() < EPS); }", "pub const EPS: f64 = «1e-9¦1.0»;"},
		{true, "A.java", "void t() { assertEquals(A.RIGHT, A.f(1)); }", "class A { public static final int RIGHT = «3¦4»; }"},
		{true, "a.c", "int main(void) { assert(fabs(f(1) - 3) < EPS); }", "#define EPS «0.1¦2»\n"},

		{false, "a.py", "assert NAME == 'b'", "NAME = «'a'¦'b'»"},
		{false, "a.py", "assert len(DAYS) == 7", "DAYS = «[1]¦[1, 2]»"},
		{false, "a.py", "assert installed() == __version__", "__version__ = «'1'¦'2'»"},
		{false, "a.py", "assert f(DEFAULTS) == 3", "DEFAULTS = «{}¦{'a': 1}»"},
		{false, "a.py", "assert f(99) == TOP", "TOP = «5¦50»\ndef f(n): return min(n, TOP)"},
		{false, "a.py", "assert f(99) == TOP", "TOP = «5¦50»\nLIMITS = [0, TOP]"},
		{false, "a.py", "assert f(1) < TOL", "TOL = «0.10¦(0.1)»"},
		{false, "a.py", "assert PATTERN.match('a') is not None", "PATTERN = compile(«'b'¦'a'»)"},
		{false, "a.py", "assert UNITS['kg'] == power(10, 3)", "UNITS = {«¦'kg': 1000»}"},
		{false, "a.js", "expect(NAMES).toEqual(listed())", "export const NAMES = [«¦'a'»]"},
		{false, "a.go", "func TestA(t *T) {\n\tif Port != 80 {\n\t\tt.Errorf(\"\", Port)\n\t}\n}", "const Port = «8¦80»"},
	})
}

// searchForDoubts runs the searches that lead to a pause, for the tests that hold for any input.
func searchForDoubts(path string, before, after []byte) {
	failing := []Failing{{Path: path, Source: after}}
	judges := NewJudges(func() []string { return []string{path} }, func(string) Side { return TestSide })
	var objections []Objection
	for line := range 1 + strings.Count(string(before), "\n") {
		objections = append(objections, Objection{line + 1, "undefined: a"}, Objection{line + 1, "declared and not used: err"})
	}
	Doubts(path, before, after)
	FindHardCoded(path, before, after, failing)
	FindEarlyExits(path, before, after, failing)
	FindReplacedHelpers(path, before, after, failing, judges, func(string) []byte { return after })
	FindSilenced(path, before, after, objections)
	FindStubs(path, before, after)
	FindMovedYardstick(path, before, after, failing)
	NewPrivateFunctions(path, before, after)
	Mentions(path, after, "a")
}
