package figure

import (
	"cmp"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// transitions are the columns whose limit jumps between 0 and 1.
var transitions = []string{"separable", "recovered"}

// A crossing is a range of one setting of a row, within which a limit jumps.
type crossing struct {
	row       *summary.Row // at the low end
	low, high float64
}

// boundary returns the line across a heat map at which the limit of z jumps. It looks along the
// axis that crosses the line more often.
func (p *Plotter) boundary(rows []*summary.Row, z string, f plot.Figure) (line []plot.Point) {
	if measure, _ := summary.LimitColumn(z); !slices.Contains(transitions, measure) {
		return nil
	}
	acrossY, acrossX := crossings(rows, p.up, p.x, z), crossings(rows, p.x, p.up, z)
	if len(acrossY) >= len(acrossX) {
		for k, y := range p.narrow(acrossY, p.up, z, f.Y) {
			line = append(line, plot.Point{X: numberOf(acrossY[k].row.Value(p.x)), Y: y})
		}
		return line
	}
	for k, x := range p.narrow(acrossX, p.x, z, f.X) {
		line = append(line, plot.Point{X: x, Y: numberOf(acrossX[k].row.Value(p.up))})
	}
	return line
}

// crossings returns the first one along a column, for each value of the other column in turn.
func crossings(rows []*summary.Row, along, other, z string) (found []crossing) {
	at := func(row *summary.Row, column string) float64 { return numberOf(row.Value(column)) }
	rows = slices.SortedFunc(slices.Values(rows), func(r, s *summary.Row) int {
		return cmp.Or(cmp.Compare(at(r, other), at(s, other)), cmp.Compare(at(r, along), at(s, along)))
	})
	for _, line := range lists.GroupBy(rows, func(r *summary.Row) float64 { return at(r, other) }) {
		for k, next := range line[1:] {
			if math.Abs(limitOf(next.Limit, z)-limitOf(line[k].Limit, z)) == 1 {
				found = append(found, crossing{line[k], at(line[k], along), at(next, along)})
				break
			}
		}
	}
	return found
}

// narrow halves some crossings as far as time allows, and returns their middles.
func (p *Plotter) narrow(all []crossing, key, z string, axis plot.Axis) []float64 {
	const halvings = 6
	middle := func(c crossing) float64 { return axis.Bend((axis.Straighten(c.low) + axis.Straighten(c.high)) / 2) }
	for range halvings {
		places := lists.Map(all, func(c crossing) place { return place{c.row, key, middle(c)} })
		p.find(slices.Clone(places), axis)
		for k, at := range places {
			switch found := p.known[at]; {
			case found == nil:
			case limitOf(found.limit, z) == limitOf(at.row.Limit, z):
				all[k].low = at.setting
			default:
				all[k].high = at.setting
			}
		}
	}
	return lists.Map(all, middle)
}
