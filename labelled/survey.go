package labelled

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A spread describes the values of one column.
type spread struct {
	mean      float64
	deviation float64 // 0 for a column that is constant but for rounding, or too large to square
	reach     float64 // the largest distance from the mean
}

func newSpread(mean, squares, reach float64, n int) spread {
	if !finite.Is(squares) {
		return spread{}
	}
	if reach <= 1e-12*math.Abs(mean) {
		squares = 0
	}
	return spread{mean, math.Sqrt(squares / float64(n)), reach}
}

// spreadOf returns that of n values, of which all but those given are 0.
func spreadOf(values []float64, n int) spread {
	mean, squares, reach := floats.Sum(values)/float64(n), 0.0, 0.0
	if zeros := n - len(values); zeros > 0 {
		squares, reach = float64(zeros)*mean*mean, math.Abs(mean)
	}
	for _, value := range values {
		squares, reach = squares+(value-mean)*(value-mean), max(reach, math.Abs(value-mean))
	}
	return newSpread(mean, squares, reach, n)
}

// A survey takes the spread of each column while a fit reads them, which spares a pass of its own.
type survey struct {
	s    *backend.Scope
	x    gram.Source    // for the fit to read
	seen backend.Matrix // a row for each column: its mean, its sum of squares about that, and its reach
	done int            // the columns seen so far
}

func newSurvey(s *backend.Scope, x gram.Source) *survey {
	v := &survey{s: s, x: x}
	if _, d := x.Dims(); !gram.IsSparse(x) {
		v.x, v.seen = gram.Watch(x, v.take), s.New(d, 3)
	}
	return v
}

// surveyCost returns the memory of the spreads of d columns, and of the ranges that are made from them.
func surveyCost(d int) backend.Cost {
	const valuesOfAColumn = 12
	return backend.Cost{Memory: backend.Bytes(valuesOfAColumn * float64(d))}
}

// take measures the columns of a panel that come next.
func (v *survey) take(s *backend.Scope, first int, panel backend.Matrix) {
	n, _ := v.x.Dims()
	if panel.Rows < n || first > v.done {
		return
	}
	blockValues := 1 << 16 // which stay in the cache
	if s.Device().GPU {    // which pays for each launch
		blockValues = 1 << 22
	}
	width := max(blockValues/n, 8)
	if !panel.IsColumnMajor() { // a short piece of each row would waste most of what is fetched
		width = max(width, 512)
	}
	for end := first + panel.Cols; v.done < end; v.done = min(v.done+width, end) {
		columns := panel.ColRange(v.done-first, min(v.done+width, end)-first)
		measure(s, columns, max(blockValues/columns.Cols, 1), v.seen.RowRange(v.done, v.done+columns.Cols).T())
	}
}

// measure sets the rows of out to each column's mean, its sum of squares about that, and its reach.
// It centres so many rows at a time.
func measure(s *backend.Scope, columns backend.Matrix, height int, out backend.Matrix) {
	t, n, means := s.Temp(), columns.Rows, out.Row(0)
	defer t.Release()
	t.Reduce(backend.Sum, columns, columns, means)
	t.Scale(means, 1/float64(n))
	blocks := (n + height - 1) / height
	squares, reaches := t.New(columns.Cols, blocks).T(), t.New(columns.Cols, blocks).T()
	room := t.New(min(height, n), columns.Cols)
	if !columns.IsColumnMajor() { // a copy in another order would cost more than all the rest
		room = backend.ColumnMajor(room.Buffer, room.Cols, room.Rows).T()
	}
	for k := range blocks {
		block := columns.RowRange(k*height, min((k+1)*height, n))
		centered := room.RowRange(0, block.Rows)
		t.Map(backend.Linear, 1, block, -1, means.Broadcast(block.Rows, block.Cols), centered)
		t.Reduce(backend.Dot, centered, centered, squares.Row(k))
		t.Reduce(backend.AbsMax, centered, centered, reaches.Row(k))
	}
	t.Reduce(backend.Sum, squares, squares, out.Row(1))
	t.Reduce(backend.AbsMax, reaches, reaches, out.Row(2))
}

// spreads returns that of each column.
func (v *survey) spreads() []spread {
	n, d := v.x.Dims()
	spreads := make([]spread, d)
	if entries := gram.Compressed(v.x); entries != nil {
		for j := range spreads {
			_, values := entries.Column(j)
			spreads[j] = spreadOf(values, n)
		}
		return spreads
	}
	if v.done < d {
		_ = gram.Walk(v.s, v.x, func(*backend.Scope, int, backend.Matrix) {}) // the failure sticks
	}
	seen := v.s.Values(v.seen)
	for j := range spreads {
		spreads[j] = newSpread(seen[j], seen[d+j], seen[2*d+j], n)
	}
	return spreads
}

// unlikeScales returns a notice where a few columns dwarf many others, under an estimator that minds.
func unlikeScales(spreads []spread, names Features, e estimators.Estimator, report *Report) []option.Message {
	const byFar = 100
	kind, _ := e.Kind()
	isPenalized := func(t TargetReport) bool { return t.Lambda == nil || *t.Lambda > 0 }
	unpenalized := kind.Name == "min-norm" || !slices.ContainsFunc(report.Targets, isPenalized)
	isLeastSquares := unpenalized && e.Kernel.Kind == "" && report.N > report.D+1
	scalesAreModelled := kind.Covariance || e.Prior.Kind != "" || e.Bands != nil
	if e.Standardize || isLeastSquares || scalesAreModelled {
		return nil
	}
	deviations, widest := make([]float64, 0, len(spreads)), 0
	for j, column := range spreads {
		if column.deviation > 0 {
			deviations = append(deviations, column.deviation)
		}
		if column.deviation > spreads[widest].deviation {
			widest = j
		}
	}
	isDwarfed := func(deviation float64) bool { return byFar*deviation < spreads[widest].deviation }
	dwarfed := floats.Count(isDwarfed, deviations)
	if dwarfed == 0 || 4*dwarfed < len(deviations) {
		return nil
	}
	return []option.Message{option.Messagef("column %s varies over %d times as much as %d of the %d columns, which count for little beside it; if their units differ, try %v",
		phrase.Printable(names.Name(widest)), byFar, dwarfed, len(spreads), option.Standardize)}
}
