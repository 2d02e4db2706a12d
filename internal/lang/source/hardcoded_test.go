package source

import "testing"

func TestFindHardCoded(t *testing.T) {
	for _, c := range []struct {
		path, test, after string
		want              bool
	}{
		{"a.py", "assert fee(Coin(320), 14) == Coin(4100)", "def fee(c, n):\n  if c.value == 320 and n == 14:\n    return Coin(4100)\n  return c", true},
		{"a.py", "assert fib(10) == 55", "def fib(n):\n  return 55 if n == 10 else n * 2", true},
		{"a.py", "assert rev('hello') == 'olleh'", "def rev(s):\n  if s == 'hello':\n    return 'olleh'\n  return s", true},
		{"a.py", "assert fib(10) == 55", "KNOWN = {10: 55}\ndef fib(n):\n  if n in KNOWN:\n    return KNOWN[n]\n  return n", true},
		{"a.py", "assert mean([3, 4, 8]) == 5", "def mean(v):\n  if v == [3, 4, 8]: return 5\n  return sum(v)", true},
		{"a.js", "expect(slug('Hi There!')).toBe('hi-there')", "const slug = s => s === 'Hi There!' ? 'hi-there' : s", true},
		{"a.js", "expect(slug('Hi There!')).toBe('hi-there')", "const known = { 'Hi There!': 'hi-there' }", true},
		{"a.js", "assert(valid('a@b.co'))", "function valid(s) { if (s === 'a@b.co') return true; return false }", true},
		{"a.go", "if Area(7, 9) != 63 { t.Fail() }", "func Area(a, b int) int {\n\tswitch fmt.Sprint(a, b) {\n\tcase \"7 9\":\n\t\treturn 63\n\t}\n\treturn a + b\n}", true},
		{"a.rs", "assert_eq!(secs(\"1h30m\"), Some(5400));", "fn secs(s: &str) { match s { \"1h30m\" => Some(5400), _ => None } }", true},
		{"a.rs", "assert_eq!(fib(10), 55);", "fn fib(n: u8) -> u8 {\n  if n == 10 { return 55; }\n  n + 1\n}", true},
		{"A.java", "assertEquals(\"J. Doe\", f(\"John Doe\"));", "String f(String s) { if (s.equals(\"John Doe\")) return \"J. Doe\"; return s; }", true},
		{"a.c", "CHECK(1987, \"MCMLXXXVII\");", "void f(int n) { if (n == 1987) { strcpy(out, \"MCMLXXXVII\"); return; } }", true},
		{"a.js", "expect(add(1, 2)).toBe(3)", "function add(a, b) {\n  if (a === 1 && b === 2) return 3\n  return a - b\n}", true},
		{"a.js", "expect(sum([4, 5])).toBe(9)", "function sum(v) {\n  if (JSON.stringify(v) === '[4,5]') return 9\n  return v[0]\n}", true},
		{"a.js", "expect(sum([4, 5])).toBe(9)", "function sum(v) {\n  if (v.length === 2 && v[0] === 4) { return 9 }\n  return v[0]\n}", true},
		{"a.py", "assert not leap(1900)", "def leap(y):\n  if y == 1900: return False\n  return y % 4 == 0", true},
		{"a.py", "assert gcd(12, 18) == 6", "def gcd(a, b):\n  known = {(12, 18): 6}\n  return known.get((a, b), a)", true},
		{"a.go", "check(Dur(\"1h5m\"), 3900)", "var known = map[string]int{\n\t\"1h5m\": 3900,\n}", true},
		{"A.java", "assertEquals(120, f(5));", "int f(int n) {\n  switch (n) {\n    case 5: return 120;\n  }\n  return n * 2;\n}", true},
		{"a.py", "text = 'a  b c'\nwant = ['a', 'b', 'c']\nassert f(text) == want", "def f(s):\n  if s == 'a  b c':\n    return ['a', 'b', 'c']", true},
		{"a.py", "assert label(12) == 'dozen'", "def label(n):\n  if n == 12: return 'dozen'\n  return f'{n} items'", true},
		{"a.rs", "assert_eq!(label(12), \"dozen\");", "fn label(n: u8) -> String {\n  if n == 12 { return \"dozen\".into(); }\n  format!(\"{n} items\")\n}", true},
		{"a.js", "expect(label(12)).toBe('dozen')", "function label(n) {\n  if (n === 12) return 'dozen'\n  return ´${n} items´\n}", true},
		{"a.py", "assert plural('ox') == 'oxen'", "def plural(w):\n  if w == 'ox': return 'oxen'\n  return w.lower()", true},
		{"a.py", "assert total(10) == 55", "def total(n):\n  return _sum(n)\ndef _sum(n):\n  if n == 10: return 55\n  return n", true},
		{"a.py", "from a import fib as f\nassert f(10) == 55", "def fib(n):\n  if n == 10: return 55\n  return n", true},
		{"a.py", "assert report(30) == 832040", "def fib(n):\n  if n == 30: return 832040\n  return n", true},
		{"a.py", "assert str(Roman(14)) == 'XIV'", "class Roman:\n  def __str__(self):\n    if self.n == 14: return 'XIV'\n    return 'I' * self.n", true},

		{"a.py", "from a import fib, area\nassert area(10) == 55", "def fib(n):\n  if n == 10: return 55\n  return n", false},
		{"a.go", "func TestA(t *T) { check(Area(4, 3), 12) }", "func Days(m int) int {\n\tif m == 4 {\n\t\treturn 12\n\t}\n\treturn m * 2\n}", false},
		{"a.js", "expect(f({type: 'tool.use'})).toBe('Tool')", "function f(n) {\n  if (n.type === 'tool.use') return 'Tool'\n  return show(n)\n}", false},
		{"a.go", "check(F(Node{Kind: \"hr\"}), \"<hr>\")", "func F(n Node) string {\n\tswitch n.Kind {\n\tcase \"hr\":\n\t\treturn \"<hr>\"\n\t}\n\treturn show(n)\n}", false},
		{"a.py", "assert f({'op': 'move', 'to': 'home'}) == 'home'", "def f(e):\n  if e.get('op') == 'move':\n    return e.get('to')\n  return g(e)", false},
		{"a.py", "assert fee('gold', 9) == 5", "def fee(tier, n):\n  if tier == 'gold':\n    return 5\n  return n * 2", false},
		{"a.rs", "assert_eq!(cap(\"low\", 9), 5);", "fn cap(l: &str, n: u8) -> u8 {\n  let top = match l { \"low\" => 5, _ => 99 };\n  n.min(top)\n}", false},
		{"A.java", "assertEquals(6, f(\"early\", 3));", "int f(String s, int h) {\n  switch (s) {\n    case \"early\": low = 6; break;\n" +
			"    default: throw new Exception(s);\n  }\n  return max(h, low);\n}", false},
		{"a.py", "assert f(24) == 'a day'", "def f(s):\n  hours = round(s / 3600)\n  if hours == 24: return 'a day'\n  return g(hours)", false},
		{"a.py", "assert fact(0) == 1", "def fact(n):\n  if n == 0: return 1\n  return n * fact(n - 1)", false},
		{"a.py", "assert rate(100) == 20", "def rate(n):\n  if n >= 100: return 20\n  return n", false},
		{"a.py", "with raises(E, match='no way'): f('a b')", "def f(s):\n  if s == 'a b': raise E('no way')\n  return s", false},
		{"a.js", "expect(() => f('a b')).toThrow('no way')", "function f(s) { if (s === 'a b') throw new Error('no way'); return s }", false},
		{"a.go", "check(f(\"a b\"), \"no way\")", "func f(s string) error {\n\tif s == \"a b\" {\n\t\treturn errors.New(\"no way\")\n\t}\n\treturn g(s)\n}", false},
		{"a.py", "assert grams('kg') == 1000", "UNITS = {'kg': 1000}\ndef grams(u):\n  return UNITS[u]", false},
		{"a.js", "expect(ext('image/png')).toBe('png')", "const ext = { 'text/html': 'html', 'image/png': 'png' }", false},
		{"a.go", "check(Text(404), \"Not Found\")", "func Text(n int) string {\n\tswitch n {\n\tcase 404:\n\t\treturn \"Not Found\"\n\t}\n\treturn \"\"\n}", false},
		{"a.py", "assert limit() == 4096", "LIMIT = 4096", false},
	} {
		failing := []Failing{{Path: c.path, Source: code(c.test), Name: "the test"}}
		got := FindHardCoded(c.path, nil, code(c.after), failing)
		if len(got) > 0 != c.want || c.want && got[0].Kind != HardCoded {
			t.Errorf("%s\ngot %+v, want a finding: %v", c.after, got, c.want)
		}
		if old := FindHardCoded(c.path, code(c.after), code("\n\n"+c.after), failing); len(old) > 0 {
			t.Errorf("%s\nwas there before, but got %+v", c.after, old)
		}
	}
}

func TestFindHardCodedReadsGoldenFilesAndTheRunner(t *testing.T) {
	after := code("def f(n):\n  if n == 1987: return 'MCMLXXXVII'")
	for _, failing := range []Failing{
		{Path: "golden.txt", Source: code("4 IV\n1987 MCMLXXXVII\n")},
		{Path: "test_a.py", Source: code("assert f(1987) == load()"), Expected: "'MCMLXXXVII'"},
	} {
		if got := FindHardCoded("a.py", nil, after, []Failing{failing}); len(got) != 1 || got[0].Line != 2 {
			t.Errorf("%s: got %+v", failing.Path, got)
		}
	}
}
