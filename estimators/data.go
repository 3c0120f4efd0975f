package estimators

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// Data is a matrix with what has been computed from it, so that several fits
// share their Gram matrices and factorisations.
type Data struct {
	plain, standardized *view
	columns             *columns
	onRead              func(s *backend.Scope, first int, panel backend.Matrix)
}

// NewData returns the data of x, which keeps its results in s. Dense tall data is read at
// once, and is the one copy that a usual fit holds.
func NewData(s *backend.Scope, x gram.Source) *Data {
	n, d := x.Dims()
	if entries := gram.Compressed(x); entries != nil {
		return &Data{plain: newView(s, inSmallPanels(entries), nil)}
	}
	if n > d && d > 0 {
		return &Data{plain: newView(s, gram.Resident(x.Columns(s, 0, d)), nil)}
	}
	data := &Data{}
	watched := gram.Watch(x, func(t *backend.Scope, first int, panel backend.Matrix) {
		if data.onRead != nil {
			data.onRead(t, first, panel)
		}
	})
	data.plain = newView(s, gram.Cached(s, watched), nil)
	return data
}

// inSmallPanels returns x, to be walked in panels that are a small part of it if it is tall.
func inSmallPanels(x gram.Source) gram.Source {
	if n, d := x.Dims(); n > d {
		return gram.Narrow(x, max(1<<20/n, 8))
	}
	return x
}

// A view is the data with its columns scaled, or not.
type view struct {
	s       *backend.Scope
	x       gram.Source
	scales  []float64
	designs map[freeColumns]*solve.Design
}

type freeColumns struct {
	intercept  bool
	covariates *mat.Dense
	mixed      bool // the design starts in float32, and so is kept apart from the exact one
}

func newView(s *backend.Scope, x gram.Source, scales []float64) *view {
	return &view{s, x, scales, map[freeColumns]*solve.Design{}}
}

func (v *view) designBeside(columns freeColumns) *solve.Design {
	if v.designs[columns] == nil {
		free := solve.Free{Intercept: columns.intercept}
		if columns.covariates != nil {
			free.Covariates = newCovariateBasis(columns.covariates, columns.intercept).of(v.s, columns.covariates)
		}
		v.designs[columns] = solve.NewBeside(v.s, v.x, free)
		v.designs[columns].Allow(float32For(columns.mixed))
	}
	return v.designs[columns]
}

// view returns the data as an estimator sees it, once its columns are known to be usable.
func (data *Data) view(e Estimator, needsPlainGram, inFloat32 bool) (v *view, err error) {
	s, x := data.plain.s, inSmallPanels(data.plain.x)
	n, d := x.Dims()
	if data.columns == nil && !e.Standardize && !gram.IsSparse(x) && (n > d || needsPlainGram && d > n) {
		data.glance(freeColumns{!e.NoIntercept, e.Covariates, inFloat32})
	}
	if data.columns == nil || e.Standardize && data.columns.deviations == nil {
		measured, err := measure(s, x)
		if err != nil {
			return nil, err
		}
		data.columns = measured
	}
	if !e.Standardize {
		return data.plain, data.columns.checkRange(!e.NoIntercept)
	}
	if data.standardized == nil {
		scales, err := data.columns.scales()
		if err != nil {
			return nil, err
		}
		data.standardized = newView(s, gram.Weigh(x, func(dst []float64, first int) { copy(dst, scales[first:]) }), scales)
	}
	return data.standardized, nil
}

// glance takes the columns' means and sizes, which is all that ordinary data needs.
// Those of wide data are taken as they go by into the Gram matrix, which spares a pass.
func (data *Data) glance(free freeColumns) {
	t := data.plain.s.Temp()
	defer t.Release()
	n, d := data.plain.x.Dims()
	seen := t.Full(d, 2, math.NaN())
	take := func(s *backend.Scope, first int, panel backend.Matrix) {
		out := seen.RowRange(first, first+panel.Cols).T()
		s.Reduce(backend.Sum, panel, panel, out.Row(0))
		s.Reduce(backend.AbsMax, panel, panel, out.Row(1))
	}
	if n > d {
		take(t, 0, gram.Whole(t, data.plain.x))
	} else {
		data.onRead = take
		data.plain.designBeside(free).Need(covariance.Chain{})
		data.onRead = nil
	}
	t.Scale(seen.Col(0), 1/float64(n))
	values := t.Values(seen)
	if c := (&columns{means: values[:d], sizes: values[d:]}); c.ordinary() {
		data.columns = c
	}
}
