package sweep

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/sim/schedule"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/internal/figure"
	"github.com/ridgeless/ridgeless/sweep/settings"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// Theory returns the table of a sweep with its limits alone. They are computed
// on the CPU, as they are in a sweep.
func Theory(ctx context.Context, s *settings.Settings, o Options) (*summary.Table, error) {
	s, err := o.adopt(s)
	if err != nil {
		return nil, err
	}
	asked, err := auto.Select(o.Compute, backend.Cost{}) // a wrong or missing backend is an error here too
	if err != nil {
		return nil, err
	}
	defer asked.Close()
	r, err := newRunner(ctx, withoutSamplers(s), o)
	if err != nil {
		return nil, err
	}
	t, err := r.table(ctx, func(err error) error {
		if !errors.Is(err, population.ErrImpossible) {
			return err
		}
		o.logf("notice: %v", err)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i := range t.Rows {
		t.Rows[i].Sampler = "" // nothing was drawn
	}
	return t, nil
}

// withoutSamplers returns the settings with every cell on direct. The limits are the same, and
// any other sampler takes longer to set up than they do.
func withoutSamplers(s *settings.Settings) *settings.Settings {
	plain := *s
	plain.Cells = slices.Clone(s.Cells)
	for i := range plain.Cells {
		plain.Cells[i].Sampler = population.Direct
	}
	return &plain
}

// Plot saves the plot of a table, such as that of [Theory], in the format that
// ends the path: .svg, .png or .pdf.
func Plot(ctx context.Context, t *summary.Table, path string, o Options) error {
	plotter := figure.New(t, o.limitsForCurves(ctx))
	main := plotter.Main(mostPanels)
	if err := ctx.Err(); err != nil {
		return err
	}
	if !plotter.Has(plotter.Column()) {
		return badinput.Errorf("there is nothing to plot: no limit of %s is known for these estimators", plotter.Column())
	}
	o.logLines(plotter.Slopes())
	return main.Save(path)
}

// table returns the rows with their limits, and without trials. A cell whose limits
// fail has none, if tolerate returns nil for its error.
func (r *runner) table(ctx context.Context, tolerate func(error) error) (*summary.Table, error) {
	theories := make([]model.Theory, len(r.cells))
	work := func(s *backend.Scope, i int) (model.Theory, error) {
		return r.cells[i].model.Theory(s, r.cells[i].ModelMethods())
	}
	err := r.eachTheory(ctx, len(r.cells), work, func(done schedule.Done[model.Theory]) error {
		c := r.cells[done.Task]
		theories[done.Task] = done.Value
		if done.Err == nil {
			return nil
		}
		theories[done.Task] = noTheory(len(c.Methods))
		return tolerate(fmt.Errorf("no limits for %s: %w", r.settings.Label(c.Values), done.Err))
	})
	if err != nil {
		return nil, err
	}
	t := &summary.Table{Settings: r.settings}
	for i, c := range r.cells {
		for m := range c.Methods {
			row := summary.Row{Cell: c.Cell, Method: &c.Methods[m], Sampler: c.model.SamplerName()}
			setTheory(&row, theories[i], m)
			if err := setOwnLimit(&row); err != nil && ctx.Err() == nil {
				r.logf("notice: the theory of %s has failed: %v", r.label(c, m), err)
			}
			t.Rows = append(t.Rows, row)
		}
	}
	return t, ctx.Err()
}

func setTheory(row *summary.Row, theory model.Theory, method int) {
	row.Limit, row.MinimaxExponent = theory.Limits[method], theory.MinimaxExponent
	row.EffectiveRank, row.EffectiveRankSquared = theory.EffectiveRank, theory.EffectiveRankSquared
}

func noTheory(methods int) model.Theory {
	nan := math.NaN()
	limits := slices.Repeat([]model.Limit{model.NoLimit()}, methods)
	return model.Theory{Limits: limits, EffectiveRank: nan, EffectiveRankSquared: nan, MinimaxExponent: nan}
}

// eachTheory works out some cells side by side, on the CPU.
func (o Options) eachTheory(ctx context.Context, cells int, work func(*backend.Scope, int) (model.Theory, error), done func(schedule.Done[model.Theory]) error) error {
	return o.onHost(func(host backend.Backend) error {
		return schedule.Run(ctx, []backend.Backend{host}, make([]backend.Cost, cells), work, done)
	})
}

// curveBudget is the time for all the limits that a sweep's plots need between
// its cells. Most take a small part of it; dear ones get coarser curves.
const curveBudget = 5 * time.Second

func (o Options) limitsForCurves(ctx context.Context) figure.Limits {
	left := curveBudget
	return func(rows []*summary.Row, found func(*summary.Row)) bool {
		began := time.Now()
		ctx, cancel := context.WithTimeout(ctx, left)
		defer cancel()
		cells := lists.GroupBy(rows, func(r *summary.Row) string { return r.Cell.Key }) // whose methods share the dear work
		work := func(s *backend.Scope, i int) (model.Theory, error) { return theoryOf(s, cells[i]) }
		err := o.eachTheory(ctx, len(cells), work, func(done schedule.Done[model.Theory]) error {
			if done.Err != nil {
				return nil // the curve does without a point that its model refuses
			}
			for m, row := range cells[done.Task] {
				setTheory(row, done.Value, m)
				_ = setOwnLimit(row) // the curve has a gap where that fails
				found(row)
			}
			return nil
		})
		left -= time.Since(began)
		return err == nil
	}
}

func theoryOf(s *backend.Scope, rows []*summary.Row) (model.Theory, error) {
	var methods []plan.Method
	for _, row := range rows {
		methods = append(methods, row.Method.Method)
	}
	cell := rows[0].Cell.Cell
	cell.Sampler = population.Direct // see withoutSamplers
	m, err := model.New(s, cell, methods)
	if err != nil {
		return model.Theory{}, err
	}
	return m.Theory(s, methods)
}
