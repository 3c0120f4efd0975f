package cpu_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/backendtest"
	"github.com/ridgeless/ridgeless/cpu"
	"github.com/ridgeless/ridgeless/cpu/internal/simd"
)

func TestConformance(t *testing.T) {
	b := cpu.New(cpu.Options{Threads: 3, Memory: 256 << 20})
	defer b.Close()
	checks := backendtest.Full()
	if testing.Short() {
		checks = backendtest.Quick()
	}
	for _, check := range checks {
		t.Run(check.Name, func(t *testing.T) {
			if err := check.Run(t.Context(), b); err != nil {
				t.Error(err)
			}
		})
	}
}

// A process keeps one set of kernels, so each other set needs a process.
func TestOtherKernelsConform(t *testing.T) {
	if testing.Short() || os.Getenv(simd.Variable) != "" {
		t.Skip("tests only the kernels in use")
	}
	for _, k := range simd.Supported()[1:] {
		t.Run(k.Name, func(t *testing.T) {
			child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=TestConformance")
			child.Env = append(os.Environ(), simd.Variable+"="+k.Name)
			if output, err := child.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

func TestFarIndices(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux is sure to map memory without taking it")
	}
	b := cpu.New(cpu.Options{Memory: backendtest.FarMemory, Threads: 1}) // several would touch every page of it
	defer b.Close()
	if err := backendtest.Far.Run(t.Context(), b); err != nil {
		t.Error(err)
	}
}

func TestSteadyStateTakesNoMatrixMemory(t *testing.T) {
	b := cpu.New(cpu.Options{Threads: 1})
	defer b.Close()
	trial := func(s *backend.Scope) error {
		x := s.New(60, 120) // small enough to live on Go's heap, where it is counted
		s.Draw(backend.Gaussian, 1, 0, 0, x)
		gram := s.Gram(x)
		err := s.Cholesky(gram)
		s.CholeskySolve(gram, x)
		s.CholeskyInverse(gram)
		return err
	}
	const trials = 20
	var before, after runtime.MemStats
	for i := range 1 + trials {
		if i == 1 {
			runtime.ReadMemStats(&before)
		}
		if err := backend.Run(t.Context(), b, 1, trial); err != nil {
			t.Fatal(err)
		}
	}
	runtime.ReadMemStats(&after)
	if bytes := (after.TotalAlloc - before.TotalAlloc) / trials; bytes > 8*60*60/2 {
		t.Errorf("a trial allocates %d bytes, which is over half of its smallest matrix", bytes)
	}
}

func TestACancelledFactorisationReportsTheCancellation(t *testing.T) {
	b := cpu.New(cpu.Options{})
	defer b.Close()
	ctx, cancel := context.WithCancel(t.Context())
	err := backend.Run(ctx, b, 0, func(s *backend.Scope) error {
		a := s.Identity(1500)
		go cancel()
		for {
			if err := s.Cholesky(a); err != nil {
				if !errors.Is(err, context.Canceled) {
					t.Errorf("Cholesky returned %v", err)
				}
				return nil
			}
		}
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the stream returned %v", err)
	}
}
