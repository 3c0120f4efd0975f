package plot

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

func TestMain(m *testing.M) { check.Main(m) }

// svgText returns the pieces of text in a figure, whose SVG must be well formed.
func svgText(t rapid.TB, f Figure) []string {
	var svg bytes.Buffer
	if err := f.Write(&svg, "svg"); err != nil {
		t.Fatal(err)
	}
	if s := strings.ReplaceAll(svg.String(), meanings[Infinite], ""); strings.Contains(s, "NaN") || strings.Contains(s, "Inf") {
		t.Fatalf("a coordinate is not finite:\n%s", s)
	}
	var texts []string
	for decoder := xml.NewDecoder(&svg); ; {
		token, err := decoder.Token()
		if err == io.EOF {
			return texts
		} else if err != nil {
			t.Fatal(err)
		}
		if data, ok := token.(xml.CharData); ok && len(bytes.TrimSpace(data)) > 0 {
			texts = append(texts, strings.TrimSpace(string(data)))
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	points := []Point{{X: 1, Y: 2, YErr: 0.1}, {X: 2, Y: 3}}
	texts := svgText(t, Figure{Title: "a\x00b", X: Axis{Label: `$\gamma$ & γ`},
		Panels: []Panel{{Series: []Series{{Name: "<script>", Points: points}}}}})
	for _, want := range []string{"a b", `$\gamma$ & γ`, "<script>"} {
		if !slices.Contains(texts, want) {
			t.Errorf("%q is not among %q", want, texts)
		}
	}
}

func TestAnyValuesCanBeDrawn(t *testing.T) {
	value := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, math.NaN(), math.Inf(1), math.Inf(-1), 5e-324, math.MaxFloat64}))
	point := rapid.Custom(func(t *rapid.T) Point {
		return Point{value.Draw(t, "x"), value.Draw(t, "y"), value.Draw(t, "dx"), value.Draw(t, "dy"), Mark(rapid.IntRange(0, 3).Draw(t, "mark"))}
	})
	rapid.Check(t, func(t *rapid.T) {
		points := rapid.SliceOfN(point, 0, 5).Draw(t, "points")
		texts := svgText(t, Figure{X: Axis{Log: rapid.Bool().Draw(t, "logx")}, Y: Axis{Log: rapid.Bool().Draw(t, "logy")},
			Panels: []Panel{{Series: []Series{{Name: "a", Points: points, Line: points}}}}})
		if len(texts) > 80 {
			t.Fatalf("too many labels: %q", texts)
		}
	})
}

func TestAnyEndsAndTilesCanBeDrawn(t *testing.T) {
	finite := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{0, 1, 1 + 1e-15, 5e-324, math.MaxFloat64, -math.MaxFloat64}))
	value := rapid.OneOf(finite, rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}))
	axis := rapid.Custom(func(t *rapid.T) Axis {
		return Axis{Log: rapid.Bool().Draw(t, "log"), Low: rapid.Ptr(finite, true).Draw(t, "low"), High: rapid.Ptr(finite, true).Draw(t, "high")}
	})
	tile := rapid.Custom(func(t *rapid.T) Tile {
		v := rapid.SliceOfN(value, 5, 5).Draw(t, "numbers")
		return Tile{v[0], v[1], v[2], v[3], v[4], Mark(rapid.IntRange(0, 3).Draw(t, "mark"))}
	})
	rapid.Check(t, func(t *rapid.T) {
		z := axis.Draw(t, "z")
		texts := svgText(t, Figure{X: axis.Draw(t, "x"), Y: axis.Draw(t, "y"), Z: &z, Panels: []Panel{{Tiles: rapid.SliceOfN(tile, 0, 4).Draw(t, "tiles")}}})
		if len(texts) > 120 {
			t.Fatalf("too many labels: %q", texts)
		}
	})
}

func TestTheColoursGrowEvenlyLighter(t *testing.T) {
	lightness := func(at float64) float64 { // L* of CIELAB, from sRGB
		linear := func(c uint8) float64 {
			if c <= 10 {
				return float64(c) / 255 / 12.92
			}
			return math.Pow((float64(c)/255+0.055)/1.055, 2.4)
		}
		c := shade(at)
		return 116*math.Cbrt(0.2126*linear(c.R)+0.7152*linear(c.G)+0.0722*linear(c.B)) - 16
	}
	for at := 0.0; at < 1; at += 0.05 {
		if got, want := lightness(at), lightness(0)+at*(lightness(1)-lightness(0)); math.Abs(got-want) > 2 {
			t.Errorf("at %.2f the lightness is %.1f, want %.1f", at, got, want)
		}
	}
}

func TestPointsBeyondTheEndsOfXHaveNoSayInY(t *testing.T) {
	end := 2.5
	l := newLayout(Figure{X: Axis{High: &end}, Panels: []Panel{{Series: []Series{{Points: []Point{{X: 1, Y: 1}, {X: 2, Y: 2}, {X: 3, Y: 100}}}}}}})
	if l.x.high != end || l.y.high > 2.1 || l.keys != nil {
		t.Errorf("x ends at %v and y at %v, with the keys %v", l.x.high, l.y.high, l.keys)
	}
}

func TestTicks(t *testing.T) {
	for _, test := range []struct {
		log    bool
		values []float64
		want   string
	}{
		{false, []float64{-0.1, 0.5}, "−0.1 0 0.1 0.2 0.3 0.4 0.5"},
		{true, []float64{0, 0.2, 10}, "0.2 0.5 1 2 5 10"},
		{true, []float64{1e3, 1e6, math.Inf(1)}, "10^3 10^4 10^5 10^6"},
		{true, []float64{1e-300, 1}, "10^−300 10^−250 10^−200 10^−150 10^−100 10^−50 10^0"},
	} {
		var labels []string
		for _, tick := range newScale(Axis{Log: test.log}, test.values, nil).ticks(6) {
			if tick.label != "" {
				labels = append(labels, tick.label)
			}
		}
		if got := strings.Join(labels, " "); got != test.want {
			t.Errorf("%v: got %s, want %s", test.values, got, test.want)
		}
	}
}

func TestRankingPutsTheLeastOnTop(t *testing.T) {
	f := Ranking("", Axis{}, []Item{{"b", 2, 0.1}, {"a", 1, 0.1}, {"failed", math.NaN(), 0}, {"c", 3, 0.1}})
	if want := []string{"failed", "c", "b", "a"}; !slices.Equal(f.Y.Names, want) {
		t.Errorf("from the bottom: %q, want %q", f.Y.Names, want)
	}
}

func TestSave(t *testing.T) {
	f, dir := Ranking("γ", Axis{Label: "error"}, []Item{{"ridge", 1, 0.1}}), t.TempDir()
	read := func(name string) []byte {
		if err := f.Save(filepath.Join(dir, name)); err != nil {
			t.Fatal(err)
		}
		content, _ := os.ReadFile(filepath.Join(dir, name))
		return content
	}
	if _, err := png.Decode(bytes.NewReader(read("a.PNG"))); err != nil {
		t.Error(err)
	}
	if !bytes.HasPrefix(read("a.pdf"), []byte("%PDF")) {
		t.Error("a.pdf is no PDF")
	}
	if err := f.Save(filepath.Join(dir, "a.gif")); !errors.Is(err, badinput.Err) {
		t.Errorf("a.gif: %v", err)
	}
}
