package roles

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A joiner finds, for each sample, its rows in a file of targets or covariates. It tries every
// key of one file against every key of the other. Names decide; where there are
// none, row numbers do; and only where there is no sign of either, the order.
type joiner struct {
	samples, other        *sheet
	sampleKeys, otherKeys []*key
	targetsGiven          bool // else every column that is no key will be one
	ofCovariates          bool // other is the file of covariates
	byUser                bool // the user has named the key
}

// A pairing is a key of each file, with the links that they make.
type pairing struct {
	sample, other *key
	links
}

// joined is the outcome of a join.
type joined struct {
	links
	unusedNames []string // those of the other file's rows, if only their order could be used
}

// join links the samples to their rows, and keeps the keys from being features or
// targets. The targets are those that the user named.
func (j *joiner) join(targets []int) (joined, error) {
	if !j.byUser {
		p, err := j.byIndex()
		if err != nil {
			return joined{}, err
		}
		if p != nil {
			j.noticeUneven(*p)
			return joined{links: p.links}, nil
		}
	}
	j.findKeys(targets)
	byNames, byNumbers, err := j.candidates()
	if err != nil {
		return joined{}, err
	}
	all := slices.Concat(byNames, byNumbers)
	if all == nil {
		return j.inOrder()
	}
	best, rivals := all[0], byNames
	if byNames == nil {
		rivals = byNumbers
	}
	for _, other := range rivals {
		if !other.equal(best.links) {
			return joined{}, badinput.Errorf("the samples can be joined to %s in two ways that disagree, by %s and by %s; name the right column with %v",
				j.other.Path, best.describeBeside(other), other.describeBeside(best), option.ID)
		}
	}
	if byNames == nil {
		if err := j.checkSharedColumns(best.rows); err != nil {
			return joined{}, err
		}
	}
	j.adopt(best, all)
	return joined{links: best.links}, nil
}

// candidates returns the pairings that give every sample one row or, failing any by names, those of names that overlap.
func (j *joiner) candidates() (byNames, byNumbers []pairing, err error) {
	byNames, byNumbers = j.pairings()
	if byNames != nil {
		return byNames, byNumbers, nil
	}
	unmatched := j.checkUnmatched(byNumbers)
	if unmatched == nil && byNumbers != nil {
		return nil, byNumbers, nil
	}
	if byNames, err = j.overlaps(); err != nil {
		return nil, nil, err
	}
	if byNames != nil {
		return byNames, byNumbers, j.checkOnlySamples(byNames[0])
	}
	if unmatched != nil {
		return nil, nil, unmatched
	}
	return nil, j.byCount(), nil
}

// byCount joins the index of one pandas table to that of another which only counts its rows.
func (j *joiner) byCount() []pairing {
	indexOf := func(s *sheet, keys []*key) *key {
		if len(keys) > 0 && keys[0].column == ownNames && !s.Transposed {
			return keys[0]
		}
		return s.countingKey()
	}
	if j.samples.CountsRows == j.other.CountsRows {
		return nil
	}
	a, b := indexOf(j.samples, j.sampleKeys), indexOf(j.other, j.otherKeys)
	if a == nil || b == nil || !a.distinct {
		return nil
	}
	// In tables of two lengths, a count may have been dealt again after rows were dropped.
	pickedFromLabels := j.other.CountsRows && a.isRowNumbers && !a.isRanking()
	l := lookUp(a.cells, b.cells)
	if !l.found() || len(a.cells) != len(b.cells) && !pickedFromLabels {
		return nil
	}
	if !slices.Equal(l.rows, lists.Positions(len(b.cells))) {
		j.other.Noticef("its rows are joined to those of %s by pandas' index, and not taken in order", j.samples.Path)
	}
	return []pairing{{a, b, oneEach(l.rows)}}
}

func (j *joiner) findKeys(targets []int) {
	samples, other := j.samples, j.other
	if samples.isBare() && other.isBare() && other.Cols == 1 { // the target is all there is, and many rows take long to spell
		return
	}
	searched := lists.Positions(other.Cols)
	if other.Cols > mostKeys {
		searched = slices.Concat([]int{0}, other.identifiers(searched), other.TextColumns(), searched[:mostKeys])
	}
	j.otherKeys = other.keys(searched)
	searched = nil
	for _, k := range j.otherKeys {
		k.isTarget = slices.Contains(targets, k.column) || j.isLastTarget(k)
		if table.IsText(k.heading) {
			searched = append(searched, samples.Named(k.heading)...)
		}
	}
	if !samples.Sparse {
		identifiers := samples.identifiers(lists.Positions(len(samples.Names)))
		searched = slices.Concat(identifiers, searched, []int{0}, samples.TextColumns(), samples.columnsBeginningIn(j.otherKeys))
	}
	j.sampleKeys = samples.keys(searched)
}

// isBare reports whether a sheet has numbers and nothing else.
func (s *sheet) isBare() bool { return s.Names == nil && s.RowNames == nil && s.Text == nil }

// columnsBeginningIn returns the columns of a text whose first number is among what may be names.
func (s *sheet) columnsBeginningIn(keys []*key) (columns []int) {
	names := map[float64]bool{}
	for _, k := range keys {
		if k.isTarget || k.isRowNumbers || !k.mayBeNames() {
			continue
		}
		for _, value := range table.ParseCells(k.cells) {
			names[value] = finite.Is(value)
		}
	}
	if len(names) == 0 || !s.Scanned() {
		return nil
	}
	for j, value := range s.Row(0) {
		if names[value] {
			columns = append(columns, j)
		}
	}
	return columns
}

// isLastTarget reports whether a key is the only column left to be a target by default.
func (j *joiner) isLastTarget(k *key) bool {
	free := j.other.Cols - len(j.other.used)
	return !j.targetsGiven && free == 1 && k.column != ownNames && !j.other.used[k.column]
}

// pairings returns every way to match the rows, those of the likeliest names first.
func (j *joiner) pairings() (byNames, byNumbers []pairing) {
	var all []pairing
	for _, a := range j.sampleKeys {
		for _, b := range j.otherKeys {
			if order := match(a, b); order != nil {
				all = append(all, pairing{a, b, oneEach(order)})
			}
		}
	}
	if slices.ContainsFunc(all, pairing.isDeclared) { // then an order of runs beside the numbers 1 to n is no rival
		all = slices.DeleteFunc(all, func(p pairing) bool { return !p.isDeclared() && p.sample.isRanking() })
	}
	for _, p := range all {
		a, b := p.sample, p.other
		bothCount := a.countsInOrder() && b.countsInOrder()
		if a.isRowNumbers || b.isRowNumbers || bothCount || !b.distinct {
			byNumbers = append(byNumbers, p)
		} else {
			byNames = append(byNames, p)
		}
	}
	slices.SortStableFunc(byNames, func(p, q pairing) int { return cmp.Compare(p.rank(), q.rank()) })
	return byNames, byNumbers
}

// isDeclared reports whether the files themselves say that the two keys belong together.
func (p pairing) isDeclared() bool {
	a, b := p.sample, p.other
	return b.distinct && !a.isRowNumbers && !b.isRowNumbers && (a.sharesHeading(b) || a.isNames && b.isNames)
}

func (p pairing) rank() int {
	switch {
	case p.sample.isNames:
		return 0
	case p.other.isTarget || p.sample.fractional:
		return 2
	}
	return 1
}

// related reports whether two keys would mean the same if their values agreed.
func related(a, b *key) bool {
	switch {
	case a.sharesHeading(b):
		return true
	case b.isTarget || b.fractional:
		return false
	}
	return a.isNames || a.mayBeNames() && (b.isNames || b.mayBeNames())
}

// match returns the row of b for each cell of a, or nil.
func match(a, b *key) []int {
	if !related(a, b) {
		return nil
	}
	replicates := a.isNames && !a.distinct
	if replicates && !b.isTarget && slices.Equal(a.cells, b.cells) {
		return lists.Positions(len(a.cells))
	}
	// Replicates may share a row of targets, but a feature with a few values is no sign of that.
	eitherIsNames := a.isNames || b.isNames
	sameColumn := a.sharesHeading(b) && !b.isTarget
	mayRepeat := a.column == ownNames || sameColumn && (eitherIsNames || len(a.cells) != len(b.cells))
	l := lookUp(a.cells, b.cells)
	if !l.found() || !a.distinct && !mayRepeat {
		return nil
	}
	// Any two rankings hold the same values, so those alone show nothing.
	otherSigns := a.sharesHeading(b) || eitherIsNames || a.leadsItsFile() && b.leadsItsFile()
	if !otherSigns && a.isRanking() {
		return nil
	}
	return l.rows
}

// checkUnmatched refuses files that both seem to name the samples, though no names match.
func (j *joiner) checkUnmatched(byNumbers []pairing) error {
	settled := func(k *key) bool {
		paired := slices.ContainsFunc(byNumbers, func(p pairing) bool { return p.sample == k || p.other == k })
		return paired || k.isTarget || k.isRowNumbers && byNumbers != nil
	}
	var worst error
	for _, a := range j.sampleKeys {
		for _, b := range j.otherKeys {
			if settled(a) || settled(b) || !j.seemNames(a, b) {
				continue
			}
			if a.sharesHeading(b) {
				return j.unmatched(a, b)
			}
			if worst == nil {
				worst = j.unmatched(a, b)
			}
		}
	}
	return worst
}

func (j *joiner) seemNames(a, b *key) bool {
	switch {
	case a.isNames && b.isNames:
		return true
	case a.sharesHeading(b):
		return a.isNames || b.isNames || a.mayBeNames() && b.mayBeNames()
	case b.countsInOrder():
		return false
	case a.isNames && !a.isRowNumbers && b.leadsItsFile() && j.targetsGiven:
		return true
	}
	bothMayBeNames := related(a, b) && a.mayBeNames() && b.mayBeNames()
	return bothMayBeNames && 2*len(lookUpAs(a.cells, b.cells, numberIn).absent) < len(a.cells)
}

func (j *joiner) unmatched(a, b *key) error {
	l := lookUp(a.cells, b.cells)
	switch {
	case l.absent == nil && l.clash:
		return badinput.Errorf("%s: two rows are named %s, so it cannot be joined by name", j.other.Path, phrase.Quote(l.twice))
	case l.absent == nil:
		return badinput.Errorf("%v and %v may both name the samples; if they do, say so with %v", a, b, option.ID)
	}
	if err := j.checkOnlySamples(pairing{sample: a}); err != nil {
		return err
	}
	problem := "the second has no row named " + phrase.Quote(l.absent[0])
	if len(l.absent) > 1 {
		problem += ", nor " + phrase.Abridge(l.absent[1:])
	}
	return mismatch(j.samples, j.other, fmt.Sprintf("%s (joining %v to %v)", problem, a, b))
}

// checkOnlySamples refuses a row of units or totals, which has no row in the other file because it is no sample.
func (j *joiner) checkOnlySamples(p pairing) error {
	last := len(p.sample.cells) - 1
	switch total := guess.CheckLastRow(p.sample.cells[last]); {
	case j.samples.HasSecondHeader() && !slices.Contains(p.samples, 0):
		return badinput.Errorf("%s: line %d: %s", j.samples.Path, j.samples.Line(0, 0), table.SecondHeader)
	case total != nil && !slices.Contains(p.samples, last):
		return table.InFile(j.samples.Path, total)
	}
	return nil
}

func (j *joiner) inOrder() (joined, error) {
	samples, other := j.samples, j.other
	if other.Rows != samples.Rows {
		return joined{}, mismatch(samples, other, "they differ in their number of samples")
	}
	result := joined{links: oneEach(lists.Positions(samples.Rows))}
	isNames := func(k *key) bool { return k.isNames && !k.isTarget }
	if at := slices.IndexFunc(j.otherKeys, isNames); at >= 0 {
		samples.Noticef("its samples have no names, so the rows of %s are taken in order", other.Path)
		if k := j.otherKeys[at]; !k.isRowNumbers && k.distinct {
			result.unusedNames = k.cells
		}
	} else if slices.ContainsFunc(j.sampleKeys, isNames) {
		other.Noticef("its rows have no names, so they are taken in the order of %s", samples.Path)
	}
	return result, j.checkSharedColumns(result.rows)
}

// checkSharedColumns refuses an order under which a column that both files hold differs between them.
func (j *joiner) checkSharedColumns(order []int) error {
	sorted := func(cells []string) []string { return slices.Sorted(slices.Values(cells)) }
	for _, a := range j.sampleKeys {
		for _, b := range j.otherKeys {
			paired := lists.Pick(b.cells, order)
			if a.sharesHeading(b) && !slices.Equal(a.cells, paired) && slices.Equal(sorted(a.cells), sorted(paired)) {
				return badinput.Errorf("%v and %v hold the same values in different orders, so the rows do not pair up; give both files a column that names each sample", a, b)
			}
		}
	}
	return nil
}

// describeBeside names the key that sets a pairing apart from another.
func (p pairing) describeBeside(other pairing) string {
	if p.other == other.other {
		return p.sample.String()
	}
	return p.other.String()
}

// adopt names the samples by the best pairing, and takes the keys of all from the data.
func (j *joiner) adopt(best pairing, all []pairing) {
	for _, p := range all {
		j.setKeysAside(p, best)
	}
	samples := j.samples
	if best.other.isTarget && !slices.IsSorted(best.rows) {
		samples.Noticef("its rows are joined to those of %s by the values of %s", j.other.Path, phrase.Printable(best.other.heading))
	}
	j.noticeUneven(best)
	if column := best.sample.column; samples.used[column] {
		samples.nameRowsBy(column)
	}
}

// setKeysAside keeps the two keys of a pairing from being data, unless they are measurements that both files hold.
func (j *joiner) setKeysAside(p, best pairing) {
	isTarget := p.other.isTarget || j.isLastTarget(p.other) || !j.targetsGiven && p.other.fractional
	isCovariate := j.ofCovariates && p.other != best.other && !p.other.isNames
	if isTarget || isCovariate {
		return
	}
	if p.other.setAside() {
		j.other.Noticef("column %s holds the samples' names, and is not used as data", p.other.name())
	}
	if isFeature := p.sample.fractional && p.sample != best.sample; !isFeature && p.sample.setAside() {
		j.samples.Noticef("column %s joins the samples to %s, and is not used as a feature", p.sample.name(), j.other.Path)
	}
}

func mismatch(s, other *sheet, problem string) error {
	namesAreColumns := len(other.RowNames) > 0 && table.IsText(other.RowNames[0]) && slices.Contains(s.Names, other.RowNames[0])
	crosswise := s.Cols == other.Rows || namesAreColumns
	lacksHeader := s.Text != nil && (s.Names == nil || other.Names == nil)
	differByOne := s.Rows-other.Rows == 1 || other.Rows-s.Rows == 1
	var hint option.Message
	switch {
	case crosswise && s.Transposed:
		hint = option.Messagef("; try it without %v", option.Transpose)
	case crosswise || s.Cols == other.Rows+1 && !s.Transposed:
		hint = option.Messagef("; if the features are in rows, use %v", option.Transpose)
	case s.Transposed && s.RowNames != nil && s.Rows > other.Rows:
		hint = option.Messagef("; %v drops a column that is no sample", option.Ignore)
	case lacksHeader && differByOne:
		hint = option.Messagef("; %v or %v says whether the first line of the data is a sample", option.Header, option.NoHeader)
	}
	shape := func(s *sheet) string { return fmt.Sprintf("%s is %d × %d", s.Path, s.Rows, s.Cols) }
	return badinput.Errorf("%s and %s: %s%s", shape(s), shape(other), problem, hint)
}
