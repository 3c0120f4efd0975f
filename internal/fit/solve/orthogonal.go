package solve

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// orthogonal returns the spectrum of data whose Gram matrix would lose the answer.
//
// It splits X·√A into its largest columns H and a tail T, and finds a square L with
// L·Lᵀ = T·Tᵀ. Then [H L] has the same Gram matrix in a few times n columns, and is peeled.
func (d *Design) orthogonal(metric covariance.Matrix) (*Spectrum, error) {
	const steep, graded = 8, 1e4 // ratios of the lengths of columns
	t, n := d.s.Temp(), d.Rows()
	defer t.Release()
	if !metric.IsDiagonal() {
		r := rankColumns(t, d.x, n)
		if r.lengthAt(0) > graded*max(r.lengthAt(n-1), r.shortest) && !metric.Singular() {
			return d.throughIdentity(metric)
		}
		return d.fromSplit(metric, d.newSplit(d.s, nil), exactTail)
	}
	if d.apart != nil && !metric.Singular() {
		if sp, err := d.fromSplit(metric, d.apart, summedTail); sp != nil || err != nil {
			return sp, err
		}
	}
	if _, columns := d.x.Dims(); columns <= 3*n && !metric.Singular() { // too few to gain from a factor
		return d.fromSplit(metric, d.newSplit(d.s, lists.Positions(columns)), noTail)
	}
	for count := 2 * n; ; count *= 4 {
		r := rankColumns(t, metric.Root(t, d.x), count+n+1)
		if r.lengthAt(count+n) == 0 { // too few are left to gain from a factor
			return d.fromSplit(metric, d.newSplit(d.s, r.first(count+n)), noTail)
		}
		parts, inTail := d.newSplit(d.s, nil), r.lengthAt(count)
		if r.lengthAt(0) > steep*inTail {
			parts = d.newSplit(d.s, r.first(count))
			if sp, err := d.fromSplit(metric, parts, summedTail); sp != nil || err != nil {
				return sp, err
			}
		}
		sp, err := d.fromSplit(metric, parts, exactTail)
		if err != nil || inTail < graded*r.shortest || !d.hidesSmallColumns(sp, inTail) {
			return sp, err
		}
	}
}

// hidesSmallColumns reports whether rounding in the tail, whose longest column is
// given, may have covered what much shorter ones add.
func (d *Design) hidesSmallColumns(sp *Spectrum, inTail float64) bool {
	if sp.Rank() > 0 && math.Sqrt(sp.Values[sp.Rank()-1])*safeCondition < inTail {
		return true
	}
	if sp.Rank() == d.Rows() {
		return false
	}
	t := d.s.Temp()
	defer t.Release()
	x := sp.metric.Root(t, d.x)
	l := gram.Triangle(t, gram.Derive(x, d.Rows(), func(u *backend.Scope, j0, j1 int) backend.Matrix {
		unit := u.New(d.Rows(), j1-j0)
		u.NormalizeColumns(unit, x.Columns(u, j0, j1), 1)
		return unit
	}))
	all, err := peel(t, l, factorSizes(t, l), d.tolerance)
	return err == nil && len(all.values) > sp.Rank()
}

// A tailRoute is a way to find L.
type tailRoute int

const (
	noTail     tailRoute = iota // T is 0
	summedTail                  // by Cholesky from T·Tᵀ, as fast as any Gram matrix
	exactTail                   // by a QR factorisation of Tᵀ
)

// fromSplit returns nil if the tail is summed, and that has cost too many digits.
func (d *Design) fromSplit(metric covariance.Matrix, parts *split, route tailRoute) (*Spectrum, error) {
	t, n, chain := d.s.Temp(), d.Rows(), covariance.Product(metric)
	defer t.Release()
	l := t.New(n, 0)
	switch route {
	case summedTail:
		l = t.Clone(parts.tailGram(chain))
		if t.Cholesky(l) != nil {
			return nil, t.Err()
		}
		t.ClearUpper(l)
	case exactTail:
		l = gram.Triangle(t, metric.Root(t, parts.tail))
	}
	h, roots := len(parts.columns), t.New(1, 0)
	if h > 0 {
		roots = t.Sqrt(parts.entries(t, chain))
	}
	both := t.New(n, h+l.Cols)
	t.Copy(both.ColRange(0, h), t.Hadamard(parts.head, roots))
	t.Copy(both.ColRange(h, both.Cols), l)
	p, err := peel(t, both, append(columnLengths(t, both.ColRange(0, h)), factorSizes(t, l)...), d.tolerance)
	if err != nil {
		return nil, err
	}
	if route == summedTail && (len(p.values) < n || norm(t, parts.tailGram(chain)) > safeCondition*p.values[n-1]) {
		return nil, t.Err()
	}
	sp, unit := d.newSpectrum(metric, p)
	sp.parts, sp.head = parts, d.s.Div(unit.ColRange(0, h), roots)
	sp.directions = parts.replace(gram.Left(sp.t, d.x), sp.head)
	if route == exactTail {
		sp.parts = nil // the tail is badly conditioned, so its directions are formed before they are combined
		sp.measureExcess(covariance.Grams(d.s, metric.Root(d.s, sp.directions), covariance.Chain{})[0])
	} else {
		sp.measureExcess(d.s.Gram(unit))
	}
	return sp, nil
}

// factorSizes returns, for each column of a factor L, the length that its rounding goes with.
func factorSizes(s *backend.Scope, l backend.Matrix) []float64 {
	return slices.Repeat([]float64{math.Sqrt(s.Dot(l, l) / float64(max(l.Rows, 1)))}, l.Cols)
}

// newSpectrum returns the spectrum of a peeled matrix. It brings the rows of G to
// unit length, and returns them too.
func (d *Design) newSpectrum(metric covariance.Matrix, p peeled) (*Spectrum, backend.Matrix) {
	rank := len(p.values)
	if d.tall != nil { // a metric can lift the rounding in R above the tolerance
		rank = min(rank, d.tall.rank)
	}
	u, values := d.s.Clone(p.u.ColRange(0, rank)), p.values[:rank]
	sp := &Spectrum{U: u, Values: values, frame: &frame{design: d, metric: metric, t: overRoots(d.s, u.T(), values)}}
	unit := p.g.RowRange(0, rank)
	d.s.DivideBy(unit, d.s.Sqrt(d.s.FromVector(values)))
	return sp, unit
}

// throughIdentity serves a metric that would mix large columns into small ones. It
// first writes X as U·S·V, with orthonormal rows V. The sizes are then in S, out of
// the metric's reach: X·√A = U·(S·L)·F, where V·√A = L·F and F has orthonormal rows.
func (d *Design) throughIdentity(metric covariance.Matrix) (*Spectrum, error) {
	plain, err := d.Spectrum(covariance.Identity)
	if err != nil {
		return nil, err
	}
	t := d.s.Temp()
	defer t.Release()
	l := gram.Triangle(t, metric.Root(t, gram.Cached(t, plain.Directions())))
	sized := t.Hadamard(l, t.Sqrt(t.FromVector(plain.Values)))
	p, err := peel(t, sized, columnLengths(t, sized), d.tolerance)
	if err != nil {
		return nil, err
	}
	p.u = t.Mul(plain.U, p.u)
	sp, unit := d.newSpectrum(metric, p)
	sp.anchor, sp.onAnchor = plain.frame, d.s.Mul(l, unit.T())
	mixture := d.s.Clone(unit)
	t.Trsm(backend.Upper, l.T(), mixture.T())
	sp.directions = gram.Cached(d.s, gram.Left(mixture, plain.Directions()))
	sp.measureExcess(d.s.Gram(unit))
	return sp, nil
}
