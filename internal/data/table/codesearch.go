package table

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/parallel"
)

// A codeSearch looks for the usual codes in the blocks that are read from a matrix anyway, and notes
// the columns in which one may be out of place. Only those columns are read again, by [Matrix.CheckCodes].
type codeSearch struct {
	predicting bool // the wanted codes are out of place for a model, whatever the other samples hold

	mutex    sync.Mutex
	wanted   Specials         // the codes that may still be such
	suspects map[int]Specials // by column
	values   Range            // of all that has been seen

	// All of the columns before done have been seen, and the first rows of those from there to end.
	done, end, rows int
}

func newCodeSearch(wanted Specials, predicting bool) *codeSearch {
	return &codeSearch{wanted: wanted, predicting: predicting, suspects: map[int]Specials{}}
}

type storedNumber interface{ float64 | float32 | int8 }

// searchBlock shows the search rows [i0, i1) and columns [j0, j1) of the store, which lie in its order without gaps.
// It costs nothing once they have been seen. Blocks that come out of order are left to [Matrix.CheckCodes].
func searchBlock[T storedNumber](m *Matrix, values []T, i0, i1, j0, j1 int) {
	c := m.search
	if c == nil {
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	n, byRows := m.store.shape()
	if !c.advance(i0, i1, j0, j1, n) {
		return
	}
	layout := panelOver(i1-i0, j1-j0, byRows, nil)
	held := codesByColumn(c, values, layout)
	for j := range held {
		codes := Specials(held[j].Load()) & c.wanted
		if codes == 0 {
			continue
		}
		var column columnSummary
		for i := range layout.rows {
			column.add(float64(values[layout.index(i, j)]))
		}
		c.note(j0+j, codes, column)
	}
}

// advance reports whether a block is the next to be seen in a store of n rows, and if so counts it as seen.
func (c *codeSearch) advance(i0, i1, j0, j1, n int) bool {
	if j0 > c.done || j1 <= c.done {
		return false
	}
	if i0 == 0 {
		c.end, c.rows = j1, 0
	}
	if j1 != c.end || i0 != c.rows {
		return false
	}
	if c.rows = i1; c.rows == n {
		c.done = j1
	}
	return true
}

// codesByColumn returns the codes in each column of a block, or nil if it has none. It adds the block to the search's range.
func codesByColumn[T storedNumber](c *codeSearch, values []T, layout panel) (held []atomic.Uint32) {
	allocate := sync.OnceFunc(func() { held = make([]atomic.Uint32, layout.cols) })
	ranges := make([]Range, (len(values)+batch-1)/batch)
	_ = parallel.For(len(ranges), func(k int) error {
		first := k * batch
		part := values[first:min(first+batch, len(values))]
		ranges[k] = rangeOf(part)
		seeksMinusOne := c.seeksMinusOneIn(ranges[k])
		if !seeksMinusOne && ranges[k].codesWithin()&c.wanted&^minusOne == 0 {
			return nil
		}
		allocate()
		for at, stored := range part {
			value := float64(stored)
			if !mayBeLargeCode(value) && !(seeksMinusOne && value == -1) {
				continue
			}
			if code := CodeOf(value) & c.wanted; code != 0 {
				_, j := layout.position(first + at)
				held[j].Or(uint32(code))
			}
		}
		return nil
	})
	for _, r := range ranges {
		c.values = c.values.with(r)
	}
	return held
}

func (c *codeSearch) seeksMinusOneIn(r Range) bool {
	if c.wanted&minusOne == 0 {
		return false
	}
	return c.predicting && r[0] <= -1 || r[0] == -1 && r[1] >= 2
}

// note takes some or all of the rows of column j, which hold some codes. More rows can only put a code in place.
func (c *codeSearch) note(j int, codes Specials, column columnSummary) {
	if !c.predicting {
		if column.measured {
			c.wanted &^= codes & genotypeCodes // an ordinary number of this table
		}
		codes &= genotypeCodes | column.others.codesOutside()
	}
	if codes&c.wanted != 0 {
		c.suspects[j] |= codes
	}
}

// CheckCodes refuses a number that looks like a code for a missing value. It reads only the columns
// that nothing has read yet, and those in doubt, so it costs little after a fit. [Matrix.Check] includes it.
func (m *Matrix) CheckCodes(ctx context.Context) error {
	c := m.search
	if c == nil || m.unchecked == nil {
		return nil
	}
	rows, _ := m.store.shape()
	whole := &Matrix{content: m.content, n: rows}
	if err := whole.finishSearch(ctx); err != nil {
		return err
	}
	if !c.predicting && c.values[0] < -1 {
		c.wanted &^= minusOne
	}
	var crowded Specials // the codes that ordinary values are known to come near
	for _, j := range slices.Sorted(maps.Keys(c.suspects)) {
		for codes := c.suspects[j] & c.wanted; codes != 0; codes &= codes - 1 {
			if err := cmp.Or(ctx.Err(), whole.checkCode(ctx, j, bits.TrailingZeros32(uint32(codes)), &crowded)); err != nil {
				return err
			}
		}
	}
	clear(c.suspects)
	return nil
}

// finishSearch shows the search what it has not seen.
func (m *Matrix) finishSearch(ctx context.Context) error {
	c := m.search
	if c.done == m.d {
		return nil
	}
	if a, _ := m.store.(Array); a.values != nil && m.columns == nil {
		searchBlock(m, a.values, 0, m.n, 0, m.d)
		return nil
	}
	entries := m.Compressed()
	if entries == nil {
		return m.walk(ctx, c.done, func(int, panel) error { return nil })
	}
	c.values, c.done = rangeOf(entries.Values), m.d
	for j := range m.d {
		_, values := entries.Column(j)
		codes := SpecialsIn(values)
		if slices.Contains(values, -1) {
			codes |= minusOne
		}
		if codes&c.wanted != 0 {
			c.note(j, codes&c.wanted, summaryOf(values))
		}
	}
	return nil
}

func summaryOf(values []float64) (column columnSummary) {
	for _, value := range values {
		column.add(value)
	}
	return column
}

// checkCode refuses usualCodes[k] if it is out of place in column j.
func (m *Matrix) checkCode(ctx context.Context, j, k int, crowded *Specials) error {
	const (
		fewestRows = 5   // in fewer, nothing is out of place
		wide       = 100 // in more columns, some outlier is a code by chance
		repeated   = 3   // but not so many of one column
	)
	p, err := m.panel(j, j+1)
	if err != nil {
		return err
	}
	code, bit := usualCodes[k], Specials(1)<<k
	isCode := func(value float64) bool { return CodeOf(value) == bit }
	first := slices.IndexFunc(p.values, isCode)
	if first < 0 {
		return m.watches.Check() // the file has changed
	}
	refusal := func(reason string) error {
		t, spelling := m.unchecked, Label(p.values[first])
		return badinput.Errorf("%s: %s: %s looks like a code for a missing value, since it %s; if it is one, give %v, and if it is a number, give %v",
			t.Path, t.Place(first, m.column(j)), spelling, reason, option.Missing.Set(spelling), option.Missing.Set(""))
	}
	if m.search.predicting {
		return refusal("lies far from every value that the model was fitted to")
	}
	column := summaryOf(p.values)
	outOfPlace := column.anyOthers && column.others.excludes(code)
	reason := "lies far from the rest of the column"
	if bit&genotypeCodes != 0 {
		outOfPlace = !column.measured && column.showsGenotypes(code)
		reason = "stands among 0, 1 and 2"
	}
	if !outOfPlace || m.n < fewestRows {
		return nil
	}
	count := floats.Count(isCode, p.values)
	mayBeChance := count < repeated && (m.d > wide || code == 9 || code == 99)
	if mayBeChance && (*crowded&bit != 0 || m.holdsValueNear(ctx, code)) {
		*crowded |= bit
		return nil
	}
	return cmp.Or(ctx.Err(), refusal(reason))
}

// holdsValueNear reports whether any number that is no code comes within 15% of one.
func (m *Matrix) holdsValueNear(ctx context.Context, code float64) bool {
	isNear := func(value float64) bool { return math.Abs(value-code) < 0.15*math.Abs(code) && CodeOf(value) == 0 }
	if entries := m.Compressed(); entries != nil {
		return slices.ContainsFunc(entries.Values, isNear)
	}
	width := max(batch/m.n, 16) // small panels, since the first often has one
	for first := 0; first < m.d && ctx.Err() == nil; first += width {
		if slices.ContainsFunc(m.mustPanel(first, min(first+width, m.d)).values, isNear) {
			return true
		}
	}
	return false
}

// Range returns that of the values, once [Matrix.CheckCodes] has passed them, for a model to tell codes in new samples by.
// It is zero if there was no search.
func (m *Matrix) Range() Range {
	if c := m.search; c != nil && c.done == m.d && !slices.ContainsFunc(c.values[:], finite.Not) {
		return c.values
	}
	return Range{}
}
