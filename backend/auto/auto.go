// Package auto picks a backend at run time.
package auto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cpu"
	"github.com/ridgeless/ridgeless/cuda"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/relay"
)

// Options say what the user asked for. The zero value leaves every choice open.
type Options struct {
	Name    string // "auto", "cpu", "cuda" for every visible GPU, or "cuda:N"
	Threads int
	Memory  int64 // bytes, on each device
	// Unchecked takes GPUs without checking their answers, for a program that makes its own checks.
	Unchecked bool
	// KeepOpen and PythonPath are those of [cuda.Options].
	KeepOpen   bool
	PythonPath string
}

// A Selection is one backend for each device chosen, the fastest first.
type Selection struct {
	Backends []backend.Backend
	Reason   string // one line: what was taken, and why if a GPU was in question
}

// Select opens the backends that suit a job. It takes no GPU that fails to start or gives
// a wrong answer, and one that was asked for is never replaced by the CPU. A job that
// fits no device is refused with a [*backend.OutOfMemoryError].
func Select(options Options, job backend.Cost) (*Selection, error) {
	switch options.Name {
	case "", "auto":
		return choose(options, job)
	case "cpu":
		return onHost(openCPU(options), job, "")
	}
	cards, err := namedCards(options.Name)
	if err != nil {
		return nil, err
	}
	backends, failures := openGPUs(options, fastestFirst(cards, job), job)
	for _, failure := range failures {
		if !lacksMemory(failure) {
			return nil, cmp.Or(unusable(options.Name, failure), closeAll(backends))
		}
	}
	if len(backends) == 0 {
		return nil, failures[0]
	}
	return selectionOf(backends, "as asked", failures), nil
}

// Close closes every backend.
func (s *Selection) Close() error { return closeAll(s.Backends) }

func closeAll(backends []backend.Backend) (err error) {
	for _, b := range backends {
		err = errors.Join(err, b.Close())
	}
	return err
}

func unusable(name string, cause error) error {
	return fmt.Errorf("cannot use the backend %s: %w", name, cause)
}

func namedCards(name string) ([]cuda.Card, error) {
	digits, single := strings.CutPrefix(name, "cuda:")
	index, err := strconv.ParseUint(digits, 10, 31)
	if name != "cuda" && (!single || err != nil) {
		return nil, badinput.Errorf("unknown backend %q: choose auto, cpu, cuda or cuda:N", name)
	}
	cards, err := cuda.Cards()
	switch {
	case err != nil:
		return nil, unusable(name, err)
	case !single:
		return cards, nil
	case int(index) >= len(cards):
		return nil, unusable(name, badinput.Errorf("the last visible GPU is %s", cards[len(cards)-1].ID()))
	}
	return cards[index : index+1], nil
}

// choose takes GPUs if the job gains more from one than it costs to start.
func choose(options Options, job backend.Cost) (*Selection, error) {
	host := openCPU(options)
	onCPU := func(why string) (*Selection, error) { return onHost(host, job, why) }
	fitsHost := job.Memory <= host.Device().Memory
	if fitsHost && typicalRates(host.Device().Threads).Seconds(job) < startSeconds {
		return onCPU("") // the job is too small to gain from a GPU
	}
	cards, err := cuda.Cards()
	if cuda.Absent(err) {
		return onCPU("")
	}
	if err != nil {
		return onCPU(err.Error())
	}
	cards = slices.DeleteFunc(fastestFirst(cards, job), func(c cuda.Card) bool {
		return job.Memory+job.WidePanels > min(c.Memory, cmp.Or(options.Memory, c.Memory))
	})
	if len(cards) == 0 {
		return onCPU("the job does not fit in a GPU's memory")
	}

	why := "the job does not fit in the host's memory"
	if fitsHost {
		rates, err := Measure(context.Background(), host)
		if err != nil {
			rates = typicalRates(host.Device().Threads)
		}
		here, there := rates.Seconds(job), startSeconds+cardRates(cards[0]).Seconds(job)
		why = fmt.Sprintf("about %s on the CPU, and %s on a GPU with its start", roughly(here), roughly(there))
		if here <= there {
			return onCPU(why)
		}
	}
	backends, failures := openGPUs(options, worthOpening(cards, job), job)
	if len(backends) > 0 {
		return selectionOf(backends, why, failures), host.Close()
	}
	selection, err := onCPU(failures[0].Error())
	if err != nil && !lacksMemory(failures[0]) {
		err = fmt.Errorf("%w; and no GPU can be used: %v", err, failures[0])
	}
	return selection, err
}

func openCPU(options Options) backend.Backend {
	return cpu.New(cpu.Options{Threads: options.Threads, Memory: options.Memory})
}

// onHost selects the CPU, if it can hold the job.
func onHost(host backend.Backend, job backend.Cost, why string) (*Selection, error) {
	if device := host.Device(); job.Memory > device.Memory {
		_ = host.Close() // nothing has run on it
		return nil, &backend.OutOfMemoryError{Device: device.ID, Need: job.Memory, Available: device.Memory}
	}
	return selectionOf([]backend.Backend{host}, why, nil), nil
}

// openGPUs opens cards for a job, side by side. It returns those that can do it, and
// why the others cannot.
func openGPUs(options Options, cards []cuda.Card, job backend.Cost) ([]backend.Backend, []error) {
	backends, failures := make([]backend.Backend, len(cards)), make([]error, len(cards))
	var group sync.WaitGroup
	var panics relay.Panic
	for i, card := range cards {
		group.Go(func() {
			defer panics.Catch()
			backends[i], failures[i] = cuda.New(cuda.Options{
				Index: card.Index, Threads: options.Threads, Memory: options.Memory, Job: job, Unchecked: options.Unchecked,
				KeepOpen: options.KeepOpen, PythonPath: options.PythonPath,
			})
		})
	}
	group.Wait()
	panics.Raise()
	return slices.DeleteFunc(backends, func(b backend.Backend) bool { return b == nil }),
		slices.DeleteFunc(failures, func(err error) bool { return err == nil })
}

func lacksMemory(err error) bool {
	_, lacks := errors.AsType[*backend.OutOfMemoryError](err)
	return lacks
}

// selectionOf says what was taken and why, and what was left out.
func selectionOf(backends []backend.Backend, why string, leftOut []error) *Selection {
	var taken []string
	for _, b := range backends {
		device := b.Device()
		taken = append(taken, label(device))
		if device.Caveat != "" {
			why += "; " + device.ID + ": " + device.Caveat
		}
	}
	for _, failure := range leftOut {
		why += "; left out: " + failure.Error()
	}
	reason := "backend: " + strings.Join(taken, ", ")
	if why != "" {
		reason += " (" + why + ")"
	}
	return &Selection{Backends: backends, Reason: reason}
}

func label(device backend.Device) string {
	if device.GPU {
		return device.ID + " " + device.Name
	}
	return device.ID
}
