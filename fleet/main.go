// Command tillgreen-fleet runs the tasks of a file on many machines, with Temporal as the scheduler.
package main

import (
	"os"

	"github.com/tillgreen/tillgreen/fleet/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Environ(), os.Stdout, os.Stderr))
}
