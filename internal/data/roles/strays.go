package roles

import (
	"regexp"
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// This file finds the rows and columns that are neither samples nor features.

// dropNonSamples drops the columns of a transposed file that are no samples. It returns the patterns that name none of them.
func (s *sheet) dropNonSamples(ignored []string, model *table.Layout) []string {
	others := s.dropIgnoredSamples(ignored)
	s.dropAnnotations(model)
	return others
}

// dropIgnoredSamples drops the columns of a transposed file that patterns name, such as
// a gene's length, which would be samples. It returns the other patterns.
func (s *sheet) dropIgnoredSamples(patterns []string) (others []string) {
	if !s.Transposed || s.RowNames == nil {
		return patterns
	}
	header, rows := &sheet{Table: &table.Table{Names: s.RowNames, Cols: s.Rows}}, lists.Positions(s.Rows)
	for _, pattern := range patterns {
		dropped, _ := header.match(pattern, "")
		_, noFeature := s.match(pattern, "")
		if noFeature == nil || dropped == nil || len(dropped) >= len(rows) {
			others = append(others, pattern)
			continue
		}
		rows = lists.Without(rows, dropped)
	}
	s.keepSamples(rows)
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
func (s *sheet) dropAnnotations(model *table.Layout) {
	if !s.Transposed || s.Text == nil {
		return
	}
	var dropped []int
	if s.MayHoldText() {
		dropped = table.WithoutNumbers(lists.Positions(s.Rows), s.Cols, s.Text)
	}
	placed := false
	for i, name := range s.RowNames {
		isChromosome := chromosomeHeading.MatchString(name)
		placed = placed || isChromosome
		annotates := isChromosome || geneHeading.MatchString(name) || placed && placeHeading.MatchString(name)
		if annotates && !slices.Contains(dropped, i) {
			dropped = append(dropped, i)
		}
	}
	if len(dropped) == 0 || len(dropped) == s.Rows {
		return
	}
	s.nameFeaturesByOneOf(dropped, model)
	slices.Sort(dropped)
	s.Noticef("left out %s with no sample's numbers: %s", phrase.Count(len(dropped), "column"), phrase.AbridgeFunc(len(dropped), func(k int) string { return s.SampleName(dropped[k]) }))
	s.keepSamples(lists.Without(lists.Positions(s.Rows), dropped))
}

// nameFeaturesByOneOf names features that have at most numbers by the first of some
// annotations that tells them all apart, or that holds a model's names.
func (s *sheet) nameFeaturesByOneOf(annotations []int, model *table.Layout) {
	isIndex := s.RowNames != nil && blankHeading.MatchString(s.ID) && !slices.ContainsFunc(s.Names, table.IsText)
	if s.Names != nil && !isIndex {
		return
	}
	for _, i := range annotations[:min(len(annotations), mostKeys)] {
		names := make([]string, s.Cols)
		for j := range names {
			names[j] = table.Normalize(s.Text(i, j))
		}
		canName := lists.AllDifferent(names) && (table.IsText(names[0]) || featuresHeading.MatchString(s.SampleName(i)))
		if model == nil && canName || model != nil && model.Positions(names) != nil {
			s.Names = names
			return
		}
	}
}

// What htseq-count and STAR write below or above the genes.
var readCounter = regexp.MustCompile(`^(__\w+|N_(unmapped|multimapping|noFeature|ambiguous)|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)$`)

// dropStrays returns those of some columns that are features, and lets one of the
// others name the samples. If the user chose the columns, only text is dropped.
func (s *sheet) dropStrays(columns []int, chosen bool) ([]int, error) {
	var indexes, names, counters []int
	text := lists.Intersection(s.TextColumns(), columns)
	if !chosen {
		indexes, counters = s.leadingIndexes(columns), s.readCounters(columns)
		names = lists.Without(s.identifiers(columns), text)
	}
	features := lists.Without(columns, slices.Concat(text, indexes, names, counters))
	if len(features) == 0 {
		return columns, nil // the check of the cells says more
	}
	for _, j := range indexes {
		s.Noticef("column %d has no name of its own, and is not used as data", j+s.FirstNumber)
	}
	if err := s.checkNoTotal(slices.Concat(names, text)); err != nil {
		return nil, err
	}
	naming, err := s.nameRowsByOneOf(slices.Concat(names, text))
	if err != nil {
		return nil, err
	}
	s.noticeLeftOut(lists.Without(names, naming), "of identifiers")
	s.noticeLeftOut(lists.Without(text, slices.Concat(naming, indexes)), "without any number")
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
	if s.Transposed {
		thing = "row"
	}
	s.Noticef("left out %s %s: %s", phrase.Count(len(columns), thing), what, phrase.AbridgeFunc(len(columns), func(k int) string { return s.Name(columns[k]) }))
}

// leadingIndexes returns the unheaded columns that follow the rows' names, of which
// pandas adds one each time that it reads and saves a table.
func (s *sheet) leadingIndexes(columns []int) (indexes []int) {
	for j := 0; j < len(s.Names)-1 && !s.Transposed && blankHeading.MatchString(s.Names[j]); j++ {
		indexes = append(indexes, j)
	}
	return lists.Intersection(indexes, columns)
}

// readCounters returns the columns that count the reads of no gene. They come several at a time.
func (s *sheet) readCounters(columns []int) (counters []int) {
	for _, j := range columns {
		if s.Names != nil && endsInLetter(s.Names[j]) && readCounter.MatchString(s.Names[j]) {
			counters = append(counters, j)
		}
	}
	if len(counters) == 1 && s.Names[counters[0]] == "ambiguous" {
		return nil
	}
	return counters
}

// identifiers returns the columns that are headed as names are, and hold no fractions.
func (s *sheet) identifiers(columns []int) (found []int) {
	for _, j := range columns {
		if s.Names == nil || !headsNames(s.Names[j]) {
			continue
		}
		if values, err := s.Numbers(j); err == nil && integers(values) {
			found = append(found, j)
		}
	}
	return found
}

// nameRowsByOneOf names samples that have at most numbers by the first column that
// tells them all apart. It returns that column, if there is one.
func (s *sheet) nameRowsByOneOf(columns []int) ([]int, error) {
	if s.RowNames != nil && !s.hasRowNumbers() {
		return nil, nil
	}
	for _, j := range columns[:min(len(columns), mostKeys)] {
		words, err := s.Cells(j)
		if err != nil {
			return nil, err
		}
		if lists.AllDifferent(words) && !slices.Contains(words, "") {
			s.setRowNames(j, words)
			s.Noticef("column %s names the samples, and is not used as a feature", phrase.Printable(s.Name(j)))
			return []int{j}, nil
		}
	}
	return nil, nil
}

// checkNoTotal refuses a last row that one of some columns calls a summary.
func (s *sheet) checkNoTotal(columns []int) error {
	if s.Transposed || s.Text == nil {
		return nil
	}
	last := s.Rows - 1
	for _, j := range columns {
		word := s.Text(last, j)
		if !isTotal(word) {
			continue
		}
		if words, _ := s.Cells(j); slices.Index(words, word) == last {
			return badinput.Errorf("%s: %s: %w", s.Path, s.Place(last, j), totalsRow(word))
		}
	}
	return nil
}

// noticeCounter points out a feature that may only number the samples. It may also be a time or a dose.
func (s *sheet) noticeCounter(j int) {
	const long = 8 // so many values in step are no accident
	values, err := s.Numbers(j)
	if err != nil || s.Cols <= 2 || s.Rows < long {
		return
	}
	slices.Sort(values)
	if counts(values, 0) || counts(values, 1) {
		s.Noticef("column %s seems to number the samples, and is used as a feature; if it is none, name it with --id", phrase.Printable(s.Name(j)))
	}
}
