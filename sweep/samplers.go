package sweep

import (
	"fmt"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
	"github.com/ridgeless/ridgeless/sweep/internal/store"
)

// startedCells returns the keys under which the store has trials that "auto" may go on with.
func (r *runner) startedCells() map[string]bool {
	started := map[string]bool{}
	_ = store.Read(r.folder.path(storeName), func(record *store.Record) { started[record.Cell] = true }) // load reports a failure
	// Where the settings ask for both, another shard may have stored the direct trials first.
	for i := range r.settings.Cells {
		if c := &r.settings.Cells[i]; c.Sampler == population.Direct {
			delete(started, storeKey(c, population.Direct))
		}
	}
	return started
}

// A chooser gives cells their models, and so their samplers.
type chooser struct {
	s       *backend.Scope
	catalog model.Catalog
	started map[string]bool
	methods map[string][]plan.Method // of all the cells under "auto" that have one Key, which may be in several cases
}

func (r *runner) newChooser(s *backend.Scope) *chooser {
	ch := &chooser{s: s, started: r.startedCells(), methods: map[string][]plan.Method{}}
	for i := range r.settings.Cells {
		if c := &r.settings.Cells[i]; c.Sampler != population.Direct {
			ch.methods[c.Key] = append(ch.methods[c.Key], c.ModelMethods()...)
		}
	}
	return ch
}

// prepare gives the cell its model. Under "auto" that has a sampler whose trials have been
// started, if one still serves the cell, and else the cheapest.
func (ch *chooser) prepare(c *cell) error {
	own := c.ModelMethods()
	if err := ch.prepareUnder(c, c.Sampler, own); err != nil || c.Sampler == population.Direct || ch.started[c.key] {
		return err
	}
	for _, scheme := range population.Schemes {
		if !ch.started[storeKey(c.Cell, scheme.Key)] {
			continue
		}
		// One that no longer serves gives way to the cheapest.
		err := ch.prepareUnder(c, scheme.Key, own)
		if c.drawsAnew = !ch.started[c.key]; err != nil || !c.drawsAnew {
			return err
		}
	}
	// Cases that differ only in their estimators take one sampler. Otherwise a case would go
	// on with that of another, but only if the other's trials had been stored first.
	if all := ch.methods[c.Key]; len(all) > len(own) {
		_ = ch.prepareUnder(c, c.Sampler, all) // the case that has a bad method reports it
	}
	return nil
}

// prepareUnder leaves the cell as it is if it fails.
func (ch *chooser) prepareUnder(c *cell, sampler string, methods []plan.Method) error {
	inner := c.Cell.Cell
	inner.Sampler = sampler
	m, err := ch.catalog.New(ch.s, inner, methods)
	if err == nil {
		c.model, c.key = m, storeKey(c.Cell, model.SamplerKey(m))
	}
	return err
}

// samplerNotices say where a sampler costs the user stored trials, or a column.
func (r *runner) samplerNotices() (notices []string) {
	note := func(text string, holds func(*cell) bool) {
		if cells := lists.Filter(r.cells, holds); len(cells) > 0 {
			notices = append(notices, fmt.Sprintf("in %s, such as %s, %s", phrase.Count(len(cells), "cell"), r.settings.Label(cells[0].Values), text))
		}
	}
	note("the sampler of the stored trials cannot serve every estimator, so all get new draws; the old trials stay in the store",
		func(c *cell) bool { return c.drawsAnew })
	if slices.Contains(r.settings.Details, "norm") || slices.Contains(r.settings.Details, "margin") {
		note("the steps are coarse, so an estimator that uses Σ⁻¹ or a prior has no norm or margin", func(c *cell) bool {
			sampler, has := c.model.(interface{ LacksNorms() bool })
			return has && sampler.LacksNorms()
		})
	}
	return notices
}
