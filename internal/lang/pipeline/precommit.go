package pipeline

import (
	"cmp"
	"slices"
)

// PreCommitFile is where pre-commit's settings are.
const PreCommitFile = ".pre-commit-config.yaml"

// A Hook is one of pre-commit's.
type Hook struct {
	ID string
	// Entry is the command of a hook that the project defines, and Language says how it is run.
	Entry, Language string
	Args            []string
	// TakesFiles is set if the files to check are appended to the command.
	TakesFiles bool
	// A file must match all patterns in Files, and none in Exclude.
	Files, Exclude []string
	// OwnPackages is set if it runs among packages that are installed for it alone.
	OwnPackages bool
	// Hosted is set if the file has settings for pre-commit.ci, which then runs it.
	Hosted bool
}

// Hooks lists those that `pre-commit run` runs.
func Hooks(source string) ([]Hook, error) {
	root, err := parse(source)
	var hooks []Hook
	for _, repo := range root.at("repos").items() {
		for _, hook := range repo.at("hooks").items() {
			stages := cmp.Or(hook.at("stages"), root.at("default_stages")).texts()
			if len(stages) > 0 && !slices.Contains(stages, "pre-commit") && !slices.Contains(stages, "commit") {
				continue
			}
			hooks = append(hooks, Hook{
				ID: hook.at("id").text(), Entry: hook.at("entry").text(), Language: hook.at("language").text(), Args: hook.at("args").texts(),
				TakesFiles:  hook.at("pass_filenames").text() != "false",
				Files:       slices.Concat(root.at("files").texts(), hook.at("files").texts()),
				Exclude:     slices.Concat(root.at("exclude").texts(), hook.at("exclude").texts()),
				OwnPackages: len(hook.at("additional_dependencies").texts()) > 0,
				Hosted:      root.at("ci").exists(),
			})
		}
	}
	return hooks, err
}
