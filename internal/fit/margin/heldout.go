package margin

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A Tableau refits a hard margin without a few samples, at a cost that grows with the samples that
// join or leave the support, and not with the cube of all.
//
// Each sample has a coefficient c and a score z, and z = K·c + b. The tableau is K swept on the support
// of the fit to all samples: it maps z there and c elsewhere to −c there and z elsewhere. A free
// bias is one more index, whose input is b and whose output is Σc.
type Tableau struct {
	swept     *mat.Dense
	labels    []float64
	supported []bool
	outputs   []float64 // with the support on the margin, and all other inputs 0
}

// NewTableau returns that of the SVM of k, or nil if its support vectors are nearly dependent.
func NewTableau(s *backend.Scope, k backend.Matrix, labels []float64, bias bool) *Tableau {
	const largestOfInverse = 1e6
	whole, err := SVM(s, k, labels, bias)
	if err != nil {
		return nil
	}
	t, n := s.Temp(), len(labels)
	defer t.Release()
	order := n
	if bias {
		order++
	}
	// As in dual.factor, a constant changes nothing where c sums to 0, and makes centred data definite.
	g := t.Full(order, order, 1)
	t.Map(backend.Linear, 1/t.AbsMax(k.Diagonal()), k, float64(order-n)/float64(n), g.Slice(0, n, 0, n), g.Slice(0, n, 0, n))
	t.Fill(g.Slice(n, order, n, order), 0)

	tableau := &Tableau{labels: labels, supported: lists.Map(whole.Coefficients, func(c float64) bool { return c != 0 })}
	support := lists.Filter(lists.Positions(n), func(i int) bool { return tableau.supported[i] })
	swept := sweep(t, g, support)
	if !(t.AbsMax(swept.Diagonal()) <= largestOfInverse) {
		return nil
	}
	tableau.swept, tableau.outputs = t.ToGonum(swept), make([]float64, order)
	for _, i := range support {
		floats.AddScaled(tableau.outputs, labels[i], tableau.swept.RawRowView(i))
	}
	return tableau
}

// sweep overwrites the symmetric g with its sweep on some indices S, which is G₀ − W·G_SS⁻¹·Wᵀ. G₀ is g
// with 0 in the rows and columns S, and W is the columns S of g with −I in the rows S.
func sweep(s *backend.Scope, g backend.Matrix, indices []int) backend.Matrix {
	mask := slices.Repeat([]float64{1}, g.Rows)
	for _, i := range indices {
		mask[i] = 0
	}
	others, w, axes := s.FromVector(mask), s.PickColumns(g, indices), s.PickColumns(s.Identity(g.Rows), indices)
	block := s.PickColumns(w.T(), indices)
	s.MultiplyBy(w, others)
	s.AddScaled(w, -1, axes)
	s.CholeskyOrNaN(block)
	s.Trsm(backend.Lower, block, w.T())
	s.MultiplyBy(g, others)
	s.MultiplyBy(g, others.T())
	s.Syrk(-1, w, w, 1, g)
	s.Mirror(g)
	return g
}

// ScoresWithout returns the score of every sample under the SVM of all but some, by block
// principal pivoting. It returns nil where that cycles, or meets dependent samples.
func (t *Tableau) ScoresWithout(out []int) []float64 {
	const mostRounds = 12
	support := slices.Clone(t.supported)
	for _, i := range out {
		support[i] = false
	}
	for range mostRounds {
		coefficients, scores := t.solveOn(support)
		if scores == nil {
			return nil
		}
		next := lists.Generate(len(support), func(i int) bool {
			if support[i] {
				return t.labels[i]*coefficients[i] >= 0
			}
			return t.labels[i]*scores[i] < 1-tolerance && !slices.Contains(out, i)
		})
		if slices.Equal(next, support) {
			return scores
		}
		support = next
	}
	return nil
}

// solveOn puts a support on the margin. Only the samples that join or leave it, and the bias, need new inputs.
func (t *Tableau) solveOn(support []bool) (coefficients, scores []float64) {
	const worstCondition = 1e10
	n, outputs, changes := len(support), slices.Clone(t.outputs), make([]float64, len(t.outputs))
	moved := lists.Filter(lists.Positions(len(outputs)), func(i int) bool { return i == n || support[i] != t.supported[i] })
	if size := len(moved); size > 0 {
		block, missed := mat.NewDense(size, size, nil), mat.NewVecDense(size, nil)
		for at, i := range moved {
			block.SetRow(at, lists.Pick(t.swept.RawRowView(i), moved))
			missed.SetVec(at, -outputs[i])
			if i < n && support[i] {
				missed.SetVec(at, t.labels[i]-outputs[i])
			}
		}
		var lu mat.LU
		if lu.Factorize(block); !(lu.Cond() <= worstCondition) || lu.SolveVecTo(missed, false, missed) != nil {
			return nil, nil
		}
		for at, i := range moved {
			changes[i] = missed.AtVec(at)
			floats.AddScaled(outputs, changes[i], t.swept.RawRowView(i))
		}
	}
	coefficients, scores = changes[:n], outputs[:n]
	for i, supported := range t.supported {
		if supported {
			coefficients[i], scores[i] = -outputs[i], t.labels[i]+changes[i]
		}
	}
	return coefficients, scores
}
