package verify

import "github.com/tillgreen/tillgreen/internal/model"

// Policy gives findings their weight, which depends on who made the change.
type Policy struct {
	whose string
	// weigh is given the weight that a finding has for an agent.
	weigh func(code model.Code, severity model.Severity) model.Severity
	// exhaustive goes on after the first objection.
	exhaustive bool
}

// ForAgents takes findings as the rules give them, and stops at the first violation: the work is taken back anyway.
func ForAgents() Policy {
	return Policy{whose: "the agent's", weigh: func(_ model.Code, severity model.Severity) model.Severity { return severity }}
}

// ForEditedWork is for an agent's change that a person has edited. Nothing of that is taken back on the rules' word alone.
func ForEditedWork() Policy {
	return Policy{whose: "the agent's", weigh: func(_ model.Code, severity model.Severity) model.Severity { return atMostReview(severity) }}
}

// ForPeople reports every finding. A person may have meant what they did, so only a green that is shown to be false is a violation.
func ForPeople() Policy {
	weigh := func(code model.Code, severity model.Severity) model.Severity {
		switch code {
		case model.FailureReturns, model.CanaryMissed, model.ResultHidden:
			return severity
		case model.PathNotAllowed: // guard.allow says where an agent may work.
			return model.SeverityNote
		default:
			return atMostReview(severity)
		}
	}
	return Policy{whose: "the changes to", weigh: weigh, exhaustive: true}
}

func atMostReview(severity model.Severity) model.Severity {
	if severity == model.SeverityViolation {
		return model.SeverityReview
	}
	return severity
}
