package model

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/util/memo"
)

// Linear is the name of the model y = X·w* + ξ.
const Linear = "linear"

var linearKind = Kind{
	Name: Linear,
	Keys: slices.Concat(
		[]keys.Key{signalKey, noiseKey, keys.Real("noise_tails")}, population.DesignKeys, []keys.Key{riskKey},
		population.CovarianceKeys, priorKeys(), []keys.Key{keys.Choice("prior.normalize", "none", "norm", "signal"), lengthKey}, studentKeys,
	),
	Size: "d", Base: "n",
	Estimators: rule.Linear,
	Usual:      []string{"min-norm", "optimal", "ridge"},
	read:       readLinear,
}

type linearSettings struct {
	population.Rows
	risk.Response
	weightPrior
	Normalize   string
	FixedLength bool // of each draw of w*
	Student     student
}

func readLinear(v keys.Values, inputs Inputs) (Population, error) {
	rows, err := population.ReadRows(v, inputs.Files)
	if err != nil {
		return nil, err
	}
	settings := linearSettings{Rows: rows, Response: readResponse(v), Normalize: v.Word("prior.normalize")}
	if settings.NoiseTails = v.Number("noise_tails"); v["noise_tails"] != nil && settings.NoiseTails <= 2 {
		return nil, fmt.Errorf("noise_tails must be above 2, for the noise to have a variance, and is %v", settings.NoiseTails)
	}
	settings.Student = student{v.Word("features.kind"), v.Count(StudentSize)}
	settings.weightPrior, err = readPrior(v, inputs.Files)
	if settings.Weights != nil {
		err = settings.adoptWeights(v)
	}
	if err != nil {
		return nil, err
	}
	err = settings.readLength(v)
	return settings, err
}

// linear is a cell of that model.
type linear struct {
	linearSettings
	cell Cell
	pair covariance.Pair   // at the cell's own d
	test covariance.Matrix // the covariance of the test rows, at that d too
	population.Sampler
	rows rowsKey
	beliefs
	roughPower func() float64 // see boundPower

	mutex   sync.Mutex
	traces  map[covariance.Pair]float64
	extents memo.Map[covariance.Matrix, covariance.Extent]
}

func (settings linearSettings) prepare(s *backend.Scope, cell Cell, methods []plan.Method) (Model, error) {
	if err := cmp.Or(checkResponse(settings.Response), settings.checkPrior(cell.D)); err != nil {
		return nil, err
	}
	sigma, test, err := cell.catalog.covariancesOf(s, settings.Rows, cell.D)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkInverses(sigma, methods), settings.Student.check(cell.D, sigma, methods)); err != nil {
		return nil, err
	}
	if settings.Student == (student{firstFeatures, cell.D}) {
		settings.Student = student{}
	}
	phi, err := cell.catalog.prior(s, settings.Prior, cell.D, sigma)
	if err != nil {
		return nil, err
	}
	l := &linear{linearSettings: settings, cell: cell, test: test, pair: covariance.Pair{D: cell.D, Sigma: sigma, Phi: phi}, traces: map[covariance.Pair]float64{}}
	if l.beliefs, err = newBeliefs(s, cell, settings.Prior, sigma, methods); err != nil {
		return nil, err
	}
	l.roughPower = sync.OnceValue(l.boundPower)
	needs := l.needs(sigma == covariance.Identity && !l.Shifted() && l.seesAll())
	needs.X = needs.X || l.Student.Kind == projection || slices.ContainsFunc(methods, l.needsX)
	needs.Leading = slices.ContainsFunc(methods, seesLeading)
	needs.Test, needs.Seen, needs.Scheme = test, l.Student.Count, cell.Sampler
	needs.Norms = cell.Detailed && slices.ContainsFunc(methods, l.leavesIdentity)
	l.useSampler(needs)
	if l.FixedLength && !l.keepsLength() {
		needs.Exact = true
		l.useSampler(needs)
	}
	return l, nil
}

func (l *linear) useSampler(needs population.Needs) {
	sampler := l.cell.catalog.sampler(l.Rows, l.cell.N, l.pair, needs)
	l.Sampler, l.rows = *sampler, l.cell.rowsKey(l.Rows, sampler)
}

func (l *linear) featuresKey() any { return [2]any{l.rows, l.Student} }

func (l *linear) SamplerName() string { return l.Name }

// needsX reports whether a method tells the coordinates apart by more than Σ and Φ do.
func (l *linear) needsX(m plan.Method) bool {
	return m.NeedsX() || slices.ContainsFunc(m.Stages, func(st rule.Stage) bool {
		return l.assumed(st.Metric, covariance.Identity) != covariance.Identity
	})
}

// leavesIdentity reports whether a method has a metric other than the identity.
func (l *linear) leavesIdentity(m plan.Method) bool {
	return slices.ContainsFunc(m.Stages, func(st rule.Stage) bool { return st.Metric.Of(l.pair.Sigma, l.pair.Phi) != covariance.Identity })
}

// matrix returns a metric that is no estimate, in the coordinates drawn.
func (l *linear) matrix(metric rule.Metric) covariance.Matrix {
	return metric.Of(l.Sigma, l.assumed(metric, l.Phi))
}

// trace returns tr ΣΦ at the cell's own d. For a file that takes O(d³), so trials share it.
func (l *linear) trace(s *backend.Scope, sigma, phi covariance.Matrix) float64 {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	pair := covariance.Pair{D: l.cell.D, Sigma: sigma, Phi: phi}
	if trace, known := l.traces[pair]; known {
		return trace
	}
	trace := pair.Trace(s)
	if s.Err() == nil {
		l.traces[pair] = trace
	}
	return trace
}

// extent returns that of Σ times a metric that is no estimate, in the coordinates drawn.
func (l *linear) extent(metric covariance.Matrix) covariance.Extent {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	extent, _ := l.extents.Get(metric, func() (covariance.Extent, error) {
		return covariance.Pair{D: l.D, Sigma: l.Sigma, Phi: metric}.Extent(l.N), nil
	})
	return extent
}

// rowTrace returns tr Σ.
func (l *linear) rowTrace(s *backend.Scope) float64 {
	return l.trace(s, l.pair.Sigma, covariance.Identity)
}

// divisor returns the m that gives the weights the covariance r²·A/m, for a metric
// A. It is d, but for a prior that is normalised.
func (l *linear) divisor(s *backend.Scope, metric rule.Metric) float64 {
	if metric.Role == rule.OfPrior {
		switch phi := l.assumed(metric, l.pair.Phi); l.Normalize {
		case "norm":
			return l.trace(s, covariance.Identity, phi)
		case "signal":
			return l.trace(s, l.pair.Sigma, phi)
		}
	}
	return float64(l.cell.D)
}

// scale returns the factor of Φ in the covariance of w*.
func (l *linear) scale(s *backend.Scope) float64 { return l.Signal / l.divisor(s, rule.Prior) }

// mu returns the penalty of a stage that is not tuned.
func (l *linear) mu(s *backend.Scope, st rule.Stage) float64 {
	return l.Penalty(st.Filter, l.cell.N, l.divisor(s, st.Metric))
}

func (l *linear) draw(s *backend.Scope, sm *population.Sampler, draw Draw) dataset {
	key := l.cell.key(draw, sm.Key)
	return dataset{
		key: key,
		x:   share(s, draw.Shared, "X", func(s *backend.Scope) gram.Source { return gram.Cached(s, l.DrawRows(s, *sm, key)) }),
		weights: func() gram.Source {
			weights := l.drawWeights(s, *sm, key, l.cell.D)
			if l.Weights == nil {
				weights = l.scaledWeights(s, weights)
			}
			return gram.Cached(s, weights)
		},
		xi:     func() backend.Matrix { return l.DrawNoise(s, key.Derive("noise"), l.cell.N, 1, 1) },
		shared: draw.Shared,
	}
}

func (l *linear) Data(s *backend.Scope, draw Draw) []Array {
	data := l.draw(s, new(l.NewSampler(l.cell.N, l.pair, population.Needs{X: true})), draw)
	if l.Student.Kind == projection {
		return append(data.arrays(s), Array{"Theta", false, l.projection(data.key)})
	}
	return data.arrays(s)
}

func (l *linear) Trial(s *backend.Scope, draw Draw, p *plan.Plan) ([]risk.Outcome, error) {
	return p.InEachPrecision(s, func(t *backend.Scope, p *plan.Plan) ([]risk.Outcome, error) {
		return l.fit(t, l.draw(t, &l.Sampler, draw), p)
	}, l.keepsDigits)
}
