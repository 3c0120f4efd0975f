package population

import (
	"cmp"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// Random returns a new random matrix.
func Random(s *backend.Scope, dist backend.Distribution, key backend.Key, rows, cols int) backend.Matrix {
	m := s.New(rows, cols)
	s.Draw(dist, key, 0, 0, m)
	return m
}

// chi returns the length of a Gaussian vector of the given dimension: the one
// that key and index name.
func chi(key backend.Key, index, dimension int) float64 {
	if dimension == 1 {
		return math.Abs(backend.Sample(backend.Gaussian, key, 0, index))
	}
	return chiOfDegrees(key, index, float64(dimension))
}

// chiOfDegrees draws from the χ distribution with 2 or more degrees of freedom, whole or not. It is
// Marsaglia and Tsang's method for the gamma distribution, arranged to keep its digits however large that is.
func chiOfDegrees(key backend.Key, index int, degrees float64) float64 {
	shape := degrees/2 - 1.0/3
	for row := 0; ; row += 4 { // two rows share their bits
		z := backend.Sample(backend.Gaussian, key, row, index)
		u := backend.Sample(backend.Uniform, key, row+2, index)/math.Sqrt(12) + 0.5
		step := z / math.Sqrt(9*shape)
		excess := step * (3 + step*(3+step)) // (1 + step)³ − 1
		if step > -1 && math.Log(u) < z*z/2+shape*(math.Log1p(excess)-excess) {
			return math.Sqrt(2 * shape * (1 + excess))
		}
	}
}

// Shuffled returns the numbers below n, in the order that key names.
func Shuffled(key backend.Key, n int) []int {
	rows, lots := make([]int, n), make([]float64, n)
	for i := range rows {
		rows[i], lots[i] = i, backend.Sample(backend.Uniform, key, i, 0)
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(lots[a], lots[b]) })
	return rows
}

// Axes returns the unit vectors of some coordinates, a row for each.
func Axes(d int, coordinates ...int) gram.Source {
	return gram.Entries(len(coordinates), d, func(i, j int) float64 {
		if j == coordinates[i] {
			return 1
		}
		return 0
	})
}
