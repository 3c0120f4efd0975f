package model

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/sim/risk"
)

// Details names the measures that take further passes over X, and so are found only in a cell that is Detailed.
var Details = []string{"norm", "train_error", "margin", "overlap", "log_loss", Separable, "nonzeros", "recovered", "loo", "gcv"}

// Separable is the detail that takes a fit of its own, and so is found only in a cell that asks for it.
const Separable = "separable"

// ModelsWith names the models that have a measure, unless all do.
var ModelsWith = map[string][]string{
	"risk_se": WithLabels, "proliferation": WithLabels, "margin": WithLabels,
	"overlap": WithLabels, "log_loss": WithLabels, Separable: WithLabels,
	"nonzeros": {Linear}, "recovered": {Linear},
	"loo": {Linear, RandomFeatures, Data}, "gcv": {Linear, RandomFeatures, Data},
}

// LacksDetails reports whether an outcome that was stored by a Detailed cell is without some of the details asked for.
func LacksDetails(asked []string, stored risk.Outcome, revision int) bool {
	const early = 3 // of the details, which every revision has
	asksLater := slices.ContainsFunc(Details[early:], func(name string) bool { return slices.Contains(asked, name) })
	hasLabels := !math.IsNaN(stored.Proliferation)
	lacksSeparable := hasLabels && math.IsNaN(stored.Separable) && slices.Contains(asked, Separable)
	return (asksLater && revision < 3) || lacksSeparable
}
