package backendtest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/ridgeless/ridgeless/backend"
)

func (s *session) wantError(call string, got, want error) {
	if !errors.Is(got, want) {
		s.faultf("%s returned %v, want %v", call, got, want)
	}
}

// exercise runs every operation at order n. It returns all their results, and the
// errors of those that wait.
func exercise(s *backend.Scope, n int) (results []float64, errs []error) {
	s = s.Temp()
	defer s.Release()
	keep := func(m backend.Matrix) { results = append(results, s.Values(m)...) }

	x := s.New(n, 3*n)
	s.Draw(backend.Gaussian, 1, 0, 0, x)
	s.Scan(0.5, x)
	keep(s.Columns(backend.Dot, x, x))
	keep(s.Columns(backend.Sum, x.T(), x.T()))
	keep(s.Mul(x, x.Row(0).T()))
	keep(s.Mul(x.T(), x.ColRange(0, 2)))

	descent := briefDescent(s, x)
	errs = append(errs, s.Descend(descent))
	keep(descent.Moves)

	gram := s.Gram(x)
	s.AddGrams(x, s.Combine(backend.Sigmoid, 1, x.Row(0).T(), 0, x.Row(0).T()), []backend.Matrix{gram})
	s.AddGramsMixed(x, x, s.Full(x.Cols, 1, 0.3), []backend.Matrix{gram})
	l := s.Clone(gram)
	errs = append(errs, s.Cholesky(l))
	s.Trsm(backend.Lower, l, x)
	s.Trmm(backend.Upper, l.T(), x)
	s.ClearUpper(l)
	s.CholeskyInverse(l)
	keep(s.Mul(l, x))

	s.Widen(backend.Packed{Encoding: encodings[0], Rows: 2, Cols: 1, Bytes: []byte{3, 4}}, l.Slice(0, 2, 2, 3))
	factor := s.Clone(gram)
	s.CholeskyOrNaN(factor)
	keep(factor.Diagonal())

	r, values := s.New(n, n), s.New(n, 1)
	s.QR(x.T(), r, true)
	s.Gather(x, []int{n, 0}, l.ColRange(0, 2))
	keep(l)
	errs = append(errs, s.Eigh(gram, values))
	keep(gram)
	errs = append(errs, s.SVD(r, values))
	keep(r)
	return results, errs
}

// exerciseAlone is exercise on a stream of its own.
func (s *session) exerciseAlone(threads, n int) (results []float64, err error) {
	err = backend.Run(s.ctx, s.backend, threads, func(scope *backend.Scope) error {
		var errs []error
		results, errs = exercise(scope, n)
		return errors.Join(errs...)
	})
	return results, err
}

func checkThreads(s *session) {
	const n = 260
	s.title = "1 thread"
	want, err := s.exerciseAlone(1, n)
	s.wantError("the stream", err, nil)
	for _, threads := range []int{2, 0} {
		s.title = fmt.Sprintf("%d threads", threads)
		got, err := s.exerciseAlone(threads, n)
		s.wantError("the stream", err, nil)
		if !slices.Equal(got, want) {
			s.faultf("the results differ from those of 1 thread")
		}
	}
}

// Streams returns a check that six streams side by side give the very results of one
// alone, at order n. A sweep runs six on a GPU up to about n = 1000.
func Streams(n int) Check {
	return Check{fmt.Sprint("streams side by side at order ", n), func(s *session) { checkStreams(s, n) }, true}
}

func checkStreams(s *session, n int) {
	const streams = 6
	s.title = "streams side by side"
	want, _ := exercise(s.Scope, n)
	var (
		results [streams][]float64
		errs    [streams]error
		group   sync.WaitGroup
	)
	for i := range streams {
		group.Go(func() { results[i], errs[i] = s.exerciseAlone(1, n) })
	}
	group.Wait()
	for i := range streams {
		s.wantError("a stream", errs[i], nil)
		if !slices.Equal(results[i], want) {
			s.faultf("the results differ from those of a stream alone")
		}
	}
}

func checkShapes(s *session) {
	wide, square, column := s.Zeros(2, 3), s.Zeros(3, 3), s.Zeros(3, 1)
	for name, call := range map[string]func(){
		"Gemm":            func() { s.Gemm(1, wide, wide, 0, square) },
		"Syrk":            func() { s.Syrk(1, wide, wide, 0, square) },
		"AddGrams":        func() { s.AddGrams(wide, column, []backend.Matrix{square}) },
		"AddGramsMixed":   func() { s.AddGramsMixed(square, wide, column, []backend.Matrix{square}) },
		"GemmMixed":       func() { s.GemmMixed(1, wide, square, square) },
		"Trmm":            func() { s.Trmm(backend.Lower, square, wide) },
		"Trsm":            func() { s.Trsm(backend.Lower, square, wide) },
		"Map":             func() { s.Map(backend.Linear, 1, wide, 1, wide, square) },
		"Reduce":          func() { s.Reduce(backend.Sum, wide, wide, column) },
		"Gather":          func() { s.Gather(wide, []int{0}, column) },
		"Mirror":          func() { s.Mirror(wide) },
		"Descend":         func() { _ = s.Descend(backend.Descent{X: wide, XP: square}) },
		"Cholesky":        func() { _ = s.Cholesky(wide) },
		"CholeskyOrNaN":   func() { s.CholeskyOrNaN(wide) },
		"Widen":           func() { s.Widen(s.packed(encodings[0], 2, 3), square) },
		"CholeskyInverse": func() { s.CholeskyInverse(wide) },
		"Eigh":            func() { _ = s.Eigh(wide, column) },
		"QR":              func() { s.QR(wide, square, true) },
		"SVD":             func() { _ = s.SVD(wide, column) },
	} {
		if !panics(call) {
			s.title = name
			s.faultf("a wrong shape did not panic")
		}
	}
}

func panics(call func()) (panicked bool) {
	defer func() { panicked = recover() != nil }()
	call()
	return false
}

// wantSticky makes a new stream fail, and requires that failure from all later calls.
func (s *session) wantSticky(ctx context.Context, fail func(*backend.Scope), expected func(error) bool) {
	scope := backend.NewScope(s.backend.Start(ctx, 0))
	earlier := scope.Full(2, 2, 1)
	s.wantError("Sync before the failure", scope.Sync(), nil)
	fail(scope)

	_, errs := exercise(scope, 5)
	values := make([]float64, 4)
	errs = append(errs, scope.Download(values, earlier.Buffer, 0), scope.Sync(), scope.Err())
	scope.Release()
	for i, err := range append(errs, scope.Close()) {
		if !expected(err) {
			s.faultf("call %d after the failure returned %v", i+1, err)
		}
	}
	if slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) }) {
		s.faultf("Download after the failure gave %v, want NaN", values)
	}
	_, err := s.exerciseAlone(0, 5)
	s.wantError("another stream", err, nil)
}

func checkCancellation(s *session) {
	s.title = "cancellation"
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	s.wantSticky(ctx, func(*backend.Scope) { cancel() }, func(err error) bool { return errors.Is(err, context.Canceled) })
}

func checkOutOfMemory(s *session) {
	for _, size := range []int{int(s.backend.Device().Memory/8) + 1, 1 << 50} {
		s.title = fmt.Sprintf("Alloc of %d values", size)
		s.wantSticky(s.ctx, func(scope *backend.Scope) { scope.New(size, 1) }, func(err error) bool {
			failure, ok := errors.AsType[*backend.OutOfMemoryError](err)
			return ok && failure.Need > failure.Available && failure.Device == s.backend.Device().ID
		})
	}
}

// checkLeaks takes over half of the memory again and again, in blocks that a
// pool cannot simply reuse.
func checkLeaks(s *session) {
	values := int(s.backend.Device().Memory / 8)
	for round := range 3 {
		s.title = fmt.Sprintf("round %d of Alloc, Free and Close", round+1)
		stream := s.backend.Start(s.ctx, 0)
		exercise(backend.NewScope(stream), 30)
		stream.Free(stream.Alloc(values / 20 * (14 - round)))
		stream.Alloc(values / 20 * (11 + round)) // left for Close to free
		s.wantError("Close", stream.Close(), nil)
	}
}
