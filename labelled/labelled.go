// Package labelled fits the estimators to data as people have it: features with
// names and gaps, and targets that are numbers or labels. Its models are saved as
// .npz files that NumPy opens, and [Compare] ranks estimators by cross-validation.
package labelled

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// Data is what a model is fitted to. Nothing in this package changes it.
type Data struct {
	X        mat.Matrix // a sample in each row; NaN is a missing value
	Features Features
	Targets  []Target
	Groups   []string // samples of one group are always held out together; may be nil

	// The rest may be nil too.
	Covariates    []Covariate
	SampleWeights []float64 // in the fit and in its errors; a sample of weight 0 is left out
	Folds         []string  // the fold of each sample, in place of those that would be made
}

// Features describes the columns of X. A program sets at most its Names; the
// other fields say where the columns lay in a file.
type Features = table.Layout

// A Target is one thing to predict. It has either Values or Labels. NaN and the empty
// label are gaps: each target is fitted to the samples that have it.
type Target struct {
	Name   string
	Values []float64
	Labels []string
	Exact  bool // labels that differ in letter case are different classes, and not misspellings
}

// layout returns the features, with what a program leaves out filled in.
func (d Data) layout() Features {
	if d.Features.Count != 0 {
		return d.Features
	}
	_, count := d.X.Dims()
	return Features{Count: count, Names: slices.Clone(d.Features.Names), Width: count, FirstNumber: 1}
}

// check refuses data whose parts differ in size.
func (d Data) check() error {
	n, cols := d.X.Dims()
	switch {
	case n == 0 || cols == 0:
		return badinput.Errorf("X is empty")
	case len(d.Targets) == 0:
		return badinput.Errorf("there is no target")
	case d.Features.Names != nil && len(d.Features.Names) != cols:
		return badinput.Errorf("X has %d columns, and there are %d names", cols, len(d.Features.Names))
	case d.Features.Count != 0 && d.Features.Count != cols:
		return badinput.Errorf("X has %d columns, and the features count %d", cols, d.Features.Count)
	case d.Groups != nil && len(d.Groups) != n:
		return badinput.Errorf("X has %d rows, and %d have a group", n, len(d.Groups))
	case d.Folds != nil && len(d.Folds) != n:
		return badinput.Errorf("X has %d rows, and %d have a fold", n, len(d.Folds))
	case d.Folds != nil && len(tally(d.Folds)) < 2:
		return badinput.Errorf("all samples are in one fold, and it takes two")
	}
	for _, t := range d.Targets {
		if len(t.Values)+len(t.Labels) != n || t.Values != nil && t.Labels != nil {
			return badinput.Errorf("X has %d rows, and the target %s has %d values and %d labels", n, phrase.Printable(t.Name), len(t.Values), len(t.Labels))
		}
	}
	return checkWeights(d.SampleWeights, n)
}

func checkWeights(weights []float64, n int) error {
	switch {
	case weights == nil:
	case len(weights) != n:
		return badinput.Errorf("X has %d rows, and %d have a weight", n, len(weights))
	case slices.ContainsFunc(weights, func(weight float64) bool { return weight < 0 || !gram.InRange(weight) }):
		return badinput.Errorf("a sample's weight must be 0, or a number from 1e-100 to 1e100")
	case slices.Max(weights) == 0:
		return badinput.Errorf("every sample has the weight zero")
	}
	return nil
}
