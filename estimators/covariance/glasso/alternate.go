package glasso

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
)

// errSlow reports that hubs and leaves must be solved together.
var errSlow = fmt.Errorf("%w by alternation", ErrNoConvergence)

// alternation solves for the hubs and for the leaves in turn, on the backend.
//
// Given the hubs' part of W, each leaf is a lasso on the hubs, as in [descent]. With the
// coefficients in the columns of B and the inverse pivots in the diagonal D,
//
//	Θ = [W⁻¹ + B·D·Bᵀ, −B·D; −D·Bᵀ, D].
//
// Given B, the hubs are a dual problem whose gradient has that extra term. Its steps take
// h³ flops, and where the hubs explain little of the leaves a few rounds settle both.
type alternation struct {
	*component
	hubs          *dual
	order         []int          // the member at each position
	covariance    backend.Matrix // by position
	links, leaves backend.Matrix // its parts between hubs and leaves, and among the leaves

	w, beta  backend.Matrix // W among the hubs, and B
	weights  backend.Matrix // the diagonal of D, as a row
	length   float64        // of a step in B
	before   float64        // the breach of the leaves before the last round
	measured bool           // since the last round, which overwrites the hubs' gradient
}

const (
	firstGoal   = 0.1 // for the hubs, before any leaf
	fallOfRound = 30  // about as far as one side can be solved before the other moves it again
)

// alternate takes S in the given order, of which so many are hubs. It fails with ErrNoConvergence
// or errFalseLeaves where the method does not suit S.
func (c *component) alternate(covariance backend.Matrix, order []int, hubs int) (solution, error) {
	s, m := c.s.Temp(), len(order)
	defer s.Release()
	a := &alternation{
		component: c, order: order, covariance: covariance,
		links: covariance.Slice(0, hubs, hubs, m), leaves: covariance.Slice(hubs, m, hubs, m),
		w: s.New(hubs, hubs), beta: s.Zeros(hubs, m-hubs), weights: s.New(1, m-hubs), length: 1, before: math.Inf(1),
	}
	a.hubs = newDual(c, s, s.Clone(covariance.Slice(0, hubs, 0, hubs)), order[:hubs], hubs)
	a.hubs.pull = s.Zeros(hubs, hubs)
	if err := a.hubs.start(); err != nil {
		return solution{}, err
	}
	if _, err := a.solveHubs(firstGoal); err != nil {
		return solution{}, err
	}
	breach, err := c.converge(a, dualGain)
	if err != nil {
		return solution{}, err
	}
	return solution{a.theta(), breach}, s.Err()
}

// solveHubs steps until the residual of the hubs is under a goal, and returns it.
func (a *alternation) solveHubs(goal float64) (float64, error) {
	var trend trend
	for {
		residual, err := a.hubs.step(goal)
		if err != nil || residual < goal {
			return residual, err
		}
		if trend.stalls(residual) {
			return 0, errSlow
		}
	}
}

// step is one round. It solves for the leaves and then for the hubs, each as closely as the other warrants.
func (a *alternation) step(goal float64) (float64, error) {
	if a.measured {
		a.measured = false
		if _, err := a.hubs.try(func(p *panel) backend.Matrix { return p.u }); err != nil {
			return 0, err
		}
	}
	s := a.s.Temp()
	defer s.Release()
	a.hubs.covarianceTo(a.w)
	gap := s.Clone(a.links) // S − W·B
	if first := math.IsInf(a.before, 1); !first {
		s.Gemm(-1, a.w, a.beta, 1, gap)
	}
	breach, err := a.solveLeaves(gap, 0.8*dualGain*goal)
	if err != nil {
		return 0, err
	}
	if err := a.pullHubs(gap); err != nil {
		return 0, err
	}
	residual, err := a.solveHubs(max(goal, breach/fallOfRound))
	return max(residual, breach/dualGain), err
}

// solveLeaves takes proximal gradient steps of Barzilai and Borwein's length, and returns the breach of the leaves.
func (a *alternation) solveLeaves(gap backend.Matrix, goal float64) (float64, error) {
	const maxSteps = 12
	breach := a.leafBreach(gap)
	if breach > max(goal, a.before/2) {
		return 0, errSlow
	}
	a.before, goal = breach, max(goal, breach/fallOfRound)
	for range maxSteps {
		if breach < goal {
			return breach, nil
		}
		if err := cmp.Or(a.s.Err(), a.spend(4*float64(gap.Rows)*float64(gap.Rows)*float64(gap.Cols))); err != nil {
			return 0, err
		}
		a.stepLeaves(gap)
		breach = a.leafBreach(gap)
	}
	return 0, errSlow
}

// pullHubs sets D, and passes B·D·Bᵀ to the hubs. It overwrites W and the gap.
func (a *alternation) pullHubs(gap backend.Matrix) error {
	s := a.s.Temp()
	defer s.Release()
	explained := s.Sub(s.Columns(backend.Dot, a.beta, a.links), s.Columns(backend.Dot, a.beta, gap))
	pivots := s.Sub(a.leaves.Diagonal().T(), explained)
	if !(floats.Min(s.Values(pivots)) > 0) {
		return cmp.Or(s.Err(), errSlow)
	}
	s.Copy(a.weights, s.Reciprocal(pivots))
	s.Map(backend.Product, 1, a.beta, 0, a.weights.Broadcast(gap.Rows, gap.Cols), gap)
	s.Syrk(1, gap, a.beta, 0, a.w)
	s.Mirror(a.w)
	a.hubs.setPull(a.w)
	return s.Err()
}

// stepLeaves moves B, each hub in proportion to the inverse of its variance, and updates the gap.
func (a *alternation) stepLeaves(gap backend.Matrix) {
	s := a.s.Temp()
	defer s.Release()
	variances := s.Clone(a.w.Diagonal()).Broadcast(gap.Rows, gap.Cols)
	move := s.Combine(backend.Product, 1/a.length, a.beta, 0, variances)
	s.AddScaled(move, 1, gap)
	image := s.Combine(backend.Clamp, -1, move, 1, s.Full(1, 1, a.Alpha))
	s.AddScaled(move, -1, image)
	s.Map(backend.Quotient, a.length, move, 0, variances, move)
	s.AddScaled(move, -1, a.beta)
	s.AddScaled(a.beta, 1, move) // exactly 0 where it was cut off
	s.Gemm(1, a.w, move, 0, image)
	s.AddScaled(gap, -1, image)
	curvature := s.Dot(move, image)
	s.Map(backend.Product, 1, move, 0, variances, image)
	a.length = s.Dot(move, image) / curvature
}

// leafBreach returns the largest departure of S − W·B from α times the subgradient of |B|, over α.
func (a *alternation) leafBreach(gap backend.Matrix) float64 {
	s := a.s.Temp()
	defer s.Release()
	excess := s.New(gap.Rows, gap.Cols)
	subtractAllowed(s, gap, a.beta, s.Full(1, 1, a.Alpha).Broadcast(gap.Rows, gap.Cols), excess)
	return s.AbsMax(excess) / a.Alpha
}

// measure inverts Θ by blocks: the hubs' part is a W, the links are W·B, and the leaves' part is D⁻¹ + Bᵀ·W·B.
func (a *alternation) measure() (float64, error) {
	a.measured = true
	breach, err := a.hubs.measure()
	if err != nil || !(breach < a.Tol) {
		return breach, err
	}
	s := a.s.Temp()
	defer s.Release()
	a.hubs.byScales(s.DivideBy, a.hubs.work)
	links := s.Mul(a.hubs.work, a.beta)
	if breach = max(breach, a.leafBreach(s.Sub(a.links, links))); !(breach < a.Tol) {
		return breach, s.Err()
	}
	gap := s.Clone(a.leaves)
	s.Syrk(1, a.beta.T(), links.T(), -1, gap)
	s.ClearUpper(gap)
	breach = max(breach, s.AbsMax(s.Add(gap.Diagonal(), s.Reciprocal(a.weights).T()))/a.Alpha)
	s.Fill(gap.Diagonal(), 0)
	between := s.AbsMax(gap)/a.Alpha - 1
	if !(between < a.Tol) {
		return between, cmp.Or(s.Err(), errFalseLeaves)
	}
	return max(breach, between), s.Err()
}

// theta returns the Θ last measured, in the members' own order. It overwrites S.
func (a *alternation) theta() []sparse {
	s, h, m := a.s, a.w.Rows, len(a.order)
	theta := a.covariance
	s.Fill(theta, 0)
	a.hubs.thetaTo(theta.Slice(0, h, 0, h))
	s.Map(backend.Product, -1, a.beta, 0, a.weights.Broadcast(h, m-h), theta.Slice(h, m, 0, h).T())
	s.Copy(theta.Diagonal().RowRange(h, m), a.weights.T())
	return compress(s, theta, a.order)
}
