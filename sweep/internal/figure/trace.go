package figure

import (
	"cmp"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// Limits fills in the theory of rows that lie between the cells of a sweep, and
// calls found for each that has one. It returns false once its time is spent.
type Limits func(rows []*summary.Row, found func(*summary.Row)) bool

// How finely a curve is traced. Lengths are shares of a panel's side.
const (
	longestStep  = 1.0 / 24   // along x, so that no feature hides between samples
	shortestStep = 1.0 / 2000 // along x, at a kink or a pole
	largestBend  = 1.0 / 1000 // of a sample from the chord of its neighbours

	mostRounds  = 12
	mostSamples = 400 // in a curve
	rowsAtOnce  = 512
)

// A place is a setting on the curve that starts at a row.
type place struct {
	row     *summary.Row
	key     string
	setting float64
}

// refine adds samples to curves until they look smooth. Each round halves the
// steps that need it in all curves, so they are alike wherever the time runs out.
func (p *Plotter) refine(curves []*curve, v view) {
	curves = slices.DeleteFunc(curves, func(c *curve) bool { return c.key == "" || !c.hasLimit(v.column) })
	for range mostRounds {
		wanted := lists.Map(curves, func(c *curve) []place {
			return lists.Map(c.lacks(v), func(setting float64) place { return place{c.rows[0], c.key, setting} })
		})
		p.find(slices.Concat(wanted...), v.xAxis)
		for i, c := range curves {
			for _, at := range wanted[i] {
				c.add(p.known[at])
			}
		}
	}
}

// find works out the places that are not yet known, as far as time allows.
func (p *Plotter) find(places []place, x plot.Axis) {
	places = slices.DeleteFunc(places, func(at place) bool {
		_, tried := p.known[at]
		return tried
	})
	for batch := range slices.Chunk(places, rowsAtOnce) {
		if p.limits == nil {
			return
		}
		var rows []*summary.Row
		placeOf := map[*summary.Row]place{}
		for _, at := range batch {
			p.known[at] = nil
			cell, method, err := p.table.Settings.Vary(at.row.Cell, at.row.Method, at.key, at.setting)
			if err == nil {
				row := &summary.Row{Cell: cell, Method: method}
				rows, placeOf[row] = append(rows, row), at
			}
		}
		timeIsLeft := p.limits(rows, func(row *summary.Row) {
			found := p.sampleOf(row, placeOf[row].setting, x)
			p.known[placeOf[row]] = &found
		})
		if !timeIsLeft {
			p.limits = nil
		}
	}
}

// add passes over a sample without an x, as where that is a mean with no limit.
func (c *curve) add(s *sample) {
	if s == nil || math.IsNaN(s.x) {
		return
	}
	if i, has := c.search(s.setting); !has {
		c.samples = slices.Insert(c.samples, i, *s)
	}
}

// lacks returns the settings that the curve should sample next.
func (c *curve) lacks(v view) (settings []float64) {
	if setting, missed := c.missedThreshold(); missed {
		settings = append(settings, setting)
	}
	if len(c.samples) > mostSamples {
		return settings
	}
	points := lists.Map(c.samples, v.point)
	for i := 1; i < len(points); i++ {
		if !isCoarse(points, i) {
			continue
		}
		if setting, exists := c.between(c.samples[i-1].setting, c.samples[i].setting, v.logSetting); exists {
			settings = append(settings, setting)
		}
	}
	return settings
}

// isCoarse reports whether the step to point i needs a sample within it.
func isCoarse(points []plot.Point, i int) bool {
	from, to := points[i-1], points[i]
	step := math.Abs(to.X - from.X)
	endsTheCurve := math.IsNaN(from.Y) != math.IsNaN(to.Y)
	bends := bend(points, i-1) > largestBend || bend(points, i) > largestBend
	return step > longestStep || step > shortestStep && (endsTheCurve || bends)
}

// bend returns how far point i lies from the chord of its neighbours.
func bend(points []plot.Point, i int) float64 {
	if i == 0 || i == len(points)-1 {
		return 0
	}
	before, p, after := points[i-1], points[i], points[i+1]
	dx, dy := after.X-before.X, after.Y-before.Y
	along := min(max(((p.X-before.X)*dx+(p.Y-before.Y)*dy)/(dx*dx+dy*dy), 0), 1)
	return math.Hypot(p.X-before.X-along*dx, p.Y-before.Y-along*dy)
}

// A view says roughly where a sample will lie in its panel.
type view struct {
	column     string
	xAxis      plot.Axis
	x, y       func(float64) float64
	logSetting bool
}

func (a *arrangement) viewOf(f plot.Figure, y string) view {
	v := view{column: y, xAxis: f.X, x: shares(f.X, a.numbers(a.x)), y: shares(f.Y, a.numbers(y)), logSetting: f.X.Log}
	if a.x != a.along {
		v.logSetting = isGeometric(a.numbers(a.along))
	}
	return v
}

// point has no y where the limit is not finite.
func (v view) point(s sample) plot.Point {
	y := limitOf(s.limit, v.column)
	if !finite.Is(y) {
		y = math.NaN()
	}
	return plot.Point{X: v.x(s.x), Y: v.y(y)}
}

// shares maps an axis that holds some ascending values onto [0, 1]. What lies far
// outside is not seen, so it all has one place.
func shares(axis plot.Axis, values []float64) func(float64) float64 {
	values = slices.DeleteFunc(slices.Clone(values), func(value float64) bool {
		return !finite.Is(axis.Straighten(value)) || axis.Ceiling != 0 && value > axis.Ceiling
	})
	if len(values) == 0 {
		values = []float64{1}
	}
	low := axis.Straighten(*cmp.Or(axis.Low, &values[0]))
	high := axis.Straighten(*cmp.Or(axis.High, &values[len(values)-1]))
	width := high - low
	if width <= 1e-6*math.Abs(low) { // level data, which say nothing of the curve between them
		width = cmp.Or(math.Abs(low), 1)
	}
	return func(value float64) float64 { return min(max((axis.Straighten(value)-low)/width, -1), 2) }
}
