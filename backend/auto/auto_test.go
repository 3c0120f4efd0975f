package auto

import (
	"context"
	"errors"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cuda"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

var (
	tiny = backend.Cost{Flops: 1e6}
	huge = backend.Cost{Flops: 1e16}
)

// wantReason requires a selection with the given reason, and a backend for each device that it names.
func wantReason(t *testing.T, options Options, job backend.Cost, pattern string) {
	t.Helper()
	selection, err := Select(options, job)
	if err != nil {
		t.Fatal(err)
	}
	if !regexp.MustCompile(pattern).MatchString(selection.Reason) {
		t.Errorf("got %q, want %q", selection.Reason, pattern)
	}
	taken, _, _ := strings.Cut(selection.Reason, " (")
	if len(selection.Backends) != strings.Count(taken, ",")+1 || !strings.Contains(taken, selection.Backends[0].Device().ID) {
		t.Errorf("%d backends for %q", len(selection.Backends), selection.Reason)
	}
	if err := selection.Close(); err != nil {
		t.Error(err)
	}
}

func TestSmallJobsStayOnTheCPU(t *testing.T) {
	wantReason(t, Options{}, tiny, `^backend: cpu$`)
	wantReason(t, Options{Name: "cpu"}, huge, `^backend: cpu$`)
}

func TestUnknownNames(t *testing.T) {
	for _, name := range []string{"gpu", "CUDA", "cuda:", "cuda:-1", "cuda:x", "cuda0", "0"} {
		if _, err := Select(Options{Name: name}, tiny); !errors.Is(err, badinput.Err) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAJobThatFitsNowhereIsRefused(t *testing.T) {
	for _, name := range []string{"auto", "cpu"} {
		_, err := Select(Options{Name: name, Memory: 1 << 20}, backend.Cost{Memory: 3 << 20})
		if want := "not enough memory on cpu: 3.0 MiB needed, 1.0 MiB available"; err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}

func TestWithoutAGPU(t *testing.T) {
	_, missing := cuda.Cards()
	if missing == nil {
		t.Skip("there is a GPU")
	}
	wantReason(t, Options{}, huge, `^backend: cpu$`)
	if _, err := Select(Options{Name: "cuda"}, huge); !errors.Is(err, missing) {
		t.Errorf("got %v, want %v", err, missing)
	}
}

func TestAConsumerCardCountsItsFloat32Rate(t *testing.T) {
	t4, host := cardRates(cuda.Card{Flops: 0.254e12, Flops32: 8.1e12, Bandwidth: 320e9}), typicalRates(32)
	if job := (backend.Cost{Flops: 1e15}); t4.Seconds(job) < host.Seconds(job) {
		t.Error("a T4 beats 32 cores in float64")
	}
	if job := (backend.Cost{Mixed: 1e15}); 3*t4.Seconds(job) > host.Seconds(job) {
		t.Error("a T4 is not far ahead of 32 cores in float32")
	}
}

func TestOnTheDouble(t *testing.T) {
	if cards, _ := cuda.Cards(); os.Getenv("RIDGELESS_BACKEND") != "cuda" || len(cards) > 0 && cards[0].Name != "CUDA test double" {
		t.Skip("run make test-cuda")
	}
	t.Setenv("CUDA_DOUBLE_DEVICES", "2")
	const both = `^backend: cuda:0 CUDA test double, cuda:1 CUDA test double \(`

	// Many small steps suit the CPU, and finding that out must not load cuBLAS.
	wantReason(t, Options{}, backend.Cost{Steps: 1e8}, `^backend: cpu \(about .* on the CPU, and 17 min on a GPU`)
	if maps, err := os.ReadFile("/proc/self/maps"); err != nil || strings.Contains(string(maps), "empty.so") {
		t.Errorf("the double's cuBLAS is loaded: %v", err)
	}

	wantReason(t, Options{Threads: 1}, backend.EighCost(20).Times(1e7), `^backend: cpu \(about .* on the CPU, and 5 h on a GPU`)
	wantReason(t, Options{}, huge, both+`about .* on the CPU, and 4 min on a GPU`)
	wantReason(t, Options{Threads: 1}, backend.Cost{Flops: 1e13}, `^backend: cuda:0 CUDA test double \(`)
	wantReason(t, Options{Name: "cuda"}, tiny, both+`as asked\)$`)
	wantReason(t, Options{Name: "cuda:1"}, tiny, `^backend: cuda:1 CUDA test double \(as asked\)$`)

	t.Setenv("CUDA_DOUBLE_MEMORY", "10485760")
	wantReason(t, Options{}, huge.Plus(backend.Cost{Memory: 11 << 20}), `^backend: cpu \(the job does not fit in a GPU`)
	crowded := huge.Plus(backend.Cost{Memory: 9 << 20})
	wantReason(t, Options{}, crowded, `^backend: cpu \(not enough memory on cuda`)
	if _, err := Select(Options{Name: "cuda:0"}, crowded); err == nil || err.Error() != "not enough memory on cuda:0: 9.0 MiB needed, 8.0 MiB available" {
		t.Errorf("got %v", err)
	}

	t.Setenv("CUDA_DOUBLE_FAULT", "cusolverDnCreate")
	wantReason(t, Options{}, huge, `^backend: cpu \(cuda:0: cusolverDnCreate failed`)
	if _, err := Select(Options{Name: "cuda"}, huge); err == nil {
		t.Error("a broken GPU was selected")
	}
}

func TestSlowCardsAreLeftOut(t *testing.T) {
	display := cuda.Card{Index: 0, Flops: 0.5e12, Bandwidth: 400e9}
	v100 := cuda.Card{Index: 1, Flops: 7.8e12, Bandwidth: 900e9}
	a100 := cuda.Card{Index: 2, Flops: 19.5e12, Bandwidth: 2000e9}
	got := worthOpening(fastestFirst([]cuda.Card{display, v100, a100}, huge), huge)
	if want := []cuda.Card{a100, v100}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAGPUsEigensolverHasItsOwnRate(t *testing.T) {
	h100 := cuda.Card{Flops: 67e12, Bandwidth: 3.35e12}
	const published = 0.48 // seconds at order 5000
	if got := cardRates(h100).Seconds(backend.EighCost(5000)); got < published/1.5 || got > published*1.5 {
		t.Errorf("%.3f s, want about %v", got, published)
	}
}

func TestMeasure(t *testing.T) {
	b := openCPU(Options{Memory: 1 << 20})
	defer b.Close()
	rates, err := Measure(t.Context(), b)
	if seconds := rates.Seconds(backend.Cost{Flops: 1, Cubes: 1, Draws: 1, Transfer: 1, Steps: 1}); err != nil || !(seconds > 0) || math.IsInf(seconds, 0) {
		t.Errorf("got %+v and %v", rates, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Measure(ctx, b); err != context.Canceled {
		t.Errorf("got %v after a cancellation", err)
	}
}
