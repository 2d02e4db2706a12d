// Command tillgreen runs a coding agent in a loop until a project's own checks pass, and proves that the green is real.
package main

import (
	"os"

	"github.com/tillgreen/tillgreen/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Environ(), os.Stdin, os.Stdout, os.Stderr))
}
