package roles

import (
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// This file joins files in which a sample may have no row, or several. Such a match
// proves less than a complete one, so the files must say more about their keys.

// byIndex joins on all the levels of an index. It returns nil unless both files have them, and share a sample.
func (j *joiner) byIndex() (*pairing, error) {
	a, b := indexKeys(j.samples, j.other)
	if a == nil {
		return nil, nil
	}
	l, ambiguous := linkByName(a.cells, b.cells)
	switch {
	case ambiguous != "":
		return nil, repeatedInBoth(a, b, ambiguous)
	case l.samples == nil && !j.samples.isPLINK:
		return nil, j.unmatched(a, b)
	case l.samples == nil:
		j.other.Noticef("no row has both the FID and the IID of a sample, so the FID is ignored")
		return nil, nil
	}
	if j.samples.RowNames == nil {
		j.samples.setIndex(headingsOf(j.other.index), Options{})
	}
	if j.samples.isPLINK {
		j.noticeOtherFamilies(l)
	}
	return &pairing{a, b, l}, nil
}

// noticeOtherFamilies tells if the IID alone would join more samples than it does with the FID.
func (j *joiner) noticeOtherFamilies(byBoth links) {
	own, _ := j.samples.level("IID")
	other, _ := j.other.level("IID")
	byIID, _ := linkByName(own.cells, other.cells)
	if more := len(byIID.rows) - len(byBoth.rows); more > 0 && lists.AllDifferent(own.cells) {
		j.other.Noticef("a sample's IID comes with another FID in %s, and PLINK joins on both; %v ignores the FID", phrase.Count(more, "row"), option.ID.Set("IID"))
	}
}

func repeatedInBoth(a, b *key, name string) error {
	return badinput.Errorf("%v and %v both hold %s more than once, so their rows do not pair up; give both files a column that tells those rows apart, and name it with %v", a, b, phrase.Quote(name), option.ID)
}

// overlaps returns the pairings of the keys that most plainly name the samples, and share some.
func (j *joiner) overlaps() (best []pairing, err error) {
	most := noSign
	for _, a := range j.sampleKeys {
		for _, b := range j.otherKeys {
			sign := signOfNames(a, b)
			if sign == noSign || sign < most {
				continue
			}
			l, ambiguous := linkByName(a.cells, b.cells)
			switch {
			case ambiguous != "" && sign == sameHeadings:
				return nil, repeatedInBoth(a, b, ambiguous)
			case l.samples == nil, sign == numbersAsNames && len(lists.Distinct(l.rows)) < len(b.cells):
				continue
			case sign > most:
				most, best = sign, nil
			}
			best = append(best, pairing{a, b, l})
		}
	}
	if most == textOfNames && j.samples.Rows == j.other.Rows {
		b := best[0].other
		return nil, badinput.Errorf("%v names some of the samples, and may instead describe each sample in order, as a parent would; to join on it, give %v, and to pair by order, delete it", b, option.ID.Set(b.name()))
	}
	return best, nil
}

// A sign is how plainly two keys name the same samples.
type sign int

const (
	noSign         sign = iota
	textOfNames         // a column holds some of the samples' names, which are text
	numbersAsNames      // both are names, but numbers, which match by chance: every row must find a sample
	bothNames           // and text
	sameHeadings
)

func signOfNames(a, b *key) sign {
	// Row numbers may have been dealt again after rows were dropped.
	if a.isRowNumbers || b.isRowNumbers || a.fractional || b.fractional || b.isTarget {
		return noSign
	}
	areText := a.isNames && slices.ContainsFunc(a.cells, table.IsText)
	switch {
	case a.sharesHeading(b) && (a.isNames || b.isNames || a.leadsItsFile() && b.column == 0):
		return sameHeadings
	case areText && b.isNames:
		return bothNames
	case a.isNames && b.isNames:
		return numbersAsNames
	case areText:
		return textOfNames
	}
	return noSign
}

// noticeUneven tells of the samples that have no row, and of the rows that have no sample.
func (j *joiner) noticeUneven(p pairing) {
	samples, other := j.samples, j.other
	if absent := unlinked(p.sample, p.samples); len(absent) > 0 {
		samples.Noticef("left out %s with no row in %s: %s", phrase.Count(len(absent), "sample"), other.Path, phrase.Abridge(absent))
	}
	if spare := unlinked(p.other, p.rows); len(spare) > 0 {
		other.Noticef("left out %s with no sample in %s: %s", phrase.Count(len(spare), "row"), samples.Path, phrase.Abridge(spare))
	}
}

// unlinked returns the cells of a key but for those at some positions.
func unlinked(k *key, linked []int) []string {
	return lists.Pick(k.cells, lists.Without(lists.Positions(len(k.cells)), linked))
}
