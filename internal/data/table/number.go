package table

import (
	"math"
	"math/bits"
	"regexp"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// powersOfFive are those that a uint64 holds.
var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for k := 1; k < len(powers); k++ {
		powers[k] = 5 * powers[k-1]
	}
	return powers
}()

// ScanNumber reads the decimal number that s begins with, correctly rounded,
// and returns its length, which is 0 if there is none. Unlike ParseFloat it
// takes no hexadecimal, underscore, NaN or infinity. An overflow is infinite.
//
// Most of the time of reading a text goes here. BenchmarkNumbers sets it beside
// finding the field and calling ParseFloat.
func ScanNumber(s string, mark byte) (value float64, length int) {
	if s == "" {
		return 0, 0
	}
	var negative, start int // found without a branch, which signs would defeat
	if s[0] == '-' {
		negative = 1
	}
	if s[0] == '+' {
		start = 1
	}
	start += negative
	mantissa, i := scanDigits(s, start, 0)
	digits, decimals := i-start, 0
	significant := digits
	if i < len(s) && s[i] == mark {
		point := i + 1
		i = point
		if digits == 1 && mantissa == 0 {
			for significant = 0; i < len(s) && s[i] == '0'; i++ {
				significant--
			}
		}
		mantissa, i = scanDigits(s, i, mantissa)
		decimals = i - point
	}
	if digits+decimals == 0 {
		return 0, 0
	}
	significant += decimals
	if i < len(s) && (s[i] == 'e' || s[i] == 'E') {
		exponent, end := scanExponent(s, i+1)
		decimals, i = decimals-exponent, max(i, end)
	}
	if significant > 19 || decimals < 0 || decimals >= len(powersOfFive) {
		value, _ = strconv.ParseFloat(strings.Replace(s[:i], string(mark), ".", 1), 64) // the syntax is known to be right
		return value, i
	}
	return math.Float64frombits(math.Float64bits(quotient(mantissa, decimals)) | uint64(negative)<<63), i
}

// scanDigits appends the digits from s[i] on to a number, which may overflow.
func scanDigits(s string, i int, number uint64) (uint64, int) {
	for ; i < len(s) && s[i]-'0' <= 9; i++ {
		number = 10*number + uint64(s[i]-'0')
	}
	return number, i
}

// scanExponent reads a signed integer at s[i], and returns where it ends, or 0 if there is none.
func scanExponent(s string, i int) (exponent, end int) {
	sign := 1
	if i < len(s) && (s[i] == '-' || s[i] == '+') {
		if s[i] == '-' {
			sign = -1
		}
		i++
	}
	size, end := scanDigits(s, i, 0)
	switch {
	case end == i:
		return 0, 0
	case end > i+9:
		return math.MaxInt32, end
	}
	return sign * int(size), end
}

// quotient returns mantissa/10^k, correctly rounded.
func quotient(mantissa uint64, k int) float64 {
	divisor, exponent := powersOfFive[k], -k
	var value float64
	if mantissa|divisor < 1<<53 { // both are exact
		value = float64(int64(mantissa)) / float64(int64(divisor))
	} else {
		// Take 62 bits or more of the quotient. The last says whether any follow, which settles a tie.
		up, down := bits.LeadingZeros64(mantissa), bits.LeadingZeros64(divisor)
		mantissa <<= up
		whole, rest := bits.Div64(mantissa>>2, mantissa<<62, divisor<<down)
		value, exponent = float64(int64(whole|min(rest, 1))), exponent+down-up-62
	}
	return value * math.Float64frombits(uint64(1023+exponent)<<52)
}

// ParseCell returns a cell's number, NaN if it is missing, and infinity otherwise.
func ParseCell(cell string, mark byte) float64 {
	if rest, ok := strings.CutPrefix(cell, "−"); ok { // the typographic minus
		cell = "-" + rest
	}
	if value, length := ScanNumber(cell, mark); length > 0 && length == len(cell) {
		return value
	}
	if at := strings.IndexAny(cell, "dD"); at >= 0 && fortranNumber.MatchString(cell) {
		return ParseCell(cell[:at]+"e"+cell[at+1:], mark)
	}
	if value, ok := ungrouped(cell, mark); ok {
		return value
	}
	if len(cell) <= len("FALSE") {
		switch strings.ToUpper(cell) {
		case "", "NA", "N/A", "#N/A", "<NA>", "NAN", "-NAN", "NULL", "?", ".":
			return math.NaN()
		case "TRUE": // as pandas, R and spreadsheets write an indicator
			return 1
		case "FALSE":
			return 0
		}
	}
	return math.Inf(1)
}

// A point or a sign must show, since 1D3 may be the name of a well.
var fortranNumber = regexp.MustCompile(`^[-+]?(\d+[.,]\d*[dD][-+]?|[.,]\d+[dD][-+]?|\d+[dD][-+])\d+$`)

var grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:([.,'’\p{Zs}])\d{3})+$`)

// ungrouped reads a number with separators of thousands, unless they may be
// gaps between numbers: 1,234 and 1'234 and 1 234.5, but not 1 234.
func ungrouped(cell string, mark byte) (value float64, ok bool) {
	whole, _, hasMark := strings.Cut(cell, string(mark))
	match := grouped.FindStringSubmatch(whole)
	if match == nil || !hasMark && match[1] == " " {
		return 0, false
	}
	digits := strings.ReplaceAll(whole, match[1], "") + cell[len(whole):]
	value, length := ScanNumber(digits, mark)
	return value, length == len(digits)
}

// ParseCells returns the numbers of some cells that have decimal points.
func ParseCells(cells []string) []float64 {
	return lists.Map(cells, func(cell string) float64 { return ParseCell(cell, '.') })
}

// IsTruthValue reports whether a cell is TRUE or FALSE, in any case.
func IsTruthValue(cell string) bool {
	return strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false")
}

// IsNumber reports whether a cell is a number under either decimal mark.
func IsNumber(cell string) bool {
	return finite.Is(ParseCell(cell, '.')) || finite.Is(ParseCell(cell, ','))
}

// IsText reports whether a cell is neither a number nor missing.
func IsText(cell string) bool { return !IsNumber(cell) && !math.IsNaN(ParseCell(cell, '.')) }

// Label writes a number that serves as a name, such as that of a class.
func Label(value float64) string {
	if value == math.Trunc(value) && math.Abs(value) < 1<<63 {
		return strconv.FormatInt(int64(value), 10)
	}
	return strconv.FormatFloat(value, 'g', -1, 64)
}

// Digits with the trimmings of a spreadsheet, or one of its errors.
var malformed = regexp.MustCompile(`^[-+−($€£ ]*\p{Nd}[\p{Nd}.,．\p{Zs}]*[-%)€]?$|^#[A-Z/0]+[!?]$`)

var dottedDate = regexp.MustCompile(`^\d\d?\.\d\d?\.\d{2,4}$`)

// IsMalformedNumber reports whether a cell is a value that cannot be used, and no name.
func IsMalformedNumber(cell string) bool {
	if dottedDate.MatchString(cell) {
		return false
	}
	value, _ := strconv.ParseFloat(cell, 64)
	return value != 0 && !math.IsNaN(value) || malformed.MatchString(cell)
}

// IsWord reports whether a cell is text that was not meant for a number.
func IsWord(cell string) bool { return IsText(cell) && !IsMalformedNumber(cell) }
