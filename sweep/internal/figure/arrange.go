package figure

import (
	"cmp"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/settings"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// An arrangement gives each axis of the grid its part in a plot.
type arrangement struct {
	table  *summary.Table
	rows   []*summary.Row
	x      string
	along  string // the axis that varies along x, which may be another column
	up     string // the axis along y, in a heat map
	z      string // and its colour
	legend []string
	panels []string
	sorted map[string][]float64 // what numbers has found

	simulated bool // some row has trials; if none has, limits stand in for the means
}

func arrange(t *summary.Table) *arrangement {
	a := &arrangement{table: t, x: t.Settings.Plot.X, sorted: map[string][]float64{}}
	for i := range t.Rows {
		a.rows = append(a.rows, &t.Rows[i])
		a.simulated = a.simulated || t.Rows[i].Repeats() > 0
	}
	if wantsHeatMap(t.Settings) {
		a.arrangeHeatMap()
	} else {
		a.arrangeLines()
	}
	return a
}

func (a *arrangement) arrangeLines() {
	t := a.table
	axes, candidates := t.Settings.Axes, a.byPromise(t.Settings.Axes, t.Settings.Plot.Panels)
	if a.x == "" {
		a.x = append(candidates, "estimator")[0]
	}
	a.along = a.x
	if !slices.Contains(axes, a.x) && a.x != "estimator" {
		if i := slices.IndexFunc(candidates, a.moves); i >= 0 {
			a.along = candidates[i]
		}
	}

	asked := t.Settings.Plot.Panels
	if asked != "" {
		a.panels = []string{asked}
	}
	oneMethod := len(groupBy(a.rows, func(r *summary.Row) string { return r.Method.Key })) == 1
	for _, axis := range axes {
		switch {
		case axis == a.along || axis == asked:
		case asked != "" || oneMethod || t.IsOption(axis):
			a.legend = append(a.legend, axis)
		default:
			a.panels = append(a.panels, axis)
		}
	}
}

// byPromise orders axes by how well they would serve as x: the one with the
// most numbers first, and of equal ones the dimension.
func (a *arrangement) byPromise(axes []string, except string) []string {
	promise := map[string]float64{}
	for _, axis := range axes {
		follows := slices.ContainsFunc(a.rows, func(r *summary.Row) bool { return r.Formula(axis) != nil })
		if axis != "seed" && !follows {
			promise[axis] = float64(len(a.numbers(axis)))
		}
		if axis == "gamma" || axis == "d" || axis == "width" {
			promise[axis] += 0.5
		}
	}
	axes = slices.DeleteFunc(slices.Clone(axes), func(axis string) bool { return axis == except })
	slices.SortStableFunc(axes, func(p, q string) int { return cmp.Compare(promise[q], promise[p]) })
	return axes
}

// moves reports whether x changes with an axis while the others stay fixed.
func (a *arrangement) moves(axis string) bool {
	others := slices.DeleteFunc(slices.Concat(a.table.Settings.Axes, []string{"estimator"}), func(other string) bool { return other == axis })
	return slices.ContainsFunc(groupBy(a.rows, func(r *summary.Row) string { return a.describe(r, others) }), func(g group) bool {
		first := settings.Format(g.rows[0].Value(a.x))
		return slices.ContainsFunc(g.rows, func(r *summary.Row) bool { return settings.Format(r.Value(a.x)) != first })
	})
}

func (a *arrangement) seriesName(r *summary.Row) string {
	parts := []string{r.Method.Estimator, a.describe(r, a.legend)}
	if word, ok := r.Method.Values[a.x].(string); ok && len(a.numbers(a.x)) > 0 {
		parts = append(parts, word) // as "oracle" among numbers for λ
	} else if !slices.Contains(a.table.Settings.Axes, "ridge.lambda") {
		parts = append(parts, a.describe(r, []string{"ridge.lambda"}))
	}
	return joinParts(parts...)
}

// allOf reports whether the rows are all of one model.
func allOf(rows []*summary.Row, models ...string) bool {
	return lists.All(rows, func(r *summary.Row) bool { return slices.Contains(models, r.Cell.Model) })
}

type group struct {
	name string
	rows []*summary.Row
}

// groupBy keeps the order in which names first appear.
func groupBy(rows []*summary.Row, name func(*summary.Row) string) []group {
	return lists.Map(lists.GroupBy(rows, name), func(members []*summary.Row) group { return group{name(members[0]), members} })
}

// describe names a row's values in some columns, as in "ρ = 0.5, uniform".
func (a *arrangement) describe(r *summary.Row, columns []string) string {
	var parts []string
	for _, column := range columns {
		if value := cmp.Or(r.Formula(column), r.Parameter(column), r.Value(column)); value != nil {
			parts = append(parts, a.describeValue(column, value))
		}
	}
	return strings.Join(parts, ", ")
}

func (a *arrangement) describeValue(column string, value any) string {
	name := symbolOf(column)
	if slices.ContainsFunc(a.table.Settings.Own, func(own settings.Own) bool { return own.Name == keys.Table(column) }) {
		name = keys.LastPart(column) // the series has the estimator's name already
	}
	switch value := value.(type) {
	case float64:
		return name + " = " + shortNumber(value, a.numbers(column))
	case string:
		if column == "case" || column == "estimator" {
			return value
		}
		return name + " = " + shortPath(value)
	case bool:
		if value {
			return name
		}
		return "not " + name
	}
	return name + " = " + settings.Format(value)
}

func symbolOf(column string) string {
	return cmp.Or(symbols[column], strings.TrimSuffix(column, ".kind"))
}

// shortNumber rounds a value no further than tells it from a whole number, and
// from its neighbours among some ascending values.
func shortNumber(value float64, among []float64) string {
	i, _ := slices.BinarySearch(among, value)
	neighbours := append([]float64{math.Round(value)}, among[max(i-1, 0):min(i+2, len(among))]...)
	for digits := 6; ; digits++ {
		spell := func(x float64) string { return strconv.FormatFloat(x, 'g', digits, 64) }
		if !slices.ContainsFunc(neighbours, func(x float64) bool { return x != value && spell(x) == spell(value) }) {
			return spell(value)
		}
	}
}

// shortPath keeps the last folder of a path, which is often what tells files apart.
func shortPath(word string) string {
	if !filepath.IsAbs(word) {
		return word
	}
	return filepath.Join(filepath.Base(filepath.Dir(word)), filepath.Base(word))
}
