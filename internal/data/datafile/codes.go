package datafile

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// missingCodes are what the user or the model says that a file writes for a missing value, beside the usual words.
type missingCodes struct {
	words   []string
	values  []float64 // of the words that are numbers, so that -9 stands for -9.0 too
	literal bool      // any other number is meant as one, and NA may be a label
}

func newMissingCodes(words []string, decimal byte) missingCodes {
	var codes missingCodes
	for _, word := range words {
		word = strings.TrimSpace(word)
		codes.words = append(codes.words, word)
		codes.literal = codes.literal || word == ""
		value := parseCell(word, decimal)
		if !finite.Is(value) {
			value = parseCell(word, '.')
		}
		if finite.Is(value) {
			codes.values = append(codes.values, value)
		}
	}
	return codes
}

func (c missingCodes) matches(word string, value float64) bool {
	return slices.Contains(c.words, word) || slices.Contains(c.values, value)
}

// remembered returns the codes that a model keeps: those that are not missing in every file.
func (c missingCodes) remembered() []string {
	isUsualGap := func(word string) bool { return word != "" && math.IsNaN(parseCell(word, '.')) }
	return slices.DeleteFunc(lists.Distinct(c.words), isUsualGap)
}

// features returns some columns of s, or all for nil, with the codes missing. The matrix
// searches for other codes as it is read. The model is nil unless the samples are new ones.
func (c missingCodes) features(s *sheet, columns []int, model *Layout) *Matrix {
	s.mask(c)
	m := newMatrix(s, columns)
	switch {
	case c.literal || s.genotypes != nil:
	case model == nil:
		m.search = newCodeSearch(anyCode, false)
	case model.Range != Range{}:
		m.search = newCodeSearch(model.Range.codesOutside(), true)
	}
	return m
}

// refuseOthers refuses a number that looks like another code, in some columns that are no features.
func (c missingCodes) refuseOthers(s *sheet, columns []int) error {
	if c.literal || len(columns) == 0 || s.scanned && s.oddities&farCodes == 0 {
		return nil
	}
	known := *s
	known.mask(c)
	m := newMatrix(&known, columns)
	m.search = newCodeSearch(farCodes, false)
	return m.CheckCodes(context.Background())
}

// masked is a store in which some values are missing.
type masked struct {
	store
	codes []float64
}

func (m masked) copyTo(dst panel, i0, j0 int) error {
	err := m.store.copyTo(dst, i0, j0)
	for _, run := range dst.runs() {
		for at, value := range run {
			if slices.Contains(m.codes, value) {
				run[at] = math.NaN()
			}
		}
	}
	return err
}

// mask makes the codes that are numbers missing. The reader of a text has seen to the words.
func (s *sheet) mask(codes missingCodes) {
	if codes.values != nil {
		s.store = masked{s.store, codes.values}
		s.oddities |= notFinite
	}
}
