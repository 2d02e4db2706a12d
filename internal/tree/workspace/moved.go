package workspace

import (
	"os"
	"path/filepath"

	"github.com/tillgreen/tillgreen/internal/tree/overlay"
)

// followMove takes over the record of a folder without git that was moved while a proof had its files out of place.
// That record is named after the old path, and only the stand-ins show that it is this folder's.
func (w *Workspace) followMove() {
	if exists(w.State) {
		return
	}
	states := filepath.Dir(w.State)
	entries, _ := os.ReadDir(states)
	for _, entry := range entries {
		state := filepath.Join(states, entry.Name())
		if (overlay.Backups{Dir: filepath.Join(state, shelf), Root: w.Root}).MovedHere() {
			_ = os.Rename(state, w.State) // If that fails, this folder has no record, as before.
			return
		}
	}
}
