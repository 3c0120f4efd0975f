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
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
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

func (m subsets) DrawKey() string { return fmt.Sprintf("rows=%d", len(m.Y)) }

func (m subsets) prepare(s *backend.Scope, cell Cell, methods []plan.Method) (Model, error) {
	for _, method := range methods {
		if method.Fit != nil || method.Uses(rule.OfPrior) || method.Uses(rule.OfPrecision) {
			return nil, badinput.Errorf("the data model fits from the inner products of the rows alone, and with these settings %s needs more", method.Estimator)
		}
	}
	switch {
	case cell.N >= len(m.Y):
		return nil, population.Impossible("n = %d leaves no rows to test on, since the file has %d", cell.N, len(m.Y))
	case cell.N < 2:
		return nil, population.Impossible("n must be at least 2, since the intercept takes one sample")
	}
	m.cell = cell
	if err := m.decompose(s); err != nil {
		return nil, err
	}
	if most := len(m.Y) - m.largestGroup(); cell.N > most {
		return nil, population.Impossible("n = %d may leave no group to test on, since the file has %d rows besides its largest group", cell.N, most)
	}
	return m, nil
}

func (subsets) SamplerName() string { return population.Direct }

// split returns the rows to train on, and those to test on. Training takes whole groups until it
// has n rows, and what it leaves of the last group is on neither side.
func (m subsets) split(key backend.Key) (train, test []int) {
	if m.tied == nil {
		order := population.Shuffled(key.Derive("rows"), len(m.Y))
		return order[:m.cell.N], order[m.cell.N:]
	}
	for _, group := range population.Shuffled(key.Derive("groups"), len(m.tied)) {
		rows, room := m.tied[group], m.cell.N-len(train)
		switch {
		case room == 0:
			test = append(test, rows...)
		case room < len(rows):
			train = append(train, lists.Pick(rows, population.Shuffled(key.Derive("rows"), len(rows))[:room])...)
		default:
			train = append(train, rows...)
		}
	}
	return train, test
}

func (m subsets) Data(s *backend.Scope, draw Draw) []Array {
	train, _ := m.split(m.cell.key(draw, population.Direct))
	return []Array{{"X", false, gram.Rows(gram.Resident(s.FromGonum(m.X)), train)}, {"y", true, gram.Host(1, len(train), lists.Pick(m.Y, train))}}
}

func (m subsets) Trial(s *backend.Scope, draw Draw, p *plan.Plan) ([]risk.Outcome, error) {
	t := s.Temp()
	defer t.Release()
	outcomes, err := p.Regress(t, m.regression(t, m.cell.key(draw, population.Direct)))
	for k := range outcomes {
		outcomes[k].Excess = math.NaN() // the noise is not known
	}
	return outcomes, err
}

// regression returns a split. Its truth takes the test targets for the true weights, and a fit's
// predictions for the fitted ones, both so scaled that their squared distance is the test error.
func (m subsets) regression(s *backend.Scope, key backend.Key) *risk.Regression {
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
	d := splitDraw{subsets: m}
	d.truth = risk.Truth{Weights: gram.Host(1, len(test), lessMean(lists.Pick(m.Y, test), scale)), Targets: s.FromVector(lessMean(y, 1))}
	d.plain.Design = solve.New(s, gram.Resident(x), true)
	d.plain.ToScored = func(t *backend.Scope, weights gram.Source) gram.Source {
		return gram.Resident(gram.Product(t, weights, gram.Resident(held)))
	}
	given := risk.Data{Key: key, Features: gram.Resident(x), Power: stat.PopVariance(y, nil), Detailed: m.cell.Detailed}
	given.Risk = risk.Realized
	return risk.NewRegression(s, d, given)
}

// splitDraw implements [risk.Draw] for one split of a file. There is one truth, and nothing to average over.
type splitDraw struct {
	subsets
	plain risk.Geometry
	truth risk.Truth
}

func (d splitDraw) Geometry(rule.Metric) risk.Geometry                { return d.plain }
func (d splitDraw) Divisor(rule.Metric) float64                       { return float64(d.cell.D) }
func (d splitDraw) RowTrace() float64                                 { return d.kernel.Sum(itself) / float64(len(d.Y)) }
func (d splitDraw) Truth() risk.Truth                                 { return d.truth }
func (d splitDraw) MeanOverWeights() risk.Scorer                      { return d.truth }
func (d splitDraw) SampleWeights(int, float64) risk.Truth             { return d.truth }
func (splitDraw) RecoversTruth(risk.Fit) bool                         { return false }
func (splitDraw) CheckRank(rule.Metric, risk.Geometry, float64) error { return nil }

func (m subsets) Plan(methods []plan.Method) *plan.Plan {
	const copies = 4
	rows, columns := m.rows.Dims()
	c, entries := plan.NewCounter(m.cell.N, columns, 1), float64(rows)*float64(columns)
	c.Add(backend.Cost{Flops: 4 * c.Side * entries, Transfer: 8 * entries, Memory: backend.Bytes(copies * entries)})
	c.Spectrum(covariance.Identity)
	p := plan.Plain(methods, risk.Realized)
	for _, step := range p.Steps {
		c.Step(step)
	}
	p.Cost = c.Cost
	return p
}

func (m subsets) Theory(_ *backend.Scope, methods []plan.Method) (Theory, error) {
	curve, nan := theory.Subsets{N: m.cell.N, Kernel: m.kernel}, math.NaN()
	ofRows := slices.Clone(m.kernel) // about the eigenvalues of their covariance
	for k := range ofRows {
		ofRows[k].Value /= float64(len(m.Y))
	}
	limits := searchable(newObjective(ofRows, m.cell.N-1, func(lambda float64) theory.Excess {
		return theory.Excess{Bias: curve.Ridge(lambda)}
	}), nil, risk.Realized)
	t := Theory{MinimaxExponent: nan}
	t.EffectiveRank, t.EffectiveRankSquared = theory.EffectiveRanks(m.kernel)
	for _, method := range methods {
		limit, lambda := limits.of(method, 0)
		learns := method.IsRidge() && lambda >= 0 && !math.IsInf(lambda, 1) && m.vectors != nil
		uneven := learns && !math.IsInf(limit.Risk, 1) && !m.evenLeverage(curve.EffectivePenalty(lambda))
		unrelatedRows := m.tied == nil && m.found.Repeats == nil // as the theory takes them to be
		if method.First().Filter.Negative || !unrelatedRows || uneven {
			limit = NoLimit()
		}
		limit.Excess, limit.Bias, limit.Variance = nan, nan, nan // the noise is not known
		t.Limits = append(t.Limits, limit)
	}
	return t, nil
}
