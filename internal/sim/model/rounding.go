package model

import (
	"errors"
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

const (
	// tolerance is the share of a risk that its estimated rounding error may reach.
	tolerance = 1e-4
	// termRounding is the error of a sum, as a share of the sizes of its terms.
	termRounding = 4 * epsilon
	// gramRounding is the same for terms that come from the inverse of a Gram matrix,
	// which is used up to a condition of 1e6.
	gramRounding = 1e6 * termRounding
)

var (
	errRounding = errors.New("rounding decides this risk: it is too small beside the signal for double precision")
	errLostRank = errors.New("rounding decides this risk: the spectrum falls too steeply for double precision")
	errDiverged = errors.New("the weights have grown beyond double precision: take a smaller step")
)

// A reckoning is an excess risk with estimates of its rounding errors.
type reckoning struct {
	theory.Excess
	cancelled float64 // the error of a bias that is a difference of larger terms
	rounding  float64 // any other error of the total
}

// sound reports whether the total can be trusted.
func (e reckoning) sound() bool { return e.error() <= tolerance*e.Total() }

// sharp reports whether the bias can be trusted too.
func (e reckoning) sharp() bool { return e.sound() && e.cancelled <= tolerance*e.Bias }

func (e reckoning) error() float64 { return e.cancelled + e.rounding }

// blurred adds the error of weights that are off by some length in Σ.
func (e reckoning) blurred(length float64) reckoning {
	e.rounding += length * (2*math.Sqrt(math.Abs(e.Total())) + length)
	return e
}

// confirm returns the outcome of a rule whose risk was reckoned quickly. That stands
// if the least accurate of solvers could not have spoilt it.
func (r *regression) confirm(j judge, fit chain, quick reckoning) Outcome {
	if quick.blurred(gramRounding*math.Sqrt(r.power)).sharp() || r.s.Err() != nil {
		return r.outcome(quick.Excess)
	}
	return r.verdict(r.reckon(j, fit))
}

// reckon returns the risk of a rule in the residual form, with its solver's error measured.
func (r *regression) reckon(j judge, fit chain) reckoning {
	t := r.s.Temp()
	defer t.Release()
	if r.recovers(fit) {
		return j.residual(t, fit, true)
	}
	return j.residual(t, fit, false).blurred(r.slip(j, fit))
}

// slip returns how far, in Σ, rounding moves the weights of a rule. It fits again
// what each stage's weights and residual fail to add up to.
func (r *regression) slip(j judge, fit chain) float64 {
	const margin = 2 // for one probe
	t := r.s.Temp()
	defer t.Release()
	probe, knowsTargets := j.(truth)
	if !knowsTargets {
		probe = r.realized()
	}
	y, length := probe.targets, 0.0
	for _, st := range fit {
		if st.Design != nil {
			length += math.Sqrt(squaredLengths(t, probe.sigma, st.correction(t, y))[0])
		}
		y = st.Residual(t, y)
	}
	return margin*length + termRounding*math.Sqrt(r.power)
}

// correction returns the weights that a step of iterative refinement would add.
func (st stage) correction(s *backend.Scope, y backend.Matrix) gram.Source {
	y = st.Reduce(s, y)
	defect := s.Sub(s.Sub(y, gram.Product(s, st.X(), st.solver.Weights(s, y))), st.solver.Residual(s, y))
	return st.expressed(s, st.solver.Weights(s, defect))
}

// verdict returns the outcome of the most careful reckoning that there is.
func (r *regression) verdict(e reckoning) Outcome {
	if math.IsNaN(e.Total() + e.error()) {
		return failed(errDiverged)
	}
	if !e.sound() {
		return failed(errRounding)
	}
	o := r.outcome(e.Excess)
	if e.Bias < 0 { // it is below its own error, and far below the variance
		o.Bias = math.NaN()
	}
	return o
}
