package kernel

import (
	"math"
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

// A Table holds the arguments between all samples, which every γ shares. Copies of a
// sample are held once, so that they get the very same features.
type Table struct {
	kind      string
	arguments [][]float64 // between the distinct samples: row i has those up to i
	distinct  []int       // the first row of each
	position  []int       // of each row among them
	ranks     []int       // of the distinct samples, by their content
}

// rowsAtOnce is how many rows of a table go between the host and the device together.
const rowsAtOnce = 256

// NewTable returns the table of the rows of samples.
func NewTable(s *backend.Scope, kind string, samples *mat.Dense) *Table {
	table := &Table{kind: kind}
	table.findCopies(samples)
	if table.HasCopies() {
		samples = dense.PickRows(samples, table.distinct)
	}
	t, u := s.Temp(), s.Temp()
	defer t.Release()
	count, z, squares := len(table.distinct), t.FromGonum(samples), squaredLengths(samples)
	products := t.New(count, count).T() // by rows, as the host takes them
	t.Syrk(1, z, z, 0, products)
	for first := 0; first < count; first += rowsAtOnce {
		end := min(first+rowsAtOnce, count)
		block := u.ToGonum(products.Slice(first, end, 0, end))
		for i := first; i < end; i++ {
			row := block.RawRowView(i - first)[:i+1]
			fromProducts(kind, row, samples.RawRowView(i), samples, squares)
			table.arguments = append(table.arguments, row)
		}
	}
	return table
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
func (table *Table) UsualGamma() float64 {
	var diagonal, below float64
	for i, row := range table.arguments {
		diagonal, below = diagonal+row[i], below+floats.Sum(row[:i])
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

// Matrix returns the kernel matrix of all the samples.
func (table *Table) Matrix(s *backend.Scope, k Kernel) (backend.Matrix, error) {
	matrix, _, err := table.ofDistinct(s, k)
	if n := len(table.position); table.HasCopies() {
		t := s.Temp()
		defer t.Release()
		columns := t.New(matrix.Rows, n)
		t.Gather(matrix, table.position, columns)
		matrix = s.New(n, n)
		t.Gather(columns.T(), table.position, matrix)
	}
	return matrix, err
}

// ofDistinct returns the kernel matrix of the distinct samples, and its largest entry.
func (table *Table) ofDistinct(s *backend.Scope, k Kernel) (matrix backend.Matrix, largest float64, err error) {
	count, t := len(table.distinct), s.Temp()
	matrix = s.New(count, count)
	values := make([]float64, min(rowsAtOnce, count)*count)
	for first := 0; first < count; first += rowsAtOnce {
		end := min(first+rowsAtOnce, count)
		for i, row := range table.arguments[first:end] {
			setValues(values[i*end:], k, row)
		}
		t.Copy(matrix.Slice(0, end, first, end), t.FromValues(end, end-first, values))
		t.Release()
	}
	s.Mirror(matrix.T())
	if largest = s.AbsMax(matrix.Diagonal()); !gram.InRange(largest) {
		err = badinput.Errorf("the kernel %v overflows on this data: give a smaller gamma, or none", k)
	}
	return matrix, largest, err
}

// Twins returns a number for each sample that its near copies share, or nil if there are
// none. The table must be one of distances.
//
// With the samples in the order of their content, each is linked to the nearest one before it.
// Twins are what the links below a gap in their lengths join.
func (table *Table) Twins() []int {
	count := len(table.distinct)
	lengths, nearest := slices.Repeat([]float64{math.Inf(1)}, count), make([]int, count)
	for i, row := range table.arguments {
		for j, distance := range row[:i] {
			if distance < lengths[i] && table.ranks[j] < table.ranks[i] {
				lengths[i], nearest[i] = distance, j
			}
			if distance < lengths[j] && table.ranks[i] < table.ranks[j] {
				lengths[j], nearest[j] = distance, i
			}
		}
	}
	longest, found := table.longestLinkOfTwins(slices.Sorted(slices.Values(lengths)))
	if !found {
		return nil
	}
	twins := slices.Clone(table.position)
	for row := range twins {
		for lengths[twins[row]] <= longest {
			twins[row] = nearest[twins[row]]
		}
	}
	return holdout.Numbered(twins)
}

// longestLinkOfTwins returns the length below the last gap that sets twins apart, given the ascending
// lengths. A slight gap must have many samples below it, or else they are a few close relatives.
func (table *Table) longestLinkOfTwins(lengths []float64) (longest float64, found bool) {
	const fewestSets, slightGap, plainGap, nearby = 16, 4, 1e4, 0.1
	n, typical := len(table.position), 1/table.UsualGamma()
	for links := len(lengths) - fewestSets; links > 0; links-- {
		longest, copies := lengths[links-1], n-len(lengths)+links
		gap := lengths[links] / longest
		if longest < nearby*typical && (gap >= plainGap || gap >= slightGap && 10*copies >= n) {
			return longest, true
		}
	}
	return 0, table.HasCopies() && len(lengths) >= fewestSets
}
