package theory

import (
	"math"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// EffectiveRanks returns r(Σ) = tr Σ/‖Σ‖ and r(Σ²).
func EffectiveRanks(sp covariance.Spectrum) (plain, squared float64) {
	top := sp[0].Value
	return sp.Sum(itself) / top, sp.Sum(func(t float64) float64 { return square(t / top) })
}

// A Tail is the eigenvalues λ_{K+1}, λ_{K+2}, … of a covariance.
type Tail struct {
	K            int
	First        float64 // λ_{K+1}
	Sum, Squares float64
}

// Rank returns the effective rank r_K = Σ_{i>K} λ_i/λ_{K+1}.
func (t Tail) Rank() float64 { return t.Sum / t.First }

// Tails gives the tails of one covariance, at any dimension.
type Tails struct {
	Spectrum covariance.Spectrum // the whole of it

	d     int
	sigma covariance.Matrix
	known []Tail // ascending in K: those that start where a block of the spectrum does
}

// NewTails returns the tails of a covariance of order d that a [covariance.Spec] made.
func NewTails(sigma covariance.Matrix, d int) Tails {
	sp, tail, pending := sigma.Spectrum(d), Tail{K: d}, 0.0
	known := make([]Tail, len(sp))
	first := len(known)
	for i := len(sp) - 1; i >= 0; i-- {
		line := sp[i]
		tail.First, tail.Sum, tail.Squares = line.Value, tail.Sum+line.Count*line.Value, tail.Squares+line.Count*square(line.Value)
		// Inside a block of a quadrature rule the counts are fractions.
		pending += line.Count
		if math.Abs(pending-math.Round(pending)) < 0.01 {
			tail.K, pending, first = tail.K-int(math.Round(pending)), 0, first-1
			known[first] = tail
		}
	}
	return Tails{sp, d, sigma, known[first:]}
}

// At returns the tail after the k largest eigenvalues, for k below d.
func (t Tails) At(k int) Tail {
	start := t.known[0]
	for _, tail := range t.known {
		if tail.K <= k {
			start = tail
		}
	}
	if last := t.eigenvalue(k); last == start.First {
		skipped := float64(k - start.K)
		return Tail{k, last, start.Sum - skipped*last, start.Squares - skipped*square(last)}
	}
	for ; start.K < k; start.K++ {
		start.Sum, start.Squares, start.First = start.Sum-start.First, start.Squares-square(start.First), t.eigenvalue(start.K+1)
	}
	return start
}

// KStar returns the least k with r_k + n·λ/λ_{k+1} ≥ 2n, or d + 1 if there is none.
func (t Tails) KStar(n int, lambda float64) int {
	holds := func(sum, first float64) bool { return sum+float64(n)*lambda >= 2*float64(n)*first*(1-1e-12) }
	for _, tail := range t.known {
		if !holds(tail.Sum, tail.First) {
			continue
		}
		for ; tail.K > 0; tail.K-- {
			before := t.eigenvalue(tail.K - 1)
			tail.Sum += before
			if !holds(tail.Sum, before) {
				break
			}
		}
		return tail.K
	}
	return t.d + 1
}

func (t Tails) eigenvalue(rank int) float64 {
	value, _ := t.sigma.Eigenpair(t.d, rank)
	return value
}

// MinimaxExponent returns Δ⁴/(Δ² + r(Σ²)/n), where Δ² = ‖θ‖²/‖Σ‖ for a center of
// the given norm. The minimax risk falls exponentially in it.
func MinimaxExponent(sp covariance.Spectrum, n int, norm float64) float64 {
	_, rank := EffectiveRanks(sp)
	separation := square(norm) / sp[0].Value
	return square(separation) / (separation + rank/float64(n))
}

// Diagnostics are the quantities in Theorems 3.1 and 4.1 of Shen, Minsker and
// Ndaoud. The theorems' constants are unknown, so none of these is a bound. All
// but KStar are NaN where there is no k*.
type Diagnostics struct {
	KStar int
	// Exponent is what the risk of ridge falls exponentially in, by Theorem 3.1.
	Exponent float64
	// Alignment is θᵀΣθ/‖θ‖² over Σ_{i>k*} λ_i/n + λ. That theorem asks for it to be small.
	Alignment float64
	// By Theorem 4.1, every sample is a support vector once these are small:
	// k*·log²n/n, then n·log n·Σλ_i²/(Σλ_i)², then √(θᵀΣθ·(1 + k*)·log n)·n/Σλ_i.
	// The sums are over i > k*, at λ = 0.
	Proliferation [3]float64
}

// Diagnose returns the diagnostics for ridge at λ, to hold with probability 1 − delta.
func (m Mixture) Diagnose(lambda, delta float64) Diagnostics {
	n, nan, tails := float64(m.N), math.NaN(), NewTails(m.Sigma, m.D)
	length, spread := m.Center.Signal(one), m.Center.Signal(itself)
	result := Diagnostics{tails.KStar(m.N, lambda), nan, nan, [3]float64{nan, nan, nan}}
	if k := result.KStar; k < m.D {
		tail, head := tails.At(k), float64(k)*square(tails.eigenvalue(max(k-1, 0)))
		result.Exponent = square(length) / (spread*float64(1+k) + (head+tail.Squares-(head+square(tail.First))*math.Log(delta))/n)
		result.Alignment = spread / length / (tail.Sum/n + lambda)
	}
	if k := tails.KStar(m.N, 0); k < m.D {
		tail, log := tails.At(k), math.Log(n)
		result.Proliferation = [3]float64{
			float64(k) * square(log) / n,
			n * log * tail.Squares / square(tail.Sum),
			math.Sqrt(spread*float64(1+k)*log) * n / tail.Sum,
		}
	}
	return result
}
