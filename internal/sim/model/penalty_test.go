package model_test

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/test/check"
)

// alongSpikes is a model in which a negative λ does best.
const alongSpikes = "covariance = 'spiked:spikes=2,strength=30'\nprior = { kind = 'eigen', last = 2, normalize = 'norm' }"

// leastEigenvalue returns the least positive one of X·Xᵀ/n.
func leastEigenvalue(x *mat.Dense) float64 {
	var svd mat.SVD
	svd.Factorize(x, mat.SVDNone)
	values := svd.Values(nil)
	return math.Pow(values[len(values)-1], 2) / float64(x.RawMatrix().Rows)
}

func TestAPenaltyPastTheLeastEigenvalueFailsAlone(t *testing.T) {
	for _, cell := range []string{"n = 6\nd = 20", "n = 20\nd = 6", "model = 'mixture'\nn = 6\nd = 20"} {
		least := leastEigenvalue(setUp(t, cell).data()["X"])
		got := setUp(t, cell, "estimators = ['ridge']", fmt.Sprintf("ridge.lambda = [%v, %v]", -1.001*least, -0.999*least)).outcomes(0)
		if got[0].Err == nil || !strings.Contains(got[0].Err.Error(), "past the least eigenvalue") || got[1].Err != nil {
			t.Errorf("with %q the errors are %v and %v", cell, got[0].Err, got[1].Err)
		}
	}
}

func TestStepsThatOverflowSaySo(t *testing.T) {
	got := setUp(t, "n = 6\nd = 20\nestimators = ['descent', 'sgd']\ndescent = { steps = 1000, step = 10 }\nsgd.step = 1e80").outcomes(0)
	for _, o := range got {
		if o.Err == nil || !strings.Contains(o.Err.Error(), "take a smaller step") {
			t.Errorf("got %+v", o)
		}
	}
}

func TestSearchesFindTheBestPenaltyOnEitherSideOfZero(t *testing.T) {
	residuals := func(x *mat.Dense, lambda float64) *mat.Dense {
		n, _ := x.Dims()
		return check.Add(eye(n), -1, check.Mul(x, ridge(lambda)(x, eye(n))))
	}
	criteria := map[string]func(data map[string]*mat.Dense, lambda float64) float64{
		"oracle": func(data map[string]*mat.Dense, lambda float64) float64 {
			sigma := diagonal(data["w"].RawMatrix().Rows, func(j int) float64 { return []float64{30, 1}[min(j/2, 1)] })
			return lengthIn(sigma, check.Add(ridge(lambda)(data["X"], data["y"]), -1, data["w"]))
		},
		"gcv": func(data map[string]*mat.Dense, lambda float64) float64 {
			r := residuals(data["X"], lambda)
			return squares(check.Mul(r, data["y"])) / math.Pow(r.Trace(), 2)
		},
		"loo": func(data map[string]*mat.Dense, lambda float64) (sum float64) {
			x, y := data["X"], data["y"]
			n, _ := x.Dims()
			for i := range n {
				others := check.Others(n, []int{i})
				w := check.Ridge(check.Pick(x, others), check.Pick(y, others), nil, float64(n)*lambda)
				sum += math.Pow(y.At(i, 0)-mat.Dot(x.RowView(i), w.ColView(0)), 2)
			}
			return sum
		},
	}
	for search, criterion := range criteria {
		for _, shape := range [][2]int{{12, 100}, {20, 5}} {
			for _, negative := range []bool{false, true} {
				t.Run(fmt.Sprint(search, shape, negative), func(t *testing.T) {
					e := setUp(t, sizes(shape[0], shape[1]), alongSpikes, "risk = 'realized'\nestimators = ['ridge']",
						fmt.Sprintf("ridge = { lambda = %q, negative = %v }", search, negative))
					data, got := e.data(), e.outcome(0)
					check.Number(t, "the excess", got.Excess, criteria["oracle"](data, got.Tuned), 1e-9)
					if wide := shape[1] > shape[0]; !negative && got.Tuned < 0 || negative && wide && got.Tuned >= 0 {
						t.Errorf("λ = %v", got.Tuned)
					}
					rivals := []float64{1e-3, 0.01, 0.1, 1, 10}
					for _, share := range []float64{0.1, 0.3, 0.5, 0.7, 0.9} {
						if negative {
							rivals = append(rivals, -share*leastEigenvalue(data["X"]))
						}
					}
					const spacing = 0.01 // what the gaps of a tuner's grid may cost
					least := criterion(data, cmp.Or(got.Tuned, 1e-6))
					for _, rival := range rivals {
						if value := criterion(data, rival); value < least*(1-spacing) {
							t.Errorf("λ = %v has %v, but %v has %v", got.Tuned, least, rival, value)
						}
					}
				})
			}
		}
	}
}
