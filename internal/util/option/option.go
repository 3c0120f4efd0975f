// Package option lets an error or a notice name an option without spelling it. The
// command, Python, a sweep's settings and Go each have their own name for an option,
// so a message keeps it as an argument until a front end prints the message:
//
//	err := badinput.Errorf("a cell is empty; %v fills it", option.Impute.Set("mean"))
//	err.Error()                          // a cell is empty; Options.Impute fills it
//	option.Spelling(option.Flag).Of(err) // a cell is empty; --impute mean fills it
package option

import (
	"cmp"
	"context"
)

// An Option is named in a message, perhaps with a value to give it.
type Option struct {
	Name     string // as on the command line, without the dashes
	Value    string
	HasValue bool
	field    string // in Go's API, if it is there
}

// The options that the library's messages name. Package job declares what they take and do.
var (
	Bands       = Option{Name: "band", field: "Estimator.Bands"}
	Classify    = Option{Name: "classify", field: "Options.Classify"}
	ClassWeight = Option{Name: "class-weight", field: "Options.BalanceClasses"}
	Covariate   = Option{Name: "covariate", field: "Estimator.Covariates"}
	Fold        = Option{Name: "fold", field: "Data.Folds"}
	Impute      = Option{Name: "impute", field: "Options.Impute"}
	Independent = Option{Name: "independent", field: "Estimator.Structure"}
	L1Ratio     = Option{Name: "l1-ratio", field: "Estimator.L1Ratio"}
	Lambda      = Option{Name: "lambda", field: "lambda"}
	Out         = Option{Name: "out", field: "Options.Out"}
	Overrides   = Option{Name: "set", field: "in the overrides"}
	Positive    = Option{Name: "positive", field: "Options.Positive"}
	Quick       = Option{Name: "quick", field: "Estimator.Quick"}
	Series      = Option{Name: "series", field: "Estimator.Series"}
	Standardize = Option{Name: "standardize", field: "Estimator.Standardize"}

	CovariateFile = Option{Name: "covariates"}
	Decimal       = Option{Name: "decimal"}
	Delimiter     = Option{Name: "delimiter"}
	Encoding      = Option{Name: "encoding"}
	Features      = Option{Name: "features"}
	Group         = Option{Name: "group"}
	Header        = Option{Name: "header"}
	ID            = Option{Name: "id"}
	Ignore        = Option{Name: "ignore"}
	Levels        = Option{Name: "levels"}
	Memory        = Option{Name: "memory"}
	Missing       = Option{Name: "missing"}
	NoHeader      = Option{Name: "no-header"}
	SampleWeight  = Option{Name: "sample-weight"}
	Skip          = Option{Name: "skip"}
	Target        = Option{Name: "target"}
	TargetFile    = Option{Name: "y"}
	Transpose     = Option{Name: "transpose"}
)

// Set returns the option with a value, which may be empty.
func (o Option) Set(value string) Option {
	o.Value, o.HasValue = value, true
	return o
}

// String spells the option as a field of Go's API, or else as a flag.
func (o Option) String() string { return cmp.Or(o.field, Flag(o)) }

// A Spelling gives a front end's name for an option, or "" if it has no such option,
// which is then named by its flag. The nil Spelling is Go's.
type Spelling func(Option) string

// Flag spells an option for the command line.
func Flag(o Option) string {
	switch {
	case o == Lambda: // messages use it as a noun, as the tables do
		return o.Name
	case o.HasValue:
		return "--" + o.Name + " " + cmp.Or(o.Value, "''")
	}
	return "--" + o.Name
}

// None is the spelling for a file that no option applies to. It drops all advice.
func None(Option) string { return "" }

type spellingKey struct{}

// WithSpelling returns a context in which the public API spells its notices, which
// are plain strings, for a front end.
func WithSpelling(ctx context.Context, s Spelling) context.Context {
	return context.WithValue(ctx, spellingKey{}, s)
}

// SpellingOf returns the context's spelling, which is Go's unless it was given another.
func SpellingOf(ctx context.Context) Spelling {
	s, _ := ctx.Value(spellingKey{}).(Spelling)
	return s
}
