package roles

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/data/table"
)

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
