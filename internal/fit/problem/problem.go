// Package problem fits one rule to a user's data.
//
// A [Problem] is checked once. [Problem.Prepare] measures its columns and chooses its folds,
// and [Fit.Solve] then fits it: by the rule's stages, or else by its solver. A problem with
// a kernel, gaps, weights or bands goes through package reduce, which makes plain ones of it.
package problem

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/kernel"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// A Problem is a rule with all that it is fitted to. The fields mean what those of
// estimators.Estimator do.
type Problem struct {
	Data *Data
	Y    mat.Matrix // a column for each target; NaN is a gap
	Rule rule.Rule

	Intercept, Standardize    bool
	Covariates, SampleWeights *mat.Dense
	Kernel                    kernel.Kernel
	Bands                     []Band

	Series              bool
	Structure           *holdout.Structure // if nil, it is found in the data
	Groups, Folds, Ties []int

	Mixed, Quick, NoRefits bool
	Spelling               option.Spelling

	// The rest is set only by a reduction.

	Ranks        []int   // of the rows by their content, as they were given
	LeastPenalty float64 // the n·λ at which the candidates start
}

// A Band is a set of columns of X, numbered from 0, that share a penalty.
type Band struct {
	Name    string
	Columns []int
}

// Check refuses a problem whose parts do not suit each other. What a reduction makes of a
// checked problem needs no check.
func (p Problem) Check() error {
	n, d := p.Data.X().Dims()
	rows, targets := p.Y.Dims()
	switch {
	case n == 0 || d == 0 || targets == 0:
		return badinput.Errorf("there is nothing to fit: X is %d × %d, with %d targets", n, d, targets)
	case rows != n:
		return badinput.Errorf("X has %d rows, but y has %d", n, rows)
	case p.Groups != nil && len(p.Groups) != n:
		return badinput.Errorf("X has %d rows, but there are groups for %d", n, len(p.Groups))
	case p.Folds != nil && len(p.Folds) != n:
		return badinput.Errorf("X has %d rows, but there are folds for %d", n, len(p.Folds))
	case p.Ties != nil && len(p.Ties) != targets:
		return badinput.Errorf("y has %d targets, but there are ties for %d", targets, len(p.Ties))
	}
	if err := cmp.Or(checkRows("Covariates", p.Covariates, n), p.checkStructure(n), p.checkSampleWeights(n, targets)); err != nil {
		return err
	}
	for k := range targets {
		if err := p.checkTarget(k); err != nil {
			return err
		}
	}
	return nil
}

func (p Problem) checkTarget(k int) error {
	size, positive, negative, other := 0.0, false, false, false
	for row, value := range mat.Col(nil, k, p.Y) {
		if math.IsNaN(value) {
			continue
		}
		size, other = max(size, math.Abs(value)), other || math.Abs(value) != 1
		if !other && p.sampleWeight(row, k) > 0 {
			positive, negative = positive || value > 0, negative || value < 0
		}
	}
	hasTwoClasses := positive && negative && !other
	switch {
	case !finite.Is(size):
		return badinput.Errorf("target %d holds a value that is not finite", k+1)
	case !gram.InRange(size):
		return badinput.Errorf("target %d has entries near %.0e, too far from 1 to square: rescale it", k+1, size)
	case p.Rule.Targets == rule.Labels && !hasTwoClasses:
		return badinput.Errorf("%s needs two classes, coded -1 and 1, which target %d does not have", p.Rule.Name, k+1)
	}
	return nil
}

// checkRows checks a matrix with a row for each sample, which may be nil.
func checkRows(name string, m *mat.Dense, n int) error {
	if m != nil && (m.RawMatrix().Rows != n || !finite.Is(mat.Norm(m, 1))) {
		return badinput.Errorf("%s needs %d rows of finite numbers", name, n)
	}
	return nil
}

func (p Problem) checkStructure(n int) error {
	st := p.Structure
	if st == nil {
		return nil
	}
	repeatsSuit := st.Repeats == nil || len(st.Repeats) == n
	reachSuits := 0 <= st.Reach && st.Reach <= holdout.FeasibleReach(n)
	if !repeatsSuit || !reachSuits {
		return badinput.Errorf("Structure does not suit %d rows", n)
	}
	return checkRows("Structure.Relations", st.Relations, n)
}

func (p Problem) checkSampleWeights(n, targets int) error {
	if p.SampleWeights == nil {
		return nil
	}
	rows, columns := p.SampleWeights.Dims()
	if rows != n || columns != 1 && columns != targets {
		return badinput.Errorf("SampleWeights needs %d rows, and one column or one for each target", n)
	}
	if !finite.Is(mat.Sum(p.SampleWeights)) || mat.Min(p.SampleWeights) < 0 {
		return badinput.Errorf("SampleWeights must be finite numbers that are not negative")
	}
	return nil
}

func (p Problem) sampleWeight(row, target int) float64 {
	if p.SampleWeights == nil {
		return 1
	}
	return p.SampleWeights.At(row, target%p.SampleWeights.RawMatrix().Cols)
}
