package roles

import (
	"errors"
	"testing"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A table beside PLINK's genotypes is read or refused, whether it serves for targets or for covariates.
func FuzzPLINKTable(f *testing.F) {
	for _, seed := range []string{"#FID IID y\nf p 1\nf q 2\ng r 0\n", "f p 1.5 u\nf p -9 NONE\n", "IID\tenv\ty\np\tu\t1\nq\tv\t2\n", "FID,IID,PAT,MAT,SEX\nf,p,0,0,1\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, table string) {
		t.Chdir(t.TempDir())
		bed, path := writePLINK(t, oneVariant, "1 v 0 5 A G\n", unrelated), write(t, "y", table)
		for _, opts := range []Options{{TargetFile: path}, {CovariateFile: path}, {TargetFile: path, CovariateFile: path, Targets: []string{"y"}}} {
			if _, err := read(t, bed, opts); err != nil && !errors.Is(err, badinput.Err) {
				t.Error(err)
			}
		}
	})
}
