package table

import (
	"math"

	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// This file says which numbers look like a code for a missing value. None is ever taken for one unasked.

// usualCodes are the numbers that instruments and statistics programs write for a missing value.
var usualCodes = [...]float64{
	-1, 9, 127, 255, // for a genotype, and ordinary numbers anywhere else
	-9, -99, -999, -9999, -99999, -999999, -99.9, -999.9, -9999.9, -99.99, -999.99, -999.25,
	99, 999, 9999, 99999, 999999, 999.9, 9999.9,
	-127, math.MinInt8, math.MinInt16, math.MinInt32,
}

// Specials has bit k set for usualCodes[k], and one more for a value that is not finite.
type Specials uint32

const (
	minusOne      Specials = 1
	genotypeCodes Specials = 1<<4 - 1
	anyCode       Specials = 1<<len(usualCodes) - 1
	farCodes               = anyCode &^ genotypeCodes // which are known by their distance from the other values
	notFinite     Specials = 1 << 31
)

// endsLikeCode holds the last bits of the codes' whole parts, by which nearly all other numbers are passed over.
var endsLikeCode = func() (table [1 << 12]bool) {
	for _, code := range usualCodes {
		table[int64(math.Abs(code))%int64(len(table))] = true
	}
	return table
}()

// CodeOf returns the bit of the code that a value is, in double or single precision, or else 0.
func CodeOf(value float64) Specials {
	for k, code := range &usualCodes {
		if value == code || value == float64(float32(code)) {
			return 1 << k
		}
	}
	return 0
}

// mayBeLargeCode is a quick test that every code but −1 passes.
func mayBeLargeCode(value float64) bool {
	size := math.Abs(value)
	return endsLikeCode[uint64(int64(size))%uint64(len(endsLikeCode))] && (size == 9 || size >= 99)
}

// SpecialsIn runs over every number of a text, so it is quick on those that are neither. It passes over −1.
func SpecialsIn(values []float64) (found Specials) {
	for _, value := range values {
		switch {
		case math.Abs(value) < 9:
		case !finite.Is(value):
			found |= notFinite
		case mayBeLargeCode(value):
			found |= CodeOf(value)
		}
	}
	return found
}

// A Range is the least and the greatest of zero and some values.
type Range [2]float64

func (r Range) with(other Range) Range { return Range{min(r[0], other[0]), max(r[1], other[1])} }

// excludes reports whether a code lies outside the range by more than half its width, or is negative where no value is.
func (r Range) excludes(code float64) bool {
	margin := (r[1] - r[0]) / 2
	return code > r[1]+margin || code < r[0]-margin || code < 0 && r[0] == 0
}

// codesWithin returns the codes that values of this range may be, in double or single precision.
func (r Range) codesWithin() (codes Specials) {
	for k, code := range &usualCodes {
		if single := float64(float32(code)); r[0] <= max(code, single) && min(code, single) <= r[1] {
			codes |= 1 << k
		}
	}
	return codes
}

// codesOutside returns the codes that are out of place among values of this range.
func (r Range) codesOutside() (codes Specials) {
	for k, code := range usualCodes {
		if r.excludes(code) {
			codes |= 1 << k
		}
	}
	if mayBeGenotypes := r[0] == 0 && r[1] <= 2; !mayBeGenotypes {
		codes &= farCodes
	}
	return codes
}

// A columnSummary tells the codes of a column from its other values.
type columnSummary struct {
	others    Range   // of the numbers that are none of the farCodes
	anyOthers bool    // whether there is such a number
	genotypes [3]bool // whether 0, 1 and 2 occur
	measured  bool    // whether a number occurs that is neither a genotype nor a code
}

func (c *columnSummary) add(value float64) {
	var code Specials
	if value == -1 || mayBeLargeCode(value) {
		code = CodeOf(value)
	}
	if code&farCodes != 0 || finite.Not(value) {
		return
	}
	c.anyOthers = true
	if value < c.others[0] || value > c.others[1] {
		c.others = c.others.with(Range{value, value})
	}
	if value == 0 || value == 1 || value == 2 {
		c.genotypes[int(value)] = true
	} else if code == 0 {
		c.measured = true
	}
}

// showsGenotypes reports whether a column has enough of 0, 1 and 2 for a code to be out of place.
// Neither 0 and 255 alone nor −1, 0 and 1 do.
func (c columnSummary) showsGenotypes(code float64) bool {
	zero, one, two := c.genotypes[0], c.genotypes[1], c.genotypes[2]
	return two && (zero || one) || zero && one && code != -1
}
