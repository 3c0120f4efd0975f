// Package backend defines the linear algebra that a device offers. Every
// algorithm in ridgeless is written once over it.
//
// A [Backend] is a device, and a [Stream] is one queue of work on it. A
// [Scope] wraps a stream with the memory that a step of an algorithm owns.
package backend

import "context"

// A Backend is one CPU or one GPU. It is safe for concurrent use.
type Backend interface {
	Device() Device
	// Start opens a stream that obeys ctx and uses at most the given number of
	// host threads; 0 means all that the backend has.
	Start(ctx context.Context, threads int) Stream
	// Close releases the device. Its streams must be closed first.
	Close() error
}

// Device describes the hardware behind a backend.
type Device struct {
	ID      string // "cpu" or "cuda:N"
	Name    string // the processor or the card
	Details string // the kernel in use, or the library versions
	Caveat  string // what a user should know of its state, if anything
	GPU     bool
	Threads int   // host threads that the backend may use
	Memory  int64 // bytes that its streams may hold together
}

// A Stream runs operations in order, perhaps after the calls have returned.
// It belongs to one goroutine at a time.
//
// The first failure (no memory, a device fault, a cancelled context) sticks:
// later operations do nothing, and every method that returns an error returns
// it. An algorithm therefore checks only where it reads a result. A wrong shape
// is a bug, and panics.
//
// Widen, Map, Reduce, Gather, Scan, Mirror and ClearUpper take any view. The
// others take views that are [Matrix.Regular], in either orientation. Any dimension
// may be 0. An output overlaps no input, unless its method says so. Results do
// not depend on the number of threads.
type Stream interface {
	// Device describes the backend that started the stream.
	Device() Device
	// Alloc returns room for size values, whose content is undefined.
	Alloc(size int) Buffer
	// Upload returns a buffer that holds values, for reading only. A backend may
	// use the slice in place, so it must not change until the buffer is freed.
	Upload(values []float64) Buffer
	// Widen sets out to the values of p, which a GPU is sent as they are stored. It
	// has done with p's bytes when it returns.
	Widen(p Packed, out Matrix)
	// Download waits, then copies len(dst) values from offset on. After a
	// failure it fills dst with NaN.
	Download(dst []float64, src Buffer, offset int) error
	// Free gives a buffer back. Work already queued may still use it.
	Free(Buffer)
	// Err returns the failure seen so far, without waiting.
	Err() error
	// Sync waits for all queued work.
	Sync() error
	// Close waits for the stream and frees whatever it still holds.
	Close() error

	// Gemm sets c = alpha·a·b + beta·c. With beta = 0, c is never read.
	Gemm(alpha float64, a, b Matrix, beta float64, c Matrix)
	// Syrk sets the lower triangle of c to that of alpha·a·bᵀ + beta·c, where
	// a·bᵀ is known to be symmetric, as when b is a. It leaves the upper
	// triangle undefined, and never depends on it.
	Syrk(alpha float64, a, b Matrix, beta float64, c Matrix)
	// AddGrams adds x·diag(column k of weights)·xᵀ to grams[k], in the manner of
	// Syrk. No weight is negative.
	AddGrams(x, weights Matrix, grams []Matrix)
	// AddGramsMixed adds a·diag(column k of weights)·bᵀ to grams[k], in the manner of
	// Syrk, at the rate of float32. No weight is negative. It multiplies a and b by
	// the roots of the weights, rounds them to float32, sums up to [MixedRun] products
	// at a time in float32, and adds those sums in float64. See [MixedRun] for the limits.
	// A backend on which float32 is no faster may stay in float64.
	AddGramsMixed(a, b, weights Matrix, grams []Matrix)
	// GemmMixed sets c = alpha·a·b, in the manner of AddGramsMixed with alpha for every weight.
	GemmMixed(alpha float64, a, b, c Matrix)
	// Trmm sets b = t·b, reading only the given triangle of t.
	Trmm(triangle Triangle, t, b Matrix)
	// Trsm sets b = t⁻¹·b, reading only the given triangle of t.
	Trsm(triangle Triangle, t, b Matrix)

	// Map sets each entry of out to op of the same entries of a and b. out may
	// be the very same view as either. See [Op.Eval].
	Map(op Op, alpha float64, a Matrix, beta float64, b, out Matrix)
	// Reduce sets the row vector out to the reduction of each column of a and b.
	Reduce(op Reduction, a, b, out Matrix)
	// Gather sets column j of out to column columns[j] of a.
	Gather(a Matrix, columns []int, out Matrix)
	// Scan adds rho times column j-1 to column j, for j = 1, 2, … in turn.
	Scan(rho float64, a Matrix)
	// Mirror copies the lower triangle of the square a to its upper triangle.
	Mirror(a Matrix)
	// ClearUpper zeroes the entries of a above its diagonal.
	ClearUpper(a Matrix)

	// Cholesky overwrites the lower triangle of a with L, where a = L·Lᵀ, and
	// leaves the upper undefined. It waits. A [*NotPositiveDefiniteError], which
	// NaN also causes, does not stick.
	Cholesky(a Matrix) error
	// CholeskyOrNaN is Cholesky that does not wait. Where that would fail, the diagonal
	// gets a NaN, and so does whatever is solved with the factor.
	CholeskyOrNaN(a Matrix)
	// CholeskyInverse overwrites the lower factor L with all of (L·Lᵀ)⁻¹.
	CholeskyInverse(l Matrix)
	// Eigh reads the lower triangle of the symmetric a, and overwrites a with its
	// eigenvectors, in columns, and the column vector values with its
	// eigenvalues, ascending. It waits. [ErrNoConvergence], which NaN also
	// causes, does not stick.
	Eigh(a, values Matrix) error
	// QR factors a = Q·R, where a has at least as many rows as columns, and sets
	// all of the square r. It overwrites a: with the thin Q if wantQ.
	QR(a, r Matrix, wantQ bool)
	// SVD overwrites the square a with its left singular vectors, and the column
	// vector values with its singular values, descending. It waits, and fails
	// like Eigh.
	SVD(a, values Matrix) error

	// Descend takes a batch of steps of descent, and waits only if the loss does. It
	// returns the loss's error, or the failure seen so far. [Descent.Run] implements
	// it for any backend.
	Descend(d Descent) error

	// Draw sets entry (i, j) of out to Sample(dist, key, row+i, column+j).
	Draw(dist Distribution, key Key, row, column int, out Matrix)
}

// Triangle names half of a square view, its diagonal included.
type Triangle int

// The two triangles.
const (
	Lower Triangle = iota
	Upper
)
