package model

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// Data is the name of the model that trains on n of a file's rows, with an intercept, and
// tests on the others.
const Data = "data"

var dataKind = Kind{
	Name: Data,
	Keys: []keys.Key{
		keys.File("data.path").Needed(), keys.File("data.y"),
		{Name: "data.target", Takes: keys.Takes{Text: true, Whole: true, Least: 1, Most: keys.MaxFeatures}},
		keys.Text("data.features"), keys.Text("data.ignore"), keys.Text("data.id"), keys.Text("data.missing"),
		keys.Text("data.group"), keys.Flag("data.independent"),
		keys.Flag("data.transpose"), keys.Flag("data.header"), keys.Whole("data.skip", 0, math.MaxInt32), keys.Text("data.encoding"),
		keys.Key{Name: "data.delimiter"}.Or(",", ";", "|", ":", "tab", "space"), keys.Key{Name: "data.decimal"}.Or(".", ","),
	},
	Size: "d", Base: "n", SizedByFile: true,
	Estimators: rule.Subsets,
	Usual:      []string{"min-norm", "ridge", "zero"},
	read:       readSubsets,
}

func readSubsets(v keys.Values, inputs Inputs) (Population, error) {
	data, err := inputs.Samples(v)
	if err != nil {
		return nil, err
	}
	_, d := data.X.Dims()
	v["d"], v["gamma"] = int64(d), float64(d)/v.Number("n")
	return subsets{Samples: data}, nil
}

// subsets is a cell of that model.
type subsets struct {
	*Samples
	cell Cell
}

func (m subsets) drawKey() string { return fmt.Sprintf("rows=%d", len(m.Y)) }

func (m subsets) prepare(s *backend.Scope, cell Cell, methods []Method) (Model, error) {
	for _, method := range methods {
		if method.Fit != nil || method.uses(rule.OfPrior) || method.uses(rule.OfPrecision) {
			return nil, badinput.Errorf("the data model fits from the inner products of the rows alone, and with these settings %s needs more", method.Estimator)
		}
	}
	switch {
	case cell.N >= len(m.Y):
		return nil, impossible("n = %d leaves no rows to test on, since the file has %d", cell.N, len(m.Y))
	case cell.N < 2:
		return nil, impossible("n must be at least 2, since the intercept takes one sample")
	}
	m.cell = cell
	if err := m.decompose(s); err != nil {
		return nil, err
	}
	if most := len(m.Y) - m.largestGroup(); cell.N > most {
		return nil, impossible("n = %d may leave no group to test on, since the file has %d rows besides its largest group", cell.N, most)
	}
	return m, nil
}

func (subsets) Sampler() string { return Direct }

// split returns the rows to train on, and those to test on. Training takes whole groups until it
// has n rows, and what it leaves of the last group is on neither side.
func (m subsets) split(key backend.Key) (train, test []int) {
	if m.tied == nil {
		order := shuffled(key.Derive("rows"), len(m.Y))
		return order[:m.cell.N], order[m.cell.N:]
	}
	for _, group := range shuffled(key.Derive("groups"), len(m.tied)) {
		rows, room := m.tied[group], m.cell.N-len(train)
		switch {
		case room == 0:
			test = append(test, rows...)
		case room < len(rows):
			train = append(train, lists.Pick(rows, shuffled(key.Derive("rows"), len(rows))[:room])...)
		default:
			train = append(train, rows...)
		}
	}
	return train, test
}

func (m subsets) Data(s *backend.Scope, draw Draw) []Array {
	train, _ := m.split(m.cell.key(draw, Direct))
	return []Array{{"X", false, gram.Rows(gram.Resident(s.FromGonum(m.X)), train)}, {"y", true, gram.Host(1, len(train), lists.Pick(m.Y, train))}}
}

func (m subsets) Trial(s *backend.Scope, draw Draw, methods []Method) ([]Outcome, error) {
	t := s.Temp()
	defer t.Release()
	r := m.regression(t, m.cell.key(draw, Direct))
	outcomes, err := r.outcomes(methods, r.run)
	for k := range outcomes {
		outcomes[k].Excess = math.NaN() // the noise is not known
	}
	return outcomes, err
}

// regression returns a split. Its judge takes the test targets for the true weights, and a fit's
// predictions for the fitted ones, both so scaled that their squared distance is the test error.
func (m subsets) regression(s *backend.Scope, key backend.Key) *regression {
	train, test := m.split(key)
	all, y := gram.Resident(gram.Collect(s, m.rows)), lists.Pick(m.Y, train)
	x, held := gram.Collect(s, gram.Rows(all, train)), gram.Collect(s, gram.Rows(all, test))
	scale, mean := 1/math.Sqrt(float64(len(test))), stat.Mean(y, nil)
	s.AddScaled(held, -1, s.Sub(x.Row(0), gram.Collect(s, gram.Centered(gram.Resident(x))).Row(0)))
	s.Scale(held, scale)
	lessMean := func(targets []float64, factor float64) []float64 {
		targets = slices.Clone(targets)
		for k := range targets {
			targets[k] = factor * (targets[k] - mean)
		}
		return targets
	}
	judge := truth{weights: gram.Host(1, len(test), lessMean(lists.Pick(m.Y, test), scale)), targets: s.FromVector(lessMean(y, 1))}

	r := &regression{response: response{Risk: realized}, s: s, n: len(train), key: key, features: gram.Resident(x), detailed: m.cell.Detailed}
	r.plain = geometry{Design: solve.New(s, r.features, true), express: func(t *backend.Scope, weights gram.Source) gram.Source {
		return gram.Resident(gram.Product(t, weights, gram.Resident(held)))
	}}
	r.known = func(rule.Metric) geometry { return r.plain }
	r.divisor = func(rule.Metric) float64 { return float64(m.cell.D) }
	r.judge, r.realized, r.power = judge, func() truth { return judge }, stat.PopVariance(y, nil)
	r.recovers = func(chain) bool { return false }
	r.resolves = func(rule.Metric, geometry, float64) error { return nil }
	return r
}

func (m subsets) Cost(methods []Method) backend.Cost {
	const copies = 4
	rows, columns := m.rows.Dims()
	t, entries := newTally(m.cell.N, columns, 1), float64(rows)*float64(columns)
	t.add(backend.Cost{Flops: 4 * t.order * entries, Transfer: 8 * entries, Memory: backend.Bytes(copies * entries)})
	t.spectrum(covariance.Identity)
	for _, method := range methods {
		t.method(method)
	}
	return t.Cost
}

func (m subsets) Theory(_ *backend.Scope, methods []Method) (Theory, error) {
	curve, nan := theory.Subsets{N: m.cell.N, Kernel: m.kernel}, math.NaN()
	ofRows := slices.Clone(m.kernel) // about the eigenvalues of their covariance
	for k := range ofRows {
		ofRows[k].Value /= float64(len(m.Y))
	}
	limits := response{Risk: realized}.searchable(newObjective(ofRows, m.cell.N-1, func(lambda float64) theory.Excess {
		return theory.Excess{Bias: curve.Ridge(lambda)}
	}))
	t := Theory{MinimaxExponent: nan}
	t.EffectiveRank, t.EffectiveRankSquared = theory.EffectiveRanks(m.kernel)
	for _, method := range methods {
		risk, lambda := limits.of(method)
		learns := method.isRidge() && lambda >= 0 && !math.IsInf(lambda, 1) && m.vectors != nil
		uneven := learns && !math.IsInf(risk.Total(), 1) && !m.evenLeverage(curve.EffectivePenalty(lambda))
		unrelatedRows := m.tied == nil && m.found.Repeats == nil // as the theory takes them to be
		if method.first().Filter.Negative || !unrelatedRows || uneven {
			risk = unknown
		}
		t.Limits = append(t.Limits, Limit{Risk: risk.Total(), Bias: nan, Variance: nan, KStar: nan})
	}
	return t, nil
}
