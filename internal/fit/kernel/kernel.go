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
	left := t.FromGonum(a)
	if a == b {
		return fromProducts(kind, a, b, t.ToGonum(t.Gram(left)))
	}
	return fromProducts(kind, a, b, t.ToGonum(t.Mul(left, t.FromGonum(b).T())))
}

// fromProducts overwrites inner products with arguments. It measures near pairs afresh.
func fromProducts(kind string, a, b, products *mat.Dense) *mat.Dense {
	const near = 1e-6 // the share of the squared lengths below which a squared distance has lost too many digits
	if kind == Polynomial {
		return products
	}
	ofA, ofB := squaredLengths(a), squaredLengths(b)
	products.Apply(func(i, j int, product float64) float64 {
		square := ofA[i] + ofB[j] - 2*product
		switch {
		case square <= near*(ofA[i]+ofB[j]):
			return Argument(kind, a.RawRowView(i), b.RawRowView(j))
		case kind == Laplace:
			return math.Sqrt(square)
		}
		return square
	}, products)
	return products
}

func squaredLengths(m *mat.Dense) []float64 {
	squares := make([]float64, m.RawMatrix().Rows)
	for i := range squares {
		squares[i] = floats.Dot(m.RawRowView(i), m.RawRowView(i))
	}
	return squares
}

// Value returns the kernel at an argument. Its γ and its degree must be set.
func Value(k Kernel, argument float64) float64 {
	const negligible = 50 // smaller values change nothing, and their products are subnormal and slow
	switch scaled := k.Gamma * argument; {
	case k.Kind == Polynomial:
		return math.Pow(scaled+1, float64(k.Degree))
	case scaled > negligible:
		return 0
	default:
		return math.Exp(-scaled)
	}
}
