package guess

import (
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/record"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// A markUse is what some records show of the point, or of the comma.
type markUse struct {
	name      string
	certain   int // numbers in which it can only be the decimal mark: 0.5, or 1,234.5
	ambiguous int // and those in which it may also separate thousands: 1.234

	columns map[int]bool // that hold an ambiguous number
	example string
	line    int
}

// markEvidence is what some records show of their decimal mark.
type markEvidence struct {
	point, comma markUse
	whole        map[int]bool // the columns that hold a number such as 914
	anyNumbers   bool
}

// Decimal returns the mark that the numbers are written with, or refuses a
// file in which it may as well separate thousands.
func Decimal(records []record.Record, delimiter byte) (byte, error) {
	signOfComma := byte(',')
	if delimiter == ',' {
		signOfComma = '"'
	}
	withPoints := headWith(records, '.')
	if withPoints != nil { // there is evidence, so the whole file need not be searched for more
		records = record.Head(records)
	}
	withCommas := headWith(records, signOfComma)
	if withPoints == nil && withCommas == nil {
		return '.', nil
	}
	e := markEvidence{
		point: markUse{name: "point", columns: map[int]bool{}},
		comma: markUse{name: "comma", columns: map[int]bool{}},
		whole: map[int]bool{},
	}
	sample := slices.Concat(record.Head(records), withPoints, withCommas)
	slices.SortFunc(sample, func(a, b record.Record) int { return a.Line - b.Line })
	for _, r := range slices.CompactFunc(sample, func(a, b record.Record) bool { return a.Line == b.Line }) {
		e.add(r, delimiter)
		if withCommas == nil && e.point.certain > e.comma.certain {
			return '.', nil
		}
	}
	return e.decide(delimiter)
}

// headWith returns the first records that hold a character.
func headWith(records []record.Record, character byte) (found []record.Record) {
	for _, r := range records {
		if strings.IndexByte(r.Text, character) < 0 {
			continue
		}
		found = append(found, r)
		if len(found) == record.HeadRecords {
			break
		}
	}
	return record.Head(found)
}

func (e *markEvidence) add(r record.Record, delimiter byte) {
	const mostFields = 2000
	var whole []int
	marked := false
	for c, j := r.Cursor(delimiter), 0; !c.Done && j < mostFields; j++ {
		field := c.Next()
		asPoint := table.ParseCell(field, '.')
		if !strings.ContainsAny(field, ".,") {
			if finite.Is(asPoint) && asPoint >= 10 && table.CodeOf(asPoint) == 0 {
				whole = append(whole, j)
			}
			continue
		}
		switch fitsPoint, fitsComma := finite.Is(asPoint), finite.Is(table.ParseCell(field, ',')); {
		case fitsPoint && fitsComma && strings.Contains(field, "."):
			e.point.addAmbiguous(field, r.Line, j)
		case fitsPoint && fitsComma:
			e.comma.addAmbiguous(field, r.Line, j)
		case fitsPoint:
			e.point.certain++
		case fitsComma:
			e.comma.certain++
		default:
			continue
		}
		marked = true
	}
	mayBeHeader := !e.anyNumbers && !marked && len(whole) > 2
	e.anyNumbers = e.anyNumbers || marked || whole != nil
	if mayBeHeader {
		return
	}
	for _, j := range whole {
		e.whole[j] = true
	}
}

func (u *markUse) addAmbiguous(field string, line, column int) {
	if u.ambiguous == 0 {
		u.example, u.line = field, line
	}
	u.ambiguous++
	u.columns[column] = true
}

func (e markEvidence) decide(delimiter byte) (byte, error) {
	point, comma := e.point, e.comma
	commaIsUsual := delimiter == ';' && point.ambiguous == 0 && !e.besideWhole(comma)
	pointMayGroup := e.besideWhole(point) || delimiter == ';' && len(e.whole) > 0
	switch {
	case comma.certain > point.certain:
		return ',', e.checkGroups(point, comma)
	case point.certain > 0:
		return '.', e.checkGroups(comma, point)

	// No number settles it, so the custom that goes with the delimiter does, unless the file hints otherwise.
	case comma.ambiguous > 0 && !commaIsUsual:
		return 0, comma.question()
	case comma.ambiguous > 0:
		return ',', nil
	case point.ambiguous > 0 && pointMayGroup:
		return 0, point.question()
	}
	return '.', nil
}

// checkGroups keeps a few mistyped numbers from making thousands of most of a file's numbers.
func (e markEvidence) checkGroups(separator, mark markUse) error {
	if separator.ambiguous > mark.certain+mark.ambiguous && !e.besideWhole(separator) {
		return separator.question()
	}
	return nil
}

// besideWhole reports whether a column holds the likes of both 1.232 and 914.
func (e markEvidence) besideWhole(u markUse) bool {
	for j := range u.columns {
		if e.whole[j] {
			return true
		}
	}
	return false
}

func (u markUse) question() error {
	return option.Errorf("line %d: the %s in %q may be a decimal mark or separate thousands%v",
		u.line, u.name, u.example,
		option.Advicef("; %v reads it as %v, and %v as %v", option.Decimal.Set("."), table.ParseCell(u.example, '.'), option.Decimal.Set(","), table.ParseCell(u.example, ',')))
}

// WithPoint rewrites a number that is stored as text with a decimal comma, and refuses one
// whose comma may as well separate thousands. Any other cell stays as it is.
func WithPoint(cell string, mark byte, line int) (string, error) {
	if !strings.Contains(cell, ",") {
		return cell, nil
	}
	switch value := table.ParseCell(cell, ','); {
	case finite.Is(value) && mark == ',':
		return table.Label(value), nil
	case finite.Is(value) && mark == 0 && finite.Is(table.ParseCell(cell, '.')):
		return "", markUse{name: "comma", example: cell, line: line}.question()
	}
	return cell, nil
}
