package sweep_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ridgeless/ridgeless/sweep"
)

func TestAHardMarginIsOneTrialWithOrWithoutItsPenalty(t *testing.T) {
	const mixture = "model = 'mixture'\nn = 10\nd = 30\nrepeats = 2\nestimators = ['svm']"
	o := sweep.Options{Out: fresh(t, mixture)}
	if result := run(t, o, mixture, "svm.lambda=0"); result.Computed != 0 {
		t.Errorf("%d trials were computed again", result.Computed)
	}
	run(t, o, mixture, "svm.lambda=[0, 100]")
	if all := rows(t, o.Out, "summary.csv"); all[0]["risk"] == all[1]["risk"] {
		t.Errorf("a soft margin has the risk of the hard one: %v", all)
	}
}

func TestUnsolvableLogisticTrialsAreNotTriedAgain(t *testing.T) {
	const separable = "model = 'teacher'\nn = 10\nd = 30\nrepeats = 2\nestimators = ['logistic']\nlogistic.lambda = 0"
	o := sweep.Options{Out: fresh(t, separable)}
	if result := run(t, o, separable); result.Computed != 0 || rows(t, o.Out, "summary.csv")[0]["failed"] != "2" {
		t.Errorf("got %+v", result)
	}
}

// The folder is one of revision 2, whose trials have the columns of their day.
func TestStoredTrialsRunAgainOnlyForAColumnThatTheyLack(t *testing.T) {
	const stored = "testdata/revision-2"
	o := sweep.Options{Out: t.TempDir()}
	if err := os.CopyFS(o.Out, os.DirFS(stored)); err != nil {
		t.Fatal(err)
	}
	text := read(t, filepath.Join(stored, "sweep.toml"))
	for _, step := range []struct {
		column   string
		computed int
	}{{"margin", 0}, {"overlap", 2}, {"log_loss", 0}, {"separable", 2}, {"separable", 0}} {
		result := run(t, o, text, "columns="+step.column)
		if first := rows(t, o.Out, "summary.csv")[0]; result.Computed != step.computed || first[step.column] == "" {
			t.Errorf("for %s, %d trials were computed, and the row is %v", step.column, result.Computed, first)
		}
		wantTrialsOf(t, stored, o.Out, 1e-12, "")
	}
}
