package rule

import (
	"cmp"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

func init() {
	add(Definition{
		Name:    "svm",
		Summary: "the widest margin between two classes that do not overlap",
		For:     Data | Mixture | Teacher,
		Traits:  Traits{Targets: Labels, RotationInvariant: true},
		Solver: &Solver{
			Fit:               widestMargin,
			Method:            "active-set",
			UsesInnerProducts: true,
			Refines:           true,
			HasMargin:         true,
			Cost:              hardMarginCost,
		},
		Soft:      &Solver{Fit: softMargin, Method: "interior-point", UsesInnerProducts: true, HasMargin: true, Cost: softMarginCost},
		Penalized: hingeSolver,
		Limits:    Limits{Classifier: hingeLimit},
		Keys:      []keys.Key{penaltyKey("svm")}, // without a default, so that only a sweep that sets it has its column
		Read:      readPenalty,
		Suits:     func(s Study) bool { return s.Classes && s.Soft },
	})
}

// ErrMarginLost reports separable data whose Gram matrix has lost the margin.
var ErrMarginLost = badinput.Errorf("the SVM's margin is lost in rounding, since the data's scales differ too much: standardize it with %v", option.Standardize)

func hardMarginCost(n, d, targets int) backend.Cost {
	const rounds, batchesHeld = 20, 4 // of a working set
	if usesWorkingSet(n, d) {
		round := hardMarginCost(batchesHeld*workingSetBatch(d), d, 1).Plus(passes(1, n, d))
		return round.Times(rounds * float64(targets)).With(backend.Cost{Memory: backend.Bytes(float64(n) * float64(d+4))})
	}
	square := float64(n) * float64(n)
	pivoting := backend.Cost{Flops: 4 * square * float64(n*targets), Steps: 200, Memory: backend.Bytes(5 * square), Order: n}
	return pivoting.Plus(passes(4, n, n))
}

func widestMargin(s *backend.Scope, samples Samples) (Solution, error) {
	if usesWorkingSet(samples.X.Dims()) {
		return marginByWorkingSet(s, samples)
	}
	return marginOfAll(s, samples)
}

// marginOfAll finds the support vectors from X·Xᵀ, where a column far larger than the
// others hides them. Weights along such a column cost next to nothing, and still do when
// it is much shorter. So it tries again with the largest eigenvalues capped, ever lower.
func marginOfAll(s *backend.Scope, samples Samples) (Solution, error) {
	const firstCap, step, keptRange = 1e-8, 1e-3, 1e5
	found, failure := marginFrom(s, samples, nil)
	n, d := samples.X.Dims()
	if failure != ErrMarginLost && (failure != margin.ErrNotSeparable || n > tallestForCaps*d) {
		return found, failure
	}
	if samples.SharedDesign != nil && hasTwins(s, samples) { // which spares the spectrum, a slow one where rows are dependent
		return found, ErrTwins
	}
	design := samples.Design(s)
	sp, err := design.Spectrum(covariance.Identity)
	if err != nil || sp.Rank() == 0 {
		return found, cmp.Or(err, failure)
	}
	vectors, previous := design.Lift(s, sp.U), 0
	for limit := firstCap * sp.Values[0]; limit > keptRange*sp.Values[sp.Rank()-1]; limit *= step {
		capped, visible := make([]float64, sp.Rank()), 0
		for k, value := range sp.Values {
			capped[k] = min(value, limit)
			if value > firstCap*limit {
				visible++
			}
		}
		if visible == previous { // nothing new has come out of the rounding
			continue
		}
		previous = visible
		t := s.Temp()
		k := t.Gram(t.Hadamard(vectors, t.Sqrt(t.FromVector(capped)).T()))
		found, err = marginFrom(s, samples, &k)
		t.Release()
		if err == nil || s.Err() != nil {
			return found, err
		}
	}
	return found, failure
}

// tallestForCaps is the n/d beyond which a failure needs no other explanation than overlap.
const tallestForCaps = 50

// marginFrom takes the support vectors from the samples' own inner products, or from capped ones.
func marginFrom(s *backend.Scope, samples Samples, capped *backend.Matrix) (Solution, error) {
	const epsilon, tolerance = 0x1p-52, 1e-9
	targets := len(samples.Y)
	if samples.Interpolant != nil {
		weights, err := samples.Interpolant()
		return Solution{Weights: weights, Biases: make([]float64, targets)}, err
	}
	var k backend.Matrix
	if capped != nil {
		k = *capped
	} else {
		k = samples.InnerProducts()
	}
	found, margins, err := separateEach(s, samples, func(_ int, labels []float64) (margin.Margin, error) {
		if samples.ExactProduct != nil && capped == nil {
			return margin.RefinedSVM(s, k, samples.ExactProduct, labels, samples.Intercept)
		}
		return margin.SVM(s, k, labels, samples.Intercept)
	})
	if err != nil {
		return Solution{}, err
	}
	rounding := epsilon * s.AbsMax(k.Diagonal())
	rows := make([]gram.Source, targets)
	for target, widest := range margins {
		if widest.Coefficients != nil && capped != nil || rounding*floats.Norm(widest.Coefficients, 1) > tolerance {
			rows[target], found.Biases[target], err = polish(s, samples, samples.Y[target], widest)
			if err != nil {
				return Solution{}, err
			}
		}
	}
	return Solution{Weights: replaceRows(found.Weights, rows), Biases: found.Biases}, nil
}

// separateEach finds the margin of each target. One that has a single class gets only a bias.
func separateEach(s *backend.Scope, samples Samples, find func(target int, labels []float64) (margin.Margin, error)) (Solution, []margin.Margin, error) {
	n, _ := samples.X.Dims()
	targets := len(samples.Y)
	margins, coefficients, biases := make([]margin.Margin, targets), s.Zeros(n, targets), make([]float64, targets)
	for target, labels := range samples.Y {
		if samples.Intercept && oneClass(labels) {
			biases[target] = labels[0]
			continue
		}
		widest, err := find(target, labels)
		if err != nil {
			return Solution{}, nil, err
		}
		margins[target], biases[target] = widest, widest.Bias
		s.Copy(coefficients.Col(target), s.FromVector(widest.Coefficients))
	}
	return Solution{Weights: samples.Combine(coefficients), Biases: biases}, margins, nil
}

// polish restores the digits that the Gram matrix has lost, and returns the weights
// and the bias. The SVM is the minimum-norm interpolator of its support vectors.
func polish(s *backend.Scope, samples Samples, labels []float64, widest margin.Margin) (weights gram.Source, bias float64, err error) {
	var support []int
	var supportLabels []float64
	for i, coefficient := range widest.Coefficients {
		if coefficient != 0 {
			support, supportLabels = append(support, i), append(supportLabels, labels[i])
		}
	}
	design := solve.New(s, gram.Rows(samples.X, support), samples.Intercept)
	solver, err := design.Solver(covariance.Identity, 0)
	if err != nil {
		return nil, 0, err
	}
	weights = solver.Weights(s, design.Reduce(s, s.FromVector(supportLabels)))
	scores := s.Values(gram.Product(s, samples.X, weights))
	if samples.Intercept {
		bias = supportLabels[0] - scores[support[0]]
	}
	for i, score := range scores {
		if labels[i]*(score+bias) < 1-1e-6 { // rounding chose the wrong support
			return nil, 0, ErrMarginLost
		}
	}
	return weights, bias, nil
}

// replaceRows returns src, but for the rows that have a replacement.
func replaceRows(src gram.Source, replacements []gram.Source) gram.Source {
	return gram.Derive(src, len(replacements), func(s *backend.Scope, j0, j1 int) backend.Matrix {
		panel := s.Clone(src.Columns(s, j0, j1))
		for i, row := range replacements {
			if row != nil {
				s.Copy(panel.Row(i), row.Columns(s, j0, j1))
			}
		}
		return panel
	})
}
