package figure

import (
	"cmp"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// Beyond these a plot is too crowded to read.
const (
	mostSeries  = 40
	mostMarkers = 120 // in a series
)

// lines returns the plot of a column against x.
func (p *Plotter) lines(y string, asked request, mostPanels int, remarks *notes) plot.Figure {
	isRate := allOf(p.rows, model.WithLabels...)
	f := plot.Figure{X: p.settingAxis(p.x, requestOfX(p.table.Settings.Plot)), Y: asked.applyTo(p.axis(y), !isRate && isWide(p.numbers(y)))}
	f.Y.Ceiling = p.ceiling(y)
	f.Y.Whole = isRate // whose peak is at most a half

	panels := groupBy(p.rows, func(r *summary.Row) string { return p.describe(r, p.panels) })
	var everywhere []*summary.Row // estimators that lack the option that tells the panels apart
	if i := slices.IndexFunc(panels, func(g group) bool { return g.name == "" }); i >= 0 && len(panels) > 1 {
		everywhere = panels[i].rows
		panels = slices.Delete(panels, i, i+1)
	}
	panels = remarks.first(panels, mostPanels, "panels")
	curves := make([][]*curve, len(panels))
	for i, panel := range panels {
		for _, g := range remarks.first(groupBy(slices.Concat(panel.rows, everywhere), p.seriesName), mostSeries, "series") {
			curves[i] = append(curves[i], p.newCurve(g, f.X))
		}
	}
	p.refine(slices.Concat(curves...), p.viewOf(f, y))

	for i, g := range panels {
		panel := plot.Panel{Title: g.name, Rules: thresholds(g.rows, p.x)}
		for _, c := range curves[i] {
			series := p.series(c, y, f, remarks)
			if len(series.Points)+len(series.Line) > 0 {
				panel.Series = append(panel.Series, series)
			} else if p.showsLimits(y) {
				remarks.add("No limit is known for " + c.rows[0].Method.Estimator)
			}
		}
		f.Panels = append(f.Panels, panel)
	}
	return f
}

// positionOf returns where a row lies along x. For gamma that is the ratio that was
// simulated, which at a small n is not quite the one asked for.
func (a *arrangement) positionOf(row *summary.Row, x plot.Axis) float64 {
	if a.x == "gamma" {
		return row.Cell.Ratio()
	}
	return position(x, a.shown(row, a.x))
}

// series draws the means of a curve's rows, with their limits where there are any.
func (a *arrangement) series(c *curve, y string, f plot.Figure, remarks *notes) plot.Series {
	if len(c.rows) == 1 && math.IsNaN(a.positionOf(c.rows[0], f.X)) {
		return a.level(c.group, y, f, remarks)
	}
	series := plot.Series{Name: c.name}
	for _, row := range c.rows {
		point := plot.Point{X: a.positionOf(row, f.X), Y: position(f.Y, a.shown(row, y)), YErr: row.Mean(y).SE, Mark: failure(row, y)}
		switch {
		case math.IsNaN(point.X) || math.IsNaN(point.Y) && point.Mark == 0:
		case a.showsLimits(y):
			series.Anchors = append(series.Anchors, point)
		default:
			series.Points = append(series.Points, point)
		}
		if point.YErr > 0 {
			remarks.add("Bars: ± 1 standard error")
		}
	}
	switch {
	case c.hasLimit(y):
		series.Line = c.line(y)
		if f.X.Names != nil || len(series.Line) == 1 {
			series.Line = dashes(series.Line, f.X)
		}
		remarks.add(a.limitsNote(y))
	case len(series.Points) > 1 && f.X.Names == nil:
		series.Line, series.Dotted = series.Points, true
		remarks.add("Dotted lines: means, joined")
	}
	series.Points = thin(series.Points)
	return series
}

func (a *arrangement) limitsNote(y string) string {
	if a.showsLimits(y) {
		return "Lines: limits in theory"
	}
	return "Solid lines: limits in theory"
}

// level draws a row that is the same at any x, as min-norm is when that is λ.
func (a *arrangement) level(g group, y string, f plot.Figure, remarks *notes) plot.Series {
	row, series := g.rows[0], plot.Series{Name: g.name, Dotted: !a.showsLimits(y)}
	xs, value, mark := a.span(f.X), position(f.Y, a.shown(row, y)), failure(row, y)
	if mark == plot.Failed {
		remarks.add(g.name + " failed in every repeat")
	}
	if xs == nil || math.IsNaN(value) {
		return series
	}
	series.Line = []plot.Point{{X: xs[0], Y: value, Mark: mark}, {X: xs[1], Y: value}}
	if series.Dotted {
		remarks.add("Level lines: means that x does not change")
	} else {
		remarks.add(a.limitsNote(y))
	}
	return series
}

// ceiling keeps a mean that has no finite limit, as at d = n, from flattening the others.
func (a *arrangement) ceiling(column string) float64 {
	ceiling, diverges := 0.0, false
	for _, row := range a.rows {
		value := numberOf(a.shown(row, column))
		if math.IsInf(limitOf(row.Limit, column), 1) {
			diverges = true
		} else if 2*value > ceiling {
			ceiling = 2 * value
		}
	}
	if !diverges {
		return 0
	}
	return ceiling
}

// dashes returns a short level line through each point.
func dashes(points []plot.Point, axis plot.Axis) (line []plot.Point) {
	for _, p := range points {
		reach := 0.25
		if axis.Names == nil {
			reach = math.Abs(p.X) / 20
		}
		line = append(line, plot.Point{X: p.X - reach, Y: p.Y}, plot.Point{X: p.X + reach, Y: p.Y}, plot.Point{X: math.NaN()})
	}
	return line
}

// thin keeps one of every few points, and by choice a marked one.
func thin(points []plot.Point) (kept []plot.Point) {
	for piece := range slices.Chunk(points, len(points)/mostMarkers+1) {
		kept = append(kept, slices.MaxFunc(piece, func(p, q plot.Point) int { return cmp.Compare(p.Mark, q.Mark) }))
	}
	return kept
}
