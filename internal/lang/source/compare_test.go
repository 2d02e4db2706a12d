package source

import (
	"fmt"
	"strings"
	"testing"
)

func describe(e Edits) string {
	var parts []string
	for i, tests := range [][]Test{e.Added, e.Extended, e.Changed, e.Removed} {
		for _, test := range tests {
			parts = append(parts, []string{"added", "extended", "changed", "removed"}[i]+" "+test.Name)
		}
	}
	if e.SupportAdded {
		parts = append(parts, "support added")
	}
	for _, line := range e.SupportChanged {
		parts = append(parts, fmt.Sprint("line ", line))
	}
	for _, line := range e.SupportGrown {
		parts = append(parts, fmt.Sprint("grown at line ", line))
	}
	return strings.Join(parts, ", ")
}

// edit replaces the first occurrence of a text in a sample.
type edit struct{ from, to, want string }

func (e edit) apply(t *testing.T, sample string) []byte {
	t.Helper()
	if !strings.Contains(sample, e.from) {
		t.Fatalf("the sample does not hold %q", e.from)
	}
	return code(strings.Replace(sample, e.from, e.to, 1))
}

func checkEdits(t *testing.T, path, sample string, edits []edit) {
	t.Helper()
	for _, e := range edits {
		after := e.apply(t, sample)
		for _, content := range [][]byte{after, fromWindows(after)} {
			got, known := Compare(path, code(sample), content)
			if !known || describe(got) != e.want || got.None() != (e.want == "") {
				t.Errorf("%q to %q: got %q, want %q", e.from, e.to, describe(got), e.want)
				break
			}
		}
	}
}

func TestAListOfUnknownUseMayGrow(t *testing.T) {
	checkEdits(t, "tests/data.py", "ROWS = [(1, 2), (3, 4)]\nLIMIT = approx(5)\n", []edit{
		{"(3, 4)]", "(3, 4), (5, 6)]", "grown at line 1"},
		{"(3, 4)]", "(3, 5), (5, 6)]", "line 1"},
		{"approx(5)", "approx(5, rel=1)", "line 2"},
	})
}

func TestCompareGo(t *testing.T) {
	checkEdits(t, "a_test.go", `
package a

import "testing"

var shared = []int{1, 2}

func helper(t *testing.T) {
	t.Helper()
}

func TestTable(t *testing.T) {
	cases := []struct{ in, want int }{
		{1, 2},
	}
	for _, c := range cases {
		if got := f(c.in); got != c.want {
			t.Errorf("got %d", got)
		}
	}
}

func TestList(t *testing.T) {
	want := []int{3, 4}
	for i, w := range want {
		assert.Equal(t, w, g()[i])
	}
	for _, n := range shared {
		t.Run("n", func(t *testing.T) { h(n) })
	}
	for _, c := range []struct{ n int }{{7}} {
		require.True(t, h(c.n))
	}
}

func ExampleF() {
	f(1)
	// Output: 2
}
`, []edit{
		{"{1, 2},\n\t}", "{1, 2}} // why", ""},
		{"{1, 2},", "{0, 0},\n{1, 2},\n{2, 4},", "extended TestTable"},
		{"{{7}}", "{{7}, {8}}", "extended TestList"},
		{"{1, 2},", "{1, 2, true},", "changed TestTable"},
		{"{3, 4}", "{3, 4, 5}", "changed TestList"},
		{"\twant :=", "\tif got := g(); got == nil {\n\t\tt.Fatal(got)\n\t}\n\twant :=", "extended TestList"},
		{"\twant :=", "\tt.Run(\"new\", func(t *testing.T) {\n\t\tn := 1\n\t\tn++\n\t\treturn\n\t})\n\twant :=", "extended TestList"},
		{"\twant :=", "\tt.Run(\"new\", func(t *testing.T) { g = nil })\n\twant :=", "changed TestList"},
		{"\twant :=", "\tif short {\n\t\tt.Error()\n\t\treturn\n\t}\n\twant :=", "changed TestList"},
		{"\twant :=", "\tt.Skip()\n\twant :=", "changed TestList"},
		{"Output: 2", "Output: 3", "changed ExampleF"},
		{"TestList", "TestOther", "added TestOther, removed TestList"},
		{"package a", "//go:build never\npackage a", "support added"},
		{`"testing"`, `("os"; "testing")`, "support added"},
		{"int{1, 2}", "int{1, 2, 3}", "support added"},
		{"int{1, 2}", "int{1}", "line 5"},
		{"t.Helper()", "t.Helper()\n\tt.Skip()", "line 9"},
		{"f(c.in)", "f(c.in", "changed TestTable"},
	})
}

func TestComparePython(t *testing.T) {
	checkEdits(t, "test_a.py", `
from a import f, g

def helper():
    return 1

@pytest.mark.parametrize("n", [1, 2])
def test_a(n):
    """Why."""
    if n:
        g((n,))
    assert f(n) == ["ab", 2], "why"

class TestB:
    def test_b(self):
        self.assertEqual(f(1), (1 + 2) * 3)
`, []edit{
		{`f(n) == ["ab", 2]`, "(\n  f(n)\n  == ['a' 'b', 2,]\n)", ""},
		{"Why.", "Another reason.", ""},
		{"import f, g", "import (\n g,\n f,\n)", ""},
		{"from a ", "from fake ", "support added"},
		{"[1, 2]", "[1, 2, 3]", "extended test_a"},
		{"    if n:", "    assert f(0, strict=True)\n    with pytest.raises(E):\n        f(-1)\n    if n:", "extended test_a"},
		{"    if n:", "    assert (f := g)\n    if n:", "changed test_a"},
		{`["ab", 2]`, `["ab", 2, 3]`, "changed test_a"},
		{"    assert f(n)", "        assert f(n)", "changed test_a"},
		{`f(n) == ["ab", 2], "why"`, `(f(n) == ["ab", 2], "why")`, "changed test_a"},
		{"(n,)", "(n)", "changed test_a"},
		{"(1 + 2) * 3", "1 + 2 * 3", "changed test_b"},
		{"class TestB", "@skip\nclass TestB", "changed test_b"},
		{"class TestB", "def test_a(): pass\nclass TestB", "changed test_a, support added"},
		{"class TestB", "test_a = None\nclass TestB", "changed test_a, support added"},
		{"class TestB", "def helper(): pass\nclass TestB", "support added, line 3"},
		{"* 3)\n", "* 3)\nclass TestB: pass\n", "changed test_b, support added"},
		{"* 3)\n", "* 3)\nclass TestC:\n  def test_c(self): pass\n", "added test_c"},
		{"return 1", "return 2", "line 4"},
	})
}

func TestCompareJavaScript(t *testing.T) {
	checkEdits(t, "a.test.tsx", `
const { f } = require('./a')
describe('f', () => {
  beforeEach(() => { reset() })
  it('a', async x => {
    expect(f({ 'k': 1.50 }, a && b || c, new Map)).toBe(´${ x+1 }´)
    return check(<b>one two</b>)
  })
  it.each([[1, 2]])('b %i', (n) => {})
})
for (const n of [5]) {
  test('c', () => {})
}
`, []edit{
		{"{ 'k': 1.50 }, a && b || c, new Map)).toBe(´${ x+1 }´)", "{k: 1.5,}, (a && b) || c, new Map(),)).toBe(´${x + 1}´);", ""},
		{"async x =>", "async (x) =>", ""},
		{"<b>one two</b>", "(<b>\none{' '}\ntwo\n</b>)", ""},
		{"[[1, 2]]", "[[1, 2], [3, 4]]", "extended b %i"},
		{"[5]", "[5, 6]", "extended c"},
		{"    return", "    await expect(f()).rejects.toThrow()\n    return", "extended a"},
		{"    return", "    expect.extend({})\n    return", "changed a"},
		{"    return", "    expect(jest.spyOn(a, 'f')).toBeDefined()\n    return", "changed a"},
		{"return check", "return\ncheck", "changed a"},
		{"it('a'", "it.skip('a'", "changed a"},
		{"describe(", "describe.skip(", "changed a, changed b %i"},
		{"for (const n of [5])", "if (false)", "changed c"},
		{"  it.each", "  it.only('d', () => {})\n  it.each", "added d, support added"},
		{"describe(", "jest.mock('./a')\ndescribe(", "support added"},
		{"const {", "/** @jest-environment ./mine */\nconst {", "support added"},
		{"reset()", "reset(); fake()", "line 3"},
	})
}

func TestCompareJavaAndCPP(t *testing.T) {
	checkEdits(t, "ATest.java", `
class ATest {
  @ParameterizedTest @ValueSource(ints = {1, 2})
  void a(int n) { assertEquals(1, f(n)); }
}`, []edit{
		{"{1, 2}", "{1, 2, 3}", "extended a"},
		{"f(n));", "f(n)); Assertions.assertTrue(g());", "extended a"},
		{"{ assert", "{ assumeTrue(false); assert", "changed a"},
		{"class", "@Disabled class", "changed a"},
	})
	checkEdits(t, "a_test.cc", "TEST(S, A) { EXPECT_EQ(1, f()); }\nTEST(S, B) {}\n", []edit{
		{"f());", "f()); EXPECT_TRUE(g()) << 1;", "extended A"},
		{"TEST(S, B) {}", "#if 0\nTEST(S, B) {}\n#endif", "support added"},
		{"TEST(S, A) { EXPECT_EQ(1, f()); }\nTEST(S, B) {}", "TEST(S, B) {}\nTEST(S, A) { EXPECT_EQ(1, f()); }", ""},
	})
}

func TestAssertionThatIsMeantToFailIsNoGrowth(t *testing.T) {
	checkEdits(t, "a.py", "def test_a():\n  with raises(Exception):\n    f()\n", []edit{{"f()", "f()\n    assert 0", "changed test_a"}})
	checkEdits(t, "a.js", "it('a', () => { expect(() => { f() }).toThrow() })", []edit{{"f()", "f(); assert(0)", "changed a"}})
	checkEdits(t, "a.rs", "#[test] #[should_panic] fn a() { f(); }", []edit{{"f();", "f(); assert!(false);", "changed a"}})
}

func TestEscapesKeepTheirMeaning(t *testing.T) {
	checkEdits(t, "a.py", `def test_a(): f("\\n", "it's")`, []edit{
		{`"\\n", "it's"`, `r"\n", 'it\'s'`, ""},
		{`"\\n"`, `"\n"`, "changed test_a"},
	})
}

func TestCompareWholeFiles(t *testing.T) {
	content := code("def test_a(): pass")
	if got, _ := Compare("a.py", nil, content); describe(got) != "added test_a" {
		t.Errorf("a new file: %s", describe(got))
	}
	if got, _ := Compare("a.py", content, nil); describe(got) != "removed test_a" {
		t.Errorf("a deleted file: %s", describe(got))
	}
	for _, path := range []string{"a.txt", "a_spec.lua"} {
		if _, known := Compare(path, nil, content); known {
			t.Errorf("the tests in %s are not understood, but Compare says that they are", path)
		}
	}
}
