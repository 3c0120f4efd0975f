package holdout

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// fewDimensions is the rank below which rows lie close together by chance or by design.
const fewDimensions = 16

// twins returns a number for each row that its copies share, or nil if there are none.
// Copies coincide in the eigenvectors above some gap, whatever the sizes of the columns.
func (f *search) twins() []int {
	const plainGap, mostTries = 100, 3
	cuts := slices.DeleteFunc(f.cuts(2), func(c cut) bool { return c.gap < plainGap && c.kept < fewDimensions })
	slices.SortStableFunc(cuts, func(a, b cut) int { return cmp.Compare(b.gap, a.gap) })
	var most []int
	for _, c := range cuts[:min(len(cuts), mostTries)] {
		for _, view := range f.views() {
			labels := f.coinciding(view, c.kept, min(max(16/(c.gap*c.gap), 1e-6), 0.05))
			if labels == nil {
				continue
			}
			copies := f.n - distinct(labels)
			switch {
			case copies == 0, most != nil && copies <= f.n-distinct(most):
			case c.gap < plainGap && 10*copies < f.n: // a few close relatives
			case f.spreadWithin(view, labels) < 0.1:
				most = labels
			}
		}
	}
	return most
}

// A view is the form of the rows in which copies are sought.
type view int

const (
	adjusted view = iota // less their parts along the covariates, which may be all that sets copies apart
	asGiven              // only centred, since adjusting sets true copies apart if their covariates differ
)

func (f *search) views() []view {
	if f.WithoutCovariates == nil {
		return []view{adjusted}
	}
	return []view{adjusted, asGiven}
}

// spreadWithin returns how much the columns of X vary between rows that share a label, as a
// share of what chance would give.
func (f *search) spreadWithin(v view, labels []int) float64 {
	t := f.s.Temp()
	defer t.Release()
	columns := f.sampledColumnsIn(t, v)
	within := f.withinGroups(t, labels, columns)
	return f.shareOfChance(t.Dot(within, within), f.n-distinct(labels), t.Dot(columns, columns))
}

// coinciding numbers the rows, in the order in which they first appear. Two share a
// number if, in the leading eigenvectors, their squared distance is at most the given
// share of their squared lengths. It compares random projections of them. It returns nil where so
// many rows are distinct that none has the leverage to carry its twin.
func (f *search) coinciding(v view, kept int, share float64) []int {
	const dimensions, rowsOfADimension = 24, 20
	t := f.s.Temp()
	defer t.Release()
	projection := t.Mul(f.Spectrum.U.ColRange(0, kept), f.randomMixtures(t, kept, dimensions))
	first := func(rows int) backend.Matrix { return f.Design.LiftFirst(t, projection, rows) }
	if v == asGiven { // the weights that give the adjusted rows these coordinates give the others theirs
		all := centered(t, gram.Product(t, f.X, f.Spectrum.Penalized(0).Weights(t, projection)))
		first = func(rows int) backend.Matrix { return all.RowRange(0, rows) }
	}
	number := func(rows int) []int {
		points := t.Values(first(rows).T())
		return numberPoints(slices.Collect(slices.Chunk(points, dimensions)), share, rowsOfADimension*kept)
	}
	if some := 2 * rowsOfADimension * kept; some < f.n && number(some) == nil { // which settles it for most tall data
		return nil
	}
	return number(f.n)
}

// numberPoints gives near points one number, or returns nil if that takes more than so many numbers.
func numberPoints(points [][]float64, share float64, most int) []int {
	order := lists.Positions(len(points))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(points[a][0], points[b][0]) })

	original := make([]int, len(points)) // the row that each one copies
	var originals []int                  // by their first coordinate
	for _, i := range order {
		original[i] = i
		radius := math.Sqrt(2*share) * floats.Norm(points[i], 2)
		for _, j := range slices.Backward(originals) {
			if !(points[i][0]-points[j][0] <= radius) {
				break
			}
			if floats.Distance(points[i], points[j], 2) <= radius {
				original[i] = j
				break
			}
		}
		if original[i] == i {
			originals = append(originals, i)
		}
		if len(originals) > most {
			return nil
		}
	}
	return Numbered(original)
}

// withinGroups returns z less its means over the rows that share a label.
func (f *search) withinGroups(s *backend.Scope, labels []int, z backend.Matrix) backend.Matrix {
	rows := s.ToGonum(z)
	sums, counts := mat.NewDense(distinct(labels), z.Cols, nil), make([]float64, distinct(labels))
	for i, label := range labels {
		floats.Add(sums.RawRowView(label), rows.RawRowView(i))
		counts[label]++
	}
	for i, label := range labels {
		floats.AddScaled(rows.RawRowView(i), -1/counts[label], sums.RawRowView(label))
	}
	return s.FromGonum(rows)
}

// isDesign reports whether the rows are points in so few dimensions that they may recur by design.
// The signal alone then makes their targets agree.
func (f *search) isDesign() bool { return f.d < fewDimensions && f.d < f.n }

// targetsRepeat reports whether twins agree in some target too. Otherwise they are
// separate measurements at one point, and do not give each other away.
func (f *search) targetsRepeat(twins []int, isDesign bool) bool {
	if f.Measured != nil {
		return f.measuredTargetsRepeat(twins, isDesign)
	}
	copies := f.n - distinct(twins)
	return f.agree(f.leastShare(f.withinGroups(f.s, twins, f.plain), copies), copies, twins, isDesign)
}

// agree reports whether so many copies, whose targets differ by a share of what chance would give, repeat those.
func (f *search) agree(share float64, copies int, twins []int, isDesign bool) bool {
	const chance, material, exact = 1e-3, 0.75, 1e-20
	if isDesign {
		return share < exact && distinct(twins) > 2*(f.Spectrum.Rank()+1)
	}
	byChance := distuv.ChiSquared{K: float64(copies)}.Quantile(chance/float64(f.Y.Cols)) / float64(copies)
	return share < min(byChance, material)
}
