package main

import (
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/labelled"
)

func inFormats(name string) string {
	return filepath.Join("..", "..", "internal", "data", "roles", "testdata", "formats", name)
}

// fitFormat returns the path of the model, and its weights.
func fitFormat(t *testing.T, name string, flags ...string) (string, *mat.Dense) {
	path := filepath.Join(t.TempDir(), "model.npz")
	stdoutOf(t, append([]string{"fit", inFormats(name), "--y", inFormats("y.csv"), "--lambda", "0.1", "--out", path}, flags...)...)
	model, err := labelled.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return path, model.Weights()
}

func TestEveryFormatGivesTheSameWeights(t *testing.T) {
	_, want := fitFormat(t, "table.csv")
	for _, name := range strings.Fields(`table.xlsx table.parquet table.mtx table.dense.mtx table.csr.npz table.csc.npz table.coo.npz
		table.arff table.sparse.arff genes.xlsx genes.parquet genes.mtx genes.npz genes.gct genes.series.txt`) {
		var flags []string
		if strings.HasPrefix(name, "genes") {
			flags = []string{"--transpose"}
		}
		model, got := fitFormat(t, name, flags...)
		if !mat.EqualApprox(got, want, 1e-13) {
			t.Errorf("%s: got the weights %v, want %v", name, got, want)
		}
		for _, line := range [][]string{append([]string{inFormats(name)}, flags...), {inFormats("table.csv")}} {
			if predictions := stdoutOf(t, append([]string{"predict", model}, line...)...); strings.Count(predictions, "\n") != 8 {
				t.Errorf("%s on %s: got %s", name, line, predictions)
			}
		}
	}
}

func TestPLINKFitsAsItsCountsDoAndFollowsSwappedAlleles(t *testing.T) {
	model, got := fitFormat(t, "genotypes.bed")
	if _, want := fitFormat(t, "genotypes.raw", "--features", "rs*"); !mat.EqualApprox(got, want, 1e-13) {
		t.Errorf("got the weights %v, want %v", got, want)
	}
	same, swapped := stdoutOf(t, "predict", model, inFormats("genotypes.bed")), stdoutOf(t, "predict", model, inFormats("swapped.bed"))
	if same != swapped || !strings.HasPrefix(same, "IID,y\ns1,") {
		t.Errorf("got\n%swant\n%s", swapped, same)
	}
}
