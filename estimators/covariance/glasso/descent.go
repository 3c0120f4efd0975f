package glasso

import (
	"cmp"
	"errors"
	"math"
	"slices"
)

// errPoorStart reports that descent needs a feasible start, and so all of S.
var errPoorStart = errors.New("glasso: the diagonal start is too far from S")

// descent is the block coordinate descent of Friedman, Hastie and Tibshirani
// (2008), on the host. For each column j in turn it solves the lasso
//
//	β = argmin βᵀWβ/2 − S_jᵀβ + α‖β‖₁,  β_j = 0,
//
// and sets W_j = Wβ off the diagonal. Then Θ_jj = 1/(S_jj − βᵀWβ) and Θ_j = −Θ_jj β.
type descent struct {
	*component
	w      *symmetric
	terms  [][]term  // the nonzeros of each β
	pivots []float64 // 1/Θ_jj
	theta  []sparse  // as last measured

	shrink   float64 // the largest t ≤ 1 for which (1 − t)·S + t·diag S is feasible
	feasible bool    // whether W started so

	change     float64 // of W in the last sweep, over α
	least      float64 // of the changes
	idle       int     // sweeps since then
	relaxation float64 // the stride; 0 until the sweeps are slow

	lasso  lasso
	column image // Wβ
	active []bool
	joiner []term
}

// newDescent starts from W = diag S, which serves where correlations are weak.
func newDescent(c *component) *descent {
	m := len(c.members)
	d := &descent{
		component: c,
		w:         newDiagonal(c.variance),
		terms:     make([][]term, m),
		pivots:    slices.Clone(c.variance),
		change:    1,
		least:     1,
		lasso:     lasso{alpha: c.Alpha},
		column:    image{values: make([]float64, m)},
		active:    make([]bool, m),
	}
	largest := c.Alpha
	for _, column := range c.known {
		for _, value := range column.value {
			if math.Abs(value) > largest {
				largest = math.Abs(value)
			}
		}
	}
	d.shrink = c.Alpha / largest
	return d
}

// startFeasible shrinks S, all of which must be known, towards its diagonal.
// From there every update keeps W positive definite.
func (d *descent) startFeasible() {
	d.feasible = true
	for j, known := range d.known {
		column := d.w.column(j)
		for i, value := range known.value {
			column[i] = (1 - d.shrink) * value
		}
		column[j] = d.variance[j]
		d.w.filled[j] = d.w.bandOf(len(column)-1)<<1 - 1 // all
	}
}

// looksDense judges the density of Θ from a rough regression of a few columns.
func (d *descent) looksDense() bool {
	const probes, slack = 16, 0.1
	m := len(d.members)
	room, most := 0.0, denseShare*(1+hardness)*float64(m)
	for k := 0; k < probes && room+float64(probes-k)*most >= 0; k++ {
		j := int(float64(k)*math.Phi*float64(m)) % m // spread evenly, and with no period
		explained := 1 - d.regress(j, slack*d.Alpha)/d.variance[j]
		room += denseShare*(1+hardness*explained)*float64(m) - float64(len(d.terms[j]))
	}
	return room < 0
}

func (d *descent) run() (solution, error) {
	breach, err := d.converge(d, 0.5)
	return solution{d.theta, breach}, err
}

// step updates every column once, and returns the largest change in W, over α.
func (d *descent) step(goal float64) (float64, error) {
	change, least, most := 0.0, slices.Min(d.variance), slices.Max(d.variance)
	for j := range d.terms {
		const flopsPerRead = 40
		reads := d.lasso.reads + float64(len(d.members))*float64(len(d.terms[j])+4)
		d.lasso.reads = 0
		if err := cmp.Or(d.s.Err(), d.spend(flopsPerRead*reads)); err != nil {
			return 0, err
		}
		// An error between small variances grows on its way to the large ones.
		unit := d.Alpha * math.Sqrt(least*d.variance[j]) / most
		slack, negligible := max(unit*max(min(d.change, 1)/100, goal/10), 1e-15*d.Alpha), unit*min(goal, 0.01)/100
		pivot := d.regress(j, slack)
		if !(pivot > d.shrink*d.variance[j]/2) && !d.feasible {
			return 0, errPoorStart
		}
		if !(pivot > 0) { // only an inexact regression can cause this
			pivot = d.regress(j, slack*1e-6)
			if !(pivot > 0) {
				continue
			}
		}
		d.pivots[j] = pivot
		change = max(change, d.w.move(j, &d.column, d.stride(j), negligible))
	}
	d.adapt(change / d.Alpha)
	return d.change, nil
}

// adapt lengthens the stride once the sweeps have become slow, which halves their
// number. It shortens it again whenever they stop gaining.
func (d *descent) adapt(change float64) {
	const longStride, settled, slow, patience = 1.6, 0.05, 0.4, 8
	d.idle++
	if change < d.least {
		d.least, d.idle = change, 0
	}
	switch {
	case d.relaxation == 0 && change < settled && change > slow*d.change:
		d.relaxation = longStride
	case d.relaxation > 0 && d.idle == patience:
		d.relaxation, d.least = (1+d.relaxation)/2, change
	}
	d.change = change
}

// stride returns how far column j moves towards Wβ, as a share ω of the way. With
// δ = βᵀ(W_j − Wβ), the new pivot is above ω(2 − ω)·pivot + 2ω(ω − 1)·δ. So it is
// safe to go beyond unless δ is well below 0.
func (d *descent) stride(j int) float64 {
	omega, delta := max(d.relaxation, 1), 0.0
	for _, t := range d.terms[j] {
		delta += t.beta * (d.w.column(j)[t.row] - d.column.values[t.row])
	}
	if 4*(omega-1)*delta < (omega-2)*d.pivots[j] {
		return 1
	}
	return omega
}

// regress solves the lasso of column j to within slack, over a growing set of
// terms. It leaves Wβ in d.column, and returns S_jj − βᵀWβ.
func (d *descent) regress(j int, slack float64) (pivot float64) {
	const maxRounds, margin = 50, 0.02
	// Where the other regressions have left W near its bound, this one is likely to have a term.
	terms := d.join(j, d.terms[j], d.w.column(j), d.Alpha*(1-margin*min(d.change, 1))-slack)
	for round := 0; ; round++ {
		solved := d.lasso.solve(d.w, terms, slack)
		d.w.combine(&d.column, solved)
		if terms = solved; round < maxRounds {
			terms = d.join(j, solved, d.column.values, d.Alpha+slack)
		}
		if len(terms) == len(solved) {
			break
		}
	}
	d.terms[j], pivot = terms, d.variance[j]
	for _, t := range terms {
		pivot -= t.beta * d.column.values[t.row]
	}
	return pivot
}

// join adds to the terms of column j the worst of the rows where S is further than limit from w.
func (d *descent) join(j int, terms []term, w []float64, limit float64) []term {
	for _, t := range terms {
		d.active[t.row] = true
	}
	found, known := d.joiner[:0], d.known[j]
	for k, i := range known.index {
		if math.Abs(known.value[k]-w[i]) > limit && !d.active[i] && int(i) != j {
			found = append(found, term{row: int(i), covariance: known.value[k]})
		}
	}
	for _, t := range terms {
		d.active[t.row] = false
	}
	d.joiner = found
	if most := max(64, 2*len(terms)); len(found) > most {
		gap := func(t term) float64 { return math.Abs(t.covariance - w[t.row]) }
		slices.SortFunc(found, func(a, b term) int { return cmp.Compare(gap(b), gap(a)) })
		found = found[:most]
	}
	if len(found) > 0 {
		terms = append(terms, found...)
		slices.SortFunc(terms, func(a, b term) int { return a.row - b.row })
	}
	return terms
}

// measure takes each entry of Θ from the later of its two regressions.
func (d *descent) measure() (float64, error) {
	d.theta = make([]sparse, len(d.terms))
	for j, terms := range d.terms {
		for _, t := range terms {
			if t.row < j {
				addPair(d.theta, t.row, j, -t.beta/d.pivots[j])
			}
		}
		d.theta[j].add(j, 1/d.pivots[j])
	}
	return d.breach(d.theta)
}
