package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/lang/toolchain"
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/sys/disk"
)

// Starter is what Init has written.
type Starter struct {
	config.Config

	Files []string
	// Warnings are said only now: once the checks are written down, no others are looked for.
	Warnings []string
}

// Init writes the project's checks to a new tillgreen.toml, with a schema beside it.
func Init(o Options) (Starter, error) {
	dir, err := ProjectDir(o.Dir)
	if err != nil {
		return Starter{}, err
	}
	name := cmp.Or(o.ConfigFile, config.FileName)
	file := config.Within(dir, name)
	if _, err := os.Lstat(file); err == nil {
		return Starter{}, model.Because(model.BadUsage, fmt.Errorf("%s exists already; edit it, or move it away to start afresh", name))
	}
	if len(o.Sets) > 0 {
		return Starter{}, model.Because(model.BadUsage, errors.New("init does not take --set; edit the file that it writes"))
	}
	// The new file takes the place of a .loop-config.json, so it must carry that file's limits on.
	loaded, err := config.Load(config.Sources{Dir: dir})
	if err != nil {
		return Starter{}, model.Because(model.BadConfig, err)
	}
	leftOut, err := chooseChecks(toolchain.Open(dir, o.Env), loaded, o, "")
	if err != nil {
		return Starter{}, err
	}
	if err := skipChecks(loaded, o.Skip); err != nil {
		return Starter{}, model.Because(model.BadUsage, err)
	}
	settings, err := config.Starter(loaded.Config)
	schema, schemaErr := config.Schema()
	if err := cmp.Or(err, schemaErr); err != nil {
		return Starter{}, err
	}
	schemaFile := filepath.Join(filepath.Dir(file), config.SchemaName)
	if err := disk.Replace(schemaFile, schema, 0o666); err != nil {
		return Starter{}, err
	}
	written := Starter{Config: loaded.Config, Files: []string{file, schemaFile}}
	for _, left := range leftOut {
		if left.Tests {
			written.Warnings = append(written.Warnings, fmt.Sprintf("no check runs the tests of `%s`: %s", config.Check{Run: left.Run, Dir: left.Dir}.Command(), left.Why))
		}
	}
	return written, disk.Replace(file, settings, 0o666)
}
