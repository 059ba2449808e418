package protocol

import "time"

// FailedModel is a model, and the error that it last gave.
type FailedModel struct {
	Model Model     `json:"model"`
	Error string    `json:"error"`
	At    time.Time `json:"at"`
}

// DescribeModels asks which of some models the host could use.
type DescribeModels struct {
	Models []Model `json:"models"`
}

// ModelsDescribed answers DescribeModels. It leaves out the models that the host does not know or has no login for.
type ModelsDescribed struct {
	Models []UsableModel `json:"models"`
}

// UsableModel is a model that the host has a login for.
type UsableModel struct {
	Login         Identified `json:"login"`
	ContextWindow float64    `json:"contextWindow"`
}

// SwitchModel selects a model and a thinking level for this session alone.
type SwitchModel struct{ Using }

// ReturnToModel is a SwitchModel that the host performs just before its first request from At on. Without At it is called off.
type ReturnToModel struct {
	Using
	At *time.Time `json:"at,omitempty"`
}

// ModelSwitched answers SwitchModel and ReturnToModel with what is selected afterwards.
type ModelSwitched struct{ Using }

// ListPlans asks for one model of each provider that has a login and may have usage windows.
type ListPlans struct {
	// ForTurn asks for the first of Prefer, or else the host's default, and for its login. Otherwise any model will do,
	// and only it and the host are named.
	ForTurn bool    `json:"forTurn,omitempty"`
	Prefer  []Model `json:"prefer,omitempty"`
}

// PlansListed answers ListPlans.
type PlansListed struct {
	Models []UsableModel `json:"models"`
}

// CheckPlan and PlanChecked are a usage check of the menu's, which a waiting turn must not take for its own.
type (
	CheckPlan   struct{ FetchUsage }
	PlanChecked struct{ UsageFetched }
)

func (ListPlans) effect()  {}
func (CheckPlan) effect()  {}
func (PlansListed) event() {}
func (PlanChecked) event() {}
