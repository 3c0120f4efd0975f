package sweep_test

import (
	"cmp"
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/sweep"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// small has 12 trials, on both sides of d = n.
const small = `
n = 12
d = [6, 20, 90]
repeats = 4
estimators = ["min-norm", "optimal", "ridge"]
covariance = { kind = "ar1", rho = 0.5 }
ridge.lambda = [0.1, "oracle"]
`

// parse asks for the cheapest plot alone.
func parse(t rapid.TB, text string, overrides ...string) *settings.Settings {
	t.Helper()
	s, err := settings.Parse("test", text, append([]string{"plot.formats=svg"}, overrides...)...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func run(t *testing.T, o sweep.Options, text string, overrides ...string) *sweep.Result {
	t.Helper()
	result, err := sweep.Run(t.Context(), parse(t, text, overrides...), onTestBackend(o))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// onTestBackend names the backend of RIDGELESS_BACKEND, which sweep.Run does not read, unless o names one.
func onTestBackend(o sweep.Options) sweep.Options {
	o.Compute.Name = cmp.Or(o.Compute.Name, os.Getenv("RIDGELESS_BACKEND"))
	return o
}

// fresh runs a sweep into a new folder, and returns that.
func fresh(t *testing.T, text string, overrides ...string) string {
	t.Helper()
	out := t.TempDir()
	run(t, sweep.Options{Out: out}, text, overrides...)
	return out
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func wantSameTables(t *testing.T, got, want string) {
	t.Helper()
	for _, name := range []string{"trials.csv", "summary.csv"} {
		if got, want := read(t, got, name), read(t, want, name); got != want {
			t.Fatalf("%s is\n%s\nwant\n%s", name, got, want)
		}
	}
}

// A row holds fields under the names of their columns.
type row map[string]string

func rows(t *testing.T, path ...string) (all []row) {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(read(t, path...))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records[1:] {
		r := row{}
		for i, name := range records[0] {
			r[name] = record[i]
		}
		all = append(all, r)
	}
	return all
}

func (r row) number(column string) float64 {
	if number, err := strconv.ParseFloat(r[column], 64); err == nil {
		return number
	}
	return math.NaN()
}

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance*math.Abs(want) }
