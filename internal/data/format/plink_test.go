package format

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ridgeless/ridgeless/internal/data/table"
)

func randomGenotypes(n, d int) (*genotypes, []byte) {
	g := &genotypes{samples: n, swapped: make([]bool, d)}
	file := make([]byte, g.offset(n*d))
	rand.NewChaCha8([32]byte{}).Read(file)
	g.content = inMemory(file)
	return g, file
}

func TestGenotypesFromAnyPlace(t *testing.T) {
	const d = 3
	for n := 1; n < 14; n++ {
		g, file := randomGenotypes(n, d)
		var want []float64
		for at := range n * d {
			i, j := at%n, at/n
			want = append(want, []float64{2, math.NaN(), 1, 0}[file[3+j*((n+3)/4)+i/4]>>(2*(i%4))&3])
		}
		for start := range n * d {
			for end := start + 1; end <= n*d; end++ {
				got := make([]float64, end-start)
				if err := g.read(got, start); err != nil || slices.Compare(got, want[start:end]) != 0 {
					t.Fatalf("%d samples, [%d, %d): got %v, %v", n, start, end, got, err)
				}
			}
		}
	}
}

// BenchmarkGenotypes decodes the same number of values from .bed and from an int8 .npy file.
func BenchmarkGenotypes(b *testing.B) {
	const n, d = 2000, 500
	g, _ := randomGenotypes(n, d)
	s := narrowArray(b, "|i1", make([]int8, n*d), n, d)
	for name, read := range map[string]func([]float64, int) error{"bed": g.read, "int8": s.Store.(table.Array).Read} {
		b.Run(name, func(b *testing.B) {
			batch := make([]float64, 25*n)
			b.SetBytes(n * d)
			for b.Loop() {
				for at := 0; at < n*d; at += len(batch) {
					read(batch, at)
				}
			}
		})
	}
}
