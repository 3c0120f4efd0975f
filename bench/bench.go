// Package bench times the same work on several backends, and checks that they
// give the same answers.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/internal/output/progress"
	"github.com/ridgeless/ridgeless/internal/util/profile"
)

// Work is one operation at one size. [Suite] and [Cells] make it.
type Work struct {
	Op    string
	N, D  int
	Label string // tells the cells of a sweep apart

	cost      backend.Cost // of one call of run, with the memory of prepare
	flops     float64      // that count towards its rate
	bytes     float64      // likewise, where memory sets the pace
	repeats   int          // of the operation in one run, if several
	tolerance float64      // between backends, if it is not rounding
	yardstick *Work        // the device's own limit for this work
	// prepare makes the inputs, the same on every backend.
	prepare func(s *backend.Scope) (runner, error)
	// sideBySide takes the place of prepare, for work on many streams. It returns the answer.
	sideBySide func(ctx context.Context, b backend.Backend) ([]float64, error)
	// trial returns the risks of one repeat, if the work is a cell.
	trial func(s *backend.Scope, repeat int) ([]float64, error)
}

// A runner does the work once. What it does before it calls start is not timed.
// It returns a function for a few numbers that depend on all of its result.
type runner func(s *backend.Scope, start func()) (answer func() []float64, err error)

func (w Work) String() string {
	return cmp.Or(w.Label, fmt.Sprintf("%s %d × %d", w.Op, w.N, w.D))
}

// Options are the settings of [Run].
type Options struct {
	Runs     int       // timed runs of each work; 0 means 3 or more, to fill a quarter of a second
	NoCheck  bool      // do not compare answers with the CPU's
	Profile  bool      // run each work once more on a GPU, for its time by operation
	Overhead int64     // bytes of the host's memory that work must leave free
	Progress io.Writer // nil for silence
}

// Run times each work on each of the backends. The answers of a GPU are checked
// against those of host, which is timed only if it is among them. Work that fits
// no backend is refused before any starts.
func Run(ctx context.Context, host backend.Backend, backends []backend.Backend, works []Work, options Options) (*Report, error) {
	roomiest := slices.MaxFunc(backends, func(a, b backend.Backend) int { return cmp.Compare(a.Device().Memory, b.Device().Memory) }).Device()
	session := &session{ctx: ctx, Options: options, host: host, report: newReport(host, backends), limits: map[limit]float64{}}
	total := 0.0
	for _, w := range works {
		if need := options.need(w, roomiest); need > roomiest.Memory {
			return nil, fmt.Errorf("%v: %w", w, &backend.OutOfMemoryError{Device: roomiest.ID, Need: need, Available: roomiest.Memory})
		}
		total += w.effort()
	}
	session.bar = progress.Start(options.Progress, "bench", total)
	defer session.bar.Close()
	for _, b := range backends {
		if err := session.calibrate(b); err != nil {
			return nil, err
		}
	}
	for _, w := range works {
		session.bar.Add(0, w.String())
		if err := session.compare(w); err != nil {
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("%v: %w", w, err))
		}
		session.bar.Add(w.effort(), "")
	}
	return session.report, nil
}

func (o Options) need(w Work, d backend.Device) int64 {
	if d.GPU {
		return w.cost.Memory + w.cost.WidePanels
	}
	return w.cost.Memory + o.Overhead
}

func (o Options) fits(w Work, b backend.Backend) bool {
	return o.need(w, b.Device()) <= b.Device().Memory
}

// effort is a rough time in seconds, for the progress bar.
func (w Work) effort() float64 { return max(4*w.cost.HostFlops()/1e11, fillTime.Seconds()) }

type session struct {
	Options
	ctx     context.Context
	host    backend.Backend
	devices []device
	limits  map[limit]float64 // rates of yardsticks
	report  *Report
	bar     *progress.Bar
}

type device struct {
	backend.Backend
	rates    auto.Rates
	gemmRate float64 // flops a second
}

type limit struct{ device, work string }

// calibrate measures the rates that auto goes by, and Gemm at a size that keeps the device busy.
func (s *session) calibrate(b backend.Backend) error {
	rates, err := auto.Measure(s.ctx, b)
	if err != nil {
		return err
	}
	const seconds = 0.03
	n := 128
	for 2*math.Pow(float64(n), 3) < seconds*rates.Flops && s.fits(gemm(3*n, 3*n), b) {
		n *= 2
	}
	rate, err := s.rate(b, gemm(n, n))
	s.devices = append(s.devices, device{b, rates, rate})
	s.report.Machine.Backends = append(s.report.Machine.Backends, Backend{b.Device().ID, b.Device().Name, b.Device().Details, rate / 1e9})
	return err
}

// rate returns the bytes, or else the flops, that b gets through in a second of w.
func (s *session) rate(b backend.Backend, w Work) (float64, error) {
	key := limit{b.Device().ID, w.String()}
	if s.limits[key] == 0 {
		m, err := measure(s.ctx, b, w, 0)
		if err != nil {
			return 0, err
		}
		s.limits[key] = w.amount() / m.median()
	}
	return s.limits[key], nil
}

func (w Work) amount() float64 { return cmp.Or(w.bytes, w.flops) }

// compare adds a result for each device that can hold w.
func (s *session) compare(w Work) error {
	var onHost measurement
	for _, d := range s.devices {
		if !s.fits(w, d) {
			s.bar.Printf("%v does not fit in the memory of %s", w, d.Device().ID)
			continue
		}
		m, err := measure(s.ctx, d, w, s.Runs)
		if err != nil {
			return err
		}
		result, err := s.describe(w, d, m)
		if err != nil {
			return err
		}
		if d.Backend == s.host {
			onHost = m
		} else if err := s.check(w, m, &onHost, &result); err != nil {
			return err
		}
		if s.Profile && d.Device().GPU {
			if err := s.profile(w, d, &result); err != nil {
				return err
			}
		}
		s.report.Results = append(s.report.Results, result)
	}
	return nil
}

func (s *session) describe(w Work, d device, m measurement) (Result, error) {
	seconds := m.median()
	result := Result{
		Backend: d.Device().ID, Op: w.Op, N: w.N, D: w.D, Label: w.Label,
		Seconds: seconds, Spread: m.spread(), Runs: len(m.seconds), Traffic: m.traffic,
		Predicted: d.rates.Seconds(w.cost) / float64(max(w.repeats, 1)),
		GFLOPS:    w.flops / seconds / 1e9, GemmShare: w.flops / seconds / d.gemmRate, GBPS: w.bytes / seconds / 1e9,
	}
	if w.yardstick == nil || !s.fits(*w.yardstick, d) {
		return result, nil
	}
	rate, err := s.rate(d, *w.yardstick)
	result.Yardstick, result.YardstickShare = w.yardstick.Op, w.amount()/seconds/rate
	return result, err
}

// profile takes a run of its own, since timing every call slows the host.
func (s *session) profile(w Work, d device, result *Result) error {
	p := new(profile.Profile)
	m, err := measure(profile.With(s.ctx, p), d, w, 1)
	if err != nil {
		return err
	}
	result.Profile = &Profile{Seconds: m.median() * float64(max(w.repeats, 1))}
	for _, usage := range p.Take() {
		result.Profile.Operations = append(result.Profile.Operations, Usage(usage))
	}
	return nil
}

// check compares a measurement with the host's, which it takes if there is none yet.
func (s *session) check(w Work, m measurement, onHost *measurement, result *Result) (err error) {
	if len(onHost.seconds) > 0 {
		result.Speedup = onHost.median() / m.median()
	}
	if s.NoCheck || !s.fits(w, s.host) {
		return nil
	}
	if onHost.answer == nil {
		if *onHost, err = measure(s.ctx, s.host, w, untimed); err != nil {
			return err
		}
	}
	const rounding = 1e-8 // times the condition of the work
	result.Check = Agrees
	difference := floats.Distance(m.answer, onHost.answer, 2)
	if !(difference <= cmp.Or(w.tolerance, rounding)*floats.Norm(onHost.answer, 2)) {
		result.Check = Differs
	}
	return nil
}
