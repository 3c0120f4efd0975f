package cuda_test

import (
	"math"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cuda"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

func powerOfIndex(power float64) gram.Weights {
	return func(dst []float64, first int) {
		for j := range dst {
			dst[j] = math.Pow(float64(first+j+1), power)
		}
	}
}

// gramsOfACell sums X·Σ⁻¹·Xᵀ, X·Xᵀ and X·Σ·Xᵀ, as the standard cell does.
func gramsOfACell(s *backend.Scope, n, d int) []backend.Matrix {
	x := gram.Cached(s, gram.Weigh(gram.Drawn(backend.Gaussian, 1, n, d), powerOfIndex(0.5)))
	return gram.Accumulate(s, x, []gram.Weights{powerOfIndex(-1), powerOfIndex(0), powerOfIndex(1)}, nil)
}

// A panel is one draw, one scaling and three products. Only two columns of weights are sent.
func TestPanelsOfALargeCell(t *testing.T) {
	t.Setenv("CUDA_DOUBLE_IDLE", "1")
	const n, d, panels = 2000, 100_000, 13
	counts := countStreams(t, cuda.Options{}, func(s *backend.Scope) { gramsOfACell(s, n, d) })
	const zeroingAndMirroring = 6
	for name, want := range map[string]int{
		"drawPairs": panels, "launches": 5*panels + zeroingAndMirroring, "bytesUp": 2 * 8 * d, "bytesDown": 0, "cuStreamSynchronize": 1,
	} {
		if counts[name] != want {
			t.Errorf("%s: %d, want %d", name, counts[name], want)
		}
	}
}

// Beside the draw, the kernels write only the two copies whose weights are not 1.
func TestATrialScalesItsPanelsInOnePass(t *testing.T) {
	written := func(d string) int {
		return countStreams(t, cuda.Options{}, trials(t, 1, benchCell+"d = "+d))["valuesWrittenByKernels"]
	}
	if more, entries := written("1400")-written("400"), 100*1000; more != 3*entries {
		t.Errorf("%d more entries of X made the kernels write %d more values", entries, more)
	}
}

func TestFoldedScalesGiveTheGramMatricesOfTheCPU(t *testing.T) {
	b := open(t, cuda.Options{})
	for k := range 3 {
		wantAsOnCPU(t, b, 1e-13, func(s *backend.Scope) []float64 { return s.Values(gramsOfACell(s, 30, 500)[k]) })
	}
}

func TestAddGramsTakesLargeDataInParts(t *testing.T) {
	t.Setenv("CUDA_DOUBLE_IDLE", "1")
	const n, d, matrices = 2048, 20000, 5
	counts := countStreams(t, cuda.Options{}, func(s *backend.Scope) {
		var grams []backend.Matrix
		for range matrices {
			grams = append(grams, s.New(n, n))
		}
		s.AddGrams(s.New(n, d), s.New(d, matrices), grams)
	})
	beside := counts["peakBytes"] - 8*(n*d+matrices*(n*n+d))
	if counts["weighColumns"] != 3*2 || counts["cublasDsyrk_v2_64"] != 3*matrices || beside > 516<<20 {
		t.Errorf("%d bytes beside the operands, and the counts %v", beside, counts)
	}
}
