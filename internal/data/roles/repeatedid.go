package roles

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// checkRepeatedIDs returns the question that an identifier raises if it repeats, as that of
// a patient with several samples does. It may tie the rows together, or mean nothing.
func (f files) checkRepeatedIDs(rows selection, opts Options) error {
	for _, s := range f.all() {
		if s.isPLINK { // whose format defines its identifiers
			continue
		}
		isOpen := func(heading string) bool { // the user has not said what the column is for
			picks := func(pattern string) bool {
				return table.SameHeading(heading, pattern) || table.MatchesPattern(pattern, heading)
			}
			return s != f.samples || !slices.ContainsFunc(slices.Concat(opts.Ignore, opts.Features), picks)
		}
		if (s.namedByUser || guess.HeadsSamples(s.ID)) && !s.Transposed && isOpen(s.ID) {
			if err := f.checkRepeats(s, s.ID, lists.Pick(s.RowNames, rows[s])); err != nil {
				return err
			}
		}
		for _, j := range s.identifiers(s.freeColumns()) {
			if !isOpen(s.Name(j)) {
				continue
			}
			words, err := s.Cells(j)
			if err == nil {
				err = f.checkRepeats(s, s.Name(j), lists.Pick(words, rows[s]))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// checkRepeats asks about the cells of one identifier. One that all rows share ties nothing.
func (f files) checkRepeats(s *sheet, heading string, cells []string) error {
	cells = slices.DeleteFunc(cells, func(cell string) bool { return math.IsNaN(table.ParseCell(cell, '.')) })
	count := len(lists.Distinct(cells))
	if count < 2 || count == len(cells) {
		return nil
	}
	unrelated := option.Independent
	if s == f.samples && !s.namedByUser {
		unrelated = option.Ignore.Set(phrase.Printable(heading))
	}
	return badinput.Errorf("%s: the identifier %s has only %d values in %d rows. If the rows that share one belong together, as replicates do, "+
		"they would give each other away: give %v. If they do not, give %v",
		s.Path, phrase.Printable(heading), count, len(cells), option.Group.Set(phrase.Printable(heading)), unrelated)
}
