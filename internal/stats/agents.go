package stats

import (
	"cmp"
	"math"
	"slices"
)

// Agent holds a builder's own share of the runs in which it had a turn.
type Agent struct {
	Agent     string `json:"agent"`
	Runs      int    `json:"runs"`
	Solved    int    `json:"solved"`
	Failed    int    `json:"failed"`
	Helped    int    `json:"helped"`
	LostRaces int    `json:"lost_races"`

	Rounds     int     `json:"rounds"`
	RolledBack int     `json:"rolled_back"`
	Seconds    float64 `json:"seconds"`
	Usage      Usage   `json:"usage"`
	// CostPerSolved spreads all that it cost, failures too, over what it solved. It is nil if either is missing.
	CostPerSolved *float64 `json:"cost_per_solved_usd"`
}

// Consultant holds an agent's turns in a role that builds nothing, such as the reviewer's.
type Consultant struct {
	Agent   string  `json:"agent"`
	Role    string  `json:"role"`
	Runs    int     `json:"runs"`
	Turns   int     `json:"turns"`
	Seconds float64 `json:"seconds"`
	Usage   Usage   `json:"usage"`
}

type agentInRole struct{ agent, role string }

// sharesByAgent groups the shares of the builders, or those of all other roles.
func sharesByAgent(entries []Entry, builders bool) map[agentInRole][]Share {
	groups := map[agentInRole][]Share{}
	for _, entry := range entries {
		for _, share := range entry.Shares {
			if (share.Role == Builder) == builders {
				who := agentInRole{share.Agent, share.Role}
				groups[who] = append(groups[who], share)
			}
		}
	}
	return groups
}

func agentsOf(entries []Entry) []Agent {
	agents := []Agent{}
	for who, shares := range sharesByAgent(entries, true) {
		agent := Agent{Agent: who.agent}
		for _, share := range shares {
			agent.add(share)
		}
		if agent.Usage.CostUSD != nil && agent.Solved > 0 {
			agent.CostPerSolved = new(*agent.Usage.CostUSD / float64(agent.Solved))
		}
		agents = append(agents, agent)
	}
	slices.SortFunc(agents, func(a, b Agent) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), b.Solved-a.Solved, cmp.Compare(a.Agent, b.Agent))
	})
	return agents
}

func (a *Agent) add(share Share) {
	a.Runs++
	switch share.Result {
	case Solved:
		a.Solved++
	case Failed:
		a.Failed++
	case Helped:
		a.Helped++
	case LostRace:
		a.LostRaces++
	}
	a.Rounds += share.Rounds
	a.RolledBack += share.Refused + share.Regressed
	a.Seconds += share.Seconds
	a.Usage.addRun(share.Spending)
}

// rank puts an agent whose cost is not fully known last, since it would look cheaper than it is.
func (a *Agent) rank() float64 {
	if a.CostPerSolved == nil {
		return math.Inf(1)
	}
	return *a.CostPerSolved
}

func consultantsOf(entries []Entry) []Consultant {
	consultants := []Consultant{}
	for who, shares := range sharesByAgent(entries, false) {
		consultant := Consultant{Agent: who.agent, Role: who.role, Runs: len(shares)}
		for _, share := range shares {
			consultant.Turns += share.Turns
			consultant.Seconds += share.Seconds
			consultant.Usage.addRun(share.Spending)
		}
		consultants = append(consultants, consultant)
	}
	slices.SortFunc(consultants, func(a, b Consultant) int { return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Agent, b.Agent)) })
	return consultants
}
