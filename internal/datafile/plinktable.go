package datafile

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/lists"
)

// This file reads PLINK's tables of text, which have a row for an individual: those of
// --pheno and --covar, .psam and .eigenvec files, and the genotypes of a .raw file.
// A row begins with the IDs of a family and an individual, or with the second alone.

var (
	idHeadings       = []string{"FID", "IID"}
	pedigreeHeadings = []string{"PAT", "MAT", "SEX"}
	plinkHeaderLine  = regexp.MustCompile(`^[ \t]*(#?FID[ \t]+|#?)IID([ \t]|$)`)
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
	for _, span := range lines(text) {
		if r.individuals[individualOn(text[span[0]:span[1]])] {
			return true
		}
	}
	return false
}

// individualOn returns the first two fields of a line that has more, as a key of request.individuals.
func individualOn(line string) string {
	c := record{text: line}.cursor(' ')
	family, own := c.next(), c.next()
	if c.done {
		return ""
	}
	return kept(family + " " + own)
}

// individuals returns the FID and IID of the samples of a PLINK file, with a space between them.
func (s *sheet) individuals() map[string]bool {
	if !s.isPLINK || s.index == nil {
		return nil
	}
	set := make(map[string]bool, s.rows)
	for _, name := range fullNames(s.index, " ") {
		set[name] = true
	}
	return set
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
	if r.Header == HeaderPresent {
		records[0].text = strings.TrimPrefix(strings.TrimLeft(records[0].text, " \t"), "#")
	}
	r.Delimiter = plinkDelimiter(records)
	first := records[0].fields(r.Delimiter)
	if len(first) < 2 {
		return nil, errors.New("it holds only the individuals' names")
	}
	r.claimed = append(slices.Clip(r.claimed), first[0], "1") // so that it stays a column, for --group FID
	s, err := parseRecords(ctx, records, gaps, held, r)
	if err == nil && header < 0 && s.cols > len(idHeadings) {
		s.isPLINK = true
		ids := []string{s.name(0), s.name(1)}
		s.setAside(ids, r)
		for k, l := range s.levels(ids) {
			s.index = append(s.index, level{idHeadings[k], l.cells})
		}
		s.nameIndividuals()
	}
	return s, err
}

// withoutPLINKHeader drops the titles and comments of a table that only its individuals show to be PLINK's. It
// may still have a header of other words. Numbers may match IDs by chance, so they must do so in bulk.
func (r request) withoutPLINKHeader(records []record) ([]record, Header, error) {
	isKnown := func(row record) bool { return r.individuals[individualOn(row.text)] }
	first := slices.IndexFunc(records, isKnown)
	if first < 0 { // the line lay within quotes
		return nil, 0, errors.New("a quoted field runs over several lines, which PLINK's files do not allow")
	}
	width := len(records[first].fields(' '))
	isRow := func(row record) bool {
		fields := row.fields(' ')
		return len(fields) == width && (fields[0] != "#" || isKnown(row))
	}
	records = records[slices.IndexFunc(records, isRow):]
	isValue := func(field string) bool { return !isText(field) }
	if !isKnown(records[0]) && !slices.ContainsFunc(records[0].fields(' ')[2:], isValue) {
		return records, HeaderPresent, nil
	}
	var known []string
	for _, row := range records {
		if isKnown(row) {
			known = append(known, individualOn(row.text))
		}
	}
	inBulk := 2*len(lists.Distinct(known)) > min(len(records), len(r.individuals)) && distinct(known)
	if !inBulk && !slices.ContainsFunc(strings.Fields(known[0]), isText) {
		return nil, 0, fmt.Errorf("a line that begins with %s may name a family and an individual, or hold two values; add a header, such as FID IID y", quote(known[0]))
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
	if isID := sameHeading(top[0], "IID"); !isID && strings.Contains(top[1], " ") {
		return ' '
	}
	return '\t'
}

// recognisePLINK gives a table of any format the meaning of PLINK's, if it has PLINK's header. The
// samples' own file must be a .raw file. A lone IID, which other programs write too, counts only beside PLINK's genotypes.
func (s *sheet) recognisePLINK(r request) {
	if s.isPLINK || s.transposed || s.names == nil {
		return
	}
	header := s.names[:min(len(s.names), 7)]
	if s.rowNames != nil && !s.hasRowNumbers() {
		header = slices.Concat([]string{s.id}, header)
	}
	beginsWith := func(headings ...string) bool {
		return len(header) >= len(headings) && slices.EqualFunc(header[:len(headings)], headings, sameHeading)
	}
	isRaw := beginsWith("FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE")
	isJoined := r.samples > 0 && (beginsWith(idHeadings...) || header[0] == "#IID" || r.individuals != nil && beginsWith("IID"))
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
			s.labels.path = s.path
		}
		s.notice("its first six columns describe the samples, as in any .raw file of PLINK, and are not used as features")
	}
	if !r.asksForNames(s.id) {
		s.nameIndividuals()
	}
}

func (s *sheet) hasPedigree() bool {
	return s.isPLINK && s.named("PAT") != nil && s.named("MAT") != nil
}

// nameIndividuals names the rows by their IID, or by FID_IID if two families share an IID.
func (s *sheet) nameIndividuals() {
	own, _ := s.level("IID")
	s.id, s.rowNames = "IID", own.cells
	if s.index == nil {
		return
	}
	if full := fullNames(s.index, "_"); len(lists.Distinct(full)) > len(lists.Distinct(own.cells)) {
		s.rowNames = full
	}
}
