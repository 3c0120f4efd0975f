package estimators

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/kernel"
	"github.com/ridgeless/ridgeless/internal/fit/problem"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// Cost returns the work of a fit to n × d data that comes in panels.
func (e Estimator) Cost(n, d, targets int) backend.Cost { return e.CostWith(Traits{}, n, d, targets) }

// Traits are what makes some data cheaper or costlier to fit than its size says.
type Traits struct {
	Density    float64 // the share of the entries that a sparse source holds; 0 for a dense one
	Integers   bool    // the entries are integers, of magnitude up to [gram.LargestInteger]
	Gaps       bool    // the targets differ in which rows they have
	Covariates int     // the columns that the fit will get beside X, if the estimator does not hold them yet
}

// CostWith returns the work of a fit to n × d data that has some traits.
func (e Estimator) CostWith(traits Traits, n, d, targets int) backend.Cost {
	const penalties, warmFits, passes, flopsByEntries = 50, 10, 3, 40
	if _, known := e.definition(); !known {
		return backend.Cost{}
	}
	r := e.rule()
	spectra := float64(max(len(r.Stages), 1))
	rows, columns, order, k := float64(n), float64(d), float64(min(n, d)), float64(targets)
	cost, entries := solve.Cost(n, d, int(spectra)), rows*columns
	switch {
	case traits.Density > 0:
		entries *= traits.Density
		cost = solve.SparseCost(n, d, int(entries), int(spectra))
	case e.Precision == Mixed && problem.TriesMixed(r, n, d):
		cost.Mixed = spectra * rows * entries
		cost.Memory += backend.Bytes(spectra * rows * rows)
	case traits.Integers && gram.Float32Pays(n, d) && !e.Standardize && !r.Takes.Covariance:
		cost.Mixed = rows * entries
	}
	cost.Flops -= cost.Mixed
	cost = cost.Plus(backend.EighCost(min(n, d)).Times(spectra))
	cost.Flops += spectra * (2*penalties*rows*order*(k+1) + 2*entries*k)
	bytesOfEntry := 8.0
	if traits.Integers { // which go to the device as they are stored
		bytesOfEntry = 1
	}
	cost.Transfer += bytesOfEntry * passes * entries
	cost.Steps += 20 * penalties

	ofSpectra := spectra * (7*order*order + 3*solve.BlockSize(n, min(n, d)))
	ofPenalties := 4*solve.BlockSize(n, min(n, d))/(order+1)*penalties + rows*penalties + solve.TuningSize(n, d, targets, penalties)
	ofTargets := k * (e.copiesOfWeights(traits, n, targets)*columns + 20*rows + 8*penalties) // the weights, the residuals and the curve, here and in a report
	cost.Memory += backend.Bytes(ofSpectra + ofPenalties + ofTargets + 6*columns)
	if n > d {
		cost.Flops += spectra * min(2*rows*columns, flopsByEntries*entries) * columns // of the leverages
		copies := count(e.Standardize && traits.Density == 0) + 2*count(r.Solver != nil) + 2*count(e.Groups != nil)
		cost.Memory += backend.Bytes(copies * rows * columns)
	}
	if r.Solver != nil {
		fits := 1.0
		if r.Solver.OneStep && r.Lambda == nil {
			fits = warmFits
		}
		cost = cost.With(r.Solver.Cost(n, d, targets).Times(fits))
	}
	if r.TunedByRefits() {
		cost = cost.With(holdout.TuningCost(r.Traits, r.Solver, n, d, targets))
	}
	return cost.With(r.EstimateCost(n, d)).With(e.reductionCost(traits, n, d, targets)).With(e.covariateCost(traits, n, targets))
}

// copiesOfWeights counts those that a fit holds at once, with a share for the garbage collector.
func (e Estimator) copiesOfWeights(traits Traits, n, targets int) float64 {
	isPlain := e.covariates(traits) == 0 && e.Kernel.Kind == "" && e.Bands == nil && !traits.Gaps
	if targets > n && isPlain && e.rule().Solver == nil && traits.Density == 0 {
		return 1.25
	}
	return 4
}

func (e Estimator) covariates(traits Traits) int {
	if e.Covariates == nil {
		return traits.Covariates
	}
	return e.Covariates.RawMatrix().Cols
}

// covariateCost returns the work of making the covariates orthonormal, and of projecting them out.
func (e Estimator) covariateCost(traits Traits, n, targets int) backend.Cost {
	const squares = 10
	copies := 16 + 10*count(e.SampleWeights != nil) // as measured, with the garbage among them
	rows, columns := float64(n), float64(e.covariates(traits))
	order := min(rows, columns)
	return backend.Cost{
		Flops:  4 * rows * columns * (order + float64(targets)),
		Memory: backend.Bytes(columns * (copies*rows + squares*order + 4*float64(targets))),
	}
}

func count(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// reductionCost returns the work that a kernel, weights or bands add to a plain fit.
func (e Estimator) reductionCost(traits Traits, n, d, targets int) (cost backend.Cost) {
	const gammas, stepsOfBands = 8, 20
	rows, columns, order := float64(n), float64(d), float64(min(n, d))
	plain := e
	plain.Kernel, plain.Bands, plain.SampleWeights = Kernel{}, nil, nil
	if e.Kernel.Kind != "" {
		if e.factorsKernel(traits) {
			const cubes, squares, copiesOfY = 2.0 / 3, 3, 8 // with the held-out error, and with copies or large folds
			cost = backend.Cost{Flops: rows * rows * (cubes*rows + 2*columns), Transfer: 16 * rows * rows, Order: n}
			cost.Memory = backend.Bytes(squares*rows*rows + copiesOfY*rows*float64(targets))
		} else {
			cost = plain.Cost(n, n, targets)
			cost.Memory += backend.Bytes(6 * rows * rows)
		}
		if e.Kernel.Gamma == 0 {
			cost = cost.Times(gammas)
		}
		cost.Memory += backend.Bytes(3 * rows * columns)
	}
	if e.Bands != nil {
		cost = plain.Cost(n, d, 1)
		cost.Flops += stepsOfBands * 3 * rows * order * order
		cost = cost.Times(float64(targets))
		cost.Memory += backend.Bytes(float64(len(e.Bands)+3)*order*order + 6*rows*order)
	}
	if e.SampleWeights != nil {
		cost = cost.With(plain.Cost(n, d, targets))
	}
	return cost
}

// factorsKernel reports whether the settings alone show that one Cholesky factor will fit the kernel.
// The diagonal of a polynomial one depends on the data.
func (e Estimator) factorsKernel(traits Traits) bool {
	hasUnitDiagonal := e.Kernel.Kind != kernel.Polynomial
	return hasUnitDiagonal && problem.GivenLambda(e.rule()) > problem.LeastKernelLambda && e.SampleWeights == nil && !traits.Gaps
}
