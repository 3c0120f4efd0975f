package cuda_test

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/cuda"
	"github.com/ridgeless/ridgeless/cuda/internal/kernels"
	"github.com/ridgeless/ridgeless/cuda/internal/toolkit"
)

var writesNoNumbers = regexp.MustCompile(`Create|Destroy|SetStream|SetMathMode|GetProperty|_bufferSize`)

// routines lists every kernel and every routine of the libraries. One that is added
// to the backend is here at once, and fails these tests until a check reaches it.
func routines() []string {
	names := slices.DeleteFunc(toolkit.Functions(), writesNoNumbers.MatchString)
	for _, kernel := range kernels.All {
		names = append(names, string(kernel))
	}
	return names
}

var copies = []string{"cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2"}

func wantWrongAnswer(t *testing.T, options cuda.Options) {
	t.Helper()
	b, err := cuda.New(options)
	if err == nil {
		b.Close()
	}
	if _, broken := errors.AsType[*backend.DeviceError](err); !broken || !errors.Is(err, cuda.ErrWrongAnswer) {
		t.Errorf("got %v, want a wrong answer", err)
	}
}

// onlyForFloat32 are the routines that a card can do without.
var onlyForFloat32 = regexp.MustCompile(`^cublasS|narrowPairs|addWidened`)

// wantCaught requires that a wrong routine is never used: the card is refused, or stays in float64.
func wantCaught(t *testing.T, routine string, options cuda.Options) {
	t.Helper()
	if !onlyForFloat32.MatchString(routine) {
		wantWrongAnswer(t, options)
		return
	}
	selection, err := auto.Select(auto.Options{Name: "cuda"}, options.Job)
	if err != nil {
		t.Fatal(err)
	}
	defer selection.Close()
	if !strings.Contains(selection.Reason, "cuda:0: its float32 failed the check, so it stays in float64") {
		t.Errorf("the selection says %q", selection.Reason)
	}
	wantAsOnCPU(t, selection.Backends[0], 0, func(s *backend.Scope) []float64 {
		x, gram := s.Signs(drawn(s, 1, 300, 600)), s.Zeros(300, 300)
		s.AddGramsMixed(x, x, s.Full(x.Cols, 1, 1), []backend.Matrix{gram})
		s.AddGramsMixed(x, s.Clone(x), s.Full(x.Cols, 1, 1), []backend.Matrix{gram})
		s.Mirror(gram)
		return s.Values(gram)
	})
}

func TestEveryWrongRoutineIsCaught(t *testing.T) {
	needDouble(t)
	asConsumerCard(t)
	for _, name := range slices.Concat(routines(), copies) {
		t.Run(name, func(t *testing.T) {
			t.Setenv("CUDA_DOUBLE_WRONG", name)
			wantCaught(t, name, cuda.Options{})
		})
	}
}

func TestARoutineThatIsWrongOnlyAtTheSizeOfTheJobIsCaught(t *testing.T) {
	needDouble(t)
	asConsumerCard(t)
	const n = 300
	job := backend.Cost{Order: n, EighOrder: n, Draws: 2 * n * n, Memory: 16 << 20} // a panel in float32 is as large as a square
	t.Setenv("CUDA_DOUBLE_WRONG_FROM", "80000")                                     // just above what the small checks allocate
	for _, name := range routines() {
		t.Run(name, func(t *testing.T) {
			t.Setenv("CUDA_DOUBLE_WRONG", name)
			openChecked(t, cuda.Options{})
			wantCaught(t, name, cuda.Options{Job: job})
		})
	}
}

func openChecked(t *testing.T, options cuda.Options) {
	t.Helper()
	b, err := cuda.New(options)
	if err == nil {
		err = b.Close()
	}
	if err != nil {
		t.Error(err)
	}
}

func TestARightCardPassesAtAnySize(t *testing.T) {
	orders := []int{0, 1, 2, 65, 300}
	if !isDouble(needCard(t)) {
		orders = append(orders, 2000, largestOrder(t))
	}
	for _, n := range orders {
		openChecked(t, cuda.Options{Job: jobOfOrder(n)})
	}
}

func jobOfOrder(n int) backend.Cost {
	return backend.Cost{Order: n, EighOrder: n, QRRows: 2 * n, Draws: 1e9, Memory: backend.Bytes(float64(16*n*n + 8*n + 100))}
}

// largestOrder returns one at which jobOfOrder, with its workspaces, takes about two thirds of what the card offers.
func largestOrder(t *testing.T) int {
	const squaresHeld, mostForEigh = 32, 20000
	b := open(t, cuda.Options{})
	defer b.Close()
	return min(int(math.Sqrt(float64(b.Device().Memory)/8/squaresHeld)), mostForEigh)
}

// The double is too slow for the checks at such orders, so it is only asked whether it has room.
func TestTheLargestOrderFitsAnyCard(t *testing.T) {
	needDouble(t)
	for _, gibibytes := range []int{2, 8, 24, 79, 141} {
		t.Setenv("CUDA_DOUBLE_MEMORY", strconv.Itoa(gibibytes<<30))
		open(t, cuda.Options{Job: jobOfOrder(largestOrder(t))}).Close()
	}
}

func TestAutoLeavesOutAWrongCard(t *testing.T) {
	needDouble(t)
	t.Setenv("CUDA_DOUBLE_WRONG", "cublasDgemm_v2_64")
	t.Setenv("CUDA_DOUBLE_DEVICES", "2")
	huge := backend.Cost{Flops: 1e16}
	for wrong, want := range map[string]string{
		"":  `^backend: cpu \(cuda:0: a wrong answer in the check of Gemm: Gemm .* want `,
		"0": `^backend: cuda:1 CUDA test double \(.*; left out: cuda:0: a wrong answer`,
		"1": `^backend: cuda:0 CUDA test double \(.*; left out: cuda:1: a wrong answer`,
	} {
		t.Setenv("CUDA_DOUBLE_WRONG_DEVICE", wrong)
		selection, err := auto.Select(auto.Options{}, huge)
		if err != nil {
			t.Fatal(err)
		}
		if len(selection.Backends) != 1 || !regexp.MustCompile(want).MatchString(selection.Reason) {
			t.Errorf("got %q, want %q", selection.Reason, want)
		}
		selection.Close()
		if _, err := auto.Select(auto.Options{Name: "cuda"}, huge); !errors.Is(err, cuda.ErrWrongAnswer) {
			t.Errorf("every GPU was asked for, and the error is %v", err)
		}
	}

	t.Setenv("CUDA_DOUBLE_WRONG_DEVICE", "")
	t.Setenv("CUDA_DOUBLE_MEMORY", "1000000000000000")
	_, err := auto.Select(auto.Options{}, huge.Plus(backend.Cost{Memory: 1e14}))
	if err == nil || !regexp.MustCompile(`^not enough memory on cpu.*no GPU can be used: cuda:0: a wrong answer`).MatchString(err.Error()) {
		t.Errorf("for a job too large for the CPU: %v", err)
	}
}

func TestNoCommandPrintsAWrongNumber(t *testing.T) {
	command := needCommand(t)
	needDouble(t)
	asConsumerCard(t)
	data := t.TempDir()
	runIn(t, data, "simulate", "autoregressive", "--set", "n=20", "--set", "d=50", "--out", ".", "--backend", "cpu")
	for _, name := range slices.DeleteFunc(routines(), onlyForFloat32.MatchString) {
		for _, args := range [][]string{
			{"sweep", "double-descent", "--set", "n=20", "--out", "out"},
			{"fit", filepath.Join(data, "X.npy"), "--y", filepath.Join(data, "y.npy"), "--weights", "out"},
		} {
			t.Run(name+" "+args[0], func(t *testing.T) {
				t.Parallel()
				var stderr strings.Builder
				run := exec.Command(command, append(args, "--backend", "cuda")...)
				run.Dir, run.Stderr, run.Env = t.TempDir(), &stderr, append(os.Environ(), "CUDA_DOUBLE_WRONG="+name)
				stdout, _ := run.Output()
				written, _ := os.ReadDir(run.Dir)
				if run.ProcessState.ExitCode() != 1 || len(stdout)+len(written) > 0 || !strings.Contains(stderr.String(), "cuda:0: a wrong answer") {
					t.Errorf("%v, printed %q and %q, and wrote %v", run.ProcessState, stdout, &stderr, written)
				}
			})
		}
	}
}
