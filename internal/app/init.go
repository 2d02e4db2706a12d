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

// Init writes the project's checks to a new tillgreen.toml, with a schema beside it. It returns the settings and the files.
func Init(o Options) (config.Config, []string, error) {
	dir, err := ProjectDir(o.Dir)
	if err != nil {
		return config.Config{}, nil, err
	}
	name := cmp.Or(o.ConfigFile, config.FileName)
	file := config.Within(dir, name)
	if _, err := os.Lstat(file); err == nil {
		return config.Config{}, nil, model.Because(model.BadUsage, fmt.Errorf("%s exists already; edit it, or move it away to start afresh", name))
	}
	if len(o.Sets) > 0 {
		return config.Config{}, nil, model.Because(model.BadUsage, errors.New("init does not take --set; edit the file that it writes"))
	}
	// The new file takes the place of a .loop-config.json, so it must carry that file's limits on.
	loaded, err := config.Load(config.Sources{Dir: dir})
	if err != nil {
		return config.Config{}, nil, model.Because(model.BadConfig, err)
	}
	if _, err := chooseChecks(toolchain.Open(dir, o.Env), loaded, o, ""); err != nil {
		return config.Config{}, nil, err
	}
	if err := skipChecks(loaded, o.Skip); err != nil {
		return config.Config{}, nil, model.Because(model.BadUsage, err)
	}
	settings, err := config.Starter(loaded.Config)
	schema, schemaErr := config.Schema()
	if err := cmp.Or(err, schemaErr); err != nil {
		return config.Config{}, nil, err
	}
	schemaFile := filepath.Join(filepath.Dir(file), config.SchemaName)
	if err := disk.Replace(schemaFile, schema, 0o666); err != nil {
		return loaded.Config, nil, err
	}
	return loaded.Config, []string{file, schemaFile}, disk.Replace(file, settings, 0o666)
}
