package glasso

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
)

// Precision is a symmetric positive definite matrix in compressed columns. It
// holds both triangles.
type Precision struct {
	Dim    int
	Start  []int   // column j is entries Start[j] to Start[j+1]
	Index  []int32 // the row of each entry, ascending within a column
	Value  []float64
	Breach float64 // of the optimality conditions, measured on this matrix's own inverse
	// AlphaMax is the least α that would leave no edge: the largest |S_ij| off the diagonal.
	AlphaMax float64
}

func newPrecision(columns []sparse, breach float64) *Precision {
	p := &Precision{Dim: len(columns), Start: make([]int, len(columns)+1), Breach: breach}
	for j, column := range columns {
		p.Start[j+1] = p.Start[j] + len(column.index)
	}
	p.Index, p.Value = make([]int32, p.Start[p.Dim]), make([]float64, p.Start[p.Dim])
	for j, column := range columns {
		copy(p.Index[p.Start[j]:], column.index)
		copy(p.Value[p.Start[j]:], column.value)
	}
	return p
}

// Edges returns the number of pairs i < j with a nonzero entry.
func (p *Precision) Edges() int { return (len(p.Value) - p.Dim) / 2 }

// sparse is some entries of a column.
type sparse struct {
	index []int32
	value []float64
}

func (c *sparse) add(row int, value float64) {
	c.index, c.value = append(c.index, int32(row)), append(c.value, value)
}

// addPair adds entries (i, j) and (j, i) of a symmetric matrix, or one on its diagonal.
func addPair(columns []sparse, i, j int, value float64) {
	columns[j].add(i, value)
	if i != j {
		columns[i].add(j, value)
	}
}

// compress returns the columns of a symmetric matrix, given the lower triangle of a with its
// rows and columns in some order. It fills the rest of a.
func compress(s *backend.Scope, a backend.Matrix, order []int) []sparse {
	m := len(order)
	position := make([]int, m)
	for p, j := range order {
		position[j] = p
	}
	s.Mirror(a)
	columns, kept := make([]sparse, m), sparse{}
	for lo := 0; lo < m; lo += panelWidth {
		hi := min(lo+panelWidth, m)
		values := s.Values(a.ColRange(lo, hi))
		for k, j := range order[lo:hi] {
			kept = sparse{kept.index[:0], kept.value[:0]}
			for i, row := range position {
				if value := values[k*m+row]; value != 0 {
					kept.add(i, value)
				}
			}
			columns[j] = sparse{slices.Clone(kept.index), slices.Clone(kept.value)}
		}
	}
	return columns
}
