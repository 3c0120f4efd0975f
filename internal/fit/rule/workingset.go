package rule

import (
	"cmp"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// workingSetBatch returns how many samples enter a working set at a time. At most d + 1
// are needed as support vectors.
func workingSetBatch(d int) int { return max(d+1, 100) }

// usesWorkingSet reports whether a hard margin's working set is a small part of the samples.
func usesWorkingSet(n, d int) bool { return n > 10*workingSetBatch(d) }

// marginByWorkingSet is the hard margin of tall data, without its n × n inner products.
func marginByWorkingSet(s *backend.Scope, samples Samples) (Solution, error) {
	_, d := samples.X.Dims()
	x, weights := gram.Whole(s, samples.X), s.Zeros(len(samples.Y), d)
	biases := make([]float64, len(samples.Y))
	for target, labels := range samples.Y {
		set := workingSet{x: x, labels: labels, intercept: samples.Intercept, dropped: make([]bool, len(labels))}
		var err error
		if biases[target], err = set.solve(s, weights.Row(target)); err != nil {
			return Solution{}, err
		}
	}
	return Solution{Weights: gram.Resident(weights), Biases: biases}, nil
}

// A workingSet is the few samples that a margin is fitted to. A margin that is widest for
// them, and that all the others obey, is the widest for all. If they overlap, so do all.
type workingSet struct {
	x         backend.Matrix
	labels    []float64
	intercept bool
	rows      []int  // ascending
	dropped   []bool // a sample is dropped only once, so the search ends whatever the rounding
}

// solve sets the row of weights, and returns the bias.
func (w *workingSet) solve(s *backend.Scope, weights backend.Matrix) (bias float64, err error) {
	for _, label := range []float64{-1, 1} {
		if row := slices.Index(w.labels, label); row >= 0 {
			w.rows = append(w.rows, row)
		}
	}
	for {
		slices.Sort(w.rows)
		bias, margins, err := w.fit(s, weights)
		if err != nil {
			return 0, err
		}
		entering := w.worstViolators(margins)
		if len(entering) == 0 {
			return bias, nil
		}
		w.dropSlack(margins)
		w.rows = append(w.rows, entering...)
	}
}

// fit sets the weights to those of the set's own margin, and returns the margin of every sample under them.
func (w *workingSet) fit(s *backend.Scope, weights backend.Matrix) (bias float64, margins []float64, err error) {
	t := s.Temp()
	defer t.Release()
	x := t.PickRows(w.x, w.rows)
	samples := SamplesOf(t, gram.Resident(x), [][]float64{lists.Pick(w.labels, w.rows)})
	samples.Intercept = w.intercept
	found, err := marginOfAll(t, samples)
	if err != nil {
		return 0, nil, err
	}
	t.Copy(weights, gram.Whole(t, found.Weights))
	bias, margins = found.Biases[0], t.Values(t.Mul(w.x, weights.T()))
	for i, score := range margins {
		margins[i] = w.labels[i] * (score + bias)
	}
	return bias, margins, t.Err()
}

// worstViolators returns a batch of the samples outside the set that fall furthest short of the margin.
func (w *workingSet) worstViolators(margins []float64) (rows []int) {
	const tolerance = 1e-10
	for row, margin := range margins {
		if _, inSet := slices.BinarySearch(w.rows, row); margin < 1-tolerance && !inSet {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(margins[a], margins[b]) })
	return rows[:min(len(rows), workingSetBatch(w.x.Cols))]
}

// dropSlack drops the samples that lie well beyond the margin, and so do not hold it in place.
func (w *workingSet) dropSlack(margins []float64) {
	const wellBeyond = 1.01
	var kept []int
	for _, row := range w.rows {
		if margins[row] > wellBeyond && !w.dropped[row] {
			w.dropped[row] = true
		} else {
			kept = append(kept, row)
		}
	}
	w.rows = kept
}
