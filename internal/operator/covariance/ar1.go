package covariance

import (
	"math"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

const epsilon = 0x1p-52

// ar1 is the matrix of ρ^|i−j|. It is L·Lᵀ, where L runs the recurrence
// x_j = ρ·x_{j−1} + √(1 − ρ²)·z_j from x_0 = z_0, and L⁻¹ is bidiagonal.
type ar1 struct {
	d   int
	rho float64
}

func (a ar1) singular() bool { return false }
func (a ar1) order() int     { return a.d }
func (a ar1) jumps() []int   { return nil }

func (a ar1) cost(n, d int, power float64) backend.Cost {
	reach := float64(min(a.reach(power), d))
	passes := math.Abs(power)
	if power != math.Round(power) {
		passes = reach
	}
	const flopsPerPass, windows = 200, 12 // of a block and its two halos, a few at once
	return backend.Cost{Flops: flopsPerPass * passes * float64(n) * float64(d), Memory: backend.Bytes(windows * float64(n) * reach)}
}

// reach returns how far from the diagonal a power has entries that matter.
func (a ar1) reach(power float64) int {
	if power < 0 && power == math.Round(power) {
		return int(-power)
	}
	decay := math.Log(epsilon*(1-math.Abs(a.rho))) / math.Log(math.Abs(a.rho))
	return int(min(math.Ceil(decay)*math.Ceil(math.Abs(power)), 1<<40))
}

func (a ar1) times(s *backend.Scope, x gram.Source, power float64) gram.Source {
	if power != math.Round(power) {
		if a.reach(power) >= a.d {
			return a.throughEigenvectors(s, x, power)
		}
		return a.fractional(s, x, power)
	}
	return gram.Banded(s, x, a.reach(power), func(t *backend.Scope, window backend.Matrix, first int) backend.Matrix {
		for range int(math.Abs(power)) {
			window = a.apply(t, window, first, power < 0)
		}
		return window
	})
}

func (a ar1) root(s *backend.Scope, x gram.Source, power float64, transposed bool) gram.Source {
	if math.Abs(power) != 1 {
		return a.times(s, x, power/2)
	}
	return gram.Banded(s, x, a.reach(power), func(t *backend.Scope, window backend.Matrix, first int) backend.Matrix {
		return a.factor(t, window, first, power < 0, transposed)
	})
}

// apply returns window times the matrix or its inverse.
func (a ar1) apply(s *backend.Scope, window backend.Matrix, first int, inverse bool) backend.Matrix {
	return a.factor(s, a.factor(s, window, first, inverse, false), first, inverse, true)
}

// factor returns window·R or window·Rᵀ, where R is L, or L⁻ᵀ for the inverse.
func (a ar1) factor(s *backend.Scope, window backend.Matrix, first int, inverse, transposed bool) backend.Matrix {
	out, innovation := s.New(window.Rows, window.Cols), math.Sqrt((1-a.rho)*(1+a.rho))
	start, end := max(1-first, 0), out.Cols // of the innovations, which are all but x_0
	innovations := out.ColRange(start, end)
	copyScaled := func(by float64) {
		s.Copy(out.ColRange(0, start), window.ColRange(0, start))
		s.CopyScaled(innovations, by, window.ColRange(start, end))
	}
	switch {
	case !inverse && !transposed:
		s.CopyScaled(out, innovation, window)
		s.Scan(a.rho, out.Reversed())
		s.Scale(out.ColRange(0, start), 1/innovation)
	case !inverse:
		copyScaled(innovation)
		s.Scan(a.rho, out)
	case !transposed:
		s.Copy(out.Col(0), window.Col(0))
		s.Map(backend.Linear, 1, window.ColRange(1, end), -a.rho, window.ColRange(0, end-1), out.ColRange(1, end))
		s.Scale(innovations, 1/innovation)
	default:
		copyScaled(1 / innovation)
		s.AddScaled(out.ColRange(0, end-1), -a.rho/innovation, window.ColRange(1, end))
	}
	return out
}

// throughEigenvectors returns x·A^power where no entry of that power is negligible.
// As |ρ| nears 1 a series takes ever more terms and loses digits, and this does not.
func (a ar1) throughEigenvectors(s *backend.Scope, x gram.Source, power float64) gram.Source {
	const atOnce = 64
	return gram.Banded(s, x, a.d, func(t *backend.Scope, whole backend.Matrix, _ int) backend.Matrix {
		product, u := t.Zeros(whole.Rows, a.d), t.Temp()
		for first := 0; first < a.d && t.Err() == nil; first += atOnce {
			vectors := gram.Collect(u, a.eigenvectors(first, min(first+atOnce, a.d)))
			values := make([]float64, vectors.Rows)
			for k := range values {
				values[k] = math.Pow(a.eigenvalue(first+k), power)
			}
			u.Gemm(1, u.Hadamard(u.Mul(whole, vectors.T()), u.FromVector(values).T()), vectors, 1, product)
			u.Release()
		}
		return product
	})
}

// fractional returns x·A^power, as a Chebyshev series in the tridiagonal A⁻¹,
// summed by Clenshaw's recurrence.
func (a ar1) fractional(s *backend.Scope, x gram.Source, power float64) gram.Source {
	high := (1 + math.Abs(a.rho)) / (1 - math.Abs(a.rho)) // A⁻¹ has its spectrum in [1/high, high]
	center, radius := (high+1/high)/2, (high-1/high)/2
	degree := max(a.reach(power), 2)
	samples := make([]float64, degree+1)
	for k := range samples {
		halfAngle := math.Pi / 2 * float64(k) / float64(degree) // center + radius·cos would cancel at the low end
		samples[k] = math.Pow(1/high+2*radius*math.Pow(math.Cos(halfAngle), 2), -power) / float64(degree)
	}
	series := fourier.NewDCT(degree+1).Transform(nil, samples)
	series[degree] /= 2
	return gram.Banded(s, x, degree, func(t *backend.Scope, window backend.Matrix, first int) backend.Matrix {
		next, last := t.Zeros(window.Rows, window.Cols), t.Zeros(window.Rows, window.Cols)
		u := t.Temp()
		for k := degree; k >= 0 && t.Err() == nil; k-- {
			half := 1.0
			if k == 0 {
				half = 0.5
			}
			u.Map(backend.Linear, -1, last, half*series[k], window, last)
			u.AddScaled(last, 2*half/radius, a.apply(u, next, first, true))
			u.AddScaled(last, -2*half*center/radius, next)
			u.Release()
			next, last = last, next
		}
		return next
	})
}

// frequency returns the θ and the phase ψ of an eigenvector sin(j·θ + ψ), j = 1…d,
// at |ρ|. They solve (d + 1)·θ + 2ψ = (rank + 1)·π, which is concave in θ, so
// Newton's method climbs to the root.
func (a ar1) frequency(rank int) (theta, phase float64) {
	rho, order := math.Abs(a.rho), float64(a.d+1)
	theta = float64(rank) * math.Pi / order
	for {
		sin, cos := math.Sincos(theta / 2)
		versine := 2 * sin * sin
		phase = math.Atan(2 * rho * sin * cos / (1 - rho + rho*versine))
		slope := order + 2*rho*(1-rho-versine)/((1-rho)*(1-rho)+2*rho*versine)
		step := (float64(rank+1)*math.Pi - order*theta - 2*phase) / slope
		if step <= epsilon*theta {
			return theta, phase
		}
		theta += step
	}
}

func (a ar1) eigenvalue(rank int) float64 {
	theta, _ := a.frequency(rank)
	rho, sin := math.Abs(a.rho), math.Sin(theta/2)
	return (1 - rho) * (1 + rho) / ((1-rho)*(1-rho) + 4*rho*sin*sin)
}

func (a ar1) eigenvector(rank int) gram.Source { return a.eigenvectors(rank, rank+1) }

func (a ar1) eigenvectors(first, end int) gram.Source {
	type wave struct{ theta, phase, norm float64 }
	waves := make([]wave, end-first)
	for k := range waves {
		theta, phase := a.frequency(first + k)
		d, sign := float64(a.d), float64(1-2*((first+k)%2))
		waves[k] = wave{theta, phase, math.Sqrt((d + sign*math.Sin(d*theta)/math.Sin(theta)) / 2)}
	}
	return gram.Entries(len(waves), a.d, func(k, j int) float64 {
		value := math.Sin(float64(j+1)*waves[k].theta+waves[k].phase) / waves[k].norm
		if a.rho < 0 && j%2 == 1 {
			return -value
		}
		return value
	})
}

func (a ar1) projector(first, end int) Matrix {
	return newProjector(a, first, end, func() gram.Source { return a.eigenvectors(first, end) })
}
