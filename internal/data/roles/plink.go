package roles

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// This file gives the columns of PLINK's tables their meaning: the FID and IID name an
// individual, and PAT, MAT and SEX are its pedigree.

var (
	idHeadings       = []string{"FID", "IID"}
	pedigreeHeadings = []string{"PAT", "MAT", "SEX"}
)

func individualNames(index []level) []string {
	families, own := index[0].cells, index[1].cells
	return lists.Generate(len(own), func(i int) string { return guess.IndividualName(families[i], own[i]) })
}

// individuals returns nil for a file that is not PLINK's.
func (s *sheet) individuals() guess.Individuals {
	if !s.isPLINK || s.index == nil {
		return nil
	}
	set := make(guess.Individuals, s.Rows)
	for _, name := range individualNames(s.index) {
		set[name] = true
	}
	return set
}

// recogniseIndividuals takes the first two columns of a table for FID and IID, if they name the samples of a
// PLINK file. Without a header, the table is PLINK's own.
func (s *sheet) recogniseIndividuals(samples guess.Individuals) error {
	if samples == nil || s.isPLINK || s.Transposed {
		return nil
	}
	var index []level
	if s.RowNames != nil && !s.hasRowNumbers() {
		index = append(index, level{"FID", s.RowNames})
	}
	columns := lists.Positions(len(idHeadings) - len(index))
	if s.Cols < len(columns) {
		return nil
	}
	for _, j := range columns {
		index = append(index, level{idHeadings[len(index)], s.Cells(j)})
	}
	switch answer := samples.Match(individualNames(index)); {
	case answer == guess.Yes:
		s.isPLINK, s.index = s.Names == nil, index
		s.use(columns...)
		if s.isPLINK {
			s.nameIndividuals()
		}
	case answer == guess.Ambiguous && s.Names == nil && s.Cols > len(columns):
		return badinput.Errorf("%s: its first two columns may name a family and an individual, or hold values; add a header, such as FID IID y", s.Path)
	}
	return nil
}

// recognisePLINK gives a table of any format the meaning of PLINK's, if it has PLINK's headings. The
// samples' own file must be a .raw file. A lone IID, which other programs write too, counts only beside PLINK's genotypes.
func (s *sheet) recognisePLINK(opts Options, hints guess.Hints) {
	if s.isPLINK || s.Transposed || s.Names == nil {
		return
	}
	has := func(headings ...string) bool { return s.levels(headings) != nil }
	isRaw := has("PHENOTYPE", "FID", "IID", "PAT", "MAT", "SEX")
	hasMark := s.ID == "#IID" || s.Names[0] == "#IID"
	isJoined := hints.Samples > 0 && has("IID") && (has("FID") || hasMark || hints.Individuals != nil)
	if !isRaw && !isJoined {
		return
	}
	s.isPLINK, s.index = true, s.levels(idHeadings)
	s.setAside([]string{"FID", "IID", "SID"}, opts)
	if s.hasPedigree() {
		s.setAside(pedigreeHeadings, opts)
	}
	if isRaw && hints.Samples == 0 {
		s.setAside([]string{"PHENOTYPE"}, opts)
		phenotypes, _ := s.level("PHENOTYPE")
		s.ownTargets = s.phenotypeSheet(phenotypes.cells)
		s.Noticef("its first six columns describe the samples, as in any .raw file of PLINK, and are not used as features")
	}
	if !opts.asksForNames(s.ID) {
		s.nameIndividuals()
	}
}

func (s *sheet) hasPedigree() bool {
	return s.isPLINK && s.Named("PAT") != nil && s.Named("MAT") != nil
}

// nameIndividuals names the rows by their IID, or by FID_IID if two families share an IID.
func (s *sheet) nameIndividuals() {
	own, _ := s.level("IID")
	s.ID, s.RowNames = "IID", own.cells
	if s.index == nil {
		return
	}
	if full := fullNames(s.index, "_"); len(lists.Distinct(full)) > len(lists.Distinct(own.cells)) {
		s.RowNames = full
	}
}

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
	isCode := func(value float64) bool {
		return math.IsNaN(value) || slices.Contains([]float64{plinkMissing, 0, 1, 2}, value)
	}
	return lists.All(values, isCode)
}

// keepsCodes reports whether the user has said that a cell such as 0 or NONE is meant as it is written.
func (o Options) keepsCodes() bool { return slices.Contains(o.Missing, "") }

// decodePhenotype applies PLINK's codes to a target. That of the genotypes' own file may become the classes control and case.
func (s *sheet) decodePhenotype(j int, ofGenotypes bool, opts Options) error {
	values := s.Numbers(j)
	if !isStatus(values) {
		s.blankPLINKCodes(j, opts)
		return nil
	}
	name := phrase.Printable(s.Name(j))
	hasZeros, hasCases := slices.Contains(values, 0), slices.Contains(values, 2)
	keepsZeros := hasZeros && opts.keepsCodes()
	switch {
	case keepsZeros && hasCases:
		s.Noticef("0 in %s is read as a value because of %v, although %s; if it is missing, write -9 or NA in its place", name, option.Missing.Set(""), statusCodes)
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
func (s *sheet) decodeCovariate(j int, opts Options) {
	s.blankPLINKCodes(j, opts)
	if s.hasPedigree() && table.SameHeading(s.Name(j), "SEX") && !opts.keepsCodes() {
		s.respell(j, map[float64]string{0: ""})
	}
}

// blankPLINKCodes empties the cells of column j that hold −9 or NONE. No option keeps −9, since
// one that is given for the sake of another column would turn this one's gaps into outliers.
func (s *sheet) blankPLINKCodes(j int, opts Options) {
	name, values := phrase.Printable(s.Name(j)), s.Numbers(j)
	if slices.Contains(values, plinkMissing) {
		s.Noticef("took -9 in %s for a missing value, as PLINK does", name)
		s.respell(j, map[float64]string{plinkMissing: ""})
	}
	if !hasText(values) || opts.keepsCodes() {
		return
	}
	if slices.Contains(s.Cells(j), plinkNoCategory) {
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
