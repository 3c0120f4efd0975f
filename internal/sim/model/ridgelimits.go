package model

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/util/memo"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// ridgeLimits are those of ridge, from min-norm to zero.
type ridgeLimits struct {
	at       func(lambda float64) theory.Excess
	estimate func(lambda float64) theory.Estimate // what else is known, or nil
	// The oracle minimises the test's risk, and cross-validation that of new training rows.
	// Each is nil where that search has no limit.
	test, training    *objective
	oracleSeesWeights bool // its λ is the best for the one w* drawn, and not for the mean over w*
}

// searchable returns the limits at every λ, for a kind of risk, where the test is like the training.
func searchable(goal *objective, estimate func(lambda float64) theory.Estimate, kind string) ridgeLimits {
	return ridgeLimits{at: goal.at, estimate: estimate, test: goal, training: goal, oracleSeesWeights: kind != risk.Expected}
}

// An objective is a limit of ridge that a search minimises over λ.
type objective struct {
	at       func(lambda float64) theory.Excess
	best     func(negative bool) float64
	spectrum covariance.Spectrum // of the features that the fit sees
	n, rank  int
	// biasTerm returns the part of the bias that one direction of a random w* typically holds.
	// It is nil where w* is not drawn.
	biasTerm func(lambda float64) float64
}

func newObjective(sp covariance.Spectrum, n int, at func(lambda float64) theory.Excess) *objective {
	rank := math.Round(sp.Sum(func(t float64) float64 { return theory.Share(t, 0) }))
	best := bestPenalty(sp, n, func(lambda float64) float64 { return at(lambda).Total() })
	return &objective{at: at, best: best, spectrum: sp, n: n, rank: int(min(rank, keys.MaxFeatures))}
}

// sameForAllWeights reports whether λ is about the best for every draw of w*. Otherwise a search
// that sees one draw does better than the limit, which is that of one λ for all.
func (o *objective) sameForAllWeights(lambda float64) bool {
	return o.biasTerm == nil || math.IsInf(lambda, 1) || manyTerms*o.biasTerm(lambda) <= o.at(lambda).Total()
}

// validated returns the λ that cross-validation tends to, and whether its mean risk tends to that λ's.
func (o *objective) validated(negative bool) (lambda float64, holds bool) {
	// So near d = n, the estimate at a tiny λ rests on a few residuals. It is sometimes
	// small by luck, and the risk of those draws grows faster with n than they get rare.
	const fewResiduals = 5
	lambda = o.best(negative)
	if lambda < 0 {
		lambda = max(lambda, risk.NegativeReach*theory.LeastPenalty(o.spectrum, o.n))
	}
	luckMisleads := lambda != 0 && max(o.n-o.rank, o.rank-o.n) <= fewResiduals
	return lambda, !luckMisleads && o.sameForAllWeights(lambda)
}

// bestPenalty returns the search for the λ of least risk, which remembers its results.
func bestPenalty(sp covariance.Spectrum, n int, at func(lambda float64) float64) func(negative bool) float64 {
	var found memo.Map[bool, float64]
	return func(negative bool) float64 {
		best, _ := found.Get(negative, func() (float64, error) { return theory.BestPenalty(sp, n, negative, at), nil })
		return best
	}
}

// onlyAtZero returns limits that are known only for w = 0.
func onlyAtZero(zero theory.Excess) ridgeLimits {
	return ridgeLimits{at: func(lambda float64) theory.Excess {
		if math.IsInf(lambda, 1) {
			return zero
		}
		return unknown
	}}
}

// of returns a method's limit, and the λ at which it holds.
func (r ridgeLimits) of(m plan.Method, noise float64) (Limit, float64) {
	filter := m.First().Filter
	lambda, holds := filter.Value, true
	switch {
	case m.FitsNothing():
		return r.limit(math.Inf(1), noise), 0
	case !m.IsRidge(), m.IsOracle() && r.test == nil, filter.Validates() && r.training == nil:
		return NoLimit(), 0
	case filter.Validates():
		lambda, holds = r.training.validated(filter.Negative)
	case m.IsOracle():
		lambda = r.test.best(filter.Negative)
		holds = !r.oracleSeesWeights || r.test.sameForAllWeights(lambda)
	}
	if !holds {
		return NoLimit(), lambda
	}
	limit := r.limit(lambda, noise)
	if filter.Searches() {
		limit.Tuned = lambda
	}
	return limit, lambda
}

func (r ridgeLimits) limit(lambda, noise float64) Limit {
	if r.estimate == nil {
		return limitOf(r.at(lambda), noise, theory.NoEstimate())
	}
	return limitOf(r.at(lambda), noise, r.estimate(lambda))
}

// objective returns the search over a limit of ridge, for a student who sees the given model.
func (l *linear) objective(seen theory.Linear, at func(lambda float64) theory.Excess) *objective {
	goal := newObjective(seen.Sigma, seen.N, at)
	goal.biasTerm = l.biasTerm(seen.Scale, seen.EffectivePenalty, seen.Sigma, missedBy)
	return goal
}

// A biasAt gives the bias of a unit weight along an eigenvector, at the effective penalty κ.
type biasAt func(kappa float64) func(t float64) float64

// biasTerm returns the biasTerm of an objective whose bias is scale·signal.Signal(missed(κ)).
func (l *linear) biasTerm(scale float64, kappa func(lambda float64) float64, signal covariance.Spectrum, missed biasAt) func(float64) float64 {
	if l.Weights != nil {
		return nil
	}
	return func(lambda float64) float64 {
		bias := missed(kappa(lambda))
		lengthIsIdle := l.FixedLength || l.Noise == 0 // without noise, the length of w* changes no choice
		term := typicalTerm(signal, bias, lengthIsIdle)
		if _, commute := l.pair.Profile(); !commute { // Φ may then be concentrated across Σ's eigenvectors
			term = max(term, signal.Signal(bias)*l.priorConcentration())
		}
		return scale * term
	}
}

// shiftedLimits returns the limits under a test covariance, given the spectra of [covariance.Pair.Under].
func (l *linear) shiftedLimits(teacher theory.Linear, ofTest, ofBoth covariance.Spectrum) ridgeLimits {
	test := newObjective(teacher.Sigma, teacher.N, theory.Shifted{Linear: teacher, Test: ofTest, Both: ofBoth}.Ridge)
	test.biasTerm = l.biasTerm(teacher.Scale, teacher.EffectivePenalty, ofBoth, func(kappa float64) func(float64) float64 {
		return func(t float64) float64 { return math.Pow(1-theory.Share(t, kappa), 2) } // the signal has the test's variance in it
	})
	limits := searchable(test, teacher.RidgeEstimate, l.Risk)
	limits.training = l.objective(teacher, teacher.Ridge)
	return limits
}

// heavyLimits returns the limits under Student rows. Cross-validation has none, since its
// estimate rests on the few longest rows.
func (l *linear) heavyLimits(teacher theory.Linear) ridgeLimits {
	heavy := theory.HeavyRows{Linear: teacher, Tails: l.Tails}
	limits := searchable(l.objective(teacher, heavy.Ridge), heavy.RidgeEstimate, l.Risk)
	limits.training = nil
	return limits
}

// projectedLimits returns the limits of a student who sees a projection.
func (l *linear) projectedLimits(teacher theory.Linear) ridgeLimits {
	seen := theory.Sketched{Linear: teacher, Features: l.Student.Count}
	goal := newObjective(teacher.Sigma, teacher.N, seen.Ridge)
	goal.rank = min(goal.rank, seen.Features)
	goal.biasTerm = l.biasTerm(seen.Scale, seen.EffectivePenalty, seen.Sigma, missedBy)
	return searchable(goal, seen.RidgeEstimate, l.Risk)
}

// limitsUnlike returns the limits where the student is unlike its teacher, the test unlike the
// training, or the rows unlike Gaussian ones. Each of the three has limits only alone.
func (l *linear) limitsUnlike(s *backend.Scope, teacher theory.Linear) (ridgeLimits, error) {
	zero := l.zeroLimit(s)
	none := onlyAtZero(zero)
	switch {
	case teacher.Sigma == nil, l.Shifted() && l.HeavyTailed(), !l.seesAll() && (l.Shifted() || l.HeavyTailed()):
		return none, nil
	case l.HeavyTailed():
		return l.heavyLimits(teacher), nil
	case l.Student.Kind == projection:
		return l.projectedLimits(teacher), nil
	}
	pair, onAxes := l.pair, l.pair.Sigma.IsDiagonal()
	if l.Weights != nil { // between diagonal matrices, only the squares of its entries count
		if !onAxes || !l.test.IsDiagonal() {
			return none, nil
		}
		pair.Phi = covariance.Diagonal(floats.MulTo(make([]float64, pair.D), l.Weights, l.Weights))
	}
	if l.Shifted() {
		ofTest, ofBoth, err := pair.Under(s, l.test)
		if ofTest == nil || ofBoth == nil {
			return none, err
		}
		return l.shiftedLimits(teacher, ofTest, ofBoth), err
	}
	sigma, _ := pair.Sigma.Leading(l.Student.Count)
	phi, known := pair.Phi.Leading(l.Student.Count)
	if !onAxes || !known {
		return none, nil
	}
	seen, _, err := covariance.Pair{D: l.Student.Count, Sigma: sigma, Phi: phi}.Spectra(s)
	if seen == nil {
		return none, err
	}
	part := theory.Partial{Linear: teacher}
	part.D, part.Sigma = l.Student.Count, seen
	part.Unexplained = max(zero.Bias-part.Zero().Bias, 0)
	return searchable(l.objective(part.Linear, part.Ridge), part.RidgeEstimate, l.Risk), err
}

// zeroLimit returns the excess risk of w = 0.
func (l *linear) zeroLimit(s *backend.Scope) theory.Excess {
	if l.Weights != nil {
		return theory.Excess{Bias: risk.SquaredLengths(s, l.test, gram.Host(1, l.cell.D, l.Weights))[0]}
	}
	return theory.Excess{Bias: l.scale(s) * l.trace(s, l.test, l.pair.Phi)}
}
