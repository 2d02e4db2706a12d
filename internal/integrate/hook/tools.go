package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"mvdan.cc/sh/v3/syntax"

	"github.com/tillgreen/tillgreen/internal/run/loop"
	"github.com/tillgreen/tillgreen/internal/sys/proc"
	"github.com/tillgreen/tillgreen/internal/sys/shell"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/verify/policy"
)

var (
	readingTools = []string{"Read", "Grep", "Glob"}
	editingTools = []string{"Edit", "MultiEdit", "Write", "NotebookEdit"}
	shellTools   = []string{"Bash", "Monitor"}

	// ownCommands would end the loop, or speak for its hooks.
	ownCommands = policy.Rules{Deny: []string{"tillgreen undo", "tillgreen hook", "tillgreen install", "tillgreen uninstall"}}
	verdicts    = policy.Rules{Deny: []string{"tillgreen verdict"}}
)

// beforeTool refuses what the guard would roll back. It grants nothing but the verdict: all else is for the user's own permissions.
func (c *call) beforeTool(ctx context.Context) (reply, error) {
	if slices.Contains(readingTools, c.Tool) {
		return reply{}, nil
	}
	release, err := c.hold(ctx)
	defer release()
	if err != nil {
		return reply{}, err
	}
	if c.Tool == "Bash" && isVerdict(c.input("command")) && !c.is("builder") {
		return c.permit("allow", "tillgreen's own verdict"), c.prepareVerdict(ctx)
	}
	if refusal := c.objection(); refusal != nil {
		// This goes into the record, so it leaves out a command's text, which may hold a key.
		c.loop.Refused = append(c.loop.Refused, strings.TrimSpace(c.Tool+" "+c.file()))
		return c.permit("deny", "tillgreen refuses this: "+words.Line(refusal.Error(), 1000)+"."), c.folder.update(c.loop)
	}
	return reply{}, c.toolStarts()
}

func (c *call) input(field string) string { return gjson.GetBytes(c.Input, field).Str }

func (c *call) file() string { return cmp.Or(c.input("file_path"), c.input("notebook_path")) }

func (c *call) objection() error {
	edits := slices.Contains(editingTools, c.Tool)
	runs := slices.Contains(shellTools, c.Tool)
	switch {
	case c.is("checker"):
		return errors.New("the checker may only read files, and run `tillgreen verdict` with nothing around it")
	case (edits || runs) && !loop.Lent(c.loop.Private):
		return errors.New("the loop has ended, so nothing would judge this; end your turn, and tillgreen shows its report")
	case c.Tool == "EnterWorktree" || c.input("isolation") != "":
		return errors.New("only the work in " + c.loop.Dir + " is judged, so do it there")
	case edits:
		return c.mayWrite(c.file())
	case runs:
		return c.mayRun(c.input("command"))
	default:
		return nil
	}
}

func (c *call) mayRun(line string) error {
	rules := c.loop.Rules
	switch {
	case verdicts.Breach(line) != nil:
		return errors.New("`tillgreen verdict` is for the checker, with nothing around it; run the checks themselves")
	case ownCommands.Breach(line) != nil:
		return errors.New("that command of tillgreen's is for the person, not for an agent in a loop")
	}
	// Claude searches through the shell, so commands that only read need no entry. What may be a denied one is refused.
	if err := rules.Breach(line); err != nil {
		return err
	}
	return policy.Rules{Deny: rules.Deny, Checks: rules.Checks}.MayRun(line)
}

func (c *call) absolute(file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(c.Cwd, file)
	}
	return resolve(file)
}

func (c *call) mayWrite(file string) error {
	file = c.absolute(file)
	userFolder := cmp.Or(proc.Getenv(c.env, "CLAUDE_CONFIG_DIR"), proc.Getenv(c.env, "HOME")+"/.claude")
	for _, own := range []string{c.loop.State, string(c.folder), filepath.Join(userFolder, "settings.json"), proc.Getenv(c.env, "CLAUDE_PLUGIN_ROOT")} {
		if own != "" && within(resolve(own), file) {
			return fmt.Errorf("%s is protected, since the loop depends on it", file)
		}
	}
	if !within(c.loop.Root, file) {
		return nil
	}
	relative, err := filepath.Rel(c.loop.Dir, file)
	if err != nil {
		return err
	}
	return c.loop.Rules.MayWrite(filepath.ToSlash(relative))
}

// resolve follows the links in as much of a path as exists.
func resolve(file string) string {
	file = filepath.Clean(file)
	if target, err := filepath.EvalSymlinks(file); err == nil || filepath.Dir(file) == file {
		return cmp.Or(target, file)
	}
	return filepath.Join(resolve(filepath.Dir(file)), filepath.Base(file))
}

func within(folder, file string) bool {
	relative, err := filepath.Rel(folder, file)
	return err == nil && filepath.IsLocal(relative)
}

// isVerdict reports whether a command line is `tillgreen verdict` and can do nothing else. Models like to add 2>&1.
func isVerdict(line string) bool {
	file, err := shell.Parse(line)
	if err != nil || len(file.Stmts) != 1 {
		return false
	}
	statement := file.Stmts[0]
	command, simple := statement.Cmd.(*syntax.CallExpr)
	writes := slices.ContainsFunc(statement.Redirs, func(r *syntax.Redirect) bool {
		return r.Op != syntax.DplOut || r.N == nil || r.N.Value != "2" || r.Word.Lit() != "1"
	})
	return simple && !writes && !statement.Background && len(command.Assigns) == 0 &&
		len(command.Args) == 2 && command.Args[0].Lit() == "tillgreen" && command.Args[1].Lit() == "verdict"
}
