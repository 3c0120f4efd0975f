package sweep_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dustin/go-humanize"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/sweep"
)

func TestCellsThatShareXHaveTheBitsThatEachHasAlone(t *testing.T) {
	const all = "estimators=['min-norm','min-variance','optimal','bayes','best-possible','ridge']"
	for name, c := range map[string]struct {
		key, values, overrides string
	}{
		"noise":           {"noise", "0 0.5 2", all},
		"signal":          {"signal", "1 3", "risk=conditional plot.y=norm"},
		"steep":           {"noise", "0 1", "covariance=power-law:exponent=6 d=90 sampler=direct"},
		"stepped":         {"noise", "0.5 1", "covariance=spiked:spikes=3,strength=9 d=1e6"},
		"prior":           {"prior.rho", "0.2 0.5 0.8", "prior.kind=ar1 " + all},
		"stepped prior":   {"prior.spikes", "1 2", "covariance=identity prior.kind=spiked prior.strength=5 d=1000"},
		"same steps":      {"prior.strength", "3 5", "covariance=spiked:spikes=3,strength=9 prior.kind=spiked prior.spikes=2 d=1e6 " + all},
		"stepped test":    {"test.covariance.strength", "2 9 20", "covariance=spiked:spikes=3,strength=9 test.covariance.kind=spiked test.covariance.spikes=3 d=1e6"},
		"test covariance": {"test.covariance.rho", "0.1 0.5 0.9", "test.covariance.kind=ar1"},
		"tails":           {"tails", "3 5", "design=student-t"},
		"estimate":        {"noise", "0.5 1", "estimators='empirical' empirical.covariance=['glasso','ledoit-wolf'] d=20"},
		"student":         {"noise", "0.5 1", "estimators=['min-norm','ridge'] features.kind=projection features.count=[5,16] d=20"},
		"float32":         {"noise", "1e-9 1", "precision=mixed n=130 d=4000 repeats=1 sampler=direct covariance=identity"},
		"flips":           {"flip", "0 0.2", "model=mixture estimators=['svm','ridge','lda']"},
		"center":          {"center.norm", "1 2", "model=mixture estimators=['min-norm','ridge']"},
		"teacher":         {"flip", "0 0.2", "model=teacher estimators=['min-norm','ridge']"},
		"random features": {"noise", "0 1", "model=random-features d=8 width=[9,40]"},
		"activation":      {"activation", "'relu' 'tanh'", "model=random-features d=8 width=9"},
	} {
		t.Run(name, func(t *testing.T) {
			trialsAt := func(values string) []row {
				overrides := slices.Concat([]string{"repeats=2", "plot.x=n"}, strings.Fields(c.overrides), []string{fmt.Sprintf("%s=[%s]", c.key, values)})
				return rows(t, fresh(t, small, overrides...), "trials.csv")
			}
			together, count := trialsAt(strings.ReplaceAll(c.values, " ", ",")), 0
			for value := range strings.FieldsSeq(c.values) {
				for _, alone := range trialsAt(value) {
					count++
					if !slices.ContainsFunc(together, func(r row) bool { return maps.Equal(r, alone) }) {
						t.Fatalf("beside other cells, no trial is %v", alone)
					}
				}
			}
			if count != len(together) {
				t.Errorf("%d trials alone, and %d together", count, len(together))
			}
		})
	}
}

func TestShardsAndResumedRunsOfCellsThatShareX(t *testing.T) {
	const levels = "noise=[0.5,1,2]"
	out, computed := t.TempDir(), 0
	run(t, sweep.Options{Out: out}, small, "noise=0.5", "repeats=2")
	run(t, sweep.Options{Out: out}, small, "noise=1", "estimators=optimal")
	for index := range 3 {
		computed += run(t, sweep.Options{Out: out, Shard: sweep.Shard{Index: index, Count: 3}}, small, levels).Computed
	}
	if computed != 30 {
		t.Errorf("the shards computed %d trials, want 30", computed)
	}
	wantSameTables(t, out, fresh(t, small, levels))
}

func TestAnInterruptKeepsTheCellsOfADrawThatHaveEnded(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	var calls atomic.Int64
	third := sweep.Estimator{Name: "third", Version: "1", Fit: func(x *mat.Dense, y []float64) ([]float64, error) {
		if calls.Add(1) == 3 {
			interrupt()
		}
		return leastNorm(x, y)
	}}
	o := sweep.Options{Out: t.TempDir(), Estimators: []sweep.Estimator{third}, Compute: auto.Options{Threads: 1}}
	overrides := []string{"d=20", "repeats=1", "noise=[1,2,3,4,5]"}
	if _, err := sweep.Run(ctx, parse(t, small, overrides...), o); !errors.Is(err, context.Canceled) {
		t.Fatalf("the sweep ended with %v", err)
	}
	if result := run(t, o, small, overrides...); result.Computed != 3 {
		t.Errorf("%d trials were left, want 3", result.Computed)
	}
}

// A kill gives no chance to save, and nobody knows how long a user's function takes.
func TestEachTrialOfAnOwnEstimatorIsSavedBeforeTheNextStarts(t *testing.T) {
	o := sweep.Options{Out: t.TempDir(), Compute: auto.Options{Threads: 1}}
	var saved []int
	o.Estimators = []sweep.Estimator{{Name: "watcher", Fit: func(x *mat.Dense, y []float64) ([]float64, error) {
		logs, _ := filepath.Glob(filepath.Join(o.Out, "trials.store", "*"))
		lines, err := os.ReadFile(logs[0])
		saved = append(saved, bytes.Count(lines, []byte("\n")))
		return make([]float64, 4), err
	}}}
	run(t, o, "n = 2\nd = 4\nrepeats = 2\nnoise = [1, 2]")
	if !slices.Equal(saved, []int{0, 1, 2, 3}) {
		t.Errorf("the trials saw %v saved before them", saved)
	}
}

func TestMemoryFiguresCountWhatCellsShare(t *testing.T) {
	const text = "n = 1000\nd = 2000\nrepeats = 1\nestimators = ['min-norm']\nsampler = 'direct'"
	split := func(noise string) *sweep.Split {
		split, err := sweep.NewSplit(t.Context(), parse(t, text, noise), sweep.Options{Out: t.TempDir()}, 1)
		check.OK(t, err)
		return split
	}
	one, three := split("noise=1"), split("noise=[1,2,3]")
	if one.Sharing != one.Memory || three.Memory != one.Memory || three.Sharing != 2*one.Memory {
		t.Fatalf("one cell takes %+v, and three %+v", one, three)
	}
	var table, log strings.Builder
	o := sweep.Options{Out: t.TempDir(), Log: &log, Compute: auto.Options{Name: "cpu", Memory: 3 * one.Memory / 2}}
	check.OK(t, sweep.DryRun(t.Context(), &table, parse(t, text, "noise=[1,2,3]"), o))
	if !strings.Contains(table.String(), "memory "+humanize.IBytes(uint64(three.Sharing))) || !strings.Contains(log.String(), "draws its own") {
		t.Errorf("the dry run gave\n%s%s", &log, &table)
	}
}
