package datafile

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// checkRepeatedIDs returns the question that an identifier raises if it repeats, as that of
// a patient with several samples does. It may tie the rows together, or mean nothing.
func (f files) checkRepeatedIDs(rows selection, opts Options) error {
	for _, s := range f.all() {
		if s.isPLINK { // whose format defines its identifiers
			continue
		}
		isOpen := func(heading string) bool { // the user has not said what the column is for
			picks := func(pattern string) bool { return sameHeading(heading, pattern) || fits(pattern, heading) }
			return s != f.samples || !slices.ContainsFunc(slices.Concat(opts.Ignore, opts.Features), picks)
		}
		if (s.namedByUser || headsNames(s.id)) && !s.transposed && isOpen(s.id) {
			if err := f.checkRepeats(s, s.id, lists.Pick(s.rowNames, rows[s])); err != nil {
				return err
			}
		}
		for _, j := range s.identifiers(s.freeColumns()) {
			if !isOpen(s.name(j)) {
				continue
			}
			words, err := s.words(j)
			if err == nil {
				err = f.checkRepeats(s, s.name(j), lists.Pick(words, rows[s]))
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
	cells = slices.DeleteFunc(cells, func(cell string) bool { return math.IsNaN(parseCell(cell, '.')) })
	count := len(lists.Distinct(cells))
	if count < 2 || count == len(cells) {
		return nil
	}
	unrelated := "--independent"
	if s == f.samples && !s.namedByUser {
		unrelated = "--ignore " + Printable(heading)
	}
	return badinput.Errorf("%s: the identifier %s has only %d values in %d rows. If the rows that share one belong together, as replicates do, "+
		"they would give each other away: give --group %[2]s. If they do not, give %[5]s",
		s.path, Printable(heading), count, len(cells), unrelated)
}
