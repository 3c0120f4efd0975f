package gram

import "github.com/ridgeless/ridgeless/backend"

// A Run is the columns [First, End) of a source, on which weights tend to be constant.
// One product of those columns then serves every Gram matrix.
type Run struct {
	First, End int
	// Triangular says that the columns after the first are lower triangular.
	Triangular bool
}

// InRuns returns x, marked with its runs. They are in order, and do not overlap.
func InRuns(x Source, runs []Run) Source {
	if len(runs) == 0 {
		return x
	}
	n, _ := x.Dims()
	marked := Derive(x, n, x.Columns).(*source).inheriting(x)
	marked.runs = runs
	return marked
}

// RunsOf returns the runs that [InRuns] gave x.
func RunsOf(x Source) []Run {
	if derived, ok := x.(*source); ok {
		return derived.runs
	}
	return nil
}

// zerosAbove returns how many first rows are known to be 0 in column j and the later ones.
func (r Run) zerosAbove(j int) int {
	if !r.Triangular {
		return 0
	}
	return max(j-r.First-1, 0)
}

// stripWidth returns the width of the strips that cover a triangle of order n. Narrow ones waste less
// on zeros, and wide ones make faster products. A GPU also pays for each launch.
func stripWidth(s *backend.Scope, n int) int {
	if s.Device().GPU {
		return max(n/4, 1024)
	}
	return 24 * max(n/240, 2)
}

// AccumulateRuns returns x·diag(w)·xᵀ for each of some weights that are constant on every run of x.
func AccumulateRuns(s *backend.Scope, x Source, weights []Weights) []backend.Matrix {
	t := s.Temp()
	defer t.Release()
	n, _ := x.Dims()
	product, runs := t.New(n, n), RunsOf(x)
	return sumPanels(s, x, len(weights), func(u *backend.Scope, j0, j1 int, grams []backend.Matrix) {
		panel := x.Columns(u, j0, j1)
		for from, to := j0, j0; from < j1; from = to {
			if len(runs) == 0 || from < runs[0].First {
				if to = j1; len(runs) > 0 {
					to = min(j1, runs[0].First)
				}
				addGrams(u, panel.ColRange(from-j0, to-j0), evaluate(weights, from, to), grams)
				continue
			}
			run := runs[0]
			to = min(j1, run.End)
			run.addProduct(u, panel.ColRange(from-j0, to-j0), from, product)
			if to == run.End {
				addLower(u, product, evaluate(weights, from, from+1), grams)
				runs = runs[1:]
			}
		}
	})
}

// addProduct adds some columns of the run, from first on, to the lower triangle of its
// product. The run's first column starts that afresh.
func (r Run) addProduct(s *backend.Scope, columns backend.Matrix, first int, product backend.Matrix) {
	const cacheLine = 8 // values; a strip that starts on one is read faster, for a few more zeros
	n, width := columns.Rows, columns.Cols
	if r.Triangular {
		width = stripWidth(s, n)
	}
	for j := 0; j < columns.Cols; j += width {
		top, beta := r.zerosAbove(first+j)/cacheLine*cacheLine, 1.0
		if first+j == r.First {
			beta = 0
		}
		strip := columns.Slice(top, n, j, min(j+width, columns.Cols))
		s.Syrk(1, strip, strip, beta, product.Slice(top, n, top, n))
	}
}

// addLower adds the lower triangle of product to that of each Gram matrix, times its one weight.
// It goes by strips, each of which stays in the cache for all of them.
func addLower(s *backend.Scope, product backend.Matrix, weights []float64, grams []backend.Matrix) {
	n, width := product.Rows, stripWidth(s, product.Rows)
	for j := 0; j < n; j += width {
		end := min(j+width, n)
		for k, matrix := range grams {
			s.AddScaled(matrix.Slice(j, n, j, end), weights[k], product.Slice(j, n, j, end))
		}
	}
}

// RunFlops returns the work of so many Gram matrices of n × d data with some runs, in the
// flops of a product that takes as long.
func RunFlops(n, d int, runs []Run, grams int) float64 {
	const flopsPerAddition = 8 // for each entry of a Gram matrix, since memory bounds it
	rows, count := float64(n), float64(grams)
	flops := count * rows * rows * float64(d)
	for _, r := range runs {
		columns := float64(r.End - r.First)
		product := rows * rows * columns
		if r.Triangular {
			product -= columns * columns * (rows - columns/3)
		}
		flops += product + count*rows*rows*(flopsPerAddition-columns)
	}
	return flops
}
