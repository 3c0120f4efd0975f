package reduce

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/bands"
	"github.com/ridgeless/ridgeless/internal/fit/problem"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/dense"
)

// bandOfEachColumn numbers the bands in their order. The columns in none take the next number.
func bandOfEachColumn(f *problem.Fit) ([]int, error) {
	rest := len(f.Bands)
	bandOf := slices.Repeat([]int{rest}, f.D)
	for b, band := range f.Bands {
		if len(band.Columns) == 0 || slices.Min(band.Columns) < 0 || slices.Max(band.Columns) >= f.D {
			return nil, badinput.Errorf("the band %q needs some of the %d columns of X", band.Name, f.D)
		}
		for _, j := range band.Columns {
			if other := bandOf[j]; other != rest && other != b {
				return nil, &problem.ColumnError{Column: j, Fault: "is in two bands, " + f.Bands[other].Name + " and " + band.Name}
			}
			bandOf[j] = b
		}
	}
	return bandOf, nil
}

// fitBands tunes the penalties of each target. Ridge with those is ridge with the least
// of them, on columns that are shrunk by the root of the ratio. That last fit tunes their
// common factor again, which puts the floor under them.
func fitBands(s *backend.Scope, f *problem.Fit, rest chain) (*problem.Result, error) {
	bandOf, err := bandOfEachColumn(f)
	if err != nil {
		return nil, err
	}
	if !f.Holdout.Possible() {
		return nil, f.Holdout.CannotTune("each band's penalty", "")
	}
	covariates := f.Holdout.Beside()
	tuner, err := bands.New(s, f.Design(covariates), solve.FreeBasis(f.N, covariates, f.Intercept), bandOf, f.Holdout.Folds())
	if err != nil {
		return nil, err
	}
	penalties, err := tuner.Tune(s, f.Filled, f.Tied())
	if err != nil {
		return nil, err
	}
	all := blankResult(f)
	for tie, targets := range f.Tied() {
		mus := penalties[tie]
		p, shrinkage := ofTargets(f, targets), make([]float64, f.D)
		p.Bands, p.LeastPenalty = nil, slices.Min(mus)
		for j, b := range bandOf {
			shrinkage[j] = math.Sqrt(p.LeastPenalty / mus[b])
		}
		m, err := rest.fitTo(s, problem.ScaleColumns(f.X, shrinkage), p)
		if err != nil {
			return nil, err
		}
		dense.ScaleRows(m.Weights, shrinkage)
		dense.ScaleRows(m.Weights, f.Scales)
		lambdas := floats.ScaleTo(mus, m.Targets[0].Lambda/p.LeastPenalty, mus)
		for k := range m.Targets {
			target := &m.Targets[k]
			target.Lambda, target.BandLambdas, target.Curve = math.NaN(), lambdas, nil
		}
		place(all, m, targets)
	}
	return all, nil
}
