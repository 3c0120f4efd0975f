package figure

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/sweep/settings"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// Check refuses a [plot] table that the sweep cannot satisfy, before it runs.
func Check(s *settings.Settings) error {
	if err := CheckColumns(s.Plot, summary.Columns(s)); err != nil && s.Own == nil { // a function may bring the column
		return err
	}
	if wantsHeatMap(s) {
		return arrange(withoutResults(s)).checkHeatMap()
	}
	if requestOfZ(s.Plot) != (request{}) {
		return badinput.Errorf("plot.zlabel, plot.zlim and plot.logz belong to a heat map: set plot.z too, as to \"risk\"")
	}
	if s.Plot.XLim != (settings.Ends{}) {
		a := arrange(withoutResults(s))
		if a.axis(a.x).Names != nil {
			return badinput.Errorf("plot.xlim needs numbers along x, and %s holds none", a.x)
		}
	}
	return nil
}

// CheckColumns refuses a [plot] table that names any but the given columns.
func CheckColumns(p settings.Plot, columns []string) error {
	for _, choice := range [][2]string{{"x", p.X}, {"y", p.Y}, {"z", p.Z}, {"panels", p.Panels}} {
		if name := choice[1]; name != "" && !slices.Contains(columns, name) {
			return badinput.Errorf("plot.%s: summary.csv has no column %q%s", choice[0], name, settings.Suggest(name, columns))
		}
	}
	return nil
}

func withoutResults(s *settings.Settings) *summary.Table {
	t := &summary.Table{Settings: s}
	for i := range s.Cells {
		for m := range s.Cells[i].Methods {
			t.Rows = append(t.Rows, summary.Row{Cell: &s.Cells[i], Method: &s.Cells[i].Methods[m]})
		}
	}
	return t
}

func (a *arrangement) checkHeatMap() error {
	lists := a.numericAxes()
	if !slices.Contains(lists, a.x) || !slices.Contains(lists, a.up) || a.x == a.up {
		return badinput.Errorf("a heat map needs two lists of numbers as plot.x and plot.y, and this sweep's are: %s", cmp.Or(strings.Join(lists, ", "), "none"))
	}
	if !slices.ContainsFunc(a.rows, a.onMap) {
		return badinput.Errorf("a heat map needs an estimator that has both %s and %s", a.x, a.up)
	}
	if a.axis(a.z).Names != nil {
		return badinput.Errorf("plot.z needs a column of numbers, and %s holds none", a.z)
	}
	for _, axis := range []struct {
		column string
		log    *bool
	}{{a.x, a.table.Settings.Plot.LogX}, {a.up, a.table.Settings.Plot.LogY}} {
		values := a.numbers(axis.column)
		suitsLog := values[0] > 0 || (values[0] == 0 && len(values) != 2)
		if axis.log != nil && *axis.log && !suitsLog {
			return badinput.Errorf("a heat map cannot have %s = %v on a log axis", axis.column, values[0])
		}
	}
	return nil
}
