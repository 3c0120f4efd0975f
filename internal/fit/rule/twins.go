package rule

import (
	"fmt"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// ErrTwins is the usual reason why wide data is not separable.
var ErrTwins = fmt.Errorf("%w: two identical samples are in different classes", margin.ErrNotSeparable)

// hasTwins reports whether the two nearest samples of different classes are identical.
func hasTwins(s *backend.Scope, samples Samples) bool {
	t := s.Temp()
	defer t.Release()
	n, _ := samples.X.Dims()
	k := t.Values(samples.InnerProducts())
	opposed := func(i, j int) bool {
		return slices.ContainsFunc(samples.Y, func(labels []float64) bool { return labels[i] != labels[j] })
	}
	least, nearest := math.Inf(1), []int(nil)
	for i := range n {
		for j := range i {
			if squared := k[i*n+i] + k[j*n+j] - 2*k[i*n+j]; squared < least && opposed(i, j) {
				least, nearest = squared, []int{i, j}
			}
		}
	}
	if nearest == nil {
		return false
	}
	// Inner products may have lost what tells the two apart, so the rows themselves decide.
	pair := gram.Whole(t, gram.Rows(samples.X, nearest))
	return t.AbsMax(t.Sub(pair.Row(0), pair.Row(1))) == 0
}
