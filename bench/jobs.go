package bench

import (
	"fmt"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/estimators/covariance/glasso"
	"github.com/ridgeless/ridgeless/estimators/descent"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// descentStep is one step in the O(nd) form, whose bytes are those of two passes over X.
func descentStep(n, d int) Work {
	const gradients, operations = 32, 6
	entries := float64(n) * float64(d)
	halfCopied := copying(n, max(d/2, 1)) // takes the same memory, and so the same caches
	return Work{
		Op: "descent", N: n, D: d, flops: 4 * entries, bytes: 16 * entries, repeats: gradients, yardstick: &halfCopied,
		cost: backend.Cost{Flops: gradients * flopsPerByte * 16 * entries, Steps: gradients * operations, Memory: backend.Bytes(entries + 128*float64(n) + 40*float64(d) + 8*gradients)},
		prepare: func(s *backend.Scope) (runner, error) {
			x, y := gram.Resident(gaussian(s, 1, n, d)), gaussian(s, 2, n, 1)
			return func(s *backend.Scope, start func()) (func() []float64, error) {
				// A short step keeps it from converging, and from depending on an estimated eigenvalue.
				options := descent.Options{Loss: &firstUse{start: start}, Form: descent.Primal, Steps: gradients - 1, Step: 0.01 * float64(n) / float64(n+d)}
				trace, err := descent.Run(s, x, y, options)
				return func() []float64 { return trace.Loss }, err
			}, nil
		},
	}
}

// firstUse is the squared loss. It starts the clock at the first step, after the set-up.
type firstUse struct {
	descent.Squared
	start func()
}

func (l *firstUse) Evaluate(s *backend.Scope, residual, y, values, slopes backend.Matrix) error {
	if l.start != nil {
		l.start()
		l.start = nil
	}
	return l.Squared.Evaluate(s, residual, y, values, slopes)
}

// graphicalLasso estimates the precision of an AR(1) chain.
func graphicalLasso(n, d int) Work {
	const rho = 0.5
	options := glasso.Options{Alpha: 4.5 / math.Sqrt(float64(n))} // above most of the noise in S
	return Work{
		Op: "glasso", N: n, D: d, cost: glasso.Cost(n, d), tolerance: 10 * glasso.DefaultTol,
		prepare: func(s *backend.Scope) (runner, error) {
			x := gaussian(s, 1, n, d)
			s.Scale(x.ColRange(1, d), math.Sqrt(1-rho*rho))
			s.Scan(rho, x)
			return func(s *backend.Scope, _ func()) (func() []float64, error) {
				theta, err := glasso.Fit(s, x, options)
				return func() []float64 {
					sums := make([]float64, d)
					for k, row := range theta.Index {
						sums[row] += theta.Value[k]
					}
					return sums
				}, err
			}, nil
		},
	}
}

// fit is ridge regression on white features, tuned by leave-one-out.
func fit(n, d int) Work {
	const targets = 10
	return fitting("fit", estimators.Estimator{}, n, d, targets, func(s *backend.Scope, x, y backend.Matrix) {
		s.Gemm(1/math.Sqrt(float64(d)), x, gaussian(s, 3, d, targets), 1, y)
	})
}

// svm is the hard-margin SVM on features of variance 1/j, under which some
// samples are no support vectors. Only wide data gets noisy labels, since tall
// data would not be separable with them.
func svm(n, d int) Work {
	return fitting("svm", estimators.Estimator{Name: "svm", Quick: true}, n, d, 1, func(s *backend.Scope, x, y backend.Matrix) {
		scales := gram.Collect(s, gram.Entries(1, d, func(_, j int) float64 { return 1 / math.Sqrt(float64(j+1)) }))
		s.Map(backend.Product, 1, x, 0, scales.Broadcast(n, d), x)
		noise := 4.0
		if d <= n {
			noise = 0
		}
		s.Gemm(1, x, gaussian(s, 3, d, 1), noise, y)
		for _, m := range []backend.Matrix{x, y} { // a mirrored sample, so that both classes occur at any n
			s.Copy(m.Row(1), m.Row(0))
			s.Scale(m.Row(1), -1)
		}
		s.Map(backend.Step, 1, y, -1, y, y)
	})
}

// fitting is the fit of data that starts on the host. shape makes that data from Gaussian noise.
func fitting(op string, e estimators.Estimator, n, d, targets int, shape func(s *backend.Scope, x, y backend.Matrix)) Work {
	cost := e.Cost(n, d, targets)
	cost.Memory += backend.Bytes(2 * float64(n+targets) * float64(d+targets)) // as drawn, and on the host
	return Work{
		Op: op, N: n, D: d, cost: cost, flops: float64(n) * float64(n) * float64(d) * min(1, float64(d)/float64(n)),
		prepare: func(s *backend.Scope) (runner, error) {
			t := s.Temp()
			defer t.Release()
			features, responses := gaussian(t, 1, n, d), gaussian(t, 2, n, targets)
			shape(t, features, responses)
			x, y := gram.Host(n, d, t.Values(features)), t.ToGonum(responses)
			return func(s *backend.Scope, _ func()) (func() []float64, error) {
				fitted, err := e.FitSource(s, x, y)
				return func() []float64 { return fitted.Weights().RawMatrix().Data }, err
			}, t.Err()
		},
	}
}

const standardCell = `
n = %d
d = %d
estimators = ["min-norm", "min-variance", "optimal", "best-possible"]
covariance.kind = "exponential"
sampler = "direct"
`

// cell is one trial of the standard cell. Its flops are those of its three Gram matrices.
func cell(s *backend.Scope, n, d int) (Work, error) {
	sweep, err := settings.Parse("cell", fmt.Sprintf(standardCell, n, d))
	if err != nil {
		return Work{}, err
	}
	w, err := trial(s, sweep.Cells[0])
	if d > n {
		products := syrk(n, min(d, 8192))
		w.flops, w.yardstick = 3*float64(n)*float64(n)*float64(d), &products
	}
	return w, err
}

// Cells returns the work of one trial of each cell of a sweep. It uses s to check them.
func Cells(s *backend.Scope, sweep *settings.Settings) ([]Work, error) {
	works := make([]Work, len(sweep.Cells))
	for i, c := range sweep.Cells {
		label := sweep.Label(c.Values)
		w, err := trial(s, c)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", label, err)
		}
		works[i], works[i].Label = w, label
	}
	return works, nil
}

func trial(s *backend.Scope, c settings.Cell) (Work, error) {
	methods := c.ModelMethods()
	m, err := model.New(s, c.Cell, methods)
	if err != nil {
		return Work{}, err
	}
	p := m.Plan(methods)
	risksOf := func(s *backend.Scope, repeat int) (risks []float64, err error) {
		outcomes, err := m.Trial(s, model.Draw{Seed: c.Seed, Repeat: repeat}, p)
		for _, outcome := range outcomes {
			if outcome.Err != nil || math.IsNaN(outcome.Risk-outcome.Risk) {
				outcome.Risk = -1 // backends must agree on having no finite result
			}
			risks = append(risks, outcome.Risk)
		}
		return risks, err
	}
	run := func(s *backend.Scope, _ func()) (func() []float64, error) {
		risks, err := risksOf(s, 0)
		return func() []float64 { return risks }, err
	}
	cost := p.Cost
	w := Work{Op: "cell", N: c.N, D: c.Features(), cost: cost, flops: cost.HostFlops(), tolerance: 1e-6, trial: risksOf}
	for _, method := range methods {
		if slices.ContainsFunc(method.Estimates(), func(o estimate.Options) bool { return o.Kind == estimate.Glasso }) {
			w.tolerance = 10 * glasso.DefaultTol
		}
	}
	w.prepare = func(*backend.Scope) (runner, error) { return run, nil }
	return w, nil
}
