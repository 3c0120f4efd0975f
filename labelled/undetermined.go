package labelled

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// The samples that have a target may leave some of its covariates' weights open: that of a level at which it
// was never measured, or those of two covariates that never vary apart. A null vector is a change of the
// weights and the intercept that moves no fitted sample's score. A new sample whose score it does move has no
// prediction. One random null vector stands for all, since it moves every score that any of them moves.

// nullVectors has a row for each row of the covariates' weights and then one for the intercept, and a column
// for each target. It is nil where all weights are determined.
type nullVectors struct{ *mat.Dense }

func newNullVectors(targets []coded, terms []Term, covariates *mat.Dense, intercept bool) nullVectors {
	if covariates == nil {
		return nullVectors{}
	}
	vectors, ofRows := mat.NewDense(countRows(terms)+1, len(targets), nil), map[string][]float64{}
	for k, target := range targets {
		rows := target.measuredRows()
		key := fmt.Sprint(rows)
		if ofRows[key] == nil {
			ofRows[key] = nullVector(terms, covariates, rows, intercept)
		}
		vectors.SetCol(k, ofRows[key])
	}
	if mat.Norm(vectors, 1) == 0 {
		return nullVectors{}
	}
	return nullVectors{vectors}
}

// nullVector returns one for some rows of the covariates. The covariate of most levels, or else the
// intercept, is taken out of the other columns by their means, which leaves a small problem.
func nullVector(terms []Term, covariates *mat.Dense, rows []int, intercept bool) []float64 {
	vector := make([]float64, countRows(terms)+1)
	cells, others := splitColumns(terms, covariates, rows, intercept)
	for cell, members := range cells {
		if members == nil {
			vector[cell] = math.Pi // any size will do that the other entries cannot cancel
		}
	}
	if len(others) == 0 {
		return vector
	}
	x, sizes := mat.NewDense(len(rows), len(others), nil), make([]float64, len(others))
	x.Apply(func(i, k int, _ float64) float64 { return covariates.At(rows[i], others[k]) }, x)
	for k := range others {
		sizes[k] = floats.Norm(mat.Col(nil, k, x), math.Inf(1))
	}
	means := map[int][]float64{}
	for cell, members := range cells {
		if members != nil {
			means[cell] = centerRows(x, members)
		}
	}
	ofOthers := randomNullVector(x, sizes)
	for k, column := range others {
		vector[column] = ofOthers[k]
	}
	for cell, mean := range means {
		vector[cell] = -floats.Dot(mean, ofOthers)
	}
	return vector
}

// splitColumns returns the positions among the rows of each level of the covariate with most levels, by the
// level's column. Without levels, the intercept has them all. It also returns the other columns, less one level
// of each further covariate, which the rest imply.
func splitColumns(terms []Term, covariates *mat.Dense, rows []int, intercept bool) (cells map[int][]int, others []int) {
	largest := slices.MaxFunc(terms, func(a, b Term) int { return len(a.Levels) - len(b.Levels) })
	cells, end := map[int][]int{}, 0
	for _, t := range terms {
		first := end
		end += max(len(t.Levels), 1)
		levelOf := func(row int) int { return first + floats.MaxIdx(covariates.RawRowView(row)[first:end]) }
		switch {
		case t.Levels == nil:
			others = append(others, first)
		case t.Name != largest.Name:
			others = slices.Concat(others, lists.Range(first, levelOf(rows[0])), lists.Range(levelOf(rows[0])+1, end))
		default:
			for column := first; column < end; column++ {
				cells[column] = nil
			}
			for i, row := range rows {
				cells[levelOf(row)] = append(cells[levelOf(row)], i)
			}
		}
	}
	if largest.Levels == nil && intercept {
		cells[end] = lists.Positions(len(rows))
	}
	return cells, others
}

// centerRows takes their mean from some rows of x, and returns it.
func centerRows(x *mat.Dense, rows []int) []float64 {
	mean := make([]float64, x.RawMatrix().Cols)
	for seen, row := range rows {
		for k, value := range x.RawRowView(row) {
			mean[k] += (value - mean[k]) / float64(seen+1) // which is exact for a constant
		}
	}
	for _, row := range rows {
		floats.Sub(x.RawRowView(row), mean)
	}
	return mean
}

// randomNullVector returns a v with x·v = 0, which is 0 if the columns are independent. Each entry is of about
// 1 over its column's spread, or over its size if it has none. It overwrites x.
func randomNullVector(x *mat.Dense, sizes []float64) []float64 {
	const dependent = 1e-10 // as in the fit
	n, count := x.Dims()
	scales, random := make([]float64, count), rand.New(rand.NewPCG(0, 0))
	v := mat.NewVecDense(count, nil)
	for k := range count {
		column := mat.Col(nil, k, x)
		scales[k] = 1 / cmp.Or(floats.Norm(column, 2)/math.Sqrt(float64(n)), sizes[k], 1)
		x.SetCol(k, floats.ScaleTo(column, scales[k], column))
		v.SetVec(k, 1+random.Float64())
	}
	var svd mat.SVD
	var directions mat.Dense
	svd.Factorize(x, mat.SVDThinV)
	svd.VTo(&directions)
	rank := svd.Rank(dependent)
	if rank == count {
		return make([]float64, count)
	}
	for k := range rank {
		v.AddScaledVec(v, -mat.Dot(v, directions.ColView(k)), directions.ColView(k))
	}
	return floats.MulTo(scales, scales, v.RawVector().Data)
}

// erase sets to NaN the scores that the fit does not determine.
func (v nullVectors) erase(outputs []Output, scores, covariates *mat.Dense) {
	const rounding = 1e-6
	if v.Dense == nil {
		return
	}
	n, count := covariates.Dims()
	var moves mat.Dense
	moves.Mul(covariates, v.Slice(0, count, 0, len(outputs)))
	for k, own := range columnsOf(outputs, scores) {
		for i := range n {
			if math.Abs(moves.At(i, k)+v.At(count, k)) > rounding {
				floats.AddConst(math.NaN(), own.RawRowView(i))
			}
		}
	}
}
