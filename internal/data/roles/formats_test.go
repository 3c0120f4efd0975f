package roles

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/data/format"
	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/data/table"
)

const (
	beginMark, endMark = "!series_matrix_table_begin", "!series_matrix_table_end"
	bedHeader          = "\x6c\x1b\x01"
)

// fixtures is absolute, since tests change the folder.
var fixtures, _ = filepath.Abs("testdata/formats")

func fixture(t testing.TB, name string) string {
	content, err := os.ReadFile(filepath.Join(fixtures, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// rezipped returns an archive in which a function has changed one member.
func rezipped(t testing.TB, content, name string, change func(string) string) string {
	old, err := zip.NewReader(strings.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, member := range old.File {
		if member.Name != name {
			archive.Copy(member)
			continue
		}
		r, _ := member.Open()
		text, _ := io.ReadAll(r)
		w, _ := archive.Create(name)
		io.WriteString(w, change(string(text)))
	}
	archive.Close()
	return file.String()
}

func replacing(old, new string) func(string) string {
	return func(text string) string { return strings.Replace(text, old, new, 1) }
}

func TestGeneTables(t *testing.T) {
	const (
		series    = "!Series_title\t\"a 5\" dish\n\n" + beginMark + "\n\"ID_REF\"\t\"GSM1\"\t\"GSM2\"\n7892\t1.232\t2\n7893\t914\t4\n"
		gct       = "#1.2\n2\t2\nName\tDescription\t101\t102\ng1\tthe \"first\t1\t2\ng2\t17\t3\t4\n"
		annotated = "#1.3\n1\t3\t1\t2\nid\tsymbol\ta\tb\tc\ndose\tna\t5\t-666\t6\nsite\tna\t5\"dish\tu\tu\ng1\tA\t1\t2\t3\n"
	)
	turned := Options{Transpose: true}
	run(t, []example{
		{name: "a series of numbered probes", file: series + endMark + "\n", opts: turned, want: "7892,7893 GSM1[1.232 914] GSM2[2 4]"},
		{name: "gzipped, with CRLF", file: gzipped(strings.ReplaceAll(series+endMark, "\n", "\r\n")), opts: turned, want: "7892,7893 GSM1[1.232 914] GSM2[2 4]"},
		{name: "not transposed", file: series + endMark, want: "GSM1,GSM2 7892[1.232 2] 7893[914 4]", notice: "use --transpose"},
		{name: "null", file: series + "7894\tnull\t1\n" + endMark, opts: turned, fault: `line 7, column "GSM1": the value is missing`},
		{name: "a series cut short", file: series, opts: turned, fault: "cut short"},
		{name: "a series without values", file: beginMark + "\nID_REF\tGSM1\n" + endMark, fault: "supplementary"},
		{name: "GCT 1.2", file: gct, opts: turned, want: "g1,g2 101[1 3] 102[2 4]"},
		{name: "GCT joined", file: gct, targets: "id,y\n102,8\n101,7\n", opts: turned, want: "g1,g2 101[1 3] 102[2 4] y=[7 8]", notice: "names"},
		{name: "GCT 1.3", file: "#1.3\n2\t2\t2\t1\nid\tsymbol\tmass\ta\tb\ndose\tna\tna\t5\t6\ng1\tA\t9\t1\t2\ng2\tB\t8\t3\t4\n", opts: turned,
			want: "g1,g2 a[1 3] b[2 4]", notice: "left out 1 row about the samples"},
		{name: "an annotation as the target", file: annotated, opts: Options{Transpose: true, Targets: []string{"Dose"}}, want: "g1 a[1] c[3] dose=[5 6]", notice: "about the samples: site"},
		{name: "annotations by a pattern and as groups", file: annotated, opts: Options{Transpose: true, Targets: []string{"d*"}, Group: "site"}, want: `g1 a[1] c[3] dose=[5 6] groups=[5"dish u]`, notice: "1 sample whose"},
		{name: "an annotation misspelt", file: annotated, opts: Options{Transpose: true, Targets: []string{"dosis"}}, fault: "there are g1, and the annotations dose, site"},
		{name: "an annotation without --transpose", file: annotated, opts: target("dose"), fault: "try --transpose"},
		{name: "GCT cut short", file: gct[:strings.Index(gct, "g2")], fault: "calls for 2 rows, and there are 1"},
		{name: "GCT with another width", file: strings.Replace(gct, "2\t2", "2\t3", 1), fault: "calls for 3 samples"},
		{name: "GCT that claims too much", file: "#1.2\n99999999999999999999\t2\n", fault: "cut short or damaged"},
	})
}

func TestMatrixMarket(t *testing.T) {
	const coordinate, array = "%%MatrixMarket matrix coordinate ", "%%MatrixMarket matrix array "
	const general = coordinate + "real general\n% a comment\n"
	run(t, []example{
		{name: "repeats add up, and an empty column stays", file: general + "2 3 3\n2 1 1.5\n1 2 -2\n2 1 1\n", want: "[0 -2 0] [2.5 0 0]"},
		{name: "pattern", file: coordinate + "pattern symmetric\n2 2 2\n2 1\n2 2\n", want: "[0 1] [1 1]"},
		{name: "skew", file: coordinate + "integer skew-symmetric\n2 2 1\n2 1 3\n", want: "[0 -3] [3 0]"},
		{name: "a symmetric array", file: array + "real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", want: "[1 2 3] [2 4 5] [3 5 6]"},
		{name: "a skew array", file: array + "real skew-symmetric\n3 3\n1\n2\n3\n", want: "[0 -1 -2] [1 0 -3] [2 3 0]"},
		{name: "targets", file: "a,b\n1,2\n3,4\n", targets: general + "1 2 1\n1 2 5\n", want: "a,b [1 2] [3 4] y=[0 5]"},
		{name: "wide", file: general + "2 90000000 2\n1 5 1\n2 80000000 2\n", opts: Options{Memory: 1 << 20}, want: "[1 0] [0 2]", notice: "only 2 of its 90000000 columns"},
		{name: "new samples of a wide model", file: general + "1 90000 2\n1 5 1\n1 6 2\n", opts: Options{Layout: &table.Layout{Count: 2, Width: 90000, Columns: []int{4, 9}, FirstNumber: 1, Sparse: true}},
			want: "[1 0]", notice: "get no weight: 6"},
		{name: "another width than the model's", file: general + "1 4 1\n1 1 1\n", opts: Options{Layout: &table.Layout{Count: 3, Width: 3, FirstNumber: 1, Sparse: true}}, fault: "fitted to 3"},
		{name: "missing", file: general + "1 2 1\n1 2 NaN\n", fault: "row 1, column 2: the value is missing"},
		{name: "cut short", file: general + "2 2 2\n1 1 1\n", fault: "1 of its 2 entries"},
		{name: "too many", file: general + "2 2 1\n1 1 1\n2 2 1\n", fault: "line 5: there are more entries"},
		{name: "outside", file: general + "2 2 1\n0 1 1\n", fault: "a row from 1 to 2"},
		{name: "complex", file: coordinate + "complex general\n", fault: "complex numbers"},
		{name: "claims entries", file: general + "2 2 99999999999\n", fault: "too small for"},
		{name: "claims an array", file: array + "real general\n1000000 100000000\n", fault: "too small for"},
		{name: "claims rows", file: general + "90000000 2 1\n1 1 1\n", opts: Options{Memory: 1 << 30}, fault: "--memory"},
		{name: "claims columns", file: general + "2 9000000000 1\n1 1 1\n", fault: "the limit"},
	})
}

func TestSciPyArchives(t *testing.T) {
	with := func(name string, values ...float64) string {
		return rezipped(t, fixture(t, "table.csr.npz"), name+".npy", func(string) string { return npyOf(values, npy.C, len(values)) })
	}
	run(t, []example{
		{name: "diagonals", file: fixture(t, "diagonal.npz"), fault: "tocsr()"},
		{name: "an index outside", file: with("shape", 7, 3), fault: "damaged"},
		{name: "rows out of order", file: with("indptr", 0, 5, 4, 6, 7, 8, 9, 10), fault: "damaged"},
		{name: "too few values", file: with("data", 1, 2), fault: "damaged"},
		{name: "claims a shape", file: with("shape", 7, 1e12), fault: "the limit"},
		{name: "one dimension", file: with("shape", 7), fault: "1 dimension"},
	})
}

func TestARFF(t *testing.T) {
	const header = "% made up\n@RELATION 'a b'\n\n@attribute 'leaf size' REAL % cm\n@ATTRIBUTE\tb {1,0}\n@attribute y{no,'it\\'s, so'}\n@DATA\n"
	const want = `leaf size,b [1.5 0] [0 1] y=["it's, so" "no"]`
	run(t, []example{
		{name: "dense", file: header + "1.5, 0, 'it\\'s, so'\n% between\n0\t1\tno % after\n", opts: target("y"), want: want},
		{name: "sparse leaves out the first label", file: header + "{0 1.5, 1 0, 2 \"it's, so\"}\n{}\n", opts: target("y"), want: want},
		{name: "both", file: header + "1.5,0,\"it's, so\"\n{}\n", opts: target("y"), want: want},
		{name: "names join", file: "@relation r\n@attribute s string\n@attribute a numeric\n@data\np,1\nq,2\n", targets: "s,y\nq,8\np,7\n", want: "a p[1] q[2] y=[7 8]", notice: "row names"},
		{name: "sparse names join", file: "@relation r\n@attribute s string\n@attribute a numeric\n@data\n{0 p}\n{0 q,1 2}\n", targets: "s,y\nq,8\np,7\n", want: "a p[0] q[2] y=[7 8]", notice: "joins"},
		{name: "a sparse row of targets", file: "a,b\n1,2\n3,4\n", targets: "@relation r\n@attribute p real\n@attribute q real\n@data\n{1 5}\n", want: "a,b [1 2] [3 4] y=[0 5]", notice: "in order"},
		{name: "--skip reads a plain table", file: "@relation r\n@attribute a real\n@attribute b real\n@data\n1.5,2\n3,4\n", opts: Options{Dialect: format.Dialect{Skip: 4}}, want: "[1.5 2] [3 4]", notice: "no header"},
		{name: "missing", file: header + "1,0,no\n?,1,no\n", opts: target("y"), fault: `line 9, column "leaf size": the value is missing (?)`},
		{name: "cut in a label", file: header + "1,0,n", fault: `"n" is none of the labels`},
		{name: "cut in a row", file: header + "1,0", fault: "line 8: it has 2 values"},
		{name: "cut in a sparse row", file: header + "{0 1, 1 0", fault: "cut short"},
		{name: "cut in the header", file: header[:len(header)-6], fault: "cut short"},
		{name: "an index twice", file: header + "{0 1, 0 2}", fault: "twice"},
		{name: "an index outside", file: header + "{3 1}", fault: "no index from 0 to 2"},
		{name: "a weight", file: header + "1,0,no,{5}", fault: "weight"},
		{name: "relational", file: "@relation r\n@attribute bag relational\n", fault: `the type of "bag"`},
		{name: "past the memory", file: "@relation r\n" + strings.Repeat("@attribute a {u,v}\n", 1000) + "@data\n" + strings.Repeat("{}\n", 1000), opts: Options{Memory: 1 << 22}, fault: "--memory"},
	})
}

func TestDeclaredCategories(t *testing.T) {
	const declarations = "@relation r\n@attribute site {1,2,99}\n@attribute flag {0,1}\n"
	const file = declarations + "@data\n1,0\n2,1\n99,1\n1,0\n2,0\n"
	run(t, []example{
		{name: "a target", file: file, opts: target("site"), want: `flag [0] [1] [1] [0] [0] site=["1" "2" "99" "1" "2"]`},
		{name: "a feature", file: file, want: "flag [0] [1] [1] [0] [0]", notice: "left out 1 column of categories"},
		{name: "asked for", file: file, opts: Options{Features: []string{"site"}, Missing: []string{""}}, want: "site [1] [2] [99] [1] [2]"},
		{name: "nothing else", file: file, opts: target("flag"), fault: "--features by its numbers"},
		{name: "after the rows' names", file: "@relation r\n@attribute s string\n@attribute y {1,2}\n@attribute a real\n@data\np,1,5\nq,2,6\n", opts: target("y"), want: `a p[5] q[6] y=["1" "2"]`, notice: "row names"},
	})
}
