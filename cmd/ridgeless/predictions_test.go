package main

import (
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/test/check"
)

func rowsOf(t *testing.T, text string) [][]string {
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	check.OK(t, err)
	return rows
}

// withNotices runs the command, and returns what it prints on each stream.
func withNotices(t *testing.T, args ...string) (stdout, stderr string) {
	t.Helper()
	var notices strings.Builder
	cmd := exec.Command("ridgeless", args...)
	cmd.Stderr = &notices
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &notices)
	}
	return string(output), notices.String()
}

func TestSoftMarginsOfSeparateClassesMakeNoMistake(t *testing.T) {
	report, _ := fitFile(t, inInputs("svm-uneven.csv --target kind --estimator svm --cost 1 --class-weight balanced")...)
	if wrong := *report.Targets[0].Error; wrong != 0 {
		t.Errorf("balanced classes have the error %v", wrong)
	}
	report, model := fitFile(t, inInputs("svm-even.csv --target kind --estimator svm --cost 1")...)
	if wrong := *report.Targets[0].Error; wrong != 0 {
		t.Errorf("even classes have the error %v", wrong)
	}
	fresh := inInputs("svm-new.csv")[0]
	predicted := rowsOf(t, stdoutOf(t, "predict", model, fresh, "--probabilities"))
	for i, sample := range rowsOf(t, textOf(t, fresh))[1:] {
		label, got := sample[len(sample)-1], predicted[i+1]
		probability, err := strconv.ParseFloat(got[slices.Index(predicted[0], "kind_"+label+"_probability")], 64)
		if err != nil || got[0] != label || probability < 0.7 {
			t.Errorf("row %d is of the class %s, and gets %q", i+1, label, got)
		}
	}
}

func TestALevelWithoutTheTargetIsLeftEmpty(t *testing.T) {
	_, model := fitFile(t, inInputs("levels.csv --target u --target v --covariate site")...)
	stdout, notices := withNotices(t, "predict", model, inInputs("levels-new.csv")[0], "--interval", "0.9")
	var empty []string
	rows := rowsOf(t, stdout)
	for i, row := range rows {
		for j, cell := range row {
			if cell == "" {
				empty = append(empty, strconv.Itoa(i)+rows[0][j])
			}
		}
	}
	if !slices.Equal(empty, []string{"3v", "3v_low", "3v_high"}) || !strings.Contains(notices, "no prediction of the target v for row 3") {
		t.Errorf("the cells %q are empty, and the notices are %q", empty, notices)
	}
}

func TestAFarRowIsNamedWhateverItsBlock(t *testing.T) {
	const before = 40_000
	folder := t.TempDir()
	fitted, fresh := filepath.Join(folder, "fitted.csv"), filepath.Join(folder, "new.csv")
	check.OK(t, os.WriteFile(fitted, []byte("x,y\n1,1.1\n2,1.9\n3,3.2\n4,3.9\n"), 0o666))
	check.OK(t, os.WriteFile(fresh, []byte("x\n"+strings.Repeat("2.5\n", before)+"40\n"), 0o666))
	_, model := fitFile(t, fitted, "--target", "y")
	stdout, notices := withNotices(t, "predict", model, fresh, "--interval", "0.5")
	if strings.Count(stdout, ",,") != 1 || !strings.HasSuffix(stdout, ",,\n") || !strings.HasSuffix(notices, "no interval: row 40001\n") {
		t.Errorf("the table ends in %q, and the notices are %q", stdout[len(stdout)-80:], notices)
	}
}

func TestAFarRowOfASparseFileIsNamed(t *testing.T) {
	var samples strings.Builder
	for i := range 40 {
		fmt.Fprintf(&samples, "%d 1:%d %d:1\n", i%5+i%2, 100+i%5, 2+i)
	}
	folder := t.TempDir()
	fitted, fresh := filepath.Join(folder, "fitted.svm"), filepath.Join(folder, "new.svm")
	check.OK(t, os.WriteFile(fitted, []byte(samples.String()), 0o666))
	check.OK(t, os.WriteFile(fresh, []byte("0 1:102 7:1\n0 7:1\n0 1:102 9:500\n"), 0o666)) // the second lacks a feature that is never near 0
	_, model := fitFile(t, fitted)
	if _, notices := withNotices(t, "predict", model, fresh); !strings.HasSuffix(notices, "no interval: rows 2, 3\n") {
		t.Errorf("the notices are %q", notices)
	}
}

// Row 108 has the yield 39.75, and a feature over a hundred deviations from those of the other rows.
func TestTheOutlyingRunOfAChemicalProcessGetsNoInterval(t *testing.T) {
	const outlying = 108
	path := publicData(t, "tables/chemical-process.csv.gz")
	unzipped, err := gzip.NewReader(strings.NewReader(textOf(t, path)))
	check.OK(t, err)
	text, err := io.ReadAll(unzipped)
	check.OK(t, err)
	others := filepath.Join(t.TempDir(), "others.csv")
	check.OK(t, os.WriteFile(others, []byte(strings.Join(slices.Delete(strings.Split(string(text), "\n"), outlying, outlying+1), "\n")), 0o666))
	for _, flag := range []string{"--standardize=false", "--standardize"} {
		_, model := fitFile(t, others, "--target", "yield", "--impute", "mean", flag)
		stdout, notices := withNotices(t, "predict", model, path, "--interval", "0.9")
		if row := rowsOf(t, stdout)[outlying]; row[2] != "" || !strings.HasSuffix(notices, "no interval: row 108\n") {
			t.Errorf("with %s it gets %q, and the notices are %q", flag, row, notices)
		}
	}
}

func TestOnlyTablesOfUnlikeScalesAreToldToStandardize(t *testing.T) {
	for line, want := range map[string]bool{"stroke --target stroke": true, "stroke --target stroke --standardize": false, "colon --target y": false} {
		words := strings.Fields(line)
		_, notices := withNotices(t, append([]string{"fit", publicData(t, "tables/"+words[0]+".csv.gz"), "--out", filepath.Join(t.TempDir(), "model.npz")}, words[1:]...)...)
		if strings.Contains(notices, "try --standardize") != want {
			t.Errorf("%s gets the notices %q", line, notices)
		}
	}
}
