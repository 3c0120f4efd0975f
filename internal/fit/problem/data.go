package problem

import (
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// Data is a matrix with what has been computed from it, so that several fits
// share their Gram matrices and factorisations.
type Data struct {
	s                   *backend.Scope
	plain, standardized *view
	columns             *columns
	wantsSpreads        bool
	onRead              func(s *backend.Scope, first int, panel backend.Matrix)
}

// NewData returns the data of x, which keeps its results in s. Dense tall data is read at
// once, and is the one copy that a usual fit holds.
func NewData(s *backend.Scope, x gram.Source) *Data {
	n, d := x.Dims()
	if entries := gram.Compressed(x); entries != nil {
		return &Data{s: s, plain: newView(s, inSmallPanels(entries), nil)}
	}
	if n > d && d > 0 {
		return &Data{s: s, plain: newView(s, gram.Resident(x.Columns(s, 0, d)), nil)}
	}
	data := &Data{s: s}
	watched := gram.Watch(x, func(t *backend.Scope, first int, panel backend.Matrix) {
		if data.onRead != nil {
			data.onRead(t, first, panel)
		}
	})
	data.plain = newView(s, gram.Cached(s, watched), nil)
	return data
}

// X returns the columns as they were given.
func (data *Data) X() gram.Source { return data.plain.x }

// Temp returns a scope for the work of one fit.
func (data *Data) Temp() *backend.Scope { return data.s.Temp() }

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
	bases   map[freeColumns]solve.CovariateBasis
}

type freeColumns struct {
	intercept  bool
	covariates *mat.Dense
	mixed      bool // the design starts in float32, and so is kept apart from the exact one
}

func newView(s *backend.Scope, x gram.Source, scales []float64) *view {
	return &view{s, x, scales, map[freeColumns]*solve.Design{}, map[freeColumns]solve.CovariateBasis{}}
}

// basis returns that of some covariates, which takes long to find if they have many levels.
func (v *view) basis(covariates *mat.Dense, intercept bool) solve.CovariateBasis {
	key := freeColumns{intercept: intercept, covariates: covariates}
	if _, known := v.bases[key]; !known {
		v.bases[key] = solve.NewCovariateBasis(covariates, intercept)
	}
	return v.bases[key]
}

func (v *view) designBeside(columns freeColumns) *solve.Design {
	if v.designs[columns] == nil {
		free := solve.Free{Intercept: columns.intercept}
		if columns.covariates != nil {
			free.Covariates = v.basis(columns.covariates, columns.intercept).Of(v.s, columns.covariates)
		}
		v.designs[columns] = solve.NewBeside(v.s, v.x, free)
		v.designs[columns].Allow(float32For(columns.mixed))
	}
	return v.designs[columns]
}

// readColumns returns the data as the rule sees it, once its columns are known to be usable.
func (f *Fit) readColumns() (v *view, err error) {
	data, x := f.Data, inSmallPanels(f.Data.X())
	if data.columns == nil && !f.Standardize && !gram.IsSparse(x) {
		switch {
		case f.N > f.D:
			data.measureTall(f.N)
		case f.D > f.N && f.needsPlainGram():
			data.sumGramAndMeasure(f.N, freeColumns{f.Intercept, f.Covariates, f.inFloat32()})
		}
	}
	if data.columns == nil || f.Standardize && !data.columns.careful {
		measured, err := measure(data.s, x)
		if err != nil {
			return nil, err
		}
		data.columns = measured
	}
	if !f.Standardize {
		return data.plain, data.columns.checkRange(f.Intercept)
	}
	if data.standardized == nil {
		scales, err := data.columns.scales()
		if err != nil {
			return nil, err
		}
		data.standardized = newView(data.s, ScaleColumns(x, scales), scales)
	}
	return data.standardized, nil
}

// ScaleColumns returns x with each column multiplied by its factor.
func ScaleColumns(x gram.Source, factors []float64) gram.Source {
	return gram.Weigh(x, func(dst []float64, first int) { copy(dst, factors[first:]) })
}

// needsPlainGram reports whether X·Xᵀ is all that the fit asks of wide data.
func (f *Fit) needsPlainGram() bool {
	switch {
	case !f.isPlain():
		return f.Structure == nil && !f.Standardize
	case f.Rule.Solver != nil:
		return f.Rule.Solver.UsesInnerProducts
	}
	return !f.Rule.Takes.Covariance && f.Rule.Prior.Kind == ""
}

// measureTall takes the means and sizes of columns that are held whole.
func (data *Data) measureTall(n int) {
	t := data.Temp()
	defer t.Release()
	survey := data.newSurvey(t)
	survey.add(t, 0, gram.Whole(t, data.X()))
	data.columns = survey.ifOrdinary(t, n)
}

// sumGramAndMeasure sums the Gram matrix of wide data. It takes the columns' means and sizes
// as they go by, which spares a pass.
func (data *Data) sumGramAndMeasure(n int, free freeColumns) {
	t := data.Temp()
	defer t.Release()
	survey := data.newSurvey(t)
	data.onRead = survey.add
	data.plain.designBeside(free).Need(covariance.Chain{})
	data.onRead = nil
	data.columns = survey.ifOrdinary(t, n)
}
