package labelled

import (
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A Covariate is fitted beside the features, without a penalty. It has either Values or
// Labels, and no gaps.
type Covariate Target

// A Term is a covariate as a model knows it. Numbers take one row of the covariates'
// weights, and labels one for each level.
type Term struct {
	Name   string   `json:"name"`
	Levels []string `json:"levels,omitempty"` // nil for numbers
}

// RowNames returns a name for each of its rows of weights.
func (t Term) RowNames() []string {
	if t.Levels == nil {
		return []string{t.Name}
	}
	return lists.Map(t.Levels, func(level string) string { return t.Name + "=" + level })
}

func countRows(terms []Term) (count int) {
	for _, t := range terms {
		count += max(len(t.Levels), 1)
	}
	return count
}

// termsOf returns the terms of some covariates, with levels spelled as classes are.
func termsOf(covariates []Covariate) (terms []Term, err error) {
	for _, c := range covariates {
		if slices.ContainsFunc(terms, func(t Term) bool { return t.Name == c.Name }) {
			return nil, badinput.Errorf("two covariates are named %s", phrase.Printable(c.Name))
		}
		labels := c.Labels
		if !c.Exact {
			usual, err := usualSpellings(labels)
			if err != nil {
				return nil, badinput.Errorf("the covariate %s %w", phrase.Printable(c.Name), err)
			}
			labels, _ = usual.apply(labels)
		}
		terms = append(terms, Term{Name: c.Name, Levels: slices.Sorted(maps.Keys(tally(labels)))})
	}
	return terms, nil
}

// covariateMatrix returns the columns of the terms for n samples, or nil if there are
// none. It finds the covariates by name.
func covariateMatrix(terms []Term, covariates []Covariate, n int) (*mat.Dense, error) {
	if len(terms) == 0 {
		return nil, nil
	}
	matrix, first := mat.NewDense(n, countRows(terms), nil), 0
	for _, t := range terms {
		k := slices.IndexFunc(covariates, func(c Covariate) bool { return c.Name == t.Name })
		if k < 0 {
			return nil, badinput.Errorf("the model needs the covariate %s", phrase.Printable(t.Name))
		}
		end := first + max(len(t.Levels), 1)
		if err := t.code(covariates[k], matrix.Slice(0, n, first, end).(*mat.Dense)); err != nil {
			return nil, err
		}
		first = end
	}
	return matrix, nil
}

// code sets columns, which are 0, to a covariate's numbers or to the indicators of its levels.
func (t Term) code(c Covariate, columns *mat.Dense) error {
	n, _ := columns.Dims()
	name := phrase.Printable(t.Name)
	switch {
	case t.Levels == nil && len(c.Values) != n:
		return badinput.Errorf("the covariate %s needs a number for each of the %d samples", name, n)
	case t.Levels != nil && len(c.Labels) != n:
		return badinput.Errorf("the covariate %s needs a label for each of the %d samples", name, n)
	case t.Levels == nil:
		if i := slices.IndexFunc(c.Values, finite.Not); i >= 0 {
			return badinput.Errorf("the covariate %s is %v in row %d", name, c.Values[i], i+1)
		}
		columns.SetCol(0, c.Values)
		return nil
	}
	for i, label := range c.Labels {
		level := slices.Index(t.Levels, label)
		if level < 0 && !c.Exact && isPlainlyCased(label) {
			level = slices.IndexFunc(t.Levels, func(known string) bool { return strings.EqualFold(known, label) })
		}
		switch {
		case label == "":
			return badinput.Errorf("the covariate %s has no label in row %d", name, i+1)
		case level < 0:
			return badinput.Errorf("the covariate %s has the level %q, which the model has not seen: it knows %s", name, label, phrase.Abridge(t.Levels))
		}
		columns.Set(i, level, 1)
	}
	return nil
}
