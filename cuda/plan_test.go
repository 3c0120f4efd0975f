package cuda_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/cuda"
	"github.com/ridgeless/ridgeless/cuda/internal/toolkit"
	"github.com/ridgeless/ridgeless/internal/sim/schedule"
)

func TestTheNeedOfAJobCoversItsWorkspaces(t *testing.T) {
	needDouble(t)
	const n = 300
	job := backend.Cost{Order: n, EighOrder: n, Memory: backend.Bytes(n*n + n)}
	b := open(t, cuda.Options{})
	need, err := backend.Need(b, job)
	if err != nil || b.Close() != nil {
		t.Fatal(err)
	}
	for name, decompose := range map[string]func(backend.Stream, backend.Matrix, backend.Matrix) error{"Eigh": backend.Stream.Eigh, "SVD": backend.Stream.SVD} {
		peak := countStreams(t, cuda.Options{}, func(s *backend.Scope) { _ = decompose(s, s.Identity(n), s.New(n, 1)) })["peakBytes"]
		if ratio := float64(peak) / float64(need); ratio < 0.8 || ratio > 1.125 { // blocks are rounded up by an eighth at most
			t.Errorf("%s took %d bytes, and %d were planned", name, peak, need)
		}
	}

	_, err = cuda.New(cuda.Options{Job: job, Memory: need - 1})
	if full, ok := errors.AsType[*backend.OutOfMemoryError](err); !ok || full.Need != need {
		t.Errorf("with room for the matrices alone: %v", err)
	}
	if together := schedule.Together(open(t, cuda.Options{Memory: 3 * need}), job); together != 2 {
		t.Errorf("%d run at once in three quarters of the room for 3", together)
	}
}

func TestAJobBeyondCuSOLVERIsKnownBeforeItStarts(t *testing.T) {
	needDouble(t)
	t.Setenv("CUDA_DOUBLE_MAX_ORDER", "30000")
	for want, job := range map[string]backend.Cost{
		"Eigh of a 30001 × 30001 matrix is too large": {Flops: 1e16, Order: 30001, EighOrder: 30001},
		"Q of a 3000000 × 1000 matrix is too large":   {Flops: 1e16, Order: 1000, QRRows: 3_000_000},
	} {
		selection, err := auto.Select(auto.Options{}, job)
		if err != nil || !strings.HasPrefix(selection.Reason, "backend: cpu (cuda:0: "+want) {
			t.Fatalf("got %+v and %v, want the CPU", selection, err)
		}
		selection.Close()
		if _, err := auto.Select(auto.Options{Name: "cuda"}, job); !errors.Is(err, toolkit.ErrTooLarge) {
			t.Errorf("got %v, want: %s", err, want)
		}
	}
	openChecked(t, cuda.Options{Job: backend.Cost{Order: 40000, EighOrder: 30000}})
}

func TestOnlyASizeIsCalledTooLarge(t *testing.T) {
	needDouble(t)
	t.Setenv("CUDA_DOUBLE_MAX_ORDER", "0") // every order is an invalid value
	_, err := backend.Need(open(t, cuda.Options{}), backend.EighCost(100))
	if err == nil || err.Error() != "cuda:0: cusolverDnXsyevd_bufferSize failed with CUSOLVER_STATUS_INVALID_VALUE" {
		t.Errorf("got %v", err)
	}
}

func TestAWorkspaceSizeThatWrappedIsRejected(t *testing.T) {
	needDouble(t)
	b := open(t, cuda.Options{})
	for n, wraps := range map[int]bool{46340: false, 46341: true, 47000: true, 70000: true} {
		err := backend.Run(t.Context(), b, 0, func(s *backend.Scope) error { return cuda.QuerySVD(s, n) })
		if errors.Is(err, toolkit.ErrTooLarge) != wraps || err != nil && !wraps {
			t.Errorf("order %d: got %v", n, err)
		}
	}
	if _, err := backend.Need(b, backend.EighCost(47000)); err != nil {
		t.Errorf("the SVD's limit refused a job that may never need it: %v", err)
	}
}
