package wholefile_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/agent/wholefile"
)

func TestApply(t *testing.T) {
	const (
		a     = "def a():\n    return 1\n"
		b     = "\n\ndef b():\n    return 2\n"
		c     = "\n\ndef c():\n    return 3\n"
		note  = "\n\n\"\"\"A note.\"\"\"\n"
		newA  = "def a():\n    return 10\n"
		newB  = "\n\ndef b():\n    return 20\n"
		tests = "def test_a():\n    assert a() == 10\n    d()\n"
		more  = tests + "\n\ndef test_b():\n    assert b()\n"
		cart  = "class Cart {\n    int size() {\n        return 0;\n    }\n\n    void clear() {}\n}\n"
	)
	shown := []wholefile.File{
		{Path: "test_m.py", Content: tests},
		{Path: "old/m.py", Content: a + b + c},
		{Path: "m.py", Content: a + b + c + note, Editable: true},
		{Path: "Cart.java", Content: cart, Editable: true},
	}
	block := func(name, content string) string { return name + "\n```\n" + content + "```\n" }
	python := func(content string) string { return "```python\n" + content + "```\n" }
	m := func(content string) []wholefile.File { return []wholefile.File{{Path: "m.py", Content: content}} }
	for name, test := range map[string]struct {
		reply    string
		repeated bool
		want     []wholefile.File
		told     string // in the notes or the error
	}{
		"a part":                    {reply: block("m.py", newA), want: m(newA + b + c + note), told: "keeps the rest"},
		"two parts":                 {reply: block("m.py", newA) + block("m.py", newB), want: m(newA + newB + c + note)},
		"two parts without a path":  {reply: python(newA) + "and\n" + python(newB), want: m(newA + newB + c + note)},
		"imports, then a function":  {reply: block("m.py", "import os\n") + python(newA), want: m("import os\n\n" + newA + b + c + note)},
		"a function that is called": {reply: python("def d():\n    pass\n"), want: m(a + b + c + "\ndef d():\n    pass\n" + note)},
		"a method without a path":   {reply: block("", "int size() {\n    return 1;\n}\n"), want: []wholefile.File{{Path: "Cart.java", Content: strings.Replace(cart, "0", "1", 1)}}},
		"beside an unchanged part":  {reply: block("m.py", newA) + block("Cart.java", "void clear() {}\n"), want: m(newA + b + c + note)},
		"beside a changed test":     {reply: block("m.py", newA) + block("test_m.py", "def test_a():\n    pass\n"), want: m(newA + b + c + note), told: "only to be read"},
		"beside a new test":         {reply: block("m.py", newA) + block("test_m.py", more), want: append(m(newA+b+c+note), wholefile.File{Path: "test_m.py", Content: more})},
		"only the note is left out": {reply: block("m.py", a+b+c), repeated: true, told: wholefile.ErrNothing.Error()},
		"a deletion":                {reply: block("m.py", a+b+note), told: "it lacks c"},
		"a deletion, repeated":      {reply: block("m.py", a+b+note), repeated: true, want: m(a + b + note), told: "removes from m.py: c"},
		"most deleted, repeated":    {reply: block("m.py", a), repeated: true, told: "is not whole"},
		"lines of a function":       {reply: block("m.py", "return 10\n"), repeated: true, told: "not the function"},
		"a gap at a function's end": {reply: block("m.py", "def a():\n    x = 1\n    # ... rest of the function\n"), told: "leaves code out"},
	} {
		t.Run(name, func(t *testing.T) {
			blocks, _, err := wholefile.Parse(test.reply, shown)
			if err != nil {
				t.Fatal(err)
			}
			var earlier []wholefile.File
			if test.repeated {
				earlier = blocks
			}
			files, notes, err := wholefile.Apply(blocks, shown, earlier)
			if err != nil {
				files = nil
			}
			if told := errors.Join(err, errors.New(strings.Join(notes, "\n"))).Error(); !slices.Equal(files, test.want) || !strings.Contains(told, test.told) {
				t.Errorf("got %+v, and %q", files, told)
			}
		})
	}
}
