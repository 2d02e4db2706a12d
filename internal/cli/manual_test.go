package cli

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/shell"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
)

var update = flag.Bool("update", false, "write docs/reference.md anew")

func TestTheReferenceIsUpToDate(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Reference\n\nGenerated from the code by `go test ./internal/cli -run Reference -update`.\n")
	describeCommand(&page, (&invocation{}).root())
	describeKeys(t, &page)
	file := filepath.Join(testenv.Root(), "docs", "reference.md")
	if *update {
		if err := os.WriteFile(file, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if written, _ := os.ReadFile(file); string(written) != page.String() {
		t.Error("docs/reference.md is out of date; run: go test ./internal/cli -run Reference -update")
	}
}

var cell = strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`).Replace

func describeCommand(page *strings.Builder, cmd *cobra.Command) {
	if cmd.Hidden {
		return
	}
	fmt.Fprintf(page, "\n## `%s`\n\n%s\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"), cmp.Or(cmd.Long, cmd.Short+"."))
	head := "\n| Flag | Means |\n|---|---|\n"
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		name := "--" + f.Name
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if f.NoOptDefVal == "" {
			name += " " + value
		}
		if !slices.Contains([]string{"", "0", "false", "[]"}, f.DefValue) {
			usage += " (default: `" + f.DefValue + "`)"
		}
		if !f.Hidden {
			fmt.Fprintf(page, "%s| `%s` | %s |\n", head, name, cell(usage))
			head = ""
		}
	})
	for _, sub := range cmd.Commands() {
		describeCommand(page, sub)
	}
}

func describeKeys(t *testing.T, page *strings.Builder) {
	t.Helper()
	var schema jsonschema.Schema
	text, err := config.Schema()
	defaults, otherErr := json.Marshal(config.Default())
	if err := cmp.Or(err, otherErr, json.Unmarshal(text, &schema)); err != nil {
		t.Fatal(err)
	}
	page.WriteString("\n## `tillgreen.toml`\n\n| Key | Default | Means |\n|---|---|---|\n")
	var walk func(prefix string, table *jsonschema.Schema)
	walk = func(prefix string, table *jsonschema.Schema) {
		for _, name := range slices.Sorted(maps.Keys(table.Properties)) {
			key, value := prefix+name, table.Properties[name]
			switch {
			case len(value.Properties) > 0:
				walk(key+".", value)
			case value.Items != nil && len(value.Items.Properties) > 0:
				walk(key+".NAME.", value.Items)
			case value.Type == "object":
				walk(key+".NAME.", value.AdditionalProperties)
			default:
				means, usual := value.Description, gjson.GetBytes(defaults, key).Raw
				if len(value.Enum) > 0 {
					means += ". One of: " + strings.Trim(fmt.Sprint(value.Enum), "[]")
				}
				fmt.Fprintf(page, "| `%s` | %s | %s |\n", key, strings.Replace("`"+usual+"`", "``", "", 1), cell(means))
			}
		}
	}
	walk("", &schema)
}

func eachPage(t *testing.T, pattern string, visit func(page, found string) error) {
	t.Helper()
	top, _ := filepath.Glob(filepath.Join(testenv.Root(), "*.md"))
	pages, _ := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	below, _ := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*", "*.md"))
	seen := 0
	for _, page := range slices.Concat(top, pages, below) {
		text, _ := os.ReadFile(page)
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(text), -1) {
			seen++
			if err := visit(page, match[1]); err != nil {
				t.Errorf("%s: %s: %v", strings.TrimPrefix(page, testenv.Root()), match[1], err)
			}
		}
	}
	if seen == 0 {
		t.Error("the manual has no example of this kind")
	}
}

// e2e/recipes runs the recipes to their end. All other commands are given to the real parser.
func TestTheManualsCommandsAreAccepted(t *testing.T) {
	eachPage(t, "```sh\n([^`]*)```", func(_, script string) error {
		for _, call := range regexp.MustCompile(`(?m)(?:^|\| )tillgreen ((?:"[^"]*"|[^|<>;&#\n])*)`).FindAllStringSubmatch(script, -1) {
			args, err := shell.Fields(call[1], func(string) string { return "x" })
			cmd, rest, findErr := (&invocation{}).root().Find(args)
			if err := cmp.Or(err, findErr); err != nil {
				return err
			}
			cmd.InitDefaultVersionFlag()
			if err := cmp.Or(cmd.ParseFlags(rest), cmd.ValidateArgs(cmd.Flags().Args())); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestTheManualsSettingsAreAccepted(t *testing.T) {
	eachPage(t, "```toml\n([^`]*)```", func(_, text string) error {
		if strings.Contains(text, "[[task]]") {
			return nil
		}
		dir := t.TempDir()
		testenv.Write(t, dir, map[string]string{config.FileName: text})
		_, err := config.Load(config.Sources{Dir: dir})
		return err
	})
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	eachPage(t, `\]\(([^:)]+)\)`, func(page, link string) error {
		file, anchor, _ := strings.Cut(link, "#")
		file = filepath.Join(filepath.Dir(page), cmp.Or(file, filepath.Base(page)))
		if _, err := os.Stat(file); err != nil || anchor == "" {
			return err
		}
		text, _ := os.ReadFile(file)
		prose := regexp.MustCompile("(?s)```.*?```").ReplaceAllString(string(text), "")
		headings := strings.ToLower(regexp.MustCompile(`[^\pL\pN\n #_-]`).ReplaceAllString(prose, ""))
		if !strings.Contains(strings.ReplaceAll(headings, " ", "-"), "#-"+anchor+"\n") {
			return fmt.Errorf("%s has no such heading", filepath.Base(file))
		}
		return nil
	})
}

func TestTheDemoPrintsWhatTheReadmeShows(t *testing.T) {
	t.Parallel()
	printed := testenv.Sh(t, t.TempDir(), testenv.New(t), "'"+testenv.Binary(t)+"' demo 2>&1")
	eachPage(t, "(?s)(?:From the demo|下面摘自演示).*?```text\n(.*?)```", func(_, shown string) error {
		return isExcerpt(shown, printed)
	})
}

func TestTheManualListsEveryCode(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "reference", "proof.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, info := range model.Codes() {
		if row := fmt.Sprintf("| `%s` | `%s` | %s |", info.Code, info.Rule, info.Meaning); !strings.Contains(string(page), row) {
			t.Errorf("docs/reference/proof.md lacks: %s", row)
		}
	}
}
