package roles

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/internal/data/table"
)

// The three samples of oneVariant have 2, 1 and 0 copies.
const (
	oneVariant = bedHeader + "\x38"
	unrelated  = "f p 0 0 1 -9\nf q 0 0 1 -9\ng r 0 0 2 -9\n"
	numbered   = "1 1 0 0 1 -9\n1 2 0 0 1 -9\n2 1 0 0 2 -9\n"
)

var noCodes = Options{Missing: []string{""}}

func TestPLINKPhenotypes(t *testing.T) {
	const (
		all     = "v p[2] q[1] r[0] y=[1.5 2.5 3.5]"
		byPairs = "v 1_1[2] 1_2[1] 2_1[0] y=[1.5 2.5 3.5]"
	)
	withY := func(p, q, r string) string { return fmt.Sprintf("FID IID y\ng r %s\nf p %s\nf q %s\n", r, p, q) }
	for _, c := range []struct {
		fam string
		example
	}{
		{"", example{name: "spaces and tabs", targets: " FID  IID\ty \ng\tr 3.5\nf p\t1.5\n\nf  q  2.5\n", want: all, notice: "empty row"}},
		{"", example{name: "comments", targets: "##made today\n#FID\tIID\ty\ng\tr\t3.5\nf\tp\t1.5\nf\tq\t2.5\n", want: all}},
		{"", example{name: "NumPy's header", targets: "# FID IID y\ng r 3.5\nf p 1.5\nf q 2.5\n", opts: target("y"), want: all}},
		{"", example{name: "no FID", targets: "#IID y\nr 3.5\np 1.5\nq 2.5\n", want: all}},
		{"", example{name: "commas", targets: csvOf("#FID,IID,y g,r,3.5 f,p,1.5 f,q,-9"), want: "v p[2] r[0] y=[1.5 3.5]", notice: "took -9"}},
		{"", example{name: "cells between tabs", targets: "FID\tIID\tcoat colour\ng\tr\tdark red\nf\tp\t\nf\tq\tdark red\n", want: `v q[1] r[0] coat colour=["dark red" "dark red"]`, notice: "left out 1 sample"}},
		{"", example{name: "no header", targets: "h s 9\ng r 3.5\nf p 1.5\nf q 2.5\n", want: all, notice: "left out 1 row with no sample in x.bed: h s"}},
		{"", example{name: "no header, but a comment", targets: "# source: farm\ng r 3.5\nf p 1.5\nf q 2.5\n", want: all}},
		{"", example{name: "only names", targets: "#FID IID\ng r\nf p\nf q\n", want: "v p[2] q[1] r[0]"}},
		{"", example{name: "another header", targets: "ID1 ID2 y\ng r 3.5\nf p 1.5\nf q 2.5\n", want: all}},
		{"", example{name: "a pedigree", targets: "#FID IID PAT MAT SEX y\ng r p q 2 3.5\nf p 0 0 1 1.5\nf q 0 0 1 2.5\n", want: all}},
		{"", example{name: "families as groups", targets: "#" + withY("1.5", "2.5", "3.5"), opts: Options{Group: "FID"}, want: all + " groups=[f f g]"}},
		{"", example{name: "no family matches", targets: "FID IID y\nr r 3.5\np p 1.5\nq q 2.5\n", want: all, notice: "the FID is ignored"}},
		{"", example{name: "one family differs", targets: "FID IID y\nh r 3.5\nf p 1.5\nf q 2.5\n", want: "v p[2] q[1] y=[1.5 2.5]", notice: "--id IID ignores the FID"}},
		{"", example{name: "and is ignored", targets: "FID IID y\nh r 3.5\nf p 1.5\nf q 2.5\n", opts: Options{ID: "IID"}, want: all}},
		{"", example{name: "other individuals", targets: "FID IID y\nh s 3.5\nh t 1.5\nh u 2.5\n", fault: `no row named "p"`}},
		{numbered, example{name: "numbers", targets: "2 1 3.5\n1 1 1.5\n1 2 2.5\n", want: byPairs, notice: "FID_IID"}},
		{numbered, example{name: "numbers between commas", targets: csvOf("2,1.0,3.5 1,1.0,1.5 1,2.0,2.5"), want: byPairs, notice: "FID_IID"}},
		{numbered, example{name: "numbers under other headings", targets: csvOf("litter,pup,y 2,1,3.5 1,1,1.5 1,2,2.5"), want: byPairs, notice: "FID_IID"}},
		{numbered, example{name: "numbers and no phenotype", targets: "2\t1\t\n1\t1\t\n1\t2\t\n", want: "v 1_1[2] 1_2[1] 2_1[0]", notice: "FID_IID"}},
		{numbered, example{name: "padded numbers", targets: "FID IID y\n02 1 3.5\n01 1 1.5\n01 2.0 2.5\n", want: byPairs, notice: "FID_IID"}},
		{numbered, example{name: "joined names", targets: csvOf("id,y 2_1,3.5 1_1,1.5 1_2,2.5"), want: byPairs, notice: "FID_IID"}},
		{numbered, example{name: "one family", targets: "FID IID y\n2 1 3.5\n2 2 9\n", want: "v 2_1[0] y=[3.5]", notice: "left out 2 samples"}},
		{numbered, example{name: "IIDs that do not suffice", targets: "#IID y\n1 3.5\n2 1.5\n3 2.5\n", fault: `no row named "1_1"`}},
		{numbered, example{name: "numbers that may be scores", targets: "1 1 4\n1 1 5\n3 3 6\n", fault: "add a header"}},

		{"", example{name: "-9", targets: withY("0", "-9.0", "3.5"), want: "v p[2] r[0] y=[0 3.5]", notice: "took -9 in y for a missing value"}},
		{"", example{name: "-9 under any option", targets: withY("0", "-9", "3.5"), opts: noCodes, want: "v p[2] r[0] y=[0 3.5]", notice: "took -9"}},
		{"", example{name: "0 in a status", targets: withY("1", "0", "2"), want: "v p[2] r[0] y=[1 2]", notice: statusCodes}},
		{"", example{name: "0 kept", targets: withY("-9", "0", "2"), opts: noCodes, want: "v q[1] r[0] y=[0 2]", notice: "left out 1 sample"}},
		{"", example{name: "0 kept beside both statuses", targets: withY("1", "0", "2"), opts: noCodes, want: "v p[2] q[1] r[0] y=[1 0 2]", notice: "0 in y is read as a value because of --missing ''"}},
		{"", example{name: "0 and 1", targets: withY("1", "0", "-9"), want: "v p[2] q[1] y=[1 0]", notice: "0 is read as a number"}},
		{"", example{name: "a bad first cell", targets: withY("1.5", "2.5", "#DIV/0!"), fault: `line 2, column "y": "#DIV/0!" is not a finite number`}},
		{"", example{name: "NONE", targets: withY("u", "NONE", "u"), want: `v p[2] r[0] y=["u" "u"]`, notice: "took NONE"}},
		{"", example{name: "no codes in other tables", targets: csvOf("id,y p,1 q,0 r,2"), want: "v p[2] q[1] r[0] y=[1 0 2]", notice: "row names"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			c.opts.TargetFile = write(t, "y", c.targets)
			c.check(t, writePLINK(t, oneVariant, "1 v 0 5 A G\n", cmp.Or(c.fam, unrelated)))
		})
	}
}

func TestPLINKRawFiles(t *testing.T) {
	const raw = "FID IID PAT MAT SEX PHENOTYPE v_A\nf p 0 0 1 2 2\ng q 0 0 2 0 1\nh r 7 8 2 1 0\n"
	run(t, []example{
		{name: "alone", file: raw, want: `v_A p[2] r[0] phenotype=["case" "control"]`, notice: "first six columns"},
		{name: "its phenotype by name", file: raw, opts: target("PHENOTYPE"), want: "v_A p[2] r[0] PHENOTYPE=[2 1]", notice: statusCodes},
		{name: "with phenotypes", file: raw, targets: "h r 3.5\nf p 1.5\ng q 2.5\n", want: "v_A p[2] q[1] r[0] y=[1.5 2.5 3.5]", notice: "first six columns"},
		{name: "without targets", file: raw, opts: Options{NoTargets: true, Features: []string{"SEX", "v*"}}, want: "SEX,v_A p[1 2] q[2 1] r[2 0]", notice: "first six columns"},
		{name: "a model that has the sex", file: raw, opts: Options{NoTargets: true, Layout: &table.Layout{Count: 2, Width: 2, Names: []string{"SEX", "v_A"}, ID: "FID"}},
			want: "SEX,v_A f[1 2] g[2 1] h[2 0]", notice: "first six columns"},
	})
}

func TestGenotypesAsLetters(t *testing.T) {
	run(t, []example{
		{name: "by lines", file: csvOf("id,m1,m2,y p,A,H,1.5 q,B,A,2.5"), opts: target("y"), want: "m1,m2 p[0 1] q[2 0] y=[1.5 2.5]", notice: "A, H and B as 0, 1 and 2"},
		{name: "by markers", file: csvOf("marker,p,q m1,A,B m2,H,A"), opts: Options{Transpose: true}, want: "m1,m2 p[0 1] q[2 0]", notice: "A, H and B"},
		{name: "beside remarks", file: csvOf("id,m1,m2,note,y p,A,H,ok,1.5 q,B,A,ok,2.5"), opts: target("y"), want: "m1,m2 p[0 1] q[2 0] y=[1.5 2.5]", notice: "without any number: note"},
		{name: "bases are none", file: csvOf("id,m1,m2,m3,y p,A,C,G,1.5 q,A,T,A,2.5"), opts: target("y"), fault: "is not a number"},
		{name: "a gap", file: csvOf("id,m1,m2,y p,A,H,1.5 q,-,A,2.5"), opts: target("y"), fault: `line 3, column "m1": the cell is empty`},
		{name: "beside numbers they are text", file: csvOf("id,grade,a,y p,A,7,1.5 q,B,8,2.5"), opts: target("y"), want: "a p[7] q[8] y=[1.5 2.5]", notice: "without any number: grade"},
	})
}

func TestSamplesWithNoRowOrSeveral(t *testing.T) {
	named := csvOf("id,a p,1 q,2 r,3")
	plots := csvOf("line,env,y q,u,7 p,u,8 q,v,9 p,v,6")
	twice := "a p[1] p[1] q[2] q[2] y=[8 6 7 9]"
	run(t, []example{
		{name: "any heading", file: named, targets: plots, opts: target("y"), want: twice + " groups=[p p q q]", notice: "2 samples have 4 rows"},
		{name: "the user's groups", file: named, targets: plots, opts: Options{Group: "env", Independent: true}, want: twice + " groups=[u v u v]", notice: "4 rows"},
		{name: "groups that part every sample", file: named, targets: plots, opts: Options{Group: "env"}, fault: "give --independent"},
		{name: "groups that part one", file: named, targets: csvOf("id,g,y p,u,6 p,v,7 q,v,8 r,w,9"), opts: Options{Group: "g"}, want: "a p[1] p[1] q[2] r[3] y=[6 7 8 9] groups=[u u u w]", notice: "held out together"},
		{name: "the user's folds", file: named, targets: plots, opts: Options{Fold: "env", Independent: true}, want: twice, notice: "4 rows"},
		{name: "folds that part every sample", file: named, targets: plots, opts: Options{Fold: "env"}, fault: "give --independent"},
		{name: "folds that part one", file: named, targets: csvOf("id,f,y p,u,6 p,v,7 q,v,8 r,u,9"), opts: Options{Fold: "f"}, want: "a p[1] p[1] q[2] r[3] y=[6 7 8 9] groups=[p p q r]", notice: "held out together"},
		{name: "independent", file: named, targets: plots, opts: Options{Targets: []string{"y"}, Independent: true}, want: twice, notice: "4 rows"},
		{name: "as many rows as samples", file: named, targets: csvOf("id,y p,7 p,8 r,9"), want: "a p[1] p[1] r[3] y=[7 8 9] groups=[p p r]", notice: "no row in y: q"},
		{name: "which may be parents", file: named, targets: csvOf("sire,y p,7 p,8 r,9"), opts: target("y"), fault: "give --id sire"},
		{name: "parents beside the names", file: named, targets: csvOf("sire,id,y p,q,7 p,r,8"), opts: target("y"), want: "a q[2] r[3] y=[7 8]", notice: "no row in y: p"},
		{name: "repeats in both", file: csvOf("id,a p,1 p,2 q,3"), targets: csvOf("id,y p,7 q,8 p,9 q,6"), fault: `both hold "p" more than once`},
		{name: "numbers that overlap by chance", file: csvOf("patient_id,a 1,.1 2,.2 3,.3"), targets: csvOf("sample_id,y 2,7 3,8 4,9"), fault: `no row named "1"`},
		{name: "row numbers of a shorter table", file: csvOf(",a 0,1 1,2 2,3"), targets: csvOf(",y 0,7 1,8"), fault: `no row named "2"`},
		{name: "names that differ only in case", file: csvOf("id,a p,1 P,2 q,3"), targets: csvOf("id,y P,7 z,8"), want: "a P[2] y=[7]", notice: "no row in y: p, q"},
	})
}

// Whichever rows a file has, and in whatever order, each goes to its own individual.
func TestEachRowGoesToItsIndividual(t *testing.T) {
	t.Chdir(t.TempDir())
	const n = 8
	raw := "FID IID PAT MAT SEX PHENOTYPE v\n"
	for i := range n {
		raw += fmt.Sprintf("%d %d 0 0 1 -9 %d.5\n", i/3, i%3, i)
	}
	file := func(name string, individuals []int) string {
		text := "FID IID " + name + "\n"
		for _, i := range individuals {
			text += fmt.Sprintf("%d %d %d.5\n", i/3, i%3, i)
		}
		return write(t, name, text)
	}
	write(t, "x", raw)
	rapid.Check(t, func(r *rapid.T) {
		measured := append(rapid.SliceOfN(rapid.IntRange(0, n+2), 1, 2*n).Draw(r, "measured"), 1)
		described := append(rapid.SliceOfDistinct(rapid.IntRange(2, n+2), rapid.ID).Draw(r, "described"), 0, 1)
		data, err := Open(t.Context(), "x", Options{TargetFile: file("y", measured), CovariateFile: file("c", described)})
		if err != nil {
			r.Fatal(err)
		}
		defer data.Close()
		var want, got []float64
		for _, i := range slices.Sorted(slices.Values(measured)) {
			if i < n && slices.Contains(described, i) {
				want = append(want, float64(i)+0.5)
			}
		}
		for i := range len(data.RowNames) {
			got = append(got, data.X.At(i, 0))
		}
		if !slices.Equal(got, want) || !slices.Equal(data.Targets[0].Values, want) || !slices.Equal(data.Covariates[0].Values, want) {
			r.Fatalf("got %s and %v, want %v", render(t, data), data.Covariates[0].Values, want)
		}
	})
}

func TestFileOfCovariates(t *testing.T) {
	var (
		named = csvOf("id,a,y p,1,7 q,2,8 r,3,9")
		both  = csvOf("id,age,site r,30,u p,10,v q,20,u")
		plink = "FID IID age\nf r 0\nf p 10\nf q -9\n"
	)
	for _, c := range []struct {
		name, file, targets, covariates string
		picked                          []string
		want                            string // the covariates, or part of the error
	}{
		{"all columns", named, "", both, nil, "age[10 20 30] site[v u u]"},
		{"those named", named, "", both, []string{"site"}, "site[v u u]"},
		{"beside one of the data", csvOf("id,a,b,y p,1,4,7 q,2,5,8 r,3,6,9"), "", both, []string{"b"}, "b[4 5 6] age[10 20 30] site[v u u]"},
		{"a pattern that fits features too", named, "", both, []string{"a*"}, "age[10 20 30]"},
		{"no header", named, "", csvOf("r,30,1 p,10,2 q,20,3"), nil, "COVAR1[10 20 30] COVAR2[2 3 1]"},
		{"PLINK's codes", named, "", plink, nil, "age[10 0]"},
		{"a sample without a row", named, "", csvOf("id,age r,30 p,10"), nil, "age[10 30]"},
		{"the target is none", named, "", csvOf("id,age,y r,30,9 p,10,7 q,20,8"), nil, "age[10 20 30]"},
		{"nor can it be named", named, "", csvOf("id,age,y r,30,9 p,10,7 q,20,8"), []string{"y"}, "is a target, and cannot be a covariate"},
		{"a copy in the data", csvOf("id,a,age,y p,1,10.0,7 q,2,20,8 r,3,30,9"), "", both, nil, "age[10 20 30] site[v u u]"},
		{"a copy that differs", csvOf("id,a,age,y p,1,11,7 q,2,20,8 r,3,30,9"), "", both, nil, "rename one of the two columns"},
		{"a gap", named, "", csvOf("id,age r,30 p, q,20"), nil, "every sample needs its covariates"},
		{"only names", named, "", csvOf("id r p q"), nil, "no column for a covariate"},
		{"an unknown name", named, "", both, []string{"sex"}, `c: --covariate "sex" fits no column`},
		{"samples without names", csvOf("a 1 2 3"), csvOf("id,y r,7 p,8 q,9"), both, nil, "age[30 10 20] site[u v u]"},
		{"and two orders", csvOf("a 1 2 3"), csvOf("id,y p,7 q,8 r,9"), both, nil, "name their rows differently"},
		{"several rows in both", csvOf("id,a p,1 q,2 r,3"), csvOf("id,y p,7 p,8 q,9 r,6"), both + "p,11,u\n", nil, "both have several rows for a sample"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			opts := Options{Targets: []string{"y"}, CovariateFile: write(t, "c", c.covariates), Covariates: c.picked}
			if c.targets != "" {
				opts.TargetFile = write(t, "y", c.targets)
			}
			data, err := read(t, write(t, "x", c.file), opts)
			if err != nil {
				if !strings.Contains(inFlags.Of(err), c.want) {
					t.Errorf("got the error %v, want %q", err, c.want)
				}
				return
			}
			var got []string
			for _, covariate := range data.Covariates {
				got = append(got, fmt.Sprint(covariate.Name, covariate.Words))
			}
			if strings.Join(got, " ") != c.want || !slices.Equal(data.Layout.Names, []string{"a"}) {
				t.Errorf("got %v beside the features %v, want %s", got, data.Layout.Names, c.want)
			}
		})
	}
}

func TestALevelIsOneHoweverItsNumberIsSpelled(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "x", csvOf("a,g 1,1 2,1.0 3,2.50 4,2.5 5,90071992547409931 6,90071992547409932"))
	data, err := read(t, "x", Options{Group: "g", Fold: "g", Covariates: []string{"g:levels"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, levels := range [][]string{data.Groups, data.Folds, data.Covariates[0].Words} {
		if levels[0] != levels[1] || levels[2] != levels[3] || levels[1] == levels[2] || levels[4] == levels[5] {
			t.Errorf("got the levels %v", levels)
		}
	}
}

func TestPandasIndexes(t *testing.T) {
	var (
		counted, shuffled = fixture(t, "counted.parquet"), fixture(t, "shuffled.parquet") // a is 1.5, 2.5, 3.5, and y is 7, 8, 9
		levels            = fixture(t, "levels.parquet")
		named             = "a 5_0[1.5] 5_30[2.5] 6_0[3.5]"
	)
	run(t, []example{
		{name: "shuffled targets", file: counted, targets: shuffled, want: "a [1.5] [2.5] [3.5] y=[7 8 9]", notice: "by pandas' index"},
		{name: "shuffled samples", file: shuffled, targets: counted, want: "y 2[9] 0[7] 1[8] a=[3.5 1.5 2.5]", notice: "by pandas' index"},
		{name: "targets in CSV", file: counted, targets: csvOf(",y 2,9 0,7 1,8"), want: "a [1.5] [2.5] [3.5] y=[7 8 9]", notice: "by pandas' index"},
		{name: "R's row numbers", file: counted, targets: csvOf(",y 1,7 2,8 3,9"), want: "a [1.5] [2.5] [3.5] y=[7 8 9]", notice: "taken in order"},
		{name: "a count of another length", file: counted, targets: csvOf(",y 2,9 0,7 1,8 3,6"), fault: "differ in their number of samples"},
		{name: "two levels", file: levels, want: named},
		{name: "a level as the group", file: levels, opts: Options{Group: "animal"}, want: named + " groups=[5 5 6]"},
		{name: "a level as a feature", file: levels, opts: Options{Features: []string{"day", "a"}}, want: "day,a 5_0[0 1.5] 5_30[30 2.5] 6_0[0 3.5]"},
		{name: "joined on both", file: levels, targets: csvOf("day,animal,y 0,6,9 30,5,8 0,5,7"), want: named + " y=[7 8 9]"},
		{name: "joined on one", file: levels, targets: csvOf("animal,y 6,9 5,7"), want: "a 5[1.5] 5[2.5] 6[3.5] y=[7 7 9]", notice: "names"},
		{name: "the targets have the levels", file: csvOf("animal,day,b 6,0,3 5,0,1"), targets: levels, want: "b 6_0[3] 5_0[1] a=[3.5 1.5]", notice: "left out 1 row"},
		{name: "no levels agree", file: levels, targets: csvOf("day,animal,y 1,6,9 31,5,8 1,5,7"), fault: `no row named "5 0"`},
		{name: "transposed", file: levels, opts: Options{Transpose: true}, want: "5,5,6 a[1.5 2.5 3.5]"},
	})
}
