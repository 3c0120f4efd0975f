package sweep

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/sweep/settings"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// An Estimator is a user's own. It has either Fit or FitTrial, which may be called from
// several goroutines at once. Its options come from settings that [settings.Functions] has read.
type Estimator struct {
	Name string
	// Fit turns n × d data and n targets into d weights, which get their realized risk.
	Fit func(x *mat.Dense, y []float64) ([]float64, error)
	// FitTrial also sees the truth and its options, and may return a linear map or measures of its own.
	FitTrial func(*Trial) (Answer, error)
	// Theory, unless nil, gives the limits in a cell. A plot also asks for them between the cells.
	Theory func(cell, options settings.Values) (Limit, error)
	// Version stands for the code of the fit: stored trials are reused as long as it
	// stays the same. If it is empty, none ever is.
	Version string
}

// A Trial is one draw, with the truth behind it. It is valid until the function returns:
//
//	X             *mat.Dense
//	Y, W          []float64       // the targets, and w* or a mixture's θ
//	Noise         float64         // σ²
//	Cell, Options settings.Values // the cell's settings, and the estimator's own options
//	Covariance() (*mat.Dense, error)
//	Rand() *rand.Rand // which the sweep's seed decides
type Trial = plan.Trial

// An Answer has either Weights or Map:
//
//	Weights  []float64
//	Map      mat.Matrix         // the d × n matrix Q with w = Q·y, which depends on neither y nor w*
//	Measures map[string]float64 // further columns of the tables
type Answer = plan.Answer

// A Limit is a risk in theory, with σ². Its two parts are unknown if both are 0.
type Limit struct{ Risk, Bias, Variance float64 }

func (e Estimator) inSettings(s *settings.Settings) settings.Own {
	own := settings.Own{Name: e.Name, Version: cmp.Or(e.Version, rand.Text())}
	taken := summary.ReservedNames(s)
	own.Fit = func(trial *Trial) (answer Answer, err error) {
		defer turnPanicInto(&err)
		if e.Fit != nil {
			answer.Weights, err = e.Fit(mat.DenseCopyOf(trial.X), trial.Y) // which it may keep
			return answer, err
		}
		answer, err = e.FitTrial(trial)
		for name := range answer.Measures {
			if name == "" || slices.Contains(taken, name) {
				return answer, fmt.Errorf("its measure %q needs a name that no column has", name)
			}
		}
		return answer, err
	}
	if e.Theory != nil {
		own.Theory = e.limit
	}
	return own
}

func (e Estimator) limit(cell, options settings.Values) (limit model.Limit, err error) {
	defer turnPanicInto(&err)
	stated, err := e.Theory(cell, options)
	limit = model.NoLimit()
	limit.Risk = stated.Risk
	if stated.Bias != 0 || stated.Variance != 0 {
		limit.Excess, limit.Bias, limit.Variance = stated.Bias+stated.Variance, stated.Bias, stated.Variance
	}
	return limit, err
}

// turnPanicInto keeps a function's panic from taking the other estimators' results with it.
func turnPanicInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v", cause)
	}
}

// setOwnLimit gives a row the limit that a user's estimator states, if it does.
func setOwnLimit(row *summary.Row) error {
	limit, stated, err := row.Method.OwnLimit(row.Cell)
	if stated {
		row.Limit = limit
	}
	return err
}
