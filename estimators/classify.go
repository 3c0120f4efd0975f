package estimators

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// classify returns the weights of the centred columns, and each target's score at their mean.
func (f *fit) classify(s *backend.Scope) (gram.Source, []float64, error) {
	classifier := f.definition.Solver
	f.report.Solver = classifier.Method
	x, labels := gram.Cached(s, f.adjusted(s)), make([][]float64, len(f.report.Targets))
	for k := range labels {
		labels[k] = mat.Col(nil, k, f.y)
	}
	samples := f.allSamples(s, x, labels)
	var products backend.Matrix // empty unless the classifier asks for them
	compute := samples.InnerProducts
	samples.InnerProducts = func() backend.Matrix {
		products = compute()
		return products
	}
	found, err := classifier.Fit(s, samples)
	if errors.Is(err, margin.ErrNotSeparable) && !errors.Is(err, rule.ErrTwins) && f.d > f.n {
		design := f.design(f.Covariates)
		if rank, _ := design.Rank(); rank == design.Rows() { // independent rows are always separable
			err = rule.ErrMarginLost
		}
	}
	if err != nil || f.Quick {
		return found.Weights, found.Biases, err
	}
	if f.report.Rank, err = f.rank(s, x, products); err != nil {
		return nil, nil, err
	}
	if f.NoRefits {
		return found.Weights, found.Biases, nil
	}
	return found.Weights, found.Biases, f.refit(s, x, labels, f.ownMargins(s, x, found))
}

// rank returns that of the centred columns x. Tall data is spared a design where its first d
// rows, whose products may be at hand, or else its columns are plainly independent.
func (f *fit) rank(s *backend.Scope, x gram.Source, products backend.Matrix) (int, error) {
	if f.n > f.d && f.Covariates == nil {
		t := s.Temp()
		defer t.Release()
		byRows := !products.Empty() && solve.PlainlyIndependent(t, products.Slice(0, f.d, 0, f.d), f.d)
		if byRows || solve.PlainlyIndependent(t, t.Gram(gram.Whole(t, x).T()), f.n) {
			return f.d, nil
		}
	}
	return f.design(f.Covariates).Rank()
}

// samples returns some centred rows as a classifier takes them.
func (f *fit) samples(s *backend.Scope, x gram.Source, labels [][]float64) rule.Samples {
	samples := rule.SamplesOf(s, x, labels)
	samples.Intercept = !f.NoIntercept
	samples.Covariance = func(noise func() gram.Source) (covariance.Matrix, error) {
		return estimate.ResolveWithin(s, f.sigma(), noise(), f.Budget)
	}
	return samples
}

// allSamples is samples for all the rows. Wide data shares the design's work.
func (f *fit) allSamples(s *backend.Scope, x gram.Source, labels [][]float64) rule.Samples {
	all := f.samples(s, x, labels)
	all.Costs = slices.Repeat([][]float64{f.costs()}, len(labels))
	if f.d <= f.n {
		return all
	}
	design := f.design(f.Covariates)
	all.Design = design
	all.Combine = func(c backend.Matrix) gram.Source { return design.Combine(s, design.Reduce(s, c)) }
	all.InnerProducts = func() backend.Matrix {
		switch {
		case f.Covariates != nil:
			return design.Lift(s, design.Lift(s, design.Gram()).T())
		case f.NoIntercept:
			return design.Gram()
		}
		return gram.FromContrastGram(s, design.Gram())
	}
	if f.needsRefinement() {
		all.ExactProduct = func(c backend.Matrix) backend.Matrix { return design.Lift(s, design.TimesGram(s, design.Reduce(s, c))) }
	}
	return all
}
