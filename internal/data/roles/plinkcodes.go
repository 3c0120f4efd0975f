package roles

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// PLINK's codes: −9 is a missing number, and NONE a missing category. A phenotype with no
// other numbers than 0, 1 and 2 is a status: missing, control or case.
const (
	plinkMissing    = -9
	plinkNoCategory = "NONE"
	statusCodes     = "PLINK's codes are 0 for missing, 1 for a control and 2 for a case"
)

var keepZeros = option.Messagef("%v keeps 0, 1 and 2 as numbers", option.Missing.Set(""))

// phenotypeSheet holds the phenotypes of a .fam or .raw file, in which all text is missing. It returns nil if there are none.
func (s *sheet) phenotypeSheet(cells []string) *sheet {
	numbers, hasAny := make([]string, len(cells)), false
	for i, value := range table.ParseCells(cells) {
		if finite.Is(value) && value != plinkMissing {
			numbers[i] = cells[i]
			hasAny = hasAny || value != 0
		}
	}
	if !hasAny {
		return nil
	}
	labels := s.labelSheet(numbers, nil)
	labels.Names, labels.isPLINK = []string{"phenotype"}, true
	return labels
}

func isStatus(values []float64) bool {
	isOther := func(value float64) bool {
		return !math.IsNaN(value) && !slices.Contains([]float64{plinkMissing, 0, 1, 2}, value)
	}
	return !slices.ContainsFunc(values, isOther)
}

// keepsCodes reports whether the user has said that a cell such as 0 or NONE is meant as it is written.
func (o Options) keepsCodes() bool { return slices.Contains(o.Missing, "") }

// decodePhenotype applies PLINK's codes to a target. That of the genotypes' own file may become the classes control and case.
func (s *sheet) decodePhenotype(j int, ofGenotypes bool, opts Options) error {
	values, err := s.Numbers(j)
	if err != nil || !isStatus(values) {
		s.blankPLINKCodes(j, values, opts)
		return err
	}
	name := phrase.Printable(s.Name(j))
	hasZeros, hasCases := slices.Contains(values, 0), slices.Contains(values, 2)
	keepsZeros := hasZeros && opts.keepsCodes()
	switch {
	case keepsZeros || !hasZeros:
	case hasCases:
		s.Noticef("took 0 in %s for a missing value, since %s; %s", name, statusCodes, keepZeros)
	case ofGenotypes:
		return badinput.Errorf("%s: the phenotypes are 0 and 1, so there is no case: %s; %s, and %v then takes them for classes", s.Path, statusCodes, keepZeros, option.Classify)
	default:
		keepsZeros = true // PLINK's reading would leave nothing to fit
		s.Noticef("%s holds 0 and 1, and no 2, so 0 is read as a number and not as PLINK's code for a missing value", name)
	}
	spellings := map[float64]string{plinkMissing: "", 0: ""}
	if keepsZeros {
		delete(spellings, 0)
	} else if ofGenotypes {
		spellings[1], spellings[2] = "control", "case"
	}
	s.respell(j, spellings)
	return nil
}

// decodeCovariate applies PLINK's codes to a covariate, in which 0 is a number, unless it is the sex in a pedigree.
func (s *sheet) decodeCovariate(j int, opts Options) error {
	values, err := s.Numbers(j)
	s.blankPLINKCodes(j, values, opts)
	if s.hasPedigree() && table.SameHeading(s.Name(j), "SEX") && !opts.keepsCodes() {
		s.respell(j, map[float64]string{0: ""})
	}
	return err
}

// blankPLINKCodes empties the cells of column j that hold −9 or NONE. No option keeps −9, since
// one that is given for the sake of another column would turn this one's gaps into outliers.
func (s *sheet) blankPLINKCodes(j int, values []float64, opts Options) {
	name := phrase.Printable(s.Name(j))
	if slices.Contains(values, plinkMissing) {
		s.Noticef("took -9 in %s for a missing value, as PLINK does", name)
		s.respell(j, map[float64]string{plinkMissing: ""})
	}
	if !hasText(values) || opts.keepsCodes() {
		return
	}
	if words, _ := s.Cells(j); slices.Contains(words, plinkNoCategory) {
		s.Noticef("took NONE in %s for a missing value, as PLINK does; %v keeps it as a label", name, option.Missing.Set(""))
		s.Rewrite([]int{j}, func(cell string) string {
			if cell == plinkNoCategory {
				return ""
			}
			return cell
		})
	}
}

// respell replaces some numbers of column j.
func (s *sheet) respell(j int, spellings map[float64]string) {
	s.Rewrite([]int{j}, func(cell string) string {
		if spelling, found := spellings[table.ParseCell(cell, s.Decimal)]; found {
			return spelling
		}
		return cell
	})
}
