package sweep_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/internal/sim/presets"
	"github.com/ridgeless/ridgeless/sweep"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

func TestTheTablesHaveTheirColumns(t *testing.T) {
	const keys = "n d gamma signal noise seed design covariance.kind "
	const summary = "estimator sampler repeats failed risk risk_se excess bias variance theory theory_bias theory_variance effective_rank effective_rank_squared k_star"
	linear, mixture := fresh(t, small), fresh(t, small, "model=mixture", "estimators=average")
	for path, columns := range map[string]string{
		filepath.Join(linear, "summary.csv"):  keys + "covariance.rho prior.kind ridge.lambda " + summary,
		filepath.Join(linear, "trials.csv"):   keys + "ridge.lambda estimator sampler repeat risk bias variance tuned",
		filepath.Join(linear, "timings.csv"):  keys + "repeat seconds backend device",
		filepath.Join(mixture, "summary.csv"): "n d gamma center.norm center.direction proliferation minimax_exponent " + summary,
	} {
		first := rows(t, path)[0]
		for column := range strings.FieldsSeq(columns) {
			if _, ok := first[column]; !ok {
				t.Errorf("%s has no column %s", path, column)
			}
		}
	}
}

func TestTheSummaryAveragesTheTrials(t *testing.T) {
	out := fresh(t, small, "noise=0.25")
	summary, trials := rows(t, out, "summary.csv"), rows(t, out, "trials.csv")
	if len(summary) != 12 || len(trials) != 48 || len(rows(t, out, "timings.csv")) != 12 {
		t.Fatalf("%d rows of summary, and %d of trials", len(summary), len(trials))
	}
	for i, r := range summary {
		var risks []float64
		for _, trial := range trials[4*i : 4*i+4] {
			risks = append(risks, trial.number("risk"))
		}
		mean, deviation := stat.MeanStdDev(risks, nil)
		if !near(r.number("risk"), mean, 1e-14) || !near(r.number("risk_se"), deviation/2, 1e-11) ||
			!near(r.number("excess")+0.25, mean, 1e-13) || !near(r.number("bias")+r.number("variance")+0.25, mean, 1e-13) {
			t.Errorf("the risks %v came to %v", risks, r)
		}
	}
}

func TestTrialsDoNotDependOnHowTheyRun(t *testing.T) {
	for name, overrides := range map[string][]string{
		"many panels":     {"n=70", "d=[50,9000]", "repeats=2"},
		"drawn Grams":     {"covariance=spiked:spikes=3,strength=9", "d=[500,1e9]"},
		"mixture":         {"model=mixture", "estimators=['svm','ridge','cluster']", "d=[30,90]"},
		"random features": {"model=random-features", "d=8", "width=[9,40]"},
	} {
		t.Run(name, func(t *testing.T) {
			want, out := fresh(t, small, overrides...), t.TempDir()
			computed, trials := 0, len(rows(t, want, "timings.csv"))
			for i, compute := range []auto.Options{{Threads: 1}, {Threads: 5}, {Threads: 2, Memory: 100 << 20}} {
				result := run(t, sweep.Options{Out: out, Compute: compute, Shard: sweep.Shard{Index: 2 - i, Count: 3}}, small, overrides...)
				if computed += result.Computed; result.Computed == 0 || (result.Table != nil) != (i == 2) {
					t.Errorf("shard %d gave %+v", 2-i, result)
				}
			}
			if computed != trials {
				t.Errorf("the shards computed %d of %d trials", computed, trials)
			}
			wantSameTables(t, out, want)
		})
	}
}

func TestChangedSettingsReuseTrials(t *testing.T) {
	out := t.TempDir()
	for _, step := range []struct {
		set      string
		computed int
	}{
		{"", 12},
		{"", 0},
		{"repeats=5", 3},
		{"repeats=2 plot.title=other", 0},
		{"d=[90,21,6]", 4},
		{"gamma=0.5 sampler=direct estimators=optimal", 0},
		{"estimators=['bayes','ridge'] ridge.lambda=[0.1,3]", 12},
		{"seed=2", 12},
		{"covariance.rho=[0.5,0.6]", 12},
		{"repeats=5", 0}, // nothing was lost on the way
	} {
		overrides := strings.Fields(step.set)
		if got := run(t, sweep.Options{Out: out}, small, overrides...).Computed; got != step.computed {
			t.Errorf("with %q, %d trials were computed, want %d", step.set, got, step.computed)
		}
		wantSameTables(t, out, fresh(t, small, overrides...))
	}
}

func TestAChangedInputFileIsAnotherCell(t *testing.T) {
	out, path := t.TempDir(), filepath.Join(t.TempDir(), "diagonal.csv")
	for i, content := range []string{"1\n2\n3\n", "1.0,2.0,3.0\r\n", "1\n2\n4\n"} {
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
		result := run(t, sweep.Options{Out: out}, "n = 2\nd = 3\nrepeats = 1\ncovariance.kind = 'file'", "covariance.path="+path)
		if want := []int{1, 0, 1}[i]; result.Computed != want {
			t.Errorf("%q: %d trials were computed, want %d", content, result.Computed, want)
		}
	}
}

func TestTheResolvedSettingsGiveTheSameNumbers(t *testing.T) {
	want := fresh(t, small, "gamma={from=0.3,to=7,steps=3,log=true}")
	wantSameTables(t, fresh(t, read(t, want, "sweep.toml")), want)
}

func TestATornRecordIsComputedAgain(t *testing.T) {
	want, out := fresh(t, small), fresh(t, small)
	logs, _ := filepath.Glob(filepath.Join(out, "trials.store", "*"))
	if err := os.Truncate(logs[0], int64(len(read(t, logs[0]))-40)); err != nil {
		t.Fatal(err)
	}
	var log strings.Builder
	if result, err := sweep.Report(t.Context(), sweep.Options{Out: out, Log: &log}); err != nil || result.Missing != 1 || !strings.Contains(log.String(), "missing: n=12 d=") {
		t.Errorf("the report gave %+v, %v, and said\n%s", result, err, &log)
	}
	if result := run(t, sweep.Options{Out: out}, small); result.Computed != 1 {
		t.Errorf("%d trials were computed", result.Computed)
	}
	wantSameTables(t, out, want)
}

func TestInfiniteAndUndefinedResultsLoadAgain(t *testing.T) {
	const peak = "n = 8\nd = 8\nrepeats = 1\nestimators = ['min-norm']"
	huge := sweep.Estimator{Name: "huge", Version: "1", Fit: func(x *mat.Dense, _ []float64) ([]float64, error) {
		return slices.Repeat([]float64{1e200}, x.RawMatrix().Cols), nil
	}}
	o := sweep.Options{Out: t.TempDir(), Estimators: []sweep.Estimator{huge}}
	run(t, o, peak, "plot.formats=['svg','png','pdf']", "plot.logy=true")
	before, summary := read(t, o.Out, "summary.csv"), rows(t, o.Out, "summary.csv")
	if summary[0]["theory"] != "inf" || summary[0]["risk_se"] != "" || !math.IsInf(summary[1].number("risk"), 1) {
		t.Errorf("the summary is\n%s", before)
	}
	if _, err := sweep.Report(t.Context(), sweep.Options{Out: o.Out}); err != nil || read(t, o.Out, "summary.csv") != before {
		t.Errorf("the report failed with %v, or changed the summary", err)
	}
	if result := run(t, o, peak); result.Computed != 0 {
		t.Error("the trial was computed again")
	}
}

// leastNorm is min-norm by gonum.
func leastNorm(x *mat.Dense, y []float64) ([]float64, error) {
	var w mat.VecDense
	err := w.SolveVec(x, mat.NewVecDense(len(y), y))
	return w.RawVector().Data, err
}

func TestAnOwnEstimatorIsMeasuredLikeABuiltInOne(t *testing.T) {
	o := sweep.Options{Out: t.TempDir()}
	for i, version := range []string{"1", "1", "2", "", ""} {
		o.Estimators = []sweep.Estimator{{Name: "mine", Fit: leastNorm, Version: version}}
		result := run(t, o, small, "estimators=min-norm", "risk=realized")
		if want := []int{12, 0, 12, 12, 12}[i]; result.Computed != want {
			t.Errorf("run %d computed %d trials, want %d", i, result.Computed, want)
		}
		for pair := range slices.Chunk(result.Table.Rows, 2) {
			if got, want := pair[1].Mean("risk").Value, pair[0].Mean("risk").Value; !near(got, want, 1e-10) {
				t.Errorf("at d = %d the risk is %v, and that of min-norm %v", pair[0].Cell.D, got, want)
			}
		}
	}
}

func TestAFailureStopsNothingAndIsTriedAgain(t *testing.T) {
	var log strings.Builder
	mended := false
	o := sweep.Options{Out: t.TempDir(), Log: &log, Estimators: []sweep.Estimator{{Name: "mine", Version: "1",
		Fit: func(x *mat.Dense, y []float64) ([]float64, error) {
			if _, d := x.Dims(); d == 20 && !mended {
				panic("no luck")
			}
			return leastNorm(x, y)
		}}}}
	result, err := sweep.Run(t.Context(), parse(t, small), o)
	if !errors.Is(err, sweep.ErrTrialsFailed) || result.Failed != 4 || !strings.Contains(log.String(), "failed: mine at n=12 d=20, repeats 0-3: panic: no luck") {
		t.Fatalf("got %+v, %v, and the log\n%s", result, err, &log)
	}
	for _, r := range rows(t, o.Out, "summary.csv") {
		if failed := r["estimator"] == "mine" && r["d"] == "20"; failed != (r["failed"] == "4") || failed != (r["risk"] == "") {
			t.Errorf("the summary has %v", r)
		}
	}
	mended = true
	if result := run(t, o, small); result.Computed != 4 || result.Failed != 0 {
		t.Errorf("the next run gave %+v", result)
	}
}

func TestDataThatCannotBeSeparatedAreCountedAndNamed(t *testing.T) {
	const overlapping = "model = 'mixture'\nn = 60\nd = 2\nrepeats = 3\ncenter.norm = 0.1\nestimators = ['svm', 'average']"
	var log strings.Builder
	o := sweep.Options{Out: t.TempDir(), Log: &log}
	run(t, o, overlapping)
	if summary := rows(t, o.Out, "summary.csv"); summary[0]["failed"] != "3" || summary[1]["failed"] != "0" || !strings.Contains(log.String(), "svm at n=60 d=2, repeats 0-2") {
		t.Errorf("the summary is %v, and the log\n%s", summary, &log)
	}
	if run(t, o, overlapping).Computed != 0 {
		t.Error("the trials ran again")
	}
}

func TestAnInterruptKeepsWhatHasEnded(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var calls atomic.Int32
	o := sweep.Options{Out: t.TempDir(), Compute: auto.Options{Threads: 1}, Estimators: []sweep.Estimator{{Name: "mine", Version: "1",
		Fit: func(x *mat.Dense, y []float64) ([]float64, error) {
			if calls.Add(1) == 6 {
				interrupt()
			}
			return leastNorm(x, y)
		}}}}
	if _, err := sweep.Run(ctx, parse(t, small), o); !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "5 of 12 trials are saved") {
		t.Fatalf("got %v", err)
	}
	if result := run(t, o, small); result.Computed != 7 {
		t.Errorf("the next run computed %d trials", result.Computed)
	}
}

func TestEveryPresetRunsAtASmallSize(t *testing.T) {
	for _, name := range presets.Names() {
		t.Run(name, func(t *testing.T) {
			overrides := []string{"n=20", "d=120", "repeats=1", "plot.formats=svg"}
			overrides = append(overrides, map[string][]string{
				"random-features":    {"d=8"},
				"logistic-inflation": {"n=200", "d=4"}, // which are not separable
				"flipped-losses":     {"flip=0.1"},     // which spares the curves of the oracles' limits
				"separability":       {"gamma=[0.2, 0.6]", "signal=[1, 10]"},
				"exact-recovery":     {"n=[10, 20]", "prior.fraction=[0.02, 0.2]"},
				"heavy-noise":        {"noise_tails=3"},
			}[name]...)
			s, err := settings.Load(name, overrides...)
			if err != nil {
				t.Fatal(err)
			}
			var log bytes.Buffer
			result, err := sweep.Run(t.Context(), s, sweep.Options{Out: t.TempDir(), Log: &log})
			if err != nil {
				t.Fatalf("%v\n%s", err, &log)
			}
			for _, r := range result.Table.Rows {
				if risk := r.Mean("risk").Value; !(risk >= 0) || math.IsInf(risk, 0) {
					t.Errorf("%s has the risk %v", s.Label(r.Method.Values), risk)
				}
			}
		})
	}
}

func TestLedoitWolfGivesMinNormOnNearlyEqualRows(t *testing.T) {
	all := rows(t, fresh(t, `
n = 5
d = 6
seed = 417
repeats = 1
design = "rademacher"
covariance = "ar1:rho=0.9999"
estimators = ["min-norm", "empirical", "descent"]
empirical.covariance = "ledoit-wolf"
descent.preconditioner = "ledoit-wolf"
`), "summary.csv")
	for _, r := range all[1:] {
		if want := all[0].number("risk"); !near(r.number("risk"), want, 1e-6) {
			t.Errorf("%s has the risk %s, want %v", r["estimator"], r["risk"], want)
		}
	}
}
