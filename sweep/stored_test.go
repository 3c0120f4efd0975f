package sweep_test

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/sweep"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// format1 is a folder as the first release wrote it. Never write it again: users have such folders.
const format1 = "testdata/format-1"

// wantTrialsOfFormat1 passes over the rows of an estimator that has been redefined.
func wantTrialsOfFormat1(t *testing.T, out string, tolerance float64, redefined string) {
	t.Helper()
	wantTrialsOf(t, format1, out, tolerance, redefined)
}

func wantTrialsOf(t *testing.T, folder, out string, tolerance float64, redefined string) {
	t.Helper()
	got, want := rows(t, out, "trials.csv"), rows(t, folder, "trials.csv")
	if len(got) != len(want) {
		t.Fatalf("%d rows, want %d", len(got), len(want))
	}
	for i := range want {
		if want[i]["estimator"] == redefined {
			continue
		}
		for _, column := range []string{"case", "d", "estimator", "sampler", "repeat", "risk", "bias", "variance"} {
			number := want[i].number(column)
			if got[i][column] != want[i][column] && (math.IsNaN(number) || !near(got[i].number(column), number, tolerance)) {
				t.Errorf("row %d has the %s %q, want %q", i, column, got[i][column], want[i][column])
			}
		}
	}
}

func runFormat1(t *testing.T, out string) *sweep.Result {
	t.Helper()
	s, err := settings.Load(filepath.Join(format1, "sweep.toml"), "plot.formats=svg")
	if err != nil {
		t.Fatal(err)
	}
	result, err := sweep.Run(t.Context(), s, sweep.Options{Out: out})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAFolderOfFormat1Opens(t *testing.T) {
	out := t.TempDir()
	if err := os.CopyFS(out, os.DirFS(format1)); err != nil {
		t.Fatal(err)
	}
	if result, err := sweep.Report(t.Context(), sweep.Options{Out: out}); err != nil || result.Missing+result.Failed > 0 {
		t.Fatalf("got %+v, %v", result, err)
	}
	wantTrialsOfFormat1(t, out, 0, "")
	if result := runFormat1(t, out); result.Computed != 2 {
		t.Errorf("%d trials were computed again, want the two of empirical", result.Computed)
	}
	wantTrialsOfFormat1(t, out, 0, "empirical")
}

// Stored trials and new ones are averaged together, so they must mean the same.
func TestTheTrialsOfFormat1ComeOutTheSameToday(t *testing.T) {
	out := t.TempDir()
	runFormat1(t, out)
	wantTrialsOfFormat1(t, out, 1e-8, "empirical")
}

// The folder has the first repeat of each sampler, and its table the first two, from a release that
// chose by d > 32n. Today each cell would take another sampler.
func TestAFolderOfEarlierSamplersResumesExactly(t *testing.T) {
	const folder = "testdata/samplers"
	out := t.TempDir()
	check.OK(t, os.CopyFS(filepath.Join(out, "trials.store"), os.DirFS(filepath.Join(folder, "trials.store"))))
	if computed := run(t, sweep.Options{Out: out}, read(t, folder, "sweep.toml"), "repeats=2").Computed; computed != 4 {
		t.Errorf("%d trials were computed, want the second of each cell", computed)
	}
	wantTrialsOf(t, folder, out, 1e-10, "")
}

func TestAFolderGoesOnWithItsSampler(t *testing.T) {
	const text = "n = 4\nd = 40000\nrepeats = 2\nestimators = ['min-norm']\ncovariance = 'exponential'"
	samplers := func(out string) (names string) {
		for _, r := range rows(t, out, "summary.csv") {
			names += r["d"] + " " + r["sampler"] + " " + r["repeats"] + "; "
		}
		return names
	}
	inShards := func(out string, overrides ...string) (computed int) {
		for index := range 2 {
			computed += run(t, sweep.Options{Out: out, Shard: sweep.Shard{Index: index, Count: 2}}, text, overrides...).Computed
		}
		report(t, out)
		return computed
	}
	out := fresh(t, text, "sampler=direct")
	if computed := inShards(out, "repeats=4", "d=[40000,50000]"); computed != 6 || samplers(out) != "40000 direct 4; 50000 steps 4; " {
		t.Errorf("%d trials were computed, and the rows are %s", computed, samplers(out))
	}
	run(t, sweep.Options{Out: out}, text, "d=50000", "sampler=direct")
	if computed := inShards(out, "d=50000"); computed != 0 || samplers(out) != "50000 steps 2; " {
		t.Errorf("with trials of both, %d were computed, and the rows are %s", computed, samplers(out))
	}
	out = t.TempDir()
	if computed := inShards(out, "sampler=['auto','direct']"); computed != 4 || samplers(out) != "40000 steps 2; 40000 direct 2; " {
		t.Errorf("side by side, %d trials were computed, and the rows are %s", computed, samplers(out))
	}
}

func TestAnEstimatorThatNeedsOtherDrawsIsAnnounced(t *testing.T) {
	const text, notice = "n = 60\nd = 2000\nrepeats = 1\nestimators = ['min-norm']\ncovariance = 'power-law:exponent=0.5'", "all get new draws"
	out := fresh(t, text)
	for _, c := range []struct {
		estimators string
		computed   int
		announced  bool
	}{{"['min-norm','zero']", 1, false}, {"['min-norm','descent']", 1, true}, {"['min-norm','descent']", 0, false}, {"'min-norm'", 0, false}} {
		var log strings.Builder
		result := run(t, sweep.Options{Out: out, Log: &log}, text, "estimators="+c.estimators, "descent.steps=3")
		if result.Computed != c.computed || strings.Contains(log.String(), notice) != c.announced {
			t.Errorf("%+v: %d trials were computed, and the log is %s", c, result.Computed, &log)
		}
	}
}

func TestCoarseStepsSayThatTheyHaveNoNorm(t *testing.T) {
	var log strings.Builder
	o := sweep.Options{Out: t.TempDir(), Log: &log}
	run(t, o, "n = 10\nd = 1e9\nrepeats = 1\nestimators = ['optimal']\ncovariance = 'power-law:exponent=4'\ncolumns = ['norm']")
	if r := rows(t, o.Out, "summary.csv")[0]; r["norm"] != "" || !strings.Contains(log.String(), "has no norm") {
		t.Errorf("the norm is %q, and the log %s", r["norm"], &log)
	}
}

// The first shard stores a trial of the second case alone, whose estimator needs X.
func TestCasesOfOneCellHaveTheSameDrawsInAnyOrder(t *testing.T) {
	const text = `
n = 10
d = 400
repeats = 1
case = [{ name = "plain", estimators = ["min-norm"] }, { name = "estimated", estimators = ["empirical"], empirical.covariance = "diagonal" }]
`
	out := t.TempDir()
	for index := range 2 {
		run(t, sweep.Options{Out: out, Shard: sweep.Shard{Index: index, Count: 2}}, text)
	}
	wantSameTables(t, out, fresh(t, text))
}
