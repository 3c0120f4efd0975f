package model

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// rowSettings say how rows are drawn: as white noise of some design, given a covariance.
type rowSettings struct {
	Design     string
	Covariance covariance.Spec
	Tails      float64          // the ν of student-t
	Test       *covariance.Spec // the covariance of the rows on which a fit is judged, if that is given
}

// studentT is the design whose rows are Gaussian, each times a factor of its own.
const studentT = "student-t"

var (
	designKeys = []keys.Key{
		keys.Choice("design", "gaussian", "rademacher", "uniform", studentT),
		keys.Real("tails").Needed().Only("design", studentT),
	}
	covarianceKeys = slices.Concat(keys.Covariance("covariance"), keys.OptionalCovariance("test.covariance"))

	designs = map[string]backend.Distribution{
		"gaussian": backend.Gaussian, "rademacher": backend.Rademacher, "uniform": backend.Uniform, studentT: backend.Gaussian,
	}
)

func readRows(v keys.Values, files keys.Files) (rows rowSettings, err error) {
	rows = rowSettings{Design: v.Word("design"), Tails: v.Number("tails")}
	rows.Covariance, err = v.Spec("covariance", files)
	if err != nil || v["test.covariance.kind"] == nil {
		return rows, err
	}
	test, err := v.Spec("test.covariance", files)
	rows.Test = &test
	return rows, err
}

func (rows rowSettings) drawKey() string {
	return fmt.Sprintf("design=%s covariance=%s", rows.Design, rows.Covariance)
}

// shifted reports whether fits are judged under another covariance than they were made under.
func (rows rowSettings) shifted() bool {
	return rows.Test != nil && rows.Test.String() != rows.Covariance.String()
}

// covariances checks the settings, and returns the covariances of the training and of the test rows.
func (rows rowSettings) covariances(s *backend.Scope, d int) (sigma, test covariance.Matrix, err error) {
	if rows.Design == studentT && rows.Tails <= 2 {
		return sigma, test, impossible("tails must be above 2, for the rows to have a covariance, and is %v", rows.Tails)
	}
	sigma, err = rows.Covariance.Semidefinite(s, d)
	if err != nil || !rows.shifted() {
		return sigma, sigma, err
	}
	test, err = rows.Test.Semidefinite(s, d)
	if err != nil && s.Err() == nil {
		err = fmt.Errorf("test.%w", err)
	}
	return sigma, test, err
}

// drawRows returns the rows of a draw. A factor on each row commutes with any rotation of
// the columns, so every sampler serves heavy tails.
func (rows rowSettings) drawRows(s *backend.Scope, sm sampler, key backend.Key) gram.Source {
	light := sm.rows(s, key.Derive("X"))
	if rows.Design != studentT {
		return light
	}
	factors, tailKey := make([]float64, sm.n), key.Derive("tails")
	for i := range factors {
		factors[i] = math.Sqrt(rows.Tails-2) / chiOfDegrees(tailKey, i, rows.Tails)
	}
	column := s.FromVector(factors)
	return gram.Derive(light, sm.n, func(t *backend.Scope, j0, j1 int) backend.Matrix {
		return t.Hadamard(light.Columns(t, j0, j1), column)
	})
}

// tail returns the chance that a Gaussian or student-t row exceeds so many standard
// deviations, along any one direction.
func (rows rowSettings) tail(z float64) float64 {
	const asGaussian = 1e9 // degrees of freedom, beyond which the beta function loses more digits than it gains
	switch spread := rows.Tails - 2; {
	case rows.Design != studentT || rows.Tails > asGaussian:
		return theory.NormalTail(z)
	case z < 0:
		return 1 - rows.tail(-z)
	default:
		return mathext.RegIncBeta(rows.Tails/2, 0.5, spread/(spread+z*z)) / 2
	}
}
