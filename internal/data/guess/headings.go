package guess

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/memo"
)

// What heads an index: nothing, or the name that pandas gives to that when it reads it back.
var blankHeading = memo.Regexp(`^(Unnamed: \d+(\.\d+)*)?$`)

var namesHeading = memo.Regexp(`(?i:^(id|index|key|barcode|accession|[eifu]id|(sample|subject|patient|specimen|participant|individual|animal)s?[ ._-]?(id|no\.?|nr\.?|number|name|code)?)$|[ ._-]id$)|[a-z]I[Dd]$`)

// HeadsSamples reports whether a heading is one that people give to the samples' names.
func HeadsSamples(heading string) bool {
	return endsInLetter(strings.TrimSuffix(heading, ".")) && namesHeading().MatchString(heading)
}

// endsInLetter spares most features, such as x17 and nm900, the cost of a pattern.
func endsInLetter(name string) bool { return name != "" && name[len(name)-1] >= 'A' }

var featuresHeading = memo.Regexp(`(?i)^(name|(gene|probe|feature|transcript|protein|marker|snp)s?[ ._-]?(id|name|symbol)?|id_ref|entrez|wavelength|wavenumber)$`)

// IsBlank reports whether a heading is that of an index.
func IsBlank(heading string) bool { return blankHeading().MatchString(heading) }

// HeadsFeatures reports whether a heading is one that people give to the features' names.
func HeadsFeatures(heading string) bool { return featuresHeading().MatchString(heading) }

// CheckLastRow refuses a last row whose name marks it as a summary of the others.
func CheckLastRow(name string) error {
	summaries := []string{"total", "totals", "grand total", "sum", "mean", "average"}
	if !slices.Contains(summaries, strings.ToLower(strings.TrimSuffix(name, ":"))) {
		return nil
	}
	return fmt.Errorf("the last row, %q, looks like a summary of the others; delete it, or rename it if it is a sample", name)
}

// The headings of the numbers that gene tables hold beside the samples.
var geneHeading = memo.Regexp(`(?i)^(((gene|transcript|effective)[ ._]?)?length|entrez([ ._]?gene)?([ ._]?id)?|gene[ ._]?id|` +
	`chr|chrom|chromosome|seqnames?|start|end|stop|strand|pos|position|width)$`)

// What htseq-count and STAR write below or above the genes.
var readCounter = memo.Regexp(`^(__\w+|N_(unmapped|multimapping|noFeature|ambiguous)|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)$`)

// MayDescribeGenes reports whether a heading of a transposed file is that of a gene's length, place or number.
// It is never sure, since a sample may have the same name.
func MayDescribeGenes(heading string) bool { return geneHeading().MatchString(heading) }

// AlignersTotals returns those of some columns that count the reads of no gene, and whether they
// surely do. The plain word "ambiguous" is itself ambiguous, unless others of its kind come with it.
func AlignersTotals(headings []string, columns []int) (totals []int, answer Answer) {
	totals = lists.Filter(columns, func(j int) bool {
		return headings != nil && endsInLetter(headings[j]) && readCounter().MatchString(headings[j])
	})
	switch {
	case totals == nil:
		return nil, No
	case len(totals) == 1 && headings[totals[0]] == "ambiguous":
		return totals, Ambiguous
	}
	return totals, Yes
}
