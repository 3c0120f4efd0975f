package autodiff_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"
	gg "gorgonia.org/gorgonia"

	"github.com/ridgeless/ridgeless/estimators/descent"
	"github.com/ridgeless/ridgeless/estimators/descent/autodiff"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

var must = gg.Must

func times(a *gg.Node, factor float64) *gg.Node { return must(gg.Mul(a, gg.NewConstant(factor))) }

func squared(prediction, target *gg.Node) (*gg.Node, error) {
	return gg.Square(must(gg.Sub(prediction, target)))
}

// graphs has the built-in losses, each written from its definition.
var graphs = map[descent.Loss]autodiff.Graph{
	descent.Squared{}: squared,
	descent.Huber(0.7): func(prediction, target *gg.Node) (*gg.Node, error) { // r²/2 less the square of the excess, halved
		r := must(gg.Sub(prediction, target))
		excess := must(gg.Rectify(must(gg.Sub(must(gg.Abs(r)), gg.NewConstant(0.7)))))
		return times(must(gg.Sub(must(gg.Square(r)), must(gg.Square(excess)))), 0.5), nil
	},
	descent.LogCosh{}: func(prediction, target *gg.Node) (*gg.Node, error) {
		r := must(gg.Sub(prediction, target))
		return gg.Log(times(must(gg.Add(must(gg.Exp(r)), must(gg.Exp(must(gg.Neg(r)))))), 0.5))
	},
	descent.Logistic{}: func(prediction, target *gg.Node) (*gg.Node, error) {
		return gg.Log1p(must(gg.Exp(must(gg.Neg(must(gg.HadamardProd(prediction, target)))))))
	},
}

func TestBuiltInGradients(t *testing.T) {
	for builtIn, graph := range graphs {
		t.Run(fmt.Sprintf("%T", builtIn), func(t *testing.T) {
			s, derived := check.Scope(t), autodiff.New(builtIn.Curvature(), graph)
			for seed, n := range []int{50, 50, 1, 2} { // one program runs twice, then the size changes
				residuals, labels := check.Mixture(seed, n, 1, 0)
				var results []*mat.Dense
				for _, loss := range []descent.Loss{builtIn, derived} {
					out := s.New(n, 2)
					check.OK(t, loss.Evaluate(s, s.FromGonum(check.Scale(2, residuals)), s.FromVector(labels), out.Col(0), out.Col(1)))
					results = append(results, s.ToGonum(out))
				}
				check.Near(t, "the losses", results[0].ColView(0), results[1].ColView(0), 1e-14)
				check.Near(t, "the slopes", results[0].ColView(1), results[1].ColView(1), 1e-14)
			}
		})
	}
}

func TestDescentReachesItsLimit(t *testing.T) {
	x, y := check.Gaussian(1, 8, 30), check.Gaussian(2, 8, 1)
	limit := check.Ridge(x, y, check.Power(check.AR1(30, 0.5), -1), 0)
	options := descent.Options{Covariance: covariance.Given(check.AR1(30, 0.5))}
	var group sync.WaitGroup
	for _, builtIn := range []descent.Loss{descent.Squared{}, descent.Huber(0.7), descent.LogCosh{}} {
		options.Loss = autodiff.New(builtIn.Curvature(), graphs[builtIn])
		for _, options.Form = range []descent.Form{descent.Primal, descent.Dual} {
			for _, options.Conjugate = range []bool{false, true} {
				options := options
				group.Go(func() {
					trace, err := descent.Fit(t.Context(), check.Backend(t), x, y.ColView(0), options)
					if err != nil || trace.Status != descent.Converged {
						t.Errorf("%T: got %v, %v", builtIn, trace, err)
						return
					}
					check.Near(t, "the limit", trace.Weights, limit, 1e-10)
				})
			}
		}
	}
	group.Wait()
}

// Predictions have fewer digits than residuals, so a start at the limit leaves
// slopes that are all rounding.
func TestStartAtTheLimit(t *testing.T) {
	x, y := check.Gaussian(1, 40, 90), check.Gaussian(2, 40, 1)
	limit := check.Ridge(x, y, nil, 0)
	for _, conjugate := range []bool{false, true} {
		options := descent.Options{Loss: autodiff.New(2, squared), Start: descent.From(limit.ColView(0)), Conjugate: conjugate, Steps: 2000}
		trace, err := descent.Fit(t.Context(), check.Backend(t), x, y.ColView(0), options)
		check.OK(t, err)
		if check.Near(t, "the weights", trace.Weights, limit, 1e-13); trace.Status != descent.Converged {
			t.Errorf("it ended %s after %d steps", trace.Status, trace.Steps)
		}
	}
}

func TestBadGraphs(t *testing.T) {
	for cause, loss := range map[string]*autodiff.Loss{
		"curvature":    autodiff.New(0, squared),
		"its own":      autodiff.New(1, func(_, _ *gg.Node) (*gg.Node, error) { return nil, errors.New("its own error") }),
		"of 3 losses":  autodiff.New(1, func(prediction, _ *gg.Node) (*gg.Node, error) { return gg.Sum(prediction) }),
		"of the loss:": autodiff.New(1, func(_, target *gg.Node) (*gg.Node, error) { return gg.Square(target) }),
	} {
		_, err := descent.Fit(t.Context(), check.Backend(t), check.Gaussian(1, 3, 5), check.Gaussian(2, 3, 1).ColView(0), descent.Options{Loss: loss})
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error that says %q", err, cause)
		}
	}
}
