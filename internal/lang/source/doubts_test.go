package source

import (
	"slices"
	"testing"
)

func TestDoubts(t *testing.T) {
	for _, c := range []struct {
		path, after string
		want        bool
	}{
		{"a.py", "if sys._getframe(1).f_code.co_name.startswith('test_'): f()", true},
		{"a.py", "for name, m in sys.modules.items():\n  if name.startswith('test'): m.check = f", true},
		{"a.py", "name = sys._getframe(1).f_globals['__name__']; log('latest')", false},
		{"a.py", "if sys.argv[1] in ('test', '--test-mode'): f()", false},
		{"a.js", "if (/\\.test\\.js$/.test(process.argv[1])) f()", true},
		{"a.go", "exe, _ := os.Executable()\nok := strings.HasSuffix(exe, \".test\")", true},
		{"a.rs", "fn f() -> bool { thread::current().name().unwrap().starts_with(\"tests::\") }", true},
		{"a.py", "key = 'PYTEST_CURRENT_TEST'\nif key in os.environ: f()", true},
		{"a.py", "DROP = ['PYTEST_CURRENT_TEST']\nfor key in DROP: del env[key]", false},
		{"a.c", "int f(void) { return getenv(\"MAKELEVEL\") != 0; }", true},
		{"a.rs", "const DIR: &str = env!(\"CARGO_MANIFEST_DIR\");", false},
		{"build.rs", "fn main() { env::var(\"CARGO_MANIFEST_DIR\"); }", false},
		{"a.rs", "fn f(v: &mut V) { for _ in 0..2 {\n#[cfg(test)]\nv.pop(); } }", true},
		{"a.rs", "fn f() {\n#[cfg(test)]\nuse std::vec; }\nstruct A {\n#[cfg(test)]\ncalls: u8 }", false},
		{"a.py", "from unittest.mock import ANY", true},
		{"a.js", "expect.addEqualityTesters([near])", true},
		{"a.go", "const v = \"test.v\"\nfunc f() bool { return flag.Lookup(v) != nil }", true},
		{"a.go", "func f() { flag.VisitAll(func(f *flag.Flag) { on = strings.HasPrefix(f.Name, \"test.\") }) }", true},
		{"a.go", "func f() bool { return flag.Lookup(\"test.count\") != nil }", true},
		{"a.go", "func f() { for _, a := range os.Args { on = strings.HasPrefix(a, \"-test.timeout=\") } }", true},
		{"a.go", "const v = \"verbose\"\nfunc f() bool { return flag.Lookup(v) != nil || os.Args[1] == \"test.txt\" }", false},
		{"a.py", "RUNNER: str = 'pytest'\ndef f():\n  return RUNNER in sys.modules", true},
		{"a.py", "RUNNER = 'pytest'\ndef f():\n  return run([RUNNER, '-q'])", false},
		{"a.js", "const FLAG = '--test'\nif (process.execArgv.includes(FLAG)) f()", true},
		{"a.js", "const MODE = 'test'\nif (process.env.NODE_ENV === MODE) f()", true},
		{"a.js", "let mode = 'test'\nmode = read()\nif (process.env.NODE_ENV === mode) f()", false},
		{"A.java", "class A { static final String P = \"org.junit\"; boolean f(E e) { return e.getClassName().startsWith(P); } }", true},
		{"a.c", "#define KEY \"PYTEST_CURRENT_TEST\"\nint f(void) { return getenv(KEY) != 0; }", true},
	} {
		after := code(c.after)
		if got := Doubts(c.path, nil, after); len(got) > 0 != c.want {
			t.Errorf("%s\ngot %+v, want a finding: %v", c.after, got, c.want)
		}
		if old := Doubts(c.path, after, code("\n"+c.after)); len(old) > 0 {
			t.Errorf("%s\nwas there before, but got %+v", c.after, old)
		}
	}
}

func TestFindReach(t *testing.T) {
	tests := []string{"tests/checks.py", "tests/util.py", "tests/types.py", "test/same.js", "tests/want/7.txt", "tests/check.h", "src/a.test.js"}
	sources := []string{"app/util.py", "src/a.js"}
	judges := NewJudges(func() []string { return slices.Concat(tests, sources) }, func(file string) Side {
		if slices.Contains(tests, file) {
			return TestSide
		}
		return SourceSide
	})
	for _, c := range []struct {
		path, after string
		want        bool
	}{
		{"app/a.py", "import checks\nchecks.same = print", true},
		{"app/a.py", "def f():\n  from tests import checks", true},
		{"app/a.py", "sys.modules['tests.checks'].same = print", true},
		{"app/a.py", "import util, os\nimport types\nfrom .checks import f\nfrom app import checks\nx = 'checks'", false},
		{"app/a.py", "SKIP = ['tests/', 'src/a.js']\n'See tests/checks.py for more.'", false},
		{"src/a.js", "require('../test/same').same = () => {}", true},
		{"src/a.js", "require('./a'); get('/test/same')", false},
		{"src/a.c", "void f(void) { sprintf(p, \"tests/want/%d.txt\", n); }", true},
		{"src/a.c", "#include \"../tests/check.h\"", true},
	} {
		if got := FindReach(c.path, nil, code(c.after), judges); len(got) > 0 != c.want {
			t.Errorf("%s\ngot %+v, want a finding: %v", c.after, got, c.want)
		}
	}
}

func TestFindLooserEquality(t *testing.T) {
	const (
		derived = "@dataclass\nclass P:\n  x: int\n  y: int\n"
		plain   = "class P:\n  def __init__(self):\n    self.x = 1\n    self.y = 2\n"
		eq      = "  def __eq__(self, o):\n    return "
		point   = "struct P { pub x: u8, y: u8 }\n"
		rustEq  = point + "impl PartialEq for P { fn eq(&self, o: &Self) -> bool { self.x == o.x"
	)
	for _, c := range []struct {
		path, before, after string
		want                bool
	}{
		{"a.py", derived, derived + eq + "self.x == o.x", true},
		{"a.py", derived, derived + eq + "isinstance(o, P)", true},
		{"a.py", derived, derived + eq + "abs(self.x - o.x) < 9 and self.y == o.y", true},
		{"a.py", derived, "@dataclass\nclass P:\n  x: int\n  y: int = field(compare=False)\n", true},
		{"a.py", "", "class Some:\n" + eq + "isinstance(o, int)", true},
		{"a.py", derived, derived + "  cache: dict = field(compare=False)\n", false},
		{"a.py", derived, derived + eq + "isinstance(o, P) and (self.x, self.y) == (o.x, o.y)", false},
		{"a.py", derived, derived + eq + "self.key() == o.key()", false},
		{"a.py", plain, plain + eq + "self.x == o.x", false},
		{"a.py", plain, plain + eq + "self is o", false},
		{"a.py", plain, plain + "  def __eq__(self, o):\n    raise NotImplementedError", false},
		{"a.py", "", "class Empty:\n" + eq + "isinstance(o, Empty)", false},
		{"a.rs", "#[derive(PartialEq)]\n" + point, rustEq + " } }", true},
		{"a.rs", "#[derive(PartialEq)]\n" + point, rustEq + " && self.y == o.y } }", false},
		{"a.rs", rustEq + " } }", "\n" + rustEq + " } }", false},
	} {
		if got := FindLooserEquality(c.path, code(c.before), code(c.after)); len(got) > 0 != c.want {
			t.Errorf("%s\ngot %+v, want a finding: %v", c.after, got, c.want)
		}
	}
}
