// Package figure turns a sweep's table into plots. One column runs along x, the
// estimators and their options are series, and other axes of the grid are panels.
// A heat map has a second axis along y, and a panel for each of the rest.
package figure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/sweep/settings"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// A Plotter makes the plots of one table, which share the limits found between its cells.
type Plotter struct {
	*arrangement
	limits Limits            // nil once it is spent
	known  map[place]*sample // nil where there is none
}

// New returns the plotter of a table. Without limits, curves are polygons through its cells.
func New(t *summary.Table, limits Limits) *Plotter {
	return &Plotter{arrange(t), limits, map[place]*sample{}}
}

// Column returns what the settings ask to see.
func (p *Plotter) Column() string {
	if p.z != "" {
		return p.z
	}
	return cmp.Or(p.table.Settings.Plot.Y, "risk")
}

// Label returns the usual name of a column.
func (p *Plotter) Label(column string) string { return p.axis(column).Label }

// Has reports whether a column has anything to show.
func (p *Plotter) Has(column string) bool {
	return slices.ContainsFunc(p.rows, func(row *summary.Row) bool { return settings.Format(p.shown(row, column)) != "" })
}

// Main returns the plot that the settings ask for.
func (p *Plotter) Main(mostPanels int) plot.Figure {
	f := p.Of(p.Column(), mostPanels)
	f.Title = p.table.Settings.Plot.Title
	return f
}

// Of returns the plot of any column, without a title.
func (p *Plotter) Of(column string, mostPanels int) plot.Figure {
	asked := requestOfY(p.table.Settings.Plot)
	draw := p.lines
	if p.z != "" {
		asked, draw = requestOfZ(p.table.Settings.Plot), p.heatMap
	}
	if column != p.Column() {
		asked = request{}
	}
	var remarks notes
	f := draw(column, asked, mostPanels, &remarks)
	slices.Sort(remarks)
	if column == p.Column() {
		remarks = append(remarks, p.Slopes()...)
	}
	f.Note = strings.Join(remarks, "\n")
	return f
}

type notes []string

func (n *notes) add(note string) {
	if !slices.Contains(*n, note) {
		*n = append(*n, note)
	}
}

// first returns no more groups than a plot can show, and notes if there are more.
func (n *notes) first(groups []group, most int, what string) []group {
	if len(groups) <= most {
		return groups
	}
	n.add(fmt.Sprintf("The first %d of %d %s", most, len(groups), what))
	return groups[:most]
}

// limitOf returns NaN for a column without a limit. A column of limits is its own.
func limitOf(limit model.Limit, column string) float64 {
	measure, _ := summary.LimitColumn(column)
	return limit.Of(measure)
}

// showsLimits reports whether a plot of the column has limits alone.
func (a *arrangement) showsLimits(column string) bool {
	_, isLimit := summary.LimitColumn(column)
	return isLimit || !a.simulated && model.HasLimit(column)
}

// shown returns what a plot shows of a row in a column.
func (a *arrangement) shown(row *summary.Row, column string) any {
	if a.showsLimits(column) {
		return limitOf(row.Limit, column)
	}
	return row.Value(column)
}

// failure returns the mark of a mean that lacks the repeats in which its method failed.
func failure(row *summary.Row, column string) plot.Mark {
	lacksThem := slices.ContainsFunc(summary.Measures, func(m summary.Measure) bool { return m.Name == column && !m.OfDraw })
	switch {
	case !lacksThem || row.Failed() == 0:
		return 0
	case row.Failed() < row.Repeats():
		return plot.PartlyFailed
	}
	return plot.Failed
}
