//go:build unix

package cli_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

// The project lives on a small disk of the test's own, which fills up in round 2 but for some room.
const fullDisk = `mkdir ../disk; mount -t tmpfs -o size=8m none ../disk; cp -a . ../disk/project; cp ../check.sh ../disk; cd ../disk/project
state() { find . -name .git -prune -o -type f -print | sort | xargs cat; git ls-files -s; git for-each-ref; }
state > ../../before
fill='if [ $TILLGREEN_ROUND = 2 -a ! -e ../../filled ]; then touch ../../filled; head -c $ROOM /dev/zero > ../room; cat /dev/zero > ../filler; rm ../room; fi'
status=0; $TG run --in-place --agent-cmd "sh ../../agent.sh; $fill; true" > ../../said 2>&1 || status=$?
[ $status = 2 ] && grep -q 'disk is full' ../../said || { cat ../../said; exit 1; }
$TG status > /dev/null
rm ../filler
$TG resume
$TG undo
state | cmp - ../../before`

func TestAFullDiskIsNamedAndLosesNothing(t *testing.T) {
	t.Parallel()
	unshare, _ := exec.LookPath("unshare")
	mount, _ := exec.LookPath("mount")
	if mount == "" || exec.CommandContext(t.Context(), unshare, "-rm", "true").Run() != nil {
		t.Skip("this system lets no test mount a disk of its own")
	}
	for _, kilobytes := range []int{0, 12, 20, 28, 40} {
		t.Run(fmt.Sprint(kilobytes), func(t *testing.T) {
			t.Parallel()
			s := crashScene(t)
			s.env = append(s.env, "TG="+testenv.Binary(t), fmt.Sprint("ROOM=", kilobytes<<10))
			testenv.Write(t, s.dir, map[string]string{"../check.sh": "[ -e notes ] && seq 9000\n" + crashCheck})
			s.sh("mkdir ../bin; ln -s " + shell.Quote(mount) + " ../bin")
			if out := s.sh(`PATH=$PATH:$PWD/../bin ` + shell.Quote(unshare) + " -rm sh -ec " + shell.Quote(fullDisk)); !strings.Contains(out, "GREEN") {
				t.Error(out)
			}
		})
	}
}
