package datafile

import (
	"regexp"
	"slices"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// This file finds the rows and columns that are neither samples nor features.

// dropNonSamples drops the columns of a transposed file that are no samples. It returns the patterns that name none of them.
func (s *sheet) dropNonSamples(ignored []string, model *Layout) []string {
	others := s.dropIgnoredSamples(ignored)
	s.dropAnnotations(model)
	return others
}

// dropIgnoredSamples drops the columns of a transposed file that patterns name, such as
// a gene's length, which would be samples. It returns the other patterns.
func (s *sheet) dropIgnoredSamples(patterns []string) (others []string) {
	if !s.transposed || s.rowNames == nil {
		return patterns
	}
	header, rows := &sheet{names: s.rowNames, cols: s.rows}, lists.Positions(s.rows)
	for _, pattern := range patterns {
		dropped, _ := header.match(pattern, "")
		_, noFeature := s.match(pattern, "")
		if noFeature == nil || dropped == nil || len(dropped) >= len(rows) {
			others = append(others, pattern)
			continue
		}
		rows = without(rows, dropped)
	}
	s.keepRows(rows)
	return others
}

// The headings of the numbers that gene tables hold beside the samples. Samples too
// may be called start and end, so a place counts only after a chromosome.
var (
	geneHeading       = regexp.MustCompile(`(?i)^(((gene|transcript|effective)[ ._]?)?length|entrez([ ._]?gene)?([ ._]?id)?|gene[ ._]?id)$`)
	chromosomeHeading = regexp.MustCompile(`(?i)^(chr|chrom|chromosome|seqnames?)$`)
	placeHeading      = regexp.MustCompile(`(?i)^(start|end|stop|strand|pos|position|width)$`)
)

// dropAnnotations drops the columns of a transposed file that describe the features.
func (s *sheet) dropAnnotations(model *Layout) {
	if !s.transposed || s.text == nil {
		return
	}
	var dropped []int
	if s.mayHoldText() {
		dropped = withoutNumbers(lists.Positions(s.rows), s.cols, s.text)
	}
	placed := false
	for i, name := range s.rowNames {
		isChromosome := chromosomeHeading.MatchString(name)
		placed = placed || isChromosome
		annotates := isChromosome || geneHeading.MatchString(name) || placed && placeHeading.MatchString(name)
		if annotates && !slices.Contains(dropped, i) {
			dropped = append(dropped, i)
		}
	}
	if len(dropped) == 0 || len(dropped) == s.rows {
		return
	}
	s.nameFeaturesByOneOf(dropped, model)
	slices.Sort(dropped)
	s.notice("left out %s with no sample's numbers: %s", Count(len(dropped), "column"), abridge(len(dropped), func(k int) string { return s.sampleName(dropped[k]) }))
	s.keepRows(without(lists.Positions(s.rows), dropped))
}

// nameFeaturesByOneOf names features that have at most numbers by the first of some
// annotations that tells them all apart, or that holds a model's names.
func (s *sheet) nameFeaturesByOneOf(annotations []int, model *Layout) {
	isIndex := s.rowNames != nil && blankHeading.MatchString(s.id) && !slices.ContainsFunc(s.names, isText)
	if s.names != nil && !isIndex {
		return
	}
	for _, i := range annotations[:min(len(annotations), mostKeys)] {
		names := make([]string, s.cols)
		for j := range names {
			names[j] = kept(s.text(i, j))
		}
		canName := distinct(names) && (isText(names[0]) || featuresHeading.MatchString(s.sampleName(i)))
		if model == nil && canName || model != nil && model.among(names) != nil {
			s.names = names
			return
		}
	}
}

func (s *sheet) mayHoldText() bool { return s.text != nil && (!s.scanned || s.oddities&notFinite != 0) }

// withoutNumbers keeps those of a file's columns in which no cell is a number, nor
// meant for one. It goes line by line, as the text is quickest to read.
func withoutNumbers(columns []int, lines int, cell func(column, line int) string) []int {
	for line := 0; line < lines && len(columns) > 0; line++ {
		columns = slices.DeleteFunc(columns, func(column int) bool {
			text := cell(column, line)
			return isNumber(text) || isSpoiltNumber(text)
		})
	}
	return columns
}

// textColumns returns the columns that hold no number.
func (s *sheet) textColumns() []int {
	if s.numberless != nil || !s.mayHoldText() {
		return s.numberless
	}
	cell := func(j, i int) string { return s.text(i, j) }
	s.numberless = []int{}
	if !s.transposed {
		s.numberless = withoutNumbers(lists.Positions(s.cols), s.rows, cell)
		return s.numberless
	}
	for j := range s.cols { // each is a line of the file
		s.numberless = append(s.numberless, withoutNumbers([]int{j}, s.rows, cell)...)
	}
	return s.numberless
}

// What htseq-count and STAR write below or above the genes.
var readCounter = regexp.MustCompile(`^(__\w+|N_(unmapped|multimapping|noFeature|ambiguous)|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)$`)

// dropStrays returns those of some columns that are features, and lets one of the
// others name the samples. If the user chose the columns, only text is dropped.
func (s *sheet) dropStrays(columns []int, chosen bool) ([]int, error) {
	var indexes, names, counters []int
	text := intersection(s.textColumns(), columns)
	if !chosen {
		indexes, counters = s.leadingIndexes(columns), s.readCounters(columns)
		names = without(s.identifiers(columns), text)
	}
	features := without(columns, slices.Concat(text, indexes, names, counters))
	if len(features) == 0 {
		return columns, nil // the check of the cells says more
	}
	for _, j := range indexes {
		s.notice("column %d has no name of its own, and is not used as data", j+s.firstNumber)
	}
	if err := s.checkNoTotal(slices.Concat(names, text)); err != nil {
		return nil, err
	}
	naming, err := s.nameRowsByOneOf(slices.Concat(names, text))
	if err != nil {
		return nil, err
	}
	s.noticeLeftOut(without(names, naming), "of identifiers")
	s.noticeLeftOut(without(text, slices.Concat(naming, indexes)), "without any number")
	s.noticeLeftOut(counters, "of an aligner's totals")
	if chosen {
		return features, nil
	}
	return s.withoutCategories(features)
}

func (s *sheet) noticeLeftOut(columns []int, what string) {
	if len(columns) == 0 {
		return
	}
	thing := "column"
	if s.transposed {
		thing = "row"
	}
	s.notice("left out %s %s: %s", Count(len(columns), thing), what, abridge(len(columns), func(k int) string { return s.name(columns[k]) }))
}

// leadingIndexes returns the unheaded columns that follow the rows' names, of which
// pandas adds one each time that it reads and saves a table.
func (s *sheet) leadingIndexes(columns []int) (indexes []int) {
	for j := 0; j < len(s.names)-1 && !s.transposed && blankHeading.MatchString(s.names[j]); j++ {
		indexes = append(indexes, j)
	}
	return intersection(indexes, columns)
}

// readCounters returns the columns that count the reads of no gene. They come several at a time.
func (s *sheet) readCounters(columns []int) (counters []int) {
	for _, j := range columns {
		if s.names != nil && endsInLetter(s.names[j]) && readCounter.MatchString(s.names[j]) {
			counters = append(counters, j)
		}
	}
	if len(counters) == 1 && s.names[counters[0]] == "ambiguous" {
		return nil
	}
	return counters
}

// identifiers returns the columns that are headed as names are, and hold no fractions.
func (s *sheet) identifiers(columns []int) (found []int) {
	for _, j := range columns {
		if s.names == nil || !headsNames(s.names[j]) {
			continue
		}
		if values, err := s.numbers(j); err == nil && integers(values) {
			found = append(found, j)
		}
	}
	return found
}

// nameRowsByOneOf names samples that have at most numbers by the first column that
// tells them all apart. It returns that column, if there is one.
func (s *sheet) nameRowsByOneOf(columns []int) ([]int, error) {
	if s.rowNames != nil && !s.hasRowNumbers() {
		return nil, nil
	}
	for _, j := range columns[:min(len(columns), mostKeys)] {
		words, err := s.words(j)
		if err != nil {
			return nil, err
		}
		if distinct(words) && !slices.Contains(words, "") {
			s.setRowNames(j, words)
			s.notice("column %s names the samples, and is not used as a feature", Printable(s.name(j)))
			return []int{j}, nil
		}
	}
	return nil, nil
}

// checkNoTotal refuses a last row that one of some columns calls a summary.
func (s *sheet) checkNoTotal(columns []int) error {
	if s.transposed || s.text == nil {
		return nil
	}
	last := s.rows - 1
	for _, j := range columns {
		word := s.text(last, j)
		if !isTotal(word) {
			continue
		}
		if words, _ := s.words(j); slices.Index(words, word) == last {
			return badinput.Errorf("%s: %s: %w", s.path, s.place(last, j), totalsRow(word))
		}
	}
	return nil
}

// noticeCounter points out a feature that may only number the samples. It may also be a time or a dose.
func (s *sheet) noticeCounter(j int) {
	const long = 8 // so many values in step are no accident
	values, err := s.numbers(j)
	if err != nil || s.cols <= 2 || s.rows < long {
		return
	}
	slices.Sort(values)
	if counts(values, 0) || counts(values, 1) {
		s.notice("column %s seems to number the samples, and is used as a feature; if it is none, name it with --id", Printable(s.name(j)))
	}
}

func setOf(positions []int) map[int]bool {
	set := make(map[int]bool, len(positions))
	for _, at := range positions {
		set[at] = true
	}
	return set
}

func without(positions, dropped []int) []int {
	if len(dropped) == 0 {
		return positions
	}
	isDropped := setOf(dropped)
	return slices.DeleteFunc(slices.Clone(positions), func(at int) bool { return isDropped[at] })
}

// intersection returns those of some positions that are among others, which ascend.
func intersection(positions, ascending []int) []int {
	return slices.DeleteFunc(slices.Clone(positions), func(at int) bool {
		_, found := slices.BinarySearch(ascending, at)
		return !found
	})
}
