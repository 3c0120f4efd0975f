package labelled

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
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

// withoutUnused returns the data of the samples that take part.
func (o Options) withoutUnused(ctx context.Context, data Data, candidates ...estimators.Estimator) (Data, usedRows, error) {
	if data.check() != nil {
		return data, usedRows{}, nil // the caller reports that, after any fault of the settings
	}
	n, _ := data.X.Dims()
	rows := slices.DeleteFunc(lists.Positions(n), func(row int) bool {
		weighsNothing := data.SampleWeights != nil && data.SampleWeights[row] == 0
		return weighsNothing || !slices.ContainsFunc(data.Targets, func(t Target) bool { return t.has(row) })
	})
	if len(rows) == n {
		return data, usedRows{n: n}, nil
	}
	o.checksLate = false
	whole, err := o.prepare(ctx, data, candidates...) // so that a fault is named by its row in the data as given
	if err != nil {
		return data, usedRows{}, err
	}
	data.X, data.Groups, data.Folds = whole.x.Rows(rows), lists.Pick(data.Groups, rows), lists.Pick(data.Folds, rows)
	data.SampleWeights, data.Targets, data.Covariates = lists.Pick(data.SampleWeights, rows), pickEach(data.Targets, rows), pickEach(data.Covariates, rows)
	return data, usedRows{rows, n}, nil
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
