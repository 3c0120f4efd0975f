package roles

import (
	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// This file gives the columns of PLINK's tables their meaning: the FID and IID name an
// individual, and PAT, MAT and SEX are its pedigree.

var (
	idHeadings       = []string{"FID", "IID"}
	pedigreeHeadings = []string{"PAT", "MAT", "SEX"}
)

func individualNames(index []level) []string {
	names := make([]string, len(index[0].cells))
	for i := range names {
		names[i] = guess.IndividualName(index[0].cells[i], index[1].cells[i])
	}
	return names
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
		cells, err := s.Cells(j)
		if err != nil {
			return err
		}
		index = append(index, level{idHeadings[len(index)], cells})
	}
	switch answer := samples.Match(individualNames(index)); {
	case answer == guess.Yes:
		s.isPLINK, s.index = s.Names == nil, index
		for _, j := range columns {
			s.used[j] = true
		}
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
		s.labels = s.phenotypeSheet(phenotypes.cells)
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
