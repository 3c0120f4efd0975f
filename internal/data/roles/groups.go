package roles

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// groupRepeats ties the rows of each sample together, if some have several. The ties add to the user's own groups and folds.
func (d *Data) groupRepeats(s *sheet, rows []int, opts Options) error {
	if !lists.Repeats(rows) {
		return nil
	}
	counts := fmt.Sprintf("its %s have %d rows in all", phrase.Count(len(lists.Distinct(rows)), "sample"), len(rows))
	if opts.Layout != nil || opts.Independent {
		s.Noticef("%s", counts)
		return nil
	}
	names, groups := lists.Pick(s.RowNames, rows), holdout.Numbered(rows)
	if d.Groups != nil {
		names, groups = d.Groups, holdout.Join(holdout.Numbered(d.Groups), groups)
	}
	var tooFewLeft error
	if d.Folds != nil {
		_, tooFewLeft = holdout.Widened(holdout.Numbered(d.Folds), holdout.Numbered(rows), holdout.Structure{})
	}
	if tiesAllGroups := slices.Max(groups) == 0 && d.Groups != nil; tiesAllGroups || tooFewLeft != nil {
		return badinput.Errorf("%s: %s, and the groups or folds part the rows of so many samples that too few are left to fit; "+
			"to hold out some rows of a sample while others stay, give %v", s.Path, counts, option.Independent)
	}
	s.Noticef("%s, and those of a sample are held out together", counts)
	d.Groups = make([]string, len(rows))
	for _, members := range holdout.Members(groups) {
		name := strconv.Itoa(rows[members[0]])
		if names != nil {
			name = names[members[0]]
		}
		for _, k := range members {
			d.Groups[k] = name
		}
	}
	return nil
}

// groups returns some rows of column j. Groups that differ only as P1 and p1 do, or 1 and
// 1.0, are one, since to leave too much out together is safe.
func (s *sheet) groups(j int, rows []int, what string) ([]string, error) {
	cells, _, err := s.complete(j, rows, what)
	if err != nil {
		return nil, err
	}
	groups, firstSpelling := make([]string, len(rows)), map[string]string{}
	for k, cell := range cells {
		same := strings.ToLower(table.LevelName(cell, s.Decimal))
		groups[k] = cmp.Or(firstSpelling[same], cell)
		firstSpelling[same] = groups[k]
	}
	if len(firstSpelling) < len(lists.Distinct(cells)) {
		s.Noticef("%ss that differ only in letter case, or in the spelling of a number, count as one", what)
	}
	return groups, nil
}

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
			if err := f.checkRepeats(s, s.Name(j), lists.Pick(s.Cells(j), rows[s])); err != nil {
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
