//go:build e2e

package copy_test

import (
	"testing"

	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

// The check does as Bazel: it fails on another tree's link, and links to an output folder that holds the reports of earlier runs.
func TestBazelsLinksAndOldReportsAreNotTheCopys(t *testing.T) {
	t.Parallel()
	tr := newTree(t, project{
		files: files{
			"WORKSPACE": "", "add.c": "int add(int a, int b) { return a - b; }\n",
			"tillgreen.toml": "[[check]]\nname = 'test'\nrun = 'sh check.sh'\nreport = ['bazel-testlogs/*.xml']\n",
			"check.sh": "test ! -e bazel-out/of-the-person || exit 1\nln -sfn $HOME/logs bazel-testlogs\n" +
				"echo '<testsuite><testcase name=\"new\"/></testsuite>' > bazel-testlogs/new.xml\ngrep -q 'a + b' add.c\n",
		},
		prepare: `mkdir $HOME/out $HOME/logs; touch $HOME/out/of-the-person; ln -s $HOME/out bazel-out
			echo '<testsuite><testcase name="old"><failure/></testcase></testsuite>' > $HOME/logs/old.xml; touch -d '1 hour ago' $HOME/logs/old.xml`,
		check:  "sh check.sh",
		source: "add.c",
	})
	tr.sh(tr.edit("+") + "; " + shell.Join(testenv.Binary(t), "run", "--agent-cmd", "true"))
}
