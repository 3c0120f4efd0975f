package model

import (
	"math/big"

	"gonum.org/v1/gonum/mat"
)

// precise is a matrix of numbers with 190 digits.
type precise [][]*big.Float

func number(value float64) *big.Float { return new(big.Float).SetPrec(640).SetFloat64(value) }

func filled(rows, cols int, entry func(i, j int) *big.Float) precise {
	m := make(precise, rows)
	for i := range m {
		m[i] = make([]*big.Float, cols)
		for j := range cols {
			m[i][j] = entry(i, j)
		}
	}
	return m
}

func widen(m mat.Matrix) precise {
	rows, cols := m.Dims()
	return filled(rows, cols, func(i, j int) *big.Float { return number(m.At(i, j)) })
}

func (a precise) narrow() *mat.Dense {
	m := mat.NewDense(len(a), len(a[0]), nil)
	m.Apply(func(i, j int, _ float64) float64 { return rounded(a[i][j]) }, m)
	return m
}

func rounded(x *big.Float) float64 {
	value, _ := x.Float64()
	return value
}

func (a precise) t() precise {
	return filled(len(a[0]), len(a), func(i, j int) *big.Float { return a[j][i] })
}

func (a precise) times(b precise) precise {
	term := number(0)
	return filled(len(a), len(b[0]), func(i, j int) *big.Float {
		sum := number(0)
		for k, entry := range a[i] {
			if entry.Sign() != 0 && b[k][j].Sign() != 0 {
				sum.Add(sum, term.Mul(entry, b[k][j]))
			}
		}
		return sum
	})
}

// plus returns a + factor·b.
func (a precise) plus(factor *big.Float, b precise) precise {
	return filled(len(a), len(a[0]), func(i, j int) *big.Float {
		sum := number(0).Mul(factor, b[i][j])
		return sum.Add(sum, a[i][j])
	})
}

func (a precise) minus(b precise) precise { return a.plus(number(-1), b) }

func (a precise) scaled(factor *big.Float) precise { return a.minus(a).plus(factor, a) }

func (a precise) dot(b precise) *big.Float {
	sum, term := number(0), number(0)
	for i := range a {
		for j := range a[i] {
			sum.Add(sum, term.Mul(a[i][j], b[i][j]))
		}
	}
	return sum
}

// inverse is Gauss and Jordan's elimination, for a positive definite matrix.
func (a precise) inverse() precise {
	left, right := a.scaled(number(1)), widen(identity(len(a)))
	for k := range a {
		pivot := number(0).Quo(number(1), left[k][k])
		left[k], right[k] = left[k : k+1].scaled(pivot)[0], right[k : k+1].scaled(pivot)[0]
		for i := range a {
			if factor := number(0).Neg(left[i][k]); i != k && factor.Sign() != 0 {
				left[i], right[i] = left[i:i+1].plus(factor, left[k:k+1])[0], right[i:i+1].plus(factor, right[k:k+1])[0]
			}
		}
	}
	return right
}
