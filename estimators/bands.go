package estimators

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/bands"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A Band is a set of columns of X, numbered from 0, that share a penalty.
type Band struct {
	Name    string
	Columns []int
}

// bandOfEachColumn numbers the bands in their order. The columns in none take the next number.
func (f *fit) bandOfEachColumn() ([]int, error) {
	rest := len(f.Bands)
	bandOf := slices.Repeat([]int{rest}, f.d)
	for b, band := range f.Bands {
		if len(band.Columns) == 0 || slices.Min(band.Columns) < 0 || slices.Max(band.Columns) >= f.d {
			return nil, badinput.Errorf("the band %q needs some of the %d columns of X", band.Name, f.d)
		}
		for _, j := range band.Columns {
			if other := bandOf[j]; other != rest && other != b {
				return nil, &ColumnError{Column: j, Fault: "is in two bands, " + f.Bands[other].Name + " and " + band.Name}
			}
			bandOf[j] = b
		}
	}
	return bandOf, nil
}

// fitBands tunes the penalties of each target. Ridge with those is ridge with the least
// of them, on columns that are shrunk by the root of the ratio. That last fit tunes their
// common factor again, which puts the floor under them.
func (*Data) fitBands(s *backend.Scope, f *fit) (*Model, error) {
	bandOf, err := f.bandOfEachColumn()
	if err != nil {
		return nil, err
	}
	if !f.canValidate() {
		return nil, f.cannotTune("each band's penalty", "")
	}
	covariates := sideBySide(f.Covariates, f.leaveOut.relations)
	problem, err := bands.New(s, f.design(covariates), f.freeBasis(covariates), bandOf, f.leaveOut.each(f.n))
	if err != nil {
		return nil, err
	}
	all := f.blankModel()
	for _, targets := range f.tied() {
		y := pickColumns(f.y, targets)
		mus, err := problem.Tune(s, y)
		if err != nil {
			return nil, err
		}
		e, shrinkage := f.forTargets(targets), make([]float64, f.d)
		e.Bands, e.leastPenalty = nil, slices.Min(mus)
		for j, b := range bandOf {
			shrinkage[j] = math.Sqrt(e.leastPenalty / mus[b])
		}
		m, err := e.FitSource(s, gram.Weigh(f.x, func(dst []float64, first int) { copy(dst, shrinkage[first:]) }), y)
		if err != nil {
			return nil, err
		}
		scaleRows(m.weights, shrinkage)
		scaleRows(m.weights, f.scales)
		lambdas := floats.ScaleTo(mus, m.Targets[0].Lambda/e.leastPenalty, mus)
		for k := range m.Targets {
			target := &m.Targets[k]
			target.Lambda, target.BandLambdas, target.Curve = math.NaN(), lambdas, nil
		}
		all.take(m, targets)
	}
	return all, nil
}
