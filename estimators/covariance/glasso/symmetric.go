package glasso

import (
	"iter"
	"math"
	"math/bits"
)

// symmetric is a dense symmetric matrix on the host. Its rows come in up to 64 bands. Where
// correlations are local, most bands of a column stay 0, and are neither read nor written.
type symmetric struct {
	order  int
	values []float64
	shift  int     // row i is in band i >> shift
	filled []bands // for each column, those that may hold more than zeros
}

// bands is a set with a bit for each band.
type bands uint64

func newDiagonal(diagonal []float64) *symmetric {
	const leastShift = 6 // narrower bands would cost more than they spare
	m := len(diagonal)
	w := &symmetric{order: m, values: make([]float64, m*m), shift: max(bits.Len(uint(m-1)/64), leastShift), filled: make([]bands, m)}
	for j, value := range diagonal {
		w.column(j)[j], w.filled[j] = value, w.bandOf(j)
	}
	return w
}

func (w *symmetric) bandOf(row int) bands { return 1 << (row >> w.shift) }

// ranges yields the rows [lo, hi) of each run of neighbouring bands.
func (w *symmetric) ranges(set bands) iter.Seq2[int, int] {
	return func(yield func(lo, hi int) bool) {
		for rest := uint64(set); rest != 0; {
			first := bits.TrailingZeros64(rest)
			end := first + bits.TrailingZeros64(^(rest >> first))
			if !yield(first<<w.shift, min(end<<w.shift, w.order)) {
				return
			}
			rest = rest >> end << end
		}
	}
}

func (w *symmetric) column(j int) []float64 { return w.values[j*w.order:][:w.order] }

// submatrix sets out to the rows and columns of the terms.
func (w *symmetric) submatrix(out []float64, terms []term) {
	k := len(terms)
	// Most of these reads miss the cache. A loop with little else in it lets many wait at once.
	for a, t := range terms {
		column, into := w.column(t.row), out[a*k:][:a+1]
		for b := range into {
			into[b] = column[terms[b].row]
		}
	}
	for b := range k {
		for a := b + 1; a < k; a++ {
			out[b*k+a] = out[a*k+b]
		}
	}
}

// An image is a product W·β.
type image struct {
	values []float64
	filled bands
}

// combine sets out = W·β.
func (w *symmetric) combine(out *image, terms []term) {
	for lo, hi := range w.ranges(out.filled) {
		clear(out.values[lo:hi])
	}
	out.filled = 0
	for from := 0; from < len(terms); from += 4 {
		var four [4]term // those beyond the last repeat a column, with β = 0
		for k := copy(four[:], terms[from:]); k < len(four); k++ {
			four[k].row = four[0].row
		}
		filled := w.filled[four[0].row] | w.filled[four[1].row] | w.filled[four[2].row] | w.filled[four[3].row]
		for lo, hi := range w.ranges(filled) {
			w.addFour(out.values[lo:hi], lo, &four)
		}
		out.filled |= filled
	}
}

// addFour adds four terms to the rows of W·β that start at lo.
func (w *symmetric) addFour(out []float64, lo int, t *[4]term) {
	part := func(t term) []float64 { return w.column(t.row)[lo:][:len(out)] }
	a, b, c, d := part(t[0]), part(t[1]), part(t[2]), part(t[3])
	p, q, r, s := t[0].beta, t[1].beta, t[2].beta, t[3].beta
	for i := range out {
		out[i] += p*a[i] + q*b[i] + (r*c[i] + s*d[i])
	}
}

// move takes row and column j the given share of the way to target, but for the diagonal, and
// returns the largest distance between them. Each entry of the row costs a cache line, so those
// within negligible of their target stay: where Θ is sparse, nearly all.
func (w *symmetric) move(j int, target *image, share, negligible float64) (distance float64) {
	column, own, filled := w.column(j), w.bandOf(j), w.filled[j]
	for lo, hi := range w.ranges(target.filled | filled) {
		for i := lo; i < hi; i++ {
			gap := target.values[i] - column[i]
			if !(math.Abs(gap) > negligible) || i == j {
				continue
			}
			if math.Abs(gap) > distance {
				distance = math.Abs(gap)
			}
			column[i] += share * gap
			w.values[i*w.order+j] = column[i]
			w.filled[i] |= own
			filled |= w.bandOf(i)
		}
	}
	w.filled[j] = filled
	return distance
}
