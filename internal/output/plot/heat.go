package plot

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Tile is one cell of a heat map. It is blank if its value is NaN.
type Tile struct {
	Left, Right, Bottom, Top float64
	Value                    float64
	Mark                     Mark
}

// Ten even steps of viridis, the colour map of van der Walt and Smith. Its
// lightness rises evenly, so it reads the same in grey and to the colour-blind.
var viridis = []color.RGBA{
	{0x44, 0x01, 0x54, 0xff}, {0x48, 0x28, 0x78, 0xff}, {0x3e, 0x4a, 0x89, 0xff}, {0x31, 0x68, 0x8e, 0xff}, {0x26, 0x82, 0x8e, 0xff},
	{0x1f, 0x9e, 0x89, 0xff}, {0x35, 0xb7, 0x79, 0xff}, {0x6d, 0xcd, 0x59, 0xff}, {0xb4, 0xde, 0x2c, 0xff}, {0xfd, 0xe7, 0x25, 0xff},
}

// markFills are colours that the map lacks, since a tile may be too small for a sign.
var markFills = map[Mark]color.RGBA{Failed: {0xcc, 0xcc, 0xcc, 0xff}, Infinite: {0xd5, 0x3e, 0x1f, 0xff}}

// shade returns the colour at a place from 0 to 1.
func shade(at float64) color.RGBA {
	steps := min(max(at, 0), 1) * float64(len(viridis)-1)
	i := min(int(steps), len(viridis)-2)
	mix := func(a, b uint8) uint8 {
		return uint8(math.Round(float64(a) + (steps-float64(i))*(float64(b)-float64(a))))
	}
	from, to := viridis[i], viridis[i+1]
	return color.RGBA{mix(from.R, to.R), mix(from.G, to.G), mix(from.B, to.B), 0xff}
}

func (t Tile) shaded() bool { return t.Mark != Failed && t.Mark != Infinite && !math.IsNaN(t.Value) }

func (l *layout) visibleTiles(tiles []Tile) []Tile {
	outside := func(axis Axis, from, to float64) bool {
		return axis.Low != nil && to <= *axis.Low || axis.High != nil && from >= *axis.High
	}
	return slices.DeleteFunc(slices.Clone(tiles), func(t Tile) bool {
		return outside(l.X, t.Left, t.Right) || outside(l.Y, t.Bottom, t.Top) || math.IsNaN(t.Left+t.Right+t.Bottom+t.Top)
	})
}

// scaleTiles makes the tiles fill the panels, and their values the colour bar.
func (l *layout) scaleTiles() {
	var xs, ys, zs []float64
	for _, panel := range l.Panels {
		for _, t := range l.visibleTiles(panel.Tiles) {
			xs, ys = append(xs, t.Left, t.Right), append(ys, t.Bottom, t.Top)
			if t.shaded() {
				zs = append(zs, t.Value)
			}
		}
	}
	l.x, l.y, l.z = tightScale(l.X, xs), tightScale(l.Y, ys), tightScale(*l.Z, zs)
	l.underBar = slices.ContainsFunc(zs, func(z float64) bool { return l.z.position(z) < 0 })
	l.overBar = slices.ContainsFunc(zs, func(z float64) bool { return l.z.position(z) > 1 })
}

func (l *layout) drawTiles(c draw.Canvas, tiles []Tile) {
	const overlap = 0.5 // under the next tile, or a viewer shows seams between them
	for _, t := range l.visibleTiles(tiles) {
		fill, special := markFills[t.Mark]
		if t.shaded() {
			fill = shade(l.z.position(t.Value))
		} else if !special {
			continue
		}
		area := vg.Rectangle{Min: l.place(c, t.Left, t.Bottom, 0), Max: l.place(c, t.Right, t.Top, 0)}
		area.Max = vg.Point{X: min(area.Max.X+overlap, c.Max.X), Y: min(area.Max.Y+overlap, c.Max.Y)}
		l.drawTile(c, area, fill, t.Mark)
	}
}

func (l *layout) drawTile(c draw.Canvas, area vg.Rectangle, fill color.RGBA, mark Mark) {
	c.SetColor(fill)
	c.Fill(area.Path())
	size := area.Size()
	radius := min(markRadius, size.X/3.6, size.Y/3.6)
	_, special := markFills[mark]
	if mark == 0 || radius <= 0 || special && radius < 1 {
		return
	}
	var ink color.Color = color.White
	if color.GrayModel.Convert(fill).(color.Gray).Y > 0x90 {
		ink = black
	}
	mark.draw(c, area.Min.Add(size.Scale(0.5)), radius, ink)
}

const (
	barThickness = 11
	barTicks     = 5
)

// barWidth returns the room for the colour bar and its labels.
func (l *layout) barWidth() vg.Length {
	if l.Z == nil {
		return 0
	}
	return barThickness + widest(l.z.ticks(barTicks)) + labelSize + 3*pad
}

// drawBar draws the colour bar, from its lower left corner. An end is pointed
// if some values lie beyond it.
func (l *layout) drawBar(c draw.Canvas, corner vg.Point) {
	const bands, tip = 128, 8
	bar := draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{Min: corner, Max: corner.Add(vg.Point{X: barThickness, Y: l.panel.Y})}}
	point := func(base, apex vg.Length, fill color.Color) {
		c.FillPolygon(fill, []vg.Point{{X: bar.Min.X, Y: base}, {X: bar.Max.X, Y: base}, {X: bar.Center().X, Y: apex}})
	}
	if l.underBar {
		bar.Min.Y += tip
		point(bar.Min.Y, bar.Min.Y-tip, shade(0))
	}
	if l.overBar {
		bar.Max.Y -= tip
		point(bar.Max.Y, bar.Max.Y+tip, shade(1))
	}
	for i := range bands {
		band := vg.Rectangle{Min: vg.Point{X: bar.Min.X, Y: bar.Y(float64(i) / bands)}, Max: vg.Point{X: bar.Max.X, Y: bar.Y(min(float64(i+2)/bands, 1))}}
		l.drawTile(c, band, shade((float64(i)+0.5)/bands), 0)
	}
	ink := draw.LineStyle{Color: black, Width: 0.6}
	c.SetLineStyle(ink)
	c.Stroke(bar.Rectangle.Path())
	for _, t := range l.z.ticks(barTicks) {
		y := bar.Y(t.at)
		c.StrokeLine2(ink, bar.Max.X, y, bar.Max.X+t.length(), y)
		tickLabel(c, *l.Z, t.label, vg.Point{X: bar.Max.X + 6, Y: y + 1}, 0)
	}
	upright := textStyle(fitted(labelSize, l.Z.Label, l.panel.Y+pad), black, text.XCenter, text.YTop)
	upright.Rotation = math.Pi / 2
	c.FillText(upright, vg.Point{X: corner.X + l.barWidth() - labelSize - 1.75*pad, Y: bar.Center().Y}, printable(l.Z.Label))
}
