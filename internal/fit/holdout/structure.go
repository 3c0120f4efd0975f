package holdout

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// A Structure is how rows depend on each other. Its zero value says that they do not.
type Structure struct {
	// Repeats has a number for each row, which rows that repeat each other share. It may be nil.
	Repeats []int
	// Relations has orthonormal columns c with cᵀ·X = 0. They are fitted as covariates
	// wherever rows are held out. It may be nil.
	Relations *mat.Dense
	// Reach is how far apart two rows of a series must be not to predict each other. It is
	// 0 where the order of the rows means nothing.
	Reach int

	// The rest is what the numbers suggest and cannot prove, so that no fold depends on it.

	// LooksLikeSeries says that neighbouring rows predict each other, though nobody has called them a series.
	LooksLikeSeries bool
	// FitsClosely says that least squares fits tall data as well as it would if covariates had been regressed out.
	FitsClosely bool
}

// Notices says what was found, and what is done about it.
func (st Structure) Notices(spelling option.Spelling) (notices []string) {
	add := func(format string, args ...any) { notices = append(notices, spelling.Sprintf(format, args...)) }
	if st.Repeats != nil {
		add("%d rows repeat others, so the copies of a row are left out together", len(st.Repeats)-distinct(st.Repeats))
	}
	if st.Relations != nil {
		_, count := st.Relations.Dims()
		relations := fmt.Sprint(count, " linear relations")
		if count == 1 {
			relations = "a linear relation"
		}
		add("the rows obey %s, as when means or covariates were regressed out beforehand; "+
			"that would give a held-out row away, so it is fitted as a covariate in every fold (%v overrides this)", relations, option.Independent)
	}
	if st.Reach > 0 {
		add("the rows are a series, so stretches of them are left out, with %d more on each side", st.Reach)
	}
	if st.LooksLikeSeries {
		add("neighbouring rows predict each other; if they are in time order, give %v, which tunes and tests on held-out stretches", option.Series)
	}
	if st.FitsClosely {
		add("least squares fits closely, with over a third as many features as samples; if covariates were regressed out of the data beforehand, "+
			"it would fit noise as closely, and the held-out error would be far too small: in that case give them as %v", option.Covariate)
	}
	return notices
}

// Data is what the search looks at.
type Data struct {
	X        gram.Source
	Y        backend.Matrix
	Design   *solve.Design   // of X
	Spectrum *solve.Spectrum // of the design, in any metric that is not singular; may be nil if [IsPlainlyUnrelated]
	Measured [][]int         // the rows that each target has, where Y holds its mean in the others; may be nil
	Ties     []int           // a number for each target, which the columns of one set of classes share; may be nil
	Grouped  bool            // the user has said which rows belong together
	Series   bool            // the user has said that the rows are in time order

	// TwinsUnderKernel numbers the near copies that only a kernel would give away. It may be nil.
	TwinsUnderKernel []int
	// WithoutCovariates returns the design beside the intercept alone. It is nil if Design is that.
	WithoutCovariates func() *solve.Design
}

// search holds what its steps share.
type search struct {
	Data
	s     *backend.Scope
	n, d  int
	plain backend.Matrix // what the free columns leave of Y
}

func newSearch(s *backend.Scope, data Data) *search {
	f := &search{Data: data, s: s, plain: data.Design.LessFree(s, data.Y)}
	f.n, f.d = data.X.Dims()
	return f
}

// Find returns the structure of the rows. Ordinary wide data costs it no pass over X.
func Find(s *backend.Scope, data Data) (Structure, error) {
	t := s.Temp()
	defer t.Release()
	f := newSearch(t, data)
	var found Structure
	twins := f.twins()
	if relations := f.relations(twins); !relations.Empty() {
		found.Relations = f.inCanonicalBasis(relations)
	}
	switch {
	case twins != nil && f.targetsRepeat(twins, f.isDesign()):
		found.Repeats = twins
	case data.TwinsUnderKernel != nil && f.targetsRepeat(data.TwinsUnderKernel, false):
		found.Repeats = data.TwinsUnderKernel
	}
	found.FitsClosely = found.Relations == nil && f.fitsClosely(twins)
	switch {
	case data.Series:
		found.Reach = f.reach()
	case found.Repeats == nil && !data.Grouped: // copies and groups also make neighbours alike
		found.LooksLikeSeries = f.looksLikeSeries()
	}
	return found, t.Err()
}

// IsPlainlyUnrelated reports whether the rows of a wide design are too far from any dependence to have
// twins or relations. Either takes an eigenvalue below a tenth of the mean.
func IsPlainlyUnrelated(design *solve.Design) bool { return design.EigenvaluesExceed(0.1) }

// rank returns that of the design.
func (f *search) rank() int {
	if f.Spectrum == nil {
		return f.Design.Rows()
	}
	return f.Spectrum.Rank()
}

// A cut divides the spectrum into the leading eigenvectors that it keeps, and the rest.
type cut struct {
	kept int
	gap  float64 // the ratio of the singular values on its two sides
}

// cuts returns the gaps of at least the given size, and the end of the spectrum if
// that leaves some of the samples' space, in the order of what they keep.
func (f *search) cuts(least float64) (cuts []cut) {
	if f.Spectrum == nil {
		return nil
	}
	values := f.Spectrum.Values
	for k := 1; k < len(values); k++ {
		if gap := math.Sqrt(values[k-1] / values[k]); gap >= least {
			cuts = append(cuts, cut{k, gap})
		}
	}
	if rank := len(values); rank > 0 && rank < f.Design.Freedom() {
		cuts = append(cuts, cut{rank, math.Inf(1)})
	}
	return cuts
}

// sampledColumns returns the first columns of X, which stand for all, less their parts
// along the free columns and at unit length. So no column counts for more than another.
func (f *search) sampledColumns(s *backend.Scope) backend.Matrix {
	return f.sampledColumnsIn(s, adjusted)
}

func (f *search) sampledColumnsIn(s *backend.Scope, v view) backend.Matrix {
	const mostEntries = 1 << 21
	adjust := f.Design.LessFree
	if v == asGiven {
		adjust = centered
	}
	columns := adjust(s, f.X.Columns(s, 0, min(f.d, max(mostEntries/f.n, 8), 2048)))
	s.NormalizeColumns(columns, columns, 1)
	return columns
}

func centered(s *backend.Scope, m backend.Matrix) backend.Matrix {
	return gram.Collect(s, gram.Centered(gram.Resident(m)))
}

// shareOfChance compares the part of a sum of squares that lies in so many dimensions with
// what chance would put there.
func (f *search) shareOfChance(part float64, dimensions int, whole float64) float64 {
	return part / float64(dimensions) / (whole / float64(f.Design.Freedom()))
}

// targetShares returns how much of each target lies in a part of so many dimensions, as a share
// of what chance would put there. It is infinite for a constant target.
func (f *search) targetShares(part backend.Matrix, dimensions int) []float64 {
	shares := f.s.Values(f.s.ColumnSquares(part).T())
	for k, whole := range f.s.Values(f.s.ColumnSquares(f.plain).T()) {
		if whole > 0 {
			shares[k] = f.shareOfChance(shares[k], dimensions, whole)
		} else {
			shares[k] = math.Inf(1)
		}
	}
	return shares
}

// leastShare returns the least of the targetShares.
func (f *search) leastShare(part backend.Matrix, dimensions int) float64 {
	return slices.Min(f.targetShares(part, dimensions))
}
