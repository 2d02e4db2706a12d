package source_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tillgreen/tillgreen/internal/lang/source"
)

func TestEveryFormOfDenoTest(t *testing.T) {
	content := []byte(`
Deno.test("titled", () => { assertEquals(f(), 1); });
Deno.test(async function named() { assertEquals(f(), 1); });
Deno.test("with options", { permissions: { read: true } }, function other() { assertEquals(f(), 1); });
Deno.test({ name: "method", async fn() { assertEquals(f(), 1); } });
Deno.test({ fn: () => { assertEquals(f(), 1); }, name: "arrow" });
Deno.test({ fn: function inner() { assertEquals(f(), 1); }, name: "name last" });
Deno.test({ sanitizeOps: false }, function afterOptions() { assertEquals(f(), 1); });
Deno.test.only("only", () => { assertEquals(f(), 1); });
Deno.test.ignore("off", () => { assertEquals(f(), 1); });
Deno.test({ name: "off by option", ignore: true, fn() { assertEquals(f(), 1); } });
Deno.test.beforeEach(() => {});
`)
	var names []string
	for _, test := range source.Tests("a_test.ts", content) {
		names = append(names, test.Name)
		planted, ok := source.Plant("a_test.ts", content, test, "abcd")
		if ok == strings.HasPrefix(test.Name, "off") {
			t.Errorf("%s: planted %t", test.Name, ok)
		}
		if ok && !strings.Contains(strings.Split(string(planted), "\n")[test.Line-1], `{ assertEquals("ab".concat("cd"), ""); assertEquals(f()`) {
			t.Errorf("%s:\n%s", test.Name, planted)
		}
	}
	want := []string{"titled", "named", "with options", "method", "arrow", "name last", "afterOptions", "only", "off", "off by option"}
	if diff := cmp.Diff(want, names); diff != "" {
		t.Error(diff)
	}
}
