package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// inInputs returns the words of a command line, with its files taken from testdata/inputs.
func inInputs(line string) []string {
	words := strings.Fields(line)
	for k, word := range words {
		path := filepath.Join("testdata", "inputs", word)
		if _, err := os.Stat(path); err == nil {
			words[k] = path
		}
	}
	return words
}

// The errors are those of real refits in NumPy.
func TestFilesAsPeopleHoldThem(t *testing.T) {
	for _, c := range []struct {
		line string
		n    int
		rmse string
	}{
		{"numeric-ids.csv --y numeric-ids-y.csv --target y", 8, "0.1949"},
		{"numeric-ids.csv --y numeric-ids-y.csv --target y --ignore id", 8, "0.1949"},
		{"numeric-ids.csv --y numeric-ids-y.csv", 8, "0.1949"},
		{"index-join.csv --y index-join-y.csv --target y --ignore sample", 8, "0.1949"},
		{"index-join.csv --y index-join-y.csv", 8, "0.1949"},
		{"point-thousands.csv --target y --decimal ,", 8, "2.667"},
		{"point-thousands-comma-target.csv --target y", 8, "0.2667"},
		{"minus-nine-target.csv --target y --missing -9", 7, "0.1776"},
		{"minus-999-feature.csv --target y --impute mean --missing -999", 8, "0.2012"},
		{"htseq-counters.tsv --transpose --y targets.csv", 8, "0.206"},
		{"htseq-counters.tsv --transpose --y targets.csv --ignore __*", 8, "0.206"},
		{"dot-missing.csv --target y --impute mean", 8, "0.2012"},
		{"fortran-exponent.txt --target 1", 8, "0.1949"},
		{"na-target.csv --target y", 7, "0.1776"},
		{"na-target.csv --target y --missing NA", 7, "0.1776"},
		{"numeric-sample-header.tsv --transpose --y numeric-ids-y.csv --target y", 8, "0.1949"},
		{"geo-series-matrix.txt --transpose --y targets.csv", 8, "0.1949"},
		{"geo-series-matrix.txt --transpose --y targets.csv --skip 6", 8, "0.1949"},
		{"index-then-id.csv --target y", 8, "0.1949"},
		{"featurecounts.tsv --transpose --y targets.csv", 8, "0.206"},
		{"featurecounts.tsv --transpose --y targets.csv --ignore Chr --ignore Length", 8, "0.206"},
	} {
		t.Run(c.line, func(t *testing.T) {
			report, _ := fitFile(t, inInputs(c.line+" --lambda 0.1")...)
			rmse := fmt.Sprintf("%.4g", *report.Targets[0].RMSE)
			if report.N != c.n || report.D != 10 || len(report.Targets) != 1 || rmse != c.rmse {
				t.Errorf("got %d × %d, %d targets and the RMSE %s", report.N, report.D, len(report.Targets), rmse)
			}
		})
	}
}

func TestNAIsAClassBesideEU(t *testing.T) {
	for _, flags := range []string{"--positive NA", "--classify"} {
		report, _ := fitFile(t, inInputs("class-na.csv --target y --lambda 0.1 "+flags)...)
		if target := report.Targets[0]; fmt.Sprint(target.Classes) != "[EU NA]" || *target.Error != 0.125 {
			t.Errorf("%s: got %v and the error %v", flags, target.Classes, *target.Error)
		}
	}
}

// The edges and the entries are scikit-learn's.
func TestGlassoOnFilesAsPeopleHoldThem(t *testing.T) {
	out := filepath.Join(t.TempDir(), "theta.mtx")
	summary := stdoutOf(t, inInputs("glasso repeated-wavelengths.csv --standardize --alpha 0.3 --out "+out)...)
	if !strings.Contains(summary, "n         8\n") || !strings.Contains(summary, "33 of 45") {
		t.Errorf("got\n%s", summary)
	}
	summary = stdoutOf(t, inInputs("glasso correlation-matrix.csv --precomputed --alpha 0.1 --out "+out)...)
	_, entries, _ := strings.Cut(textOf(t, out), "\n5 5 12\n")
	var first, second float64
	fmt.Sscanf(entries, "1 1 %g\n2 1 %g", &first, &second)
	if !strings.Contains(summary, "7 of 10") || math.Abs(first-1.334) > 5e-4 || math.Abs(second+0.658) > 5e-4 {
		t.Errorf("got Θ₁₁ = %v, Θ₁₂ = %v and\n%s", first, second, summary)
	}
}

func TestFilesWithTwoReadingsAreRefused(t *testing.T) {
	for line, flag := range map[string]string{
		"fit point-thousands.csv --target y":        "--decimal , as 1232",
		"compare point-thousands.csv --target y":    "--decimal , as 1232",
		"glasso correlation-matrix.csv --alpha 0.1": "--precomputed",
	} {
		cmd := exec.Command("ridgeless", inInputs(line)...)
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != 2 || !strings.Contains(string(out), flag) {
			t.Errorf("%s: got %s", line, out)
		}
	}
}

func TestSetTakesALeadingPoint(t *testing.T) {
	theory := func(noise string) string {
		return stdoutOf(t, inInputs("theory leading-point.toml --set noise="+noise)...)
	}
	if short, full := theory(".5"), theory("0.5"); short != full || short == theory("1.") {
		t.Errorf("got\n%swant\n%s", short, full)
	}
}
