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
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// DefaultFolds is the number of folds unless [CompareOptions] names another.
const DefaultFolds = 10

// CompareOptions are the settings of [Compare].
type CompareOptions struct {
	Options
	Folds int    // at most so many, unless the data has its own; 0 means DefaultFolds
	Seed  uint64 // of the shuffle that deals the samples into folds, whatever their order
	// Memory is the bytes beyond which candidates that have a Budget are left out; 0 means no limit.
	Memory int64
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

	// Best is the first of the candidates in the ranking on the only target, or on all together.
	Best string `json:"best"`

	Targets  []Ranking `json:"targets"`
	Overall  *Ranking  `json:"overall,omitempty"` // of several targets together
	Failures []Failure `json:"failures,omitempty"`
	Notices  []string  `json:"-"`

	targets []coded
	used    usedRows
	scores  map[string]*mat.Dense
	winner  estimators.Estimator
	options Options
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

// A Failure is an estimator that was left out or could not be fitted in some fold, and so has no rank.
type Failure struct {
	Estimator string `json:"estimator"`
	Reason    string `json:"reason"`
}

// Compare ranks estimators by k-fold cross-validation, beside the constant
// [Baseline]. Classes are spread evenly over the folds, a group is never
// split, and a structure in the rows is respected as in [Fit]. Imputing, scaling, estimating a covariance and tuning all see only a
// fold's training samples. It is an error if no estimator can be fitted.
// A candidate that has a Budget is left out if its estimated cost in a fold is higher.
func Compare(ctx context.Context, b backend.Backend, data Data, candidates []estimators.Estimator, options CompareOptions) (*Comparison, error) {
	p, err := options.prepare(ctx, b, data, candidates...)
	if err != nil {
		return nil, err
	}
	if _, err := options.folds(len(p.units())); err != nil {
		return nil, err
	}
	plan, err := planComparison(data, candidates, options)
	if err != nil {
		return nil, err
	}
	c, err := p.compare(ctx, lists.Map(plan.candidates, p.used.estimator), namesOf(plan.candidates), options)
	if err != nil {
		return nil, err
	}
	c.Failures = append(plan.leftOut, c.Failures...)
	c.pickWinner(plan.candidates, options.Options)
	return c, nil
}

func (p problem) compare(ctx context.Context, candidates []estimators.Estimator, names []string, options CompareOptions) (*Comparison, error) {
	if err := p.examine(ctx, candidates); err != nil {
		return nil, err
	}
	if p.structure.LooksLikeSeries { // which takes a second comparison
		p = p.withShare(0.5)
	}
	scheme, err := p.folds(ctx, options)
	if err != nil {
		return nil, err
	}
	units := p.independentUnits(scheme)
	c := &Comparison{
		N: p.used.n, D: p.names.Count, Folds: len(scheme.Folds()), Reach: scheme.Reach, Backend: p.backend.Device().ID,
		Notices: p.notices, targets: p.targets, used: p.used, scores: map[string]*mat.Dense{},
	}
	if p.groups != nil {
		c.Groups = len(units)
	}

	contenders := p.contenders(candidates, names)
	baseline, err := p.crossValidate(ctx, scheme, contenders...)
	if err != nil {
		return nil, err
	}
	if err := allFailed(contenders[len(contenders)-len(candidates):]); err != nil {
		return nil, err
	}
	c.Failures = failuresOf(contenders, option.SpellingOf(ctx))
	contenders = slices.DeleteFunc(contenders, (*contender).failed)
	p.rebalanceClasses(baseline, contenders)
	for k := range p.targets {
		p.targets[k].groups = p.groups
	}
	c.Targets, c.Overall = rankAll(p.targets, units, baseline, contenders)
	for _, ranked := range append(contenders, baseline) {
		c.scores[ranked.name] = ranked.scores
	}
	if p.structure.LooksLikeSeries {
		if err := p.addSeriesScores(ctx, c, candidates, names, options); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// independentUnits returns the sets of rows whose errors are independent of each other.
func (p problem) independentUnits(scheme holdout.Scheme) [][]int {
	if scheme.Reach == 0 {
		return p.units()
	}
	return lists.Map(scheme.Folds(), func(stretch holdout.Fold) []int { return stretch.Scored })
}

// contenders returns the candidates. Any covariates alone come first, so that they win a tie.
func (p problem) contenders(candidates []estimators.Estimator, names []string) (all []*contender) {
	if p.covariates != nil && len(candidates) > 0 {
		first := candidates[0]
		all = append(all, p.newContender(CovariatesOnly, estimators.Estimator{Name: "zero", NoIntercept: first.NoIntercept, Standardize: first.Standardize}))
	}
	for k, name := range names {
		all = append(all, p.newContender(name, candidates[k]))
	}
	return all
}

func byLastFold(a, b *contender) int { return a.lastFold - b.lastFold }

// allFailed returns the failure of the contender that lasted longest, if none got through every fold.
func allFailed(contenders []*contender) error {
	if len(contenders) == 0 || !lists.All(contenders, (*contender).failed) {
		return nil
	}
	last := slices.MaxFunc(contenders, byLastFold)
	return fmt.Errorf("%s, in fold %d: %w", last.name, last.lastFold, last.failure)
}

// failuresOf lists them in the order in which they happened.
func failuresOf(contenders []*contender, spelling option.Spelling) (failures []Failure) {
	for _, c := range slices.SortedStableFunc(slices.Values(contenders), byLastFold) {
		if errors.Is(c.failure, glasso.ErrOverBudget) {
			failures = append(failures, Failure{c.name, tooSlow})
		} else if c.failed() {
			failures = append(failures, Failure{c.name, spelling.Sprintf("in fold %d, %v", c.lastFold, c.failure)})
		}
	}
	return failures
}

// rebalanceClasses applies rebalance to the contenders' scores of classes, and then to the baseline's.
func (p problem) rebalanceClasses(baseline *contender, contenders []*contender) {
	outputs := outputsOf(p.targets)
	constants := columnsOf(outputs, baseline.scores)
	for _, c := range append(slices.Clip(contenders), baseline) {
		for k, own := range columnsOf(outputs, c.scores) {
			target := p.targets[k]
			target.logOdds = givesLogOdds(c.estimator)
			switch {
			case target.Classes == nil || !fitsMean(c.estimator):
			case p.BalanceClasses && c != baseline: // their mean is then the same in every fold
				target.restoreTies(own)
			default:
				target.rebalance(own, constants[k], target.weights)
			}
		}
	}
}

// examine reports what would spoil every fold, and finds the structure that the folds must respect.
func (p *problem) examine(ctx context.Context, candidates []estimators.Estimator) error {
	means, err := p.means(ctx)
	if err != nil || len(candidates) == 0 {
		return err
	}
	err = backend.Run(ctx, p.backend, 0, func(s *backend.Scope) (err error) {
		for _, e := range candidates {
			if err := e.CheckMatrices(s, p.names.Count); err != nil {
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
		p.structure, err = estimators.NewData(s, p.x.Filled(means)).FindStructure(plain, targetMatrix(p.targets...))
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
