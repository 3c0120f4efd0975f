package roles

import (
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// genotypeLetters are those of R/qtl for a cross of two lines, with the copies of the allele B in each.
var genotypeLetters = map[string]string{"A": "0", "H": "1", "B": "2", "-": ""}

// readLetters reads the columns of such letters as genotypes, if they are most of some columns and none of those has numbers.
func (s *sheet) readLetters(columns []int, missing []string) {
	if len(columns) == 0 || !s.MayHoldText() || len(lists.Intersection(columns, s.TextColumns())) < len(columns) {
		return
	}
	hasLetter, hasOther := false, map[int]bool{}
	s.EachCell(columns, func(i, j int) {
		cell := s.Text(i, j)
		copies, isGenotype := genotypeLetters[cell]
		hasLetter = hasLetter || copies != ""
		if !isGenotype && table.IsText(cell) && !slices.Contains(missing, cell) {
			hasOther[j] = true
		}
	})
	if !hasLetter || 2*len(hasOther) >= len(columns) {
		return
	}
	columns = slices.DeleteFunc(slices.Clone(columns), func(j int) bool { return hasOther[j] })
	s.Rewrite(columns, func(cell string) string {
		if slices.Contains(missing, cell) {
			return ""
		}
		return genotypeLetters[cell]
	})
	s.Noticef("read the genotypes A, H and B as 0, 1 and 2")
}
