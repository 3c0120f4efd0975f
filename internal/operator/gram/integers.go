package gram

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
)

// Float32Pays reports whether the Gram matrix of n × d data is enough work to pay for
// checking its products in float32.
func Float32Pays(n, d int) bool { return n >= 256 && d > n }

// LargestInteger is the largest magnitude that [TryIntegers] gains from. It takes in all of uint8.
const LargestInteger = 255

// An Integral source may know from the type of its values that they are small integers,
// which spares [TryIntegers] the proof.
type Integral interface {
	Source
	// IntegerBound returns the largest magnitude that a value may have, up to
	// [LargestInteger], or 0 if they may be anything. NaN may occur either way.
	IntegerBound() int
}

// IntegerBound returns the bound that an [Integral] source states, and 0 for any other.
func IntegerBound(x Source) int {
	if integral, ok := x.(Integral); ok {
		return integral.IntegerBound()
	}
	return 0
}

// TryIntegers returns x, of which [Accumulate] will multiply in float32 any panel
// of small integers under weights of 1. That rounds nothing.
func TryIntegers(x Source) Source {
	n, d := x.Dims()
	if !Float32Pays(n, d) {
		return x
	}
	marked := Derive(x, n, x.Columns).(*source).inheriting(x)
	marked.tryIntegers = true
	return marked
}

// An integerSearch looks at the panels of one pass, until several in a row are not small integers.
type integerSearch struct {
	tries int
	bound int // the source's own, if it is [Integral]
}

const integerTries = 2

func newIntegerSearch(x Source) *integerSearch {
	if derived, ok := x.(*source); ok && derived.tryIntegers {
		return &integerSearch{integerTries, derived.bound}
	}
	return &integerSearch{}
}

// add adds columns [j0, j1) to the Gram matrix that float32 serves exactly, if there is
// one. It returns the others, with their weights.
func (search *integerSearch) add(s *backend.Scope, columns func() backend.Matrix, j0, j1 int, weights []Weights, grams []backend.Matrix) ([]Weights, []backend.Matrix) {
	if search.tries == 0 {
		return weights, grams
	}
	plain := slices.IndexFunc(weights, func(w Weights) bool {
		return !slices.ContainsFunc(w.of(j0, j1), func(weight float64) bool { return weight != 1 })
	})
	if plain < 0 {
		return weights, grams
	}
	panel := columns()
	run := search.exactRun(s, panel)
	if run == 0 {
		search.tries--
		return weights, grams
	}
	search.tries = integerTries
	for first := 0; first < panel.Cols; first += run {
		part := panel.ColRange(first, min(first+run, panel.Cols))
		s.AddGramsMixed(part, part, s.Full(part.Cols, 1, 1), grams[plain:plain+1])
	}
	return slices.Concat(weights[:plain], weights[plain+1:]), slices.Concat(grams[:plain], grams[plain+1:])
}

// exactRun returns how many columns of a panel one product in float32 may take without
// rounding, or 0 unless it holds small integers.
func (search *integerSearch) exactRun(s *backend.Scope, panel backend.Matrix) int {
	const runOfLargest = 1 << 24 / (LargestInteger + 1) / (LargestInteger + 1)
	size := float64(search.bound)
	if size == 0 {
		if !holdsIntegers(s, panel.Col(0)) {
			return 0
		}
		size = s.AbsMax(panel)
		if !(size <= LargestInteger) || !holdsIntegers(s, panel) {
			return 0
		}
	}
	if size > backend.MixedExact {
		return runOfLargest
	}
	return panel.Cols
}

// holdsIntegers reports whether m, whose entries are far below 2⁵¹, holds only integers.
func holdsIntegers(s *backend.Scope, m backend.Matrix) bool {
	const rounder = 0x3p51 // a sum with it has no bits left for a fraction
	t := s.Temp()
	defer t.Release()
	if !m.IsColumnMajor() {
		m = m.T()
	}
	rounded := t.Add(m, t.Full(1, 1, rounder))
	t.AddConstant(rounded, -rounder)
	t.AddScaled(rounded, -1, m)
	return t.AbsMax(rounded) == 0
}
