// Package backendtest is the conformance suite that every backend passes. It
// does not import package testing, so a command can run it too. In a test:
//
//	for _, check := range backendtest.Full() {
//		t.Run(check.Name, func(t *testing.T) {
//			if err := check.Run(t.Context(), b); err != nil {
//				t.Error(err)
//			}
//		})
//	}
//
// Operands lie at odd offsets and strides, in both orientations, among
// sentinels. Whatever must not be read holds NaN. Accuracy is judged as LAPACK
// does, by residuals in units of rounding error.
package backendtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/backend"
)

// A Check tests one side of a backend.
type Check struct {
	Name     string
	body     func(*session)
	thorough bool
}

// OfFloat32 reports whether the check is of the one operation that a backend may do in float32.
func (c Check) OfFloat32() bool { return strings.HasPrefix(c.Name, "AddGramsMixed") }

// Quick returns checks of every operation's answers at a few small sizes. They
// take a fraction of a second.
func Quick() []Check { return answers(false) }

// Full returns the whole suite. Its check for leaks fills most of the backend's
// memory, so give the backend a limit, of 256 MiB or more.
func Full() []Check {
	return append(slices.Concat(answers(true), AtScale(Scale{Order: 150, Columns: 700, EighOrder: 150})),
		Check{"threads", checkThreads, true},
		Streams(40),
		Check{"wrong shapes", checkShapes, true},
		Check{"cancellation", checkCancellation, true},
		Check{"out of memory", checkOutOfMemory, true},
		Check{"leaks", checkLeaks, true},
	)
}

// answers has a check of each operation. A new operation needs one here and one in
// [AtScale], and cuda/verify_test.go fails for a kernel or routine that neither reaches.
func answers(thorough bool) []Check {
	return []Check{
		{"transfers", checkTransfers, thorough},
		{"Widen", checkWiden, thorough},
		{"Gemm", checkGemm, thorough},
		{"Syrk", checkSyrk, thorough},
		{"AddGrams", checkAddGrams, thorough},
		{"AddGramsMixed", checkAddGramsMixed, thorough},
		{"GemmMixed", checkGemmMixed, thorough},
		{"Trmm and Trsm", checkTriangular, thorough},
		{"Map", checkMap, thorough},
		{"Reduce", checkReduce, thorough},
		{"Gather", checkGather, thorough},
		{"Scan", checkScan, thorough},
		{"Mirror and ClearUpper", checkTriangles, thorough},
		{"Cholesky", checkCholesky, thorough},
		{"Eigh", checkEigh, thorough},
		{"QR", checkQR, thorough},
		{"SVD", checkSVD, thorough},
		{"Descend", checkDescend, thorough},
		{"Draw", checkDraw, thorough},
	}
}

// Run returns the first few faults that the check finds in b, one a line, or nil.
func (c Check) Run(ctx context.Context, b backend.Backend) error {
	return backend.Run(ctx, b, 0, func(scope *backend.Scope) error {
		s := &session{Scope: scope, ctx: ctx, backend: b, thorough: c.thorough, rng: rand.New(rand.NewPCG(1, 2))}
		c.body(s)
		const shown = 5
		return errors.Join(s.faults[:min(len(s.faults), shown)]...)
	})
}

// A session is one run of a check.
type session struct {
	*backend.Scope
	ctx      context.Context
	backend  backend.Backend
	thorough bool
	rng      *rand.Rand

	title    string // of the case under way
	operands []*operand
	faults   []error
}

// try runs one case, then looks at what it must have left alone.
func (s *session) try(title string, body func()) {
	s.title = title
	body()
	for _, o := range s.operands {
		s.inspect(o)
	}
	s.operands = nil
	s.Release()
}

func (s *session) faultf(format string, args ...any) {
	views := ""
	for _, o := range s.operands {
		views += fmt.Sprintf(" (%d, %d)", o.RowStride, o.ColStride)
	}
	if views != "" {
		views = ", strides" + views
	}
	s.faults = append(s.faults, fmt.Errorf("%s%s: %s", s.title, views, fmt.Sprintf(format, args...)))
}

// orders returns sizes on both sides of the edges of tiles and blocks.
func (s *session) orders() []int {
	if !s.thorough {
		return []int{0, 1, 9, 70}
	}
	return []int{0, 1, 2, 3, 5, 7, 8, 9, 16, 23, 24, 25, 31, 32, 33, 48, 63, 64, 65, 97, 129, 193, 257}
}

// shapes returns sizes of rectangles: each order against a few others, then
// long thin ones, and one that is worth several threads.
func (s *session) shapes() [][2]int {
	var shapes [][2]int
	for _, n := range s.orders() {
		shapes = append(shapes, [2]int{n, 1}, [2]int{1, n}, [2]int{n, pick(s, s.orders()...)}, [2]int{pick(s, s.orders()...), n})
	}
	if s.thorough {
		shapes = append(shapes, [2]int{70001, 1}, [2]int{1, 70001}, [2]int{9001, 3}, [2]int{3, 9001}, [2]int{401, 350})
	}
	return shapes
}

func pick[T any](s *session, choices ...T) T { return choices[s.rng.IntN(len(choices))] }
