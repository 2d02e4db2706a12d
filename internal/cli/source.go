package cli

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/tillgreen/tillgreen/internal/app"
)

func sourceFlags(flags *pflag.FlagSet, source *app.SourceFlags) {
	flags.Func("issue", "take the task from issue `N` or its URL, through gh; with --pr, the pull request closes it", source.Issue.Set)
	flags.Func("from-pr", "take the task from the open review comments and failed checks of pull request `N`, and work on its branch; --pr pushes to it", source.Pull.Set)
}

func oneSource(source app.SourceFlags) error {
	if source.Issue.Number != 0 && source.Pull.Number != 0 {
		return errors.New("give --issue or --from-pr, not both")
	}
	return nil
}
