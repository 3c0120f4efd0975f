package problem

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/dense"
)

// bySolver returns the weights of the centred columns, and each target's score at their mean.
func (f *Fit) bySolver(s *backend.Scope) (gram.Source, []float64, error) {
	f.Report.Solver = f.Rule.Solver.Method
	samples, offsets := f.samples(s)
	var products backend.Matrix // empty unless the solver asks for them
	compute := samples.InnerProducts
	samples.InnerProducts = func() backend.Matrix {
		products = compute()
		return products
	}
	path, err := f.Rule.Solver.PathOn(s, samples)
	if err != nil {
		return nil, nil, f.explainOverlap(err)
	}
	values, err := f.chooseValues(s, samples, path)
	if err != nil {
		return nil, nil, err
	}
	found, err := path.At(s, rule.Points(values))
	if err != nil {
		return nil, nil, err
	}
	if found.Biases != nil {
		floats.Add(offsets, found.Biases)
	}
	if f.Quick {
		return found.Weights, offsets, nil
	}
	f.Report.Rank, err = f.rank(s, samples.X, products)
	if err == nil && !f.NoRefits && !f.Rule.TunedByRefits() {
		err = f.validateByRefits(s, samples, found, values[0])
	}
	return found.Weights, offsets, err
}

// samples returns all the rows as a solver takes them, and what was taken from each target.
func (f *Fit) samples(s *backend.Scope) (all rule.Samples, means []float64) {
	all = rule.SamplesOf(s, gram.Cached(s, f.adjusted(s)), dense.Columns(f.Filled))
	all.Intercept, all.Covariance = f.Intercept, f.covariance(s)
	all.Costs = slices.Repeat([][]float64{f.costs()}, len(all.Y))
	means = make([]float64, len(all.Y))
	isWide := f.D > f.N
	if isWide || f.Rule.Targets == rule.Numbers {
		design := f.Design(f.Covariates)
		all.SharedDesign = func() *solve.Design { return design }
	}
	if f.Rule.Targets == rule.Numbers {
		var y backend.Matrix
		y, means = f.CenteredTargets(s)
		all.Y = slices.Collect(slices.Chunk(s.Values(all.Design(s).LessFree(s, y)), f.N))
	}
	if isWide {
		f.shareProducts(s, &all)
	}
	return all, means
}

// shareProducts has the samples of wide data take their products from the design.
func (f *Fit) shareProducts(s *backend.Scope, all *rule.Samples) {
	design := all.Design(s)
	all.Combine = func(c backend.Matrix) gram.Source { return design.Combine(s, design.Reduce(s, c)) }
	all.InnerProducts = func() backend.Matrix {
		switch {
		case f.Covariates != nil:
			return design.LiftSymmetric(s, design.Gram())
		case !f.Intercept:
			return design.Gram()
		}
		return gram.FromContrastGram(s, design.Gram())
	}
	if f.needsRefinement() {
		all.ExactProduct = func(c backend.Matrix) backend.Matrix { return design.Lift(s, design.TimesGram(s, design.Reduce(s, c))) }
	}
}

// covariance returns the function that gives a solver its Σ.
func (f *Fit) covariance(s *backend.Scope) func(noise func() gram.Source) (covariance.Matrix, error) {
	return func(noise func() gram.Source) (covariance.Matrix, error) {
		return estimate.ResolveWithin(s, f.Rule.Covariance, noise(), f.Rule.Budget)
	}
}

// explainOverlap blames rounding where independent rows, which are always separable, seem not to be.
func (f *Fit) explainOverlap(err error) error {
	if errors.Is(err, margin.ErrNotSeparable) && !errors.Is(err, rule.ErrTwins) && f.D > f.N {
		design := f.Design(f.Covariates)
		if rank, _ := design.Rank(); rank == design.Rows() {
			return rule.ErrMarginLost
		}
	}
	return err
}

// rank returns that of the centred columns x. Tall data is spared a design where its first d
// rows, whose products may be at hand, or else its columns are plainly independent.
func (f *Fit) rank(s *backend.Scope, x gram.Source, products backend.Matrix) (int, error) {
	hasDesign := f.N <= f.D || f.Rule.Targets == rule.Numbers
	if !hasDesign && f.Covariates == nil {
		t := s.Temp()
		defer t.Release()
		byRows := !products.Empty() && solve.PlainlyIndependent(t, products.Slice(0, f.D, 0, f.D), f.D)
		if byRows || solve.PlainlyIndependent(t, t.Gram(gram.Whole(t, x).T()), f.N) {
			return f.D, nil
		}
	}
	return f.Design(f.Covariates).Rank()
}
