package plot

import (
	"image/color"
	"io"
	"strings"
	"sync"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	imagefont "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
)

var sans = font.Font{Typeface: "Liberation", Variant: "Sans"}

var fonts = sync.OnceValue(func() *font.Cache {
	face, err := sfnt.Parse(liberationsansregular.TTF)
	if err != nil {
		panic(err)
	}
	return font.NewCache(font.Collection{{Font: sans, Face: face}})
})

func textStyle(size vg.Length, ink color.Color, x text.XAlignment, y text.YAlignment) text.Style {
	return text.Style{Color: ink, Font: font.From(sans, size), XAlign: x, YAlign: y, Handler: text.Plain{Fonts: fonts()}}
}

// printable returns one line of bounded length that XML can hold.
func printable(s string) string {
	const longest = 100
	runes := []rune(s)
	for i, r := range runes {
		if !unicode.IsGraphic(r) {
			runes[i] = ' '
		}
	}
	if len(runes) > longest {
		runes = append(runes[:longest-1], '…')
	}
	return string(runes)
}

// writeSVG names fonts of the same widths, for viewers that lack ours.
func writeSVG(w io.Writer, canvas io.WriterTo) error {
	var svg strings.Builder
	if _, err := canvas.WriteTo(&svg); err != nil {
		return err
	}
	const family = `style="font-family:Liberation Sans`
	_, err := strings.NewReplacer(family, family+",Arial,Helvetica,sans-serif").WriteString(w, svg.String())
	return err
}

// outlinedText draws letters as shapes, because gonum's PDF fonts have no Greek.
type outlinedText struct{ vg.CanvasWriterTo }

func (c outlinedText) FillString(face font.Face, at vg.Point, s string) {
	var buffer sfnt.Buffer
	em := fixed.I(int(face.Face.UnitsPerEm()))
	unit := face.Font.Size / vg.Length(em)
	var path vg.Path
	for _, r := range s {
		glyph, _ := face.Face.GlyphIndex(&buffer, r) // a letter that the font lacks is a box
		segments, _ := face.Face.LoadGlyph(&buffer, glyph, em, nil)
		for _, segment := range segments {
			var p [3]vg.Point
			for i, arg := range segment.Args {
				p[i] = vg.Point{X: at.X + unit*vg.Length(arg.X), Y: at.Y - unit*vg.Length(arg.Y)}
			}
			switch segment.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(p[0])
			case sfnt.SegmentOpLineTo:
				path.Line(p[0])
			case sfnt.SegmentOpQuadTo: // as a cubic, which is all that PDF has
				from := path[len(path)-1].Pos
				path.CubeTo(from.Add(p[0].Scale(2)).Scale(1.0/3), p[1].Add(p[0].Scale(2)).Scale(1.0/3), p[1])
			}
		}
		advance, _ := face.Face.GlyphAdvance(&buffer, glyph, em, imagefont.HintingNone)
		at.X += unit * vg.Length(advance)
	}
	if len(path) > 0 {
		c.Fill(path)
	}
}
