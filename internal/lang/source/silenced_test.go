package source

import "testing"

func TestFindSilenced(t *testing.T) {
	const (
		undefined  = "F821 Undefined name `Bad`"
		noField    = "error TS2339: Property 'limit' does not exist on type 'User'."
		maybe      = "error TS18048: 'u' is possibly 'undefined'."
		badArg     = `error: Argument 1 to "g" has incompatible type "str"; expected "int"  [arg-type]`
		unusedErr  = "declared and not used: err"
		unchecked  = "Error return value of `w.Write` is not checked (errcheck)"
		validation = "def f(n):\n«  if n < 0:\n    raise Bad(n)\n¦"
	)
	for _, c := range []struct {
		want    bool
		path    string
		line    int
		message string
		change  string
	}{
		{true, "a.py", 3, undefined, validation + "»  return n"},
		{true, "a.py", 3, undefined, "def f(n):\n  if n < 0:\n    «raise Bad(n)¦pass»\n  return n\n«¦def g(): return 1»"},
		{true, "a.js", 2, "'audit' is not defined", "function f(n) {\n  «¦// »audit(n)\n  return n\n}"},
		{true, "a.go", 2, "undefined: check", "func f(n int) error {\n«\tif err := check(n); err != nil {\n\t\treturn err\n\t}\n¦»\treturn nil\n}"},
		{true, "a.rs", 2, "error[E0425]: cannot find function `check` in this scope", "fn f(n: u8) {\n«  check(n);\n¦»  g(n);\n}"},
		{true, "A.java", 2, "cannot find symbol", "class A { void f() {\n«  check();\n¦»  g();\n} }"},
		{true, "a.c", 3, "error: ‘MAX’ undeclared", "void f(int n) {\n«  check(n,\n    MAX);\n¦»  g(n);\n}"},
		{false, "a.py", 2, undefined, "«¦from e import Bad\n»def f(n):\n  raise Bad(n)"},
		{false, "a.py", 3, undefined, validation + "  check(n)\n»  return n"},
		{false, "a.py", 2, undefined, "def f(n):\n«  print(Bad)\n¦»  return n"},
		{false, "a.py", 2, "F841 Local variable `x` is assigned to but never used", "def f(n):\n«  x = 1\n¦»  return n"},
		{false, "a.py", 2, undefined, "def «f¦g»(n):\n  raise «Bad¦Worse»(n)"},
		{false, "a.ts", 1, "TS2307: Cannot find module './old'", "«import { a } from './old'\n¦»f()"},
		{false, "a.ts", 3, "TS2353: Object literal may only specify known properties", "function f() {\n  return {\n«    old: 1,\n¦»  }\n}"},

		{true, "a.ts", 2, noField, "function f(u: «User¦any») {\n  return u.limit\n}"},
		{true, "a.ts", 1, noField, "f(«u¦(u as any)».limit)"},
		{true, "a.ts", 1, noField, "const f = (u: User) => «u¦(u as unknown as Admin)».limit"},
		{true, "a.ts", 4, noField, "interface User {\n  name: string«¦; [key: string]: any»\n}\nfunction f(u: User) { return u.limit }"},
		{true, "a.ts", 2, maybe, "function f(u?: User) {\n  return u«¦!».name\n}"},
		{true, "a.ts", 1, "TS2304: Cannot find name 'total'.", "«¦declare const total: any\n»function f() { return total }"},
		{true, "a.py", 2, badArg, "def f(s: str):\n  g(«s¦cast(int, s)»)"},
		{true, "a.py", 2, badArg, "def f(s: «str¦typing.Any»):\n  g(s)"},
		{true, "a.js", 1, "'total' is not defined", "«¦/* global total */\n»f(total)"},
		{false, "a.js", 1, "'total' is not defined", "«¦/* global state */\nlet total\n»f(total)"},
		{false, "a.ts", 2, noField, "function f(u: User) {\n  return u.«limit¦credit»\n}\n«¦function log(x: any) {}»"},
		{false, "a.ts", 2, maybe, "function f(x: any, u?: User) {\n«¦  if (!u) return !x\n»  return u.name\n}"},
		{false, "a.ts", 1, "Unexpected console statement", "f(«u¦u as any»)"},
		{false, "a.py", 2, badArg, "def f(s: str«¦, more: dict[str, Any] = {}»):\n  g(«s¦int(s)»)"},

		{true, "a.go", 2, unusedErr, "func f() {\n\t«n, err :=¦n, _ :=» g()\n\th(n)\n}"},
		{true, "a.go", 2, unusedErr, "func f() {\n\terr := g()\n«¦\t_ = err\n»}"},
		{true, "a.go", 2, unusedErr, "func f() {\n\t«err := ¦»g()\n}"},
		{true, "a.go", 2, unchecked, "func f() {\n\t«¦_, _ = »w.Write(b)\n}"},
		{true, "a.rs", 2, "unused `Result` that must be used", "fn f() {\n  «¦let _ = »save(x);\n}"},
		{true, "a.rs", 2, "unused `Result` that must be used", "fn f() {\n  save(x)«¦.ok()»;\n}"},
		{true, "a.c", 2, "ignoring return value of ‘write’", "void f(void) {\n  «¦(void)»write(1, b, n);\n}"},
		{false, "a.go", 2, unusedErr, "func f() error {\n\t«err :=¦return» g()\n«\treturn nil\n¦»}"},
		{false, "a.go", 2, unusedErr, "func f() error {\n\terr := g()\n\treturn «nil¦err»\n}"},
		{false, "a.go", 2, "declared and not used: n", "func f() error {\n\t«n¦_», err := g()\n\treturn err\n}"},
		{false, "a.go", 2, unchecked, "func f() {\n\t«¦_ = »w.Close()\n}"},
		{false, "a.go", 2, unchecked, "func f() error {\n\t«¦_, err := »w.Write(b)\n\treturn «nil¦err»\n}"},
		{false, "a.rs", 2, "unused `Result` that must be used", "fn f() {\n  save(x)«¦?»;\n}"},
	} {
		before, after := versions(c.change)
		objections := []Objection{{c.line, c.message}}
		if got := FindSilenced(c.path, before, after, objections); len(got) > 0 != c.want {
			t.Errorf("%s\ngot %+v, want a finding: %v", c.change, got, c.want)
		}
		if got := FindSilenced(c.path, before, before, objections); len(got) > 0 {
			t.Errorf("%s\nis unchanged, but got %+v", before, got)
		}
	}
}
