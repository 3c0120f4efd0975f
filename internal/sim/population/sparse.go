package population

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// SparseVector returns a row of d entries, of which count are Gaussian and the others 0. Its covariance
// is I. A larger count keeps the same places, and adds more. A sampler other than the direct one
// must treat all coordinates alike.
func (sm Sampler) SparseVector(key backend.Key, d, count int) gram.Source {
	size := math.Sqrt(float64(d) / float64(count))
	if sm.groups != nil {
		return gram.Scale(size*chi(key, 0, count), Axes(sm.D, 0))
	}
	entries, places := map[int]float64{}, key.Derive("places")
	for lot := 0; len(entries) < count; lot++ {
		place := min(int(Lot(places, lot)*float64(d)), d-1)
		if _, taken := entries[place]; !taken {
			entries[place] = size * backend.Sample(backend.Gaussian, key, len(entries), 0)
		}
	}
	return gram.Entries(1, d, func(_, j int) float64 { return entries[j] })
}

// Lot returns the number between 0 and 1 that key and index name.
func Lot(key backend.Key, index int) float64 {
	return backend.Sample(backend.Uniform, key, index, 0)/math.Sqrt(12) + 0.5
}
