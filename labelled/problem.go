package labelled

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// Options say how the data becomes numbers. The zero value classifies the
// targets that have labels, and refuses a missing value.
type Options struct {
	Impute   bool   // fill a missing feature with the mean of its column
	Classify bool   // take a target's numbers for labels, as a classifier or Positive also does
	Positive string // the label that is +1; all others are −1
	// BalanceClasses fits with weights under which all classes of a target weigh the same.
	BalanceClasses bool

	Progress func(share float64) // hears of each further share of the work; may be nil

	checksLate     bool // the caller looks for bad features only once it has failed
	scalesCompared bool // a comparison has tried scaling, so the fit gives no advice on it
}

// A problem is data in numbers, with where and how to fit it.
type problem struct {
	Options
	backend backend.Backend

	used               usedRows
	x                  *table.Matrix
	names              Features
	targets            []coded
	groups, givenFolds []int // nil if there are none
	terms              []Term
	covariates         *mat.Dense // the columns of the terms; nil if there are none
	weighted           bool
	// structure is what the folds of a cross-validation respect, beside the groups.
	structure estimators.Structure
	notices   []string
}

// codeTargets codes every target for some estimators.
func (o Options) codeTargets(data Data, candidates ...estimators.Estimator) ([]coded, error) {
	classify := o.Classify || o.Positive != ""
	for _, e := range candidates {
		if e.Groups != nil || e.Ties != nil || e.Covariates != nil || e.Folds != nil || e.SampleWeights != nil {
			return nil, badinput.Errorf("the estimator's Groups, Ties, Covariates, Folds and SampleWeights must be nil: they come from the data")
		}
		if e.Series && e.Structure != nil {
			return nil, badinput.Errorf("give %v or %v, not both", option.Series, option.Independent)
		}
		if err := o.markWeighted(data, e).Validate(); err != nil {
			return nil, err
		}
		kind, _ := e.Kind()
		classify = classify || kind.Classifier
	}
	if err := data.check(); err != nil {
		return nil, err
	}
	targets, weights := make([]coded, len(data.Targets)), data.SampleWeights
	if n, _ := data.X.Dims(); weights == nil {
		weights = slices.Repeat([]float64{1}, n)
	}
	for k, target := range data.Targets {
		var err error
		if targets[k], err = codeWithGaps(target, weights, classify, o.Positive); err != nil {
			return nil, err
		}
		targets[k].balanced = o.BalanceClasses
	}
	if o.BalanceClasses && !haveClasses(targets) {
		return nil, badinput.Errorf("%v needs a target of classes; %v takes numbers for labels", option.ClassWeight.Set("balanced"), option.Classify)
	}
	return targets, nil
}

func haveClasses(targets []coded) bool {
	return slices.ContainsFunc(targets, func(t coded) bool { return t.Classes != nil })
}

// markWeighted returns e with weights if its fit will have some, to ask about its settings or its cost.
func (o Options) markWeighted(data Data, e estimators.Estimator) estimators.Estimator {
	if data.SampleWeights != nil || o.BalanceClasses {
		e.SampleWeights = new(mat.Dense)
	}
	return e
}

// prepare returns the problem of the samples that take part.
func (o Options) prepare(ctx context.Context, b backend.Backend, data Data, candidates ...estimators.Estimator) (p problem, err error) {
	p = problem{Options: o, backend: b, weighted: data.SampleWeights != nil}
	if p.targets, err = o.codeTargets(data, candidates...); err != nil {
		return p, err
	}
	for _, target := range p.targets {
		p.notices = append(p.notices, target.measured().notices(option.SpellingOf(ctx))...)
	}
	// A fit finds a bad value as it reads, so a pass to look for one is spared unless one is likely.
	used := p.usedRows()
	p.x = table.Wrap(data.X)
	if !o.checksLate || o.Impute || used.rows != nil || finite.Not(floats.Sum(p.x.Corner())) {
		filled, err := checkFeatures(ctx, p.x, o.Impute)
		if err != nil {
			return p, err
		}
		p.notices = append(p.notices, filledNotices(filled)...)
	}
	p.names, p.groups, p.givenFolds = data.layout(), holdout.Numbered(data.Groups), holdout.Numbered(data.Folds)
	if p.terms, err = termsOf(data.Covariates); err != nil {
		return p, err
	}
	p.covariates, err = covariateMatrix(p.terms, data.Covariates, used.n)
	if err == nil && used.rows != nil { // only now, so that a fault is named by its row in the data as given
		p, err = o.prepare(ctx, b, data.pick(p.x, used.rows), candidates...)
	}
	p.used = used
	return p, err
}

// checkFeatures returns the number of missing values, which are an error unless they will be filled.
func checkFeatures(ctx context.Context, x *table.Matrix, impute bool) (int, error) {
	gaps, err := x.Check(ctx)
	if err == nil && gaps.Count > 0 && !impute {
		err = option.Errorf("%w; fitting with %v fills such cells", gaps.First, option.Impute.Set("mean"))
	}
	return gaps.Count, err
}

// samples returns their number.
func (p problem) samples() int { return len(p.targets[0].values) }

// rows returns the problem of some samples, which tunes on folds of its own.
func (p problem) rows(rows []int) problem {
	p.x, p.groups, p.targets, p.givenFolds = p.x.Rows(rows), lists.Pick(p.groups, rows), slices.Clone(p.targets), nil
	p.covariates, p.structure = dense.PickRows(p.covariates, rows), p.structure.OnRows(rows)
	for k, target := range p.targets {
		p.targets[k] = target.rows(rows)
	}
	return p
}

// means returns what fills the gaps in each feature, or nil if nothing does.
func (p problem) means(ctx context.Context) ([]float64, error) {
	if !p.Impute {
		return nil, nil
	}
	return p.x.Means(ctx)
}

// fit fits an estimator to the targets. The data is that of p.x.
func (p problem) fit(data *estimators.Data, e estimators.Estimator) (*estimators.Model, error) {
	kind, _ := e.Kind()
	e.Groups, e.Folds, e.Covariates, e.SampleWeights = p.groups, p.givenFolds, p.covariates, p.sampleWeights(e)
	e.Ties = p.ties()
	for _, target := range p.targets {
		if absent := target.classesAbsentFrom(target.values); absent != nil && kind.Classifier { // as may happen in a fold
			return nil, badinput.Errorf("no sample of the class %s of the target %s is left to fit", phrase.Printable(absent[0]), phrase.Printable(target.Name))
		}
	}
	model, err := data.Fit(e, targetMatrix(p.targets...))
	return model, p.explain(err)
}

// ties gives the columns of a target one number. Its classes compete, so they are shrunk alike.
func (p problem) ties() (ties []int) {
	for k, target := range p.targets {
		ties = append(ties, slices.Repeat([]int{k}, target.Columns())...)
	}
	return ties
}

// explain puts a failure to read the features before err, and a column's or a target's name in place of its number.
func (p problem) explain(err error) error {
	if column, ok := errors.AsType[*estimators.ColumnError](err); ok {
		err = badinput.Errorf("column %s %s", phrase.Printable(p.names.Name(column.Column)), column.Fault)
	}
	if failed, ok := errors.AsType[*estimators.TargetError](err); ok {
		name := p.targets[p.ties()[failed.Target]].Name
		err = fmt.Errorf("the target %s has a value in %d of the samples: %w", phrase.Printable(name), failed.Rows, failed.Err)
	}
	return cmp.Or(p.x.Err(), err)
}

// withShare returns the problem as a share of the work.
func (p problem) withShare(share float64) problem {
	if progress := p.Progress; progress != nil {
		p.Progress = func(done float64) { progress(done * share) }
	}
	return p
}

// watched returns x, and reports the reading of it as progress.
func (o Options) watched(x gram.Source) gram.Source {
	if o.Progress == nil || gram.IsSparse(x) {
		return x
	}
	const passes = 2 // of a usual fit: the Gram matrix and the weights
	n, d := x.Dims()
	left := 1.0
	return gram.Watch(x, func(_ *backend.Scope, _ int, panel backend.Matrix) {
		share := min(float64(panel.Rows*panel.Cols)/float64(passes*n*d), left/2)
		left -= share
		o.Progress(share)
	})
}
