package model

import (
	"fmt"
	"math"
	"strconv"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A Kind is a model of the data, with its own settings.
type Kind struct {
	Name string
	Keys []keys.Key
	// Gamma is Size/Base. Size counts the features that an estimator sees.
	Size, Base string
	// SizedByFile marks a model that takes neither Size nor gamma, and sets both when it is read.
	SizedByFile bool

	Estimators rule.Use
	Usual      []string // the estimators of a sweep that names none

	read func(v keys.Values, inputs Inputs) (Population, error)
}

// ReadMethod returns one of the model's estimators under its options. The values name it under "estimator".
func (kind Kind) ReadMethod(v keys.Values, files keys.Files) (plan.Method, error) {
	d, found := rule.Find(v.Word("estimator"), kind.Estimators)
	if !found {
		return plan.Method{}, fmt.Errorf("the %s model has no estimator %q", kind.Name, v.Word("estimator"))
	}
	return plan.NewMethod(d, v, files)
}

// Inputs read the files that the settings name.
type Inputs struct {
	Files   keys.Files
	Samples func(keys.Values) (*Samples, error) // of the keys under [data]
}

// Kinds lists the models. The first is the default.
var Kinds = []Kind{linearKind, randomFeaturesKind, mixtureKind, teacherKind, dataKind, kernelKind}

// KindOf returns the model of a name in [Kinds].
func KindOf(name string) Kind {
	for _, kind := range Kinds {
		if kind.Name == name {
			return kind
		}
	}
	panic("model: there is no model " + name)
}

// A Population is the settings that a model has beside the sizes.
type Population interface {
	prepare(s *backend.Scope, cell Cell, methods []plan.Method) (Model, error)
	// DrawKey spells the settings that decide the draw of X.
	DrawKey() string
}

// A Cell is one point of a sweep's grid.
type Cell struct {
	Model      string
	N, D       int
	Sampler    string // "auto", or the key of a [population.Scheme] to take where it serves
	Precision  string // [Mixed], or anything else for float64
	Detailed   bool   // its outcomes have the [Details] too
	Separable  bool   // the dearest of those is among them
	Population Population

	drawKey string   // see key
	catalog *Catalog // from which it takes its covariances and its sampler
}

// ReadCell returns the cell of some values, which have every default filled in. It
// adds to them any that a file decides.
func ReadCell(v keys.Values, inputs Inputs) (Cell, error) {
	population, err := KindOf(v.Word("model")).read(v, inputs)
	return Cell{Model: v.Word("model"), N: v.Count("n"), D: v.Count("d"), Sampler: v.Word("sampler"), Precision: v.Word("precision"), Population: population}, err
}

// key names all the randomness of a draw. Cells that differ only in the signal,
// the noise, the prior or the center share it, so that their curves are smooth.
// Stored trials depend on its spelling.
func (c Cell) key(draw Draw, sampler string) backend.Key {
	return backend.Key(draw.Seed).Derive(c.drawKey + " sampler=" + sampler + " repeat=" + strconv.Itoa(draw.Repeat))
}

// withDrawKey returns the cell with the start of that spelling, which all its draws share.
func (c Cell) withDrawKey() Cell {
	c.drawKey = fmt.Sprintf("%s n=%d d=%d %s", c.Model, c.N, c.D, c.Population.DrawKey())
	return c
}

// checkSize keeps a scale where its squares and ratios stay in the range of float64.
func checkSize(name string, value float64) error {
	const limit = 1e60
	if value == 0 || math.Abs(math.Log(value)) <= math.Log(limit) {
		return nil
	}
	return badinput.Errorf("%s must be 0 or lie between %g and %g, not %v", name, 1/limit, limit, value)
}
