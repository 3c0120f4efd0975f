package population

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// certified is the share by which the steps may move a limit.
const certified = 1e-5

// A stepper replaces a spectrum by the few steps that n samples cannot tell from it.
// The steps decide the draw: a change to them needs a new [Scheme].
type stepper struct {
	covariance.Profile
	Scheme
	n        int
	inverse  bool // the sums of Σ⁻¹ decide a risk
	shortest int  // a run of up to so many eigenvalues is drawn as it is

	truth        []point
	sumOfInverse float64
	// The effective penalties at which the sums are kept, in the metrics I and Φ. The first is that of interpolation.
	kappas, kappasOfProduct []float64
	totals                  []float64
}

func newStepper(scheme Scheme, profile covariance.Profile, n int, needs Needs) *stepper {
	const shortest = 16
	st := &stepper{Profile: profile, Scheme: scheme, n: n, inverse: needs.Inverse, shortest: shortest, truth: pointsOf(profile, 0, profile.D)}
	if st.coarse {
		st.shortest = 2 * (n + 1)
	}
	limits := st.limits(st.truth)
	st.kappas, st.kappasOfProduct = st.penaltiesOf(limits.Sigma), st.penaltiesOf(limits.Product)
	st.sumOfInverse = limits.Sigma.Sum(reciprocal)
	st.totals = st.sumsOf(st.truth)
	return st
}

// penaltiesOf returns the effective penalty of interpolation. A heavier one tells apart only the
// eigenvalues above that, so where those may be in groups it adds one for each of their decades.
func (st *stepper) penaltiesOf(spectrum covariance.Spectrum) []float64 {
	kappas := []float64{theory.EffectivePenalty(spectrum, st.n, 0)}
	if st.keepsLeading {
		return kappas
	}
	least, top := math.Inf(1), 0.0
	for _, line := range spectrum {
		if line.Value > 0 {
			least, top = min(least, line.Value), max(top, line.Value)
		}
	}
	for kappa := max(10*kappas[0], least); kappa < 10*top; kappa *= 10 {
		kappas = append(kappas, kappa)
	}
	return kappas
}

// stepsOf returns runs that cover the profile, or nil if none are certified. It divides the worst
// run until the limits agree.
func stepsOf(scheme Scheme, profile covariance.Profile, n int, needs Needs) []run {
	const mostRuns, mostJumps = 500, 16
	st := newStepper(scheme, profile, n, needs)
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
		worst, misfit := 0, 0.0
		for k, r := range runs {
			misfit += r.misfit
			if r.misfit > runs[worst].misfit {
				worst = k
			}
		}
		switch r := runs[worst]; {
		case misfit <= certified && st.certifies(runs):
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
	r := run{first: first, end: end}
	if end-first <= st.shortest {
		return r
	}
	points := pointsOf(st.Profile, first, end)
	r.groups = twoGroups(points, end-first, st.inverse)
	if len(r.groups) == 1 {
		return r
	}
	sums := st.sumsOf(points)
	r.misfit, r.cut = st.misfit(sums, r.groups), first+int(r.groups[0].count)
	switch top := slices.MaxFunc(points, st.byProminence); {
	case st.keepsLeading && st.isProminent(top) && st.coarse:
		r.misfit, r.cut = math.Inf(1), top.index
	case st.keepsLeading && st.isProminent(top):
		change := slices.IndexFunc(points, func(p point) bool { return st.isProminent(p) != st.isProminent(points[0]) })
		if change < 0 {
			return run{first: first, end: end}
		}
		r.misfit, r.cut = math.Inf(1), points[change].index
	case !st.coarse:
		st.addGroups(&r, points, sums)
	}
	margin := min(st.shortest, (end-first)/2)
	r.cut = min(max(r.cut, first+margin), end-margin)
	return r
}

// addGroups gives a run more than two groups, until it takes only a small part of the error allowed.
func (st *stepper) addGroups(r *run, points []point, sums []float64) {
	const mostGroups, small = 8, certified / 5
	rule := newGaussRule(points)
	for size := 3; size <= mostGroups && r.misfit > small; size++ {
		groups := rule.groups(size)
		if groups == nil {
			break
		}
		if misfit := st.misfit(sums, groups); misfit < r.misfit {
			r.groups, r.misfit = groups, misfit
		}
	}
	// If the worst sum is that of 1/t², and a few least eigenvalues make it up, the cut goes near those.
	few := math.Sqrt(float64(r.end - r.first))
	least := slices.MinFunc(points, func(a, b point) int { return cmp.Compare(a.t, b.t) })
	if r.misfit == st.misfit(sums[:1], r.groups) && few > sums[0]*least.t*least.t {
		r.cut = least.index + int(few)
		if r.cut >= r.end {
			r.cut = least.index - int(few)
		}
	}
}

func (st *stepper) isProminent(p point) bool { return st.prominence(p) > 1 }

// prominence is above 1 for an eigenvalue that matters by itself: the samples learn it,
// or it is a large part of the sum of Σ⁻¹. At most 2n of each kind do.
func (st *stepper) prominence(p point) float64 {
	prominence := max(theory.Share(p.t, st.kappas[0]), theory.Share(p.tau, st.kappasOfProduct[0])) * 2
	if st.inverse {
		prominence = max(prominence, float64(st.n)/p.t/st.sumOfInverse)
	}
	return prominence
}

func (st *stepper) byProminence(a, b point) int {
	return cmp.Compare(st.prominence(a), st.prominence(b))
}

// sumsOf returns the sums over some eigenvalues that the limits are made of.
func (st *stepper) sumsOf(points []point) (sums []float64) {
	var terms []float64
	for _, p := range points {
		terms = st.appendTerms(terms[:0], p)
		if sums == nil {
			sums = make([]float64, len(terms))
		}
		floats.AddScaled(sums, p.count, terms)
	}
	return sums
}

// appendTerms appends those of one eigenvalue. The first is 1/t².
func (st *stepper) appendTerms(terms []float64, p point) []float64 {
	var inverse, ofNorm, phi float64 // the last two are for norms alone
	if st.inverse || st.KeepsNorms() {
		inverse = reciprocal(p.t)
	}
	if st.KeepsNorms() {
		ofNorm, phi = inverse, p.phi()
	}
	terms = append(terms, inverse*inverse, inverse, phi)
	for _, kappa := range st.kappas {
		a := theory.Share(p.t, kappa)
		terms = append(terms, a, a*a, p.tau*(1-a)*(1-a), phi*a*a)
	}
	for _, kappa := range st.kappasOfProduct {
		b := theory.Share(p.tau, kappa)
		terms = append(terms, b, b*b, p.tau*(1-b)*(1-b), phi*b*b)
		terms = append(terms, ofNorm*b*(1-b), ofNorm*(1-b)*(1-b))
	}
	return terms
}

func reciprocal(t float64) float64 {
	if t == 0 {
		return 0
	}
	return 1 / t
}

// misfit returns the largest share of a total that groups change, in place of points with these
// sums. They may be only the first few.
func (st *stepper) misfit(want []float64, groups []point) (misfit float64) {
	for _, g := range groups {
		if !(g.t > 0 && g.tau >= 0) {
			return math.Inf(1)
		}
	}
	got := st.sumsOf(groups)
	for k, total := range st.totals[:len(want)] {
		change := math.Abs(got[k] - want[k])
		if k == 0 {
			change *= st.weightOfSquares()
		}
		if change != 0 {
			misfit = max(misfit, change/total)
		}
	}
	return misfit
}

// weightOfSquares says how much an error counts in the sum of 1/t².
func (st *stepper) weightOfSquares() float64 {
	switch {
	case !st.inverse: // it is a part of the variance of a norm
		return 1e-4
	case !st.KeepsNorms(): // it gives the variance of a risk
		return 1e-3
	}
	return 1 // it gives the norm of Σ⁻¹·θ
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
func (st *stepper) certifies(runs []run) bool {
	var points []point
	for _, r := range runs {
		points = append(points, r.groups...)
		if r.groups == nil {
			points = append(points, pointsOf(st.Profile, r.first, r.end)...)
		}
	}
	stepped, truth := st.limits(points), st.limits(st.truth)
	near := func(a, b float64) bool { return a == b || math.Abs(a-b) <= certified*b }
	agree := func(a, b theory.Excess) bool { return near(a.Bias, b.Bias) && near(a.Variance, b.Variance) }
	for _, times := range []float64{0, 1, 100} {
		ridge, bayes := times*st.kappas[0], times*st.kappasOfProduct[0]
		if !agree(stepped.Ridge(ridge), truth.Ridge(ridge)) || !agree(stepped.Bayes(bayes), truth.Bayes(bayes)) {
			return false
		}
	}
	return true
}
