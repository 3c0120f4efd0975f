package glasso

import (
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

func fitCovariance(t *testing.T, covariance mat.Symmetric, options Options) (p *Precision, err error) {
	err = backend.Run(t.Context(), check.Backend(t), 0, func(s *backend.Scope) error {
		p, err = FitCovariance(s, covariance, options)
		return err
	})
	return p, err
}

func TestAGivenCovarianceIsSolvedOnEveryRoute(t *testing.T) {
	for name, c := range map[string]struct {
		x     *mat.Dense
		alpha float64
	}{
		"sparse, over two tiles": {draw(1, 150, tileOrder+20, 0.4, unit), 0.33},
		"singular and dense":     {draw(2, 30, 70, 0.6, unit), 0.02},
		"a few components":       {draw(3, 50, 12, 0.5, exponential(12)), 0.3},
	} {
		t.Run(name, func(t *testing.T) {
			var covariance mat.SymDense
			covariance.SymOuterK(1/float64(c.x.RawMatrix().Rows), c.x.T())
			options := Options{Alpha: c.alpha, Tol: 1e-4}
			p, err := fitCovariance(t, &covariance, options)
			if err != nil {
				t.Fatal(err)
			}
			checkOptimal(t, c.x, p, options)
		})
	}
}

// Three correlations of −r have the eigenvalue 1 − 2r, and W has −(r − α) in their place.
func TestAnIndefiniteCovariance(t *testing.T) {
	covariance := mat.NewSymDense(3, []float64{1, -0.55, -0.55, -0.55, 1, -0.55, -0.55, -0.55, 1})
	p, err := fitCovariance(t, covariance, Options{Alpha: 0.15, Tol: 1e-9})
	if err != nil {
		t.Fatal(err)
	}
	const w = -0.4
	if got, want := p.dense().At(0, 1), -w/((1-w)*(1+2*w)); math.Abs(got-want) > 1e-7 {
		t.Errorf("Θ₁₂ is %v, want %v", got, want)
	}
	if _, err := fitCovariance(t, covariance, Options{Alpha: 0.01}); !errors.Is(err, ErrNoConvergence) {
		t.Errorf("without a solution the error is %v", err)
	}
}

func TestWhatIsNoCovarianceIsRefused(t *testing.T) {
	for cause, values := range map[string][]float64{
		"variance 0":      {1, 0, 0, 0},
		"variance -1":     {-1, 0, 0, 1},
		"correlation 1.5": {1, 3, 3, 4},
		"correlation NaN": {1, math.NaN(), math.NaN(), 1},
	} {
		_, err := fitCovariance(t, mat.NewSymDense(2, values), Options{Alpha: 0.1})
		if !errors.Is(err, badinput.Err) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}
