package model

import (
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A testCell has the settings of every model side by side, for tests to vary.
type testCell struct {
	Model             string
	N, D              int
	Design, Sampler   string
	Precision         string
	Detailed          bool
	Covariance, Prior covariance.Spec
	Signal, Noise     float64
	Risk, Normalize   string
	Width             int
	Activation        string
	Center            center
}

func (c testCell) cell() Cell {
	rows, y := population.Rows{Design: c.Design, Covariance: c.Covariance}, risk.Response{Signal: c.Signal, Noise: c.Noise, Risk: c.Risk}
	populations := map[string]Population{
		Linear:         linearSettings{Rows: rows, Response: y, weightPrior: weightPrior{Prior: c.Prior}, Normalize: c.Normalize},
		Teacher:        teacherSettings{Rows: rows, weightPrior: weightPrior{Prior: c.Prior}, Signal: c.Signal},
		RandomFeatures: featureSettings{y, c.Width, c.Activation},
		Mixture:        mixtureSettings{Rows: rows, Center: c.Center},
	}
	return Cell{Model: c.Model, N: c.N, D: c.D, Sampler: c.Sampler, Precision: c.Precision, Detailed: c.Detailed, Population: populations[c.Model]}
}

func (c testCell) key(draw Draw, sampler string) backend.Key {
	return c.cell().withDrawKey().key(draw, sampler)
}

func (c testCell) prepare(s *backend.Scope, list []testMethod) (Model, error) {
	methods, err := c.read(list)
	if err != nil {
		return nil, badinput.Errorf("%w", err)
	}
	return New(s, c.cell(), methods)
}

func (c testCell) read(list []testMethod) (methods []plan.Method, err error) {
	methods = make([]plan.Method, len(list))
	for k, m := range list {
		if m.Fit != nil {
			methods[k] = plan.Method{Estimator: m.Estimator, Fit: func(trial *plan.Trial) (plan.Answer, error) {
				weights, err := m.Fit(trial.X, trial.Y)
				return plan.Answer{Weights: weights}, err
			}}
		} else if methods[k], err = KindOf(c.Model).ReadMethod(m.values(), nil); err != nil {
			return nil, err
		}
	}
	return methods, nil
}

// A testMethod has the options of every estimator side by side.
type testMethod struct {
	Estimator                        string
	Lambda                           float64
	Tune                             string
	SNR                              *float64
	Prior                            *covariance.Spec
	Alpha                            float64
	Covariance, CV                   string
	Preconditioner, Start, Iteration string
	Steps                            int
	Fit                              fitter
}

type fitter = func(x *mat.Dense, y []float64) ([]float64, error)

const toConvergence = -1

func (m testMethod) values() keys.Values {
	v := keys.Values{
		"estimator": m.Estimator, "ridge.lambda": m.Lambda,
		"empirical.alpha": m.Alpha, "empirical.covariance": m.Covariance, "empirical.cv": m.CV,
		"descent.preconditioner": m.Preconditioner, "descent.start": m.Start, "descent.method": m.Iteration,
		"sgd.step": 0.5, "pcr.components": "cv",
		"lasso.lambda": m.Lambda, "lasso.l1_ratio": 1.0, "logistic.lambda": m.Lambda, "huber.lambda": m.Lambda, "huber.threshold": 1.0,
	}
	if m.Tune != "" {
		v["ridge.lambda"] = m.Tune
	}
	if m.Steps != toConvergence {
		v["descent.steps"] = int64(m.Steps)
	}
	if m.SNR != nil {
		v["optimal.snr"] = *m.SNR
	}
	if m.Prior != nil {
		v["optimal.prior.kind"] = m.Prior.Kind
		for name, value := range m.Prior.Parameters {
			v["optimal.prior."+name] = value
		}
	}
	return v
}
