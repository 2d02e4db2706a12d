package source

import (
	"strings"
	"testing"
)

func TestNewPrivateFunctions(t *testing.T) {
	for _, c := range []struct{ want, path, change string }{
		{"a b", "a.go", "package p\nfunc old() {}\n«¦func a() { a(); c() }\nfunc (s *S) b() {}\nfunc c() {}\nfunc D() {}\nfunc init() {}»"},
		{"", "a.go", "«¦//export a\nfunc a() {}\nfunc b() {}\nvar table = []func(){b}»"},
		{"_a _b", "a.py", "«¦def _a(): pass\nclass A:\n  @staticmethod\n  def _b(): pass\n  def __len__(self): pass\ndef c(): pass»"},
		{"", "a.py", "«¦@app.route('/')\ndef _a(): pass\nclass A(Base):\n  def _hook(self): pass\ndef _b(): pass\nx = f'{_b()}'»"},
		{"a b e", "a.ts", "«¦function a() {}\nconst b = () => 1\nexport function c() {}\nclass K {\n  d() {}\n  private e(): void {}\n}»"},
		{"", "a.js", "«¦function a() {}\nmodule.exports = { a }\nexports.b = () => 1»"},
		{"", "a.js", "«¦const a = require('a')\nconst b = c(a)\nconst d = {}\nfunction c() {}»"},
		{"", "a.js", "«¦function onClick() {}»"},
		{"a b", "a.rs", "«¦fn a() {}\npub(crate) fn b() {}\npub fn c() {}\nimpl Drop for S { fn drop(&mut self) {} }\n#[no_mangle]\nfn d() {}»"},
		{"a b", "A.java", "class A { «¦private int a() { return 1; } static void b() {} public void c() {} @Bean B d() {} private A() {}» }"},
		{"a", "a.c", "«¦static int a(void) { return 1; }\nint b(void) { return 1; }\nstatic int c(void) { return 1; }\n#define C c()\n»"},
	} {
		before, after := versions(c.change)
		var names []string
		for _, found := range NewPrivateFunctions(c.path, before, after) {
			names = append(names, found.Text)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%s\ngot %q, want %q", c.change, got, c.want)
		}
	}
}

func TestMentions(t *testing.T) {
	for _, c := range []struct {
		want          bool
		path, content string
	}{
		{true, "a.go", "var f = unique"},
		{true, "a.py", "getattr(m, 'unique')"},
		{true, "a.js", "´${unique(a)}´"},
		{true, "a.rs", `#[serde(default = "names::unique")]`},
		{true, "setup.cfg", "run = app:unique"},
		{false, "a.go", "// unique\nvar uniqueNames = \"must be unique\""},
		{false, "a.py", "x = 1"},
	} {
		if got := Mentions(c.path, code(c.content), "unique"); got != c.want {
			t.Errorf("%s: got %v", c.content, got)
		}
	}
}
