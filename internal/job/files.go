package job

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/format"
	"github.com/ridgeless/ridgeless/internal/data/roles"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
	"github.com/ridgeless/ridgeless/labelled"
)

var delimiters = map[string]byte{
	"": 0, ",": ',', ";": ';', "|": '|', ":": ':', "tab": '\t', `\t`: '\t', "\t": '\t', "space": ' ', " ": ' ',
}

var decimalMarks = map[string]byte{"": 0, ".": '.', ",": ','}

// Open reads a file, and tells the runner what was assumed about it. The options say
// what is wanted of the file. The caller checks the features, and closes the data.
func (f Reading) Open(ctx context.Context, r Runner, path string, options roles.Options) (*roles.Data, error) {
	var err error
	if options.Dialect, err = f.dialect(); err != nil {
		return nil, err
	}
	if options.Memory, err = r.hostMemory(); err != nil {
		return nil, err
	}
	options.Features, options.Ignore, options.ID = f.Features, f.Ignore, f.ID
	options.Missing, options.Transpose = f.Missing, f.Transpose
	file, err := roles.Open(ctx, path, options)
	if err != nil {
		return nil, err
	}
	r.Notify(option.SpellingOf(ctx).Texts(file.Notices)...)
	return file, nil
}

func (f Reading) dialect() (d format.Dialect, err error) {
	delimiter, isDelimiter := delimiters[f.Delimiter]
	decimal, isDecimal := decimalMarks[f.Decimal]
	switch {
	case f.Header && f.NoHeader:
		return d, notBoth(option.Header, option.NoHeader)
	case !isDelimiter:
		return d, badinput.Errorf("%v takes one of , ; | : tab space, not %q", option.Delimiter, f.Delimiter)
	case !isDecimal:
		return d, badinput.Errorf("%v takes . or , and not %q", option.Decimal, f.Decimal)
	case f.Skip < 0:
		return d, badinput.Errorf("%v takes a number of lines, not %d", option.Skip, f.Skip)
	case f.Header:
		d.Header = format.HeaderPresent
	case f.NoHeader:
		d.Header = format.HeaderAbsent
	}
	d.Delimiter, d.Decimal, d.Skip, d.Encoding = delimiter, decimal, f.Skip, f.Encoding
	return d, nil
}

// Beside returns a runner whose jobs share any limit on memory with a file that has been read.
func (r Runner) Beside(file *roles.Data) Runner {
	if r.Options.Memory > 0 { // else the file is already out of what is free
		r.Reserved += file.Held
	}
	return r
}

// FileOptions says what the request wants of a file, for [Reading.Open].
func (r Request) FileOptions() roles.Options {
	return roles.Options{
		Targets:       r.Targets,
		TargetFile:    r.TargetFile,
		Covariates:    r.Covariates,
		CovariateFile: r.CovariateFile,
		Levels:        r.Levels,
		Weight:        r.SampleWeight,
		Group:         r.Group,
		Fold:          r.Fold,
		Independent:   r.Independent,
		Positive:      r.Positive,
		EmptyColumns:  r.Covariance != "" || r.Prior != "" || r.SNR != nil, // whose meaning depends on d
	}
}

// DataOf returns the data in a file. It refuses what the reader doubts, unless the request settles it.
func (r Request) DataOf(file *roles.Data, notify func(...string)) (data Data, err error) {
	data.Data = labelled.Data{X: file.X, Features: file.Layout, Groups: file.Groups, Folds: file.Folds, SampleWeights: file.Weights}
	if len(file.Targets) == 0 {
		return data, badinput.Errorf("name what to predict with %v or %v; the data has %v", option.Target.Set("COLUMN"), option.TargetFile.Set("FILE"), file.Layout)
	}
	if file.GroupDoubt != nil && !r.Series {
		return data, file.GroupDoubt
	}
	for _, target := range file.Targets {
		if target.Doubt != nil && !r.Classify {
			return data, target.Doubt
		}
		data.Targets = append(data.Targets, labelled.Target{Name: target.Name, Values: target.Values, Labels: target.Labels})
	}
	data.Covariates, err = covariatesOf(file.Covariates, notify)
	return data, err
}

// covariatesOf takes each covariate for numbers or for levels, as its cells and the user say.
func covariatesOf(columns []roles.Covariate, notify func(...string)) (covariates []labelled.Covariate, err error) {
	for _, column := range columns {
		name := phrase.Printable(column.Name)
		asLevels := option.Flag(option.Covariate.Set(name + ":levels")) // only the command reads such files
		switch {
		case column.Doubt && !column.Levels:
			return nil, fmt.Errorf("%w; if the column names levels, give %s", column.NoNumber, asLevels)
		case column.Levels || column.Values == nil:
			covariates = append(covariates, labelled.Covariate{Name: column.Name, Labels: column.Words})
			continue
		case mayNumberLevels(column.Values):
			notify(fmt.Sprintf("the covariate %s is fitted as a number; if its values only name levels, give %s", name, asLevels))
		}
		covariates = append(covariates, labelled.Covariate{Name: column.Name, Values: column.Values})
	}
	return covariates, nil
}

// mayNumberLevels reports whether values are a few whole numbers that recur, as batches are. Two are levels anyway.
func mayNumberLevels(values []float64) bool {
	const most = 20
	count := len(lists.Distinct(values))
	few := 2 < count && count <= min(most, len(values)/3)
	return few && !slices.ContainsFunc(values, func(value float64) bool { return value != math.Trunc(value) })
}
