package figure

import (
	"slices"

	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/sweep/settings"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// thresholds marks where there are as many features as samples, if that is one
// value of a column for all the rows.
func thresholds(rows []*summary.Row, column string) []plot.Rule {
	rule := threshold(rows[0].Cell, column)
	if rule.Label == "" || slices.ContainsFunc(rows, func(r *summary.Row) bool { return threshold(r.Cell, column) != rule }) {
		return nil
	}
	return []plot.Rule{rule}
}

// threshold returns the value of a column at which a cell has as many features as
// samples, or the zero rule.
func threshold(c *settings.Cell, column string) plot.Rule {
	kind, n := model.KindOf(c.Model), float64(c.N)
	label := symbolOf(c.Seen()) + " = n"
	switch {
	case column == "gamma" && c.Seen() == kind.Size:
		return plot.Rule{X: n / c.Values.Number(kind.Base), Label: label}
	case column == c.Seen():
		return plot.Rule{X: n, Label: label}
	case column == "n":
		return plot.Rule{X: c.Values.Number(c.Seen()), Label: label}
	}
	return plot.Rule{}
}
