package solve

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
)

// A floor keeps tuning from penalties whose held-out error is small only by luck. That
// happens near d = n and under smooth kernels, where the error at a tiny penalty rests on a
// few directions of y. The restricted likelihood (REML) sees all directions.
//
// Let e_i be the m eigenvalues of the Gram matrix beside the free columns, zeros included,
// c_i the coordinates of y along their eigenvectors, and r_i = μ/(e_i + μ). Then
//
//	L(μ) = −½·[m·log Σ r_i·c_i² − Σ log r_i].
type floor struct {
	likelihoods [][]float64 // L, for each target and penalty
	directions  []float64   // (Σ r_i)²/Σ r_i², the degrees of freedom of the error at each penalty
	zeros       float64     // how many of the eigenvalues are 0

	// For each target, the c_i² of the eigenvalues that are not 0, and the sum of the others.
	squares [][]float64
	outside []float64
}

// SetFloor makes Tune respect a floor under the penalties, which ascend.
// copies counts the rows that repeat another with its targets. The zero eigenvalues that
// they add would pass for proof that there is no noise, so they do not count.
func (v *Validation) SetFloor(s *backend.Scope, mus []float64, copies int) {
	st := v.first
	if len(mus) < 2 {
		return
	}
	if mus[0] == 0 { // L(0) is −∞ if an eigenvalue is 0, so the next penalty, of almost the same fit, stands in
		mus = slices.Concat(mus[1:2], mus[1:])
	}

	t := s.Temp()
	defer t.Release()
	rows := st.along.Rows
	all := t.Zeros(len(mus)+rows+1, st.along.Cols) // so that one wait reads its three parts
	sums, squares, outside := all.RowRange(0, len(mus)), all.RowRange(len(mus), len(mus)+rows), all.Row(len(mus)+rows)
	t.Map(backend.Product, 1, st.along, 0, st.along, squares)
	t.Gemm(1, st.left(t, mus...).T(), squares, 0, sums)
	if !st.exact {
		t.Copy(outside, t.ColumnSquares(st.outside()))
		t.AddScaled(sums, 1, outside)
	}
	zeros := float64(max(st.design.Freedom()-st.Rank()-copies, 0))
	v.floor = &floor{directions: make([]float64, len(mus)), zeros: zeros}
	for column := range slices.Chunk(t.Values(all), all.Rows) {
		v.floor.likelihoods = append(v.floor.likelihoods, column[:len(mus)])
		v.floor.squares = append(v.floor.squares, column[len(mus)+st.design.free.count():len(mus)+rows])
		v.floor.outside = append(v.floor.outside, column[len(mus)+rows])
	}

	m := zeros + float64(st.Rank())
	for k, mu := range mus {
		logs, sum, squares := 0.0, zeros, zeros
		for _, value := range st.Values {
			r := mu / (value + mu)
			logs, sum, squares = logs+math.Log(r), sum+r, squares+r*r
		}
		v.floor.directions[k] = sum * sum / squares
		for _, ofTarget := range v.floor.likelihoods {
			ofTarget[k] = -(m*math.Log(ofTarget[k]) - logs) / 2
		}
	}
}

// choose returns the penalty of least error from the floor up.
//
// The likelihood takes all weights to be of one size, and so may miss a plain signal in a
// column of small units. A penalty below the floor therefore wins if luck cannot explain its gain.
func (f *floor) choose(errors, likelihoods []float64) int {
	lowest := lowestPlausible(likelihoods)
	above := lowest + least(errors[lowest:])
	allowed := slices.Clone(errors)
	for k := range lowest {
		if couldBeLuck(errors[k]/errors[above], f.directions[k]) {
			allowed[k] = math.NaN()
		}
	}
	return least(allowed)
}

// lowestPlausible returns the smallest penalty whose likelihood is near that of the first
// peak. A later peak does not count: a useless column in huge units, such as a timestamp, makes
// one at a penalty that leaves nothing of the other columns.
func lowestPlausible(likelihoods []float64) int {
	const near = 3
	peak := math.Inf(-1)
	for _, likelihood := range likelihoods {
		if likelihood < peak-near {
			break
		}
		peak = max(peak, likelihood)
	}
	return max(slices.IndexFunc(likelihoods, func(likelihood float64) bool { return likelihood >= peak-near }), 0)
}

// couldBeLuck reports whether a mean of so many squared Gaussians may fall to a share of its
// expectation, at odds of one in a million by Chernoff's bound.
func couldBeLuck(share, directions float64) bool {
	const odds = 1e-6
	return share >= 1 || directions/2*(math.Log(share)+1-share) > math.Log(odds)
}
