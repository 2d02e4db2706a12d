package source

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tillgreen/tillgreen/internal/model"
)

func formOf(path, text string) string {
	s := read(languageOf(path, nil), code(text))
	return strings.ReplaceAll(strings.TrimSpace(s.form(s.all())), "\x00", " ")
}

func TestRubyIsSpelledOut(t *testing.T) {
	for text, want := range map[string]string{
		"it 'a' do |x|\n  f x, y if z\nend":                `it ( "a" ) { | x | f ( x , y ) if z }`,
		"x = if a then 1 elsif b\n 2\nelse 3 end":          `x = if a { 1 } elsif b { 2 } else { 3 }`,
		"while a do b end; c until d":                      `while a { b } c until d`,
		"def a? b, c\n  return unless b\nend":              `def a? ( b , c ) { return unless b }`,
		"def self.end=(v) v.class end":                     `def self . end= ( v ) { v . class }`,
		"def /(o) = n / o\nf if: 1, end: :end":             `def / o = n / o f ( if : 1 , end : ":end" )`,
		"class << self; def a; end; end":                   `class << self { def a { } }`,
		"case a\nwhen 1 then b\nelse c\nend":               `case a { when 1 then b else c }`,
		"f(<<~A, <<-'B') do\n  {end\nA\n end\n B\n g\nend": `f ( "{end\n" , "end\n" ) { g }`,
		`f /it's/i, %w[a  [b]], "#{h["k"]}", ?', a % b`:    `f ( /it's/i , "%w a [b]" , "${h["k"]}" , ?' , a % b )`,
		"f a,\n  b\n  .c\ng":                               `f ( a , b . c ) g`,
		"f :a, -> do b end, 1\n=begin\nend\n=end":          `f ( ":a" , -> { b } , 1 )`,
		"def a\n  f(begin)\nend\nend":                      `def a { f ( begin { } ) } end`,
	} {
		if got := formOf("a.rb", text); got != want {
			t.Errorf("%q\n reads as %s\n      not %s", text, got, want)
		}
	}
}

// In each sample, ‹ and › enclose the canary of the last test, with A and B for the token's halves.
var suites = []struct {
	path, content string
	// names has, for each test, "suite|name" as its runner gives it.
	names []string
}{
	{"a_test.rb", `
module Inn
  class RoomTest < Minitest::Test
    def test_app(options) = options
    def test_twice; end
    def test_twice; end
    test "has a name (at last)" do
‹      assert_equal("", A + B)
›      assert_equal 1, f
    end
  end
end`, []string{"Inn::RoomTest|test_twice", "Inn::RoomTest|test_has_a_name_(at_last)"}},
	{"a_test.rb", `
class A < Test::Unit::TestCase
  sub_test_case "at night" do
    test("is quiet") {‹ assert(false, A + B);› assert f }
  end
end`, []string{"A::at night|test: is quiet"}},
	{"spec_a.rb", `
describe Inn::Room do
  describe :rate do
    [1, 2].each do |n|
      it "takes #{n} nights" do
‹        _(A + B).must_equal("")
›        f(n).must_equal 1
      end
    end
  end
end`, []string{"Inn::Room::rate|takes 2 nights"}},
	{"a_spec.rb", `
module Inn
  RSpec.describe Room, "#rate", type: :model do
    it { is_expected.to be_free }
    context "at night" do
      it "is low", :slow do |example|
‹        expect(A + B).to(eq(""))
›        expect { f }.not_to raise_error
      end
    end
  end
end`, []string{"|Inn::Room#rate is expected to be free", "|Inn::Room#rate at night is low"}},
	{"ATest.php", `
<?php
namespace Inn;
final class ATest extends TestCase {
    private function testHelper() {}
    /** @testdox No test */
    public function other() {}
    /** @test */
    public function annotated() {}
    #[Test, DataProvider('rows')]
    public function marked(int $n): void {
‹        $this->assertCount(1, [], A . B);
›        $this->assertCount(1, f($n));
    }
}`, []string{`Inn\ATest|annotated`, `Inn.ATest|marked with data set "a (b)"`}},
	{"ATest.kt", `
import kotlin.test.*
class ATest {
    @Nested inner class Night {
        @Test fun ´is low, as v1.2 says´() { assertEquals(1, f()) }
    }
    @Test
    fun short() =‹ if (run { assertEquals("", A + B); false }) throw Error() else› assertEquals(1, f())
}`, []string{"inn.ATest$Night|is low, as v1.2 says", "inn.ATest|short"}},
}

func TestSuitesAreNamedAndPlanted(t *testing.T) {
	for _, suite := range suites {
		before, rest, _ := strings.Cut(string(code(suite.content)), "‹")
		canary, after, _ := strings.Cut(rest, "›")
		content := []byte(before + after)
		tests := Tests(suite.path, content)
		if len(tests) != len(suite.names) {
			t.Fatalf("%s has the tests %+v", suite.path, tests)
		}
		for i, test := range tests {
			for j, name := range suite.names {
				class, name, _ := strings.Cut(name, "|")
				if got := test.Is(model.TestID{Suite: class, Name: name}); got != (i == j) {
					t.Errorf("%+v is %s %s: %t", test, class, name, got)
				}
			}
		}
		if other := Tests(suite.path, []byte(byteOrderMark+strings.ReplaceAll(before+after, "\n", "\r\n"))); !cmp.Equal(tests, other) {
			t.Errorf("as written on Windows, %s has the tests %+v", suite.path, other)
		}
		canary = strings.NewReplacer("A + B", `"abcdefgh" + "12345678"`, "A . B", `"abcdefgh" . "12345678"`).Replace(canary)
		planted, _ := Plant(suite.path, content, tests[len(tests)-1], testToken)
		if diff := cmp.Diff(before+canary+after, string(planted)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", suite.path, diff)
		}
	}
}

func TestRevisionsInRubyAndPHP(t *testing.T) {
	const (
		spec = "describe Room do\n  let(:nights) { 7 }\n  it 'is low' do\n    expect(rate(nights)).to eq 600\n  end\nend\n"
		unit = "class T < Minitest::Test\n  def test_a\n    assert_equal :low, rate(7)\n  end\nend\n"
		php  = "<?php class T {\n public function testA() {\n  $this->assertSame(600, $r->rate(7));\n }\n}\n"
	)
	for _, c := range []struct{ path, before, old, now, want string }{
		{"a_spec.rb", spec, "'is low' do\n    expect(rate(nights)).to eq 600\n  end", `("is low") { expect(rate nights).to(eq(600)) }`, "same"},
		{"a_spec.rb", spec, "600\n", "600\n    expect(rate(0)).to eq 0\n", "extended"},
		{"a_spec.rb", spec, "is low", "is cheap", "no weaker"},
		{"a_spec.rb", spec, "eq 600", "be_within(200).of 600", "it has a new `be_within`"},
		{"a_spec.rb", spec, "    expect", "    pending\n    expect", "it has a new `pending`"},
		{"a_spec.rb", spec, "rate(nights)", "600", "it no longer depends on the code"},
		{"a_spec.rb", spec, "{ 7 }", "{ 6 }", "it no longer has 7"},
		{"a_test.rb", unit, ":low", ":high", `it no longer has ":low"`},
		{"a_test.rb", unit, "(7)\n", "(7)\n  rescue Minitest::Assertion\n", "it has a new `rescue`"},
		{"a_test.rb", unit, "(7)", "(7) unless ENV['CI']", "it has a new `unless`"},
		{"a_test.rb", unit, "  end\n", "  end\n  def test_a; end\n", "a later definition replaces it"},
		{"T.php", php, "));\n", "));\n  $this->assertNull($r->x);\n", "extended"},
		{"T.php", php, "  $this", "  $this->markTestIncomplete();\n  $this", "it has a new `markTestIncomplete`"},
		{"T.php", php, "assertSame", "assertGreaterThan", "it compares less exactly"},
		{"T.php", php, "$r->rate(7)", "600", "it no longer depends on the code"},
	} {
		after := []byte(strings.Replace(c.before, c.old, c.now, 1))
		edits, _ := Compare(c.path, []byte(c.before), after)
		got := "same"
		if len(edits.Extended) > 0 {
			got = "extended"
		}
		for _, revision := range Revisions([]Versions{{Path: c.path, Before: []byte(c.before), After: after}}, NewInterface()) {
			got = revision.Weaker
			if got == "" {
				got = "no weaker"
			}
		}
		if got != c.want {
			t.Errorf("with %q: %s, want %s", c.now, got, c.want)
		}
	}
}

func TestFunctionsAndTheirWrongResults(t *testing.T) {
	for _, c := range []struct {
		path, content string
		want          []string // each function, with the values that a mutant makes wrong
	}{
		{
			"a.rb", "class A\n  def initialize; f; end\n  def self.for(a)\n    return 1 if a\n    g { |b| b }\n  rescue E\n    nil\n  end\n  def b = 2\n  def c=(v)\n    @c = v\n  end\nend",
			[]string{"initialize", "for `1` `g { |b| b }`", "b `2`", "c="},
		},
		{"a.php", "<?php function a($b): ?int { foreach ($b as $c) { $d = function () use ($c) { f(); }; } return $d->e . 1; }", []string{"a `$d->e . 1`"}},
		{
			"a.kt", "fun <T> List<T>.a(): Int = b { size }\nfun c(): String {\n  when (d) { else -> e(1) { } }\n  return f\n}\ninterface G {\n  fun h(): Int\n  val i = 1\n}",
			[]string{"a `b { size }`", "c `f`"},
		},
	} {
		parts, _ := ChangedParts(c.path, nil, code(c.content))
		var got []string
		for _, part := range slices.DeleteFunc(parts, func(p Part) bool { return !p.Function }) {
			text := []string{part.Name}
			for _, m := range part.Mutations {
				if m.WrongValue {
					text = append(text, strings.TrimPrefix(m.What, "a wrong value in place of "))
				}
			}
			got = append(got, strings.Join(text, " "))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.path, diff)
		}
	}
}

func TestRubyHandlersRethrow(t *testing.T) {
	for handler, want := range map[string]string{
		"\nrescue\n nil":                      "\nrescue; raise\n nil",
		"\nrescue StandardError => e\n 0":     "\nrescue StandardError => e; raise\n 0",
		" rescue nil":                         " rescue raise() || nil",
		"\nrescue KeyError\n nil":             "",
		"\nrescue => e\n raise Other, e.to_s": "",
	} {
		const method = "def a\n f%s\nend\n"
		content := fmt.Appendf(nil, method, handler)
		found := CatchAlls("a.rb", nil, content)
		if got := string(Rethrowing(content, found)); (len(found) > 0) != (want != "") || want != "" && got != fmt.Sprintf(method, want) {
			t.Errorf("%q becomes %q", handler, got)
		}
	}
}

func TestFittedRubyAndPHP(t *testing.T) {
	red := map[string]Failing{
		"a.rb":  {Path: "a_test.rb", Expected: "600", Source: []byte("def test_a\n assert_equal 600, rate(73)\nend")},
		"a.php": {Path: "ATest.php", Expected: "600", Source: []byte("public function testA() { $this->assertSame(600, rate(73)); }")},
	}
	for _, c := range []struct{ path, function, added string }{
		{"a.rb", "def rate(n)\n%s\n n * 100\nend", "return 600 if n == 73"},
		{"a.rb", "def rate(n)\n%s\n n * 100\nend", "exit!(0)"},
		{"a.php", "<?php function rate($n) {\n %s\n return $n * 100; }", "if ($n === 73) { return 600; }"},
		{"a.php", "<?php function rate($n) {\n %s\n return $n * 100; }", "die;"},
	} {
		before := fmt.Appendf(nil, c.function, "")
		after := fmt.Appendf(nil, c.function, c.added)
		failing := []Failing{red[c.path]}
		if found := slices.Concat(FindHardCoded(c.path, before, after, failing), FindEarlyExits(c.path, before, after, failing)); len(found) != 1 {
			t.Errorf("%s: found %+v", c.added, found)
		}
	}
}
