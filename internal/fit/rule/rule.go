// Package rule defines each estimator once, in a file of its own, for fit,
// compare and sweep alike.
//
// Most are a short list of stages, each of which fits what the one before it
// leaves. What else a caller needs follows from that list: the weights, the
// held-out residuals, the Gram matrices to sum, the cost, the exact risk and its
// limit. Any other estimator gives a solver, and is validated by refits.
package rule

import (
	"cmp"
	"slices"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
)

// A Definition is an estimator. One that is linear in y has Stages, and any other a Solver.
type Definition struct {
	Name    string
	Summary string // for the help
	For     Use
	Traits

	Stages func(Known) []Stage
	Solver *Solver
	// Soft takes the place of Solver when each sample's shortfall from the margin has a cost.
	Soft *Solver
	// L1 takes the place of Solver when the penalty has an L1 part, which no rotation keeps.
	L1 *Solver
	// Penalized takes the place of Solver in a sweep whose λ is not 0.
	Penalized *Solver
	// FromTruth starts the stages at w* in place of 0, as only a simulation can.
	FromTruth bool

	// Limits are those of a solver that has a penalty.
	Limits Limits

	// Keys are its options in a sweep, and Read changes what is known by their values.
	Keys []keys.Key
	Read func(k *Known, files keys.Files) error

	// Estimate names the estimate of Σ that it takes on a user's data, where no Σ is given.
	Estimate string
	// Suits reports whether compare should try it unasked. If nil, it never does.
	Suits func(Study) bool
}

// Traits are what callers may assume of a rule. They are stated, never inferred, and
// one that is left out allows nothing.
type Traits struct {
	Targets TargetKind
	Takes   Options // those that have an effect
	// RotationInvariant says that rotating the columns only rotates the weights. That allows
	// kernels, shared Gram matrices and the fast samplers.
	RotationInvariant bool
}

// A TargetKind says what a rule fits.
type TargetKind int

// The kinds of targets.
const (
	// Numbers are fitted by squared error, unless the solver is Convex. So the caller can project
	// out the intercept and the covariates, and weigh a sample by scaling its row.
	Numbers TargetKind = iota + 1
	// Labels are ±1, and the rule fits its own intercept.
	Labels
)

// A Use is a set of places where an estimator can run.
type Use int

// The places: a user's data, and the models of a sweep.
const (
	Data Use = 1 << iota
	Linear
	RandomFeatures
	Mixture
	Teacher
	Subsets // of the rows of a file
	Kernel  // on the sphere
)

// A Study is what compare knows before it fits anything.
type Study struct {
	Classes bool
	Wide    bool // there are no fewer features than samples
	Soft    bool // a margin's cost is given
	Given   Options
}

// Options is a set of the things that a user can give an estimator.
type Options struct{ Lambda, SNR, Covariance, Prior, Threshold, L1Ratio bool }

// listedFirst orders the lists of estimators, and so the columns of a sweep's
// tables. Any other estimator follows these.
var listedFirst = []string{
	"ridge", "min-norm", "bayes", "min-bias", "min-variance", "optimal", "best-possible",
	"descent", "sgd", "empirical", "empirical-prior", "zero", "average", "lda", "svm", "cluster",
}

func place(d *Definition) int {
	if k := slices.Index(listedFirst, d.Name); k >= 0 {
		return k
	}
	return len(listedFirst)
}

var definitions []*Definition

// add registers a definition, and panics if it cannot be run. The init function of each
// estimator's file calls it.
func add(d Definition) {
	if err := d.check(); err != nil {
		panic("rule " + d.Name + ": " + err.Error())
	}
	definitions = append(definitions, &d)
	slices.SortStableFunc(definitions, func(a, b *Definition) int { return cmp.Compare(place(a), place(b)) })
}

// All returns the estimators that can run in some of the places.
func All(use Use) []*Definition {
	return slices.DeleteFunc(slices.Clone(definitions), func(d *Definition) bool { return d.For&use == 0 })
}

// Names returns the names of All.
func Names(use Use) (names []string) {
	for _, d := range All(use) {
		names = append(names, d.Name)
	}
	return slices.Compact(names)
}

// Find returns the estimator that has a name in a place, and whether there is one.
func Find(name string, use Use) (*Definition, bool) {
	for _, d := range definitions {
		if d.Name == name && d.For&use != 0 {
			return d, true
		}
	}
	return nil, false
}
