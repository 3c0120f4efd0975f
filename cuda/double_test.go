package cuda_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cuda"
)

// needDouble skips a test that steers the test double, on a real GPU.
func needDouble(t *testing.T) {
	t.Helper()
	if !isDouble(needCard(t)) {
		t.Skip("needs the test double")
	}
}

// countStreams runs each work on a stream of its own, one after another on one
// backend, and returns the double's counts.
func countStreams(t *testing.T, options cuda.Options, works ...func(*backend.Scope)) map[string]int {
	t.Helper()
	needDouble(t)
	path := filepath.Join(t.TempDir(), "counts")
	t.Setenv("CUDA_DOUBLE_COUNTS", path)
	b := open(t, options)
	for _, work := range works {
		if err := backend.Run(t.Context(), b, 0, func(s *backend.Scope) error { work(s); return nil }); err != nil {
			t.Fatal(err)
		}
	}
	if err := b.Close(); err != nil {
		t.Fatal(err)
	}
	return readCounts(t, path)
}

// readCounts adds up those of all the contexts that the double has closed.
func readCounts(t *testing.T, path string) map[string]int {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	counts := map[string]int{}
	for line := range strings.Lines(string(text)) {
		var device, name string
		var count int
		if _, err := fmt.Sscan(line, &device, &name, &count); err != nil {
			t.Fatal(err)
		}
		counts[name] += count
	}
	return counts
}

// withoutWaiting calls every method that must not wait for the GPU.
func withoutWaiting(s *backend.Scope) {
	x, square := drawn(s, 1, 70, 80), s.Identity(70)
	s.Scan(0.5, x)
	s.AddGrams(x, s.FromVector(make([]float64, 80)), []backend.Matrix{square})
	s.AddGramsMixed(x, x, s.Full(80, 1, 1), []backend.Matrix{square})
	s.Syrk(1, x, s.Clone(x.T()).T(), 1, square)
	s.Trsm(backend.Lower, square, x)
	s.Trmm(backend.Lower, square, x)
	s.CholeskyOrNaN(square)
	s.CholeskyInverse(square)
	s.Widen(backend.Packed{Encoding: backend.Encoding{Kind: backend.Signed, Bits: 8}, Rows: 70, Cols: 1, Bytes: make([]byte, 70)}, x.Col(0))
	s.Mul(square, s.Mul(x, s.Columns(backend.Sum, x, x).T()))
	s.Gather(x, []int{3, 1}, square.ColRange(0, 2))
	s.QR(x.T(), square, true)
}

func TestOnlyReadingWaits(t *testing.T) {
	counts := countStreams(t, cuda.Options{}, withoutWaiting)
	// One wait closes the stream, and one the backend.
	if counts["cuStreamSynchronize"] != 1 || counts["cuCtxSynchronize"] != 1 || counts["cuEventSynchronize"] != 0 {
		t.Errorf("the host waited: %v", counts)
	}
}

func TestLaterStreamsMakeNothingNew(t *testing.T) {
	once := countStreams(t, cuda.Options{}, withoutWaiting)
	thrice := countStreams(t, cuda.Options{}, withoutWaiting, withoutWaiting, withoutWaiting)
	for _, call := range []string{"cuMemAlloc_v2", "cuMemHostAlloc", "cuStreamCreate", "cublasCreate_v2", "cusolverDnCreate"} {
		if once[call] == 0 || thrice[call] != once[call] {
			t.Errorf("%s: %d calls for one stream, %d for three", call, once[call], thrice[call])
		}
	}
}

func TestDrawsOverlapProducts(t *testing.T) {
	counts := countStreams(t, cuda.Options{}, func(s *backend.Scope) { addPanels(s, 9) })
	if got := counts["launchesBesideProducts"]; got != 8 {
		t.Errorf("%d draws overlap a product, want all 8 after the first", got)
	}
}

func TestSpareBlocksStayWithinTheLimit(t *testing.T) {
	const limit = 4 << 20
	counts := countStreams(t, cuda.Options{Memory: limit}, func(s *backend.Scope) {
		for size := 1000; 8*size < limit; size += size / 4 {
			s.Zeros(size, 1)
			s.Release()
		}
	})
	if counts["peakBytes"] > limit {
		t.Errorf("the pool took %d bytes, under a limit of %d", counts["peakBytes"], limit)
	}
}

func TestTheHostStaysNearTheGPU(t *testing.T) {
	t.Setenv("CUDA_DOUBLE_MULTIPROCESSORS", "1")
	t.Setenv("CUDA_DOUBLE_RATIO", "5000") // 0.1 GFLOP/s, so that each product is over 0.1 s of work
	counts := countStreams(t, cuda.Options{}, func(s *backend.Scope) {
		for range 5 {
			s.Mul(s.Zeros(200, 200), s.Zeros(200, 200))
		}
	})
	if got := counts["cuEventSynchronize"]; got != 5 {
		t.Errorf("the host let the GPU catch up %d times, want 5", got)
	}
}

// everything calls every method, and returns the errors of the decompositions.
func everything(s *backend.Scope) error {
	withoutWaiting(s)
	big := s.New(512, 512)
	s.Draw(backend.Rademacher, 1, 0, 0, big)
	return errors.Join(s.Cholesky(s.Identity(3).T()), s.Eigh(s.Identity(3), s.New(3, 1)), s.SVD(s.Identity(3), s.New(3, 1)))
}

func TestFaultAtEveryCall(t *testing.T) {
	calls := 0
	for name, count := range countStreams(t, cuda.Options{}, func(s *backend.Scope) { _ = everything(s) }) {
		if strings.HasPrefix(name, "cu") {
			calls += count
		}
	}
	t.Setenv("CUDA_DOUBLE_FAULT", "*")
	for call := range calls {
		t.Setenv("CUDA_DOUBLE_FAULT_AFTER", strconv.Itoa(call))
		b, err := cuda.New(cuda.Options{Unchecked: true})
		if err == nil {
			if err = backend.Run(t.Context(), b, 0, everything); err != nil {
				if later := backend.Run(t.Context(), b, 0, everything); later != err {
					t.Errorf("call %d: a later stream returned %v, after %v", call, later, err)
				}
			}
			err = cmp.Or(err, b.Close())
		}
		if fault, ok := errors.AsType[*backend.DeviceError](err); !ok || fault.Device != "cuda:0" || !strings.Contains(err.Error(), "_FAILED") {
			t.Fatalf("call %d of %d: got %#v, want a DeviceError that names the status", call, calls, err)
		}
	}
}

// A countdown is a context that is cancelled after a number of looks at it.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

// The double would report work that outlives its stream, or memory that leaks.
func TestCancellationAtEveryStep(t *testing.T) {
	needDouble(t)
	b := open(t, cuda.Options{})
	for looks := 0; ; looks++ {
		err := backend.Run(&countdown{t.Context(), looks}, b, 0, everything)
		if err == nil {
			return
		}
		if err != context.Canceled {
			t.Fatalf("after %d looks: %v", looks, err)
		}
	}
}

func TestMemoryTakenByAnotherProcess(t *testing.T) {
	needDouble(t)
	b := open(t, cuda.Options{})
	t.Setenv("CUDA_DOUBLE_MEMORY", strconv.Itoa(4<<20))
	err := backend.Run(t.Context(), b, 0, func(s *backend.Scope) error {
		s.Zeros(3<<17, 1)
		s.Release()
		s.Zeros(2<<17, 1) // fits once the spare block is given back
		if err := s.Sync(); err != nil {
			t.Error(err)
		}
		s.Zeros(3<<17, 1)
		return nil
	})
	if full, ok := errors.AsType[*backend.OutOfMemoryError](err); !ok || full.Need != 5<<20 || full.Available != 4<<20 {
		t.Errorf("got %v, want 5 MiB needed and 4 available", err)
	}

	// A workspace that does not fit is no fault of the device either.
	err = backend.Run(t.Context(), b, 0, func(s *backend.Scope) error { return s.Eigh(s.Identity(400), s.New(400, 1)) })
	if _, ok := errors.AsType[*backend.OutOfMemoryError](err); !ok {
		t.Errorf("Eigh returned %v, want a lack of memory", err)
	}
	if err := backend.Run(t.Context(), b, 0, func(s *backend.Scope) error { return s.Cholesky(s.Identity(3)) }); err != nil {
		t.Errorf("a later stream returned %v", err)
	}
}

func TestInfoIsRead(t *testing.T) {
	needDouble(t)
	t.Setenv("CUDA_DOUBLE_INFO", "2")
	err := backend.Run(t.Context(), open(t, cuda.Options{}), 0, func(s *backend.Scope) error {
		err := s.Cholesky(s.Identity(3))
		if failure, ok := errors.AsType[*backend.NotPositiveDefiniteError](err); !ok || failure.Pivot != 1 {
			t.Errorf("Cholesky returned %v, want a failure at the second pivot", err)
		}
		for name, decompose := range map[string]func(a, values backend.Matrix) error{"Eigh": s.Eigh, "SVD": s.SVD} {
			if err := decompose(s.Identity(3), s.New(3, 1)); err != backend.ErrNoConvergence {
				t.Errorf("%s returned %v", name, err)
			}
		}
		return nil
	})
	if err != nil {
		t.Errorf("the failure stuck: %v", err)
	}
}

func TestOrderBeyondTheEigensolver(t *testing.T) {
	needDouble(t)
	t.Setenv("CUDA_DOUBLE_MAX_ORDER", "4")
	b := open(t, cuda.Options{})
	err := backend.Run(t.Context(), b, 0, func(s *backend.Scope) error { return s.Eigh(s.Identity(5), s.New(5, 1)) })
	if want := "cuda:0: Eigh of a 5 × 5 matrix is too large for cuSOLVER, though not for the CPU backend"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
	if err := backend.Run(t.Context(), b, 0, everything); err != nil {
		t.Errorf("a later stream returned %v", err)
	}
}

func TestProductsWithAVectorDoWithoutGemv(t *testing.T) {
	needDouble(t)
	t.Setenv("CUDA_DOUBLE_NO_GEMV", "1")
	openChecked(t, cuda.Options{Job: jobOfOrder(65)})
}

func TestTheQuickCheckTriesEveryTransposition(t *testing.T) {
	needDouble(t)
	path := filepath.Join(t.TempDir(), "counts")
	t.Setenv("CUDA_DOUBLE_COUNTS", path)
	openChecked(t, cuda.Options{})
	counts := readCounts(t, path)
	for _, name := range []string{"gemmNN", "gemmNT", "gemmTN", "gemmTT"} {
		if counts[name] == 0 {
			t.Errorf("no %s among %v", name, counts)
		}
	}
}
