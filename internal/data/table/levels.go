package table

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// This file turns columns of labels into an indicator for each of their levels.

// A Source is a column that features are made from: itself, or the indicators of its levels.
type Source struct {
	Name   string   `json:"name,omitempty"`
	Levels []string `json:"levels,omitempty"` // nil for numbers
}

// OfSources returns the layout of the columns themselves, before any became indicators.
func (l Layout) OfSources() Layout {
	if l.Sources != nil {
		l.Count, l.Names = len(l.Sources), lists.Map(l.Sources, func(s Source) string { return s.Name })
		if lists.All(l.Names, func(name string) bool { return name == "" }) {
			l.Names = nil
		}
	}
	return l
}

// A Factor is a column of labels. Row i has Labels[Codes[i]].
type Factor struct {
	Labels []string
	Codes  []int32
}

// Factors returns some columns of a table as labels.
func (t *Table) Factors(columns []int) map[int]*Factor {
	type spelling struct {
		column int
		cell   string
	}
	factors, codes := map[int]*Factor{}, map[spelling]int32{}
	add := func(i, j int, cell string) {
		f := factors[j]
		code, seen := codes[spelling{j, cell}]
		if !seen {
			code, f.Labels = int32(len(f.Labels)), append(f.Labels, Normalize(cell))
			codes[spelling{j, cell}] = code
		}
		f.Codes[i] = code
	}
	for _, j := range columns {
		factors[j] = &Factor{Codes: make([]int32, t.Rows)}
	}
	if t.Text != nil {
		t.EachCell(columns, func(i, j int) { add(i, j, t.Text(i, j)) })
		return factors
	}
	for _, j := range columns {
		for i, value := range t.Numbers(j) {
			if math.IsNaN(value) {
				add(i, j, "")
			} else {
				add(i, j, Label(value))
			}
		}
	}
	return factors
}

// LevelName spells a number in its shortest form, so that 1.0 is the level 1. One with too many digits for a float64 stays as it is.
func LevelName(cell string, mark byte) string {
	if value := ParseCell(cell, mark); math.Abs(value) < 1<<53 {
		return Label(value)
	}
	return cell
}

// levelOf returns the level that a label stands for, which is empty if it is missing. Only
// the text of a file has other spellings for a number or a gap.
func (t *Table) levelOf(label string, codes MissingCodes, known []string) string {
	value := ParseCell(label, t.Decimal)
	switch {
	case codes.Matches(label, value):
		return ""
	case t.Text == nil, slices.Contains(known, label):
		return label
	case math.IsNaN(value) && !codes.Literal:
		return ""
	}
	return LevelName(label, t.Decimal)
}

// WithLevels returns a matrix that is not checked yet with indicators in place of some columns, and
// its layout. The factors are found by the columns' positions in m, whose layout is given. New
// samples get the levels of the known sources, and an unknown level has no indicator.
func (m *Matrix) WithLevels(l Layout, factors map[int]*Factor, known []Source) (*Matrix, Layout) {
	if len(factors) == 0 {
		return m, l
	}
	t, columns := m.unchecked, []int{}
	store := withIndicators{Store: t.Store, first: t.Cols}
	codes, expanded := NewMissingCodes(l.Missing, t.Decimal), l
	expanded.Names, expanded.Sources = nil, make([]Source, l.Count)
	var unseen []string
	for k := range expanded.Sources {
		source, factor := &expanded.Sources[k], factors[k]
		if l.Names != nil {
			source.Name = l.Names[k]
		}
		if factor == nil {
			columns, expanded.Names = append(columns, m.column(k)), append(expanded.Names, l.Name(k))
			continue
		}
		if known != nil {
			source.Levels = known[k].Levels
		}
		levels := lists.Map(factor.Labels, func(label string) string { return t.levelOf(label, codes, source.Levels) })
		for _, level := range lists.SortedSet(levels) {
			switch {
			case level == "":
			case known == nil:
				source.Levels = append(source.Levels, level)
			case !slices.Contains(source.Levels, level):
				unseen = append(unseen, l.Name(k)+"="+level)
			}
		}
		if source.Levels == nil { // every label is missing, and so is this one feature
			source.Levels = []string{""}
		}
		if slices.Contains(levels, "") {
			t.specials |= notFinite
		}
		for _, level := range source.Levels {
			columns = append(columns, store.first+len(store.indicators))
			expanded.Names = append(expanded.Names, l.Name(k)+"="+level)
			store.indicators = append(store.indicators, indicator{factor.Codes, levels, level})
			t.origins = append(t.origins, m.column(k))
		}
	}
	if unseen != nil {
		t.Noticef("the model has not seen some levels, and gives them no weight: %s", phrase.Abridge(unseen))
	}
	t.Store, expanded.Count = store, len(columns)
	t.Held += 4 * int64(t.Rows) * int64(len(factors))
	x := NewMatrix(t, columns)
	x.search = m.search
	return x, expanded
}

// Notices returns those of the table that a matrix comes from, before it is checked.
func (m *Matrix) Notices() []option.Message { return m.unchecked.Notices }

// origin returns the column of the file that a column of the store is, or was made from.
func (t *Table) origin(j int) int {
	if t.origins != nil && j >= t.Cols {
		return t.origins[j-t.Cols]
	}
	return j
}

// An indicator is 1 in the rows that have its level, NaN in those that have none, and else 0.
type indicator struct {
	codes  []int32
	levels []string // of each code
	level  string
}

func (c indicator) at(row int) float64 {
	switch c.levels[c.codes[row]] {
	case "":
		return math.NaN()
	case c.level:
		return 1
	}
	return 0
}

// withIndicators is a store with further columns, from first on.
type withIndicators struct {
	Store
	first      int
	indicators []indicator
}

func (w withIndicators) copyTo(dst panel, i0, j0 int) error {
	own := min(max(w.first-j0, 0), dst.cols)
	for j := own; j < dst.cols; j++ {
		column := w.indicators[j0+j-w.first]
		for i := range dst.rows {
			dst.values[dst.index(i, j)] = column.at(i0 + i)
		}
	}
	if own == 0 {
		return nil
	}
	return w.Store.copyTo(dst.columns(0, own), i0, j0)
}
