package settings

import (
	"errors"
	"slices"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/sim/model"
)

// columnsKey asks for the columns that cost more than the risk does.
var columnsKey = keys.Key{Name: "columns"}.Or(model.Details...)

// readDetails finds which of those the settings or their plot name.
func (s *Settings) readDetails() error {
	plotted := []string{s.Plot.X, s.Plot.Y, s.Plot.Z}
	for _, name := range model.Details {
		if slices.Contains(s.resolved.top[columnsKey.Name], any(name)) || slices.Contains(plotted, name) {
			s.Details = append(s.Details, name)
		}
	}
	if slices.Contains(s.Details, "margin") && !s.has("model", model.Mixture) {
		return errors.New("the column margin belongs to the mixture model")
	}
	for i := range s.Cells {
		s.Cells[i].Detailed = s.Details != nil
	}
	return nil
}
