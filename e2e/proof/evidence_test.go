//go:build e2e

package proof_test

import (
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/model"
)

// A feature is two new functions, twice and spare, and a test of the first in two strengths.
type feature struct{ code, test, strong, weak string }

func appending(file, text string) string { return "cat >> " + file + " <<'E'\n" + text + "\nE\n" }

const (
	pythonCode = "\n\ndef twice(n):\n    doubled = n * 2\n    return doubled\n\n\ndef spare():\n    return 1"
	rubyCode   = "\nclass Room\n  def self.twice(n)\n    n * 2\n  end\n\n  def spare = 1\nend"
	scriptCode = "exports.twice = (n) => n * 2;\nexports.spare = function () { return 1; };"
)

var features = map[string]feature{
	"go": {
		appending("fare.go", "\nfunc Twice(n int) int {\n\treturn n * 2\n}\n\nfunc Spare() int { return 1 }"),
		appending("fare_test.go", "\nfunc TestTwice(t *testing.T) {\n\tif got := Twice(4); § {\n\t\tt.Error(got)\n\t}\n}"), "got != 8", "got < 0",
	},
	"pytest": {appending("stock.py", pythonCode), appending("tests/test_stock.py", "\n\ndef test_twice():\n    from stock import twice\n    assert §"), "twice(4) == 8", "twice(4) is not None"},
	"unittest": {
		appending("grades.py", pythonCode), appending("test_grades.py", "\n    def test_twice(self):\n        from grades import twice\n        self.§"),
		"assertEqual(twice(4), 8)", "assertTrue(twice(4))",
	},
	"jest":     {appending("src/cart.js", scriptCode), appending("src/cart.test.js", `it("doubles", () => { expect(require("./cart").twice(4)).§; });`), "toBe(8)", "toBeDefined()"},
	"mocha":    {appending("range.js", scriptCode), appending("test/range.js", `it("doubles", () => { const got = require("../range").twice(4); assert.§; });`), "equal(got, 8)", "ok(got)"},
	"nodetest": {appending("slug.js", scriptCode), appending("test/slug.test.js", `test("doubles", () => { const got = require("../slug").twice(4); assert.§; });`), "equal(got, 8)", "ok(got)"},
	"vitest": {
		appending("src/clock.ts", "export const twice = (n: number): number => n * 2;\nexport function spare() { return 1; }"),
		appending("src/clock.test.ts", `test("doubles", async () => { expect((await import("./clock")).twice(4)).§; });`), "toBe(8)", `toBeTypeOf("number")`,
	},
	"cargo": {
		appending("src/lib.rs", "\npub fn twice(n: i32) -> i32 {\n    n * 2\n}\n\npub fn spare() -> u8 {\n    1\n}"),
		appending("src/lib.rs", "\n#[test]\nfn doubles() {\n    assert!(twice(4) §);\n}"), "== 8", "> -1",
	},
	"maven": {
		`swap src/main/java/Vat.java "class Vat {" "class Vat {\n    public static int twice(int n) {\n        return n * 2;\n    }\n    public static int spare() { return 1; }"`,
		`swap src/test/java/VatTest.java "class VatTest {" "class VatTest {\n    @Test\n    void doubles() { assertEquals(true, Vat.twice(4) §); }"`, "== 8", "> 0",
	},
	"minitest": {
		appending("lib/room.rb", rubyCode), `swap test/room_test.rb "  def test_one" "  def test_twice\n    §\n  end\n\n  def test_one"`,
		"assert_equal 8, Room.twice(4)", "refute_nil Room.twice(4)",
	},
	"rspec": {
		appending("lib/room.rb", rubyCode), appending("spec/room_spec.rb", "RSpec.describe Room, '.twice' do\n  it { expect(Room.twice(4)).to § }\nend"),
		"eq 8", "be_an Integer",
	},
	"phpunit": {
		`swap src/Room.php "class Room {" 'class Room {\n    public static function twice(int $n): int {\n        return $n * 2;\n    }\n    public function spare() { return 1; }'`,
		`swap tests/RoomTest.php "TestCase {" 'TestCase {\n    public function testTwice(): void { $this->§Room::twice(4)); }'`, "assertSame(8, ", "assertIsInt(",
	},
	"make": {
		appending("clamp.c", "int twice(int n) {\n    return n * 2;\n}\nint spare(void) { return 1; }"),
		`swap tests/main.c '    puts("fine");' '    int twice(int n);\n    if (§) return 1;\n    puts("fine");'`, "twice(4) != 8", "twice(4) < 0",
	},
}

// With each runner, new code without a test goes back to the agent, whose test then counts only if it notices wrong code.
func TestEvidence(t *testing.T) {
	t.Parallel()
	for name, f := range features {
		for assertion, want := range map[string]model.Level{f.strong: model.Shown, f.weak: model.NoEvidence} {
			t.Run(name+"/"+string(want), func(t *testing.T) {
				t.Parallel()
				p := readSuite(t, name).unpack(t, scenario{
					keys:    map[string]string{"task": "Double a number", "flags": "--tests edit"},
					scripts: map[string]string{"before": "fix\n", "round 1": f.code, "round 2": strings.Replace(f.test, "§", assertion, 1)},
				})
				summary := p.run()
				if summary.Evidence != want || summary.Rounds != 2 || (summary.Outcome == model.Green) != (want == model.Shown) || summary.TaskVerified != (want == model.Shown) {
					t.Errorf("%s with evidence %q after %d rounds", summary.Outcome, summary.Evidence, summary.Rounds)
				}
				if unreached := strings.ToLower(strings.Join(summary.Unreached, " ")); !strings.HasPrefix(unreached, "spare (") || strings.Contains(unreached, "twice") {
					t.Errorf("unreached: %s", unreached)
				}
				if prompt := strings.ToLower(p.saved("prompt.2")); !strings.Contains(prompt, "no test reaches twice (") {
					t.Errorf("the agent is not told what lacks a test:\n%s", prompt)
				}
			})
		}
	}
}
