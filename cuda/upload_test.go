package cuda_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// writeGenotypes writes a PLINK set in which every tenth sample lacks the phenotype, and returns its .bed file.
func writeGenotypes(t *testing.T, n, d int, missing bool) string {
	t.Helper()
	rng, stem := rand.New(rand.NewPCG(1, 2)), filepath.Join(t.TempDir(), "set")
	var fam, bim strings.Builder
	for i := range n {
		phenotype := rng.NormFloat64()
		if i%10 == 0 {
			phenotype = -9
		}
		fmt.Fprintln(&fam, "f", fmt.Sprint("s", i), 0, 0, 0, phenotype)
	}
	bed := []byte("\x6c\x1b\x01")
	for j := range d {
		fmt.Fprintln(&bim, 1, fmt.Sprint("v", j), 0, j+1, "A", "G")
		for range n / 4 {
			four := byte(rng.Uint32())
			if !missing {
				four |= (four & 0b01010101) << 1 // 01 is a missing genotype
			}
			bed = append(bed, four)
		}
	}
	for suffix, content := range map[string]string{".bed": string(bed), ".bim": bim.String(), ".fam": fam.String()} {
		if err := os.WriteFile(stem+suffix, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return stem + ".bed"
}

func TestGenotypesAreSentAsTheyAreStored(t *testing.T) {
	needCommand(t)
	const n, d = 200, 2000
	for _, flags := range [][]string{nil, {"--impute", "mean"}} {
		fit := func(variants int) []string {
			return append([]string{"fit", writeGenotypes(t, n, variants, flags != nil), "--weights", "weights.csv"}, flags...)
		}
		wantAgreement(t, 1e-9, "weights.csv", fit(d)...)
		if !isDouble(needCard(t)) {
			continue
		}
		bytesUp := func(variants int) int { // which include those of the card's checks
			path := filepath.Join(t.TempDir(), "counts")
			t.Setenv("CUDA_DOUBLE_COUNTS", path)
			runIn(t, t.TempDir(), append(fit(variants), "--backend", "cuda")...)
			return readCounts(t, path)["bytesUp"]
		}
		const passes = 2 // one for the Gram matrix, and one for the weights
		each := float64(bytesUp(2*d)-bytesUp(d)) / (passes * n * d)
		t.Logf("%v: %.2f bytes for each genotype in each pass", flags, each)
		if each <= 0 || each > 1 {
			t.Errorf("%v: sent %.2f bytes for each genotype in each pass, want at most 1", flags, each)
		}
	}
}
