package backendtest

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
)

func checkCholesky(s *session) {
	for _, n := range s.orders() {
		for _, condition := range []float64{10, 1e11} {
			s.try(fmt.Sprintf("Cholesky of order %d, condition %g", n, condition), func() {
				a := s.symmetric(spectrum(n, condition)).scaled(pick(s, 1, 1e100, 1e-100))
				out := s.output(regular, a.lower(math.NaN()))
				s.wantError("Cholesky", s.Cholesky(out.Matrix), nil)
				l := s.read(out).lower(0)
				s.wantResidual("L·Lᵀ − A", l.times(l.t()), a, float64(n)*a.norm())

				out = s.output(regular, a.lower(math.NaN()))
				s.CholeskyOrNaN(out.Matrix)
				again := s.read(out).lower(0)
				s.wantResidual("L·Lᵀ − A without a wait", again.times(again.t()), a, float64(n)*a.norm())

				out = s.output(regular, l.lower(math.NaN()))
				s.CholeskyInverse(out.Matrix)
				inverse := s.read(out)
				s.wantResidual("A·A⁻¹ − I", a.times(inverse), identity(n), float64(n)*a.norm()*inverse.norm())
				s.wantEqual(inverse, inverse.t())
			})
		}
		if n > 0 {
			s.tryIndefinite(n, -1)
			s.tryIndefinite(n, math.NaN())
		}
	}
}

func (s *session) tryIndefinite(n int, value float64) {
	pivot := pick(s, 0, n-1, s.rng.IntN(n))
	s.try(fmt.Sprintf("Cholesky of order %d with %v at pivot %d", n, value, pivot), func() {
		a := s.symmetric(spectrum(n, 10))
		a.set(pivot, pivot, value)
		err := s.Cholesky(s.output(regular, a).Matrix)
		if failure, ok := errors.AsType[*backend.NotPositiveDefiniteError](err); !ok || failure.Pivot != pivot {
			s.faultf("got the error %v", err)
		}
		out := s.output(regular, a)
		s.CholeskyOrNaN(out.Matrix)
		if !math.IsNaN(s.Trace(out.Matrix)) {
			s.faultf("without a wait the diagonal has no NaN")
		}
		s.wantError("Sync", s.Sync(), nil)
	})
}

// A spectralCase is a descending spectrum that troubles some method.
type spectralCase struct {
	name  string
	value func(position float64) float64 // of a position in [0, 1)
}

var spectralCases = []spectralCase{
	{"even", func(p float64) float64 { return 1 - p }},
	{"graded", func(p float64) float64 { return math.Pow(1e-15, p) }},
	{"clustered", func(p float64) float64 { return 1 - math.Floor(3*p)/3 - 1e-14*p }},
	{"low-rank", func(p float64) float64 { return max(1-4*p, 0) }},
	{"zero", func(float64) float64 { return 0 }},
}

// eachSpectrum tries each order with the even spectrum and one other.
func (s *session) eachSpectrum(operation string, body func(values []float64)) {
	for index, n := range s.orders() {
		for _, c := range []spectralCase{spectralCases[0], spectralCases[1+index%(len(spectralCases)-1)]} {
			scale := pick(s, 1, 1, 1e100, 1e-100)
			values := tabulate(n, 1, func(i, _ int) float64 { return scale * c.value(float64(i)/float64(n)) })
			s.try(fmt.Sprintf("%s of order %d, %s spectrum, scale %g", operation, n, c.name, scale), func() { body(values.Data) })
		}
	}
}

// tryNaN requires a decomposition to refuse NaN, and the stream to go on.
func (s *session) tryNaN(operation string, decompose func(a, values backend.Matrix) error) {
	for _, n := range []int{1, 40} {
		s.try(fmt.Sprintf("%s of order %d with NaN", operation, n), func() {
			a := s.symmetric(spectrum(n, 10))
			a.set(n-1, n/2, math.NaN())
			s.wantError(operation, decompose(s.output(regular, a).Matrix, s.New(n, 1)), backend.ErrNoConvergence)
			s.wantError("Sync", s.Sync(), nil)
		})
	}
}

func checkEigh(s *session) {
	s.eachSpectrum("Eigh", func(want []float64) {
		n := len(want)
		for i := range want {
			want[i] *= pick(s, 1.0, 1, -1)
		}
		slices.Sort(want)
		a := s.symmetric(want)
		out, values := s.output(regular, a.lower(math.NaN())), s.output(regular, unset(n, 1))
		s.wantError("Eigh", s.Eigh(out.Matrix, values.Matrix), nil)
		v, got, scale := s.read(out), s.read(values).Data, float64(n)*a.norm()
		if !slices.IsSorted(got) {
			s.faultf("the eigenvalues do not ascend")
		}
		s.wantResidual("the eigenvalues", diagonal(got), diagonal(want), scale)
		s.wantResidual("A·V − V·Λ", a.times(v), v.times(diagonal(got)), scale)
		s.wantOrthonormal("Vᵀ·V − I", v)
	})
	s.tryNaN("Eigh", s.Eigh)
}

func checkSVD(s *session) {
	s.eachSpectrum("SVD", func(want []float64) {
		n := len(want)
		a := s.orthogonal(n).times(diagonal(want)).times(s.orthogonal(n))
		out, values := s.output(regular, a), s.output(regular, unset(n, 1))
		s.wantError("SVD", s.SVD(out.Matrix, values.Matrix), nil)
		u, got, scale := s.read(out), s.read(values).Data, float64(n)*a.norm()
		for i, value := range got {
			if value < 0 || i > 0 && value > got[i-1] {
				s.faultf("singular value %d is negative or out of order", i)
			}
		}
		s.wantResidual("the singular values", diagonal(got), diagonal(want), scale)
		s.wantOrthonormal("Uᵀ·U − I", u)
		rows := u.t().times(a) // Σ·Vᵀ
		s.wantResidual("Uᵀ·A·Aᵀ·U − Σ²", rows.times(rows.t()), diagonal(got).times(diagonal(got)), scale*a.norm())
	})
	s.tryNaN("SVD", s.SVD)
}

func checkQR(s *session) {
	for _, shape := range s.shapes() {
		m, n := max(shape[0], shape[1]), min(shape[0], shape[1])
		scale, deficient := pick(s, 1, 1, 1e200, 1e-200), n > 2 && pick(s, false, true)
		s.try(fmt.Sprintf("QR of %d × %d, scale %g, rank-deficient %v", m, n, scale, deficient), func() {
			a := s.random(m, n).scaled(scale)
			for i := 0; deficient && i < m; i++ {
				a.set(i, 1, 0)
				a.set(i, n-1, a.at(i, 0))
			}
			out, triangle := s.output(regular, a), s.output(regular, unset(n, n))
			s.QR(out.Matrix, triangle.Matrix, true)
			q, r := s.read(out), s.read(triangle)
			s.wantEqual(r.t(), r.t().lower(0))
			s.wantResidual("Q·R − A", q.times(r), a, float64(m)*a.norm())
			s.wantOrthonormal("Qᵀ·Q − I", q)

			triangle = s.output(regular, unset(n, n))
			s.QR(s.output(regular, a).Matrix, triangle.Matrix, false)
			a, r = a.scaled(1/scale), s.read(triangle).scaled(1/scale)
			s.wantEqual(r.t(), r.t().lower(0))
			s.wantResidual("Rᵀ·R − Aᵀ·A", r.t().times(r), a.t().times(a), float64(m)*a.norm()*a.t().norm())
		})
	}
}
