package plot

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// The palette of Okabe and Ito, which the colour-blind can tell apart, with a
// darker colour in place of its yellow.
var palette = []color.RGBA{
	{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
	{0xe6, 0x9f, 0x00, 0xff}, {0x22, 0x22, 0x22, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x88, 0x22, 0x55, 0xff},
}

// A marker is a regular polygon. All are open, so that series
// that coincide stay visible.
type marker struct {
	corners int
	turn    float64 // of the first corner, in full turns
	radius  vg.Length
}

var markers = []marker{
	{20, 0, 2.7}, {4, 0.125, 3.3}, {3, 0.25, 3.6}, {4, 0, 3.4}, {3, 0.75, 3.6}, {3, 0.5, 3.6}, {5, 0.25, 3.1},
}

// A look is the colour, marker and dashes of one entry of the legend.
type look int

func (k look) colour() color.Color { return palette[int(k)%len(palette)] }

var dashes = [][]vg.Length{nil, {6, 3}, {6, 2, 1.5, 2}, {3, 4}}

// lineStyle tells lines apart by their dashes too, where colours run out or no
// markers help. A dashed line also lets one that it covers show through.
func (l *layout) lineStyle(series Series) draw.LineStyle {
	k := l.look(series)
	if series.Dotted {
		return draw.LineStyle{Color: k.colour(), Width: 0.9, Dashes: []vg.Length{1.2, 1.6}}
	}
	if l.Z != nil { // the first colour would be lost among the tiles
		return draw.LineStyle{Color: palette[1], Width: 2}
	}
	pattern := int(k) / len(palette)
	if !slices.ContainsFunc(l.legend, func(s Series) bool { return len(s.Points) > 0 }) {
		pattern += int(k)
	}
	return draw.LineStyle{Color: k.colour(), Width: 1.2, Dashes: dashes[pattern%len(dashes)]}
}

func (k look) mark(c draw.Canvas, at vg.Point) {
	c.SetLineStyle(draw.LineStyle{Color: k.colour(), Width: 1})
	c.Stroke(markers[int(k)%len(markers)].path(at))
}

func (m marker) path(center vg.Point) vg.Path {
	var path vg.Path
	for i := range m.corners {
		sin, cos := math.Sincos(2 * math.Pi * (m.turn + float64(i)/float64(m.corners)))
		corner := center.Add(vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(m.radius))
		if i == 0 {
			path.Move(corner)
		} else {
			path.Line(corner)
		}
	}
	path.Close()
	return path
}

func (l *layout) look(series Series) look { return look(max(l.index(series.Name), 0)) }

// place keeps a point within so many widths and heights of the panel.
func (l *layout) place(c draw.Canvas, x, y, reach float64) vg.Point {
	return vg.Point{X: c.X(min(max(l.x.position(x), -reach), 1+reach)), Y: c.Y(min(max(l.y.position(y), -reach), 1+reach))}
}

func (l *layout) isBeyond(p Point) bool {
	x, y := l.x.position(p.X), l.y.position(p.Y)
	return !math.IsNaN(x) && !math.IsNaN(y) && (min(x, y) < 0 || max(x, y) > 1)
}

func (l *layout) drawLine(c draw.Canvas, series Series) {
	curves := [][]vg.Point{nil}
	for _, p := range series.Line {
		if math.IsNaN(p.X) || math.IsNaN(p.Y) {
			curves = append(curves, nil)
			continue
		}
		curves[len(curves)-1] = append(curves[len(curves)-1], l.place(c, p.X, p.Y, 100))
	}
	for _, curve := range curves {
		if len(curve) > 1 {
			c.StrokeLines(l.lineStyle(series), c.ClipLinesXY(curve)...)
		}
	}
}

func (l *layout) drawPoints(c draw.Canvas, series Series) {
	const markerSize = 6
	k := l.look(series)
	bar := func(from, to, serif vg.Point) {
		if length := to.Sub(from); length.X+length.Y < markerSize {
			serif = vg.Point{} // it would clutter the marker
		}
		c.StrokeLines(draw.LineStyle{Color: k.colour(), Width: 0.7},
			[]vg.Point{from, to}, []vg.Point{from.Sub(serif), from.Add(serif)}, []vg.Point{to.Sub(serif), to.Add(serif)})
	}
	for _, p := range l.visible(series.Points) {
		if math.IsNaN(p.X) || math.IsNaN(p.Y) {
			continue
		}
		at := l.place(c, p.X, p.Y, 0)
		if l.isBeyond(p) {
			beyond := l.place(c, p.X, p.Y, 1).Sub(at)
			turn := math.Atan2(float64(beyond.Y), float64(beyond.X)) / (2 * math.Pi)
			c.SetColor(k.colour())
			c.Fill(marker{corners: 3, turn: turn, radius: 3}.path(at))
			continue
		}
		if p.YErr > 0 {
			bar(l.place(c, p.X, p.Y-p.YErr, 0), l.place(c, p.X, p.Y+p.YErr, 0), vg.Point{X: 1.6})
		}
		if p.XErr > 0 {
			bar(l.place(c, p.X-p.XErr, p.Y, 0), l.place(c, p.X+p.XErr, p.Y, 0), vg.Point{Y: 2.5})
		}
		k.mark(c, at)
	}
}
