package plot

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A Mark warns of a point or a tile. The figure explains those that it shows.
type Mark int

// The zero value is no mark.
const (
	PartlyFailed Mark = iota + 1
	Failed            // it has no value
	Infinite          // for a tile
	beyond            // a point that lies off its axis
)

var meanings = map[Mark]string{
	PartlyFailed: "Failed in some repeats: mean of the others",
	Failed:       "Failed in every repeat",
	Infinite:     "Infinite, or its limit is",
	beyond:       "Beyond the axis",
}

const (
	markRadius = 2.6
	keyIndent  = 13
)

// draw draws the mark's sign, within a radius.
func (m Mark) draw(c draw.Canvas, at vg.Point, radius vg.Length, ink color.Color) {
	c.SetLineStyle(draw.LineStyle{Color: ink, Width: radius / 3})
	switch m {
	case PartlyFailed:
		c.Stroke(spokes(at, 6, 0.25, radius))
	case Failed:
		c.Stroke(spokes(at, 4, 0.125, 1.3*radius))
	case Infinite:
		c.FillText(textStyle(4.4*radius, ink, text.XCenter, text.YCenter), at.Add(vg.Point{Y: 0.45 * radius}), "∞")
	case beyond:
		c.Fill(marker{corners: 3, turn: 0.25, radius: radius}.path(at))
	}
}

func spokes(center vg.Point, count int, turn float64, radius vg.Length) (path vg.Path) {
	for _, corner := range (marker{count, turn, radius}).path(center)[:count] {
		path.Move(center)
		path.Line(corner.Pos)
	}
	return path
}

// marked returns the points that carry a series' marks.
func (l *layout) marked(series Series) []Point {
	points := series.Points
	if len(points) == 0 {
		points = series.Line
	}
	return slices.DeleteFunc(l.visible(points), func(p Point) bool {
		return p.Mark == 0 || math.IsNaN(p.X) || math.IsNaN(p.Y) && p.Mark != Failed
	})
}

// drawMarks puts a mark beside its point. Those without a value stand along the
// top of the panel, where none reads as a good result, in a row for each series.
func (l *layout) drawMarks(c draw.Canvas, all []Series) {
	const step = 3 * markRadius
	row := c.Max.Y - step
	for _, series := range all {
		points := l.marked(series)
		for _, p := range points {
			at := l.place(c, p.X, p.Y, 0).Add(vg.Point{X: 5.5, Y: 5.5})
			if p.Mark == Failed {
				at = vg.Point{X: l.place(c, p.X, 0, 0).X, Y: row}
			}
			p.Mark.draw(c, at, markRadius, l.look(series).colour())
		}
		if slices.ContainsFunc(points, func(p Point) bool { return p.Mark == Failed }) {
			row = max(row-step, c.Center().Y)
		}
	}
}

func (l *layout) collectKeys() {
	used := map[Mark]bool{}
	for _, panel := range l.Panels {
		for _, series := range panel.Series {
			for _, p := range l.marked(series) {
				used[p.Mark] = true
			}
			used[beyond] = used[beyond] || slices.ContainsFunc(l.visible(series.Points), l.isBeyond)
		}
		for _, tile := range l.visibleTiles(panel.Tiles) {
			used[tile.Mark] = true
		}
	}
	l.keys = lists.Filter([]Mark{PartlyFailed, Failed, Infinite, beyond}, func(mark Mark) bool { return used[mark] })
}

// drawKeys says what the marks mean, from a top left corner down.
func (l *layout) drawKeys(c draw.Canvas, at vg.Point) {
	const half = 4.5
	for _, mark := range l.keys {
		center := at.Add(vg.Point{X: half, Y: -half - 1})
		if fill, has := markFills[mark]; has && l.Z != nil {
			corner := vg.Point{X: half, Y: half}
			l.drawTile(c, vg.Rectangle{Min: center.Sub(corner), Max: center.Add(corner)}, fill, mark)
		} else {
			mark.draw(c, center, markRadius, black)
		}
		c.FillText(textStyle(smallSize-1, grey, text.XLeft, text.YTop), at.Add(vg.Point{X: keyIndent}), meanings[mark])
		at.Y -= legendRow - 3
	}
}
