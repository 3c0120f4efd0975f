package risk

import (
	"errors"
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

const (
	epsilon = 0x1p-52
	// Tolerance is the share of a risk that its estimated rounding error may reach.
	Tolerance = 1e-4
	// TermRounding is the error of a sum, as a share of the sizes of its terms.
	TermRounding = 4 * epsilon
	// gramRounding is that share where the terms come from the inverse of a Gram matrix,
	// which is used up to a condition of 1e6.
	gramRounding = 1e6 * TermRounding
)

// The reasons why a risk is withheld.
var (
	ErrRounding = errors.New("rounding decides this risk: it is too small beside the signal for double precision")
	ErrLostRank = errors.New("rounding decides this risk: the spectrum falls too steeply for double precision")
	errDiverged = errors.New("the weights have grown beyond double precision: take a smaller step")
)

// A boundedRisk is an excess risk with bounds on its rounding errors.
type boundedRisk struct {
	theory.Excess
	cancellation float64 // the error of a bias that is a difference of larger terms
	rounding     float64 // any other error of the total
}

// accurate reports whether the total can be trusted.
func (e boundedRisk) accurate() bool { return e.error() <= Tolerance*e.Total() }

// biasAccurate reports whether both the total and the bias can be trusted.
func (e boundedRisk) biasAccurate() bool { return e.accurate() && e.cancellation <= Tolerance*e.Bias }

func (e boundedRisk) error() float64 { return e.cancellation + e.rounding }

// withWeightError adds the error of weights that are off by some length in Σ.
func (e boundedRisk) withWeightError(length float64) boundedRisk {
	e.rounding += length * (2*math.Sqrt(math.Abs(e.Total())) + length)
	return e
}

// verified returns the outcome of a fit, given its risk by the quickest formula. It computes
// that again with care, unless even the least accurate solver could not have spoilt it.
func (r *Regression) verified(sc Scorer, fit Fit, quick boundedRisk) Outcome {
	if quick.withWeightError(gramRounding*math.Sqrt(r.Power)).biasAccurate() || r.s.Err() != nil {
		return r.outcome(quick.Excess)
	}
	return r.outcomeOrFailure(r.carefulRisk(sc, fit))
}

// carefulRisk returns the risk of a fit in the residual form, with its solver's error measured.
func (r *Regression) carefulRisk(sc Scorer, fit Fit) boundedRisk {
	t := r.s.Temp()
	defer t.Release()
	if r.draw.RecoversTruth(fit) {
		return sc.residual(t, fit, true)
	}
	return sc.residual(t, fit, false).withWeightError(r.solverError(sc, fit))
}

// solverError returns how far, in Σ, rounding moves the weights of a fit. It fits again
// what each stage's weights and residual fail to add up to.
func (r *Regression) solverError(sc Scorer, fit Fit) float64 {
	const safety = 2 // since there is only one probe
	t := r.s.Temp()
	defer t.Release()
	probe, knowsTargets := sc.(Truth)
	if !knowsTargets {
		probe = r.realized()
	}
	y, length := probe.Targets, 0.0
	for _, st := range fit {
		if st.Design != nil {
			length += math.Sqrt(SquaredLengths(t, probe.Sigma, st.correction(t, y))[0])
		}
		y = st.Residual(t, y)
	}
	return safety*length + TermRounding*math.Sqrt(r.Power)
}

// correction returns the weights that a step of iterative refinement would add.
func (st Stage) correction(s *backend.Scope, y backend.Matrix) gram.Source {
	y = st.Reduce(s, y)
	defect := s.Sub(s.Sub(y, gram.Product(s, st.X(), st.solver.Weights(s, y))), st.solver.Residual(s, y))
	return st.scored(s, st.solver.Weights(s, defect))
}

// outcomeOrFailure returns the outcome of a risk that cannot be computed more carefully.
func (r *Regression) outcomeOrFailure(e boundedRisk) Outcome {
	if math.IsNaN(e.Total() + e.error()) {
		return Failed(errDiverged)
	}
	if !e.accurate() {
		return Failed(ErrRounding)
	}
	o := r.outcome(e.Excess)
	if e.Bias < 0 { // it is below its own error, and far below the variance
		o.Bias = math.NaN()
	}
	return o
}
