package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/internal/data/datafile"
	"github.com/ridgeless/ridgeless/internal/fit/kernel"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/labelled"
)

// studyFlags are the flags of fit and compare that docs/studies.md describes.
func (f *modelFlags) studyFlags() []cli.Flag {
	return []cli.Flag{
		&cli.GenericFlag{Name: "covariate", Value: repeated(&f.data.Covariates), Usage: "fit this `COLUMN` of numbers or text without a penalty; COLUMN:levels takes numbers for text (repeatable)"},
		&cli.StringFlag{Name: "covariates", Destination: &f.data.CovariateFile, Usage: "read covariates from this `FILE`: all its columns, or those that --covariate names; rows are joined as for --y"},
		&cli.StringFlag{Name: "sample-weight", Destination: &f.data.Weight, Usage: "weigh each sample by this `COLUMN`"},
		&cli.StringFlag{Name: "class-weight", Destination: &f.classWeight, Usage: "weigh the classes by this `RULE`: balanced"},
		&cli.StringFlag{Name: "fold", Destination: &f.data.Fold, Usage: "take the folds from this `COLUMN`"},
		&cli.StringFlag{Name: "held-out", Destination: &f.heldOut, Usage: "write each sample's held-out prediction to this CSV `FILE`"},
		&cli.GenericFlag{Name: "band", Value: repeated(&f.bands), Usage: "give the features that fit this `PATTERN`, or FIRST:LAST, a penalty of their own (repeatable)"},
		&cli.StringFlag{Name: "kernel", Destination: &f.kernel, Usage: "a `KIND` of kernel: rbf, laplace or polynomial, as in rbf:gamma=0.1 or polynomial:degree=2"},
		&cli.Float64Flag{Name: "cost", Destination: &f.cost, Usage: "soften the margin of svm, with the cost `C` of a sample's shortfall (default: a hard margin)"},
	}
}

func (f *modelFlags) parseStudy(c *cli.Context) (err error) {
	f.data.Independent = f.independent
	if c.IsSet("cost") {
		f.estimator.C = &f.cost
	}
	f.options.BalanceClasses = f.classWeight == "balanced"
	if f.classWeight != "" && !f.options.BalanceClasses {
		return badinput.Errorf("--class-weight takes balanced, not %q", f.classWeight)
	}
	f.estimator.Kernel, err = kernel.Parse("--kernel", f.kernel)
	return err
}

// covariatesToFit takes each covariate for numbers or for levels, as its cells and the user say.
func covariatesToFit(c *cli.Context, columns []datafile.Covariate) (covariates []labelled.Covariate, err error) {
	for _, column := range columns {
		advice := fmt.Sprintf("--covariate %s:levels", datafile.Printable(column.Name))
		switch {
		case column.Doubt && !column.Levels:
			return nil, fmt.Errorf("%w; if the column names levels, give %s", column.NoNumber, advice)
		case column.Levels || column.Values == nil:
			covariates = append(covariates, labelled.Covariate{Name: column.Name, Labels: column.Words})
			continue
		case mayNumberLevels(column.Values):
			printNotices(c, []string{fmt.Sprintf("the covariate %s is fitted as a number; if its values only name levels, give %s", datafile.Printable(column.Name), advice)})
		}
		covariates = append(covariates, labelled.Covariate{Name: column.Name, Values: column.Values})
	}
	return covariates, nil
}

// mayNumberLevels reports whether values are a few whole numbers that recur, as batches are. Two are levels anyway.
func mayNumberLevels(values []float64) bool {
	const most = 20
	count := len(lists.Distinct(values))
	return 2 < count && count <= min(most, len(values)/3) && !slices.ContainsFunc(values, func(value float64) bool { return value != math.Trunc(value) })
}

// covariatesToPredict takes each covariate as the model did. The columns are in the order of the terms.
func covariatesToPredict(terms []labelled.Term, columns []datafile.Covariate) (covariates []labelled.Covariate, err error) {
	for k, column := range columns {
		covariate := labelled.Covariate{Name: terms[k].Name, Labels: column.Words}
		if terms[k].Levels == nil {
			if column.NoNumber != nil {
				return nil, column.NoNumber
			}
			covariate.Labels, covariate.Values = nil, column.Values
		}
		covariates = append(covariates, covariate)
	}
	return covariates, nil
}
