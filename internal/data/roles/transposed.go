package roles

import (
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// This file tells the samples of a transposed file from its other columns.

// settleDoubts lets the file of targets say what the first row and column of a transposed file are.
// The row is a header if a column of labels lists it. The column is names if none lists its heading.
func (s *sheet) settleDoubts(labels *sheet, opts Options) error {
	if s.Doubts.WithHeader == nil && s.Doubts.Names == nil {
		return nil
	}
	keys, err := labels.keysBesideTargets(opts.Targets)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(keys, func(k *key) bool { return k.listsMostOf(s.Doubts.FirstRow) }) {
		file, err := s.Doubts.WithHeader()
		if err != nil {
			return err
		}
		headed, err := samplesOf(file, opts)
		if err != nil {
			return err
		}
		*s = *headed
	}
	mayBeSample := labels.Rows == s.Rows+1 && labels.RowNames == nil
	for _, k := range keys {
		mayBeSample = mayBeSample || lookUp([]string{s.ID}, k.cells).absent == nil
	}
	doubt := s.Doubts.Header
	if doubt == nil && mayBeSample {
		doubt = s.Doubts.Names
	}
	if doubt != nil {
		return table.InFile(s.Path, doubt)
	}
	return nil
}

// keysBesideTargets returns the columns of a file of targets that may name its rows.
func (s *sheet) keysBesideTargets(targets []string) ([]*key, error) {
	if s.Cols < 2 && s.RowNames == nil {
		return nil, nil
	}
	columns, err := namedTargets(s, targets)
	if err != nil {
		return nil, err
	}
	return s.keys(lists.Without(lists.Positions(s.Cols), columns)), nil
}

// dropNonSamples drops the columns that the user ignores, and those that describe the features.
func (s *sheet) dropNonSamples(opts Options) {
	s.ignored = opts.Ignore
	if !s.Transposed {
		return
	}
	if s.IndexHeadings != nil { // the first level names the features
		s.ignored = slices.Concat(s.IndexHeadings[1:], s.ignored)
	}
	defined := s.featureCountsAnnotations()
	if s.RowNames != nil {
		s.dropIgnoredSamples()
	}
	if s.Text != nil {
		s.dropAnnotations(defined, opts)
	}
}

// featureCountsAnnotations returns the headings that featureCounts writes before its samples, if the file has just those.
func (s *sheet) featureCountsAnnotations() []string {
	defined := []string{"Geneid", "Chr", "Start", "End", "Strand", "Length"}
	header := slices.Concat([]string{s.ID}, s.RowNames)
	if first := slices.Index(header, defined[0]); first >= 0 && slices.Equal(header[first:min(first+len(defined), len(header))], defined) {
		return defined
	}
	return nil
}

// dropIgnoredSamples applies the patterns that name some samples and no feature, and leaves the others.
func (s *sheet) dropIgnoredSamples() {
	header := table.Table{Names: s.RowNames, Cols: s.Rows}
	rows := lists.Positions(s.Rows)
	var others []string
	for _, pattern := range s.ignored {
		dropped := header.Match(pattern, nil)
		if s.has(pattern) || dropped == nil || len(dropped) >= len(rows) {
			others = append(others, pattern)
			continue
		}
		rows = lists.Without(rows, dropped)
	}
	s.ignored = others
	s.keepSamples(rows)
}

// dropAnnotations drops the columns that have no number, and those that the format defines by their headings.
func (s *sheet) dropAnnotations(defined []string, opts Options) {
	var dropped, ambiguous []int
	if s.MayHoldText() {
		dropped = table.WithoutNumbers(lists.Positions(s.Rows), s.Cols, s.Text)
	}
	hasLevels := opts.Levels != nil || opts.Layout != nil && opts.Layout.Sources != nil
	if hasLevels && 2*len(dropped) >= s.Rows { // they are the samples
		dropped = nil
	}
	for i, heading := range s.RowNames {
		switch {
		case slices.Contains(dropped, i):
		case slices.Contains(defined, heading) && slices.Index(s.RowNames, heading) == i: // a later one is a sample
			dropped = append(dropped, i)
		case guess.MayDescribeGenes(heading):
			ambiguous = append(ambiguous, i)
		}
	}
	list := func(rows []int) string { return phrase.Abridge(lists.Map(rows, s.SampleName)) }
	if ambiguous != nil {
		s.Noticef("took %s for samples; if they describe the features, drop them with %v", list(ambiguous), option.Ignore)
	}
	if len(dropped) == 0 || len(dropped) == s.Rows {
		return
	}
	s.nameFeaturesByOneOf(dropped, opts.Layout)
	slices.Sort(dropped)
	s.Noticef("left out %s with no sample's numbers: %s", phrase.Count(len(dropped), "column"), list(dropped))
	s.keepSamples(lists.Without(lists.Positions(s.Rows), dropped))
}

// nameFeaturesByOneOf names features that have at most numbers by the first of some
// annotations that tells them all apart, or that holds a model's names.
func (s *sheet) nameFeaturesByOneOf(annotations []int, model *table.Layout) {
	isIndex := s.RowNames != nil && guess.IsBlank(s.ID) && !slices.ContainsFunc(s.Names, table.IsText)
	if s.Names != nil && !isIndex {
		return
	}
	for _, i := range annotations[:min(len(annotations), mostKeys)] {
		names := lists.Generate(s.Cols, func(j int) string { return table.Normalize(s.Text(i, j)) })
		canName := lists.AllDifferent(names) && (table.IsText(names[0]) || guess.HeadsFeatures(s.SampleName(i)))
		if model == nil && canName || model != nil && model.Positions(names) != nil {
			s.Names = names
			s.Noticef("column %s names the features", phrase.Printable(s.SampleName(i)))
			return
		}
	}
}
