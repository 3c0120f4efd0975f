package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

// mustRefuse runs a command line with the files of testdata/inputs, and wants bad input with each of some words.
func mustRefuse(t *testing.T, line string, words ...string) {
	t.Helper()
	cmd := exec.Command("ridgeless", inInputs(line)...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 2 || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(string(out), word) }) {
		t.Errorf("%s: got %s", line, out)
	}
}

// The errors are those of real refits in NumPy.
func TestWhatAFormatOrTheUserDeclares(t *testing.T) {
	for line, want := range map[string]string{
		"geno-127.npy --y geno-y.txt --impute mean --missing -127": "0.8045",
		"geno-1.npy --y geno-y.txt --impute mean --missing -1":     "0.8045",
		"merged-feature.xlsx --target y":                           "0.5664",
		"category.parquet --target y --covariate batch":            "0.5746",
		"float.mtx --y y.txt":                                      "0.52",
		"one-percent.mtx --y y.txt":                                "0.52",
		"annotated.gct --transpose --target dose":                  "0.52",
	} {
		report, _ := fitFile(t, inInputs(line+" --lambda 0.1")...)
		if got := fmt.Sprintf("%.4g", *report.Targets[0].RMSE); got != want {
			t.Errorf("%s: got the RMSE %s, want %s", line, got, want)
		}
	}
	report, _ := fitFile(t, inInputs("nominal.arff --target class")...)
	if classes := report.Targets[0].Classes; fmt.Sprint(classes) != "[1 2 3]" {
		t.Errorf("got the classes %q", classes)
	}
	mustRefuse(t, "compare formula-zero.xlsx --target y", "the formula in C2 was never computed")
}

func TestNoCodeIsAppliedUnasked(t *testing.T) {
	out := filepath.Join(t.TempDir(), "model.npz")
	for line, code := range map[string]string{
		"price.csv --target y --impute mean": "999",
		"geno-127.npy --y geno-y.txt":        "-127",
		"geno-1.npy --y geno-y.txt":          "-1",
		"minus-nine-target.csv --target y":   "-9",
	} {
		mustRefuse(t, "fit --out "+out+" "+line, "--missing "+code+",", "--missing ''")
		mustRefuse(t, "compare "+line, "--missing "+code+",", "--missing ''")
	}
	// The target is x0 plus a hundredth of the price.
	report, model := fitFile(t, inInputs("price.csv --target y --impute mean --missing= --lambda 0")...)
	predicted := firstFields(stdoutOf(t, inInputs("predict "+model+" price.csv")...))
	if rmse := *report.Targets[0].RMSE; rmse > 1e-9 || math.Abs(predicted[2]-12.023) > 1e-9 {
		t.Errorf("with 999 as a price, got the RMSE %v and the prediction %v", rmse, predicted[2])
	}
}

func TestACodeInTheLastColumnsOfAnArray(t *testing.T) {
	const n, d = 100, 8000
	folder := t.TempDir()
	save := func(name string, values []float64, shape ...int) string {
		var content strings.Builder
		path := filepath.Join(folder, name)
		if npy.Write(&content, values, npy.C, shape...) != nil || os.WriteFile(path, []byte(content.String()), 0o666) != nil {
			t.Fatal("cannot write", path)
		}
		return path
	}
	x := check.Gaussian(1, n, d)
	for j := 6000; j < d; j++ {
		x.Set(j%n, j, -999)
	}
	files := save("x.npy", x.RawMatrix().Data, n, d) + " --y " + save("y.npy", check.Gaussian(2, n, 1).RawMatrix().Data, n)
	mustRefuse(t, "fit --lambda 1 --out "+filepath.Join(folder, "model.npz")+" "+files, "row 1, column 6001: -999 looks like a code")
}

func TestAPredictionDependsOnItsOwnRowAlone(t *testing.T) {
	_, model := fitFile(t, inInputs("clean.csv --target y --impute mean")...)
	for _, file := range []string{"code-in-2-rows.csv", "code-in-40-rows.csv"} {
		line := "predict " + model + " " + file
		mustRefuse(t, line, `line 2, column "x0": -999 looks like a code`)
		for flag, want := range map[string]string{" --missing -999": "20.3", " --missing=": "-997.5"} {
			if got := fmt.Sprintf("%.1f", firstFields(stdoutOf(t, inInputs(line+flag)...))[0]); got != want {
				t.Errorf("%s%s: got %s, want %s", file, flag, got, want)
			}
		}
	}
}
