package roles

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// csvOf writes a file whose lines are given between spaces.
func csvOf(lines string) string { return strings.ReplaceAll(lines, " ", "\n") + "\n" }

func TestJoins(t *testing.T) {
	var (
		ids      = csvOf("id,a 101,.1 102,.2 103,.3 104,.4 105,.5")
		shuffled = csvOf("id,y 104,4.5 101,1.5 105,5.5 102,2.5 103,3.5")
		joined   = "a 101[0.1] 102[0.2] 103[0.3] 104[0.4] 105[0.5] y=[1.5 2.5 3.5 4.5 5.5]"
		genes    = Options{Transpose: true}
	)
	headed := func(file, heading string) string { return strings.Replace(file, "id", heading, 1) }
	run(t, []example{
		{name: "numbers are names", file: ids, targets: shuffled, want: joined, notice: "column id joins the samples"},
		{name: "with the target named", file: ids, targets: shuffled, opts: target("y"), want: joined, notice: "joins"},
		{name: "ignored, they still join", file: ids, targets: shuffled, opts: Options{Ignore: []string{"id"}}, want: joined, notice: "joins"},
		{name: "any heading", file: headed(ids, "plot"), targets: headed(shuffled, "Plot"), want: joined, notice: "joins"},
		{name: "two headings", file: headed(ids, "tube"), targets: headed(shuffled, "vial"), want: joined, notice: "joins"},
		{name: "no headings", file: ids[5:], targets: shuffled[5:], want: joined[2:], notice: "joins"},
		{name: "in later columns", file: csvOf("a,plot .1,7 .2,9"), targets: csvOf("y,plot 2.5,9 1.5,7"), want: "a 7[0.1] 9[0.2] y=[1.5 2.5]", notice: "joins"},
		{name: "later, under two headings", file: csvOf("a,tube .1,101 .2,102 .3,103 .4,104 .5,105"), targets: csvOf("y,vial 4.5,104 1.5,101 5.5,105 2.5,102 3.5,103"), want: joined, notice: "joins"},
		{name: "an order of runs beside the names", file: csvOf("id,a 1,.1 2,.2 3,.3"), targets: csvOf("id,run,y 1,3,7 2,1,8 3,2,9"), opts: target("y"), want: "a 1[0.1] 2[0.2] 3[0.3] y=[7 8 9]", notice: "joins"},
		{name: "two rankings", file: csvOf("a,day .1,1 .2,2 .3,3 .4,4 .5,5"), targets: csvOf("y,run .5,4 .5,1 .5,5 .5,2 .5,3"), opts: target("y"), fault: "may both name the samples; if they do, say so with --id"},
		{name: "an index of names", file: csvOf(",a 30,1 20,2"), targets: csvOf(",vial,y 0,20,8 1,30,7"), opts: target("y"), want: "a 30[1] 20[2] y=[7 8]", notice: "row names"},
		{name: "an index that may be names", file: csvOf(",a 1,1 2,2"), targets: csvOf(",vial,y 1,2,8 2,1,7"), opts: target("y"), fault: "two ways that disagree"},
		{name: "names that hold the other file's numbers", file: strings.ReplaceAll(ids, "\n1", "\nS1"), targets: headed(shuffled, "vial"), fault: `no row named "S101"`},
		{name: "spare targets", file: headed(ids, "plot"), targets: headed(shuffled, "plot") + "200,9\n", want: joined, notice: "left out 1 row"},
		{name: "zeros and case", file: csvOf("id,a 007,1 p8,2 9,3"), targets: csvOf("id,y P8,2.5 9.0,3.5 7,1.5"), want: "a 007[1] p8[2] 9[3] y=[1.5 2.5 3.5]", notice: "joins"},
		{name: "long barcodes", file: csvOf("id,a 90071992547409931,1 90071992547409932,2"), targets: csvOf("id,y 90071992547409932,2.5 90071992547409931,1.5"),
			want: "a 90071992547409931[1] 90071992547409932[2] y=[1.5 2.5]", notice: "joins"},
		{name: "times", file: csvOf("t,a .5,1 1.5,2"), targets: csvOf("t,y 1.5,8 .5,7"), opts: target("y"), want: "a .5[1] 1.5[2] y=[7 8]", notice: "joins"},
		{name: "replicates", file: csvOf("id,a 7,1 7,2 9,3"), targets: csvOf("id,y 9,2.5 7,1.5"), want: "a 7[1] 7[2] 9[3] y=[1.5 1.5 2.5]", notice: "joins"},
		{name: "replicates in both", file: csvOf("id,a 7,1 7,2 9,3"), targets: csvOf("id,y 7,1.5 7,2.5 9,3.5"), want: "a 7[1] 7[2] 9[3] y=[1.5 2.5 3.5]", notice: "joins"},
		{name: "the names are the groups", file: csvOf("id,a 7,1 7,2 9,3"), targets: csvOf("id,y 9,2.5 7,1.5"), opts: Options{Group: "id"}, want: "a 7[1] 7[2] 9[3] y=[1.5 1.5 2.5] groups=[7 7 9]"},
		{name: "a covariate in both stays", file: csvOf("id,sex,bmi 7,0,20.5 8,0,30.5 9,1,25.5"), targets: csvOf("id,sex,bmi,y 9,1,25.5,3 7,0,20.5,1 8,0,30.5,2"), opts: target("y"),
			want: "sex,bmi 7[0 20.5] 8[0 30.5] 9[1 25.5] y=[1 2 3]", notice: "joins"},
		{name: "the target in both shows the order", file: csvOf("y,a 1.5,1 2.5,2"), targets: csvOf("y 2.5 1.5"), want: "a [1] [2] y=[1.5 2.5]", notice: "by the values of y"},
		{name: "a placeholder for the target", file: csvOf("y,a 0,1 0,2"), targets: csvOf("y 1 0"), want: "a [1] [2] y=[1 0]", notice: "name of a target"},

		{name: "names outrank row numbers", file: csvOf(",who,a 0,p,1 1,q,2"), targets: csvOf(",who,y 0,q,8 1,p,7"), want: "a p[1] q[2] y=[7 8]", notice: "joins"},
		{name: "numbers outrank them too", file: csvOf(",plot,a 0,30,1 1,20,2"), targets: csvOf(",plot,y 0,20,8 1,30,7"), want: "a 30[1] 20[2] y=[7 8]", notice: "joins"},
		{name: "and a counter with a heading", file: csvOf("row,who,a 1,p,1 2,q,2"), targets: csvOf("row,who,y 1,q,8 2,p,7"), want: "a p[1] q[2] y=[7 8]", notice: "joins"},
		{name: "row numbers alone", file: csvOf(",a 1,1 0,2"), targets: csvOf(",y 0,8 1,7"), want: "a 1[1] 0[2] y=[7 8]", notice: "row names"},

		{name: "a gene table", file: csvOf("gene,101,102,103,104,105 a,.1,.2,.3,.4,.5"), targets: shuffled, opts: genes, want: joined, notice: "holds the samples' names"},
		{name: "its header like its counts", file: csvOf("x,30,10,20,50,40 a,3,1,2,5,4"), targets: csvOf("n,y 10,1 20,2 30,3 40,4 50,5"), opts: genes,
			want: "a 30[3] 10[1] 20[2] 50[5] 40[4] y=[3 1 2 5 4]", notice: "holds the samples' names"},
		{name: "its header in doubt", file: csvOf("x,1,2,3,4,5 a,3,1,2,5,4"), targets: csvOf("id,y 5,4 4,5 3,2 2,1 1,3"), opts: genes,
			want: "a 1[3] 2[1] 3[2] 4[5] 5[4] y=[3 1 2 5 4]", notice: "holds the samples' names"},
		{name: "its header among annotations", file: csvOf("x,about,30,10,20 a,kinase,3,1,2"), targets: csvOf("y,n 1,10 2,20 3,30"), opts: genes, want: "a 30[3] 10[1] 20[2] y=[3 1 2]", notice: "about"},
		{name: "its header as R reads it", file: csvOf("gene,X30,X10 a,3,1"), targets: csvOf("n,y 10,1 30,3"), opts: genes, want: "a X30[3] X10[1] y=[3 1]", notice: "row names"},
		{name: "and nothing to settle it", file: csvOf("x,1,2,3,4,5 a,3,1,2,5,4"), targets: csvOf("y 4 5 2 1 3"), opts: genes, fault: "--header or --no-header"},

		{name: "one name differs", file: ids, targets: strings.Replace(shuffled, "105", "150", 1), want: "a 101[0.1] 102[0.2] 103[0.3] 104[0.4] y=[1.5 2.5 3.5 4.5]", notice: "left out 1 sample with no row in y: 105"},
		{name: "one name differs, under any heading", file: headed(ids, "plot"), targets: strings.Replace(headed(shuffled, "plot"), "105", "150", 1), opts: target("y"), want: "a 101[0.1] 102[0.2] 103[0.3] 104[0.4] y=[1.5 2.5 3.5 4.5]", notice: "left out 1 sample with no row in y: 105"},
		{name: "one name differs, under two", file: headed(ids, "tube"), targets: strings.Replace(headed(shuffled, "vial"), "105", "150", 1), fault: `no row named "105"`},
		{name: "every name differs", file: ids, targets: strings.ReplaceAll(shuffled, "\n1", "\nS1"), opts: Options{Ignore: []string{"id"}}, fault: `no row named "101"`},
		{name: "words against numbers", file: strings.ReplaceAll(ids, "\n1", "\nS1"), targets: headed(shuffled, "vial"), opts: target("y"), fault: `no row named "S101"`},
		{name: "row numbers are no way out", file: csvOf(",who,a 0,p,1 1,q,2"), targets: csvOf(",who,y 0,r,8 1,p,7"), want: "a p[1] y=[7]", notice: "no row in y: q"},
		{name: "a name twice", file: ids, targets: shuffled + "101,9\n", want: "a 101[0.1] 101[0.1] 102[0.2] 103[0.3] 104[0.4] 105[0.5] y=[1.5 9 2.5 3.5 4.5 5.5] groups=[101 101 102 103 104 105]", notice: "held out together"},
		{name: "two joins disagree", file: csvOf("id,tube,a 7,30,1 8,20,2"), targets: csvOf("id,tube,y 7,20,2 8,30,1"), fault: "in two ways that disagree, by column id of y and by column tube of y; name the right column with --id"},
		{name: "--id settles it", file: csvOf("id,tube,a 7,30,1 8,20,2"), targets: csvOf("id,tube,y 7,20,2 8,30,1"), opts: Options{ID: "tube"}, want: "a 30[1] 20[2] y=[1 2]", notice: "of identifiers: id"},
		{name: "a shared column in another order", file: csvOf("batch,a 1,1 1,2 2,3"), targets: csvOf("batch,y 1,7 2,8 1,9"), opts: target("y"), fault: "the same values in different orders"},

		{name: "remarks are no target", file: csvOf("a 1 2 3"), targets: csvOf("y,note,none 7,ok, 8,ok, 9,ok,"), want: "a [1] [2] [3] y=[7 8 9]", notice: "neither numbers nor classes: note, none"},
		{name: "nor are names", file: ids, targets: csvOf("id 105 104 103 102 101"), fault: "holds only names"},
		{name: "a total", file: ids + "Total,1.5\n", targets: shuffled, fault: "looks like a summary"},
		{name: "a row of units", file: strings.Replace(ids, "\n", "\n-,kg\n", 1), targets: shuffled, fault: "line 2: the row below the header holds no number"},
		{name: "names only with the targets", file: csvOf("a .1 .2"), targets: csvOf("id,y 9,1.5 7,2.5"), want: "a [0.1] [0.2] y=[1.5 2.5]", notice: "taken in order"},
		{name: "names only with the samples", file: csvOf("id,a 9,.1 7,.2"), targets: csvOf("y 1.5 2.5"), want: "a 9[0.1] 7[0.2] y=[1.5 2.5]", notice: "taken in the order of x"},
		{name: "a column of targets headed 1", file: csvOf("a .1 .2"), targets: csvOf("2,1 7,5 8,6"), opts: target("1"), want: "a [0.1] [0.2] 1=[5 6]", notice: "for a header"},
	})
}

// However the two files name and order their rows, each sample gets its own target.
func TestNoSampleGetsAnothersTarget(t *testing.T) {
	t.Chdir(t.TempDir())
	rapid.Check(t, func(r *rapid.T) {
		numbers := rapid.SliceOfNDistinct(rapid.IntRange(0, 1200), 5, 12, rapid.ID).Draw(r, "numbers")
		spelling := rapid.SampledFrom([]string{"%d", "s%d", "%04d"}).Draw(r, "spelling")
		heading := rapid.SampledFrom([]string{"id", "sample", "plot"}).Draw(r, "heading")
		file := func(name, column string, numbers []int) string {
			indexed, namesLast := rapid.Bool().Draw(r, "indexed"), rapid.Bool().Draw(r, "namesLast")
			var text strings.Builder
			line := func(index, name, value string) {
				fields := []string{name, value}
				if namesLast {
					slices.Reverse(fields)
				}
				if indexed {
					fields = slices.Insert(fields, 0, index)
				}
				fmt.Fprintln(&text, strings.Join(fields, ","))
			}
			line("", heading, column)
			for i, number := range numbers {
				line(fmt.Sprint(i), fmt.Sprintf(spelling, number), fmt.Sprint(number, ".5"))
			}
			return write(t, name, text.String())
		}
		opts := Options{TargetFile: file("y", "y", rapid.Permutation(numbers).Draw(r, "order"))}
		if rapid.Bool().Draw(r, "named") {
			opts.Targets = []string{"y"}
		}
		data, err := Open(t.Context(), file("x", "a", numbers), opts)
		if err != nil {
			r.Fatal(err)
		}
		defer data.Close()
		if data.Layout.Count != 1 || len(data.Targets) != 1 {
			r.Fatalf("got %s", render(t, data))
		}
		for i, value := range data.Targets[0].Values {
			if data.X.At(i, 0) != value {
				r.Fatalf("got %s", render(t, data))
			}
		}
	})
}
