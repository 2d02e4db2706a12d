package settings_test

import (
	"math/rand/v2"
	"testing"

	"github.com/tillgreen/tillgreen/internal/lang/settings"
)

// Whatever a file holds, reading it does not panic, and a file that stays as it is has no findings.
func TestNoChangeHasNoFindings(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const marks = "[]{}()\"'`$|&;:=,-#\\\n\t "
	for file, sample := range map[string]string{
		workflowFile:       workflow,
		"Makefile":         "ifdef A\nCFLAGS = -w\nelse\nendif\ntest: CFLAGS += -g\ntest:\n\t-if a; then pytest -k b | c; fi || true\n",
		"eslint.config.js": "export default [globalIgnores(['a']), {files: ['b'], rules: {c: ['error', {max: 1}]}}]",
		"setup.cfg":        "[flake8]\nper-file-ignores = a.py:F401\n[tool:pytest]\naddopts = -k 'not a'\n[options]\ninstall_requires = a>=1,<2\n",
		"package.json":     `{"scripts": {"test": "A=1 npx jest --lines 3"}, "dependencies": {"a": "npm:b@^1 || 2 - 3"}}`,
	} {
		for range 100 {
			damaged := []byte(sample)
			for range 3 {
				damaged[random.IntN(len(damaged))] = marks[random.IntN(len(marks))]
			}
			expect(t, string(damaged), loosened(file, damaged, damaged), honest)
			expect(t, string(damaged), settings.Downgrades(file, damaged, damaged), honest)
			loosened(file, []byte(sample), damaged)
			loosened(file, damaged, []byte(sample))
		}
	}
}
