package builtin_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tillgreen/tillgreen/internal/agent"
	"github.com/tillgreen/tillgreen/internal/sys/secret"
	"github.com/tillgreen/tillgreen/internal/testkit/agenttest"
	"github.com/tillgreen/tillgreen/internal/testkit/mockmodel"
	"github.com/tillgreen/tillgreen/internal/testkit/testenv"
	"github.com/tillgreen/tillgreen/internal/verify/policy"
)

type args = map[string]any

// A use is a call of a tool, and its result. In want, "..." stands for any text, and a leading "!" for failure.
type use struct {
	call mockmodel.Step
	want string
}

func expectResults(t *testing.T, turn *agenttest.Turn, uses []use) agent.Reply {
	t.Helper()
	var steps []mockmodel.Step
	for _, use := range uses {
		steps = append(steps, use.call)
	}
	model := script(t, turn, append(steps, done)...)
	reply := turn.Finish()
	for i := range uses {
		// Later requests may hide it.
		result := model.Requests()[i+1].Results()[i]
		want, failed := strings.CutPrefix(uses[i].want, "!")
		if !fits(result.Text, want) || result.Failed != failed || len(result.Text) > 44<<10 {
			t.Errorf("%s %v\n\tgot %.300q (%d bytes, failed: %v), want %q", uses[i].call.Tool, uses[i].call.Input, result.Text, len(result.Text), result.Failed, uses[i].want)
		}
	}
	for _, request := range model.Requests() {
		if strings.Contains(request.Body, mockmodel.Key[:9]) {
			t.Error("a part of the key reached the model")
		}
	}
	return reply
}

func fits(text, pattern string) bool {
	literal, rest, open := strings.Cut(pattern, "...")
	text, ok := strings.CutPrefix(text, literal)
	if !ok || !open {
		return ok && text == ""
	}
	for i := range len(text) + 1 {
		if fits(text[i:], rest) {
			return true
		}
	}
	return false
}

func edit(file, old, replacement string) mockmodel.Step {
	return mockmodel.Call("Edit", args{"file_path": file, "old_string": old, "new_string": replacement})
}

func TestReadingAndSearching(t *testing.T) {
	turn := newTurn(t, map[string]string{
		"a.go": "one\r\nTwo\r\nthree", "sub/b.go": "two\n", "sub/c.txt": "two\n", "node_modules/d.go": "two\n", "blob": "two\x00",
		"wide": strings.Repeat("x", 200_000) + "\nend\n", "long": strings.Repeat("line\n", 50_000),
	})
	testenv.Sh(t, turn.Dir, turn.Env, "mkfifo pipe")
	expectResults(t, turn, []use{
		{mockmodel.Read(filepath.Join(turn.Dir, "a.go")), "1\tone\n2\tTwo\n3\tthree\n"},
		{mockmodel.Call("Read", args{"file_path": "a.go", "offset": 2, "limit": 1, "pages": "1"}), "2\tTwo\n[the file goes on at offset 3]"},
		{mockmodel.Read("wide"), "1\txx...x [cut]\n2\tend\n"},
		{mockmodel.Read("long"), "1\tline\n...[the file goes on at offset ...]"},
		{mockmodel.Read(filepath.Join(turn.RunDir, "check.log")), "1\tthe full log\n"},
		{mockmodel.Read("blob"), "!...binary..."},
		{mockmodel.Read("pipe"), "!pipe is not a file..."},
		{mockmodel.Read("no/such"), "!no/such: file does not exist"},
		{mockmodel.Call("Grep", args{"pattern": "two"}), "sub/b.go:1:two\nsub/c.txt:1:two\n"},
		{mockmodel.Call("Grep", args{"pattern": "^two$", "-i": true, "glob": "*.go"}), "a.go:2:Two\nsub/b.go:1:two\n"},
		{mockmodel.Call("Grep", args{"pattern": "two", "path": "node_modules"}), "node_modules/d.go:1:two\n"},
		{mockmodel.Call("Grep", args{"pattern": "full", "path": turn.RunDir}), turn.RunDir + "/check.log:1:the full log\n"},
		{mockmodel.Call("Grep", args{"pattern": "line", "path": "long"}), "long:1:line\n...narrow the search]"},
		{mockmodel.Call("Grep", args{"pattern": "("}), "!...missing closing )..."},
		{mockmodel.Call("Glob", args{"pattern": "**/*.go"}), "a.go\nsub/b.go\n"},
		{mockmodel.Call("Glob", args{"pattern": "*", "path": "sub"}), "sub/b.go\nsub/c.txt\n"},
		{mockmodel.Call("Glob", args{"pattern": "*.rs"}), "(nothing)"},
		{mockmodel.Call("Read", args{"file_path": 7}), "!the arguments are not valid..."},
		{mockmodel.Call("Browse", args{}), `!there is no tool named "Browse"`},
	})
}

func TestChangesKeepModesAndLineEnds(t *testing.T) {
	turn := newTurn(t, map[string]string{"run.sh": "a a b\n", "dos": "one\r\ntwo\r\n", "whole": "old\r\n", "mixed": "a\r\nb\nc\nd\n"})
	testenv.Sh(t, turn.Dir, turn.Env, "chmod 750 run.sh")
	expectResults(t, turn, []use{
		{edit("run.sh", "a", "x"), "!old_string occurs 2 times..."},
		{edit("run.sh", "z", "x"), "!old_string does not occur..."},
		{edit("run.sh", "", "x"), "!old_string is empty..."},
		{edit("run.sh", "b", "$1"), "Wrote run.sh"},
		{mockmodel.Call("Edit", args{"file_path": "run.sh", "old_string": "a ", "new_string": "", "replace_all": true}), "Wrote run.sh"},
		{edit("dos", "one\ntwo", "1\n2\n3"), "Wrote dos"},
		{edit("mixed", "a\nb", "ab"), "Wrote mixed"},
		{mockmodel.Write("whole", "x\ny\r\n"), "Wrote whole"},
		{mockmodel.Write("new/deep/file", "x\n"), "Wrote new/deep/file"},
		{mockmodel.Write("new", "x\n"), "!new is not a file..."},
		{mockmodel.Run("ls -A"), ".git\ndos\nmixed\nnew\nrun.sh\nwhole"},
	})
	turn.ExpectFiles(map[string]string{"run.sh": "$1\n", "dos": "1\r\n2\r\n3\r\n", "whole": "x\r\ny\r\n", "mixed": "ab\nc\nd\n", "new/deep/file": "x\n"})
	if info, err := os.Stat(filepath.Join(turn.Dir, "run.sh")); err != nil || info.Mode() != 0o750 {
		t.Errorf("run.sh: %v, %v", info, err)
	}
}

func TestFileToolsStayWithinTheRules(t *testing.T) {
	kept := map[string]string{"../outside": "kept", "src/a.lock": "kept", "README": "kept", ".git/config": "kept", "src/target": "kept"}
	turn := newTurn(t, kept)
	turn.Rules = policy.Rules{Allow: []string{"src/"}, Protect: []string{"*.lock"}}
	testenv.Sh(t, filepath.Join(turn.Dir, "src"), turn.Env, `ln -s ../.. up; ln -s a.lock soft; ln a.lock hard; ln -s ../.git git
		ln -s ../README readme; ln -s ../../new dangling; ln -s target b.lock; echo old > real; ln -s "$PWD/real" alias`)
	reply := expectResults(t, turn, []use{
		{mockmodel.Read("../outside"), "!refused: ...outside the project"},
		{mockmodel.Read("src/up/outside"), "!refused: ...outside the project"},
		{mockmodel.Read(".git/config"), "!refused: ...belongs to git"},
		{mockmodel.Call("Glob", args{"pattern": "*", "path": ".."}), "!refused: ...outside the project"},
		{mockmodel.Call("Glob", args{"pattern": "outside"}), "(nothing)"},
		{mockmodel.Write(filepath.Dir(turn.Dir)+"/outside", "x"), "!refused: ...outside the project"},
		{mockmodel.Write("src/up/new", "x"), "!refused: ...outside the project"},
		{mockmodel.Write("src/dangling", "x"), "!...a link to nothing"},
		{edit("src/a.lock", "kept", "x"), "!refused: src/a.lock is protected"},
		{mockmodel.Write("src/soft", "x"), "!refused: src/a.lock is protected"},
		{mockmodel.Write("src/b.lock", "x"), "!refused: src/b.lock is protected"},
		{mockmodel.Write("src/readme", "x"), "!refused: README is outside the paths..."},
		{mockmodel.Write("src/git/config", "x"), "!refused: ...belongs to git"},
		{mockmodel.Write(turn.RunDir+"/check.log", "x"), "!refused: ...record of the run"},
		{mockmodel.Write("src/hard", "x"), "Wrote src/hard"},
		{mockmodel.Write("src/alias", "x"), "Wrote src/real"},
	})
	turn.ExpectFiles(kept)
	turn.ExpectFiles(map[string]string{"../new": agenttest.Missing, "src/alias": "x", "src/real": "x"})
	if !slices.Contains(reply.Refused, "Edit src/a.lock") {
		t.Errorf("refused: %q", reply.Refused)
	}
}

func TestCommands(t *testing.T) {
	turn := newTurn(t, nil)
	turn.Rules.Deny = []string{"mkdir"}
	reply := expectResults(t, turn, []use{
		{mockmodel.Run("sh -c 'mkdir made'"), "!refused: `mkdir made` is denied..."},
		{mockmodel.Run("cat; ls; echo out; echo err >&2; exit 3"), "!out\nerr\n[exit code 3]"},
		{mockmodel.Run("seq 500000"), "1\n2\n...is left out]\n...499999\n500000"},
		{mockmodel.Call("Bash", args{"command": "sleep 600", "timeout": 100}), "![stopped after 100ms]"},
	})
	if !slices.Equal(reply.Refused, []string{"Bash sh -c 'mkdir made'"}) || len(reply.Commands) != 3 {
		t.Errorf("got %+v", reply)
	}
}

func TestKeysDoNotReachTheModel(t *testing.T) {
	files := map[string]string{".env": "KEY=" + mockmodel.Key + "\n", "edge": strings.Repeat("x", 1990) + mockmodel.Key}
	turn := newTurn(t, files)
	expectResults(t, turn, []use{
		{mockmodel.Run(`echo "[$ANTHROPIC_API_KEY]"; cat .env`), "[]\nKEY=" + secret.Mask},
		{mockmodel.Run(`. ./.env; for i in $(seq 9000); do printf %s "$KEY"; done`), "...left out..."},
		{mockmodel.Read(".env"), "1\tKEY=" + secret.Mask + "\n"},
		{mockmodel.Read("edge"), "...[cut]\n"},
		{mockmodel.Call("Grep", args{"pattern": "KEY=d"}), "(nothing)"},
		{mockmodel.Write(".env", "KEY="+secret.Mask+"\nMORE=1\n"), "!...use Edit"},
	})
	turn.ExpectFiles(files)
}
