package figure

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/sweep/settings"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

const base = "n = 10\ngamma = 2\nestimators = ['min-norm', 'ridge']\nridge.lambda = 1\n"

// draw plots a sweep in which every risk is 1, and the bias grows from method to method.
func draw(t *testing.T, text string, limit float64, overrides ...string) plot.Figure {
	t.Helper()
	s, err := settings.Parse("test", text, overrides...)
	if err != nil {
		t.Fatal(err)
	}
	table := &summary.Table{Settings: s}
	for i := range s.Cells {
		for m := range s.Cells[i].Methods {
			table.Rows = append(table.Rows, summary.Row{
				Cell: &s.Cells[i], Method: &s.Cells[i].Methods[m], Limit: model.Limit{Risk: limit, Bias: limit / 2},
				EffectiveRank: float64(s.Cells[i].D),
			})
			average(&table.Rows[len(table.Rows)-1], risk.Outcome{Risk: 1, Bias: 0.5 + float64(m)})
		}
	}
	f := New(table, nil).Main(3)
	if err := f.Write(io.Discard, "svg"); err != nil {
		t.Fatal(err)
	}
	return f
}

// outline lists a figure's x axis, and each panel's series with their points and line's vertices.
func outline(t *testing.T, limit float64, overrides ...string) string {
	t.Helper()
	f := draw(t, base, limit, overrides...)
	parts := []string{fmt.Sprintf("%s %v log=%v", f.X.Label, f.X.Names, f.X.Log)}
	for _, panel := range f.Panels {
		var names []string
		for _, series := range panel.Series {
			names = append(names, fmt.Sprintf("%s %d/%d", series.Name, len(series.Points), len(series.Line)))
		}
		parts = append(parts, panel.Title+": "+strings.Join(names, "; "))
	}
	return strings.Join(parts, " | ")
}

func TestArrangement(t *testing.T) {
	for set, want := range map[string]string{
		"":                              " [min-norm ridge] log=false | : min-norm 1/0; ridge, λ = 1 1/0",
		"gamma=[1,2,3]":                 "γ = d/n [] log=false | : min-norm 3/3; ridge, λ = 1 3/3",
		"gamma=[0.1,1,10]":              "γ = d/n [] log=true | : min-norm 3/3; ridge, λ = 1 3/3",
		"design=['gaussian','uniform']": "design [gaussian uniform] log=false | : min-norm 2/0; ridge, λ = 1 2/0",

		"n=[10,20] gamma=[2,3]":                                   "γ = d/n [] log=false | n = 10: min-norm 2/2; ridge, λ = 1 2/2 | n = 20: min-norm 2/2; ridge, λ = 1 2/2",
		"n=[10,20] gamma=[2,3] estimators=zero":                   "γ = d/n [] log=false | : zero, n = 10 2/2; zero, n = 20 2/2",
		"noise=[1,2,3] gamma=[2,3] plot.x=d estimators=zero":      "Features, d [] log=false | : zero, σ² = 1 2/2; zero, σ² = 2 2/2; zero, σ² = 3 2/2",
		"gamma=[2,3] plot.x=effective_rank":                       "Effective rank, tr Σ/‖Σ‖ [] log=false | : min-norm 2/2; ridge, λ = 1 2/2",
		"gamma=[2,3] ridge.lambda=[1,2]":                          "γ = d/n [] log=false | : min-norm 2/2; ridge, λ = 1 2/2; ridge, λ = 2 2/2",
		"ridge.lambda=[1,2,3,'loo']":                              "Ridge penalty, λ [] log=false | : min-norm 0/2; ridge 3/3; ridge, loo 0/2",
		"gamma=[2,3] ridge.lambda=[1,2] plot.panels=ridge.lambda": "γ = d/n [] log=false | λ = 1: ridge 2/2; min-norm 2/2 | λ = 2: ridge 2/2; min-norm 2/2",
	} {
		if got := outline(t, math.NaN(), strings.Fields(set)...); got != want {
			t.Errorf("%s:\n got %s\nwant %s", set, got, want)
		}
	}
}

func TestOnlyALimitThatPeaksIsBrokenAtTheThreshold(t *testing.T) {
	const want = "γ = d/n [] log=false | : min-norm 3/4; ridge, λ = 1 3/3"
	if got := outline(t, 1, "gamma=[0.5,2,3]"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestAMeanWithoutAFiniteLimitDoesNotStretchTheAxis(t *testing.T) {
	row := func(mean, limit float64) *summary.Row {
		return average(&summary.Row{Limit: model.Limit{Risk: limit}}, risk.Outcome{Risk: mean})
	}
	a := arrangement{simulated: true, rows: []*summary.Row{row(3, 3.1), row(9, math.NaN()), row(1e5, math.Inf(1))}}
	if got := a.ceiling("risk"); got != 18 {
		t.Errorf("the ceiling is %v", got)
	}
}

func TestCloseValuesKeepTheirOwnSeries(t *testing.T) {
	const want = "γ = d/n [] log=false | : zero, σ² = 0.333333 3/3; zero, σ² = 0.9999999 3/3; zero, σ² = 1 3/3"
	if got := outline(t, math.NaN(), "gamma=[2,3,4]", "estimators=zero", "noise=[0.333333333,0.9999999,1]"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestEachPanelMarksTheThresholdOfItsOwnModel(t *testing.T) {
	f := draw(t, base+"[[case]]\nname = 'a'\n[[case]]\nname = 'b'\nmodel = 'random-features'\nd = 5", 1, "gamma=[0.5,3,4]")
	for i, want := range []plot.Rule{{X: 1, Label: "d = n"}, {X: 2, Label: "N = n"}} {
		if got := f.Panels[i].Rules; len(got) != 1 || got[0] != want {
			t.Errorf("panel %d has the rules %v, want %v", i, got, want)
		}
	}
}

func TestALimitLiesAtTheLimitOfX(t *testing.T) {
	series := draw(t, base, 4, "ridge.lambda=[1,2]", "plot.x=bias", "estimators=ridge").Panels[0].Series[0]
	if point, limit := series.Points[0], series.Line[0]; point.X != 0.5 || limit.X != 2 || limit.Y != 4 {
		t.Errorf("the mean is at %v, and its limit at %v", point, limit)
	}
}

func TestNoLineRunsToAnInfiniteLimit(t *testing.T) {
	for _, point := range draw(t, base, math.Inf(1), "gamma=[0.5,1,2]").Panels[0].Series[0].Line {
		if math.IsInf(point.Y, 0) {
			t.Errorf("the line runs to %v", point)
		}
	}
}

func average(row *summary.Row, outcomes ...risk.Outcome) *summary.Row {
	var trials []*summary.Trial
	for _, outcome := range outcomes {
		trials = append(trials, &summary.Trial{Outcome: outcome})
	}
	row.Average(slices.Values(trials))
	return row
}

// withFailures plots a sweep of two repeats, of which cell i loses i mod 3.
func withFailures(t *testing.T, overrides ...string) (plot.Figure, string) {
	t.Helper()
	s, err := settings.Parse("test", "model = 'mixture'\nn = 10\nd = [2, 3, 4]\ncenter.norm = 1\nestimators = ['svm']", overrides...)
	if err != nil {
		t.Fatal(err)
	}
	table, nan := withoutResults(s), math.NaN()
	for i := range table.Rows {
		outcomes := []risk.Outcome{{Risk: 0.1}, {Risk: 0.2}}
		for k := range i % 3 {
			outcomes[k] = risk.Outcome{Risk: nan, Err: margin.ErrNotSeparable}
		}
		table.Rows[i].Limit.Risk = nan
		average(&table.Rows[i], outcomes...)
	}
	f := New(table, nil).Main(1)
	var svg strings.Builder
	if err := f.Write(&svg, "svg"); err != nil {
		t.Fatal(err)
	}
	return f, svg.String()
}

func TestFailuresAreMarkedAndExplained(t *testing.T) {
	f, svg := withFailures(t)
	for i, want := range []plot.Mark{0, plot.PartlyFailed, plot.Failed} {
		if got := f.Panels[0].Series[0].Points[i].Mark; got != want {
			t.Errorf("point %d has the mark %v, want %v", i, got, want)
		}
	}
	_, heat := withFailures(t, "center.norm=[1,2]", "plot.z=risk")
	_, unaffected := withFailures(t, "plot.y=proliferation")
	for _, key := range []string{"Failed in some repeats", "Failed in every repeat"} {
		if !strings.Contains(svg, key) || !strings.Contains(heat, key) || strings.Contains(unaffected, key) {
			t.Errorf("%q is missing or out of place", key)
		}
	}
}

func TestAHeatMapIsCutHalfwayBetweenItsValues(t *testing.T) {
	f := draw(t, base, 2, "gamma=[1,2,4]", "ridge.lambda=[0.01,1,100]", "plot.y=ridge.lambda")
	tiles := f.Panels[0].Tiles
	if len(f.Panels) != 1 || len(tiles) != 9 || !strings.Contains(f.Note, "Left out: min-norm") {
		t.Fatalf("%d panels, %d tiles, and the note %q", len(f.Panels), len(tiles), f.Note)
	}
	if middle := tiles[4]; middle.Left != 1.5 || middle.Right != 3 || math.Abs(middle.Bottom-0.1)+math.Abs(middle.Top-10) > 1e-12 || middle.Value != 1 {
		t.Errorf("the middle tile is %+v", middle)
	}
}

func TestGammasThatRoundToOneSizeLeaveNoHole(t *testing.T) {
	f := draw(t, base, 2, "n=[2,4]", "gamma=[1.25,1,1.5,1.75]", "plot.z=risk")
	widths := map[float64]float64{}
	for _, tile := range f.Panels[0].Tiles {
		widths[tile.Bottom] += tile.Right - tile.Left
	}
	if widths[1] != 1 || widths[3] != 1 {
		t.Errorf("the rows have the widths %v", widths)
	}
}

func TestATileWithAnInfiniteLimitIsMarked(t *testing.T) {
	if tile := draw(t, base, math.Inf(1), "gamma=[1,2]", "noise=[1,2]", "plot.z=risk").Panels[0].Tiles[0]; tile.Mark != plot.Infinite {
		t.Errorf("got %+v", tile)
	}
}

func TestLabelsAndEndsAreTakenAsGiven(t *testing.T) {
	f := draw(t, base, 1, "gamma=[0.1,1,10]", "plot.xlim=[0,5]", "plot.ylim=['auto',3]", "plot.xlabel=<x>", "plot.ylabel=$y$")
	if f.X.Label != "<x>" || f.Y.Label != "$y$" || f.X.Log || *f.X.Low != 0 || *f.X.High != 5 || f.Y.Low != nil || *f.Y.High != 3 {
		t.Errorf("got %+v and %+v", f.X, f.Y)
	}
}

func TestImpossiblePlotsAreRefused(t *testing.T) {
	for set, want := range map[string]string{
		"plot.xlim=[2,1]":                   "a low end and a higher one",
		"plot.ylim=3":                       "a low end and a higher one",
		"plot.ylim=[0,1] plot.logy=true":    "above 0",
		"plot.xlim=[0,1]":                   "needs numbers along x",
		"plot.zlim=[0,1]":                   "belong to a heat map",
		"plot.z=rsk":                        "no column",
		"plot.z=risk gamma=[1,2]":           "this sweep's are: gamma",
		"plot.z=design gamma=[1,2] n=[2,3]": "column of numbers",

		"plot.z=risk plot.logy=true gamma=[1,2] noise=[0,1]":                              "on a log axis",
		"plot.z=risk estimators=['ridge','optimal'] ridge.lambda=[1,2] optimal.snr=[1,2]": "has both",
	} {
		s, err := settings.Parse("test", base, strings.Fields(set)...)
		if err == nil {
			err = Check(s)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", set, err, want)
		}
	}
}
