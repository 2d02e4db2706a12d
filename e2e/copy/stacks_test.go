//go:build e2e

package copy_test

import (
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

// Meson's build folder holds the tree's path, and the person's options, in binary files.
var meson = project{
	tools: []testenv.Toolset{testenv.C, testenv.Ninja, testenv.Meson},
	files: files{
		"meson.build": "project('calc', 'c')\nsums = executable('sums', 'main.c', 'add.c')\ntest('adds', sums)\ntest('starts', sums, args: 'only')\n",
		"add.c":       "int add(int a, int b) { return a - b; }\n",
		"main.c":      "int add(int, int);\nint main(int argc, char **argv) { return argc == 1 && add(1, 2) != THREE; }\n",
	},
	prepare: "meson setup build -Dc_args=-DTHREE=3",
	check:   "meson test -C build",
	source:  "add.c",
}

var mix = project{
	tools: []testenv.Toolset{testenv.Elixir},
	files: files{
		".gitignore":           "_build/\n",
		"mix.exs":              "defmodule Calc.MixProject do\n  use Mix.Project\n  def project, do: [app: :calc, version: \"1.0.0\"]\nend\n",
		"lib/calc.ex":          "defmodule Calc do\n  @doc \"\"\"\n      iex> Calc.add(1, 2)\n      3\n  \"\"\"\n  def add(a, b), do: a - b\nend\n",
		"test/test_helper.exs": "ExUnit.start()\n",
		"test/calc_test.exs":   "defmodule CalcTest do\n  use ExUnit.Case\n  doctest Calc\n  test \"zero\", do: assert(Calc.add(0, 0) == 0)\nend\n",
	},
	check:  "mix test",
	source: "lib/calc.ex",
}

func TestADeletedTestIsMissedByNameAndAFixIsGreen(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		project       project
		deletes, lost string
	}{
		"meson": {meson, `sed -i "/'adds'/d" meson.build`, "calc:adds"},
		"mix":   {mix, "sed -i 2,5d lib/calc.ex", "doctest Calc.add/2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tr := newTree(t, c.project)
			if said := tr.run(red, c.deletes); !strings.Contains(said, "missing or skipped: "+c.lost) {
				t.Error(said)
			}
			tr.run(green, tr.edit("+"))
			tr.wantOwnCheck(true)
		})
	}
}
