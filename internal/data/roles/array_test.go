package roles

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

func npyOf(values []float64, order npy.Order, shape ...int) string {
	var file bytes.Buffer
	if err := npy.Write(&file, values, order, shape...); err != nil {
		panic(err)
	}
	return file.String()
}

// zipOf returns an archive with one member, which claims to expand to the given size.
func zipOf(name, content string, size uint64) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	member, _ := archive.CreateRaw(&zip.FileHeader{Name: name, CRC32: 1, CompressedSize64: uint64(len(content)), UncompressedSize64: size})
	member.Write([]byte(content))
	archive.Close()
	return file.String()
}

func TestNumPysOwnFiles(t *testing.T) {
	const x, signed = "[1.5 2 3] [4 5.5 -6]", "[1 -2 3] [-4 0 100]"
	for path, e := range map[string]example{
		"testdata/stored.npz:X":                {opts: Options{TargetFile: "testdata/stored.npz:y"}, want: x + " y=[7 8]"},
		"testdata/labels.npz:X":                {opts: Options{TargetFile: "testdata/labels.npz:y"}, want: x + ` y=["ALL" "AML"]`},
		"testdata/compressed.npz":              {opts: target("1"), want: "[2 3] [5.5 -6] y=[1.5 4]"},
		"testdata/stored.npz":                  {fault: "pick one of its arrays (X, y) with FILE.npz:KEY"},
		"testdata/stored.npz:Z":                {fault: "pick one of its arrays (X, y)"},
		"testdata/cube.npz":                    {fault: "3 dimensions"},
		"testdata/absent.npz:X":                {fault: "testdata/absent.npz: "},
		"testdata":                             {fault: "testdata: "},
		"../npy/testdata/fortran.npy":          {want: signed},
		"../npy/testdata/signed-big-f2.npy":    {want: signed},
		"../npy/testdata/signed-i1.npy":        {opts: Options{Transpose: true}, want: "[1 -4] [-2 0] [3 100]"},
		"../npy/testdata/signed-version3.npy":  {want: signed},
		"../npy/testdata/bool.npy":             {want: "[1] [0]"},
		"../npy/testdata/half.npy":             {fault: `row 3, column 1: "-Inf" is not a finite number`},
		"../npy/testdata/object.npy":           {fault: "object.npy: the array holds pickled Python objects"},
		"../npy/testdata/complex.npy":          {fault: "complex numbers"},
		"../npy/testdata/record.npy":           {fault: "records"},
		"../npy/testdata/signed-version2.npy":  {opts: Options{TargetFile: "../npy/testdata/bool.npy"}, want: signed + " y=[1 0]"},
		"../npy/testdata/signed-big-f8.npy:no": {fault: "no such file"},
	} {
		t.Run(path, func(t *testing.T) { e.check(t, path) })
	}
}

func TestDamagedArrays(t *testing.T) {
	whole := npyOf([]float64{1, 2, 3, math.NaN()}, npy.C, 2, 2)
	var terabyte bytes.Buffer
	npy.NewWriter(&terabyte, npy.C, 1<<20, 1<<17)
	run(t, []example{
		{name: "NaN", file: whole, fault: "x: row 2, column 2: the value is missing (NaN)"},
		{name: "cut short", file: whole[:len(whole)-1], fault: "cut short"},
		{name: "empty", file: npyOf(nil, npy.C, 0, 3), fault: "the array is empty"},
		{name: "a header that claims a terabyte", file: terabyte.String(), fault: "cut short"},
		{name: "a member that claims a terabyte", file: zipOf("X.npy", whole, 1<<40), fault: "300 times its size"},
		{name: "a member past the memory", file: zipOf("X.npy", whole, 1<<24), opts: Options{Memory: 1 << 20}, fault: "--memory"},
		{name: "a wrong checksum", file: zipOf("X.npy", whole, uint64(len(whole))), fault: "damaged"},
		{name: "an archive cut short", file: zipOf("X.npy", whole, 1)[:60], fault: "damaged or cut short"},
		{name: "another archive", file: zipOf("content.xml", "", 0), fault: "save the sheet as .xlsx or CSV"},
	})
}

func TestGzipThatExpandsWithoutEndIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("unpacks 256 MiB")
	}
	run(t, []example{{name: "zeros", file: strings.Repeat(gzipped(strings.Repeat("0", 1<<24)), 20), fault: "300 times its size"}})
}

// Any range of any view's columns holds the file's values, whichever way they lie.
func TestPanelsOfAnArray(t *testing.T) {
	t.Chdir(t.TempDir())
	rapid.Check(t, func(r *rapid.T) {
		n, width := rapid.IntRange(1, 9).Draw(r, "n"), rapid.OneOf(rapid.IntRange(2, 9), rapid.IntRange(250, 600)).Draw(r, "width")
		order, transpose := npy.Order(rapid.Bool().Draw(r, "fortran")), rapid.Bool().Draw(r, "transpose")
		entry := func(i, j int) float64 { return float64(1000*i + j) }
		values := make([]float64, n*width)
		for at := range values {
			if values[at] = entry(at/width, at%width); bool(order) != transpose {
				values[at] = entry(at%n, at/n)
			}
		}
		shape := []int{n, width}
		if transpose {
			slices.Reverse(shape)
		}
		dropped := rapid.IntRange(0, width-1).Draw(r, "dropped")
		data, err := read(t, write(t, "x.npy", npyOf(values, order, shape...)), Options{Transpose: transpose, Ignore: []string{table.Label(float64(dropped + 1))}})
		if err != nil {
			r.Fatal(err)
		}
		defer data.Close()
		rows := rapid.SliceOfN(rapid.IntRange(0, n-1), 1, 5).Draw(r, "rows")
		j0 := rapid.IntRange(0, width-2).Draw(r, "j0")
		j1 := rapid.IntRange(j0+1, width-1).Draw(r, "j1")
		s := testbackend.Scope(r)
		got := s.ToGonum(data.X.Rows(rows).Columns(s, j0, j1))
		columns := slices.Delete(lists.Positions(width), dropped, dropped+1)[j0:j1]
		for k, i := range rows {
			for l, j := range columns {
				if got.At(k, l) != entry(i, j) {
					r.Fatalf("entry (%d, %d) is %g", i, j, got.At(k, l))
				}
			}
		}
	})
}

func TestAFileThatShrinksIsReported(t *testing.T) {
	t.Chdir(t.TempDir())
	data, err := read(t, write(t, "x.npy", npyOf(make([]float64, 6), npy.C, 2, 3)), Options{})
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate("x.npy", 140); err != nil {
		t.Fatal(err)
	}
	gram.Collect(testbackend.Scope(t), data.X.Rows([]int{0}))
	if err := data.X.Err(); err == nil || !strings.Contains(err.Error(), "x.npy was changed while it was in use") {
		t.Errorf("got %v", err)
	}
}

func TestALargeArrayIsNeverWholeInMemory(t *testing.T) {
	t.Chdir(t.TempDir())
	const n, d = 256, 1 << 15
	for _, order := range []npy.Order{npy.C, npy.Fortran} {
		var header bytes.Buffer
		npy.NewWriter(&header, order, n, d)
		if err := os.Truncate(write(t, "x.npy", header.String()), int64(header.Len()+8*n*d)); err != nil {
			t.Fatal(err)
		}
		var before, after runtime.MemStats
		s := testbackend.Scope(t)
		runtime.ReadMemStats(&before)
		data, err := read(t, "x.npy", Options{})
		if err != nil {
			t.Fatal(err)
		}
		err = gram.Walk(s, data.X, func(*backend.Scope, int, backend.Matrix) {})
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; err != nil || taken > 8*n*d/2 {
			t.Errorf("two passes over %d bytes allocated %d, with the error %v", 8*n*d, taken, err)
		}
	}
}

// narrowNpyOf returns a file of an n × d array in C order, whose type is spelled descr.
func narrowNpyOf[T int8 | float32](descr string, values []T, n, d int) string {
	header := strings.Replace(npyOf(nil, npy.C, 0), "<f8", descr, 1)
	shape := fmt.Sprintf("(%d, %d), }", n, d)
	at := strings.Index(header, "(0,)")
	file, _ := binary.Append([]byte(header[:at]+shape+header[at+len(shape):]), binary.LittleEndian, values)
	return string(file)
}

func TestReadingAheadGivesAnyPanelInAnyOrder(t *testing.T) {
	const n, d = 1024, 16400
	t.Chdir(t.TempDir())
	entry := func(i, j int) int8 { return int8((7*i+j)%251 - 125) }
	small, floats := make([]int8, n*d), make([]float32, n*d)
	for at := range small {
		small[at] = entry(at/d, at%d)
		floats[at] = float32(small[at])
	}
	for name, file := range map[string]string{"int8": narrowNpyOf("|i1", small, n, d), "float32": narrowNpyOf("<f4", floats, n, d)} {
		data, err := read(t, write(t, name+".npy", file), Options{Missing: []string{""}})
		if err != nil {
			t.Fatal(err)
		}
		if data.Held == 0 || data.Held > int64(len(file))/8 {
			t.Errorf("%s: holds %d bytes of %d", name, data.Held, len(file))
		}
		for _, span := range [][2]int{{0, 1024}, {1024, 2048}, {2048, 2052}, {5, 6}, {16000, d}, {d - 1, d}, {15999, 16001}, {100, 3000}} {
			s := testbackend.Scope(t)
			got := s.ToGonum(data.X.Columns(s, span[0], span[1]))
			want := check.Entries(n, span[1]-span[0], func(i, j int) float64 { return float64(entry(i, span[0]+j)) })
			check.Near(t, fmt.Sprint(name, span), got, want, 0)
		}
	}
}

func TestBytesAreIntegralUntilAGapIsFilled(t *testing.T) {
	t.Chdir(t.TempDir())
	path := write(t, "x.npy", narrowNpyOf("|i1", []int8{0, 1, -9, 2, 1, 1}, 3, 2))
	for code, want := range map[string]int{"": 128, "-9": 0} {
		data, err := read(t, path, Options{Missing: []string{code}})
		if data == nil { // a gap is an error too, once the check has counted it
			t.Fatal(err)
		}
		if got := gram.IntegerBound(data.X.Filled([]float64{0.5, 0.5})); got != want {
			t.Errorf("with %q missing the bound is %d, want %d", code, got, want)
		}
	}
}

func TestProductsByRowsEqualThoseOfTheMatrix(t *testing.T) {
	const n, d = 11, 150000 // three blocks of rows
	t.Chdir(t.TempDir())
	x, c := check.Gaussian(1, n, d), check.Gaussian(2, n, 2)
	data, err := read(t, write(t, "x.npy", npyOf(x.RawMatrix().Data, npy.C, n, d)), Options{})
	check.OK(t, err)
	s, rowsSeen := testbackend.Scope(t), 0
	source := gram.Cached(s, gram.Watch(data.X, func(_ *backend.Scope, _ int, block backend.Matrix) {
		if block.Cols == d {
			rowsSeen += block.Rows
		}
	}))
	weights := check.Mul(c.T(), x)
	check.Near(t, "cᵀ·X", s.ToGonum(gram.Collect(s, gram.Combination(s, s.FromGonum(c).T(), source))), weights, 1e-14)
	check.Near(t, "X·Xᵀ·c", s.ToGonum(gram.TimesGram(s, source, s.FromGonum(c))), check.Mul(x, weights.T()), 1e-13)
	if rowsSeen != 3*n {
		t.Errorf("%d whole rows were read, want %d", rowsSeen, 3*n)
	}
}
