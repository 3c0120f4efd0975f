// Package population draws the data of a simulation: rows of a given covariance and design,
// through the cheapest sampler that keeps the distribution of the risks, and random features.
package population

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// Rows are the settings of the rows of X. Each row is Σ^½ times a white vector, whose entries follow the design.
type Rows struct {
	Design     string
	Covariance covariance.Spec
	Tails      float64          // the ν of student-t
	Test       *covariance.Spec // the covariance of the rows on which a fit is scored, if that is given
}

// studentT is the design whose rows are Gaussian, each times a factor of its own.
const studentT = "student-t"

// The keys of [Rows].
var (
	DesignKeys = []keys.Key{
		keys.Choice("design", "gaussian", "rademacher", "uniform", studentT),
		keys.Real("tails").Needed().Only("design", studentT),
	}
	CovarianceKeys = slices.Concat(keys.Covariance("covariance"), keys.OptionalCovariance("test.covariance"))
)

var designs = map[string]backend.Distribution{
	"gaussian": backend.Gaussian, "rademacher": backend.Rademacher, "uniform": backend.Uniform, studentT: backend.Gaussian,
}

// ReadRows reads the values of those keys.
func ReadRows(v keys.Values, files keys.Files) (rows Rows, err error) {
	rows = Rows{Design: v.Word("design"), Tails: v.Number("tails")}
	rows.Covariance, err = v.Spec("covariance", files)
	if err != nil || v["test.covariance.kind"] == nil {
		return rows, err
	}
	test, err := v.Spec("test.covariance", files)
	rows.Test = &test
	return rows, err
}

// DrawKey spells the settings that decide the draw. Stored trials depend on it.
func (rows Rows) DrawKey() string {
	return fmt.Sprintf("design=%s covariance=%s", rows.Design, rows.Covariance)
}

// Shifted reports whether fits are scored under another covariance than they were made under.
func (rows Rows) Shifted() bool {
	return rows.Test != nil && rows.Test.String() != rows.Covariance.String()
}

// HeavyTailed reports whether the design is student-t.
func (rows Rows) HeavyTailed() bool { return rows.Design == studentT }

// Covariances checks the settings, and returns the covariances of the training and of the test rows.
func (rows Rows) Covariances(s *backend.Scope, d int) (sigma, test covariance.Matrix, err error) {
	if rows.HeavyTailed() && rows.Tails <= 2 {
		return sigma, test, Impossible("tails must be above 2, for the rows to have a covariance, and is %v", rows.Tails)
	}
	sigma, err = rows.Covariance.Semidefinite(s, d)
	if err != nil || !rows.Shifted() {
		return sigma, sigma, err
	}
	test, err = rows.Test.Semidefinite(s, d)
	if err != nil && s.Err() == nil {
		err = fmt.Errorf("test.%w", err)
	}
	return sigma, test, err
}

// DrawRows returns the rows of a draw. A factor on each row commutes with any rotation of
// the columns, so every sampler serves heavy tails.
func (rows Rows) DrawRows(s *backend.Scope, sm Sampler, key backend.Key) gram.Source {
	light := sm.rows(s, key.Derive("X"))
	if !rows.HeavyTailed() {
		return light
	}
	column := s.FromVector(StudentFactors(key.Derive("tails"), sm.N, rows.Tails))
	return gram.Derive(light, sm.N, func(t *backend.Scope, j0, j1 int) backend.Matrix {
		return t.Hadamard(light.Columns(t, j0, j1), column)
	})
}

// StudentFactors returns those that turn standard Gaussians into Student's variables of the variance 1.
func StudentFactors(key backend.Key, count int, degrees float64) []float64 {
	return lists.Generate(count, func(i int) float64 { return math.Sqrt(degrees-2) / chiOfDegrees(key, i, degrees) })
}

// Tail returns the chance that a Gaussian or student-t row exceeds so many standard
// deviations, along any one direction.
func (rows Rows) Tail(z float64) float64 {
	const asGaussian = 1e9 // degrees of freedom, beyond which the beta function loses more digits than it gains
	switch spread := rows.Tails - 2; {
	case !rows.HeavyTailed() || rows.Tails > asGaussian:
		return theory.NormalTail(z)
	case z < 0:
		return 1 - rows.Tail(-z)
	default:
		return mathext.RegIncBeta(rows.Tails/2, 0.5, spread/(spread+z*z)) / 2
	}
}

// ErrImpossible matches the bad input of a cell that lies beyond where its model is
// defined, as the end of a range may. The other cells of its sweep can stand.
var ErrImpossible = errors.New("the cell is impossible")

type impossibility struct{ error }

func (impossibility) Is(target error) bool { return target == ErrImpossible }

// Impossible returns an error that matches [ErrImpossible].
func Impossible(format string, args ...any) error {
	return badinput.Errorf("%w", impossibility{fmt.Errorf(format, args...)})
}
