package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/labelled"
)

// fileOfLines writes a table, and returns its path.
func fileOfLines(t *testing.T, lines []string) string {
	path := filepath.Join(t.TempDir(), "table.csv")
	check.OK(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	return path
}

func TestATableSortedByAFeatureIsFittedAsAnyOther(t *testing.T) {
	_, model := fitFile(t, inInputs("sorted.csv --target y --kernel rbf")...)
	grid, squares := []string{"x"}, 0.0
	for k := range 100 {
		grid = append(grid, fmt.Sprint(float64(k)/10))
	}
	for k, predicted := range firstFields(stdoutOf(t, "predict", model, fileOfLines(t, grid))) {
		squares += math.Pow(predicted-math.Sin(3*float64(k)/10), 2)
	}
	if distance := math.Sqrt(squares / 100); !(0 < distance && distance < 0.04) {
		t.Errorf("the model is %.3g from the curve", distance)
	}
}

func TestTheErrorOnStretchesIsThatOfSeries(t *testing.T) {
	sorted := inInputs("sorted.csv --target y --kernel rbf:gamma=0.5")
	report, _ := fitFile(t, sorted...)
	series, _ := fitFile(t, append(sorted, "--series")...)
	if got := report.Targets[0].SeriesRMSE; got == nil || *got != *series.Targets[0].RMSE || series.LeftOut != "block" || report.LeftOut != "" {
		t.Errorf("the report is %+v, and with --series %+v", report, series)
	}
}

func TestBothErrorsAreLabelled(t *testing.T) {
	for _, command := range []string{"fit --out " + filepath.Join(t.TempDir(), "model.npz"), "compare --estimator ridge --folds 3"} {
		line := command + " sorted.csv --target y --kernel rbf:gamma=0.5"
		text := stdoutOf(t, inInputs(line)...)
		if strings.Count(text, onStretches) != 2 || strings.Count(text, "answers:") != 2 || !strings.Contains(text, "--series") {
			t.Errorf("%s prints\n%s", line, text)
		}
		for _, flag := range []string{" --series", " --independent"} {
			if text := stdoutOf(t, inInputs(line+flag)...); strings.Contains(text, onStretches) {
				t.Errorf("%s prints\n%s", line+flag, text)
			}
		}
	}
}

func TestPublicTablesInTheOrderOfTheirClasses(t *testing.T) {
	for name, target := range map[string]string{"glass": "Type", "sonar": "Class", "stem-cells": "y"} {
		path := publicData(t, "tables/"+name+".csv.gz")
		unpacked, err := gzip.NewReader(strings.NewReader(textOf(t, path)))
		check.OK(t, err)
		text, err := io.ReadAll(unpacked)
		check.OK(t, err)
		lines := strings.Split(strings.TrimSpace(string(text)), "\n")
		rows := lines[1:]
		rand.New(rand.NewPCG(1, 0)).Shuffle(len(rows), func(a, b int) { rows[a], rows[b] = rows[b], rows[a] })

		var models []*labelled.Model
		var errors []float64
		for _, table := range []string{path, fileOfLines(t, lines)} {
			report, saved := fitFile(t, table, "--target", target, "--classify")
			model, err := labelled.Load(saved)
			check.OK(t, err)
			models, errors = append(models, model), append(errors, *report.Targets[0].Error)
			// The stem cells are in the order of their studies too, whose samples do predict each other.
			if report.Targets[0].SeriesError != nil && name != "stem-cells" {
				t.Errorf("%s passes for a series", name)
			}
		}
		check.Near(t, name+"'s weights", models[0].Weights(), models[1].Weights(), 1e-8)
		check.Number(t, name+"'s error", errors[0], errors[1], 1e-12)
	}
}

// Thirty patients have three noisy replicates each, and a target of noise.
func TestAnIdentifierThatRepeatsIsAskedAbout(t *testing.T) {
	const patients, d = 30, 200
	own, noise := check.Gaussian(1, patients, d+1), check.Gaussian(2, 3*patients, d)
	table := func(header string, lead func(row int) string) string {
		lines := []string{header + ",y"}
		for j := range d {
			lines[0] += fmt.Sprint(",x", j)
		}
		for row := range 3 * patients {
			line := fmt.Sprint(lead(row), ",", own.At(row/3, d))
			for j := range d {
				line += fmt.Sprintf(",%.3f", own.At(row/3, j)+0.7*noise.At(row, j))
			}
			lines = append(lines, line)
		}
		return fileOfLines(t, lines)
	}
	for name, path := range map[string]string{
		"numbers":         table("patient_id", func(row int) string { return fmt.Sprint(100 + row/3) }),
		"the rows' names": table("patient_id", func(row int) string { return fmt.Sprint("P", row/3) }),
		"beside names":    table("sample,patient_id", func(row int) string { return fmt.Sprint("s", row, ",P", row/3) }),
	} {
		for _, flags := range []string{"compare", "fit --features x*", "fit --id patient_id"} {
			text, err := exec.Command("ridgeless", append(strings.Fields(flags), path, "--target", "y")...).CombinedOutput()
			if err == nil || !strings.Contains(string(text), "30 values in 90 rows") || !strings.Contains(string(text), "--group patient_id") {
				t.Errorf("%s, %s: %v: %s", name, flags, err, text)
			}
		}
		for flags, leaks := range map[string]bool{"--group patient_id": false, "--ignore patient_id": true, "--independent": true} {
			report, _ := fitFile(t, append(strings.Fields(flags), path, "--target", "y")...)
			if r2 := *report.Targets[0].R2; leaks && r2 < 0.5 || !leaks && r2 > 0.1 {
				t.Errorf("%s, %s: R² is %.2f", name, flags, r2)
			}
		}
	}
	fitFile(t, table("study_id", func(int) string { return "7" }), "--target", "y") // which ties nothing
}

// Its fingerprints obey exact relations, which in some folds explain whole columns.
func TestNoFoldInterpolatesTheRoundingOfRelations(t *testing.T) {
	path := publicData(t, "tables/permeability.csv.gz")
	var c labelled.Comparison
	text := stdoutOf(t, "compare", path, "--target", "permeability", "--estimator", "min-norm", "--folds", "4", "--json")
	check.OK(t, json.Unmarshal([]byte(text), &c))
	if entries := c.Targets[0].Entries; entries[1].Score > 5*entries[0].Score {
		t.Errorf("the ranking is %+v", entries)
	}
}
