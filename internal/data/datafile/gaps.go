package datafile

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// readTargets reads some columns in the given order of rows. It returns the samples that have any of them.
func (d *Data) readTargets(s *sheet, columns, order []int, opts Options) (samples []int, err error) {
	values, err := newMatrix(s, columns).Dense()
	if err != nil {
		return nil, err
	}
	codes := newMissingCodes(opts.Missing, s.decimal)
	if err := codes.refuseOthers(s, slices.DeleteFunc(slices.Clone(columns), s.isCategory)); err != nil {
		return nil, err
	}
	measured, hasAny := make([][]bool, len(columns)), make([]bool, len(order))
	for k, j := range columns {
		measured[k] = s.measured(j, mat.Col(nil, k, values), order, codes, opts.Positive)
		for sample, has := range measured[k] {
			hasAny[sample] = hasAny[sample] || has
		}
	}
	samples = where(hasAny)
	switch dropped := len(order) - len(samples); {
	case samples == nil:
		return nil, badinput.Errorf("%s: every sample lacks a target", s.path)
	case dropped > 0:
		s.notice("left out %s whose target is missing", Count(dropped, "sample"))
	}
	for k, j := range columns {
		if !slices.Contains(measured[k], true) {
			return nil, badinput.Errorf("%s: every sample lacks the target %s", s.path, Printable(s.name(j)))
		}
		target, err := s.target(j, mat.Col(nil, k, values), lists.Pick(order, where(measured[k])))
		if err != nil {
			return nil, err
		}
		switch {
		case s.names == nil && len(columns) == 1:
			target.Name = "y"
		case s.names == nil:
			target.Name = "y" + s.name(j)
		}
		has := lists.Pick(measured[k], samples)
		target.Values, target.Labels = withGaps(target.Values, has, math.NaN()), withGaps(target.Labels, has, "")
		d.Targets = append(d.Targets, target)
	}
	return samples, nil
}

// measured reports whether each of some rows has a value in column j, whose numbers are
// at hand. Among labels, a word such as NA may be a class.
func (s *sheet) measured(j int, values []float64, rows []int, codes missingCodes, positive string) []bool {
	has, amongLabels := make([]bool, len(rows)), false
	var doubtful []int // the positions of words that mean a gap among numbers
	for k, i := range rows {
		value, word := values[i], ""
		if !finite.Is(value) {
			word = s.word(i, j, value)
		}
		has[k] = !slices.Contains(codes.values, value) && (finite.Is(value) || word != "" && !slices.Contains(codes.words, word))
		if has[k] && math.IsNaN(value) {
			doubtful = append(doubtful, k)
		}
		amongLabels = amongLabels || has[k] && math.IsInf(value, 0) && s.text != nil
	}
	if doubtful == nil {
		return has
	}
	var labels []string
	for _, i := range lists.Pick(rows, where(has)) {
		labels = append(labels, s.word(i, j, values[i]))
	}
	amongLabels = amongLabels || slices.ContainsFunc(labels, isTruthValue)
	isClass := map[string]bool{}
	for _, k := range doubtful {
		word := s.word(rows[k], j, values[rows[k]])
		if _, settled := isClass[word]; !settled && amongLabels {
			isClass[word] = word == positive || codes.literal || isSecondClass(word, labels)
			s.noticeDoubtful(word, j, isClass[word])
		}
		has[k] = isClass[word]
	}
	return has
}

func (s *sheet) noticeDoubtful(word string, j int, isClass bool) {
	if isClass {
		s.notice("took %s in column %s for a class (--missing %s says otherwise)", word, Printable(s.name(j)), word)
	} else {
		s.notice("took %s in column %s for a missing value (--missing '' makes it a class)", word, Printable(s.name(j)))
	}
}

// isSecondClass reports whether a word such as NA must be a class, since one other would be left without it.
func isSecondClass(word string, labels []string) bool {
	first := slices.Index(labels, word)
	return len(lists.Distinct(labels)) == 2 && slices.Contains(labels[first+1:], word)
}

// where returns the positions that hold true.
func where(holds []bool) (positions []int) {
	for k, holds := range holds {
		if holds {
			positions = append(positions, k)
		}
	}
	return positions
}

// withGaps spreads values, which may be nil, over the positions that have one.
func withGaps[T any](values []T, has []bool, gap T) []T {
	if values == nil || len(values) == len(has) {
		return values
	}
	all := slices.Repeat([]T{gap}, len(has))
	for k, position := range where(has) {
		all[position] = values[k]
	}
	return all
}
