package covariance

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// quantiles resamples a list of eigenvalues to the diagonal of any order.
func quantiles(m member) (Matrix, error) {
	values, err := m.file.vector()
	switch {
	case err != nil:
		return Identity, err
	case values == nil:
		return Identity, fmt.Errorf("%s must be one row or column of eigenvalues", m.file.Name)
	case floats.Min(values) < 0:
		return Identity, fmt.Errorf("%s holds the negative eigenvalue %.3g", m.file.Name, floats.Min(values))
	case m.d < len(values):
		return Diagonal(shorten(values, m.d)), nil
	}
	// Each value, in its order, gets an equal share of the diagonal.
	list, first := make([]Step, len(values)), 0
	for k, value := range values {
		end := int(math.Round(float64(k+1) / float64(len(values)) * float64(m.d)))
		list[k], first = Step{end - first, value}, end
	}
	return Steps(list...), nil
}

// Shortens reports whether the spec is a list of more than d eigenvalues.
func (spec Spec) Shortens(d int) bool {
	if spec.Kind != "quantiles" {
		return false
	}
	rows, cols := spec.File.Values.Dims()
	return d < rows*cols
}

// shorten returns d values with the mean of the list, in the list's order. Outliers
// at the top stay as they are, and the others are averaged with their neighbours in
// size. Where that would leave the others less than half their size, the outliers shrink.
func shorten(values []float64, d int) []float64 {
	positions := lists.Positions(len(values))
	slices.SortStableFunc(positions, func(a, b int) int { return cmp.Compare(values[b], values[a]) })
	descending := make([]float64, len(values))
	for rank, position := range positions {
		descending[rank] = values[position]
	}

	count := countOutliers(descending, d)
	outliers, others := slices.Clone(descending[:count]), stretchMeans(descending[count:], d-count)
	trace := floats.Sum(values) / float64(len(values)) * float64(d)
	if room := trace - floats.Sum(others)/2; floats.Sum(outliers) > room {
		floats.Scale(room/floats.Sum(outliers), outliers)
	}
	if sum := floats.Sum(others); sum > 0 {
		floats.Scale((trace-floats.Sum(outliers))/sum, others)
	}

	// Each goes where the largest value that it stands for was.
	origin := func(slot int) int {
		if slot < count {
			return positions[slot]
		}
		return positions[count+(slot-count)*(len(values)-count)/(d-count)]
	}
	slots, short := lists.Positions(d), slices.Concat(outliers, others)
	slices.SortFunc(slots, func(a, b int) int { return cmp.Compare(origin(a), origin(b)) })
	ordered := make([]float64, d)
	for j, slot := range slots {
		ordered[j] = short[slot]
	}
	return ordered
}

// countOutliers counts the leading values, at most d/2, down to the last that is
// more than twice those it would be averaged with.
func countOutliers(descending []float64, d int) (count int) {
	stretch := (len(descending) + d - 1) / d
	for rank := range d / 2 {
		following := descending[rank+1 : min(rank+1+stretch, len(descending))]
		if descending[rank] > 2*floats.Sum(following)/float64(len(following)) {
			count = rank + 1
		}
	}
	return count
}

// stretchMeans cuts a list into so many equal stretches, and returns their means. A
// value on a border counts in part on each side.
func stretchMeans(values []float64, count int) []float64 {
	means, length := make([]float64, count), len(values)
	for k := range means {
		from, to := k*length, (k+1)*length // in units of 1/count of a value
		for i := from / count; i*count < to; i++ {
			overlap := min(to, (i+1)*count) - max(from, i*count)
			means[k] += values[i] * float64(overlap)
		}
		means[k] /= float64(length)
	}
	return means
}
