package figure

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// Slopes describes the power law that fits each series of the main plot, if the settings ask for that.
func (p *Plotter) Slopes() (lines []string) {
	if !p.table.Settings.Plot.Slope || p.z != "" {
		return nil
	}
	y := p.Column()
	for _, g := range groupBy(p.rows, func(r *summary.Row) string { return joinParts(p.seriesName(r), p.describe(r, p.panels)) }) {
		slope := p.slope(g.rows, func(r *summary.Row) float64 { return numberOf(p.shown(r, y)) })
		if math.IsNaN(slope) {
			continue
		}
		line := fmt.Sprintf("Slope of %s: %.3f", g.name, slope)
		ofLimits := p.slope(g.rows, func(r *summary.Row) float64 { return limitOf(r.Limit, y) })
		if !p.showsLimits(y) && !math.IsNaN(ofLimits) {
			line += fmt.Sprintf(" (in theory %.3f)", ofLimits)
		}
		lines = append(lines, line)
	}
	return lines
}

// slope fits log y to log x by least squares, over the points within plot.xlim at which both
// are positive and finite. It is NaN unless those have two values of x.
func (p *Plotter) slope(rows []*summary.Row, value func(*summary.Row) float64) float64 {
	ends := p.table.Settings.Plot.XLim
	var xs, ys []float64
	for _, row := range rows {
		x, y := p.positionOf(row, plot.Axis{}), value(row)
		beyond := ends.Low != nil && x < *ends.Low || ends.High != nil && x > *ends.High
		if !beyond && finite.Is(math.Log(x)) && finite.Is(math.Log(y)) {
			xs, ys = append(xs, math.Log(x)), append(ys, math.Log(y))
		}
	}
	if len(xs) == 0 || slices.Min(xs) == slices.Max(xs) {
		return math.NaN()
	}
	_, slope := stat.LinearRegression(xs, ys, nil, false)
	return slope
}
