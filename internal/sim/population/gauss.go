package population

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A gaussRule stands for many positive values x by a few groups of equal ones. With m groups it
// keeps the sums of x⁻¹, 1, x, …, x^(2m−2), but for the rounding of the groups' sizes. So the error
// in the sum of a smooth function falls geometrically with m.
//
// The x are the more varied of t and τ. The other gets the values that keep its sums with those powers.
type gaussRule struct {
	counts, values, others []float64 // of the points
	byProduct              bool      // the values are the τ
	mean, spread           float64
}

func newGaussRule(points []point) gaussRule {
	r := gaussRule{counts: lists.Map(points, countOf), values: lists.Map(points, ofSigma), others: lists.Map(points, ofProduct)}
	m := momentsOf(points, ofSigma)
	if ofTau := momentsOf(points, ofProduct); ofTau.deviation > m.deviation {
		r.values, r.others, r.byProduct, m = r.others, r.values, true, ofTau
	}
	r.mean, r.spread = m.mean, m.mean*m.deviation
	return r
}

// groups returns so many groups in place of the points, or nil if one would be empty.
func (r gaussRule) groups(size int) (groups []point) {
	counts, values := r.nodes(size)
	if counts == nil {
		return nil
	}
	others := values
	if !slices.Equal(r.others, r.values) {
		others = r.project(counts, values)
	}
	if r.byProduct {
		values, others = others, values
	}
	for k, count := range counts {
		groups = append(groups, point{count: count, t: values[k], tau: others[k]})
	}
	return groups
}

// powers returns the sums of uᵏ/x over some values x, each times its weight, for k below a count.
// Here u is x standardised.
func (r gaussRule) powers(weights, values []float64, count int) []float64 {
	sums := make([]float64, count)
	for p, x := range values {
		term, u := weights[p]/x, (x-r.mean)/r.spread
		for k := range sums {
			sums[k] += term
			term *= u
		}
	}
	return sums
}

// nodes returns the whole sizes and the values of the groups.
func (r gaussRule) nodes(size int) (counts, values []float64) {
	var eigen mat.EigenSym
	jacobi := r.jacobi(size)
	if math.IsNaN(mat.Sum(jacobi)) || !eigen.Factorize(jacobi, true) {
		return nil, nil
	}
	mass := r.powers(r.counts, r.values, 1)[0]
	for k, u := range eigen.RawValues() {
		x, component := r.mean+r.spread*u, eigen.RawQ().At(0, k)
		values = append(values, x)
		counts = append(counts, math.Round(mass*component*component*x))
	}
	counts[floats.MaxIdx(counts)] += math.Round(floats.Sum(r.counts)) - floats.Sum(counts)
	if !(floats.Min(counts) >= 1) {
		return nil, nil
	}
	r.adjust(counts, values)
	return counts, values
}

// jacobi returns the matrix of Lanczos's process on u, under the weights count/x. Its eigenvalues
// are the nodes of the rule (Golub and Welsch).
func (r gaussRule) jacobi(size int) *mat.SymDense {
	jacobi := mat.NewSymDense(size, nil)
	previous, current, beta := make([]float64, len(r.values)), make([]float64, len(r.values)), 0.0
	for p, x := range r.values {
		current[p] = math.Sqrt(r.counts[p] / x)
	}
	floats.Scale(1/floats.Norm(current, 2), current)
	for k := range size {
		next := previous
		for p, x := range r.values {
			next[p] = current[p]*(x-r.mean)/r.spread - beta*previous[p]
		}
		alpha := floats.Dot(next, current)
		jacobi.SetSym(k, k, alpha)
		if k > 0 {
			jacobi.SetSym(k-1, k, beta)
		}
		floats.AddScaled(next, -alpha, current)
		beta = floats.Norm(next, 2)
		floats.Scale(1/beta, next)
		previous, current = current, next
	}
	return jacobi
}

// adjust moves the values by Newton's method, until groups of whole sizes keep one sum for each.
// The caller measures the result, and so sees a failure.
func (r gaussRule) adjust(counts, values []float64) {
	const iterations = 5
	size := len(values)
	wanted := r.powers(r.counts, r.values, size+1)
	for range iterations {
		slopes, missed := mat.NewDense(size, size, nil), slices.Clone(wanted)
		for g, x := range values {
			terms := r.powers(counts[g:], values[g:g+1], size+1)
			floats.Sub(missed, terms)
			for k := 1; k <= size; k++ {
				slopes.Set(k-1, g, float64(k)*terms[k-1]/r.spread-terms[k]/x)
			}
		}
		floats.Add(values, solved(slopes, missed[1:])) // with these the first sum follows from the count
	}
}

// project returns the other coordinate of the groups.
func (r gaussRule) project(counts, values []float64) []float64 {
	size := len(values)
	terms := mat.NewDense(size, size, nil)
	for g := range values {
		terms.SetCol(g, r.powers(counts[g:], values[g:g+1], size))
	}
	weights := floats.MulTo(make([]float64, len(r.counts)), r.counts, r.others)
	return solved(terms, r.powers(weights, r.values, size))
}

// solved returns a⁻¹·b, or zeros if a is singular.
func solved(a *mat.Dense, b []float64) []float64 {
	x := make([]float64, len(b))
	_ = mat.NewVecDense(len(x), x).SolveVec(a, mat.NewVecDense(len(b), b)) // the error also warns of a mere bad condition
	return x
}
