package dense

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
)

// Gemm sets c = alpha·a·b + beta·c. With beta = 0, c is never read.
func (t *Team) Gemm(alpha float64, a, b Matrix, beta float64, c Matrix) {
	switch {
	case c.Empty():
	case c.Cols <= min(c.Rows, fewVectors) && a.Cols > 0 && a.regular():
		t.gemv(alpha, a, b, beta, c)
	case c.Rows <= fewVectors && a.Cols > 0 && b.regular():
		t.gemv(alpha, b.T(), a.T(), beta, c.T())
	default:
		t.multiply(product{alpha: alpha, a: a, b: b.T(), beta: beta, c: c, band: everywhere})
	}
}

// Syrk sets the lower triangle of c to that of alpha·a·bᵀ + beta·c. It leaves
// the upper triangle alone.
func (t *Team) Syrk(alpha float64, a, b Matrix, beta float64, c Matrix) {
	t.multiply(product{alpha: alpha, a: a, b: b, beta: beta, c: c, band: lower})
}

// AddGrams adds x·diag(column k of weights)·xᵀ to the lower triangle of grams[k].
func (t *Team) AddGrams(x, weights Matrix, grams []Matrix) {
	if weights.RowStride != 1 {
		copied := t.Scratch(weights.Rows, weights.Cols)
		defer t.Release(copied)
		t.Copy(copied, weights)
		weights = copied
	}
	t.multiply(product{alpha: 1, a: x, b: x, beta: 1, c: grams[0], band: lower, others: grams[1:], weights: weights})
}

// A band is the entries (i, j) with least ≤ i − j ≤ most.
type band struct{ least, most int }

var (
	everywhere = band{-math.MaxInt / 2, math.MaxInt / 2}
	lower      = band{0, everywhere.most}
)

// from returns the band as a view that starts at (i, j) sees it.
func (b band) from(i, j int) band { return band{b.least - i + j, b.most - i + j} }

// A product sets a band of c to that of alpha·a·bᵀ + beta·c.
type product struct {
	alpha, beta float64
	a, b, c     Matrix
	band        band

	// Column 0 of weights, if there are any, scales the columns of a for c, and
	// the rest do so for others.
	weights Matrix
	others  []Matrix
	flipped bool // c is a transpose, and others are yet to be transposed

	// aside is unrelated work, which one thread does while the rest multiply.
	aside func(solo *Team)
}

func (p *product) outputs() int { return 1 + len(p.others) }

func (p *product) output(index int) Matrix {
	switch {
	case index == 0:
		return p.c
	case p.flipped:
		return p.others[index-1].T()
	}
	return p.others[index-1]
}

// terms returns the product of columns [from, to) of the factors.
func (p product) terms(from, to int) product {
	p.a, p.b, p.weights = p.a.ColRange(from, to), p.b.ColRange(from, to), p.weights.RowRange(from, to)
	return p
}

// multiply picks the way to share out a product.
func (t *Team) multiply(p product) {
	// Tiles run down the columns of c, unless c is thin and turning it spares packing a.
	thin := p.c.Cols <= kernels.TileRows && p.c.Rows > blocking.rows && p.a.ColStride == 1 && p.a.Cols >= 128
	if p.c.runsAcross() || thin {
		p.a, p.b, p.c, p.band, p.flipped = p.b, p.a, p.c.T(), band{-p.band.most, -p.band.least}, true
	}
	m, n, k := p.c.Rows, p.c.Cols, p.a.Cols
	if p.aside != nil && (p.c.Empty() || k == 0) {
		p.aside(t)
	}
	team := t.worth(2 * m * n * k * p.outputs())
	switch {
	case p.c.Empty():
	case k == 0:
		t.scaleBand(p.beta, p.c, p.band)
	case p.aside == nil && m*n <= smallOutput && k >= 2*partLength:
		team.multiplyInParts(p)
	case p.aside == nil && p.band == everywhere && m <= flatHeight && n > flatWidth:
		team.multiplyFlat(p)
	default:
		team.multiplyBlocks(&p)
	}
}

func (t *Team) scaleBand(beta float64, c Matrix, b band) {
	for j := range c.Cols {
		if column := c.Slice(max(j+b.least, 0), min(j+b.most+1, c.Rows), j, j+1); column.Rows > 0 {
			t.Map(backend.Linear, beta, column, 0, column, column)
		}
	}
}

const (
	smallOutput = 128 * 128 // entries that are too few to share out
	partLength  = 1024      // terms that are worth a task
	flatHeight  = 192       // rows that are too few to pack all of b for
	flatWidth   = 192       // columns that are worth packing a for
)

// multiplyInParts shares out the terms of a small output. The parts depend on
// the shape alone.
func (t *Team) multiplyInParts(p product) {
	const mostParts = 32
	m, n, k := p.c.Rows, p.c.Cols, p.a.Cols
	length := ceilDiv(k, min(roundDown(k/partLength, 2), mostParts))
	partial := t.Scratch(m*n*p.outputs(), ceilDiv(k, length))
	defer t.Release(partial)
	sum := func(part, index int) Matrix { return ColumnMajor(partial.Column(part)[index*m*n:], m, n) }
	t.Split(k, length, func(from, to int, solo *Team) {
		part, q := from/length, p.terms(from, to)
		clear(partial.Column(part))
		q.c, q.others, q.flipped = sum(part, 0), make([]Matrix, len(p.others)), false
		for index := range q.others {
			q.others[index] = sum(part, index+1)
		}
		solo.multiplyBlocks(&q)
	})
	total(partial, 1)
	for index := range p.outputs() {
		merge(sum(0, index), p.beta, p.output(index), p.band)
	}
}

// multiplyFlat shares out the columns of an output with few rows, so that a
// thread uses its part of b while that is in its cache.
func (t *Team) multiplyFlat(p product) {
	t.Split(p.c.Cols, evenly(p.c.Cols, flatWidth, kernels.TileCols), func(from, to int, solo *Team) {
		q := p
		q.b, q.c = p.b.RowRange(from, to), p.c.ColRange(from, to)
		solo.multiplyBlocks(&q)
	})
}

// merge sets a band of c to that of sum + beta·c.
func merge(sum Matrix, beta float64, c Matrix, b band) {
	for j := range c.Cols {
		from, to := max(j+b.least, 0), min(j+b.most+1, c.Rows)
		if from >= to {
			continue
		}
		x := sum.column(j)[from:to]
		if c.RowStride == 1 && beta != 0 {
			y := c.pointer(from, j)
			kernels.Linear(len(x), 1, &x[0], beta, y, y)
			continue
		}
		if c.RowStride == 1 {
			copy(c.column(j)[from:to], x)
			continue
		}
		for i, value := range x {
			y := c.pointer(from+i, j)
			if beta != 0 {
				value += float64(beta * *y)
			}
			*y = value
		}
	}
}
