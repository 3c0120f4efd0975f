package roles

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/data/format"
	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/data/parquet"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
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

func TestWorkbooks(t *testing.T) {
	trial := filepath.Join(fixtures, "trial.xlsx")
	for sheet, e := range map[string]example{
		":run 1":  {opts: Options{Targets: []string{"y", "treated"}, Group: "sown"}, notice: "above line 4 as a title", want: "share,mass\n(g) p1[0.12345 1.232] p2[0.5 914]" + ` y=[3 4.5] treated=["TRUE" "FALSE"] groups=[2024-02-29 2024-03-01]`},
		":Run 1":  {opts: Options{Dialect: format.Dialect{Skip: 3}}, notice: "without any number: sown", want: "share,mass\n(g),treated,y p1[0.12345 1.232 1 3] p2[0.5 914 0 4.5]"},
		":Errors": {fault: `line 4, column "b": "#DIV/0!" is not a number`},
		":Commas": {fault: "may be a decimal mark"},
		":commas": {opts: Options{Dialect: format.Dialect{Decimal: ','}}, want: "a,b [1 2] [3 1.234]", notice: "1 empty row"},
		":None":   {fault: "pick one of its sheets"},
		"":        {fault: "(Run 1, Errors, Commas) with FILE.xlsx:SHEET"},
	} {
		t.Run(sheet, func(t *testing.T) { e.check(t, trial+sheet) })
	}
	with := func(change func(string) string) string {
		return rezipped(t, fixture(t, "table.xlsx"), "xl/worksheets/sheet1.xml", change)
	}
	var farCells strings.Builder
	for row := 10; row < 300; row++ {
		fmt.Fprintf(&farCells, `<row r="%d"><c r="XFD%[1]d"><v>1</v></c></row>`, row)
	}
	run(t, []example{
		{name: "a sheet cut short", file: with(func(xml string) string { return xml[:strings.Index(xml, `<row r="5"`)] }), fault: "damaged"},
		{name: "deep", file: with(replacing("<sheetData>", strings.Repeat("<a>", 200))), fault: "nests over 100"},
		{name: "far cells", file: with(replacing("</sheetData>", farCells.String()+"</sheetData>")), opts: Options{Memory: 1 << 23}, fault: "--memory"},
		{name: "claims a terabyte", file: zipOf("xl/workbook.xml", "", 1<<40), fault: "300 times its size"},
		{name: "the old format", file: "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", fault: "save it as .xlsx"},
	})
}

// workbookOf returns one whose parts have unusual names, given the content of its sheet and of its calcPr.
func workbookOf(rows, afterRows, calculation string) string {
	const (
		main    = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
		kinds   = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
		listing = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
	)
	link := func(kind, target string) string {
		return fmt.Sprintf(`<Relationship Id="r%s" Type="%s/%[1]s" Target="%[3]s"/>`, kind, kinds, target)
	}
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"_rels/.rels":            listing + link("officeDocument", "/wb/book.xml") + "</Relationships>",
		"wb/book.xml":            `<workbook` + main + ` xmlns:r="` + kinds + `"><sheets><sheet name="S" sheetId="1" r:id="rworksheet"/></sheets><calcPr ` + calculation + `/></workbook>`,
		"wb/_rels/book.xml.rels": listing + link("worksheet", "one.xml") + link("sharedStrings", "words.xml") + "</Relationships>",
		"wb/words.xml":           `<sst` + main + `><si><t>a</t></si><si><t>b</t></si><si><t>Trial</t></si></sst>`,
		"wb/one.xml":             `<worksheet` + main + `><sheetData>` + rows + `</sheetData>` + afterRows + `</worksheet>`,
	} {
		member, _ := archive.Create(name)
		io.WriteString(member, content)
	}
	archive.Close()
	return file.String()
}

func TestPartsFormulasAndMergedCells(t *testing.T) {
	const header, first = `<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c></row>`, `<row><c><v>1.5</v></c><c><v>2</v></c></row>`
	formula := func(result string) string {
		return header + `<row><c><v>1</v></c><c r="B2"><f>A2-1</f>` + result + `</c></row>`
	}
	merged := func(ranges ...string) string {
		return `<mergeCells><mergeCell ref="` + strings.Join(ranges, `"/><mergeCell ref="`) + `"/></mergeCells>`
	}
	const short, title = `<row><c><v>3</v></c></row>`, `<row><c t="s"><v>2</v></c></row>`
	run(t, []example{
		{name: "other names", file: workbookOf(header+first, "", ""), want: "a,b [1.5 2]"},
		{name: "a document", file: rezipped(t, workbookOf(header, "", ""), "wb/book.xml", func(string) string { return "<document/>" }), fault: "holds no .xlsx workbook"},
		{name: "a computed zero", file: workbookOf(formula("<v>0</v>"), "", ""), want: "a,b [1 0]"},
		{name: "a zero that stands in", file: workbookOf(formula("<v>0</v>"), "", `fullCalcOnLoad="1"`), fault: "the formula in B2 was never computed"},
		{name: "a result that the writer gave", file: workbookOf(formula("<v>7</v>"), "", `fullCalcOnLoad="1"`), want: "a,b [1 7]"},
		{name: "no result", file: workbookOf(formula("<v/>"), "", ""), fault: "the formula in B2 was never computed"},
		{name: "merged down", file: workbookOf(header+first+short, merged("B2:B9"), ""), want: "a,b [1.5 2] [3 2]"},
		{name: "merged across", file: workbookOf(title+header+first+short, merged("A1:B1", "A4:B4"), ""), want: "a,b [1.5 2] [3 3]", notice: "as a title"},
		{name: "merged nowhere", file: workbookOf(header+first, merged("B2:2"), ""), fault: "damaged"},
	})
}

func TestParquetAsJavaAndRWriteIt(t *testing.T) {
	t.Chdir(t.TempDir())
	whole := fixture(t, "prefixed.parquet")
	footer := footerOf(whole)
	withoutValue := strings.Replace(footer, "remark\x18\x06absent", "remark", 1)
	if withoutValue == footer {
		t.Fatal("the file lacks the key")
	}
	file := whole[:len(whole)-8-len(footer)] + withoutValue + string(binary.LittleEndian.AppendUint32(nil, uint32(len(withoutValue)))) + parquet.Magic
	data, err := read(t, write(t, "x", file), Options{Targets: []string{"name"}, Covariates: []string{"batch"}})
	if err != nil {
		t.Fatal(err)
	}
	var want []string
	for i := range 300 {
		if i%7 != 0 {
			want = append(want, fmt.Sprint("plot-", i*i))
		}
	}
	if !slices.Equal(data.Targets[0].Labels, want) || !data.Covariates[0].Levels {
		t.Errorf("got the names %q, and levels: %v", data.Targets[0].Labels, data.Covariates[0].Levels)
	}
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

func TestParquetTypes(t *testing.T) {
	const want = "i8,u32,f16,f32,flag,money 9007199254740993[-1 4e+09 0.5 0.25 1 -1.1] 9007199254740995[2 0 -2 NaN NaN 0.07] 7[NaN 1 3 8 0 300]" +
		` kind=["tumour" "normal" "tumour"] day=["2024-02-29" "2024-02-29" "2024-02-29"] groups=[2024-02-29 12:30:00 2024-02-29 12:30:00 2024-02-29 12:30:00]`
	for _, form := range []string{"none", "snappy", "gzip", "brotli", "zstd", "lz4", "v2"} {
		data, err := Open(t.Context(), filepath.Join(fixtures, "types."+form+".parquet"), Options{Targets: []string{"kind", "day"}, Group: "moment", Ignore: []string{"note"}})
		if err != nil {
			t.Fatal(err)
		}
		defer data.Close()
		if got := render(t, data); got != want || !strings.Contains(fmt.Sprint(data.Notices), "without any number: list, record") {
			t.Errorf("%s: got  %s %q\nwant %s", form, got, data.Notices, want)
		}
	}
}

func TestParquetIndexThatIsARange(t *testing.T) {
	run(t, []example{{name: "joins", file: fixture(t, "range.parquet"), targets: "plot,y\n101,7\n103,8\n105,9\n", want: "a 105[1.5] 103[2] 101[3] y=[9 8 7]", notice: "names"}})
}

func TestParquetOfManyPages(t *testing.T) {
	data, err := Open(t.Context(), filepath.Join(fixtures, "long.parquet"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	x, _ := data.X.Dense()
	for i := range 1000 {
		a, b := x.At(i, 0), x.At(i, 1)
		if math.IsNaN(a) != (i%7 == 0) || i%7 != 0 && a != float64(i%37) || b != float64(i/300) {
			t.Fatalf("row %d is %v, %v", i, a, b)
		}
	}
}

func TestParquetThatClaimsTooMuch(t *testing.T) {
	withFooter := func(footer string) string {
		return parquet.Magic + footer + string(binary.LittleEndian.AppendUint32(nil, uint32(len(footer)))) + parquet.Magic
	}
	const thousand, billion = "\x16\xd0\x0f", "\x16\x80\xa8\xd6\xb9\x07" // as the next field of a record
	long := fixture(t, "long.parquet")
	run(t, []example{
		{name: "a list", file: withFooter("\x15\x02\x19\xfc\xff\xff\xff\xff\x07"), fault: "damaged"},
		{name: "depth", file: withFooter(strings.Repeat("\xfc", 100) + strings.Repeat("\x00", 101)), fault: "its metadata nests"},
		{name: "a footer", file: parquet.Magic + "\xff\xff\xff\xff" + parquet.Magic, fault: "damaged"},
		{name: "rows", file: withFooter(strings.Replace(footerOf(long), thousand, billion, 1)), fault: "counts of rows disagree"},
		{name: "past the memory", file: long, opts: Options{Memory: 1 << 16}, fault: "--memory"},
	})
}

func footerOf(file string) string {
	end := len(file) - 8
	return file[end-int(binary.LittleEndian.Uint32([]byte(file[end:]))) : end]
}

// writePLINK writes a set of files in the present folder.
func writePLINK(t testing.TB, bed, bim, fam string) string {
	write(t, "x.bim", bim)
	write(t, "x.fam", fam)
	return write(t, "x.bed", bed)
}

func TestPLINKCountsAsPlinkDoes(t *testing.T) {
	got, err := read(t, filepath.Join(fixtures, "genotypes.bed"), Options{})
	if err != nil {
		t.Fatal(err)
	}
	want, err := read(t, filepath.Join(fixtures, "genotypes.raw"), Options{Features: []string{"rs*"}, ID: "IID"})
	if err != nil {
		t.Fatal(err)
	}
	if !mat.Equal(got.X, want.X) || !slices.Equal(got.RowNames, want.RowNames) || fmt.Sprint(got.Targets[0].Labels[:2]) != "[control case]" {
		t.Errorf("got  %s\nwant %s", render(t, got), render(t, want))
	}
	for j, name := range want.Layout.Names {
		if counted := got.Layout.Names[j] + "_" + got.Layout.Alleles[j][0]; counted != name {
			t.Errorf("counted %s, want %s", counted, name)
		}
	}
}

func TestPLINKSets(t *testing.T) {
	const (
		bed = bedHeader + "\x38\x0f" // 2 1 0, and 0 0 2
		bim = "1 v 0 5 A G\n1 . 0 6 0 T\n"
		fam = "f p 0 0 1 1.5\nf q 0 0 1 0\ng r 0 0 2 2\n"
	)
	model := func(alleles ...table.Alleles) Options {
		return Options{Layout: &table.Layout{Count: 2, Width: 2, Names: []string{"v", "v"}[:len(alleles)], Alleles: alleles}}
	}
	named := func(first, second table.Alleles) Options {
		opts := model(first, second)
		opts.Layout.Names[0] = "1:6"
		return opts
	}
	for name, c := range map[string]struct {
		bed, bim, fam string
		example
	}{
		"plain":              {bed, bim, fam, example{want: "v,1:6 p[2 0] q[1 0] r[0 2] phenotype=[1.5 0 2]"}},
		"gzipped":            {gzipped(bed), bim, fam, example{want: "v,1:6 p[2 0] q[1 0] r[0 2] phenotype=[1.5 0 2]"}},
		"IDs that repeat":    {bed, bim, "f p 0 0 1 -9\nf q 0 0 1 -9\ng p 0 0 2 0\n", example{want: "v,1:6 f_p[2 0] f_q[1 0] g_p[0 2]", notice: "FID_IID"}},
		"swapped and unseen": {bed, bim, fam, example{opts: named(table.Alleles{"T", "C"}, table.Alleles{"A", "G"}), want: "1:6,v p[2 2] q[2 1] r[0 0]", notice: "second allele of 1 variant"}},
		"a name twice":       {bed, "1 v 0 5 A G\n1 v 0 5 T G\n", fam, example{opts: model(table.Alleles{"T", "G"}, table.Alleles{"A", "G"}), want: "v,v p[0 2] q[0 1] r[2 0]"}},
		"the other strand":   {bed, bim, fam, example{opts: named(table.Alleles{"C", "T"}, table.Alleles{"T", "C"}), fault: "v is A/G, and T/C in the model"}},
		"a variant absent":   {bed, bim, fam, example{opts: model(table.Alleles{"A", "G"}, table.Alleles{"A", "T"}), fault: "lacks 1 of the model's 2 variants"}},
		"missing":            {bedHeader + "\x38\x07", bim, fam, example{fault: `row 2, column "1:6": the value is missing`}},
		"cut short":          {bed[:4], bim, fam, example{fault: "call for 5"}},
		"a sample too few":   {bed, bim, fam[:strings.Index(fam, "g r")], example{fault: "more samples than the 2"}},
		"a short line":       {bed, bim[:len(bim)-3], fam, example{fault: "x.bim: line 2 has 5 fields"}},
		"by samples":         {bedHeader[:2] + "\x00\x00\x00\x00", bim, fam, example{fault: "--make-bed"}},
		"past the memory":    {bed, strings.Repeat(bim, 1000), fam, example{opts: Options{Memory: 1 << 16}, fault: "--memory"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			c.check(t, writePLINK(t, c.bed, c.bim, c.fam))
		})
	}
	run(t, []example{{name: "alone", file: bed, fault: "x.fam: there is no such file"}})
}

// A file that states its own size is refused wherever it is cut. Any may be damaged without a crash, or much memory.
func TestCutAndDamagedFiles(t *testing.T) {
	const tries, mostBytes = 40, 64 << 20
	t.Chdir(t.TempDir())
	writePLINK(t, "", fixture(t, "genotypes.bim"), fixture(t, "genotypes.fam"))
	random := rand.New(rand.NewPCG(1, 2))
	try := func(content string) error {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := read(t, write(t, "x.bed", content), Options{Memory: 1 << 24})
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; taken > mostBytes || err != nil && !errors.Is(err, badinput.Err) {
			t.Fatalf("%d bytes taken, and the error %v, for %q", taken, err, content)
		}
		return err
	}
	for _, name := range []string{"table.xlsx", "table.parquet", "long.parquet", "prefixed.parquet", "types.lz4.parquet", "types.v2.parquet", "table.csr.npz", "table.mtx", "genotypes.bed", "genes.gct", "genes.series.txt"} {
		whole := fixture(t, name)
		first, last := 3, len(whole)-1
		if !slices.Contains([]string{".xlsx", ".parquet", ".npz", ".bed"}, filepath.Ext(name)) {
			first, last = 60, strings.LastIndexAny(whole, " \t") // a text does not show that its last number is cut
		}
		for range tries {
			if cut := whole[:first+random.IntN(last-first)]; try(cut) == nil {
				t.Errorf("%s is read with only %d bytes", name, len(cut))
			}
			damaged := []byte(whole)
			damaged[random.IntN(len(damaged))] ^= byte(1 + random.IntN(255))
			try(string(damaged))
		}
	}
}

func fuzzFixtures(f *testing.F, patterns ...string) {
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(fixtures, pattern))
		for k, path := range paths {
			f.Add(fixture(f, filepath.Base(path)), "", uint8(k&1))
		}
	}
	f.Fuzz(mustReadOrRefuse)
}

func FuzzMatrixMarket(f *testing.F) { fuzzFixtures(f, "*.mtx") }
func FuzzSciPy(f *testing.F)        { fuzzFixtures(f, "*.npz") }
func FuzzARFF(f *testing.F) {
	f.Add("@relation r\n@attribute a {u,'v w'}\n@attribute b string\n@attribute y real\n@data\n{0 u,2 1}\n'v w',q,?\n", "", uint8(8))
	fuzzFixtures(f, "*.arff")
}
func FuzzGeneTables(f *testing.F) { fuzzFixtures(f, "*.gct", "*.series.txt") }
func FuzzParquet(f *testing.F)    { fuzzFixtures(f, "*.parquet") }

// FuzzWorkbook changes a sheet, since a change of the archive gets no further than its checksum.
func FuzzWorkbook(f *testing.F) {
	book := fixture(f, "table.xlsx")
	f.Add(`<worksheet><sheetData><row r="2"><c r="B2" t="b"><v>1</v></c><c s="1"><v>2.5</v></c></row><row><c t="s"><v>0</v></c><c t="inlineStr"><is><t>a</t></is></c></row></sheetData></worksheet>`, uint8(0))
	f.Fuzz(func(t *testing.T, sheet string, flags uint8) {
		mustReadOrRefuse(t, rezipped(t, book, "xl/worksheets/sheet1.xml", func(string) string { return sheet }), "", flags)
	})
}

func FuzzPLINK(f *testing.F) {
	f.Add(fixture(f, "genotypes.bed"), fixture(f, "genotypes.bim"), fixture(f, "genotypes.fam"))
	f.Fuzz(func(t *testing.T, bed, bim, fam string) {
		t.Chdir(t.TempDir())
		if _, err := read(t, writePLINK(t, bed, bim, fam), Options{Memory: 1 << 24}); err != nil && !errors.Is(err, badinput.Err) {
			t.Fatal(err)
		}
	})
}
