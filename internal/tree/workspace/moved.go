package workspace

import (
	"os"
	"path/filepath"

	"github.com/tillgreen/tillgreen/internal/sys/disk"
	"github.com/tillgreen/tillgreen/internal/tree/overlay"
)

const identityFile = "identity"

// followMove takes over the record of a folder without git that was moved, since that record is named after the old path.
// Across volumes only the stand-ins of a killed proof show that it is this folder's.
func (w *Workspace) followMove() {
	if exists(w.State) {
		return
	}
	states := filepath.Dir(w.State)
	entries, _ := os.ReadDir(states)
	identity := disk.Identity(w.Root)
	for _, entry := range entries {
		state := filepath.Join(states, entry.Name())
		recorded, _ := os.ReadFile(filepath.Join(state, identityFile))
		if identity != "" && string(recorded) == identity || (overlay.Backups{Dir: filepath.Join(state, shelf), Root: w.Root}).MovedHere() {
			_ = os.Rename(state, w.State) // If that fails, this folder has no record, as before.
			return
		}
	}
}

// remember notes which folder a record is for. If that fails, the record stays behind when the folder moves.
func (w *Workspace) remember() {
	home := w.Home()
	if name := filepath.Join(home.State, identityFile); home.gitDir == "" && !exists(name) {
		_ = os.WriteFile(name, []byte(disk.Identity(home.Root)), 0o600)
	}
}
