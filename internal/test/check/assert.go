package check

import (
	"cmp"
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/test/seeded"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// Main runs a package's tests with rapid seeded, unless its flags say otherwise.
func Main(m *testing.M) { seeded.Main(m) }

// Rounding returns the relative error that a stable algorithm may leave in a result of
// this condition number, from sums of so many terms. Any device's own rounding stays within it.
func Rounding(terms int, condition float64) float64 { return float64(terms) * 0x1p-52 * condition }

// Near fails the test unless got is within tol of want, relative to the largest
// entry of want, or absolutely where that is 0.
func Near(t testbackend.T, what string, got, want mat.Matrix, tol float64) {
	t.Helper()
	rows, cols := want.Dims()
	if r, c := got.Dims(); r != rows || c != cols {
		t.Fatalf("%s is %d × %d, want %d × %d", what, r, c, rows, cols)
	}
	var gap, size float64
	for i := range rows {
		for j := range cols {
			gap, size = max(gap, math.Abs(got.At(i, j)-want.At(i, j))), max(size, math.Abs(want.At(i, j)))
		}
	}
	gap /= cmp.Or(size, 1)
	if !(gap <= tol) {
		t.Errorf("%s: off by %.2g, above %g\n got %.12v\nwant %.12v", what, gap, tol, excerpt(got), excerpt(want))
	}
}

func excerpt(m mat.Matrix) []float64 {
	entries := mat.DenseCopyOf(m).RawMatrix().Data
	return entries[:min(len(entries), 6)]
}

// Close is Near for lists of numbers.
func Close(t testbackend.T, what string, got, want []float64, tol float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has %d entries, want %d", what, len(got), len(want))
	}
	Near(t, what, Column(got...), Column(want...), tol)
}

// Number is Near for single numbers.
func Number(t testbackend.T, what string, got, want, tol float64) {
	t.Helper()
	Near(t, what, Column(got), Column(want), tol)
}

// OK ends the test at an error.
func OK(t testbackend.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

// Refused fails the test unless err counts as bad input and names the cause.
func Refused(t testbackend.T, err error, cause string) {
	t.Helper()
	if !errors.Is(err, badinput.Err) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got the error %v, want bad input that says %q", err, cause)
	}
}
