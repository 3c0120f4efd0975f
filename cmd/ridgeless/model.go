package main

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/data/datafile"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/labelled"
)

// modelFlags are what fit and compare share: the data, its targets, and an estimator's settings.
type modelFlags struct {
	data              dataFlags
	estimator         estimators.Estimator
	options           labelled.Options
	lambda, snr       float64
	covariance, prior string
	impute            string
	plot              string
	json, independent bool

	bands               []string
	kernel, classWeight string
	cost                float64
	heldOut             string
}

func (f *modelFlags) flags() []cli.Flag {
	return append([]cli.Flag{
		&cli.GenericFlag{Name: "target", Value: repeated(&f.data.Targets), Usage: "the `COLUMN` to predict, or a pattern of them (repeatable)"},
		&cli.StringFlag{Name: "y", Destination: &f.data.TargetFile, Usage: "read the targets from this `FILE`; rows with names are joined by name"},
		&cli.StringFlag{Name: "group", Destination: &f.data.Group, Usage: "leave out together the samples that share a value in this `COLUMN`"},
		&cli.BoolFlag{Name: "series", Destination: &f.estimator.Series, Usage: "the rows are in time order: leave out stretches of them, with margins"},
		&cli.BoolFlag{Name: "independent", Destination: &f.independent, Usage: "take the samples to be independent, and look for no repeats, relations or order in time"},
		&cli.BoolFlag{Name: "classify", Destination: &f.options.Classify, Usage: "take the target for labels (implied by text, or by a classifier)"},
		&cli.StringFlag{Name: "positive", Destination: &f.options.Positive, Usage: "the `LABEL` that is +1, against all others (default: the later of two in sort order)"},
		&cli.Float64Flag{Name: "lambda", Destination: &f.lambda, Usage: "the penalty `X` on ‖w‖², beside the mean squared error (default: chosen by leave-one-out)"},
		&cli.Float64Flag{Name: "snr", Destination: &f.snr, Usage: "the signal-to-noise ratio `X` (default: chosen by leave-one-out)"},
		&cli.StringFlag{Name: "covariance", Destination: &f.covariance, Usage: "the features' covariance: a `KIND` such as ar1:rho=0.5, a file, diagonal, ledoit-wolf or glasso:alpha=0.25"},
		&cli.StringFlag{Name: "prior", Destination: &f.prior, Usage: "the weights' covariance: a `KIND` such as ar1:rho=0.5, or a file"},
		&cli.BoolFlag{Name: "no-intercept", Destination: &f.estimator.NoIntercept, Usage: "fit no intercept"},
		&cli.BoolFlag{Name: "standardize", Destination: &f.estimator.Standardize, Usage: "divide each feature by its standard deviation"},
		&cli.StringFlag{Name: "precision", Destination: &f.estimator.Precision, Value: estimators.Double, Usage: "the `KIND` of products: double, or mixed, which uses float32 where the answer stays within 1e-4"},
		&cli.StringFlag{Name: "impute", Destination: &f.impute, Usage: "fill missing features by this `RULE`: mean"},
		&cli.BoolFlag{Name: "json", Destination: &f.json, Usage: "print the result as JSON"},
	}, f.studyFlags()...)
}

// parse settles all that can be before the data at path is read. The outputs, of
// which any may be empty, are the files to write beside the plot and --held-out.
func (f *modelFlags) parse(c *cli.Context, path string, outputs ...string) (err error) {
	if c.IsSet("lambda") {
		f.estimator.Lambda = &f.lambda
	}
	if c.IsSet("snr") {
		f.estimator.SNR = &f.snr
	}
	if f.independent && f.estimator.Series {
		return badinput.Errorf("give --series or --independent, not both")
	}
	if f.independent {
		f.estimator.Structure = &estimators.Structure{}
	}
	f.options.Impute = f.impute == "mean"
	if f.impute != "" && !f.options.Impute {
		return badinput.Errorf("--impute takes mean, not %q", f.impute)
	}
	f.estimator.Covariance, err = estimate.ParseSpec("--covariance", f.covariance)
	if err != nil {
		return err
	}
	f.estimator.Prior, err = estimate.ParseSpec("--prior", f.prior)
	if err != nil {
		return err
	}
	if err := f.parseStudy(c); err != nil {
		return err
	}
	inputs := []string{path, f.data.TargetFile, f.data.CovariateFile}
	for _, file := range f.specFiles() {
		inputs = append(inputs, file.Name)
	}
	if f.plot != "" {
		err = plot.CheckPath(f.plot)
	}
	return cmp.Or(err, checkOutputs(append(outputs, f.plot, f.heldOut), inputs), outfile.Plot.Check(f.plot), outfile.HeldOut.Check(f.heldOut))
}

func (f *modelFlags) specFiles() []*covariance.File {
	return slices.DeleteFunc([]*covariance.File{f.estimator.Covariance.File, f.estimator.Prior.File}, func(file *covariance.File) bool { return file == nil })
}

// open reads the data and the files of the specs. The caller closes the first result.
func (f *modelFlags) open(c *cli.Context, path string) (*datafile.Data, labelled.Data, error) {
	file, err := f.data.open(c, path)
	if err != nil {
		return nil, labelled.Data{}, err
	}
	data, err := f.label(c, file)
	if err != nil {
		_ = file.Close() // it was only read
	}
	return file, data, err
}

func (f *modelFlags) label(c *cli.Context, file *datafile.Data) (data labelled.Data, err error) {
	data = labelled.Data{X: file.X, Features: file.Layout, Groups: file.Groups, Folds: file.Folds, SampleWeights: file.Weights}
	if len(file.Targets) == 0 {
		return data, badinput.Errorf("name what to predict with --target COLUMN or --y FILE; the data has %v", file.Layout)
	}
	if file.GroupDoubt != nil && !f.estimator.Series {
		return data, file.GroupDoubt
	}
	for _, target := range file.Targets {
		if target.Doubt != nil && !f.options.Classify {
			return data, target.Doubt
		}
		data.Targets = append(data.Targets, labelled.Target{Name: target.Name, Values: target.Values, Labels: target.Labels})
	}
	for _, spec := range f.specFiles() {
		spec.Values, err = file.Layout.ReadMatrix(spec.Name)
		if errors.Is(err, fs.ErrNotExist) {
			return data, badinput.Errorf("%q is neither a file nor a kind of covariance (%s)", spec.Name, strings.Join(estimate.SpecKinds(), ", "))
		}
		if err != nil {
			return data, err
		}
	}
	if data.Covariates, err = covariatesToFit(c, file.Covariates); err != nil {
		return data, err
	}
	f.estimator.Bands, err = labelled.Bands(data, f.bands...)
	return data, err
}

// selectBackendBeside is selectBackend for a job that shares --memory with the data that has been read.
func selectBackendBeside(c *cli.Context, file *datafile.Data, job backend.Cost) (*auto.Selection, error) {
	if c.IsSet("memory") { // else the data is already out of what is free
		job.Memory += file.Held
	}
	return selectBackend(c, job)
}
