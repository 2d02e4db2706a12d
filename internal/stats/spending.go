package stats

import (
	"github.com/tillgreen/tillgreen/internal/model"
	"github.com/tillgreen/tillgreen/internal/run/history"
)

// Spending is what agents reported for some turns, and for how many they reported nothing.
type Spending struct {
	Turns        int     `json:"turns"`
	InputTokens  int     `json:"input_tokens,omitempty"`
	OutputTokens int     `json:"output_tokens,omitempty"`
	CostUSD      float64 `json:"cost_usd,omitempty"`

	WithoutCost   int `json:"turns_without_cost,omitempty"`
	WithoutTokens int `json:"turns_without_tokens,omitempty"`
}

func spendingOf(usage model.Usage) Spending {
	turn := Spending{Turns: 1, InputTokens: usage.InputTokens, OutputTokens: usage.OutputTokens, CostUSD: usage.Cost()}
	if usage.CostUSD == nil {
		turn.WithoutCost = 1
	}
	if usage == (model.Usage{}) {
		turn.WithoutTokens = 1
	}
	return turn
}

func (s *Spending) add(other Spending) {
	s.Turns += other.Turns
	s.InputTokens += other.InputTokens
	s.OutputTokens += other.OutputTokens
	s.CostUSD += other.CostUSD
	s.WithoutCost += other.WithoutCost
	s.WithoutTokens += other.WithoutTokens
}

// Usage is the spending of some runs. It begins like model.Usage.
type Usage struct {
	InputTokens  int `json:"input_tokens"`
	OutputTokens int `json:"output_tokens"`
	// CostUSD is nil unless every turn reported its cost. ReportedCostUSD adds up those that did, and so is a lower bound.
	CostUSD         *float64 `json:"cost_usd"`
	ReportedCostUSD float64  `json:"reported_cost_usd"`

	// Runs counts those in which an agent had a turn. The other two count those in which every turn reported.
	Runs           int `json:"runs_with_turns"`
	RunsWithCost   int `json:"runs_with_cost"`
	RunsWithTokens int `json:"runs_with_tokens"`
}

// UsageOf returns the usage of one run.
func UsageOf(run history.Run) Usage {
	var usage Usage
	usage.addRun(Entry{Shares: sharesOf(run)}.Spending())
	return usage
}

func (u *Usage) addRun(run Spending) {
	if run.Turns == 0 {
		return
	}
	u.Runs++
	u.InputTokens += run.InputTokens
	u.OutputTokens += run.OutputTokens
	u.ReportedCostUSD += run.CostUSD
	if run.WithoutCost == 0 {
		u.RunsWithCost++
	}
	if run.WithoutTokens == 0 {
		u.RunsWithTokens++
	}
	u.CostUSD = nil
	if u.RunsWithCost == u.Runs {
		u.CostUSD = new(u.ReportedCostUSD)
	}
}
