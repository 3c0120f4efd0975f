package holdout

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/internal/util/dense"
)

// undilute raises each target's lag-1 correlation to that among its measured neighbours.
func (f *search) undilute(lags []float64) {
	const fewestPairs = 30
	for k, rows := range f.Measured {
		pairs := 0
		for at := 1; at < len(rows); at++ {
			if rows[at] == rows[at-1]+1 {
				pairs++
			}
		}
		if pairs >= fewestPairs {
			lags[k] *= float64(len(rows)-1) / float64(pairs)
		}
	}
}

// measuredTargetsRepeat reports whether targets with gaps repeat along with the twins, each on its own rows.
func (f *search) measuredTargetsRepeat(twins []int, isDesign bool) bool {
	plain := f.s.ToGonum(f.plain)
	for k, rows := range f.Measured {
		values, ofTwins := mat.Col(nil, 0, dense.PickRows(plain.Slice(0, f.n, k, k+1).(*mat.Dense), rows)), map[int][]float64{}
		for at, row := range rows {
			ofTwins[twins[row]] = append(ofTwins[twins[row]], values[at])
		}
		within, copies := 0.0, len(rows)-len(ofTwins)
		for _, own := range ofTwins {
			floats.AddConst(-stat.Mean(own, nil), own)
			within += floats.Dot(own, own)
		}
		if copies > 0 && f.agree(within/float64(copies)/stat.Variance(values, nil), copies, twins, isDesign) {
			return true
		}
	}
	return false
}
