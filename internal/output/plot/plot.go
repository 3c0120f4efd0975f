// Package plot draws figures that are fit for a paper, as SVG, PNG or PDF.
//
// Any value is welcome. NaN is left out and breaks a line; a point beyond an
// axis, such as +Inf or zero on a log axis, becomes an arrowhead at the edge.
package plot

import (
	"cmp"
	"image/color"
	"image/png"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// Formats lists the file formats.
var Formats = []string{"svg", "png", "pdf"}

// A Figure is a grid of panels that share their axes and one legend.
type Figure struct {
	Title  string
	X, Y   Axis
	Z      *Axis // the colours of the tiles, in a heat map
	Panels []Panel
	Note   string // small print under the legend; it may have several lines
}

// An Axis takes its range from the data, but for the ends that are given.
type Axis struct {
	Label string
	Log   bool
	Whole bool     // the range covers all of every line, not just its part near the points
	Names []string // make it an axis of categories, at 0, 1, 2, …

	Ceiling float64 // unless it is 0, larger values do not stretch the range

	Low, High *float64
	Zero      *Zero // gives 0 a place on a log axis
}

// A Zero lies a Gap, in decades, before the Least positive value. Between them the axis is linear.
type Zero struct{ Least, Gap float64 }

// Straighten returns a value in the terms in which the axis is linear.
func (a Axis) Straighten(value float64) float64 {
	switch {
	case !a.Log:
		return min(max(value, -math.MaxFloat64), math.MaxFloat64)
	case a.Zero != nil && value < a.Zero.Least:
		return math.Log10(a.Zero.Least) + a.Zero.Gap*(value/a.Zero.Least-1)
	}
	return math.Log10(max(value, 0))
}

// Bend is the inverse of [Axis.Straighten].
func (a Axis) Bend(straight float64) float64 {
	switch {
	case !a.Log:
		return straight
	case a.Zero != nil && straight < math.Log10(a.Zero.Least):
		return a.Zero.Least * (1 + (straight-math.Log10(a.Zero.Least))/a.Zero.Gap)
	}
	return math.Pow(10, straight)
}

// hides reports whether a value lies beyond an end that is given.
func (a Axis) hides(value float64) bool {
	return a.Low != nil && value < *a.Low || a.High != nil && value > *a.High
}

// A Panel is one pair of axes.
type Panel struct {
	Title  string
	Series []Series
	Rules  []Rule
	Tiles  []Tile // by rows from the bottom, each from the left
}

// A Series is one entry of the legend. Those of one name look alike in all
// panels, and one without a name stays out of the legend.
type Series struct {
	Name   string
	Points []Point // drawn as markers with error bars
	Line   []Point // drawn as a curve: a limit, or the points again to join them
	Dotted bool    // the line only guides the eye

	// Anchors are what the range must cover of a series without Points. By
	// default that is its whole Line.
	Anchors []Point
}

// A Point has error bars of the given half-widths, where they are positive.
type Point struct {
	X, Y, XErr, YErr float64
	Mark             Mark
}

// A Rule is a labelled vertical line.
type Rule struct {
	X     float64
	Label string
}

// An Item is one row of a ranking.
type Item struct {
	Name       string
	Value, Err float64
}

// Ranking returns a dot plot with error bars, with the least value on top.
func Ranking(title string, axis Axis, items []Item) Figure {
	items = slices.Clone(items)
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(-a.Value, -b.Value) })
	var names []string
	var dots Series
	for i, item := range items {
		names = append(names, item.Name)
		dots.Points = append(dots.Points, Point{X: item.Value, Y: float64(i), XErr: item.Err})
	}
	return Figure{Title: title, X: axis, Y: Axis{Names: names}, Panels: []Panel{{Series: []Series{dots}}}}
}

// CheckPath refuses a file name that Save would, so that work need not be wasted.
func CheckPath(path string) error {
	if !slices.Contains(Formats, formatOf(path)) {
		return badinput.Errorf("cannot write the plot %s: its name must end in .svg, .png or .pdf", path)
	}
	return nil
}

func formatOf(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

// Save writes the figure atomically, in the format that ends the file's name. It
// replaces only another plot.
func (f Figure) Save(path string) error {
	if err := CheckPath(path); err != nil {
		return err
	}
	return outfile.Plot.Write(path, func(w io.Writer) error { return f.Write(w, formatOf(path)) })
}

// Write writes the figure in one of the [Formats].
func (f Figure) Write(w io.Writer, format string) error {
	l := newLayout(f)
	var canvas vg.CanvasWriterTo
	switch format {
	case "svg":
		canvas = vgsvg.New(l.width, l.height)
	case "png":
		dpi := math.Min(200, 3000/float64(max(l.width, l.height)/vg.Inch))
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(l.width, l.height), vgimg.UseDPI(int(dpi)+1))}
	case "pdf":
		canvas = outlinedText{vgpdf.New(l.width, l.height)}
	default:
		return badinput.Errorf("unknown plot format %q", format)
	}
	page := draw.New(canvas)
	if format != "png" { // which is white already, and slow to fill
		page.SetColor(color.White)
		page.Fill(page.Rectangle.Path())
	}
	l.draw(page)
	if format == "svg" {
		return writeSVG(w, canvas)
	}
	if image, ok := canvas.(vgimg.PngCanvas); ok { // whose own compression takes longer than a small sweep
		return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, image.Image())
	}
	_, err := canvas.WriteTo(w)
	return err
}
