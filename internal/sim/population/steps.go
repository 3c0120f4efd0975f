package population

import (
	"cmp"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// certified is the share by which the steps may move a limit.
const certified = 1e-5

// A stepper replaces a spectrum by the few steps that n samples cannot tell from it.
// The steps decide the draw: a change to them must raise backend.GeneratorVersion.
type stepper struct {
	covariance.Profile
	n       int
	inverse bool

	truth                 []point
	kappa, kappaOfProduct float64 // the effective penalties of interpolation
	totals                sums
}

// sums are those over the eigenvalues that the limits are made of.
type sums [8]float64

// The last two of the sums.
const ofInverse, ofInverseSquare = 6, 7

// stepsOf returns runs that cover the profile, or nil if none are certified that
// draw at most half its columns. It divides the worst run until the limits agree.
func stepsOf(profile covariance.Profile, n int, needs Needs) []run {
	const mostRuns, mostJumps = 500, 16
	st := stepper{Profile: profile, n: n, inverse: needs.Inverse, truth: pointsOf(profile, 0, profile.D)}
	limits := st.limits(st.truth)
	st.kappa, st.kappaOfProduct = theory.EffectivePenalty(limits.Sigma, n, 0), theory.EffectivePenalty(limits.Product, n, 0)
	st.totals = st.sumsOf(st.truth)

	edges := []int{0, profile.D}
	if len(profile.Edges) <= mostJumps {
		edges = slices.Clone(profile.Edges)
	}
	for _, rank := range needs.Ranks {
		edges = append(edges, profile.Index(rank), profile.Index(rank)+1)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	var runs []run
	for k, first := range edges[:len(edges)-1] {
		runs = append(runs, st.newRun(first, edges[k+1]))
	}
	for len(runs) < mostRuns {
		worst, misfit, columns := 0, 0.0, 0
		for k, r := range runs {
			misfit, columns = misfit+r.misfit, columns+r.columns(n)
			if r.misfit > runs[worst].misfit {
				worst = k
			}
		}
		switch r := runs[worst]; {
		case columns > profile.D/2:
			return nil
		case misfit <= certified && st.certifies(runs, limits):
			return runs
		case r.misfit == 0:
			return nil
		default:
			runs = slices.Replace(runs, worst, worst+1, st.newRun(r.first, r.cut), st.newRun(r.cut, r.end))
		}
	}
	return nil
}

func (st *stepper) newRun(first, end int) run {
	r, shortest := run{first: first, end: end}, 2*(st.n+1) // below which groups save nothing
	if end-first <= shortest {
		return r
	}
	points := pointsOf(st.Profile, first, end)
	r.groups = twoGroups(points, end-first, st.inverse)
	if len(r.groups) == 1 {
		return r
	}
	r.misfit, r.cut = st.misfit(points, r.groups), first+int(r.groups[0].count)
	if top := slices.MaxFunc(points, st.byProminence); st.prominence(top) > 1 {
		r.misfit, r.cut = math.Inf(1), top.index
	}
	margin := min(shortest, (end-first)/2)
	r.cut = min(max(r.cut, first+margin), end-margin)
	return r
}

// prominence is above 1 for an eigenvalue that matters by itself: the samples learn it,
// or it is a large part of the sum of Σ⁻¹. At most 2n of each kind do.
func (st *stepper) prominence(p point) float64 {
	prominence := max(theory.Share(p.t, st.kappa), theory.Share(p.tau, st.kappaOfProduct)) * 2
	if st.inverse {
		prominence = max(prominence, float64(st.n)/p.t/st.totals[ofInverse])
	}
	return prominence
}

func (st *stepper) byProminence(a, b point) int {
	return cmp.Compare(st.prominence(a), st.prominence(b))
}

func (st *stepper) sumsOf(points []point) (total sums) {
	for _, p := range points {
		a, b := theory.Share(p.t, st.kappa), theory.Share(p.tau, st.kappaOfProduct)
		terms := sums{a, a * a, p.tau * (1 - a) * (1 - a), b, b * b, p.tau * (1 - b) * (1 - b)}
		if st.inverse {
			terms[ofInverse], terms[ofInverseSquare] = 1/p.t, 1/(p.t*p.t)
		}
		for k, term := range terms {
			total[k] += p.count * term
		}
	}
	return total
}

// misfit returns the largest share of a sum that groups change, in place of some points.
// A penalty only lessens that, since no eigenvalue in a group is above κ.
func (st *stepper) misfit(points, groups []point) (misfit float64) {
	const ofSpread = 1e-3 // Σ 1/t² gives no limit, but only the variance of a risk
	for _, g := range groups {
		if !(g.t > 0 && g.tau >= 0) {
			return math.Inf(1)
		}
	}
	want, got := st.sumsOf(points), st.sumsOf(groups)
	for k, total := range st.totals {
		change := math.Abs(got[k] - want[k])
		if k == ofInverseSquare {
			change *= ofSpread
		}
		if change > 0 {
			misfit = max(misfit, change/total)
		}
	}
	return misfit
}

func (st *stepper) limits(points []point) theory.Linear {
	limits := theory.Linear{N: st.n, D: st.D, Scale: 1, Noise: 1}
	for _, p := range points {
		limits.Sigma = append(limits.Sigma, covariance.Line{Value: p.t, Count: p.count, Signal: p.count * p.phi()})
		limits.Product = append(limits.Product, covariance.Line{Value: p.tau, Count: p.count, Signal: p.count})
	}
	return limits
}

// certifies reports whether the runs have the true bias and variance in the limit, in
// the metrics I and Φ, from interpolation to heavy penalties.
func (st *stepper) certifies(runs []run, truth theory.Linear) bool {
	var points []point
	for _, r := range runs {
		points = append(points, r.groups...)
		if r.groups == nil {
			points = append(points, pointsOf(st.Profile, r.first, r.end)...)
		}
	}
	stepped := st.limits(points)
	near := func(a, b float64) bool { return a == b || math.Abs(a-b) <= certified*b }
	agree := func(a, b theory.Excess) bool { return near(a.Bias, b.Bias) && near(a.Variance, b.Variance) }
	for _, times := range []float64{0, 1, 100} {
		ridge, bayes := times*st.kappa, times*st.kappaOfProduct
		if !agree(stepped.Ridge(ridge), truth.Ridge(ridge)) || !agree(stepped.Bayes(bayes), truth.Bayes(bayes)) {
			return false
		}
	}
	return true
}
