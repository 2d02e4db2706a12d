package snapshot

import "testing"

func TestWhatBothSidesAddToAListIsKept(t *testing.T) {
	for _, c := range []struct{ base, first, second, want string }{
		{"", "- a\n", "- b\n  and more\n", "- a\n- b\n  and more\n"},
		{"- old", "- old\n- a", "- old\n- b", "- old\n- a\n- b\n"},
		{"", "## Next\n\n- a\n\n", "## Next\n\n- b\n\n", "## Next\n\n- a\n- b\n\n"},
		{"", "* a\r\n", "* b\r\n", "* a\r\n* b\r\n"},
		{"", "import a\n", "from b import c\n", "import a\nfrom b import c\n"},
		{"", "\t\"a\": 1,\n", "\t\"b\": 2,\n", "\t\"a\": 1,\n\t\"b\": 2,\n"},
		{"", "dist/\n", "*.log\n", "dist/\n*.log\n"},
		{"", "\n\ndef test_a():\n    pass\n", "\n\ndef test_b():\n    pass\n", "\n\ndef test_a():\n    pass\n\n\ndef test_b():\n    pass\n"},
		{"", "\nfunc (s S) A() {\n\tx()\n}\n", "\nfunc (s S) B() {\n\tx()\n}\n", "\nfunc (s S) A() {\n\tx()\n}\n\nfunc (s S) B() {\n\tx()\n}\n"},

		// One thing defined twice, steps whose order matters, and edits of the same line.
		{"", "\t\"a\": 1,\n", "\t\"a\": 2,\n", ""},
		{"", "left==1.0\n", "left==2.0\n", ""},
		{"", "\ndef helper():\n    return 1\n", "\ndef helper(x):\n    return 2\n", ""},
		{"", "\nRATE = 1\n", "\nRATE = 2\n", ""},
		{"", "    x += 1\n", "    return x\n", ""},
		{"old\n", "a\n", "b\n", ""},
	} {
		if got, ok := bothAdded(c.base, c.first, c.second); ok != (c.want != "") || ok && got != c.want {
			t.Errorf("%q and %q gave %q, %t", c.first, c.second, got, ok)
		}
	}
}
