package roles

import (
	"errors"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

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
