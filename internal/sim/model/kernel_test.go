package model_test

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

// ofCosines returns f of the cosine between each row of a and each row of b, in three dimensions.
func ofCosines(a, b *mat.Dense, f func(u float64) float64) *mat.Dense {
	values := check.Mul(a, b.T())
	values.Apply(func(_, _ int, product float64) float64 { return f(min(max(product/3, -1), 1)) }, values)
	return values
}

// sphereRule returns points on the sphere of radius √3, with weights that add up to 1.
func sphereRule(order int) (points *mat.Dense, weights []float64) {
	heights, ofHeights := make([]float64, order), make([]float64, order)
	quad.Legendre{}.FixedLocations(heights, ofHeights, -1, 1)
	points = mat.NewDense(2*order*order, 3, nil)
	for i, z := range heights {
		for j := range 2 * order {
			sin, cos := math.Sincos(math.Pi * float64(j) / float64(order))
			radius := math.Sqrt(1 - z*z)
			points.SetRow(len(weights), []float64{radius * sin, radius * cos, z})
			weights = append(weights, ofHeights[i]/float64(4*order))
		}
	}
	return check.Scale(math.Sqrt(3), points), weights
}

func TestKernelsAreExactOnTheirDraw(t *testing.T) {
	const n, power = 12, 2.0
	// The covariance of the target, in Legendre's polynomials.
	target := func(u float64) float64 { return 0.25 + u + 0.5*(3*u*u-1)/2 + 0.25*(5*u*u*u-3*u)/2 }
	points, weights := sphereRule(60)
	for settings, c := range map[string]struct {
		kernel    func(u float64) float64
		tolerance float64
	}{
		"kernel = 'exp'\nscale = 3":                      {func(u float64) float64 { return math.Exp(3 * u) }, 1e-8},
		"kernel = 'exp'":                                 {math.Exp, 1e-8},
		"kernel = 'polynomial'\ndegree = 2\nscale = 0.5": {func(u float64) float64 { return (1 + u/2) * (1 + u/2) }, 1e-9},
		// The rule of the test has fewer digits for this one, which has a cusp at each sample.
		"kernel = 'ntk'": {func(u float64) float64 { return (2*(math.Pi-math.Acos(u))*u + math.Sqrt(1-u*u)) / math.Pi }, 1e-4},
	} {
		e := setUp(t, "model = 'kernel'\nestimators = ['ridge']\nridge.lambda = [0, 0.05, 'oracle']", sizes(n, 3), settings,
			"target = { degree0 = 0.25, degree1 = 1, degree2 = 0.5, degree3 = 0.25 }")
		x, outcomes := e.data()["X"], e.outcomes(0)
		gram, ofTargets := ofCosines(x, x, c.kernel), ofCosines(x, x, target)
		observed := check.Add(ofTargets, noise, eye(n))
		for k, lambda := range []float64{0, 0.05, outcomes[2].Tuned} {
			got := outcomes[k]
			check.OK(t, got.Err)
			var svd mat.SVD
			var inverse mat.Dense
			svd.Factorize(check.Add(gram, n*lambda, eye(n)), mat.SVDThin)
			svd.SolveTo(&inverse, eye(n), svd.Rank(1e-12))
			hat := check.Mul(ofCosines(points, x, c.kernel), &inverse)
			missed := check.Add(check.Mul(hat, ofTargets), -2, ofCosines(points, x, target))
			bias, variance := power, 0.0
			for i, weight := range weights {
				bias += weight * mat.Dot(hat.RowView(i), missed.RowView(i))
				variance += weight * noise * mat.Dot(hat.RowView(i), hat.RowView(i))
			}
			left := check.Add(eye(n), -1, check.Mul(gram, &inverse))
			norm, trainError := math.Sqrt(mat.Trace(check.Mul(&inverse, gram, &inverse, observed))), mat.Trace(check.Mul(left, observed, left))/n
			name := fmt.Sprint(settings, ", λ = ", lambda)
			check.Close(t, name, []float64{got.Bias, got.Variance}, []float64{bias, variance}, c.tolerance)
			check.Close(t, name, []float64{got.Norm, got.TrainError}, []float64{norm, trainError}, 1e-7)
			if outcomes[2].Risk > got.Risk {
				t.Errorf("%s beats the oracle", name)
			}
		}
	}
}

const threeDegrees = "model = 'kernel'\nd = 20\nnoise = 0.1\ntarget = { degree1 = 1, degree2 = 0.5, degree3 = 0.25 }\n"

// The values come from a separate computation in NumPy.
func TestLimitsOfTheExponentialKernel(t *testing.T) {
	for n, want := range map[int]float64{20: 1.5074, 60: 1.0771, 230: 0.6877, 600: 0.4451} {
		got := setUp(t, threeDegrees, "estimators = ['min-norm']", fmt.Sprint("n = ", n)).limits()[0].Risk
		if !(math.Abs(got-want) <= 5e-5) {
			t.Errorf("at n = %d the limit is %v, want %v", n, got, want)
		}
	}
}

func TestKernelsReachTheirLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("limits are computed on the CPU alone")
	}
	for _, kernel := range []string{"kernel = 'exp'", "kernel = 'ntk'", "kernel = 'polynomial'\ndegree = 2"} {
		setUp(t, threeDegrees, kernel, "n = 400\nestimators = ['ridge', 'zero']\nridge.lambda = [0, 0.01, 'oracle', 'loo', 'gcv']").wantLimits(2, 0.03)
	}
}

func TestAKernelsRiskIsExactOrWithheld(t *testing.T) {
	const noiseless = "model = 'kernel'\nn = 300\nd = 2\nnoise = 0\nestimators = ['ridge']\nridge.lambda = [0, 0.01]\n"
	if o := setUp(t, noiseless, "kernel = 'polynomial'").outcome(0); o.Risk != 0 {
		t.Errorf("a target within the kernel's span has the risk %v", o.Risk)
	}
	outcomes := setUp(t, noiseless).outcomes(0)
	if !errors.Is(outcomes[0].Err, risk.ErrLostRank) || outcomes[1].Err != nil {
		t.Errorf("on the circle, min-norm and ridge give %v", outcomes)
	}
	for settings, cause := range map[string]string{"d = 1": "at least 2", "d = 5\ntarget.degree2 = -1": "target.degree2", "d = 5\ndegree = 2": "polynomial", "d = 5\nscale = 0": "scale"} {
		_, err := open(t, "model = 'kernel'\nn = 5", settings)
		check.Refused(t, err, cause)
	}
}
