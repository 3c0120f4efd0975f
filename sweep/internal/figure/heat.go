package figure

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/settings"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// wantsHeatMap reports whether the settings name a colour, or put lists along both x and y.
func wantsHeatMap(s *settings.Settings) bool {
	isList := func(column string) bool { return slices.Contains(s.Axes, column) }
	listAlongX := isList(s.Plot.X) || (s.Plot.X == "" && len(s.Axes) > 1)
	return s.Plot.Z != "" || (listAlongX && isList(s.Plot.Y))
}

// numericAxes returns the lists of at least two numbers, the best for x first.
func (a *arrangement) numericAxes() []string {
	return slices.DeleteFunc(a.byPromise(a.table.Settings.Axes, ""), func(axis string) bool { return len(a.numbers(axis)) < 2 })
}

func (a *arrangement) arrangeHeatMap() {
	asked := a.table.Settings.Plot
	unclaimed := func() string {
		free := slices.DeleteFunc(a.numericAxes(), func(axis string) bool { return axis == a.x || axis == a.up || axis == asked.Panels })
		return append(free, "")[0]
	}
	a.up, a.z = asked.Y, cmp.Or(asked.Z, "risk")
	a.x = cmp.Or(a.x, unclaimed())
	a.up = cmp.Or(a.up, unclaimed())
	a.panels = slices.DeleteFunc(slices.Clone(a.table.Settings.Axes), func(axis string) bool { return axis == a.x || axis == a.up })
}

// onMap reports whether a row has a number on both axes, as min-norm has not where λ is one.
func (a *arrangement) onMap(row *summary.Row) bool {
	_, hasX := settings.Number(row.Value(a.x))
	_, hasY := settings.Number(row.Value(a.up))
	return hasX && hasY
}

func (p *Plotter) heatMap(z string, asked request, mostPanels int, remarks *notes) plot.Figure {
	a := p.arrangement
	f := plot.Figure{X: a.settingAxis(a.x, requestOfX(a.table.Settings.Plot)), Y: a.settingAxis(a.up, requestOfY(a.table.Settings.Plot))}
	var rows []*summary.Row
	for _, row := range a.rows {
		if a.onMap(row) {
			rows = append(rows, row)
		} else {
			remarks.add("Left out: " + a.offMapName(row))
		}
	}
	panels := groupBy(rows, func(r *summary.Row) string { return joinParts(a.seriesName(r), a.describe(r, a.panels)) })
	var values []float64
	for _, g := range remarks.first(panels, mostPanels, "panels") {
		tiles := a.tiles(g.rows, z, f)
		for _, tile := range tiles {
			if tile.Mark != plot.Infinite && finite.Is(tile.Value) {
				values = append(values, tile.Value)
			} else if tile.Mark == 0 {
				remarks.add("Blank: no value")
			}
		}
		panel := plot.Panel{Title: g.name, Tiles: tiles}
		if line := p.boundary(g.rows, z, f); len(line) > 1 {
			panel.Series = []plot.Series{{Name: "threshold in theory", Line: line}}
		}
		f.Panels = append(f.Panels, panel)
	}
	slices.Sort(values)
	colours := asked.applyTo(a.axis(z), !allOf(rows, model.WithLabels...) && isWide(values))
	f.Z = &colours
	if a.showsLimits(z) {
		remarks.add("Limits in theory")
	}
	return f
}

func (a *arrangement) offMapName(row *summary.Row) string {
	name := row.Method.Estimator
	for _, axis := range []string{a.x, a.up} {
		switch value := row.Value(axis).(type) {
		case string:
			name = joinParts(name, a.describeValue(axis, value))
		case nil:
			name = joinParts(name, "which has no "+symbolOf(axis))
		}
	}
	return name
}

func joinParts(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

func (a *arrangement) tiles(rows []*summary.Row, z string, f plot.Figure) (tiles []plot.Tile) {
	xs, ys := newDivision(rows, a.x, f.X), newDivision(rows, a.up, f.Y)
	for _, row := range rows {
		tile := plot.Tile{Value: numberOf(a.shown(row, z)), Mark: failure(row, z)}
		// The mean of a few draws says nothing where the limit is infinite.
		if math.IsInf(tile.Value, 0) || math.IsInf(limitOf(row.Limit, z), 0) && !math.IsNaN(tile.Value) {
			tile.Mark = plot.Infinite
		}
		tile.Left, tile.Right = xs.edgesOf(row)
		tile.Bottom, tile.Top = ys.edgesOf(row)
		tiles = append(tiles, tile)
	}
	slices.SortStableFunc(tiles, func(s, t plot.Tile) int { return cmp.Or(cmp.Compare(s.Bottom, t.Bottom), cmp.Compare(s.Left, t.Left)) })
	return tiles
}

// A division cuts an axis halfway between the values of a column.
type division struct {
	column        string
	values, edges []float64
}

func newDivision(rows []*summary.Row, column string, axis plot.Axis) division {
	values := lists.Map(rows, func(r *summary.Row) float64 { return position(axis, r.Value(column)) })
	d := division{column: column, values: lists.SortedSet(values)}
	centers := lists.Map(d.values, axis.Straighten)
	last := len(centers) - 1
	before, after := centers[0]-1, centers[0]+1 // where a case has a single value
	if last > 0 {
		before, after = 2*centers[0]-centers[1], 2*centers[last]-centers[last-1]
	}
	centers = slices.Concat([]float64{before}, centers, []float64{after})
	d.edges = lists.Generate(last+2, func(i int) float64 { return axis.Bend((centers[i] + centers[i+1]) / 2) })
	return d
}

// edgesOf returns where a row's tile begins and ends. Values of gamma that round
// to one size have one cell, which covers them all.
func (d division) edgesOf(row *summary.Row) (from, to float64) {
	first, _ := slices.BinarySearch(d.values, numberOf(row.Value(d.column)))
	end := first + 1
	if d.column == "gamma" {
		const rounding = 1 + 1e-12
		size, ratio := float64(row.Cell.Features()), row.Cell.Ratio()
		lowest, _ := slices.BinarySearch(d.values, ratio/rounding)
		next, _ := slices.BinarySearch(d.values, ratio*(size+1)/size/rounding)
		first, end = min(first, lowest), max(end, next)
	}
	return d.edges[first], d.edges[end]
}
