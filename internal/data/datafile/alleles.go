package datafile

import (
	"fmt"
	"slices"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// Alleles are the two forms of a variant. Its feature counts the copies of the first.
type Alleles [2]string

func (a Alleles) String() string { return Printable(a[0]) + "/" + Printable(a[1]) }

func (a Alleles) swapped() Alleles { return Alleles{a[1], a[0]} }

// agree allows for PLINK's 0 or point in place of an allele that no sample has.
func (a Alleles) agree(b Alleles) bool {
	unknown := func(allele string) bool { return allele == "0" || allele == "." }
	same := func(k int) bool { return a[k] == b[k] || unknown(a[k]) || unknown(b[k]) }
	return same(0) && same(1)
}

// noticeUncheckedAlleles tells if only one of a model and its new samples knows which alleles are counted.
func (l Layout) noticeUncheckedAlleles(s *sheet) {
	switch {
	case l.Alleles != nil && s.genotypes == nil:
		s.notice("it states no alleles, so its numbers are taken for copies of those that the model counts")
	case l.Alleles == nil && s.genotypes != nil:
		s.notice("the model was not fitted to a PLINK file, so it is taken to count each variant's first allele")
	}
}

// locateVariants finds the model's variants among some columns of a PLINK file, by
// name and alleles, and has the file count the alleles that the model does.
func (l Layout) locateVariants(s *sheet, free []int) ([]int, error) {
	g, byName := s.genotypes, make(map[string][]int, len(free))
	for _, j := range free {
		byName[s.names[j]] = append(byName[s.names[j]], j)
	}
	var absent, others []string
	columns, swaps := make([]int, l.Count), 0
	for k, name := range l.Names {
		want, candidates := l.Alleles[k], byName[name]
		at := g.find(want, candidates)
		switch {
		case len(candidates) == 0:
			absent = append(absent, name)
		case at < 0:
			others = append(others, fmt.Sprintf("%s is %v, and %v in the model", Printable(name), g.alleles[candidates[0]], want))
		default:
			j := candidates[at]
			columns[k], byName[name] = j, slices.Delete(candidates, at, at+1)
			if !want.agree(g.alleles[j]) {
				g.swapped[j], g.alleles[j] = true, g.alleles[j].swapped()
				swaps++
			}
		}
	}
	switch {
	case absent != nil:
		return nil, badinput.Errorf("%s lacks %d of the model's %d variants (%s)", s.path, len(absent), l.Count, Abridge(absent))
	case others != nil:
		return nil, badinput.Errorf("%s has other alleles for %d of the model's %d variants (%s); if they are of the other strand, use plink --flip", s.path, len(others), l.Count, others[0])
	case swaps > 0:
		s.notice("counted the second allele of %s, as the model does", Count(swaps, "variant"))
	}
	return columns, nil
}

// find returns the position among some variants of one with these alleles in either order, or −1.
func (g *genotypes) find(want Alleles, variants []int) int {
	exact := slices.IndexFunc(variants, func(j int) bool { return g.alleles[j] == want || g.alleles[j] == want.swapped() })
	if exact >= 0 {
		return exact
	}
	return slices.IndexFunc(variants, func(j int) bool { return want.agree(g.alleles[j]) || want.swapped().agree(g.alleles[j]) })
}
