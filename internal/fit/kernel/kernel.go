// Package kernel turns samples into a kernel matrix K, and K into features Φ with
// Φ·Φᵀ = K, to which any linear estimator can be fitted.
package kernel

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// The kinds of kernel.
const (
	RBF        = "rbf"        // exp(−γ·‖x − x′‖²)
	Laplace    = "laplace"    // exp(−γ·‖x − x′‖)
	Polynomial = "polynomial" // (γ·⟨x, x′⟩ + 1)^degree
)

// Kinds lists them.
var Kinds = []string{RBF, Laplace, Polynomial}

const defaultDegree, highestDegree = 3, 20

// A Kernel is a measure of likeness between samples. The zero value is none.
type Kernel struct {
	Kind   string  // "rbf", "laplace" or "polynomial"
	Gamma  float64 // 0 has it tuned
	Degree int     // of a polynomial; 0 means 3
}

// Validate reports what is wrong with the settings.
func (k Kernel) Validate() error {
	switch {
	case k == Kernel{}:
		return nil
	case !slices.Contains(Kinds, k.Kind):
		return badinput.Errorf("%q is not a kernel: choose %s", k.Kind, strings.Join(Kinds, ", "))
	case !(k.Gamma >= 0 && k.Gamma <= math.MaxFloat64):
		return badinput.Errorf("a kernel's gamma must be a positive number, not %v", k.Gamma)
	case k.Degree != 0 && k.Kind != Polynomial:
		return badinput.Errorf("the kernel %s has no degree", k.Kind)
	case k.Degree < 0 || k.Degree > highestDegree:
		return badinput.Errorf("a kernel's degree must be from 1 to %d, not %d", highestDegree, k.Degree)
	}
	return nil
}

// String writes the kernel as the command takes it.
func (k Kernel) String() string {
	var settings []string
	if k.Degree != 0 {
		settings = append(settings, fmt.Sprint("degree=", k.Degree))
	}
	if k.Gamma != 0 {
		settings = append(settings, fmt.Sprint("gamma=", k.Gamma))
	}
	return strings.TrimSuffix(k.Kind+":"+strings.Join(settings, ","), ":")
}

// WithDegree returns the kernel with a polynomial's default degree filled in.
func WithDegree(k Kernel) Kernel {
	if k.Kind == Polynomial {
		k.Degree = cmp.Or(k.Degree, defaultDegree)
	}
	return k
}

// Argument returns what γ multiplies in the kernel of two samples.
func Argument(kind string, a, b []float64) float64 {
	if kind == Polynomial {
		return floats.Dot(a, b)
	}
	distance := floats.Distance(a, b, 2)
	if kind == Laplace {
		return distance
	}
	return distance * distance
}

// Arguments returns the [Argument] of each row of a with each row of b.
func Arguments(s *backend.Scope, kind string, a, b *mat.Dense) *mat.Dense {
	t := s.Temp()
	defer t.Release()
	arguments, squares := t.ToGonum(t.Mul(t.FromGonum(b), t.FromGonum(a).T()).T()), squaredLengths(b)
	for i := range arguments.RawMatrix().Rows {
		fromProducts(kind, arguments.RawRowView(i), a.RawRowView(i), b, squares)
	}
	return arguments
}

// fromProducts overwrites the inner products of a with the first rows of b, whose squared
// lengths are given, by their arguments. It measures near pairs afresh.
func fromProducts(kind string, products, a []float64, b *mat.Dense, squares []float64) {
	const near = 1e-6 // the share of the squared lengths below which a squared distance has lost too many digits
	if kind == Polynomial {
		return
	}
	ofA, takesRoot := floats.Dot(a, a), kind == Laplace
	for j, product := range products {
		switch square := ofA + squares[j] - 2*product; {
		case square <= near*(ofA+squares[j]):
			products[j] = Argument(kind, a, b.RawRowView(j))
		case takesRoot:
			products[j] = math.Sqrt(square)
		default:
			products[j] = square
		}
	}
}

func squaredLengths(m *mat.Dense) []float64 {
	squares := make([]float64, m.RawMatrix().Rows)
	for i := range squares {
		squares[i] = floats.Dot(m.RawRowView(i), m.RawRowView(i))
	}
	return squares
}

// setValues sets dst to the kernel at some arguments. Its γ and its degree must be set.
func setValues(dst []float64, k Kernel, arguments []float64) {
	const negligible = 50 // smaller values change nothing, and their products are subnormal and slow
	isPolynomial := k.Kind == Polynomial
	for i, argument := range arguments {
		switch scaled := k.Gamma * argument; {
		case isPolynomial:
			dst[i] = math.Pow(scaled+1, float64(k.Degree))
		case scaled > negligible:
			dst[i] = 0
		default:
			dst[i] = math.Exp(-scaled)
		}
	}
}
