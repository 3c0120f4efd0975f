package roles

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// This file reads PLINK's tables of text, which have a row for an individual: those of
// --pheno and --covar, .psam and .eigenvec files, and the genotypes of a .raw file.
// A row begins with the IDs of a family and an individual, or with the second alone.

var (
	idHeadings       = []string{"FID", "IID"}
	pedigreeHeadings = []string{"PAT", "MAT", "SEX"}
	plinkHeaderLine  = regexp.MustCompile(`^[ \t]*(# ?)?(FID[ \t]+)?IID([ \t]|$)`)
)

// isPLINKTable reports whether a file that is joined to the samples is one with spaces or tabs between its fields.
func isPLINKTable(text string, r request) bool {
	if r.samples == 0 {
		return false
	}
	if plinkHeaderLine.MatchString(firstLine(text, "##")) {
		return true
	}
	if r.individuals == nil {
		return false
	}
	var names []string
	for _, span := range lines(text) {
		names = append(names, individualOn(text[span[0]:span[1]]))
	}
	_, surely := r.individuals.match(names)
	return surely
}

// individuals is the set of the samples of a PLINK file, by their individualName.
type individuals map[string]bool

func individualName(family, own string) string {
	return looseName(table.Normalize(family)) + " " + looseName(table.Normalize(own))
}

// individualOn returns the name in the first two fields of a line that has more.
func individualOn(line string) string {
	c := record{text: line}.cursor(' ')
	family, own := c.next(), c.next()
	if c.done {
		return ""
	}
	return individualName(family, own)
}

func individualNames(index []level) []string {
	names := make([]string, len(index[0].cells))
	for i := range names {
		names[i] = individualName(index[0].cells[i], index[1].cells[i])
	}
	return names
}

// individuals returns nil for a file that is not PLINK's.
func (s *sheet) individuals() individuals {
	if !s.isPLINK || s.index == nil {
		return nil
	}
	set := make(individuals, s.Rows)
	for _, name := range individualNames(s.index) {
		set[name] = true
	}
	return set
}

// match reports whether any of some names is in the set, and whether that cannot be chance. Numbers
// match by chance, so those must cover most of the names or of the set, and not repeat.
func (set individuals) match(names []string) (some, surely bool) {
	known := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !set[name] })
	if len(known) == 0 {
		return false, false
	}
	inBulk := 2*len(known) > min(len(names), len(set)) && lists.AllDifferent(known)
	return true, inBulk || slices.ContainsFunc(strings.Fields(known[0]), table.IsText)
}

func parsePLINKTable(ctx context.Context, text string, r request) (*sheet, error) {
	held := recordsSize(text)
	if err := r.afford(held); err != nil {
		return nil, err
	}
	records, gaps, err := splitRecords(text, 1, 0)
	if err != nil {
		return nil, err
	}
	isHeader := func(row record) bool { return plinkHeaderLine.MatchString(row.text) }
	header := slices.IndexFunc(records, isHeader)
	r.Header = HeaderPresent
	if header >= 0 {
		records = records[header:]
	} else if records, r.Header, err = r.withoutPLINKHeader(records); err != nil {
		return nil, err
	}
	records[0].text = strings.TrimLeft(records[0].text, " \t")
	hasMark := false // which is set aside for now, so that the header is not taken for a comment
	if r.Header == HeaderPresent {
		records[0].text, hasMark = strings.CutPrefix(records[0].text, "#")
	}
	r.Delimiter = plinkDelimiter(records)
	first := records[0].fields(r.Delimiter)
	if len(first) < 2 {
		return nil, errors.New("it holds only the individuals' names")
	}
	r.claimed = append(slices.Clip(r.claimed), first[0], "1") // so that it stays a column, for --group FID
	s, err := parseRecords(ctx, records, gaps, held, r)
	if err == nil && hasMark && s.Names != nil {
		s.Names[0] = "#" + s.Names[0]
	}
	return s, err
}

// withoutPLINKHeader drops the titles and comments of a table that only its individuals show
// to be PLINK's. It may still have a header of other words.
func (r request) withoutPLINKHeader(records []record) ([]record, Header, error) {
	isKnown := func(row record) bool { return r.individuals[individualOn(row.text)] }
	first := slices.IndexFunc(records, isKnown)
	if first < 0 { // the line lay within quotes
		return nil, 0, errors.New("a quoted field runs over several lines, which PLINK's files do not allow")
	}
	delimiter := plinkDelimiter(records[first:])
	width := len(records[first].fields(delimiter))
	isRow := func(row record) bool {
		fields := row.fields(delimiter)
		return isKnown(row) || len(fields) == width && fields[1] != "" && !strings.HasPrefix(row.text, "# ")
	}
	records = records[slices.IndexFunc(records, isRow):]
	isValue := func(field string) bool { return !table.IsText(field) }
	if !isKnown(records[0]) && !slices.ContainsFunc(records[0].fields(delimiter)[2:], isValue) {
		return records, HeaderPresent, nil
	}
	return records, HeaderAbsent, nil
}

// plinkDelimiter returns PLINK's, which is any run of spaces and tabs, unless tabs alone
// split every row alike. A cell may then be empty, or hold a space.
func plinkDelimiter(records []record) byte {
	top := records[0].fields('\t')
	isRagged := func(row record) bool { return len(row.fields('\t')) != len(top) }
	if len(top) < 2 || strings.Contains(top[0], " ") || slices.ContainsFunc(records, isRagged) {
		return ' '
	}
	if isID := table.SameHeading(top[0], "IID"); !isID && strings.Contains(top[1], " ") {
		return ' '
	}
	return '\t'
}

// recogniseIndividuals takes the first two columns of a table for FID and IID, if they name the samples of a
// PLINK file. Without a header, the table is PLINK's own.
func (s *sheet) recogniseIndividuals(r request) error {
	if r.individuals == nil || s.isPLINK || s.Transposed {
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
	switch some, surely := r.individuals.match(individualNames(index)); {
	case surely:
		s.isPLINK, s.index = s.Names == nil, index
		for _, j := range columns {
			s.used[j] = true
		}
		if s.isPLINK {
			s.nameIndividuals()
		}
	case some && s.Names == nil && s.Cols > len(columns):
		return badinput.Errorf("%s: its first two columns may name a family and an individual, or hold values; add a header, such as FID IID y", s.Path)
	}
	return nil
}

// recognisePLINK gives a table of any format the meaning of PLINK's, if it has PLINK's headings. The
// samples' own file must be a .raw file. A lone IID, which other programs write too, counts only beside PLINK's genotypes.
func (s *sheet) recognisePLINK(r request) {
	if s.isPLINK || s.Transposed || s.Names == nil {
		return
	}
	has := func(headings ...string) bool { return s.levels(headings) != nil }
	isRaw := has("PHENOTYPE", "FID", "IID", "PAT", "MAT", "SEX")
	isJoined := r.samples > 0 && has("IID") && (has("FID") || r.individuals != nil || s.ID == "#IID" || s.Names[0] == "#IID")
	if !isRaw && !isJoined {
		return
	}
	s.isPLINK, s.index = true, s.levels(idHeadings)
	s.setAside([]string{"FID", "IID", "SID"}, r)
	if s.hasPedigree() {
		s.setAside(pedigreeHeadings, r)
	}
	if isRaw && r.samples == 0 {
		s.setAside([]string{"PHENOTYPE"}, r)
		phenotypes, _ := s.level("PHENOTYPE")
		if s.labels = phenotypeSheet(phenotypes.cells); s.labels != nil {
			s.labels.Path = s.Path
		}
		s.Noticef("its first six columns describe the samples, as in any .raw file of PLINK, and are not used as features")
	}
	if !r.asksForNames(s.ID) {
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
