package gram

import "github.com/ridgeless/ridgeless/backend"

// A Transposable source may give its rows faster than its columns, as a file in C order does.
type Transposable interface {
	Source
	// Transposed returns the source whose columns are those rows, or nil if they are no faster.
	Transposed() Source
}

func transposeOf(x Source) Source {
	if rows, ok := x.(Transposable); ok {
		return rows.Transposed()
	}
	return nil
}

// fewVectors is the most for which a product takes longer to read x than to multiply it.
const fewVectors = 4

// Combination returns m·x, for a caller that will read all of it. Where the rows of x are
// faster to read than its columns, it computes the product at once, and keeps it in s.
func Combination(s *backend.Scope, m backend.Matrix, x Source) Source {
	if rows := transposeOf(x); rows != nil && m.Rows <= fewVectors {
		return Resident(Product(s, rows, Resident(m)).T())
	}
	return Left(m, x)
}

// TimesGram returns x·xᵀ·c, without forming x·xᵀ.
func TimesGram(s *backend.Scope, x Source, c backend.Matrix) backend.Matrix {
	weights := Combination(s, c.T(), x)
	if rows := transposeOf(x); rows != nil && c.Cols <= fewVectors {
		return Collect(s, Left(Whole(s, weights), rows)).T()
	}
	return Product(s, x, weights)
}
