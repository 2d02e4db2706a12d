package toolchain

import (
	"path"
	"slices"
	"strings"
)

func bunStack() stack {
	return stack{name: "bun", tools: map[string]*tool{"bun test": bunTest}, discover: discoverBun}
}

// discoverBun serves a project that has no test script.
func discoverBun(p *Project) ([]candidate, error) {
	if !p.folder.has("bunfig.toml", "bun.lock", "bun.lockb", "package.json") {
		return nil, nil
	}
	tests := slices.DeleteFunc(p.folder.files(".", ""), func(file string) bool { return languageOf(file) != javascript || !isTestName(file) })
	i := slices.IndexFunc(tests, func(file string) bool { return strings.Contains(p.folder.read(file), "bun:test") })
	if i < 0 {
		return nil, nil
	}
	return []candidate{{run: "bun test", origin: tests[i]}}, nil
}

var bunTest = &tool{
	kind: kindTest, language: javascript, partial: "--changed",
	rewrites: with("-u --update-snapshots"), watches: with("--hot"),
	unseen: unseenWith("--dots --only-failures"),
	// Where a variable shows that a coding agent runs it, Bun names only the tests that fail. This one overrules the others.
	verboseEnv: func(*Project, *call, string) string { return "AGENT=0" },
	only: func(_ *Project, c *call, file string) ([]string, bool) {
		args, ok := bunGrammar.limited(c, file)
		if !ok || c.hasFlag("--coverage") {
			return nil, false
		}
		// Without the dot, it would be a part of a name.
		args[len(args)-1] = "./" + path.Clean(args[len(args)-1])
		return args, true
	},
}

var bunGrammar = grammar{
	switches: setOf("--coverage --todo --only --concurrent --randomize --dots --only-failures --pass-with-no-tests"),
	valued:   setOf("--timeout -t --test-name-pattern --preload -r --rerun-each --retry --seed --reporter --reporter-outfile --env-file --max-concurrency"),
}
