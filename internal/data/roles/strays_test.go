package roles

import (
	"testing"

	"github.com/ridgeless/ridgeless/internal/data/format"
	"github.com/ridgeless/ridgeless/internal/data/table"
)

func TestColumnsThatAreNoFeatures(t *testing.T) {
	genes := Options{Transpose: true}
	run(t, []example{
		{name: "text, dates and nothing", file: csvOf("a,site,day,none,b,gap 1,u,01.02.2024,,2,NA 3,u,01.02.2024,,4,NA"), want: "a,b [1 2] [3 4]", notice: "left out 4 columns without any number: site, day, none, gap"},
		{name: "repeated text in front", file: csvOf("site,a u,1 u,2"), want: "a [1] [2]", notice: "without any number: site"},
		{name: "names after an index", file: csvOf(",who,a 0,p,1 1,q,2"), want: "a p[1] q[2]", notice: "column who names the samples"},
		{name: "text that a pattern picks", file: csvOf("x1,xs,b 1,u,2 3,u,4"), opts: Options{Features: []string{"x*"}}, want: "x1 [1] [3]", notice: "xs"},
		{name: "numbers gone wrong are no text", file: csvOf("a,b 1,5% 2,6%"), fault: `"5%" is not a number`},
		{name: "one number among text", file: csvOf("a,b 1,u 2,7"), fault: `"u" is not a number`},
		{name: "nothing but text", file: csvOf("a,b u,v u,v"), fault: `"u" is not a number`},
		{name: "a total in any column", file: csvOf("a,site 1,u 2,u 3,Total"), fault: "looks like a summary"},
		{name: "identifiers", file: csvOf("a,patient_id,SampleID 1,7,30 2,7,20"), want: "a 30[1] 20[2]", notice: "left out 1 column of identifiers: patient_id"},
		{name: "identifiers, asked for", file: csvOf("a,id 1,7 2,9"), opts: Options{Features: []string{"*"}}, want: "a,id [1 7] [2 9]"},
		{name: "measurements that sound alike", file: csvOf("index,lipid,NO 1.5,7,3 1.25,9,4"), want: "index,lipid,NO [1.5 7 3] [1.25 9 4]"},
		{name: "htseq's counters", file: csvOf("gene,p,q a,1,2 __no_feature,70,80 __ambiguous,5,6"), opts: genes, want: "a p[1] q[2]", notice: "left out 2 rows of an aligner's totals"},
		{name: "STAR's counters", file: csvOf("N_unmapped,N_noFeature,a 70,80,1"), want: "a [1]", notice: "aligner's totals"},
		{name: "featureCounts", file: csvOf("Geneid,Chr,Start,End,Strand,Length,p,q a,1,100,300,+,201,1,2 b,X,500,900,-,401,3,4"), opts: genes, want: "a,b p[1 3] q[2 4]", notice: "Chr, Start, End, Strand, Length"},
		{name: "genes named in a later column", file: csvOf("p,q,gene 1,2,a 3,4,b"), opts: genes, want: "a,b p[1 3] q[2 4]", notice: "numbers: gene"},
		{name: "genes named after an index", file: csvOf(",gene,p,q 0,a,1,2 1,b,3,4"), opts: genes, want: "a,b p[1 3] q[2 4]", notice: "numbers: gene"},
		{name: "genes named by numbers", file: csvOf("gene,p,q 30,1,2 20,3,4"), opts: genes, want: "30,20 p[1 3] q[2 4]", notice: "row names"},
		{name: "samples called start and end", file: csvOf("gene,start,end a,1,2"), opts: genes, want: "a start[1] end[2]", notice: "row names"},
		{name: "a row of text in a gene table", file: csvOf("gene,p,q site,u,u a,1,2"), opts: genes, want: "a p[1] q[2]", notice: "left out 1 row without any number: site"},
		{name: "a bad cell after a dropped column", file: csvOf("a,u,1,2 b,v,3,oops"), opts: Options{Transpose: true, Dialect: format.Dialect{Header: format.HeaderAbsent}}, fault: `line 2, column 4: "oops"`},
		{name: "new samples with a column of notes", file: csvOf("1.5,u,2 3,u,4"), opts: Options{Layout: &table.Layout{Count: 2, Width: 2, FirstNumber: 1}}, want: "[1.5 2] [3 4]", notice: "without any number"},
		{name: "a model's feature is never left out", file: csvOf("a,b 1,NA"), opts: Options{Layout: &table.Layout{Count: 2, Width: 2, Names: []string{"a", "b"}}}, fault: "the value is missing"},
	})
}

func TestAColumnInDoubtStaysWithANotice(t *testing.T) {
	genes := Options{Transpose: true}
	run(t, []example{
		{name: "places without a chromosome", file: csvOf("gene,start,end,p a,1,2,3"), opts: genes, want: "a start[1] end[2] p[3]", notice: "took start, end for samples; if they describe the features, drop them with --ignore"},
		{name: "a lone total", file: csvOf("ambiguous,a 70,1"), want: "ambiguous,a [70 1]", notice: "drop it with --ignore"},
		{name: "the features' names", file: csvOf("p,q,gene 1,2,a 3,4,b"), opts: genes, want: "a,b p[1 3] q[2 4]", notice: "column gene names the features"},
	})
}

func TestOnlyTheHeaderOfFeatureCountsMakesAnnotations(t *testing.T) {
	genes := Options{Transpose: true}
	run(t, []example{
		{name: "a sample called Length", file: csvOf("gene,p,Length,q a,1,2,3"), opts: genes, want: "a p[1] Length[2] q[3]", notice: "took Length for samples"},
		{name: "samples called chr and start", file: csvOf("gene,chr,start,q a,1,2,3"), opts: genes, want: "a chr[1] start[2] q[3]", notice: "drop them with --ignore"},
		{name: "part of the header", file: csvOf("Geneid,Chr,Length,q a,1,2,3"), opts: genes, want: "a Chr[1] Length[2] q[3]", notice: "took Chr, Length for samples"},
		{name: "a sample after the header", file: csvOf("Geneid,Chr,Start,End,Strand,Length,Length,chr a,1,100,300,+,201,1,2"), opts: genes, want: "a Length[1] chr[2]", notice: "took Length, chr for samples"},
		{name: "an index before the header", file: csvOf(",Geneid,Chr,Start,End,Strand,Length,p 0,a,1,100,300,+,201,1"), opts: genes, want: "a p[1]", notice: "Geneid, Chr, Start, End, Strand, Length"},
		{name: "one annotation ignored", file: csvOf("Geneid,Chr,Start,End,Strand,Length,p a,1,100,300,+,201,1"), opts: Options{Transpose: true, Ignore: []string{"Chr"}}, want: "a p[1]", notice: "Start, End, Strand, Length"},
		{name: "chromosomes with a letter", file: csvOf("gene,chr,p a,1,2 b,X,3"), opts: genes, fault: "if the column is no sample, drop it with --ignore"},
	})
}

func TestSortedNumbersInTheFirstColumnOfATransposedFile(t *testing.T) {
	const (
		asNames  = "11,12,13,14,15,16,17,18 p[3 1 4 1 5 8 2 6] q[2 7 1 8 2 8 1 8]"
		asSample = "nm[11 12 13 14 15 16 17 18] p[3 1 4 1 5 8 2 6] q[2 7 1 8 2 8 1 8]"
		question = "if they are names, give --id nm, and if they are a sample, give --id none"
	)
	file := csvOf("nm,p,q 11,3,2 12,1,7 13,4,1 14,1,8 15,5,2 16,8,8 17,2,1 18,6,8")
	turned := func(id string, targets ...string) Options { return Options{Transpose: true, ID: id, Targets: targets} }
	run(t, []example{
		{name: "nothing tells", file: file, opts: turned(""), fault: question},
		{name: "said to be names", file: file, opts: turned("nm"), want: asNames},
		{name: "said to be a sample", file: file, opts: turned("none"), want: asSample},
		{name: "a target among them", file: file + "y,1,2\n", opts: turned("", "y"), want: asNames + " y=[1 2]", notice: "row names"},
		{name: "targets for the others", file: file, targets: csvOf("id,y q,2 p,1"), opts: turned(""), want: asNames + " y=[1 2]", notice: "row names"},
		{name: "targets in order", file: file, targets: csvOf("y 1 2"), opts: turned(""), want: asNames + " y=[1 2]", notice: "row names"},
		{name: "a target for it", file: file, targets: csvOf("id,y q,2 nm,0 p,1"), opts: turned(""), fault: question},
		{name: "one target more", file: file, targets: csvOf("y 5 1 2"), opts: turned(""), fault: question},
		{name: "and settled", file: file, targets: csvOf("id,y q,2 nm,0 p,1"), opts: turned("none"), want: asSample + " y=[0 1 2]", notice: "row names"},
	})
}
