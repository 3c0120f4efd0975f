package labelled

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A sample of weight 0, or without any target, is dropped before anything is computed, so that it
// reaches no mean, scale or fold. The held-out predictions then get its row back, empty.

// usedRows are the samples that take part, among n.
type usedRows struct {
	rows []int // nil if all do
	n    int
}

func (p problem) usedRows() usedRows {
	n := p.samples()
	rows := slices.DeleteFunc(lists.Positions(n), func(row int) bool {
		return !slices.ContainsFunc(p.targets, func(t coded) bool { return t.weights[row] > 0 })
	})
	if len(rows) == n {
		rows = nil
	}
	return usedRows{rows, n}
}

// pick returns the data of some samples, given all their features.
func (d Data) pick(x *table.Matrix, rows []int) Data {
	d.X, d.Groups, d.Folds = x.Rows(rows), lists.Pick(d.Groups, rows), lists.Pick(d.Folds, rows)
	d.SampleWeights, d.Targets, d.Covariates = lists.Pick(d.SampleWeights, rows), pickEach(d.Targets, rows), pickEach(d.Covariates, rows)
	return d
}

func pickEach[Column Target | Covariate](columns []Column, rows []int) (picked []Column) {
	for _, column := range columns {
		t := Target(column)
		t.Values, t.Labels = lists.Pick(t.Values, rows), lists.Pick(t.Labels, rows)
		picked = append(picked, Column(t))
	}
	return picked
}

// estimator returns e with any structure that it was given cut down to the rows.
func (u usedRows) estimator(e estimators.Estimator) estimators.Estimator {
	if u.rows == nil || e.Structure == nil {
		return e
	}
	given := *e.Structure
	if len(given.Repeats) == u.n {
		given.Repeats = lists.Pick(given.Repeats, u.rows)
	}
	if given.Relations != nil && given.Relations.RawMatrix().Rows == u.n {
		given.Relations = dense.PickRows(given.Relations, u.rows)
	}
	e.Structure = &given
	return e
}

// spread returns predictions of the used rows, which may be nil, among all rows.
func (u usedRows) spread(p *Predictions) *Predictions {
	if u.rows == nil || p == nil {
		return p
	}
	_, columns := p.Scores.Dims()
	all := &Predictions{Scores: mat.NewDense(u.n, columns, slices.Repeat([]float64{math.NaN()}, u.n*columns))}
	for k, row := range u.rows {
		all.Scores.SetRow(row, p.Scores.RawRowView(k))
	}
	for _, t := range p.Targets {
		t.Values, t.Labels = lists.Spread(t.Values, u.rows, u.n, math.NaN()), lists.Spread(t.Labels, u.rows, u.n, "")
		all.Targets = append(all.Targets, t)
	}
	return all
}
