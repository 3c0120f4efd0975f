package plot

import (
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Sizes, in points.
const (
	titleSize, labelSize, smallSize = 12, 10.5, 9

	pad        = 8
	legendRow  = 14
	legendKey  = 28
	mostLegend = 40 // entries
)

var (
	black = color.Gray{0x1a}
	grey  = color.Gray{0x66}
	faint = color.Gray{0xe8}
)

// A layout is a figure with every part measured.
type layout struct {
	Figure
	x, y, z        scale
	xTicks, yTicks []tick
	legend         []Series // the first of each name
	notes          []string
	keys           []Mark // those in use

	underBar, overBar bool // some tiles lie beyond that end of the colour bar

	columns       int
	panel, gap    vg.Point
	left, top     vg.Length // margins around the grid of panels
	width, height vg.Length
}

func newLayout(f Figure) *layout {
	l := &layout{Figure: f, columns: min(max(len(f.Panels), 1), 3), panel: vg.Point{X: 330, Y: 240}}
	l.collect()
	if len(f.Panels) == 4 {
		l.columns = 2
	}
	ticks := 6.0
	if len(f.Panels) > 1 {
		l.panel, l.gap, ticks = vg.Point{X: 220, Y: 175}, vg.Point{X: 16, Y: 40}, 4
	}
	if f.Y.Names != nil {
		l.panel.Y = 20 * vg.Length(len(f.Y.Names)+1)
	}
	l.xTicks, l.yTicks = l.x.ticks(ticks), l.y.ticks(ticks+1)
	if f.Z != nil { // more would label the edges between tiles
		l.yTicks = l.y.ticks(ticks - 1)
	}
	if f.X.Names != nil {
		l.panel.X = max(l.panel.X, min((widest(l.xTicks)+pad)*vg.Length(len(f.X.Names)), 900))
	}

	l.left, l.top = 2*pad+widest(l.yTicks), pad
	if f.Y.Label != "" {
		l.left += labelSize + pad/2
	}
	if f.Title != "" {
		l.top += titleSize + pad
	}
	if slices.ContainsFunc(f.Panels, func(p Panel) bool { return p.Title != "" }) {
		l.top += labelSize + pad/2
	}
	side := vg.Length(0)
	for _, series := range l.legend[:min(len(l.legend), mostLegend)] {
		side = max(side, legendKey+textWidth(smallSize+0.5, printable(series.Name)))
	}
	for _, note := range l.notes {
		side = max(side, textWidth(smallSize-1, note))
	}
	for _, mark := range l.keys {
		side = max(side, keyIndent+textWidth(smallSize-1, meanings[mark]))
	}
	grid := l.grid()
	l.width = max(l.left+grid.X+l.barWidth()+side+3*pad, l.left+textWidth(titleSize, printable(f.Title))+pad)
	l.height = l.top + max(grid.Y+smallSize+labelSize+3*pad, legendRow*vg.Length(min(len(l.legend), mostLegend)+len(l.notes)+len(l.keys)+2))
	return l
}

// collect finds the ranges of the axes and the entries of the legend.
func (l *layout) collect() {
	var xs, ys, barEnds, lineYs []float64
	for _, panel := range l.Panels {
		for _, series := range panel.Series {
			if series.Name != "" && l.index(series.Name) < 0 {
				l.legend = append(l.legend, series)
			}
			for _, p := range l.visible(series.Points) {
				xs = append(xs, p.X, p.X-p.XErr, p.X+p.XErr)
				barEnds = append(barEnds, p.Y-p.YErr, p.Y+p.YErr)
			}
			for _, p := range l.visible(series.Line) {
				xs, lineYs = append(xs, p.X), append(lineYs, p.Y)
			}
			for _, p := range l.visible(series.firm()) {
				ys = append(ys, p.Y)
			}
		}
	}
	l.x, l.y = newScale(l.X, xs, nil), newScale(l.Y, ys, append(barEnds, lineYs...))
	if l.Z != nil {
		l.scaleTiles()
	}
	l.collectKeys()
	for line := range strings.Lines(l.Note) {
		l.notes = append(l.notes, printable(line))
	}
	if len(l.legend) > mostLegend {
		l.notes = append([]string{"… and more"}, l.notes...)
	}
}

// visible leaves out the points beyond the ends given to x, which have no say in the range of y.
func (l *layout) visible(points []Point) []Point {
	return slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return l.X.hides(p.X) })
}

func (s Series) firm() []Point {
	switch {
	case len(s.Points) > 0:
		return s.Points
	case len(s.Anchors) > 0:
		return s.Anchors
	}
	return s.Line
}

func (l *layout) index(name string) int {
	return slices.IndexFunc(l.legend, func(s Series) bool { return s.Name == name })
}

// grid returns the size of all the panels together.
func (l *layout) grid() vg.Point {
	rows := max((len(l.Panels)+l.columns-1)/l.columns, 1)
	return vg.Point{X: vg.Length(l.columns) * (l.panel.X + l.gap.X), Y: vg.Length(rows) * (l.panel.Y + l.gap.Y)}.Sub(l.gap)
}

func textWidth(size vg.Length, s string) vg.Length { return textStyle(size, black, 0, 0).Width(s) }

// fitted returns a size at which a text takes no more than some room.
func fitted(size vg.Length, s string, room vg.Length) vg.Length {
	return size * min(room/textWidth(size, printable(s)), 1)
}

func widest(ticks []tick) (width vg.Length) {
	for _, t := range ticks {
		width = max(width, textWidth(smallSize, t.label))
	}
	return width
}

func (l *layout) draw(c draw.Canvas) {
	grid, top := l.grid(), l.height-l.top
	c.FillText(textStyle(titleSize, black, text.XLeft, text.YTop), vg.Point{X: l.left, Y: l.height - pad/2}, printable(l.Title))
	c.FillText(textStyle(fitted(labelSize, l.X.Label, grid.X+l.left), black, text.XCenter, text.YTop),
		vg.Point{X: l.left + grid.X/2, Y: top - grid.Y - smallSize - pad}, printable(l.X.Label))
	upright := textStyle(fitted(labelSize, l.Y.Label, grid.Y+pad), black, text.XCenter, text.YTop)
	upright.Rotation = math.Pi / 2
	c.FillText(upright, vg.Point{X: pad / 2, Y: top - grid.Y/2}, printable(l.Y.Label))

	for i, panel := range l.Panels {
		row, column := vg.Length(i/l.columns), vg.Length(i%l.columns)
		corner := vg.Point{X: l.left + column*(l.panel.X+l.gap.X), Y: top - l.panel.Y - row*(l.panel.Y+l.gap.Y)}
		area := draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{Min: corner, Max: corner.Add(l.panel)}}
		l.drawTiles(area, panel.Tiles)
		l.drawAxes(area, panel, column == 0)
		for _, series := range panel.Series {
			l.drawLine(area, series)
		}
		for _, series := range panel.Series {
			l.drawPoints(area, series)
		}
		l.drawMarks(area, panel.Series)
	}
	if l.Z != nil {
		l.drawBar(c, vg.Point{X: l.left + grid.X + 1.5*pad, Y: top - l.panel.Y})
	}
	l.drawLegend(c, vg.Point{X: l.left + grid.X + l.barWidth() + 1.5*pad, Y: top - legendRow/2})
}

func (l *layout) drawAxes(c draw.Canvas, panel Panel, labelY bool) {
	ink, grid := draw.LineStyle{Color: black, Width: 0.6}, draw.LineStyle{Color: faint, Width: 0.5}
	if l.Z != nil {
		grid.Width = 0 // it would lie on the tiles
	}
	for _, t := range l.xTicks {
		x := c.X(t.at)
		if t.label != "" {
			c.StrokeLine2(grid, x, c.Min.Y, x, c.Max.Y)
			tickLabel(c, l.X, t.label, vg.Point{X: x, Y: c.Min.Y - smallSize - 1}, 0.5)
		}
		c.StrokeLine2(ink, x, c.Min.Y, x, c.Min.Y-t.length())
	}
	for _, t := range l.yTicks {
		y := c.Y(t.at)
		if t.label != "" {
			c.StrokeLine2(grid, c.Min.X, y, c.Max.X, y)
			if labelY {
				tickLabel(c, l.Y, t.label, vg.Point{X: c.Min.X - 6, Y: y + 1}, 1)
			}
		}
		c.StrokeLine2(ink, c.Min.X, y, c.Min.X-t.length(), y)
	}
	for _, rule := range panel.Rules {
		if at := l.x.position(rule.X); 0 < at && at < 1 {
			c.StrokeLine2(draw.LineStyle{Color: grey, Width: 0.6, Dashes: []vg.Length{3, 2}}, c.X(at), c.Min.Y, c.X(at), c.Max.Y)
			c.FillText(textStyle(smallSize-1, grey, text.XLeft, text.YBottom), vg.Point{X: c.X(at) + 3, Y: c.Min.Y + 3}, printable(rule.Label))
		}
	}
	c.SetLineStyle(ink)
	c.Stroke(c.Rectangle.Path())
	c.FillText(textStyle(fitted(labelSize-0.5, panel.Title, l.panel.X+pad), black, text.XCenter, text.YBottom), vg.Point{X: c.Center().X, Y: c.Max.Y + 5}, printable(panel.Title))
}

func (t tick) length() vg.Length {
	if t.label == "" {
		return 2
	}
	return 3.5
}

// tickLabel writes a label with the given share of its width left of a point.
func tickLabel(c draw.Canvas, axis Axis, label string, at vg.Point, share vg.Length) {
	exponent := ""
	if axis.Names == nil {
		label, exponent, _ = strings.Cut(label, "^")
	}
	const raisedSize = smallSize * 0.75
	at.X -= share * (textWidth(smallSize, label) + textWidth(raisedSize, exponent))
	c.FillText(textStyle(smallSize, black, text.XLeft, text.YCenter), at, label)
	c.FillText(textStyle(raisedSize, black, text.XLeft, text.YCenter), at.Add(vg.Point{X: textWidth(smallSize, label), Y: 3}), exponent)
}

func (l *layout) drawLegend(c draw.Canvas, at vg.Point) {
	for i, series := range l.legend[:min(len(l.legend), mostLegend)] {
		if len(series.Line) > 0 {
			c.StrokeLine2(l.lineStyle(series), at.X, at.Y, at.X+legendKey-6, at.Y)
		}
		if len(series.Points) > 0 {
			look(i).mark(c, at.Add(vg.Point{X: legendKey/2 - 3}))
		}
		c.FillText(textStyle(smallSize+0.5, black, text.XLeft, text.YCenter), at.Add(vg.Point{X: legendKey, Y: 1}), printable(series.Name))
		at.Y -= legendRow
	}
	for _, note := range l.notes {
		c.FillText(textStyle(smallSize-1, grey, text.XLeft, text.YTop), at, note)
		at.Y -= legendRow - 3
	}
	l.drawKeys(c, at)
}
