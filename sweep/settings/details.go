package settings

import (
	"fmt"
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
	for _, name := range s.Details {
		if !s.HasMeasure(name) {
			return fmt.Errorf("the column %s belongs to the %s model", name, listOf(model.ModelsWith[name], "or"))
		}
	}
	for i := range s.Cells {
		s.Cells[i].Detailed, s.Cells[i].Separable = s.Details != nil, slices.Contains(s.Details, model.Separable)
		s.Cells[i].Validated = s.AsksValidation()
	}
	return nil
}

// AsksValidation reports whether ridge is to report its estimates by cross-validation, which take a spectrum.
func (s *Settings) AsksValidation() bool {
	return slices.Contains(s.Details, "loo") || slices.Contains(s.Details, "gcv")
}

// HasMeasure reports whether the model of some cell has a measure.
func (s *Settings) HasMeasure(name string) bool {
	models := model.ModelsWith[name]
	return models == nil || slices.ContainsFunc(s.Cells, func(cell Cell) bool { return slices.Contains(models, cell.Model) })
}
