package sweep

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/population"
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

// prepare gives the cell its model. Under "auto" that has a sampler whose trials have been
// started, if one still serves the cell, and else the cheapest.
func (c *cell) prepare(s *backend.Scope, catalog *model.Catalog, started map[string]bool) error {
	if err := c.prepareUnder(s, catalog, c.Sampler); err != nil || c.Sampler == population.Direct || started[c.key] {
		return err
	}
	for _, scheme := range population.Schemes {
		if !started[storeKey(c.Cell, scheme.Key)] {
			continue
		}
		// One that no longer serves gives way to the cheapest.
		if err := c.prepareUnder(s, catalog, scheme.Key); err != nil || started[c.key] {
			return err
		}
	}
	return nil
}

func (c *cell) prepareUnder(s *backend.Scope, catalog *model.Catalog, sampler string) (err error) {
	inner := c.Cell.Cell
	inner.Sampler = sampler
	if c.model, err = catalog.New(s, inner, c.ModelMethods()); err == nil {
		c.key = storeKey(c.Cell, model.SamplerKey(c.model))
	}
	return err
}
