package bench

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// SavePlot draws time against d, with a panel for each operation, and marks where
// a GPU overtakes the CPU. The file's name ends in .svg, .png or .pdf.
func (r *Report) SavePlot(path string) error { return figure(r.Results, r.Machine.String()).Save(path) }

// SavePlot draws time against d for both machines. The file's name ends in .svg, .png or .pdf.
func (c *Comparison) SavePlot(path string) error {
	var results []Result
	for _, p := range c.Pairs {
		p.A.Backend, p.B.Backend = "A: "+p.A.Backend, "B: "+p.B.Backend
		results = append(results, p.A, p.B)
	}
	return figure(lists.Distinct(results), fmt.Sprintf("A: %v\nB: %v", c.Machines[0], c.Machines[1])).Save(path)
}

func figure(results []Result, note string) plot.Figure {
	f := plot.Figure{Title: "Time against d", X: plot.Axis{Label: "d", Log: true}, Y: plot.Axis{Label: "seconds", Log: true}, Note: note}
	for _, x := range results {
		title := x.Op
		if squareOps[x.Op] == nil {
			title = fmt.Sprintf("%s, n = %d", x.Op, x.N)
		}
		panel := find(&f.Panels, plot.Panel{Title: title}, func(p plot.Panel) bool { return p.Title == title })
		series := find(&panel.Series, plot.Series{Name: x.Backend, Dotted: true}, func(s plot.Series) bool { return s.Name == x.Backend })
		series.Points = append(series.Points, plot.Point{X: float64(x.D), Y: x.Seconds, YErr: x.Seconds * x.Spread / 2})
	}
	for i := range f.Panels {
		panel := &f.Panels[i]
		for j := range panel.Series {
			series := &panel.Series[j]
			slices.SortStableFunc(series.Points, func(a, b plot.Point) int { return cmp.Compare(a.X, b.X) })
			series.Line = series.Points
			if d, ok := crossover(panel.Series[0].Points, series.Points); ok && panel.Series[0].Name == "cpu" {
				panel.Rules = append(panel.Rules, plot.Rule{X: d, Label: fmt.Sprintf("%s wins from %.0f", series.Name, d)})
			}
		}
	}
	return f
}

// find returns the first item that matches, which is missing if there was none.
func find[T any](items *[]T, missing T, matches func(T) bool) *T {
	if !slices.ContainsFunc(*items, matches) {
		*items = append(*items, missing)
	}
	return &(*items)[slices.IndexFunc(*items, matches)]
}

// crossover returns the d from which the challenger stays faster, if it was slower
// before. Between two sizes, times are taken to follow a power law.
func crossover(host, challenger []plot.Point) (d float64, found bool) {
	var lastD, lastLead float64
	for _, p := range challenger {
		i := slices.IndexFunc(host, func(q plot.Point) bool { return q.X == p.X })
		if i < 0 {
			continue
		}
		lead := math.Log(host[i].Y / p.Y)
		if lead <= 0 {
			found = false
		} else if lastD > 0 && lastLead <= 0 {
			d, found = lastD*math.Pow(p.X/lastD, lastLead/(lastLead-lead)), true
		}
		lastD, lastLead = p.X, lead
	}
	return d, found
}
