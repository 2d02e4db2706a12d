package leads_test

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/leads"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

func TestTheSourceOfAFailingTestIsFound(t *testing.T) {
	for name, test := range map[string]struct {
		files       map[string]string
		check       string
		test, place string
		want        []string
	}{
		"python, through a package's exports": {
			files: map[string]string{
				"shop/__init__.py": "from .tax import rate\nfrom .cart import total\n", "shop/tax.py": "def rate():\n    return 1\n", "shop/cart.py": "def total():\n    return 1\n",
				"tests/test_money.py": "import shop\n\ndef test_rate():\n    assert shop.rate() == 2\n\ndef test_total():\n    assert shop.total() == 1\n",
			},
			check: "pytest", test: "tests/test_money.py::test_rate", want: []string{"shop/tax.py"},
		},
		"go, where every file has the same method": {
			files: map[string]string{
				"go.mod": "module m\n", "a.go": "package m\nfunc Parse() A { return A{} }\nfunc (A) String() string { return \"\" }\n",
				"b.go": "package m\nfunc (B) String() string { return \"\" }\n", "c.go": "package m\nfunc (C) String() string { return \"\" }\n",
				"all_test.go": "package m\nimport \"testing\"\nfunc TestParse(t *testing.T) {\n\tif Parse().String() == \"\" {\n\t\tt.Fail()\n\t}\n}\n",
			},
			check: "go test ./...", test: "TestParse", place: "all_test.go", want: []string{"a.go"},
		},
		"javascript, with a default export": {
			files: map[string]string{
				"src/slug-maker.js": "module.exports = (s) => s;\n", "src/other.js": "function other() {}\n",
				"test/slug-maker.test.js": "const make = require('../src/slug-maker');\ntest('dashes', () => {\n  expect(make('a b')).toBe('a-b');\n});\n",
			},
			check: "jest", test: "dashes", place: "test/slug-maker.test.js", want: []string{"src/slug-maker.js"},
		},
		"java": {
			files: map[string]string{
				"src/main/java/Cart.java": "class Cart { int total() { return 1; } }\n", "src/main/java/Tax.java": "class Tax { }\n",
				"src/test/java/ShopTest.java": "class ShopTest {\n  @Test void totals() {\n    assertEquals(2, new Cart().total());\n  }\n}\n",
			},
			check: "mvn test", test: "totals", place: "src/test/java/ShopTest.java", want: []string{"src/main/java/Cart.java"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			testenv.Write(t, dir, test.files)
			project := toolchain.Open(dir, nil)
			finder := leads.Finder{
				Tree: os.DirFS(dir), Files: func() []string { return slices.Collect(maps.Keys(test.files)) },
				Project: project, Roles: project.Classifier([]string{test.check}), Checks: []config.Check{{Name: "test", Run: test.check}},
			}
			failure := model.Failure{Kind: model.TestFailure, TestID: model.TestID{Name: test.test}, File: test.place}

			found := finder.Find(model.Checks{{Name: "test", Failures: []model.Failure{failure}}})

			if diff := cmp.Diff(test.want, found.Sources); diff != "" {
				t.Error(diff)
			}
			if test.check == "pytest" && !slices.Equal(found.Commands, []string{"pytest tests/test_money.py"}) {
				t.Errorf("the commands are %q", found.Commands)
			}
		})
	}
}
