package guess

import (
	"regexp"
	"slices"
)

// The headings of the numbers that gene tables hold beside the samples.
var (
	geneHeading       = regexp.MustCompile(`(?i)^(((gene|transcript|effective)[ ._]?)?length|entrez([ ._]?gene)?([ ._]?id)?|gene[ ._]?id)$`)
	chromosomeHeading = regexp.MustCompile(`(?i)^(chr|chrom|chromosome|seqnames?)$`)
	placeHeading      = regexp.MustCompile(`(?i)^(start|end|stop|strand|pos|position|width)$`)
)

// What htseq-count and STAR write below or above the genes.
var readCounter = regexp.MustCompile(`^(__\w+|N_(unmapped|multimapping|noFeature|ambiguous)|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)$`)

// DescribesGenes tells, for each heading of a transposed file, whether its column describes the features.
// Samples too may be called start and end, so such a heading is ambiguous unless it follows a chromosome.
func DescribesGenes(headings []string) []Answer {
	answers, ofPlace := make([]Answer, len(headings)), Ambiguous
	for j, heading := range headings {
		switch {
		case chromosomeHeading.MatchString(heading):
			answers[j], ofPlace = Yes, Yes
		case geneHeading.MatchString(heading):
			answers[j] = Yes
		case placeHeading.MatchString(heading):
			answers[j] = ofPlace
		default:
			answers[j] = No
		}
	}
	return answers
}

// AlignersTotals returns those of some columns that count the reads of no gene, and whether they
// surely do. The plain word "ambiguous" is itself ambiguous, unless others of its kind come with it.
func AlignersTotals(headings []string, columns []int) (totals []int, answer Answer) {
	for _, j := range columns {
		if headings != nil && endsInLetter(headings[j]) && readCounter.MatchString(headings[j]) {
			totals = append(totals, j)
		}
	}
	switch {
	case totals == nil:
		return nil, No
	case len(totals) == 1 && headings[totals[0]] == "ambiguous":
		return totals, Ambiguous
	}
	return totals, Yes
}

// NumbersRows tells whether a column only numbers its rows. It is never sure, since a time or a dose may count too.
func NumbersRows(values []float64) Answer {
	if len(values) >= manyValues && Enumerates(slices.Sorted(slices.Values(values))) {
		return Ambiguous
	}
	return No
}
