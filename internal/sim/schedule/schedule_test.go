package schedule

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestMain(m *testing.M) { check.Main(m) }

// A fake is a device on which a task takes a second of the test's own clock.
type fake struct {
	backend.Backend
	info backend.Device

	mutex         sync.Mutex
	running, most int
}

type fakeStream struct {
	backend.Stream
	device *fake
	ctx    context.Context
}

func (f *fake) Device() backend.Device { return f.info }

func (f *fake) Start(ctx context.Context, _ int) backend.Stream {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.running++
	f.most = max(f.most, f.running)
	return &fakeStream{device: f, ctx: ctx}
}

func (s *fakeStream) Close() error {
	time.Sleep(time.Second)
	s.device.mutex.Lock()
	defer s.device.mutex.Unlock()
	s.device.running--
	return s.ctx.Err()
}

func newCPU() *fake { return &fake{info: backend.Device{ID: "cpu", Threads: 8, Memory: 1000}} }
func newGPU(id string) *fake {
	return &fake{info: backend.Device{ID: id, GPU: true, Threads: 8, Memory: 1000}}
}

type work = func(*backend.Scope, int) (int, error)

func succeed(_ *backend.Scope, task int) (int, error) { return task, nil }

func run(t *testing.T, count int, cost backend.Cost, w work, devices ...backend.Backend) (ended []Done[int], err error) {
	synctest.Test(t, func(t *testing.T) {
		err = Run(t.Context(), devices, slices.Repeat([]backend.Cost{cost}, count), w, func(done Done[int]) error {
			ended = append(ended, done)
			return nil
		})
	})
	slices.SortFunc(ended, func(a, b Done[int]) int { return a.Task - b.Task })
	return ended, err
}

func TestWorkAndMemoryDecideHowManyRunAtOnce(t *testing.T) {
	for _, c := range []struct {
		name              string
		count             int
		cost              backend.Cost
		together, threads int
	}{
		{"small", 32, backend.Cost{Flops: 1e6}, 8, 1},
		{"middling", 32, backend.Cost{Flops: 1.5 * grain}, 4, 2},
		{"large", 32, backend.Cost{Flops: 1e13}, 1, 8},
		{"large, but half of it is serial", 32, backend.Cost{Flops: 1e13, Serial: 0.49e13}, 4, 2},
		{"serial, but two may fill the memory", 32, backend.Cost{Flops: 1e13, Serial: 1e13, Memory: 100, Margin: 200}, 2, 4},
		{"small, but two fill the memory", 32, backend.Cost{Memory: 300}, 2, 4},
		{"small, but one fills the memory", 32, backend.Cost{Memory: 1000}, 1, 8},
		{"small and few", 2, backend.Cost{}, 2, 4},
	} {
		cpu := newCPU()
		ended, err := run(t, c.count, c.cost, succeed, cpu)
		if err != nil || len(ended) != c.count || cpu.most != c.together || ended[0].Threads != c.threads {
			t.Errorf("%s: %d ended, %d at once, the first on %d threads; %v", c.name, len(ended), cpu.most, ended[0].Threads, err)
		}
	}
}

func TestEveryGPUHasSeveralSmallTasksInFlight(t *testing.T) {
	a, b := newGPU("cuda:0"), newGPU("cuda:1")
	if _, err := run(t, 50, backend.Cost{}, succeed, a, b); err != nil || a.most != gpuLanes || b.most != gpuLanes {
		t.Errorf("%d and %d in flight; %v", a.most, b.most, err)
	}
	ended, _ := run(t, 2, backend.Cost{}, succeed, a, b)
	if ended[0].Device.ID == ended[1].Device.ID {
		t.Error("two tasks left a GPU idle")
	}
}

func TestAFailureOrAPanicStopsNoOtherTask(t *testing.T) {
	failure := errors.New("no luck")
	ended, err := run(t, 20, backend.Cost{}, func(_ *backend.Scope, task int) (int, error) {
		switch task {
		case 3:
			return 0, failure
		case 5:
			panic("a wrong shape")
		}
		return task, nil
	}, newCPU())
	if err != nil || len(ended) != 20 || ended[3].Err != failure || !strings.Contains(ended[5].Err.Error(), "a wrong shape") || ended[19].Value != 19 {
		t.Errorf("got %v, %v", ended, err)
	}
}

func TestABrokenDeviceLeavesItsTasksToTheOthers(t *testing.T) {
	bad, good := newGPU("cuda:0"), newGPU("cuda:1")
	fault := &backend.DeviceError{Device: "cuda:0", Err: errors.New("fell off the bus")}
	w := func(s *backend.Scope, task int) (int, error) {
		if s.Stream.(*fakeStream).device == bad {
			return 0, fault
		}
		return task, nil
	}
	ended, err := run(t, 30, backend.Cost{}, w, bad, good)
	if err != error(fault) || len(ended) != 30 || slices.ContainsFunc(ended, func(d Done[int]) bool { return d.Err != nil }) {
		t.Errorf("got %v, %v", ended, err)
	}
	if ended, err := run(t, 30, backend.Cost{}, w, bad); err != error(fault) || ended != nil {
		t.Errorf("with no other device: %v, %v", ended, err)
	}
}

func TestATaskThatRunsOutOfMemoryIsTriedAlone(t *testing.T) {
	cpu := newCPU()
	ended, err := run(t, 10, backend.Cost{}, func(_ *backend.Scope, task int) (int, error) {
		time.Sleep(time.Millisecond)
		cpu.mutex.Lock()
		defer cpu.mutex.Unlock()
		if task == 0 || task == 1 && cpu.running > 1 {
			return 0, &backend.OutOfMemoryError{}
		}
		return task, nil
	}, cpu)
	if err != nil || len(ended) != 10 || ended[0].Err == nil || ended[1].Err != nil {
		t.Errorf("got %v, %v", ended, err)
	}
}

func TestStoppingReportsNoTaskThatWasCutShort(t *testing.T) {
	full := errors.New("the disk is full")
	for _, want := range []error{full, context.Canceled} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			slow := func(_ *backend.Scope, task int) (int, error) {
				time.Sleep(time.Duration(task) * time.Second)
				return task, nil
			}
			reported := 0
			err := Run(ctx, []backend.Backend{newCPU()}, make([]backend.Cost, 20), slow, func(Done[int]) error {
				if reported++; want == full {
					return full
				}
				cancel()
				return nil
			})
			if err != want || reported != 1 {
				t.Errorf("%d reported, and %v in place of %v", reported, err, want)
			}
		})
	}
}

func TestShardsDifferByAtMostOneTask(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var costs []backend.Cost
		largest := 0.0
		for _, flops := range rapid.SliceOfN(rapid.Float64Range(0, 1e12), 1, 60).Draw(t, "flops") {
			costs = append(costs, backend.Cost{Flops: flops})
			largest = max(largest, Work(backend.Cost{Flops: flops}))
		}
		loads := make([]float64, rapid.IntRange(1, 9).Draw(t, "shards"))
		dealer := NewDealer(len(loads))
		for _, task := range largestFirst(costs) {
			loads[dealer.Deal(costs[task])] += Work(costs[task])
		}
		if slices.Max(loads)-slices.Min(loads) > largest {
			t.Fatalf("the loads are %v", loads)
		}
	})
}
