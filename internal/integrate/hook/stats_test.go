package hook_test

import "testing"

func TestALoopCountsInStats(t *testing.T) {
	c := inLoop(t, "")
	c.want(c.sh("tillgreen stats"), "1  running")
	c.work("echo 42 > answer")
	c.stop()
	c.want(c.sh("rm -rf .git; cd; tillgreen stats --all"), "1 of 1 run green", "Agents solved 1 run", "Claude Code", "Cost: unknown")
}
