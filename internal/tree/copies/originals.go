package copies

import (
	"os"
	"path/filepath"
)

// Originals lists the trees that have a pool in a folder of pools. They may have been moved or deleted since.
func Originals(pools string) []string {
	var roots []string
	entries, _ := os.ReadDir(pools) // There may be none yet.
	for _, entry := range entries {
		root, err := os.ReadFile(filepath.Join(pools, entry.Name(), originalFile))
		if err == nil && filepath.IsAbs(string(root)) {
			roots = append(roots, string(root))
		}
	}
	return roots
}
