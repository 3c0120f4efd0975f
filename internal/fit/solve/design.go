// Package solve holds the linear algebra that the estimators share. Each is
//
//	w = A·Xᵀ·(X·A·Xᵀ + μ·I)⁺·y
//
// for some metric A and penalty μ, or two such in turn. A [Design] takes the Gram
// matrix where that is safe, and an orthogonal factorisation of X where it is not.
package solve

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/memo"
)

const (
	epsilon = 0x1p-52
	// safeCondition is the largest condition number of a Gram matrix that is
	// solved as it is. It costs six digits at most.
	safeCondition = 1e6
)

// A Design is a data matrix with all that has been computed from it, so that
// estimators share the work.
//
// It works on rows that are never more than the columns: each free column takes one
// row away, and tall data gives way to the R of its QR factorisation. Solvers
// act on targets that [Design.Reduce] has brought to those rows.
type Design struct {
	s       *backend.Scope
	samples int
	free    Free
	x       gram.Source
	// tolerance is the share of a column's length below which a part of it is rounding.
	tolerance float64

	tall       *tall
	complement *complement // of the covariates of wide data
	uncentred  gram.Source // the samples up to a shift, while their means are too small to cost digits
	allowed    Float32
	triangular bool   // see UseTriangle
	apart      *split // the columns that the caller knows to be large

	grams      lists.Table[covariance.Chain, backend.Matrix]
	gramErrors lists.Table[covariance.Chain, float64] // the errors of those summed in float32
	candidates lists.Table[problem, *candidate]       // nil where there is no inverse to use
	solvers    lists.Table[problem, Solver]
	spectra    map[covariance.Matrix]*Spectrum
	sandwiches memo.Map[sandwichKey, backend.Matrix]
	readings   *Readings
}

// Free is the columns that are fitted beside X, without a penalty.
type Free struct {
	Intercept bool
	// Covariates are orthonormal, and orthogonal to the intercept if there is one.
	// There may be none.
	Covariates backend.Matrix
}

func (f Free) count() int {
	if f.Intercept {
		return 1 + f.Covariates.Cols
	}
	return f.Covariates.Cols
}

// put sets dst to some rows of the free columns, of n samples in all.
func (f Free) put(s *backend.Scope, dst backend.Matrix, rows rowSet, n int) {
	if f.Intercept {
		s.Fill(dst.Col(0), 1/math.Sqrt(float64(n)))
	}
	if count := f.Covariates.Cols; count > 0 {
		s.Copy(dst.ColRange(dst.Cols-count, dst.Cols), rows.of(s, f.Covariates))
	}
}

// New returns the design of x, which keeps its results in s.
func New(s *backend.Scope, x gram.Source, intercept bool) *Design {
	return NewBeside(s, x, Free{Intercept: intercept})
}

// NewBeside returns the design of x beside some free columns.
func NewBeside(s *backend.Scope, x gram.Source, free Free) *Design {
	n, features := x.Dims()
	d := &Design{
		s: s, samples: n, free: free, x: x, tolerance: float64(max(n, features)) * epsilon,
		spectra:  map[covariance.Matrix]*Spectrum{},
		readings: NewReadings(s),
	}
	if n-free.count() >= features {
		d.tall = newTall(s, x, free, d.tolerance)
		d.x = gram.Resident(d.tall.r)
		return d
	}
	if free.Intercept {
		d.x = gram.Contrasts(x)
	}
	if free.Covariates.Cols > 0 {
		d.complement = newComplement(s, d.Reduce(s, free.Covariates))
		d.x = d.complement.of(d.x, d.tolerance)
	} else if free.Intercept && !gram.IsSparse(x) {
		d.uncentred = mildForm(s, x)
	}
	if free.count() > 0 {
		d.x = gram.Cached(s, d.x)
	}
	return d
}

// X returns the working rows.
func (d *Design) X() gram.Source { return d.x }

// Rows returns the number of working rows.
func (d *Design) Rows() int {
	rows, _ := d.x.Dims()
	return rows
}

// Reduce brings targets, a column for each, from the samples to the working rows.
func (d *Design) Reduce(s *backend.Scope, y backend.Matrix) backend.Matrix {
	if d.tall != nil {
		all := d.tall.q.coordinates(s, y)
		return all.RowRange(d.free.count(), all.Rows)
	}
	if d.free.Intercept {
		y = gram.Collect(s, gram.Contrasts(gram.Resident(y)))
	}
	if d.complement != nil {
		y = d.complement.reduce(s, y)
	}
	return y
}

// Lift is the transpose of Reduce. It keeps inner products.
func (d *Design) Lift(s *backend.Scope, v backend.Matrix) backend.Matrix {
	if d.tall != nil && d.free.count() == 0 {
		return d.tall.q.combination(s, v)
	}
	return d.LiftFirst(s, v, d.samples)
}

// LiftSymmetric brings both sides of a symmetric matrix from the working rows to the samples.
func (d *Design) LiftSymmetric(s *backend.Scope, k backend.Matrix) backend.Matrix {
	return d.Lift(s, d.Lift(s, k).T())
}

// LiftFirst returns so many of the first rows of Lift.
func (d *Design) LiftFirst(s *backend.Scope, v backend.Matrix, rows int) backend.Matrix {
	if d.tall != nil {
		all, q := s.Zeros(d.free.count()+v.Rows, v.Cols), d.tall.q
		s.Copy(all.RowRange(d.free.count(), all.Rows), v)
		q.n = rows
		return q.combination(s, all)
	}
	if d.complement != nil {
		v = d.complement.lift(s, v)
	}
	if d.free.Intercept {
		v = gram.FromContrasts(s, v)
	}
	return v.RowRange(0, rows)
}

// Freedom returns the dimensions that the free columns leave of the samples' space.
func (d *Design) Freedom() int { return d.samples - d.free.count() }

// LessFree returns what the free columns leave of m, which is on the samples.
func (d *Design) LessFree(s *backend.Scope, m backend.Matrix) backend.Matrix {
	rest := gram.Resident(m)
	if d.free.Intercept {
		rest = gram.Centered(rest)
	}
	out := gram.Collect(s, rest)
	if c := d.free.Covariates; c.Cols > 0 {
		s.Gemm(-1, c, s.Mul(c.T(), out), 1, out)
	}
	return out
}

// Determined reports whether the data leave a single least-squares solution,
// which every interpolator with this metric then is.
func (d *Design) Determined(metric covariance.Matrix) bool {
	return d.tall != nil && d.tall.fullRank() && !metric.Singular()
}

// Rank returns the rank of the working rows. Where that is plainly full, it spares
// the spectrum.
func (d *Design) Rank() (int, error) {
	_, features := d.x.Dims()
	if d.Mixed(covariance.Identity) { // which has shown its least eigenvalue to be far above its error
		return d.Rows(), nil
	}
	if d.spectra[covariance.Identity] == nil && (d.Determined(covariance.Identity) || PlainlyIndependent(d.s, d.Gram(), max(d.samples, features))) {
		return d.Rows(), nil
	}
	spectrum, err := d.Spectrum(covariance.Identity)
	if err != nil {
		return 0, err
	}
	return spectrum.Rank(), nil
}

// PlainlyIndependent reports whether a Gram matrix, of vectors of the given length, stays
// positive definite when far more than its rounding is taken from its diagonal.
func PlainlyIndependent(s *backend.Scope, k backend.Matrix, length int) bool {
	const margin = 100
	return exceeds(s, k, margin*float64(length)*epsilon*s.Trace(k))
}

// Need computes X·w·Xᵀ for each symmetric chain w that is new, in one pass over X.
func (d *Design) Need(chains ...covariance.Chain) {
	var missing []covariance.Chain
	for _, w := range chains {
		if _, done := d.grams.Find(w); !done && !slices.Contains(missing, w) {
			missing = append(missing, w)
		}
	}
	if missing = d.needMixed(missing); len(missing) == 0 {
		return
	}
	d.grams = slices.Grow(d.grams, len(missing))
	for k, matrix := range d.newGrams(missing) {
		d.grams.Set(missing[k], matrix)
	}
}

// Gram returns X·w·Xᵀ for the symmetric product w of the factors, for reading only.
func (d *Design) Gram(factors ...covariance.Matrix) backend.Matrix {
	w := covariance.Product(factors...)
	d.Need(w)
	matrix, _ := d.grams.Find(w)
	return matrix
}
