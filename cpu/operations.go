package cpu

import (
	"fmt"
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cpu/internal/dense"
	"github.com/ridgeless/ridgeless/cpu/internal/spectral"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

func (s *stream) Gemm(alpha float64, a, b backend.Matrix, beta float64, c backend.Matrix) {
	backend.MustShape("Gemm", b, a.Cols, b.Cols)
	backend.MustShape("Gemm", c, a.Rows, b.Cols)
	mustBeRegular("Gemm", a, b, c)
	if s.ready(c) {
		s.team.Gemm(alpha, input(a), input(b), beta, output(c))
	}
}

func (s *stream) Syrk(alpha float64, a, b backend.Matrix, beta float64, c backend.Matrix) {
	backend.MustShape("Syrk", b, a.Rows, a.Cols)
	backend.MustShape("Syrk", c, a.Rows, a.Rows)
	mustBeRegular("Syrk", a, b, c)
	if s.ready(c) {
		s.team.Syrk(alpha, input(a), input(b), beta, output(c))
	}
}

func (s *stream) AddGrams(x, weights backend.Matrix, grams []backend.Matrix) {
	if outputs := s.gramOutputs("AddGrams", x, weights, grams); outputs != nil {
		s.team.AddGrams(input(x), input(weights), outputs)
	}
}

func (s *stream) AddGramsMixed(a, b, weights backend.Matrix, grams []backend.Matrix) {
	backend.MustShape("AddGramsMixed", b, a.Rows, a.Cols)
	mustBeRegular("AddGramsMixed", b)
	if outputs := s.gramOutputs("AddGramsMixed", a, weights, grams); outputs != nil {
		s.team.AddGramsMixed(input(a), input(b), input(weights), outputs)
	}
}

func (s *stream) GemmMixed(alpha float64, a, b, c backend.Matrix) {
	backend.MustShape("GemmMixed", b, a.Cols, b.Cols)
	backend.MustShape("GemmMixed", c, a.Rows, b.Cols)
	mustBeRegular("GemmMixed", a, b, c)
	if s.ready(c) {
		s.team.GemmMixed(alpha, input(a), input(b), output(c))
	}
}

// gramOutputs checks the operands of weighted Gram matrices of x, and returns the
// host's views of those, or nil if there is no work to do.
func (s *stream) gramOutputs(operation string, x, weights backend.Matrix, grams []backend.Matrix) []dense.Matrix {
	backend.MustShape(operation, weights, x.Cols, len(grams))
	for _, gram := range grams {
		backend.MustShape(operation, gram, x.Rows, x.Rows)
		mustBeRegular(operation, x, weights, gram)
	}
	if !s.ready(x) || len(grams) == 0 {
		return nil
	}
	return lists.Map(grams, output)
}

func (s *stream) Trmm(triangle backend.Triangle, t, b backend.Matrix) {
	backend.MustShape("Trmm", t, b.Rows, b.Rows)
	mustBeRegular("Trmm", t, b)
	if s.ready(b) {
		s.team.Trmm(triangle, input(t), output(b))
	}
}

func (s *stream) Trsm(triangle backend.Triangle, t, b backend.Matrix) {
	backend.MustShape("Trsm", t, b.Rows, b.Rows)
	mustBeRegular("Trsm", t, b)
	if s.ready(b) {
		s.team.Trsm(triangle, input(t), output(b))
	}
}

func (s *stream) Map(op backend.Op, alpha float64, a backend.Matrix, beta float64, b, out backend.Matrix) {
	if op >= backend.Constant {
		b = a
	}
	backend.MustShape("Map", a, out.Rows, out.Cols)
	backend.MustShape("Map", b, out.Rows, out.Cols)
	if s.ready(out) {
		s.team.Map(op, alpha, input(a), beta, input(b), output(out))
	}
}

func (s *stream) Reduce(op backend.Reduction, a, b, out backend.Matrix) {
	if op != backend.Dot {
		b = a
	}
	backend.MustShape("Reduce", b, a.Rows, a.Cols)
	backend.MustShape("Reduce", out, 1, a.Cols)
	if s.ready(out) {
		s.team.Reduce(op, input(a), input(b), output(out))
	}
}

func (s *stream) Gather(a backend.Matrix, columns []int, out backend.Matrix) {
	backend.MustShape("Gather", out, a.Rows, len(columns))
	for _, j := range columns {
		if j < 0 || j >= a.Cols {
			panic(fmt.Sprintf("cpu: Gather of column %d of a %v matrix", j, a))
		}
	}
	if s.ready(out) {
		s.team.Gather(input(a), columns, output(out))
	}
}

func (s *stream) Scan(rho float64, a backend.Matrix) {
	if s.ready(a) {
		s.team.Scan(rho, output(a))
	}
}

func (s *stream) Mirror(a backend.Matrix) {
	backend.MustShape("Mirror", a, a.Rows, a.Rows)
	if s.ready(a) {
		s.team.Mirror(output(a))
	}
}

func (s *stream) ClearUpper(a backend.Matrix) {
	if s.ready(a) {
		s.team.ClearUpper(output(a))
	}
}

func (s *stream) Cholesky(a backend.Matrix) error {
	backend.MustShape("Cholesky", a, a.Rows, a.Rows)
	mustBeRegular("Cholesky", a)
	if !s.ready(a) {
		return s.Err()
	}
	return s.outcome(s.team.Cholesky(output(a)))
}

func (s *stream) CholeskyOrNaN(a backend.Matrix) {
	if s.Cholesky(a) != nil {
		s.Map(backend.Constant, math.NaN(), a, 0, a, a)
	}
}

func (s *stream) CholeskyInverse(l backend.Matrix) {
	backend.MustShape("CholeskyInverse", l, l.Rows, l.Rows)
	mustBeRegular("CholeskyInverse", l)
	if s.ready(l) {
		s.team.CholeskyInverse(output(l))
	}
}

func (s *stream) Eigh(a, values backend.Matrix) error {
	return s.decompose("Eigh", spectral.Eigh, a, values)
}
func (s *stream) SVD(a, values backend.Matrix) error {
	return s.decompose("SVD", spectral.SVD, a, values)
}

// decompose runs a decomposition that takes a column-major matrix, of order 1 or more.
func (s *stream) decompose(operation string, run func(*dense.Team, dense.Matrix, []float64) error, a, values backend.Matrix) error {
	backend.MustShape(operation, a, a.Rows, a.Rows)
	backend.MustShape(operation, values, a.Rows, 1)
	mustBeRegular(operation, a, values)
	if !s.ready(a) {
		return s.Err()
	}
	var err error
	s.team.InColumnMajor(output(a), func(a dense.Matrix) {
		s.team.InColumnMajor(output(values), func(values dense.Matrix) { err = run(s.team, a, values.Column(0)) })
	})
	return s.outcome(err)
}

func (s *stream) QR(a, r backend.Matrix, wantQ bool) {
	backend.MustShape("QR", a, max(a.Rows, a.Cols), a.Cols)
	backend.MustShape("QR", r, a.Cols, a.Cols)
	mustBeRegular("QR", a, r)
	if s.ready(r) {
		s.team.QR(output(a), output(r), wantQ)
	}
}

func (s *stream) Descend(d backend.Descent) error {
	mustBeRegular("Descend", d.X, d.XP, d.Residual, d.Lengths, d.Moves, d.Log)
	if d.Dual() || d.X.Empty() {
		return d.Run(s)
	}
	return d.RunWith(s, func(slopes, direction, image backend.Matrix) {
		if s.ready(image) {
			s.team.Steepest(d.Scale, input(d.X), input(d.XP), input(slopes), output(direction), output(image))
		}
	})
}

func (s *stream) Draw(dist backend.Distribution, key backend.Key, row, column int, out backend.Matrix) {
	mustBeRegular("Draw", out)
	if s.ready(out) {
		s.team.Draw(dist, key, row, column, output(out))
	}
}
