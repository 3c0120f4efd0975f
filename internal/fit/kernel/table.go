package kernel

import (
	"iter"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A Table gives the arguments between all samples, which every γ shares. Copies of a
// sample are held once, so that they get the very same features.
type Table struct {
	kind     string
	samples  *mat.Dense // the distinct ones
	distinct []int      // the first row of each
	position []int      // of each row among them
	ranks    []int      // of the distinct samples, by their content
	kept     []block    // see Keep
}

// A block is some columns of the arguments, from the row of the first on down.
type block struct {
	first   int
	columns *mat.Dense // a row for each
}

// NewTable returns the table of the rows of samples.
func NewTable(kind string, samples *mat.Dense) *Table {
	table := &Table{kind: kind, samples: samples}
	table.findCopies(samples)
	if table.HasCopies() {
		table.samples = dense.PickRows(samples, table.distinct)
	}
	return table
}

// Keep stores the arguments, which are else computed for each use.
func (table *Table) Keep(s *backend.Scope) {
	var kept []block
	for b := range table.blocks(s) {
		kept = append(kept, block{b.first, mat.DenseCopyOf(b.columns)})
	}
	table.kept = kept
}

// blocks yields the lower triangle of the arguments. Each block lasts until the next.
func (table *Table) blocks(s *backend.Scope) iter.Seq[block] {
	if table.kept != nil {
		return slices.Values(table.kept)
	}
	return func(yield func(block) bool) {
		t, u := s.Temp(), s.Temp()
		defer t.Release()
		count, width := len(table.distinct), blockWidth(s)
		z, squares, room := t.FromGonum(table.samples), squaredLengths(table.samples), make([]float64, min(width, count)*count)
		for first := 0; first < count; first += width {
			products := u.Mul(z.RowRange(first, count), z.RowRange(first, min(first+width, count)).T())
			b := block{first, mat.NewDense(products.Cols, products.Rows, room[:products.Rows*products.Cols])}
			_ = u.Download(b.columns.RawMatrix().Data, products.Buffer, 0) // the failure sticks
			u.Release()
			below := table.samples.Slice(first, count, 0, z.Cols).(*mat.Dense)
			for j := range products.Cols {
				fromProducts(table.kind, b.columns.RawRowView(j), below.RawRowView(j), below, squares[first:])
			}
			if !yield(b) {
				return
			}
		}
	}
}

// blockWidth keeps a block in the cache of a CPU, and the waits for a GPU few.
func blockWidth(s *backend.Scope) int {
	if s.Device().GPU {
		return 1024
	}
	return 64
}

// columns yields each column of the arguments, from the diagonal down.
func (table *Table) columns(s *backend.Scope) iter.Seq2[int, []float64] {
	return func(yield func(int, []float64) bool) {
		for b := range table.blocks(s) {
			for j := range b.columns.RawMatrix().Rows {
				if !yield(b.first+j, b.columns.RawRowView(j)[j:]) {
					return
				}
			}
		}
	}
}

func (table *Table) findCopies(samples *mat.Dense) {
	compare := func(i, j int) int { return slices.Compare(samples.RawRowView(i), samples.RawRowView(j)) }
	order := lists.Positions(samples.RawMatrix().Rows)
	slices.SortFunc(order, compare)
	ranks := make([]int, len(order))
	for k := 1; k < len(order); k++ {
		ranks[order[k]] = ranks[order[k-1]] + compare(order[k], order[k-1])
	}
	table.position = holdout.Numbered(ranks)
	for _, rows := range holdout.Members(table.position) {
		table.distinct = append(table.distinct, rows[0])
	}
	table.ranks = lists.Pick(ranks, table.distinct)
}

// HasCopies reports whether some samples are the same.
func (table *Table) HasCopies() bool { return len(table.distinct) < len(table.position) }

// IsMostlyCopies reports whether a factor of the distinct samples is far smaller than the matrix of all.
func (table *Table) IsMostlyCopies() bool { return 4*len(table.distinct) < len(table.position) }

// UsualGamma returns the γ at which a typical argument counts for 1.
func (table *Table) UsualGamma(s *backend.Scope) float64 {
	var diagonal, below float64
	for _, column := range table.columns(s) {
		diagonal, below = diagonal+column[0], below+floats.Sum(column[1:])
	}
	count := float64(len(table.distinct))
	typical := 2 * below / (count * count)
	if table.kind == Polynomial {
		typical = diagonal / count
	}
	if !(typical > 0) {
		return 1
	}
	return 1 / typical
}

// Matrix returns the lower triangle of the kernel matrix of all the samples.
func (table *Table) Matrix(s *backend.Scope, k Kernel) (backend.Matrix, error) {
	matrix, _, err := table.ofDistinct(s, k)
	if table.HasCopies() {
		s.Mirror(matrix)
		matrix = s.Submatrix(matrix, table.position, table.position)
	}
	return matrix, err
}

// ofDistinct returns that of the distinct samples, and its largest entry.
func (table *Table) ofDistinct(s *backend.Scope, k Kernel) (matrix backend.Matrix, largest float64, err error) {
	count, t := len(table.distinct), s.Temp()
	matrix = s.New(count, count)
	values := make([]float64, min(blockWidth(s), count)*count)
	for b := range table.blocks(s) {
		columns, rows := b.columns.Dims()
		setValues(values, k, b.columns.RawMatrix().Data)
		t.Copy(matrix.Slice(b.first, count, b.first, b.first+columns), t.FromValues(rows, columns, values))
		t.Release()
	}
	if largest = s.AbsMax(matrix.Diagonal()); !gram.InRange(largest) {
		err = badinput.Errorf("the kernel %v overflows on this data: give a smaller gamma, or none", k)
	}
	return matrix, largest, err
}
