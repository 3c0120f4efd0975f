package roles

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// readTargets reads some columns in the given order of rows. It returns the samples that have any of them.
func (d *Data) readTargets(s *sheet, columns, order []int, opts Options) (samples []int, err error) {
	values, err := table.NewMatrix(s.Table, columns).Dense()
	if err != nil {
		return nil, err
	}
	codes := table.NewMissingCodes(opts.Missing, s.Decimal)
	if err := codes.RefuseOthers(s.Table, slices.DeleteFunc(slices.Clone(columns), s.isCategory)); err != nil {
		return nil, err
	}
	measured, hasAny := make([][]bool, len(columns)), make([]bool, len(order))
	for k, j := range columns {
		measured[k] = s.measured(j, mat.Col(nil, k, values), order, codes, opts.Positive)
		for sample, has := range measured[k] {
			hasAny[sample] = hasAny[sample] || has
		}
	}
	samples = lists.Where(hasAny)
	switch dropped := len(order) - len(samples); {
	case samples == nil:
		return nil, badinput.Errorf("%s: every sample lacks a target", s.Path)
	case dropped > 0:
		s.Noticef("left out %s whose target is missing", phrase.Count(dropped, "sample"))
	}
	for k, j := range columns {
		if !slices.Contains(measured[k], true) {
			return nil, badinput.Errorf("%s: every sample lacks the target %s", s.Path, phrase.Printable(s.Name(j)))
		}
		target, err := s.target(j, mat.Col(nil, k, values), lists.Pick(order, lists.Where(measured[k])))
		if err != nil {
			return nil, err
		}
		switch {
		case s.Names == nil && len(columns) == 1:
			target.Name = "y"
		case s.Names == nil:
			target.Name = "y" + s.Name(j)
		}
		has := lists.Pick(measured[k], samples)
		target.Values, target.Labels = withGaps(target.Values, has, math.NaN()), withGaps(target.Labels, has, "")
		d.Targets = append(d.Targets, target)
	}
	return samples, nil
}

// measured reports whether each of some rows has a value in column j, whose numbers are
// at hand. Among labels, a word such as NA may be a class.
func (s *sheet) measured(j int, values []float64, rows []int, codes table.MissingCodes, positive string) []bool {
	has, amongLabels := make([]bool, len(rows)), false
	var doubtful []int // the positions of words that mean a gap among numbers
	for k, i := range rows {
		value, word := values[i], ""
		if !finite.Is(value) {
			word = s.Cell(i, j, value)
		}
		has[k] = !slices.Contains(codes.Values, value) && (finite.Is(value) || word != "" && !slices.Contains(codes.Texts, word))
		if has[k] && math.IsNaN(value) {
			doubtful = append(doubtful, k)
		}
		amongLabels = amongLabels || has[k] && math.IsInf(value, 0) && s.Text != nil
	}
	if doubtful == nil {
		return has
	}
	var labels []string
	for _, i := range lists.Pick(rows, lists.Where(has)) {
		labels = append(labels, s.Cell(i, j, values[i]))
	}
	amongLabels = amongLabels || slices.ContainsFunc(labels, table.IsTruthValue)
	isClass := map[string]bool{}
	for _, k := range doubtful {
		word := s.Cell(rows[k], j, values[rows[k]])
		if _, settled := isClass[word]; !settled && amongLabels {
			isClass[word] = word == positive || codes.Literal || isSecondClass(word, labels)
			s.noticeDoubtful(word, j, isClass[word])
		}
		has[k] = isClass[word]
	}
	return has
}

func (s *sheet) noticeDoubtful(word string, j int, isClass bool) {
	if isClass {
		s.Noticef("took %s in column %s for a class (%v says otherwise)", word, phrase.Printable(s.Name(j)), option.Missing.Set(word))
	} else {
		s.Noticef("took %s in column %s for a missing value (%v makes it a class)", word, phrase.Printable(s.Name(j)), option.Missing.Set(""))
	}
}

// isSecondClass reports whether a word such as NA must be a class, since one other would be left without it.
func isSecondClass(word string, labels []string) bool {
	first := slices.Index(labels, word)
	return len(lists.Distinct(labels)) == 2 && slices.Contains(labels[first+1:], word)
}

// withGaps spreads values, which may be nil, over the positions that have one.
func withGaps[T any](values []T, has []bool, gap T) []T {
	if values == nil || len(values) == len(has) {
		return values
	}
	all := slices.Repeat([]T{gap}, len(has))
	for k, position := range lists.Where(has) {
		all[position] = values[k]
	}
	return all
}
