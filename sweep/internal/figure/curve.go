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
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// A curve is the limit of one series, as a function of the setting that varies
// along it. Its first samples are the series' own cells.
type curve struct {
	group
	key     string   // the setting, or empty if the rows differ in no number
	whole   bool     // it takes whole numbers
	samples []sample // by ascending setting
}

type sample struct {
	setting float64
	x       float64 // often the setting itself
	limit   model.Limit
}

func (a *arrangement) newCurve(g group, x plot.Axis) *curve {
	c := &curve{group: g, key: a.along}
	if c.key == "gamma" { // only whole sizes have limits, and steps between them would show
		c.key = model.KindOf(g.rows[0].Cell.Model).Size
	}
	_, c.whole = g.rows[0].Parameter(c.key).(int64)
	if x.Names != nil || slices.ContainsFunc(g.rows, func(r *summary.Row) bool { return math.IsNaN(c.settingOf(r)) }) {
		c.key = ""
	}
	slices.SortStableFunc(c.rows, func(r, s *summary.Row) int {
		return cmp.Or(cmp.Compare(c.settingOf(r), c.settingOf(s)), cmp.Compare(a.positionOf(r, x), a.positionOf(s, x)))
	})
	c.samples = lists.Map(c.rows, func(r *summary.Row) sample { return a.sampleOf(r, c.settingOf(r), x) })
	return c
}

func (c *curve) settingOf(row *summary.Row) float64 { return numberOf(row.Parameter(c.key)) }

func (a *arrangement) sampleOf(row *summary.Row, setting float64, axis plot.Axis) sample {
	x := limitOf(row.Limit, a.x) // as with the bias along x
	if math.IsNaN(x) {
		x = a.positionOf(row, axis)
	}
	return sample{setting, x, row.Limit}
}

func (c *curve) hasLimit(y string) bool {
	return slices.ContainsFunc(c.samples, func(s sample) bool { return finite.Is(limitOf(s.limit, y)) })
}

// search returns the place of a setting among the samples, and whether one has it.
func (c *curve) search(setting float64) (int, bool) {
	return slices.BinarySearchFunc(c.samples, setting, func(s sample, setting float64) int { return cmp.Compare(s.setting, setting) })
}

// missedThreshold returns the setting at which d = n, if it lies between two samples.
func (c *curve) missedThreshold() (setting float64, missed bool) {
	for _, rule := range thresholds(c.rows, c.key) {
		i, sampled := c.search(rule.X)
		setting, missed = rule.X, !sampled && i > 0 && i < len(c.samples)
	}
	return setting, missed
}

// line returns the curve of a column. It has a gap where the limit is infinite,
// and never passes under a peak at d = n whose height it does not know.
func (c *curve) line(y string) (line []plot.Point) {
	for _, s := range c.samples {
		point := plot.Point{X: s.x, Y: limitOf(s.limit, y)}
		if math.IsInf(point.Y, 0) {
			point.Y = math.NaN()
		}
		line = append(line, point)
	}
	if setting, missed := c.missedThreshold(); missed && c.rows[0].Method.Interpolates() {
		i, _ := c.search(setting)
		line = slices.Insert(line, i, plot.Point{X: math.NaN()})
	}
	return line
}

// between returns a setting about halfway between two, if there is one.
func (c *curve) between(low, high float64, log bool) (float64, bool) {
	middle := (low + high) / 2
	if log && low > 0 {
		middle = math.Sqrt(low) * math.Sqrt(high)
	}
	if !c.whole {
		return middle, low < middle && middle < high
	}
	const reach, negligible, wide = 100, 1e-4, 12
	best, least := 0.0, math.Inf(1)
	for step := 0; step < 2*reach && least > negligible; step++ { // offsets 0, 1, −1, 2, −2, …
		offset := (step + 1) / 2
		if step%2 == 0 {
			offset = -offset
		}
		setting := math.Round(middle) + float64(offset)
		if low < setting && setting < high && c.rounding(setting) < least {
			best, least = setting, c.rounding(setting)
		}
	}
	return best, least <= negligible || high-low > wide && finite.Is(least)
}

// rounding returns the largest share that a count loses by being whole at a
// setting: d = ⌊γ n⌋, or ⌊d · fraction⌋. Such losses would make a curve a saw.
func (c *curve) rounding(setting float64) (loss float64) {
	cell := c.rows[0].Cell
	for key := range cell.Values {
		scalesSize := key == "gamma" && cell.FromGamma() && c.key == model.KindOf(cell.Model).Base
		scalesPart := strings.HasSuffix(key, ".fraction") && c.key == "d"
		if (scalesSize || scalesPart) && cell.Values.Number(key) > 0 {
			count := cell.Values.Number(key) * setting * (1 + 1e-12)
			loss = max(loss, 1-math.Floor(count)/count)
		}
	}
	return loss
}
