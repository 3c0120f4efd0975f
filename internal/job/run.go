package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/data/roles"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/labelled"
)

// Data is what a request is run on.
type Data struct {
	labelled.Data
	Covariance, Prior mat.Matrix // if not nil, in place of the request's text
}

// A FitResult is a model, with the estimator that made it.
type FitResult struct {
	Estimator estimators.Estimator
	Model     *labelled.Model
	Report    *labelled.Report
}

// Run fits the estimator, and passes its notices to the runner.
func (f Fit) Run(ctx context.Context, r Runner, data Data) (result FitResult, err error) {
	e, err := f.Check()
	if err != nil {
		return result, err
	}
	if err := f.complete(&e, data); err != nil {
		return result, err
	}
	return r.fit(ctx, data, e, f.coding(), nil)
}

// Refit fits the winner of a comparison to all of its data.
func (r Runner) Refit(ctx context.Context, data Data, comparison *labelled.Comparison) (FitResult, error) {
	e, options := comparison.Winner()
	if first := cmp.Or(comparison.Overall, &comparison.Targets[0]).Entries[0].Estimator; first != comparison.Best {
		r.Notify(fmt.Sprintf("%s did no better than %s, so the features may be of no use", comparison.Best, first))
	}
	return r.fit(ctx, data, e, options, comparison.Notices)
}

// fit passes on the notices that have not been given yet.
func (r Runner) fit(ctx context.Context, data Data, e estimators.Estimator, options labelled.Options, given []string) (result FitResult, err error) {
	cost, err := labelled.FitCost(data.Data, e, options)
	if err != nil {
		return result, err
	}
	result.Estimator = e
	err = r.run("fit", cost, func(b backend.Backend, advance func(float64)) (err error) {
		options.Progress = advance
		result.Model, result.Report, err = labelled.Fit(ctx, b, data.Data, e, options)
		return cmp.Or(readError(data.X), err)
	})
	if err == nil {
		r.Notify(lists.Filter(result.Report.Notices, func(notice string) bool { return !slices.Contains(given, notice) })...)
	}
	return result, err
}

// Run ranks the estimators, and passes the notices to the runner.
func (c Compare) Run(ctx context.Context, r Runner, data Data) (comparison *labelled.Comparison, err error) {
	shared, err := c.Check()
	if err != nil {
		return nil, err
	}
	if err := c.complete(&shared, data); err != nil {
		return nil, err
	}
	memory, err := r.hostMemory()
	if err != nil {
		return nil, err
	}
	options := labelled.CompareOptions{Options: c.coding(), Folds: c.Folds, Seed: c.Seed, Memory: max(memory-r.Reserved, 1)}
	candidates, err := labelled.Candidates(c.Estimators, shared, data.Data, options.Options)
	if err != nil {
		return nil, err
	}
	cost, err := labelled.CompareCost(data.Data, candidates, options)
	if err != nil {
		return nil, err
	}
	err = r.run("compare", cost, func(b backend.Backend, advance func(float64)) (err error) {
		options.Progress = advance
		comparison, err = labelled.Compare(ctx, b, data.Data, candidates, options)
		return cmp.Or(readError(data.X), err)
	})
	if err == nil {
		r.Notify(comparison.Notices...)
	}
	return comparison, err
}

// complete gives an estimator the settings that depend on the features.
func (r Request) complete(e *estimators.Estimator, data Data) (err error) {
	if err := loadSpec(&e.Covariance, "covariance", data.Covariance, data.Features); err != nil {
		return err
	}
	if err := loadSpec(&e.Prior, "prior", data.Prior, data.Features); err != nil {
		return err
	}
	e.Bands, err = labelled.Bands(data.Data, r.Bands...)
	return err
}

// loadSpec puts into a spec the matrix that was given, or that of the file that it names.
func loadSpec(spec *covariance.Spec, role string, given mat.Matrix, features labelled.Features) (err error) {
	switch {
	case given != nil:
		*spec = covariance.Given(given)
	case spec.File != nil:
		spec.File.Values, err = roles.ReadMatrix(spec.File.Name, features.Names)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return badinput.Errorf("%q is neither a file nor a kind of %s (%s)", spec.File.Name, role, strings.Join(estimate.SpecKinds(), ", "))
	}
	return err
}

// readError returns the failure of an X that is read on demand. It explains any later error.
func readError(x any) error {
	if file, ok := x.(interface{ Err() error }); ok {
		return file.Err()
	}
	return nil
}
