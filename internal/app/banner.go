package app

import (
	"slices"

	"github.com/tillgreen/tillgreen/internal/config"
	"github.com/tillgreen/tillgreen/internal/sys/words"
	"github.com/tillgreen/tillgreen/internal/ui/view"
)

// Banner is what a person is told before a run starts.
func (s *Setup) Banner() view.Banner {
	return view.Banner{Config: s.Config, Hosts: s.Hosts(), Warnings: slices.Concat(unmatched(s.Config.Guard, s.Workspace), s.TestsLeftOut(), s.warnings)}
}

// TestsLeftOut says which of the project's tests no check runs.
func (s *Setup) TestsLeftOut() []string {
	var commands []string
	for _, left := range s.LeftOut {
		if left.Tests {
			commands = append(commands, "`"+words.Line(s.Keys().Scrub(config.Check{Run: left.Run, Dir: left.Dir}.Command()), 80)+"`")
		}
	}
	if len(commands) == 0 {
		return nil
	}
	return []string{"no check runs the tests of " + words.List(commands, 3) + "; `tillgreen check --list` says why"}
}

// Hosts maps each chosen agent that does not talk to its vendor's usual host to the one that it talks to.
func (s *Setup) Hosts() map[string]string {
	hosts := map[string]string{}
	for _, choice := range s.Config.Chosen() {
		settings := s.Config.AgentFor(choice)
		if !slices.Contains(kindNames(), settings.Kind) || kindOf(settings).Host == nil {
			continue
		}
		if host := kindOf(settings).Host(settings, s.env); host != "" {
			hosts[choice] = host
		}
	}
	return hosts
}
