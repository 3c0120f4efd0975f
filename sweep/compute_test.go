package sweep

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cpu"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/sweep/internal/store"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// A watchedModel calls before at the start of each trial.
type watchedModel struct {
	model.Model
	before func(s *backend.Scope, draw model.Draw)
}

func (m watchedModel) Trial(s *backend.Scope, draw model.Draw, p *plan.Plan) ([]risk.Outcome, error) {
	m.before(s, draw)
	return m.Model.Trial(s, draw, p)
}

// computeWatched runs tiny trials on one thread, and returns the repeats that were stored with a result.
func computeWatched(ctx context.Context, t *testing.T, text string, before func(*backend.Scope, model.Draw)) (solved []int, err error) {
	s, err := settings.Parse("test", "n = 2\nd = 4\nestimators = ['min-norm']\n"+text)
	if err != nil {
		t.Fatal(err)
	}
	r, err := open(ctx, s, Options{Out: t.TempDir()})
	if err != nil || r.folder.claim(s) != nil {
		t.Fatal("cannot open the sweep: ", err)
	}
	for _, c := range r.cells {
		c.model = watchedModel{c.model, before}
	}
	_, err = r.compute(ctx, []backend.Backend{cpu.New(cpu.Options{Threads: 1})}, workloadOf(r.pending(Shard{})))
	readErr := store.Read(r.folder.path(storeName), func(record *store.Record) {
		if record.Results[0].Error == "" {
			solved = append(solved, record.Repeat)
		}
	})
	slices.Sort(solved)
	return solved, errors.Join(err, readErr)
}

func TestAnInterruptKeepsTheTinyTrialsThatHaveEnded(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	solved, err := computeWatched(ctx, t, "repeats = 9", func(_ *backend.Scope, draw model.Draw) {
		if draw.Repeat == 3 {
			interrupt()
		}
	})
	if !errors.Is(err, context.Canceled) || !slices.Equal(solved, []int{0, 1, 2}) {
		t.Errorf("the store has the repeats %v, after %v", solved, err)
	}
}

func TestAFailedStreamCostsOnlyItsOwnTrial(t *testing.T) {
	solved, err := computeWatched(t.Context(), t, "repeats = 4", func(s *backend.Scope, draw model.Draw) {
		if draw.Repeat == 1 {
			s.New(1<<25, 1<<25)
		}
	})
	if err != nil || !slices.Equal(solved, []int{0, 2, 3}) {
		t.Errorf("the store has the repeats %v, after %v", solved, err)
	}
}

func TestCellsRunAloneWhereSharingTakesTooMuchMemory(t *testing.T) {
	shared := 0
	solved, err := computeWatched(t.Context(), t, "repeats = 1\nnoise = [1, 2, 3]", func(s *backend.Scope, draw model.Draw) {
		if draw.Shared != nil {
			shared++
		}
		if draw.Shared != nil && shared == 2 {
			s.New(1<<25, 1<<25)
		}
	})
	if err != nil || shared != 2 || len(solved) != 3 {
		t.Errorf("%d trials shared their X, and %d were solved, after %v", shared, len(solved), err)
	}
}

func TestWhichCellsShareADraw(t *testing.T) {
	const stepped = "d = 1e6\ncovariance = 'spiked:spikes=3,strength=9'\nprior.kind = 'spiked'\n"
	for text, want := range map[string]int{
		"d = 40\nnoise = [1, 2]\nsignal = [1, 2]\nrisk = ['expected', 'realized']": 1,
		"d = 40\nsampler = 'direct'\nprior = { kind = 'ar1', rho = [0.1, 0.2] }":   1,
		"d = 40\nmodel = 'mixture'\nflip = [0, 0.1]\ncenter.norm = [1, 2]":         2,
		"d = 40\nseed = [1, 2]":                               2,
		stepped + "prior.spikes = 2\nprior.strength = [2, 3]": 1,
		stepped + "prior.spikes = [1, 2]\nprior.strength = 2": 2,
	} {
		s, err := settings.Parse("test", "n = 10\nrepeats = 1\n"+text)
		if err != nil {
			t.Fatal(err)
		}
		r, err := newRunner(t.Context(), s, Options{})
		if err != nil || r.drawCount() != want {
			t.Errorf("%q takes %d draws, want %d: %v", text, r.drawCount(), want, err)
		}
	}
}
