package roles

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// A markUse is what some records show of the point, or of the comma.
type markUse struct {
	name     string
	certain  int // numbers in which it can only be the decimal mark: 0.5, or 1,234.5
	doubtful int // and those in which it may also separate thousands: 1.234

	columns map[int]bool // that hold a doubtful number
	example string
	line    int
}

// markEvidence is what some records show of their decimal mark.
type markEvidence struct {
	point, comma markUse
	whole        map[int]bool // the columns that hold a number such as 914
	anyNumbers   bool
}

// findDecimal returns the mark that the numbers are written with, or refuses a
// file in which it may as well separate thousands.
func findDecimal(records []record, delimiter byte) (byte, error) {
	signOfComma := byte(',')
	if delimiter == ',' {
		signOfComma = '"'
	}
	withPoints := probeWith(records, '.')
	if withPoints != nil { // there is evidence, so the whole file need not be searched for more
		records = probe(records)
	}
	withCommas := probeWith(records, signOfComma)
	if withPoints == nil && withCommas == nil {
		return '.', nil
	}
	e := markEvidence{
		point: markUse{name: "point", columns: map[int]bool{}},
		comma: markUse{name: "comma", columns: map[int]bool{}},
		whole: map[int]bool{},
	}
	sample := slices.Concat(probe(records), withPoints, withCommas)
	slices.SortFunc(sample, func(a, b record) int { return a.line - b.line })
	for _, r := range slices.CompactFunc(sample, func(a, b record) bool { return a.line == b.line }) {
		e.add(r, delimiter)
		if withCommas == nil && e.point.certain > e.comma.certain {
			return '.', nil
		}
	}
	return e.decide(delimiter)
}

// probeWith is probe among the records that hold a character.
func probeWith(records []record, character byte) (found []record) {
	for _, r := range records {
		if strings.IndexByte(r.text, character) < 0 {
			continue
		}
		found = append(found, r)
		if len(found) == mostProbed {
			break
		}
	}
	return probe(found)
}

func (e *markEvidence) add(r record, delimiter byte) {
	const mostFields = 2000
	var whole []int
	marked := false
	for c, j := r.cursor(delimiter), 0; !c.done && j < mostFields; j++ {
		field := c.next()
		withPoint := table.ParseCell(field, '.')
		if !strings.ContainsAny(field, ".,") {
			if finite.Is(withPoint) && withPoint >= 10 && table.CodeOf(withPoint) == 0 {
				whole = append(whole, j)
			}
			continue
		}
		withComma := table.ParseCell(field, ',')
		switch {
		case finite.Is(withPoint) && finite.Is(withComma) && strings.Contains(field, "."):
			e.point.addDoubtful(field, r.line, j)
		case finite.Is(withPoint) && finite.Is(withComma):
			e.comma.addDoubtful(field, r.line, j)
		case finite.Is(withPoint):
			e.point.certain++
		case finite.Is(withComma):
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

func (u *markUse) addDoubtful(field string, line, column int) {
	if u.doubtful == 0 {
		u.example, u.line = field, line
	}
	u.doubtful++
	u.columns[column] = true
}

func (e markEvidence) decide(delimiter byte) (byte, error) {
	point, comma := e.point, e.comma
	switch {
	case comma.certain > point.certain:
		return ',', e.checkGroups(point, comma)
	case point.certain > 0:
		return '.', e.checkGroups(comma, point)

	// No number settles it, so the custom that goes with the delimiter does, unless the file hints otherwise.
	case comma.doubtful > 0 && (delimiter != ';' || point.doubtful > 0 || e.besideWhole(comma)):
		return 0, comma.doubt()
	case comma.doubtful > 0:
		return ',', nil
	case point.doubtful > 0 && (e.besideWhole(point) || delimiter == ';' && len(e.whole) > 0):
		return 0, point.doubt()
	}
	return '.', nil
}

// checkGroups keeps a few slips from making thousands of most of a file's numbers.
func (e markEvidence) checkGroups(separator, mark markUse) error {
	if separator.doubtful > mark.certain+mark.doubtful && !e.besideWhole(separator) {
		return separator.doubt()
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

func (u markUse) doubt() error {
	return fmt.Errorf("line %d: the %s in %q may be a decimal mark or separate thousands; --decimal . reads it as %v, and --decimal , as %v",
		u.line, u.name, u.example, table.ParseCell(u.example, '.'), table.ParseCell(u.example, ','))
}
