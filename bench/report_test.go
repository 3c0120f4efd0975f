package bench

import (
	"bytes"
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/internal/output/plot"
)

func timed(backend, op string, d int, seconds float64) Result {
	return Result{Backend: backend, Op: op, N: 10, D: d, Seconds: seconds}
}

func TestReportsRoundTrip(t *testing.T) {
	result := timed("cuda:0", "cell", 20, 0.1+math.Pi*1e-17)
	result.Label, result.Spread, result.Uploaded = `=1+1, "a"`, 1.0/3, 1<<40
	want := &Report{Version: "v1", Machine: Machine{CPU: "é", Threads: 2, GPUs: []string{"a"}}, Results: []Result{result}}
	var text bytes.Buffer
	if err := want.WriteJSON(&text); err != nil {
		t.Fatal(err)
	}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(text.Bytes())
	for name, content := range map[string][]byte{"UTF-8": text.Bytes(), "UTF-16": wide} {
		path := filepath.Join(t.TempDir(), "bench.json")
		if err := os.WriteFile(path, content, 0o666); err != nil {
			t.Fatal(err)
		}
		if got, err := Load(path); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}

	text.Reset()
	if err := want.WriteCSV(&text); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(&text).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	field := func(name string) string { return rows[1][slices.Index(rows[0], name)] }
	if spread, _ := strconv.ParseFloat(field("spread"), 64); spread != result.Spread || field("speedup") != "" || field("label")[0] == '=' {
		t.Errorf("the CSV is %q", rows)
	}
}

func TestCompareTakesTheSameBackendOrElseTheFastest(t *testing.T) {
	laptop := &Report{Results: []Result{timed("cpu", "fit", 20, 8), timed("cpu", "fit", 40, 16), timed("cpu", "qr", 10, 1)}}
	server := &Report{Results: []Result{timed("cpu", "fit", 20, 4), timed("cuda:0", "fit", 20, 2), timed("cuda:0", "fit", 40, 2), timed("cuda:1", "fit", 40, 1)}}
	c, err := Compare(laptop, server)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, p := range c.Pairs {
		got = append(got, p.B.Backend+" "+rounded(p.Speedup, ""))
	}
	if want := []string{"cpu 2.00", "cuda:0 4.00", "cuda:1 16.0", "cuda:0 8.00"}; !slices.Equal(got, want) || c.Unpaired != 1 {
		t.Errorf("pairs %q and %d left out, want %q and 1", got, c.Unpaired, want)
	}
}

func TestCrossoverOfPowerLawsIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		meet, power := rapid.Float64Range(0.1, 1e5).Draw(t, "meet"), rapid.Float64Range(0, 0.9).Draw(t, "power")
		var host, card []plot.Point
		for d := 1.0; d <= 1e4; d *= 10 {
			host, card = append(host, plot.Point{X: d, Y: d / meet}), append(card, plot.Point{X: d, Y: math.Pow(d/meet, power)})
		}
		if math.Abs(meet-1) < 1e-9 || math.Abs(meet-1e4) < 1e-5 {
			t.Skip("rounding decides at the ends")
		}
		d, found := crossover(host, card)
		if found != (1 < meet && meet < 1e4) || found && math.Abs(d/meet-1) > 1e-12 {
			t.Fatalf("crossover %g (%t), want %g", d, found, meet)
		}
	})
}

func TestFigureMarksOnlyALastingLead(t *testing.T) {
	var results []Result
	for i, d := range []int{1000, 10, 100} {
		results = append(results, timed("cpu", "fit", d, 2), timed("cuda:0", "fit", d, []float64{1, 8, 4}[i]), timed("cuda:1", "fit", d, []float64{4, 4, 1}[i]))
	}
	panels := figure(results, "").Panels
	if len(panels) != 1 || len(panels[0].Series) != 3 || len(panels[0].Rules) != 1 || panels[0].Rules[0].Label != "cuda:0 wins from 316" {
		t.Errorf("the panels are %+v", panels)
	}
}
