package population

import (
	"sync"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// The samplers, as users know them.
const (
	Direct = "direct"
	Gram   = "gram"
	Steps  = "steps"
)

// A Scheme is one way in which a sampler draws. Stored trials depend on its Key,
// so a change to its draws needs a new scheme.
type Scheme struct {
	Name string // [Direct], [Gram] or [Steps]
	Key  string

	// coarse marks a scheme that has triangles only for groups of more than n + 1 columns, and
	// two groups for each run of steps. It pays where d is far above n.
	coarse bool
	// keepsLeading marks steps that leave the eigenvalues that the samples learn as they are.
	keepsLeading bool
}

// Schemes lists them, the preferred first.
var Schemes = []Scheme{
	{Name: Gram, Key: Gram, coarse: true},
	{Name: Gram, Key: "gram-2"},
	{Name: Steps, Key: Steps, coarse: true, keepsLeading: true},
	{Name: Steps, Key: "steps-2"},
	{Name: Steps, Key: "steps-2-leading", keepsLeading: true},
	{Name: Direct, Key: Direct},
}

// SamplerKey returns the key of the scheme.
func (sc Scheme) SamplerKey() string { return sc.Key }

// KeepsNorms reports whether weights in any metric have their true length. Coarse steps
// do not keep the sums of Σ⁻¹ and Φ² that this takes.
func (sc Scheme) KeepsNorms() bool { return sc.Name != Steps || !sc.coarse }

// Needs are what a sampler must keep of the data, beyond the risks of penalised fits that are
// invariant under rotation.
type Needs struct {
	X       bool  // the rows themselves
	Exact   bool  // every eigenvalue
	Leading bool  // the eigenvalues that the samples learn
	Ranks   []int // of further eigenvalues of Σ that must stay as they are
	Inverse bool  // the sums of Σ⁻¹ and Σ⁻²
	Norms   bool  // see [Scheme.KeepsNorms]; a wish, which gives way if it is dear

	Test covariance.Matrix // the covariance of the test rows
	Seen int               // a student sees only so many first coordinates, if that is not 0

	Scheme string // the key of the scheme to take if it serves, whatever its cost and its norms
}

// NewSampler returns the cheapest sampler of n rows that meets the needs.
func (rows Rows) NewSampler(n int, pair covariance.Pair, needs Needs) Sampler {
	sm := rows.choose(n, pair, needs)
	sm.lacksNorms = needs.Norms && !sm.KeepsNorms()
	sm.LargeColumns = sync.OnceValue(sm.findLargeColumns)
	return sm
}

func (rows Rows) choose(n int, pair covariance.Pair, needs Needs) Sampler {
	for _, scheme := range Schemes {
		if scheme.Key != needs.Scheme {
			continue
		}
		if sm, serves := rows.sampler(scheme, n, pair, needs); serves {
			return sm
		}
	}
	best := rows.cheapest(n, pair, needs)
	// A steep spectrum at a large d takes a hundred fine groups for its norms, and a few coarse ones for its risks.
	const smallGamma, mostForNorms = 32, 4
	if needs.Norms && pair.D > smallGamma*n {
		needs.Norms = false
		if without := rows.cheapest(n, pair, needs); best.flops() > mostForNorms*without.flops() {
			return without
		}
	}
	return best
}

// LacksNorms reports whether it fails to keep the norms that were asked for.
func (sm Sampler) LacksNorms() bool { return sm.lacksNorms }

func (rows Rows) cheapest(n int, pair covariance.Pair, needs Needs) Sampler {
	best, _ := rows.sampler(Scheme{Name: Direct, Key: Direct}, n, pair, needs)
	for _, scheme := range Schemes {
		keepsTooLittle := needs.Norms && !scheme.KeepsNorms()
		keepsTooMuch := scheme.keepsLeading && !scheme.coarse && !needs.Leading
		hasExact := best.Name == Gram && scheme.Name == Steps
		if keepsTooLittle || keepsTooMuch || hasExact {
			continue
		}
		if sm, serves := rows.sampler(scheme, n, pair, needs); serves && sm.flops() < best.flops() {
			best = sm
		}
	}
	return best
}

// sampler returns that of a scheme, and whether it meets the needs.
func (rows Rows) sampler(scheme Scheme, n int, pair covariance.Pair, needs Needs) (sm Sampler, serves bool) {
	sm = Sampler{Scheme: scheme, N: n, Distribution: designs[rows.Design]}
	mayRotate := !needs.X && sm.Distribution == backend.Gaussian && pair.D > n
	mayAverage := !needs.Exact && !rows.Shifted() && needs.Seen == 0 // steps are certified for neither of the last two
	switch {
	case scheme.Name == Direct:
		sm.keepAll(pair, needs)
	case scheme.Name == Gram && mayRotate:
		sm.addGroups(pair, needs)
	case scheme.Name == Steps && mayRotate && mayAverage && (scheme.keepsLeading || !needs.Leading):
		sm.addSteps(pair, needs)
	}
	return sm, sm.D > 0
}

// flops estimates the work of a draw and of its usual Gram matrices. It knows nothing of
// the machine or the estimators, so that those do not decide the draw.
func (sm Sampler) flops() float64 {
	const (
		perEntry = 60
		perChi   = 6e3
		perGroup = 2e5 // for the calls on its small matrices

		steepProducts = 10
	)
	grams := 3 // of Σ⁻¹, I and Σ
	if sm.Sigma == covariance.Identity && sm.Phi == covariance.Identity {
		grams = 1
	}
	flops := gram.RunFlops(sm.N, sm.D, sm.Runs, grams) + perEntry*float64(sm.N)*float64(sm.D)
	if sm.Steep() { // its risks take further products of X with n rows
		flops += steepProducts * gram.RunFlops(sm.N, sm.D, nil, 1)
	}
	for _, g := range sm.groups {
		flops += perGroup
		if sm.hasTriangle(g) {
			flops += perChi * float64(g.columns)
		}
	}
	return flops
}
