package problem

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// byConvexLoss is bySolver for a solver that takes the covariates, the weights and the folds itself.
// Each set of tied targets gets a path of its own.
func (f *Fit) byConvexLoss(s *backend.Scope) (_ gram.Source, offsets []float64, err error) {
	f.Report.Solver = f.Rule.Solver.Method
	all, err := f.convexSamples(s)
	if err != nil {
		return nil, nil, err
	}
	count := len(f.Report.Targets)
	weights, offsets := s.New(count, f.D), make([]float64, count)
	f.ofCovariates = make([][]float64, count)
	t := s.Temp()
	defer t.Release()
	for _, targets := range f.Tied() {
		found, err := f.fitTied(t, all, targets)
		if err != nil {
			return nil, nil, cmp.Or(s.Err(), err)
		}
		rows := gram.Collect(t, found.Weights)
		for k, target := range targets {
			t.Copy(weights.Row(target), rows.Row(k))
			if found.Biases != nil {
				offsets[target] = found.Biases[k]
			}
			if found.OfCovariates != nil {
				f.ofCovariates[target] = mat.Col(nil, k, found.OfCovariates)
			}
			if found.Thresholds != nil {
				f.Report.Targets[target].Threshold = found.Thresholds[k]
			}
		}
		f.Report.Notices = lists.Distinct(slices.Concat(f.Report.Notices, found.Notices))
		t.Release()
	}
	if !f.Quick {
		f.Report.Rank, err = f.Design(f.Covariates).Rank()
	}
	return gram.Resident(weights), offsets, err
}

// convexSamples returns all the rows and targets. They have folds if the fit or its report needs any.
func (f *Fit) convexSamples(s *backend.Scope) (all rule.Samples, err error) {
	all = rule.SamplesOf(s, gram.Cached(s, f.adjusted(s)), dense.Columns(f.Filled))
	all.Intercept, all.Settings = f.Intercept, f.Rule.Settings
	all.Free = solve.FreeBasis(f.N, f.Covariates, f.Intercept)
	all.SharedDesign = sync.OnceValue(func() *solve.Design { return f.Design(f.Covariates) })
	if f.D > f.N {
		compute := sync.OnceValue(func() rule.Samples {
			shared := all
			f.shareProducts(s, &shared)
			return shared
		})
		all.InnerProducts = func() backend.Matrix { return compute().InnerProducts() }
		all.Combine = func(c backend.Matrix) gram.Source { return compute().Combine(c) }
	}
	all.InnerProducts = sync.OnceValue(all.InnerProducts)
	if f.Weights != nil {
		all.Weights = floats.ScaleTo(make([]float64, f.N), 1/stat.Mean(f.Weights, nil), f.Weights)
	}

	choosesThreshold := f.Rule.Takes.Threshold && f.Rule.Threshold == nil
	if f.Holdout.Possible() && (f.validatesConvex() || choosesThreshold) {
		if err := f.respectStructure(s, covariance.Identity); err != nil {
			return all, err
		}
		if f.Holdout.Possible() {
			all.Folds = f.Holdout.Folds()
		}
	}
	if f.Standardize && f.Rule.Solver.ScalesInFolds && all.Folds != nil {
		all.Deviations = f.deviationsWithout(s, all.Folds)
	}
	if f.Rule.Lambda == nil && all.Folds == nil {
		return all, f.Holdout.CannotTune(f.Rule.Name, ": give its value")
	}
	f.noticeUnscored()
	return all, nil
}

// validatesConvex reports whether the fit finds held-out scores, where it can.
func (f *Fit) validatesConvex() bool {
	return f.Rule.Lambda == nil || !f.Quick && (f.Rule.Solver.OneStep || !f.NoRefits)
}

// fitTied fits some targets that share their λ.
func (f *Fit) fitTied(s *backend.Scope, samples rule.Samples, targets []int) (rule.Solution, error) {
	samples.Y = lists.Pick(samples.Y, targets)
	samples.Classes = f.Rule.Targets == rule.Labels && codeClasses(samples.Y)
	path, err := f.Rule.Solver.Path(s, samples)
	if err != nil {
		return rule.Solution{}, err
	}
	lambda := *cmp.Or(f.Rule.Lambda, new(0.0))
	if samples.Folds != nil && f.validatesConvex() {
		if lambda, err = f.tuneConvex(s, samples, path.(rule.ConvexPath), targets); err != nil {
			return rule.Solution{}, err
		}
	}
	for _, target := range targets {
		f.Report.Targets[target].Lambda = lambda
	}
	return path.At(s, rule.Points(slices.Repeat([]float64{lambda}, len(targets))))
}

// codeClasses reports whether there are several columns of labels, of which each row has +1 in exactly one.
func codeClasses(y [][]float64) bool {
	sums := make([]float64, len(y[0]))
	for _, labels := range y {
		floats.Add(sums, labels)
	}
	return len(y) > 1 && !slices.ContainsFunc(sums, func(sum float64) bool { return sum != float64(2-len(y)) })
}

// tuneConvex returns the user's λ or else the best, and reports the held-out residuals.
func (f *Fit) tuneConvex(s *backend.Scope, samples rule.Samples, path rule.ConvexPath, targets []int) (_ float64, err error) {
	var lambdas []float64
	if f.Rule.Lambda != nil {
		lambdas = []float64{*f.Rule.Lambda}
	} else {
		lambdas = path.Grid()
	}
	if f.Holdout.Relations != nil {
		if path, err = f.besideRelations(s, samples, path); err != nil {
			return 0, err
		}
	}
	tuning, err := samples.Tune(s, path, f.Rule.Targets, lambdas)
	if err != nil {
		return 0, err
	}
	heldOut := tuning.Nested
	if f.Rule.Solver.OneStep && len(lambdas) > 1 { // whose scores along a path are rough
		best, err := samples.Tune(s, path, f.Rule.Targets, lambdas[tuning.Best:][:1])
		if err != nil {
			return 0, err
		}
		heldOut = best.Scores
	}
	if f.Holdout.Dealt {
		f.Report.Folds = holdout.FewFolds
	}
	for k, target := range targets {
		scores := mat.Col(nil, k, heldOut)
		f.ReportResiduals(target, floats.SubTo(scores, samples.Y[k], scores))
		if f.Rule.Lambda == nil {
			f.Report.Targets[target].Curve = convexCurve(tuning, lambdas)
		}
	}
	return lambdas[tuning.Best], nil
}

// besideRelations returns a path whose folds fit the relations, as the model's do not. Their effect is
// taken out of its held-out scores, where it can outweigh that of λ if a fold holds most of a relation.
func (f *Fit) besideRelations(s *backend.Scope, samples rule.Samples, ofModel rule.ConvexPath) (rule.ConvexPath, error) {
	const beyondGrid = 1e12 // times its top, where the features have no effect
	samples.Free = solve.FreeBasis(f.N, f.Holdout.Beside(), f.Intercept)
	found, err := f.Rule.Solver.Path(s, samples)
	if err != nil {
		return nil, err
	}
	path := found.(rule.ConvexPath)
	if f.Rule.Targets == rule.Numbers {
		return rule.Adjusted(path, func(scores *mat.Dense) {
			for k, y := range samples.Y {
				residuals := floats.SubTo(make([]float64, f.N), y, mat.Col(nil, k, scores))
				f.Holdout.RestoreRows(mat.NewVecDense(f.N, y), residuals)
				scores.SetCol(k, floats.SubTo(residuals, y, residuals))
			}
		}), nil
	}
	var featureless []*mat.Dense
	for _, own := range []rule.ConvexPath{path, ofModel} {
		tuning, err := samples.Tune(s, own, rule.Labels, []float64{beyondGrid * ofModel.Grid()[0]})
		if err != nil {
			return nil, err
		}
		featureless = append(featureless, tuning.Scores)
	}
	return rule.Adjusted(path, func(scores *mat.Dense) { f.Holdout.RestoreLogOdds(scores, featureless[0], featureless[1]) }), nil
}

// convexCurve returns the candidates in ascending order.
func convexCurve(tuning rule.Tuning, lambdas []float64) (curve []Candidate) {
	for at, loss := range slices.Backward(tuning.Losses) {
		curve = append(curve, Candidate{Value: lambdas[at], RMSE: math.Sqrt(tuning.Squares[at]), Loss: loss})
	}
	return curve
}
