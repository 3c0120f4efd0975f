package auto

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cuda"
)

// Rates say how much of each part of a [backend.Cost] a device does in a second.
type Rates struct{ Flops, Mixed, Cubes, Eighs, Draws, Transfer, Steps float64 }

// Seconds estimates how long a job takes at these rates.
func (r Rates) Seconds(job backend.Cost) float64 {
	arithmetic := job.Flops/r.Flops + job.Mixed/r.Mixed + job.Cubes/r.Cubes
	return arithmetic + job.Eighs/r.Eighs + job.Draws/r.Draws + job.Transfer/r.Transfer + job.Steps/r.Steps
}

const (
	contextSeconds = 0.5                  // to open one GPU
	startSeconds   = 1.0 + contextSeconds // to load cuBLAS and cuSOLVER as well
)

// typicalRates is a guess at a CPU, for telling that a job is small without measuring anything.
func typicalRates(threads int) Rates {
	cores := float64(threads)
	flops := 20e9 * cores
	return Rates{Flops: flops, Mixed: backend.MixedSpeedup * flops, Cubes: flops / backend.FlopsPerCube, Eighs: math.Inf(1), Draws: 2e8 * cores, Transfer: math.Inf(1), Steps: 1e6}
}

// cardRates is a guess at a GPU from its data sheet, since to measure it is to pay for starting it.
func cardRates(card cuda.Card) Rates {
	const (
		shareOfPeak  = 0.6 // over a job's mix of products and factorisations
		flopsPerDraw = 150
		eighSeconds  = 1.8e-3 // as published for order 100, whose arithmetic takes next to nothing
	)
	return Rates{
		Flops:    shareOfPeak * card.Flops,
		Mixed:    shareOfPeak * max(card.Flops32, card.Flops),
		Cubes:    card.Cubes(),
		Eighs:    1 / eighSeconds,
		Draws:    min(card.Flops/flopsPerDraw, card.Bandwidth/16),
		Transfer: 8e9, // through pinned memory
		Steps:    1e5,
	}
}

func fastestFirst(cards []cuda.Card, job backend.Cost) []cuda.Card {
	slices.SortStableFunc(cards, func(a, b cuda.Card) int {
		return cmp.Or(cmp.Compare(cardRates(a).Seconds(job), cardRates(b).Seconds(job)), cmp.Compare(b.Flops, a.Flops))
	})
	return cards
}

// worthOpening returns the leading cards, as long as each saves more time than it
// takes to open, and is not so slow that the others would wait for its last trial.
func worthOpening(cards []cuda.Card, job backend.Cost) []cuda.Card {
	const slowest = 4 // times the first card's time
	first := cardRates(cards[0]).Seconds(job)
	together := first
	for i, card := range cards[1:] {
		alone := cardRates(card).Seconds(job)
		with := 1 / (1/together + 1/alone)
		if alone > slowest*first || together-with < contextSeconds {
			return cards[:i+1]
		}
		together = with
	}
	return cards
}

// Measure times a backend's products, draws, transfers and smallest operations,
// and a GPU's eigensolver, in a few tenths of a second at most.
func Measure(ctx context.Context, b backend.Backend) (rates Rates, err error) {
	err = backend.Run(ctx, b, 0, func(s *backend.Scope) error {
		const long = 0.004 // seconds, against which a call's own cost is small
		for n := 64; ; n *= 2 {
			x, gram, entries := s.New(n, n), s.New(n, n), float64(n*n)
			rates.Draws = entries / fastest(s, func() { s.Draw(backend.Gaussian, 1, 0, 0, x) })
			seconds := fastest(s, func() { s.Syrk(1, x, x, 0, gram) })
			rates.Flops = entries * float64(n) / seconds
			ones := s.Full(n, 1, 1)
			rates.Mixed = entries * float64(n) / fastest(s, func() { s.AddGramsMixed(x, x, ones, []backend.Matrix{gram}) })
			s.Release()
			if seconds > long || s.Err() != nil || backend.Bytes(2*4*entries+2*float64(n)) > b.Device().Memory {
				break
			}
		}
		rates.Cubes = rates.Flops / backend.FlopsPerCube
		const steps = 100
		one := s.New(1, 1)
		rates.Steps = steps / fastest(s, func() {
			for range steps {
				s.Fill(one, 1)
			}
		})
		rates.Eighs, rates.Transfer = math.Inf(1), math.Inf(1) // the CPU has no such costs
		if b.Device().GPU {
			rates.Cubes, rates.Eighs = measureEigh(s)
			values := make([]float64, min(1<<20, b.Device().Memory/16))
			rates.Transfer = 8 * float64(len(values)) / fastest(s, func() { s.Free(s.Upload(values)) })
		}
		return nil
	})
	return rates, err
}

// measureEigh returns the eigensolver's rate at an order where its fixed cost is small, and
// its calls a second at an order where that cost is all.
func measureEigh(s *backend.Scope) (cubes, calls float64) {
	const leastOrder, long, squaresHeld = 64, 0.02, 8 // seconds; matrices, with the workspace
	t := s.Temp()
	for n := leastOrder; ; n *= 2 {
		a, values := t.New(n, n), t.New(n, 1)
		seconds := fastest(t, func() {
			t.Draw(backend.Gaussian, 1, 0, 0, a)
			_ = t.Eigh(a, values) // only its time matters
		})
		t.Release()
		if n == leastOrder {
			calls = 1 / seconds
		}
		nextHolds := backend.Bytes(squaresHeld * float64(2*n) * float64(2*n))
		if seconds > long || s.Err() != nil || nextHolds > s.Device().Memory {
			return backend.EighCost(n).Cubes / seconds, calls
		}
	}
}

// fastest returns the least time of a few runs, the first of which warms up.
func fastest(s *backend.Scope, work func()) float64 {
	least := math.Inf(1)
	for range 3 {
		start := time.Now()
		work()
		_ = s.Sync() // the failure sticks
		least = min(least, max(time.Since(start), time.Microsecond).Seconds())
	}
	return least
}

func roughly(seconds float64) string {
	switch {
	case seconds < 10:
		return fmt.Sprintf("%.1f s", seconds)
	case seconds < 120:
		return fmt.Sprintf("%.0f s", seconds)
	case seconds < 7200:
		return fmt.Sprintf("%.0f min", seconds/60)
	}
	return fmt.Sprintf("%.0f h", seconds/3600)
}
