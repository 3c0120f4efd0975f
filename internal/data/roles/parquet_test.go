package roles

import (
	"encoding/binary"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/data/parquet"
)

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
