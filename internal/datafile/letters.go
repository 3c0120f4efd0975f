package datafile

import "slices"

// genotypeLetters are those of R/qtl for a cross of two lines, with the copies of the allele B in each.
var genotypeLetters = map[string]string{"A": "0", "H": "1", "B": "2", "-": ""}

// readLetters reads some columns as genotypes, if they hold nothing but such letters and gaps.
func (s *sheet) readLetters(columns []int, missing []string) {
	if !s.mayHoldText() || len(columns) == 0 {
		return
	}
	hasLetter := false
	onlyLetters := s.eachCell(columns, func(i, j int) bool {
		cell := s.text(i, j)
		copies, isGenotype := genotypeLetters[cell]
		hasLetter = hasLetter || copies != ""
		return isGenotype || !isNumber(cell) && !isText(cell) || slices.Contains(missing, cell)
	})
	if !onlyLetters || !hasLetter {
		return
	}
	s.rewrite(columns, func(cell string) string {
		if slices.Contains(missing, cell) {
			return ""
		}
		return genotypeLetters[cell]
	})
	s.notice("read the genotypes A, H and B as 0, 1 and 2")
}
