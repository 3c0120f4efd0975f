package table

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// MissingCodes are what the user or the model says that a file writes for a missing value, beside NA and its like.
type MissingCodes struct {
	Texts   []string
	Values  []float64 // of the texts that are numbers, so that -9 stands for -9.0 too
	Literal bool      // any other number is meant as one, and NA may be a label
}

// NewMissingCodes reads the codes as they are typed. The empty one makes the others the only ones.
func NewMissingCodes(texts []string, decimal byte) MissingCodes {
	var codes MissingCodes
	for _, text := range texts {
		text = strings.TrimSpace(text)
		codes.Texts = append(codes.Texts, text)
		codes.Literal = codes.Literal || text == ""
		value := ParseCell(text, decimal)
		if !finite.Is(value) {
			value = ParseCell(text, '.')
		}
		if finite.Is(value) {
			codes.Values = append(codes.Values, value)
		}
	}
	return codes
}

// Matches reports whether a cell, given as text and as a number, is one of the codes.
func (c MissingCodes) Matches(text string, value float64) bool {
	return slices.Contains(c.Texts, text) || slices.Contains(c.Values, value)
}

// Remembered returns the codes that a model keeps: those that are not missing in every file.
func (c MissingCodes) Remembered() []string {
	isUsualGap := func(text string) bool { return text != "" && math.IsNaN(ParseCell(text, '.')) }
	return slices.DeleteFunc(lists.Distinct(c.Texts), isUsualGap)
}

// Matrix returns some columns of t, or all for nil, with the codes missing. The matrix
// searches for other codes as it is read. The model is nil unless the samples are new ones.
func (c MissingCodes) Matrix(t *Table, columns []int, model *Layout) *Matrix {
	t.mask(c)
	m := NewMatrix(t, columns)
	switch {
	case c.Literal:
	case model == nil:
		m.search = newCodeSearch(anyCode, false)
	case model.Range != Range{}:
		m.search = newCodeSearch(model.Range.codesOutside(), true)
	}
	return m
}

// RefuseOthers refuses a number that looks like another code, in some columns that are no features.
func (c MissingCodes) RefuseOthers(t *Table, columns []int) error {
	if c.Literal || len(columns) == 0 || t.scanned && t.specials&farCodes == 0 {
		return nil
	}
	known := *t
	known.mask(c)
	m := NewMatrix(&known, columns)
	m.search = newCodeSearch(farCodes, false)
	return m.CheckCodes(context.Background())
}

// masked is a store in which some values are missing.
type masked struct {
	Store
	codes []float64
}

func (m masked) copyTo(dst panel, i0, j0 int) error {
	err := m.Store.copyTo(dst, i0, j0)
	for _, run := range dst.runs() {
		for at, value := range run {
			if slices.Contains(m.codes, value) {
				run[at] = math.NaN()
			}
		}
	}
	return err
}

// mask makes the codes that are numbers missing. The reader of a text has seen to the texts.
func (t *Table) mask(codes MissingCodes) {
	if codes.Values != nil {
		t.Store = masked{t.Store, codes.Values}
		t.specials |= notFinite
	}
}

// SkipCodeSearch takes every number of m as it is.
func (m *Matrix) SkipCodeSearch() { m.search = nil }

// WithCodes returns a borrowed matrix as a file is read under Options.Missing, and the codes for a
// model to keep. The model is nil unless the samples are new ones; its own codes then apply too.
func (m *Matrix) WithCodes(missing []string, model *Layout) (*Matrix, []string) {
	if model != nil {
		missing = slices.Concat(model.Missing, missing)
	}
	codes := NewMissingCodes(missing, '.')
	m.unchecked.Bound, m.unchecked.fromZero = m.bound, true
	return codes.Matrix(m.unchecked, nil, model), codes.Remembered()
}
