package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The errors are those of real refits in NumPy.
func TestFilesOfGenomicPrediction(t *testing.T) {
	t.Chdir(filepath.Join("testdata", "genomics"))
	for line, want := range map[string]string{
		"herd.bed --y pheno-tabs.txt":                                                           "24 × 30: 0.6904",
		"herd.bed --y pheno-spaces.txt":                                                         "24 × 30: 0.6904",
		"herd.bed --y pheno-hash.txt":                                                           "24 × 30: 0.6904",
		"herd.raw --y pheno-tabs.txt":                                                           "24 × 30: 0.6904",
		"trios.bed --y trios-pheno.txt":                                                         "24 × 30: 0.6904",
		"trios.bed --y trios-pheno-bare.txt --target 3":                                         "24 × 30: 0.6904",
		"scores.bed --missing=":                                                                 "24 × 30: 0.7783",
		"zero-one.bed --missing=":                                                               "24 × 30: 0.6177",
		"herd.bed --y pheno-subset.txt":                                                         "20 × 30: 0.7353",
		"herd.bed --y pheno-plots.txt --target y --covariate env":                               "48 × 30: 0.808",
		"herd.bed --y pheno-plots.txt --target y --covariates pheno-plots.txt":                  "48 × 30: 0.808",
		"herd.bed --y pheno-plots.txt --covariate env --covariates covar.txt":                   "48 × 30: 0.8514",
		"herd.bed --y pheno-tabs.txt --covariates covar.txt":                                    "24 × 30: 0.7341",
		"herd.bed --y pheno-tabs.txt --y pheno-tabs.txt --covariates covar.txt --covariate age": "24 × 30: 0.7341",
		"plain.parquet --y y-shuffled.parquet":                                                  "24 × 10: 0.52",
		"two-level-index.parquet --target y":                                                    "24 × 10: 0.52",
	} {
		t.Run(line, func(t *testing.T) {
			report, _ := fitFile(t, strings.Fields(line+" --lambda 0.1")...)
			if got := fmt.Sprintf("%d × %d: %.4g", report.N, report.D, *report.Targets[0].RMSE); got != want || len(report.Targets) != 1 {
				t.Errorf("got %s for %d targets, want %s", got, len(report.Targets), want)
			}
		})
	}
}

func TestMessagesOfGenomicPrediction(t *testing.T) {
	const codes = "PLINK's codes are 0 for missing, 1 for a control and 2 for a case; --missing '' keeps 0, 1 and 2 as numbers"
	out := " --out " + filepath.Join(t.TempDir(), "model.npz")
	t.Chdir(filepath.Join("testdata", "genomics"))
	for _, c := range []struct {
		line    string
		status  int
		message string
	}{
		{"fit scores.bed" + out, 0, codes},
		{"fit zero-one.bed" + out, 2, codes},
		{"fit zero-one.bed --y pheno-subset.txt" + out, 0, "left out 4 samples with no row in pheno-subset.txt"},
		{"fit herd.bed --y pheno-tabs.txt --covariates covar.txt --lambda 0.1" + out, 0, "covariates only  constant  R²      correlation\ny       0.1     0.7341              2.552 "},
		{"fit herd.bed --y pheno-plots.txt --covariate env --json" + out, 0, `"covariates_rmse": 2.32088078`},
		{"compare herd.bed --y pheno-tabs.txt --covariates covar.txt --estimator ridge", 0, "covariates only"},
		{"fit herd.bed --y pheno-tabs.txt --y covar.txt" + out, 2, `--y takes one value, and got both "pheno-tabs.txt" and "covar.txt"; a file of covariates goes to --covariates`},
		{"fit herd.bed --lambda 1 --lambda=2" + out, 2, "--lambda takes one value"},
		{"--threads 1 compare herd.bed --threads 2", 2, "--threads takes one value"},
		{"theory any.toml --set n=10 --set noise=1 --set n=20", 2, `--set n takes one value, and got both "10" and "20"`},
	} {
		cmd := exec.Command("ridgeless", strings.Fields(c.line)...)
		printed, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != c.status || !strings.Contains(string(printed), c.message) {
			t.Errorf("%s: got %s", c.line, printed)
		}
	}
}

func TestLinesWithoutAPhenotypeArePredicted(t *testing.T) {
	t.Chdir(filepath.Join("testdata", "genomics"))
	_, model := fitFile(t, "herd.bed", "--y", "pheno-subset.txt", "--covariates", "covar.txt")
	if got := stdoutOf(t, "predict", model, "herd.bed", "--covariates", "covar.txt"); strings.Count(got, "\n") != 25 || !strings.Contains(got, "\nP6,") {
		t.Errorf("got %s", got)
	}
	_, model = fitFile(t, "herd.bed", "--y", "pheno-plots.txt", "--covariate", "env")
	if got := stdoutOf(t, "predict", model, "herd.bed", "--covariates", "pheno-plots.txt"); strings.Count(got, "\n") != 49 || strings.Count(got, "\nP6,") != 2 {
		t.Errorf("got %s", got)
	}
}

// Of the 703 lines, 677 have a row of traits, and 514 of those a height.
func TestMagicLines(t *testing.T) {
	tables := filepath.Join("..", "..", "..", "shared", "data", "tables")
	if _, err := os.Stat(tables); err != nil {
		t.Skip("the public data is absent")
	}
	genotypes := filepath.Join(tables, "magic-genotypes.csv.gz")
	report, model := fitFile(t, genotypes, "--transpose", "--y", filepath.Join(tables, "magic-traits.csv.gz"), "--target", "height", "--impute", "mean")
	if target := report.Targets[0]; report.N != 514 || report.D != 1260 || *target.RMSE > 0.9**target.ConstantRMSE {
		t.Errorf("got %d × %d, and the RMSE %v against %v", report.N, report.D, *target.RMSE, *target.ConstantRMSE)
	}
	if got := strings.Count(stdoutOf(t, "predict", model, genotypes, "--transpose"), "\nMAGIC."); got != 703 {
		t.Errorf("predicted %d lines", got)
	}
}
