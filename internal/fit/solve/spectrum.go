package solve

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A Spectrum is the eigendecomposition of X·A·Xᵀ without its null space. It makes
// each further penalty cost O(n²).
type Spectrum struct {
	U      backend.Matrix // the eigenvectors, on the working rows
	Values []float64      // descending

	*frame
}

// Spectrum returns the spectrum for a metric.
func (d *Design) Spectrum(metric covariance.Matrix) (*Spectrum, error) {
	if d.spectra[metric] == nil {
		sp, err := d.eigen(metric)
		if sp == nil && err == nil {
			sp, err = d.orthogonal(metric)
		}
		if err != nil {
			return nil, err
		}
		d.spectra[metric] = sp
	}
	return d.spectra[metric], nil
}

// eigen returns nil unless the Gram matrix is well conditioned, but perhaps for a null space.
func (d *Design) eigen(metric covariance.Matrix) (*Spectrum, error) {
	if d.apart != nil && metric == covariance.Identity {
		return nil, nil
	}
	t := d.s.Temp()
	defer t.Release()
	vectors, ascending := t.Clone(d.Gram(metric)), t.New(d.Rows(), 1)
	if err := t.Eigh(vectors, ascending); err != nil {
		return nil, err
	}
	values := t.Values(ascending)
	slices.Reverse(values)
	rank := 0
	if len(values) > 0 {
		rank = countAbove(values, values[0]/safeCondition)
	}
	if rank < len(values) && !d.annuls(metric, vectors.ColRange(0, len(values)-rank), values) {
		return nil, t.Err()
	}
	u, values := d.s.Clone(vectors.Reversed().ColRange(0, rank)), values[:rank]
	t.Release() // the frame can take the room of the vectors
	return &Spectrum{u, values, &frame{design: d, metric: metric, t: overRoots(d.s, u.T(), values)}}, nil
}

// annuls reports whether the last eigenvectors leave only rounding of each column, as where
// rows repeat or sum to 0. An orthogonal route takes three times as long, and makes sparse data dense.
func (d *Design) annuls(metric covariance.Matrix, last backend.Matrix, values []float64) bool {
	rank, rounding := len(values)-last.Cols, roundingLevel(d.tolerance)
	if rank == 0 || values[rank] > rounding*values[0] || metric.Singular() {
		return false
	}
	t := d.s.Temp()
	defer t.Release()
	left := gram.ColumnSquares(t, gram.Left(last.T(), d.x))
	for j, whole := range gram.ColumnSquares(t, d.x) {
		if !(left[j] <= rounding*rounding*whole) {
			return false
		}
	}
	return true
}

// Rank returns the rank of the working rows in the metric.
func (sp *Spectrum) Rank() int { return len(sp.Values) }

// Route names the factorisation behind the spectrum.
func (sp *Spectrum) Route() string {
	switch tall := sp.design.tall; {
	case tall != nil && tall.q.m != nil:
		return "gram-cholesky"
	case tall != nil && tall.fullRank():
		return "qr"
	case sp.directions != nil:
		return "qr-svd"
	}
	return "gram-eigh"
}

// Grid returns penalties that follow the scale of the data: 0, then four a decade
// wherever an eigenvalue is near enough for them to matter.
func (sp *Spectrum) Grid() []float64 {
	const perDecade, margin = 4, 1e3
	grid := []float64{0}
	mean := floats.Sum(sp.Values) / float64(sp.Rank())
	step := func(mu float64) int { return int(math.Round(perDecade * math.Log10(mu/mean))) }
	next := math.MinInt
	for _, value := range slices.Backward(sp.Values) {
		for next = max(next, step(value/margin)); next <= step(value*margin); next++ {
			grid = append(grid, mean*math.Pow(10, float64(next)/perDecade))
		}
	}
	return grid
}

// Penalized returns the solver with one penalty for all targets, or one for each.
// An infinite penalty fits nothing.
func (sp *Spectrum) Penalized(mus ...float64) Solver {
	f := filtered{Spectrum: sp, filters: len(mus), shares: make([]float64, 0, sp.Rank()*len(mus))}
	for _, mu := range mus {
		f.exact = append(f.exact, mu == 0 && sp.design.Determined(sp.metric) && sp.Rank() == sp.design.Rows())
		for _, value := range sp.Values {
			f.shares = append(f.shares, value/(value+mu))
		}
	}
	return f
}

// Filtered returns the solver that fits a share of y along each eigenvector, as gradient
// descent does when it is stopped early. It takes one filter for all targets, or one for each.
func (sp *Spectrum) Filtered(shares ...func(eigenvalue float64) float64) Solver {
	f := filtered{Spectrum: sp, filters: len(shares)}
	for _, share := range shares {
		for _, value := range sp.Values {
			f.shares = append(f.shares, share(value))
		}
	}
	return f
}

// Coordinates returns the samples in the basis of the eigenvectors. Their inner products
// are those of the design, in at most as many columns as there are samples.
func (sp *Spectrum) Coordinates(s *backend.Scope) gram.Source {
	roots := s.Sqrt(s.FromVector(sp.Values))
	return gram.Resident(s.Hadamard(sp.design.Lift(s, sp.U), roots.T()))
}

type filtered struct {
	*Spectrum
	filters int
	shares  []float64 // a column for each filter
	exact   []bool    // the filter is least squares, which R solves whatever the columns' units
}

func (f filtered) Weights(s *backend.Scope, y backend.Matrix) gram.Source {
	shares := s.FromValues(f.Rank(), f.filters, f.shares)
	if !slices.Contains(f.exact, true) {
		return f.weights(s, y, shares)
	}
	mask := make([]float64, f.filters)
	for k, exact := range f.exact {
		if exact {
			mask[k] = 1
		}
	}
	exact := s.Hadamard(y, s.FromVector(mask).T())
	return gram.Add(f.design.tall.Weights(s, exact), f.weights(s, s.Sub(y, exact), shares))
}

func (f filtered) Residual(s *backend.Scope, y backend.Matrix) backend.Matrix {
	along, shares := s.Mul(f.U.T(), y), s.FromValues(f.Rank(), f.filters, f.shares)
	if f.Rank() == y.Rows { // U is square, and a residual that is small stays so
		return s.Mul(f.U, s.Sub(along, s.Hadamard(along, shares)))
	}
	return s.Sub(y, s.Mul(f.U, s.Hadamard(along, shares)))
}
