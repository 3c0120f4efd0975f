package roles

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/data/table"
)

func missing(target string, codes ...string) Options {
	opts := Options{Missing: codes}
	if target != "" {
		opts.Targets = []string{target}
	}
	return opts
}

func TestCodesForMissingValues(t *testing.T) {
	run(t, []example{
		{name: "a number", file: csvOf("a 1.5 -1.0"), opts: missing("", "-1"), fault: `line 3, column "a": the value is missing (-1.0)`},
		{name: "a word", file: csvOf("a,b 1,2 3,n.d."), opts: missing("", "n.d."), fault: "the value is missing (n.d.)"},
		{name: "in an array", file: npyOf([]float64{1, 2, -1, 4}, npy.Fortran, 2, 2), opts: missing("", "-1"), fault: "row 1, column 2: the value is missing"},
		{name: "in LIBSVM", file: "1 1:2 2:-1\n", opts: missing("", "-1"), fault: "column 2: the value is missing"},
		{name: "in a target", file: csvOf("y,a,g 1,1,u -1,2,v 3,3,w"), opts: Options{Targets: []string{"y"}, Missing: []string{"-1"}, Group: "g"}, want: "a [1] [3] y=[1 3] groups=[u w]", notice: "left out 1 sample whose target"},
		{name: "in a file of targets", file: csvOf("id,a p,1 q,2 r,3"), targets: csvOf("id,y r,3 p,NA q,2"), opts: missing("", "NA"), want: "a q[2] r[3] y=[2 3]", notice: "left out 1 sample"},
		{name: "in every target", file: csvOf("y,a 0,1"), opts: missing("y", "0"), fault: "every sample lacks a target"},
		{name: "lines keep their numbers", file: csvOf("y,a 0,1 1,2 1,oops"), opts: missing("y", "0"), fault: "line 4"},
	})
}

func TestNumbersThatLookLikeCodes(t *testing.T) {
	const advice = "; if it is one, give --missing -9, and if it is a number, give --missing ''"
	genotypes := csvOf("a 0 1 2 -9 1")
	run(t, []example{
		{name: "in a feature", file: genotypes, fault: `line 5, column "a": -9 looks like a code for a missing value, since it lies far from the rest of the column` + advice},
		{name: "declared a number", file: genotypes, opts: missing("", ""), want: "a [0] [1] [2] [-9] [1]"},
		{name: "declared missing", file: genotypes, opts: missing("", "-9"), fault: "the value is missing (-9)"},
		{name: "beside a declared one", file: csvOf("a 1 2 -9 999 3"), opts: missing("", "-9"), fault: "999 looks like a code"},
		{name: "in an array", file: npyOf([]float64{5, 6, 9999, 4, 5}, npy.C, 5), fault: "row 3, column 1: 9999 looks like"},
		{name: "in single precision", file: npyOf([]float64{5, 6, float64(float32(-999.9)), 4, 5}, npy.C, 5), fault: "--missing -999.9000244140625"},
		{name: "in LIBSVM", file: "1 1:2 90:1\n1 2:1\n1 2:-999\n1 3:1\n1 4:1\n", fault: "line 3, column 2: -999 looks like"},
		{name: "in a target", file: csvOf("y,a 7,1 -999,2 9,3 8,4 12,5"), opts: target("y"), fault: `line 3, column "y": -999 looks like`},
		{name: "in a covariate", file: csvOf("c,a 7,1 99,2 9,3 8,4 12,5"), opts: Options{Covariates: []string{"c"}}, fault: `line 3, column "c": 99 looks like`},
		{name: "a level is none", file: csvOf("c,a 7,1 99,2 9,3 8,4 12,5"), opts: Options{Covariates: []string{"c:levels"}}, want: "a [1] [2] [3] [4] [5]"},
		{name: "in an ignored column", file: csvOf("c,a 7,1 99,2 9,3 8,4 12,5"), opts: Options{Ignore: []string{"c"}}, want: "a [1] [2] [3] [4] [5]"},
		{name: "the only negative value", file: csvOf("a 20 80 -9 45 60"), fault: "-9 looks like"},
		{name: "usual in another column", file: csvOf("a,b 0,-8 1,3 2,5 -9,-2 1,0"), fault: "-9 looks like"},
		{name: "among its like", file: csvOf("a,b -4,90 3,120 -9,99 -8,7 0,300"), want: "a,b [-4 90] [3 120] [-9 99] [-8 7] [0 300]"},

		{name: "9 among genotypes", file: csvOf("a 0 1 2 9 1"), fault: "9 looks like a code for a missing value, since it stands among 0, 1 and 2"},
		{name: "-1 among those of inbred lines", file: csvOf("a,age 0,30 2,41 2,52 -1,33 0,64"), fault: "-1 looks like"},
		{name: "-1, 0 and 1", file: csvOf("a,b 0,2 1,2 -1,3 1,4 0,5"), want: "a,b [0 2] [1 2] [-1 3] [1 4] [0 5]"},
		{name: "9 among counts", file: csvOf("a,b 0,4 1,9 2,7 9,5 1,0"), want: "a,b [0 4] [1 9] [2 7] [9 5] [1 0]"},
		{name: "black and white", file: csvOf("a 0 255 255 0 255"), want: "a [0] [255] [255] [0] [255]"},
	})
}

// countsWith returns a wide table of counts, among which the codes occur by chance, with a code in some cells of a column of small ones.
func countsWith(code float64, cells int) (n, d int, values []float64) {
	n, d = 40, 600
	random := rand.New(rand.NewPCG(3, 4))
	values = make([]float64, n*d)
	for at := range values {
		values[at] = math.Floor(math.Exp(float64(at%d%8) + random.NormFloat64()))
	}
	for i := range cells {
		values[(i+1)*d-8] = code
	}
	return n, d, values
}

func TestChanceIsNoCode(t *testing.T) {
	t.Chdir(t.TempDir())
	for cells, isRefused := range []bool{false, false, false, true} {
		n, d, values := countsWith(999, cells)
		_, err := read(t, write(t, "x", npyOf(values, npy.C, n, d)), Options{})
		if (err != nil) != isRefused || isRefused && !strings.Contains(err.Error(), "row 1, column 593: 999 looks like") {
			t.Errorf("999 in %d cells: %v", cells, err)
		}
	}
}

func TestNewSamplesAreJudgedByTheModelAlone(t *testing.T) {
	fitted := func(r table.Range, codes ...string) Options {
		return Options{Layout: &table.Layout{Count: 1, Width: 1, Names: []string{"a"}, Range: r, Missing: codes}}
	}
	withAge := fitted(table.Range{0, 30})
	withAge.Covariates = []string{"age"}
	run(t, []example{
		{name: "one row", file: csvOf("a -999"), opts: fitted(table.Range{0, 30}), fault: "lies far from every value that the model was fitted to"},
		{name: "within its range", file: csvOf("a 1 2 999 3 4"), opts: fitted(table.Range{0, 800}), want: "a [1] [2] [999] [3] [4]"},
		{name: "declared a number", file: csvOf("a -999"), opts: fitted(table.Range{0, 30}, ""), want: "a [-999]"},
		{name: "a model without a range", file: csvOf("a 1 2 -999 3 4"), opts: fitted(table.Range{}), want: "a [1] [2] [-999] [3] [4]"},
		{name: "a covariate", file: csvOf("a,age 1,50 2,-999 3,61 4,47 5,55"), opts: withAge, fault: `column "age": -999 looks like`},
		{name: "genotypes", file: csvOf("a -3 -1"), opts: fitted(table.Range{0, 2}), fault: "-1 looks like"},
		{name: "no genotypes", file: csvOf("a 9 -1"), opts: fitted(table.Range{0, 5}), want: "a [9] [-1]"},
	})
}

func TestNAAsAClass(t *testing.T) {
	three := csvOf("y,a EU,1 NA,2 AS,3 NA,4")
	const want = `a [1] [2] [3] [4] y=["EU" "NA" "AS" "NA"]`
	run(t, []example{
		{name: "the positive one", file: three, opts: Options{Targets: []string{"y"}, Positive: "NA"}, want: want, notice: "for a class"},
		{name: "on request", file: three, opts: missing("y", ""), want: want, notice: "for a class"},
		{name: "the second of two", file: csvOf("y,a EU,1 NA,2 NA,3"), opts: target("y"), want: `a [1] [2] [3] y=["EU" "NA" "NA"]`, notice: "for a class"},
		{name: "in doubt", file: three, opts: target("y"), want: `a [1] [3] y=["EU" "AS"]`, notice: "for a missing value (--missing '' makes it a class)"},
		{name: "declared missing", file: three, opts: missing("y", "NA"), want: `a [1] [3] y=["EU" "AS"]`, notice: "left out 2 samples"},
		{name: "groups in two cases", file: csvOf("g,a P1,1 p1,2 p2,3"), opts: Options{Group: "g"}, want: "a [1] [2] [3] groups=[P1 P1 p2]", notice: "letter case"},
	})
}

func TestCodesGoWithTheLayout(t *testing.T) {
	t.Chdir(t.TempDir())
	data, err := Open(t.Context(), write(t, "x", csvOf("a 0 1 2 -9 1")), missing("", "NA", "none", "-9"))
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	if !slices.Equal(data.Layout.Missing, []string{"none", "-9"}) {
		t.Errorf("the layout has the codes %q", data.Layout.Missing)
	}
	example{opts: Options{Layout: &data.Layout}, fault: "the value is missing (-9)"}.check(t, write(t, "new", "a\n-9\n"))
}
