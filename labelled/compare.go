package labelled

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/estimators/covariance/glasso"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// DefaultFolds is the number of folds unless [CompareOptions] names another.
const DefaultFolds = 10

// CompareOptions are the settings of [Compare].
type CompareOptions struct {
	Options
	Folds int    // at most so many, unless the data has its own; 0 means DefaultFolds
	Seed  uint64 // of the shuffle that deals the samples into folds, whatever their order
}

// A Comparison is the outcome of cross-validation. Its JSON is what
// "ridgeless compare --json" prints.
type Comparison struct {
	N       int    `json:"n"`
	D       int    `json:"d"`
	Folds   int    `json:"folds"`
	Groups  int    `json:"groups,omitempty"`
	Reach   int    `json:"reach,omitempty"` // the rows left out on each side of a fold of a series
	Backend string `json:"backend"`

	Targets  []Ranking `json:"targets"`
	Overall  *Ranking  `json:"overall,omitempty"` // of several targets together
	Failures []Failure `json:"failures,omitempty"`
	Notices  []string  `json:"-"`

	targets []coded
	used    usedRows
	scores  map[string]*mat.Dense
}

// HeldOut returns the prediction of each sample, from the fold that held it out, by an
// estimator of the rankings. It is nil for any other name.
func (c *Comparison) HeldOut(estimator string) *Predictions {
	if c.scores[estimator] == nil {
		return nil
	}
	p := &Predictions{Scores: mat.DenseCopyOf(c.scores[estimator])}
	for k, own := range columnsOf(outputsOf(c.targets), p.Scores) {
		target := c.targets[k]
		p.Targets = append(p.Targets, target.target(target.comparedDecisions(own, estimator != Baseline)))
	}
	return c.used.spread(p)
}

// Outputs describes the targets, in the order of the scores' columns.
func (c *Comparison) Outputs() []Output { return cloneOutputs(outputsOf(c.targets)) }

// A Failure is an estimator that could not be fitted in some fold, and so has no rank.
type Failure struct {
	Estimator string `json:"estimator"`
	Reason    string `json:"reason"`
}

// A contender is an estimator, with its score for each sample from the fold that held it out.
type contender struct {
	name      string
	estimator estimators.Estimator
	scores    *mat.Dense
	failure   error
}

func (p problem) newContender(name string, e estimators.Estimator) *contender {
	n, _ := p.x.Dims()
	e.Quick = true
	return &contender{name: name, estimator: e, scores: mat.NewDense(n, countColumns(outputsOf(p.targets)), nil)}
}

// crossValidate records the scores of one fold, which is a share of the work.
func (p problem) crossValidate(ctx context.Context, b backend.Backend, o Options, fold holdout.Fold, baseline *contender, contenders []*contender, share float64) error {
	n, _ := p.x.Dims()
	rows := holdout.Without(fold.Out, n)
	training := p.rows(rows)
	training.structure.Relations = holdout.RelationsOn(p.structure.Relations, rows)
	heldOut := p.newHeldOut(fold, training)
	baseline.record(heldOut, heldOut.constantScores())
	return backend.Run(ctx, b, 0, func(s *backend.Scope) error {
		return o.scoreFold(ctx, s, training, heldOut, contenders, share)
	})
}

// Compare ranks estimators by k-fold cross-validation, beside the constant
// [Baseline]. Classes are spread evenly over the folds, a group is never
// split, and a structure in the rows is respected as in [Fit]. Imputing, scaling, estimating a covariance and tuning all see only a
// fold's training samples. It is an error if no estimator can be fitted.
func Compare(ctx context.Context, b backend.Backend, data Data, candidates []estimators.Estimator, options CompareOptions) (*Comparison, error) {
	data, used, err := options.withoutUnused(ctx, data, candidates...)
	if err != nil {
		return nil, err
	}
	candidates = slices.Clone(candidates)
	for k, e := range candidates {
		candidates[k] = used.estimator(e)
	}
	c, err := compareUsed(ctx, b, data, candidates, options)
	if err != nil {
		return nil, err
	}
	c.N, c.used = used.n, used
	return c, nil
}

// compareUsed compares on data in which every sample takes part.
func compareUsed(ctx context.Context, b backend.Backend, data Data, candidates []estimators.Estimator, options CompareOptions) (*Comparison, error) {
	p, err := options.prepare(ctx, data, candidates...)
	if err != nil {
		return nil, err
	}
	if _, err := options.folds(len(p.units())); err != nil {
		return nil, err
	}
	if err := p.examine(ctx, b, candidates, options.Options); err != nil {
		return nil, err
	}
	if p.structure.LooksLikeSeries {
		options.Options = options.sharingProgress(2)
	}
	folds, units, err := p.folds(ctx, b, options)
	if err != nil {
		return nil, err
	}
	c := &Comparison{Folds: len(folds), Reach: p.structure.Reach, Backend: b.Device().ID, Notices: p.notices}
	c.N, c.D = p.x.Dims()
	if p.groups != nil {
		c.Groups = len(units)
	}

	baseline := p.newContender(Baseline, estimators.Estimator{})
	contenders, err := c.runFolds(ctx, b, p, options.Options, folds, baseline, candidates)
	if err != nil {
		return nil, err
	}
	p.rebalanceClasses(baseline, contenders)
	for k := range p.targets {
		p.targets[k].groups = p.groups
	}
	c.Targets, c.Overall = rankAll(p.targets, units, baseline, contenders)
	c.targets, c.scores = p.targets, map[string]*mat.Dense{Baseline: baseline.scores}
	for _, ranked := range contenders {
		c.scores[ranked.name] = ranked.scores
	}
	if p.structure.LooksLikeSeries {
		if err := c.addSeriesErrors(ctx, b, data, candidates, options); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// runFolds cross-validates the candidates, and the covariates alone if there are any. It returns
// those that every fold could fit, and records the failures of the others.
func (c *Comparison) runFolds(ctx context.Context, b backend.Backend, p problem, o Options, folds []holdout.Fold, baseline *contender, candidates []estimators.Estimator) (contenders []*contender, err error) {
	var covariatesOnly *contender
	if p.covariates != nil && len(candidates) > 0 {
		covariatesOnly = p.newContender(CovariatesOnly, estimators.Estimator{Name: "zero", NoIntercept: candidates[0].NoIntercept, Standardize: candidates[0].Standardize})
		contenders = append(contenders, covariatesOnly) // early, so that it wins a tie
	}
	for _, e := range candidates {
		contenders = append(contenders, p.newContender(Describe(e), e))
	}
	for k, fold := range folds {
		if err := p.crossValidate(ctx, b, o, fold, baseline, contenders, 1/float64(len(folds))); err != nil {
			return nil, err
		}
		for _, failed := range contenders {
			if errors.Is(failed.failure, glasso.ErrOverBudget) {
				c.Failures = append(c.Failures, Failure{failed.name, "it was left out, since it takes too long on this data; name it to run it anyway"})
			} else if failed.failure != nil {
				c.Failures = append(c.Failures, Failure{failed.name, option.SpellingOf(ctx).Sprintf("in fold %d, %v", k+1, failed.failure)})
			}
		}
		left := slices.DeleteFunc(slices.Clone(contenders), func(one *contender) bool { return one.failure != nil })
		isCandidate := func(one *contender) bool { return one != covariatesOnly }
		if first := slices.IndexFunc(contenders, isCandidate); first >= 0 && !slices.ContainsFunc(left, isCandidate) {
			return nil, fmt.Errorf("%s, in fold %d: %w", contenders[first].name, k+1, contenders[first].failure)
		}
		contenders = left
	}
	return contenders, nil
}

// examine reports what would spoil every fold, and finds the structure that the folds must respect.
func (p *problem) examine(ctx context.Context, b backend.Backend, candidates []estimators.Estimator, o Options) error {
	means, err := p.means(ctx, o)
	if err != nil || len(candidates) == 0 {
		return err
	}
	err = backend.Run(ctx, b, 0, func(s *backend.Scope) (err error) {
		_, d := p.x.Dims()
		for _, e := range candidates {
			if err := e.CheckMatrices(s, d); err != nil {
				return err
			}
		}
		first := candidates[0]
		if first.Structure != nil {
			p.structure = *first.Structure
			return nil
		}
		plain := estimators.Estimator{NoIntercept: first.NoIntercept, Standardize: first.Standardize, Precision: first.Precision, Series: first.Series}
		plain.Groups, plain.Covariates, plain.Ties = p.groups, p.covariates, p.ties()
		for _, e := range candidates {
			plain.Kernel = cmp.Or(plain.Kernel, e.Kernel)
		}
		p.structure, err = estimators.NewData(s, p.x.Filled(means)).FindStructure(plain, targetMatrix(p.targets))
		p.notices = append(p.notices, p.structure.Notices(option.SpellingOf(ctx))...)
		return err
	})
	p.groups = holdout.Join(p.groups, p.structure.Repeats)
	return p.explain(err)
}

func (o CompareOptions) folds(units int) (int, error) {
	switch count := cmp.Or(o.Folds, DefaultFolds); {
	case count < 2:
		return 0, badinput.Errorf("cross-validation takes at least 2 folds, not %d", count)
	case units < 3:
		return 0, badinput.Errorf("cross-validation with tuning takes at least 3 samples, or 3 groups, and there are %d", units)
	default:
		return min(count, units), nil
	}
}

// CompareCost returns the work of [Compare], or what is wrong with the settings
// or the targets. It reads only the first few features.
func CompareCost(data Data, candidates []estimators.Estimator, options CompareOptions) (cost backend.Cost, err error) {
	targets, err := options.codeTargets(data, candidates...)
	if err != nil {
		return cost, err
	}
	n, d := data.X.Dims()
	units := n
	if data.Groups != nil {
		units = len(tally(data.Groups))
	}
	folds, err := options.folds(units)
	if err != nil {
		return cost, err
	}
	if data.Folds != nil {
		folds = len(tally(data.Folds))
	}
	traits := data.traits()
	rows, columns := n-n/folds, countColumns(outputsOf(targets))
	for _, e := range candidates {
		cost = cost.Plus(options.markWeighted(data, e).CostWith(traits, rows, d, columns))
	}
	cost = cost.Times(float64(folds))
	// Each estimator and the baseline leave their scores and losses. An estimator may leave a Gram matrix and its eigenvectors to the next.
	cost.Memory += backend.Bytes(float64(len(candidates)+1) * (3*float64(n*columns) + 2*float64(rows)*float64(min(rows, d))))
	cost.Memory += backend.Bytes(5 * float64(n) * float64(traits.Covariates)) // of all samples, beside those of a fold
	return cost, nil
}
