package roles

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ridgeless/ridgeless/internal/data/format"
)

func gzipped(content string) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	w.Write([]byte(content))
	w.Close()
	return packed.String()
}

func utf16(content string, order unicode.Endianness) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(content)
	return encoded
}

// savedForms are one table as programs and people save it, each with the notice that it earns.
var savedForms = map[string][2]string{
	"clean":               {"a,b,y\n1.5,-2,3\n4,0.25,6\n"},
	"no last line feed":   {"a,b,y\n1.5,-2,3\n4,0.25,6"},
	"CRLF":                {"a,b,y\r\n1.5,-2,3\r\n4,0.25,6\r\n"},
	"CR":                  {"a,b,y\r1.5,-2,3\r4,0.25,6\r"},
	"BOM":                 {"\ufeffa,b,y\n1.5,-2,3\n4,0.25,6\n"},
	"UTF-16LE":            {utf16("a\tb\ty\r\n1.5\t-2\t3\r\n4\t0.25\t6\r\n", unicode.LittleEndian)},
	"UTF-16BE":            {utf16("a,b,y\n1.5,-2,3\n4,0.25,6\n", unicode.BigEndian)},
	"gzip":                {gzipped("a,b,y\n1.5,-2,3\n4,0.25,6\n")},
	"gzip in two parts":   {gzipped("a,b,y\n1.5,-2,3\n") + gzipped("4,0.25,6\n")},
	"tabs":                {"a\tb\ty\n1.5\t-2\t3\n4\t0.25\t6\n"},
	"bars":                {"a|b|y\n1.5|-2|3\n4|0.25|6\n"},
	"aligned":             {"   a     b  y\n 1.5    -2  3\n   4  0.25  6\n"},
	"NumPy's savetxt":     {"# a b y\n1.5e+00 -2.0e+00 3.0e+00\n4.0e+00 2.5e-01 6.0e+00\n"},
	"padded":              {"a , b , y\n1.5 , -2 , 3\n4 , .25 , +6.\n"},
	"quoted":              {`"a","b","y"` + "\n" + `"1.5","-2","3"` + "\n" + `"4","0.25","6"` + "\n"},
	"stray delimiters":    {"a,b,y,\n1.5,-2,3,\n4,0.25,6,\n,,,\n"},
	"typographic minus":   {"a,b,y\n1.5,−2,3\n4,0.25,6\n"},
	"Fortran's exponents": {"a b y\n1.5D+00 -2D+00 0.3d1\n4.0D0 2.5D-01 6.\n"},
	"Excel's sep=":        {"sep=;\na;b;y\n1.5;-2;3\n4;0.25;6\n"},
	"decimal commas":      {"a;b;y\n1,5;-2;3\n4;0,25;6\n", "commas as decimal marks"},
	"quoted commas":       {"a,b,y\n\"1,5\",-2,3\n4,\"0,25\",6\n", "commas as decimal marks"},
	"empty rows":          {"\na,b,y\n1.5,-2,3\n,,\n\n4,0.25,6\n\n", "skipped 2 empty rows"},
	"title":               {"Run 7\n\na,b,y\n1.5,-2,3\n4,0.25,6\n", `skipped 1 line above line 3 as a title ("Run 7")`},
	"padded title":        {"Run 7,,\nDate,today,\na,b,y\n1.5,-2,3\n4,0.25,6\n", "skipped 2 lines"},
	"comments":            {"# one, two, three\n# four\na,b,y\n1.5,-2,3\n4,0.25,6\n", "skipped 2 lines"},
}

func TestSavedFormsReadAlike(t *testing.T) {
	var examples []example
	for name, form := range savedForms {
		examples = append(examples, example{name: name, file: form[0], opts: target("y"), want: "a,b [1.5 -2] [4 0.25] y=[3 6]", notice: form[1]})
	}
	run(t, examples)
}

func TestSeparatorsOfThousands(t *testing.T) {
	const want = "a,b [1234.5 -2] [-1.23456725e+06 0.5]"
	run(t, []example{
		{name: "commas", file: "a,b\n\"1,234.500\",-2\n\"-1,234,567.25\",0.5\n", want: want},
		{name: "points", file: "a;b\n1.234,500;-2\n-1.234.567,25;0,5\n", want: want, notice: "decimal marks"},
		{name: "spaces", file: "a;b\n1\u00a0234,5;-2\n-1 234 567,25;0,5\n", want: want, notice: "decimal marks"},
		{name: "apostrophes", file: "a;b\n1'234.5;-2\n-1’234’567.25;0.5\n", want: want},
		{name: "the other mark", file: "a;b\n1.234,5;2.5\n3.5;0.5\n", fault: `"1.234,5" is not a number`},
		{name: "no fraction", file: "a,b\n\"1,234\",2.5\n3.5,0.5\n", want: "a,b [1234 2.5] [3.5 0.5]"},
		{name: "points beside decimal commas", file: "a;b\n1.232;8,3\n914;7,3\n", want: "a,b [1232 8.3] [914 7.3]", notice: "decimal marks"},
		{name: "millions settle it", file: "a;b\n1.232;2.000.000\n914;7\n", want: "a,b [1232 2e+06] [914 7]", notice: "decimal marks"},
		{name: "points beside whole numbers", file: "a,b\n1.232,83\n914,73\n", fault: `line 2: the point in "1.232" may be a decimal mark or separate thousands; --decimal . reads it as 1.232, and --decimal , as 1232`},
		{name: "the same, settled one way", file: "a;b\n1.232;83\n914;73\n", opts: Options{Dialect: format.Dialect{Decimal: ','}}, want: "a,b [1232 83] [914 73]", notice: "decimal marks"},
		{name: "and the other", file: "a;b\n1.232;83\n914;73\n", opts: Options{Dialect: format.Dialect{Decimal: '.'}}, want: "a,b [1.232 83] [914 73]"},
		{name: "commas beside whole numbers", file: "a;b\n1,232;83\n914;73\n", fault: `the comma in "1,232" may be`},
		{name: "a column of thousands after semicolons", file: "a;b\n12.500;83\n31.000;73\n", fault: `the point in "12.500" may be`},
		{name: "the first point far down", file: "a,b\n" + strings.Repeat("914,7\n", 300) + "1.232,7\n", fault: "line 302: the point"},
		{name: "three decimals throughout", file: "a,b\n1.232,83\n4.500,73\n", want: "a,b [1.232 83] [4.5 73]"},
		{name: "three decimals under wavelengths", file: "y;900;902;904\n1.500;1.232;2.250;3.125\n", opts: target("y"), want: "900,902,904 [1.232 2.25 3.125] y=[1.5]"},
		{name: "one slip makes no thousands", file: "a;b\n1.232;2.250\n4.500;7,3\n", fault: `the point in "1.232" may be`},
	})
}

func TestRowNames(t *testing.T) {
	const want, notice = "a,b 1[1 2] 2[4 5] y=[3 6]", "the first column holds row names"
	run(t, []example{
		{name: "pandas", file: ",a,b,y\n1,1,2,3\n2,4,5,6\n", opts: target("y"), want: want, notice: notice},
		{name: "pandas, read and saved again", file: "Unnamed: 0,a,b,y\n1,1,2,3\n2,4,5,6\n", opts: target("y"), want: want, notice: notice},
		{name: "pandas, with two indexes", file: ",Unnamed: 0,a,b,y\n1,8,1,2,3\n2,5,4,5,6\n", opts: target("y"), want: want, notice: "column 2 has no name of its own"},
		{name: "R's write.csv", file: `"","a","b","y"` + "\n" + `"1",1,2,3` + "\n" + `"2",4,5,6` + "\n", opts: target("y"), want: want, notice: notice},
		{name: "R's write.table", file: `"a" "b" "y"` + "\n" + `"1" 1 2 3` + "\n" + `"2" 4 5 6` + "\n", opts: target("y"), want: want, notice: notice},
		{name: "a header one field short", file: "a,b,y\n1,1,2,3\n2,4,5,6\n", opts: target("y"), want: want, notice: notice},
		{name: "words", file: "who,a\n\"Lee, \"\"J\"\"\",1\n\"two\nlines\",2\n", want: "a Lee, \"J\"[1] two\nlines[2]", notice: notice},
		{name: "a total", file: "who,a\np,1\nq,2\nTotal,3\n", fault: `line 4: the last row, "Total"`},
		{name: "decimal commas in one column", file: "a\n1,5\n2,5\n", fault: "--decimal ,"},
		{name: "the same, settled", file: "a\n1,5\n2,5\n", opts: Options{Dialect: format.Dialect{Decimal: ','}}, want: "a [1.5] [2.5]", notice: "decimal marks"},
	})
}

func TestHeaders(t *testing.T) {
	const waves = "900,902,904,906,908,910,912,914\n"
	const spectrum = "0.5,0.1,0.3,0.2,0.5,0.1,0.3,0.2\n"
	present, absent := Options{Dialect: format.Dialect{Header: format.HeaderPresent}}, Options{Dialect: format.Dialect{Header: format.HeaderAbsent}}
	run(t, []example{
		{name: "none", file: "1.5,2,3\n4,5,6\n", want: "[1.5 2 3] [4 5 6]", notice: "no header found, so line 1 is data"},
		{name: "0,1,2 over fractions", file: "0,1,2\n4.5,5,6\n", want: "0,1,2 [4.5 5 6]", notice: "took the numbers on line 1 for a header"},
		{name: "0,1,2 over genotypes", file: "0,1,2\n2,0,1\n", fault: "line 1 (0, 1, 2) may be a header or data; say which with --header or --no-header"},
		{name: "--header", file: "0,1,2\n2,0,1\n", opts: present, want: "0,1,2 [2 0 1]"},
		{name: "--no-header", file: "0,1,2\n2,0,1\n", opts: absent, want: "[0 1 2] [2 0 1]"},
		{name: "wavelengths", file: waves + spectrum, fault: "--header or --no-header"},
		{name: "wavelengths and a target", file: "y,900,902,904\n7,1,2,3\n", opts: target("y"), want: "900,902,904 [1 2 3] y=[7]"},
		{name: "repeated wavelengths", file: "900,901,901,902,903,904,904,905\n" + spectrum, fault: "--header or --no-header"},
		{name: "two detectors", file: "900,902,904,906,903,905,907,909\n" + spectrum, fault: "--header or --no-header"},
		{name: "numbers after a heading of names", file: "sample,7,5,5\np,1,2,3\n", want: "7,5,5 p[1 2 3]", notice: "row names"},
		{name: "a label that is also a heading", file: "patient,7,5\ncontrol,1,2\npatient,3,4\n", opts: target("1"), want: `[7 5] [1 2] [3 4] y=["patient" "control" "patient"]`, notice: "no header"},
		{name: "R's header of numbers", file: "7 5\np 1 2\nq 3 4\n", want: "7,5 p[1 2] q[3 4]", notice: "for a header"},
		{name: "a column headed 1", file: "0,1,2\n4.5,5.5,6.5\n", opts: target("1"), want: "0,2 [4.5 6.5] 1=[5.5]", notice: "for a header"},
		{name: "a column headed 1, out of order", file: "3,1,2\n4.5,5.5,6.5\n", opts: target("1"), want: "3,2 [4.5 6.5] 1=[5.5]", notice: "for a header"},
		{name: "a column headed 1, after names", file: "rat,1,2\np,5.5,6.5\n", opts: target("1"), want: "2 p[6.5] 1=[5.5]", notice: "row names"},
		{name: "a column headed 1, among words", file: "a,b,1\n4,5,6\n", opts: target("1"), want: "a,b [4 5] 1=[6]"},
		{name: "a column headed 1, after wavelengths", file: "400.5,410.5,420.5,430.5,1\n4,3,5,2,7\n", opts: target("1"), fault: "--header or --no-header"},
		{name: "a few whole numbers over fractions", file: "900,950,925\n0.5,0.1,0.3\n", fault: "--header or --no-header"},
		{name: "a few after an empty corner", file: ",900,950,925\n7,0.5,0.1,0.3\n", want: "900,950,925 7[0.5 0.1 0.3]", notice: "for a header"},
		{name: "a code is no heading", file: "n.d.,1.5\n2,3\n", opts: missing("", "n.d."), fault: "line 1, column 1: the value is missing"},
		{name: "a column headed by a year", file: "2019,2020\n4,5\n", opts: target("2020"), want: "2019 [4] 2020=[5]", notice: "for a header"},
		{name: "1,2,3,4 over counts", file: "1,2,3,4\n7,0,5,5\n", opts: target("1"), fault: "--header or --no-header"},
		{name: "none, with labels", file: "u,1,2\nv,3,4\nu,5,6\n", opts: target("1"), want: `[1 2] [3 4] [5 6] y=["u" "v" "u"]`, notice: "no header"},
		{name: "a row of units", file: "a,b\nkg,m\n1,2\n", fault: "line 2, column \"a\": the row below the header holds no number"},
		{name: "--skip", file: "a,b\nkg,m\n1,2\n", opts: Options{Dialect: format.Dialect{Skip: 1}}, want: "kg,m [1 2]"},
		{name: "a short first row is no title", file: "1.5\n1,2,3\n4,5,6\n", fault: "line 1 (\"1.5\") has 1 field"},
		{name: "formulas and markup", file: "=1+1,<script>\n1,2\n", want: "=1+1,<script> [1 2]"},
		{name: "only a header", file: "a,b\n", fault: "a header and no data"},
		{name: "nothing", file: "\n\n", fault: "the file is empty"},
	})
}

func TestBadCellsAreNamed(t *testing.T) {
	var examples []example
	for cell, cause := range map[string]string{
		"":           "the cell is empty",
		"NA":         "the value is missing (NA)",
		".":          "the value is missing (.)",
		"1D3":        `"1D3" is not a number; if it marks a missing value, give it to --missing`,
		"NaN":        "the value is missing (NaN)",
		"inf":        `"inf" is not a finite number`,
		"-Infinity":  `"-Infinity" is not a finite number`,
		"1e999":      `"1e999" is not a finite number`,
		"1_000":      `"1_000" is not a number`,
		"0x1p4":      `"0x1p4" is not a number`,
		"1e":         `"1e" is not a number`,
		"5%":         `"5%" is not a number`,
		`"12,34.50"`: `"12,34.50" is not a number with the decimal mark "."`,
		"1.234.567":  `"1.234.567" is not a number with the decimal mark "."`,
		"1 234":      `"1 234" is not a number`,
	} {
		examples = append(examples,
			example{name: cell, file: "a,b,c\n1.5,2,3\n\n4," + cell + ",6\n", fault: `x: line 4, column "b": ` + cause},
			example{name: cell + " unnamed", file: "1.5,2,3\n4," + cell + ",6\n", fault: `x: line 2, column 2: ` + cause})
	}
	run(t, examples)
}

func TestDamagedText(t *testing.T) {
	packed := gzipped("a,b\n1,2\n")
	run(t, []example{
		{name: "a short row", file: "a,b,c\n1,2,3\n4,5\n7,8,9\n", fault: `line 3 ("4,5") has 2 fields, and the header on line 1 calls for 3`},
		{name: "a long row", file: "a,b\n1,2\n3,4\n4,5,6\n", fault: "line 4"},
		{name: "a long row of two", file: "a,b\n1,2\n4,5,6\n", fault: "line"},
		{name: "an open quote", file: "a,b\n1,\"2\n3,4\n", fault: "line 2: a quote is never closed"},
		{name: "thousands or decimals", file: "a\tb\n1,234\t2\n", fault: `the comma in "1,234" may be a decimal mark`},
		{name: "Latin-1", file: "caf\xe9,b\n1,2\n", fault: "--encoding"},
		{name: "Latin-1, named", file: "caf\xe9,b\n1,2\n", opts: Options{Dialect: format.Dialect{Encoding: "latin1"}}, want: "café,b [1 2]"},
		{name: "unknown encoding", file: "a\n1\n", opts: Options{Dialect: format.Dialect{Encoding: "morse"}}, fault: `--encoding "morse" is unknown`},
		{name: "gzip cut short", file: packed[:len(packed)-6], fault: "cannot unpack it"},
	})
}

func TestLongLinesAreReadWhole(t *testing.T) {
	t.Chdir(t.TempDir())
	const d = 40_000
	row := strings.Repeat("0.125,", d-1) + "7\n"
	data, err := read(t, write(t, "x", row+row), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if n, cols := data.X.Dims(); n != 2 || cols != d || data.X.At(1, d-1) != 7 {
		t.Errorf("read %d × %d", n, cols)
	}
}

func TestTextPastTheMemoryIsRefused(t *testing.T) {
	small := Options{Memory: 1 << 20}
	run(t, []example{
		{name: "bytes", file: strings.Repeat("1", 2<<20), opts: small, fault: "needs 2.0 MiB of memory, and there is 1.0 MiB"},
		{name: "lines", file: strings.Repeat("1\n", 1<<16), opts: small, fault: "--memory"},
		{name: "fields", file: strings.Repeat("1,", 1<<16), opts: small, fault: "--memory"},
		{name: "gzip", file: gzipped(strings.Repeat("1,2\n", 1<<20)), opts: small, fault: "--memory"},
	})
}

// BenchmarkCSV reads and checks 1000 × 4000 numbers, written in four common ways.
func BenchmarkCSV(b *testing.B) {
	for name, format := range numberSpellings {
		b.Run(name, func(b *testing.B) {
			b.Chdir(b.TempDir())
			random := rand.New(rand.NewPCG(1, 2))
			var text strings.Builder
			for range 1000 {
				for range 3999 {
					text.WriteString(format(random.NormFloat64()) + ",")
				}
				text.WriteString("1\n")
			}
			path := write(b, "x.csv", text.String())
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				data, err := Open(b.Context(), path, Options{})
				if err == nil {
					err = data.X.CheckComplete(b.Context())
				}
				if err != nil {
					b.Fatal(err)
				}
				data.Close()
			}
		})
	}
}

var numberSpellings = map[string]func(x float64) string{
	"6 decimals": func(x float64) string { return strconv.FormatFloat(x, 'f', 6, 64) },
	"17 digits":  func(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) },
	"savetxt":    func(x float64) string { return fmt.Sprintf("%.18e", x) },
	"genotypes":  func(x float64) string { return strconv.Itoa(int(x*x) % 3) },
}

func TestDelimitersThatSplitAlike(t *testing.T) {
	run(t, []example{
		{name: "decimal commas", file: "1,5;2,5\n3,5;4,5\n", want: "[1.5 2.5] [3.5 4.5]", notice: "decimal marks"},
		{name: "names beside them", file: "id;mass, kg\np;1,5\nq;2,5\n", want: "mass, kg p[1.5] q[2.5]", notice: "decimal marks"},
		{name: "semicolons in names", file: "id;kind,a\np;u,1.5\nq;u,2.5\n", want: "a p;u[1.5] q;u[2.5]", notice: "row names"},
		{name: "no number tells", file: csvOf("a 1 2"), targets: "p;u,v\nq;v,u\n", fault: `';' and ',' both split the lines evenly`},
	})
}
