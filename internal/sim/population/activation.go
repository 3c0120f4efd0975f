package population

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"

	"github.com/ridgeless/ridgeless/backend"
)

const epsilon = 0x1p-52

// An Activation is a function σ, with the exact moments of z = σ(Θ·x/√d) for x and
// the rows of Θ on the sphere of radius √d.
type Activation struct {
	Op      backend.Op
	Slope   float64   // E[z·xᵀ] = Slope·Θ
	Energy  float64   // E[z_i²]
	Degrees []float64 // the parts of that energy in the polynomials of each degree, from 0
	// kernel turns each cosine ⟨θ_i, θ_j⟩/d into E[z_i·z_j].
	kernel func(s *backend.Scope, cosines backend.Matrix)
}

// Activations makes each activation, by its name, for d dimensions.
var Activations = map[string]func(d int) Activation{"relu": relu, "tanh": tanh}

func relu(d int) Activation {
	return Activation{backend.ReLU, 1 / (2 * math.Sqrt(float64(d))), 0.5, reluDegrees(d, 200), func(s *backend.Scope, u backend.Matrix) {
		s.Apply(u, backend.ArcCosine, 1, u)
	}}
}

// reluDegrees returns the energy of ReLU in each of the first degrees. Its kink defeats
// quadrature, but each even degree follows from the one before, and the odd ones end at 1.
func reluDegrees(d, count int) []float64 {
	inputs, degrees := float64(d), make([]float64, count)
	// mean is E max(√d·t, 0), for one coordinate t of the unit sphere.
	mean := math.Sqrt(inputs) / (2 * math.Pi) * mathext.Beta(inputs/2, 0.5)
	if d > 1e6 { // where the beta function has lost more digits than this series lacks
		mean = (1 + 1/(4*inputs)) / math.Sqrt(2*math.Pi)
	}
	degrees[0], degrees[1] = mean*mean, 0.25
	degrees[2] = degrees[0] * (inputs + 2) * (inputs - 1) / (2 * (inputs + 1) * (inputs + 1))
	for degree := 2; degree+2 < count; degree += 2 {
		k := float64(degree)
		degrees[degree+2] = degrees[degree] * moreHarmonics(inputs, k) * math.Pow((k-1)/(k+inputs+1), 2)
	}
	return degrees
}

// tanh has the kernel Σ c_k²·Q_k(u), for the Gegenbauer polynomials Q_k with
// Q_k(1) = 1 and its coefficients c_k in their orthonormal form.
func tanh(d int) Activation {
	c := gegenbauer(d, func(t float64) float64 { return math.Tanh(math.Sqrt(float64(d)) * t) })
	degrees := floats.MulTo(make([]float64, len(c)), c, c)
	for k := 0; k < len(degrees); k += 2 { // tanh is odd
		degrees[k] = 0
	}
	return Activation{backend.Tanh, c[1] / math.Sqrt(float64(d)), floats.Dot(c, c), degrees, func(s *backend.Scope, u backend.Matrix) {
		t := s.Temp()
		defer t.Release()
		terms := termsNeeded(d, degrees, min(t.AbsMax(u), 1))
		t.Copy(u, Series(t, d, u, degrees[:terms])[0])
	}}
}

// termsNeeded returns how many terms of the kernel matter for cosines up to
// largest. In high dimension that is few.
func termsNeeded(d int, degrees []float64, largest float64) int {
	const probes = 16
	terms := 2
	for probe := 1; probe <= probes; probe++ {
		u := largest * float64(probe) / probes
		for k, previous, current := 2, 1.0, u; k < len(degrees); k++ {
			previous, current = current, rise(d, k-1)*u*current+(1-rise(d, k-1))*previous
			if degrees[k]*math.Abs(current) > epsilon/100 {
				terms = max(terms, k+1)
			}
		}
	}
	return terms
}

// gegenbauer returns the coefficients of f in the polynomials that are orthonormal
// for one coordinate of the unit sphere in d dimensions. They are the first column
// of f(J), for the Jacobi matrix J of those polynomials.
func gegenbauer(d int, f func(t float64) float64) []float64 {
	order := 200
	if d == 1 { // that sphere is two points
		order = 2
	}
	jacobi := mat.NewSymDense(order, nil)
	jacobi.SetSym(0, 1, 1/math.Sqrt(float64(d)))
	for k := 2; k < order; k++ {
		jacobi.SetSym(k-1, k, math.Sqrt(float64(k)*float64(k+d-3)/(float64(2*k+d-2)*float64(2*k+d-4))))
	}
	var eigen mat.EigenSym
	eigen.Factorize(jacobi, true)
	vectors, weights := eigen.RawQ(), eigen.Values(nil)
	for j, node := range weights {
		weights[j] = vectors.At(0, j) * f(node)
	}
	c := mat.NewVecDense(order, nil)
	c.MulVec(vectors, mat.NewVecDense(order, weights))
	return c.RawVector().Data
}

// Factor returns the lower L with L·Lᵀ = E[z·zᵀ]. It adds lift times the size of
// its rounding to the diagonal of that matrix, or more if it must, and returns how much.
func (a Activation) Factor(s *backend.Scope, theta backend.Matrix, lift float64) (l backend.Matrix, lifted float64, err error) {
	const mostLift = 1e4
	l = s.New(theta.Rows, theta.Rows)
	for ; ; lift = 8 * max(lift, 1) {
		a.moments(s, theta, l)
		s.AddConstant(l.Diagonal(), lift*epsilon*float64(theta.Rows)*a.Energy)
		err = s.Cholesky(l)
		if err == nil || s.Err() != nil || lift > mostLift {
			return l, lift, err
		}
	}
}

// moments sets the lower triangle of out to that of E[z·zᵀ].
func (a Activation) moments(s *backend.Scope, theta, out backend.Matrix) {
	const width = 256
	for j0 := 0; j0 < out.Cols && s.Err() == nil; j0 += width {
		j1 := min(j0+width, out.Cols)
		panel := out.Slice(j0, out.Rows, j0, j1)
		s.Gemm(1/float64(theta.Cols), theta.RowRange(j0, theta.Rows), theta.RowRange(j0, j1).T(), 0, panel)
		s.Fill(panel.Diagonal(), 0)
		a.kernel(s, panel)
		s.Fill(panel.Diagonal(), a.Energy)
	}
}
