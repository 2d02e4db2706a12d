package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/words"
)

func checkPageFlag(cmd *cobra.Command, page string) error {
	if cmd.Flag("html").Changed && page == "" {
		return errors.New("--html is empty; name a file, or - for stdout")
	}
	return nil
}

// savePage writes the file that --html names, if it names one, and returns its path from dir.
func savePage(dir, page string, html []byte) (string, error) {
	if page == "" || page == "-" {
		return page, nil
	}
	page = config.Within(dir, page)
	if err := os.WriteFile(page, html, 0o644); err != nil {
		return page, model.Because(model.BadUsage, fmt.Errorf("--html: %w; name a file in a folder that exists", err))
	}
	return page, nil
}

// showPage prints the page, or says where it is.
func (a *invocation) showPage(page string, html []byte) error {
	if page == "-" {
		_, err := a.stdout.Write(html)
		return err
	}
	_, err := fmt.Fprintln(a.stdout, "Wrote", words.Plain(page))
	return err
}
