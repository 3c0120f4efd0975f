package holdout

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// Stretches is how many a fit divides a series into. They are few, since each is left out
// with its margins, and large folds are costly.
const Stretches = 6

// FeasibleReach returns the most that leaves n rows enough to fit to, beside a stretch and its margins.
func FeasibleReach(n int) int { return max(n-Stretches, 0) / 4 }

// LongestReach returns the most that is found in n rows: what is feasible, up to the length of a stretch.
func LongestReach(n int) int { return min(n/Stretches, FeasibleReach(n)) }

// reach returns the Reach of rows that the user has called a series: the distance at which
// the correlation between neighbours has faded to 0.1.
func (f *search) reach() int {
	const faded = 0.1
	ofTargets := f.lagsOfTargets()
	target := floats.MaxIdx(ofTargets)
	rho := jointCorrelation(ofTargets[target], f.lagOfColumns(target))
	return max(min(int(math.Ceil(math.Log(faded)/math.Log(rho))), LongestReach(f.n)), 1)
}

// looksLikeSeries reports whether both a target and the columns of X follow the row before by
// a correlation above 0.3. An interpolator seems from about there on to predict pure noise.
func (f *search) looksLikeSeries() bool {
	const shortest, following = 30, 0.3
	if f.n < shortest {
		return false
	}
	ofTargets := f.lagsOfTargets()
	target := floats.MaxIdx(ofTargets)
	for ofTargets[target] > following && f.isGroupedByClass(target) {
		ofTargets[target] = 0
		target = floats.MaxIdx(ofTargets)
	}
	if !(ofTargets[target] > following) {
		return false
	}
	ofColumns := f.lagOfColumns(target)
	return ofColumns > following && f.chanceCouldExplain(f.unitTarget(f.s, target), jointCorrelation(ofTargets[target], ofColumns))
}

// jointCorrelation returns the geometric mean of two correlations, or 0 unless both are positive.
func jointCorrelation(ofTarget, ofColumns float64) float64 {
	if !(ofTarget > 0 && ofColumns > 0) {
		return 0
	}
	return min(math.Sqrt(ofTarget*ofColumns), 1-1e-9)
}

// isGroupedByClass reports whether a target has few values, each in one run of rows. One
// class against the rest has a run more, since the rest lies on both sides of it.
func (f *search) isGroupedByClass(target int) bool {
	values := f.s.Values(f.Y.Col(target))
	if f.Measured != nil {
		values = lists.Pick(values, f.Measured[target])
	}
	rows, classes := len(values), len(lists.Distinct(values))
	return 2*classes <= rows && len(slices.Compact(values)) <= classes+1
}

func (f *search) lagsOfTargets() []float64 {
	lags := f.lagOne(f.plain)
	f.undilute(lags)
	return lags
}

// lagOfColumns returns the mean lag-1 correlation of what a target leaves of the columns. Rows
// that are merely sorted by the target follow each other only through it.
func (f *search) lagOfColumns(target int) float64 {
	t := f.s.Temp()
	defer t.Release()
	columns := f.sampledColumns(t)
	if classes := f.classesOf(target); classes != nil {
		columns = f.withinGroups(t, classes, columns)
	} else {
		y := f.unitTarget(t, target)
		t.Gemm(-1, y, t.Mul(y.T(), columns), 1, columns)
	}
	varying := slices.DeleteFunc(f.lagOne(columns), func(lag float64) bool { return lag == 0 })
	return stat.Mean(varying, nil)
}

func (f *search) unitTarget(s *backend.Scope, target int) backend.Matrix {
	y := s.New(f.n, 1)
	s.NormalizeColumns(y, f.plain.Col(target), 1)
	return y
}

// classesOf returns each row's class, where a target is one of several columns that code
// classes against the rest. It is nil for any other target.
func (f *search) classesOf(target int) []int {
	classes, columns := make([]int, f.n), 0
	for k, tie := range f.Ties {
		if tie != f.Ties[target] {
			continue
		}
		columns++
		for row, value := range f.s.Values(f.Y.Col(k)) {
			if value == 1 {
				classes[row] = columns
			}
		}
	}
	if columns < 2 {
		return nil
	}
	return Numbered(classes)
}

// lagOne returns the correlation of each centred column with itself one row on, and 0 for a column of zeros.
func (f *search) lagOne(m backend.Matrix) []float64 {
	t := f.s.Temp()
	defer t.Release()
	centred := t.Sub(m, t.Scaled(1/float64(m.Rows), t.ColumnSums(m)))
	products := t.Columns(backend.Dot, centred.RowRange(1, m.Rows), centred.RowRange(0, m.Rows-1))
	return t.Values(t.Div(products, t.ColumnSquares(centred)).T())
}

// chanceCouldExplain reports whether series of the correlation ρ could have fitted y, a
// unit vector, by their chance likeness. It is not so with very few columns, with a fit
// far better than that, or where the residuals show that the noise is independent, as in
// tall data that is in the order of one of its columns.
func (f *search) chanceCouldExplain(y backend.Matrix, rho float64) bool {
	const negligible, exact, beyondChance = 0.1, 1e-20, 1e-2
	n, rank := float64(f.n), float64(f.rank())
	if rank > n/3 || f.Spectrum == nil {
		return true
	}
	independentRows := n * (1 - rho*rho) / (1 + rho*rho)
	byChance := rank / independentRows // the share of y that such columns fit

	t := f.s.Temp()
	defer t.Release()
	residual := f.unfitted(t, y, f.Spectrum.Rank())
	missed := t.Dot(residual, residual)
	if byChance < negligible || missed < exact || missed < beyondChance && byChance < 0.5 {
		return false
	}
	return f.lagOne(residual)[0] > 3/math.Sqrt(n)-rank/n
}
