package sweep

import (
	"context"
	"errors"
	"fmt"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/internal/figure"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// A runner is a sweep whose cells have models, and whose trials are known.
type runner struct {
	Options
	settings *settings.Settings
	folder   folder
	cells    []*cell
	series   []series // the largest trials first
	slots    map[slotKey]*slot
	reasons  reasons
	newest   int // the latest revision among the stored results
}

type cell struct {
	*settings.Cell
	model model.Model
	key   string  // in the store
	slots []*slot // for each method

	features  featuresKey
	drawsAnew bool // the store has its trials, but of a sampler that cannot serve it
}

// A featuresKey is equal for cells that draw the same features at each repeat.
type featuresKey struct {
	seed  int64
	model any
}

// newRunner checks all that can be known before a sweep runs. It writes nothing.
func newRunner(ctx context.Context, s *settings.Settings, o Options) (*runner, error) {
	if err := figure.Check(s); err != nil {
		return nil, err
	}
	if err := checkMemory(s, o.Compute.Memory); err != nil {
		return nil, err
	}
	r := &runner{Options: o, settings: s, folder: o.folderOf(s), slots: map[slotKey]*slot{}}
	err := o.onHost(func(host backend.Backend) error {
		return backend.Run(ctx, host, 0, r.addCells)
	})
	r.logNotices()
	r.series = joined(r.series)
	return r, err
}

// logNotices says, once each, what the samplers cost and what the models have found in their files.
func (r *runner) logNotices() {
	notices := r.samplerNotices()
	for _, c := range r.cells {
		if m, has := c.model.(interface{ Notices() []string }); has {
			notices = append(notices, m.Notices()...)
		}
	}
	for _, notice := range lists.Distinct(notices) {
		r.logf("notice: %s", notice)
	}
}

// checkMemory refuses a sweep whose tables alone would pass a limit, if there is one.
func checkMemory(s *settings.Settings, limit int64) error {
	// Bytes at the peak, as measured, with room for the garbage collector.
	const forProgram, perCell, perRow, perResult = 32 << 20, 9 << 10, 2 << 10, 5
	need, forMedian := int64(forProgram), int64(0)
	for _, c := range s.Cells {
		need += perCell + int64(len(c.Methods))*(perRow+perResult*int64(c.Repeats))
		forMedian = max(forMedian, 8*int64(c.Repeats))
	}
	need += forMedian
	if limit > 0 && need > limit {
		return &backend.OutOfMemoryError{Device: "cpu", Need: need, Available: limit}
	}
	return nil
}

// open returns the runner of a sweep that is to run, with what its folder holds already.
func open(ctx context.Context, s *settings.Settings, o Options) (*runner, error) {
	s, err := o.adopt(s)
	if err != nil {
		return nil, err
	}
	if s.Doubt != nil { // which a report of stored trials passes over
		return nil, s.Doubt
	}
	r, err := newRunner(ctx, s, o)
	if err != nil {
		return nil, err
	}
	if err := r.folder.check(storeName, outputNames); err != nil {
		return nil, err
	}
	return r, r.load()
}

// onHost lends the CPU to the small work around the trials, which then gives the
// same numbers whatever the trials run on.
func (o Options) onHost(work func(backend.Backend) error) error {
	host, err := auto.Select(auto.Options{Name: "cpu", Threads: o.Compute.Threads, Memory: o.Compute.Memory}, backend.Cost{})
	if err != nil {
		return err
	}
	defer host.Close()
	return work(host.Backends[0])
}

func (r *runner) addCells(s *backend.Scope) error {
	type identity struct{ name, key, repeats any }
	seen := map[identity]bool{} // "auto" may come to a sampler that is listed beside it
	chooser := r.newChooser(s)
	refused := 0 // an impossible cell fails alone, unless all are
	for i := range r.settings.Cells {
		c := &cell{Cell: &r.settings.Cells[i]}
		err := chooser.prepare(c)
		if err != nil {
			refused++
			if !errors.Is(err, population.ErrImpossible) || refused == len(r.settings.Cells) {
				return fmt.Errorf("%s: %w", r.settings.Label(c.Values), err)
			}
			c.model, c.key = model.Failing(err), storeKey(c.Cell, population.Direct)
		}
		if id := (identity{c.Values["case"], c.key, c.Repeats}); !seen[id] {
			seen[id] = true
			r.addCell(c)
		}
		if err := s.Err(); err != nil {
			return err
		}
	}
	return nil
}

// addCell lists a cell's trials, but for those that an earlier cell has too.
func (r *runner) addCell(c *cell) {
	r.cells = append(r.cells, c)
	c.features = featuresKey{c.Seed, model.FeaturesKey(c.model)}
	for m := range c.Methods {
		key := slotKey{c.key, c.Methods[m].Key}
		if r.slots[key] == nil {
			r.slots[key] = &slot{model: c.model, method: &c.Methods[m].Method}
		}
		c.slots = append(c.slots, r.slots[key])
	}
	for from := 0; from < c.Repeats; {
		var methods []int
		to := c.Repeats // or the first repeat that has another method
		for m, s := range c.slots {
			if len(s.states) <= from {
				methods = append(methods, m)
			} else {
				to = min(to, len(s.states))
			}
		}
		if methods != nil {
			r.series = append(r.series, series{first: []trial{c.trial(from, methods, trial{})}, count: to - from})
		}
		from = to
	}
	for _, s := range c.slots {
		if len(s.states) < c.Repeats {
			s.states = make([]state, c.Repeats)
		}
	}
}
