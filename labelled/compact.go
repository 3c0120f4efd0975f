package labelled

import (
	"context"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A run is the neighbouring columns [first, end) of one band. The band after the last has the columns in none.
type run struct{ band, first, end int }

// compactRuns returns the runs that [problem.compacted] would rotate, and how many columns
// it would leave of n × d data. They are nil where that would change the fit or save too little.
func compactRuns(e estimators.Estimator, n, d int) (runs []run, width int) {
	if kind, _ := e.Kind(); e.Standardize || !kind.Kernel { // the others see more than inner products
		return nil, d
	}
	bandOf := slices.Repeat([]int{len(e.Bands)}, d)
	for b, band := range e.Bands {
		for _, j := range band.Columns {
			if 0 <= j && j < d { // the fit refuses any other
				bandOf[j] = b
			}
		}
	}
	for first, end := 0, 1; first < d; end++ {
		if end == d || bandOf[end] != bandOf[first] {
			runs, width = append(runs, run{bandOf[first], first, end}), width+min(end-first, n)
			first = end
		}
	}
	if 2*width > d || len(runs) > 2*len(e.Bands)+1 {
		return nil, d
	}
	return runs, width
}

// compacted returns the problem and the estimator with each long run of columns rotated into n
// of them. The rows keep their inner products in each band, so that every fold has the same
// fit, at a cost that no longer grows with d. Gaps are filled in each fold, and so prevent it.
func (p problem) compacted(ctx context.Context, e estimators.Estimator) (problem, estimators.Estimator, error) {
	n, d := p.x.Dims()
	runs, width := compactRuns(e, n, d)
	if runs == nil || p.Impute || gram.IsSparse(p.x) {
		return p, e, nil
	}
	e.Bands = slices.Clone(e.Bands)
	for k := range e.Bands {
		e.Bands[k].Columns = nil
	}
	file, x := p.x, gram.Source(p.x)
	if !e.NoIntercept { // which spares the rotation the digits of a large offset
		x = gram.Centered(x)
	}
	err := backend.Run(ctx, p.backend, 0, func(s *backend.Scope) error {
		all, next := s.New(n, width), 0
		for _, r := range runs {
			t, end := s.Temp(), next+min(r.end-r.first, n)
			t.Copy(all.ColRange(next, end), r.inFewColumns(t, x))
			t.Release()
			if r.band < len(e.Bands) {
				e.Bands[r.band].Columns = append(e.Bands[r.band].Columns, lists.Range(next, end)...)
			}
			next = end
		}
		p.x = table.Wrap(s.ToGonum(all))
		return file.Err()
	})
	return p, e, err
}

// inFewColumns returns the run's columns of x, rotated into no more of them than x has rows.
func (r run) inFewColumns(s *backend.Scope, x gram.Source) backend.Matrix {
	n, _ := x.Dims()
	if r.end-r.first <= n {
		return x.Columns(s, r.first, r.end)
	}
	return gram.Triangle(s, gram.New(n, r.end-r.first, func(t *backend.Scope, j0, j1 int) backend.Matrix {
		return x.Columns(t, r.first+j0, r.first+j1)
	}))
}
