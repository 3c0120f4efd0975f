package sweep_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/sweep"
)

func TestDetailsAreComputedOnlyOnRequest(t *testing.T) {
	o := sweep.Options{Out: fresh(t, small)}
	before := rows(t, o.Out, "summary.csv")
	if _, has := before[0]["norm"]; has {
		t.Error("the table has a norm that nobody asked for")
	}
	if result := run(t, o, small, "plot.y=norm"); result.Computed != 12 {
		t.Errorf("the plot of the norm took %d trials", result.Computed)
	}
	for i, r := range rows(t, o.Out, "summary.csv") {
		if !(r.number("norm") > 0) || !near(r.number("risk"), before[i].number("risk"), 1e-9) {
			t.Errorf("the row %v was %v", r, before[i])
		}
	}
	if result := run(t, o, small, "columns=train_error"); result.Computed != 0 || rows(t, o.Out, "trials.csv")[0]["train_error"] == "" {
		t.Errorf("another column took %d trials, or is empty", result.Computed)
	}
	if result := run(t, o, small); result.Computed != 0 {
		t.Errorf("going back took %d trials", result.Computed)
	}
}

func TestAnImpossibleCellFailsAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "samples.csv")
	if err := os.WriteFile(path, []byte("y,a,b\n1.5,2,7\n0.2,1,3\n4.1,9,4\n2.2,5,NA\n0.7,3,1\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ settings, key, good, bad, cause string }{
		{"n = 4\nd = 9\ndesign = 'student-t'", "tails", "3", "2", "tails must be above 2"},
		{"n = 4\nd = 9\nfeatures.kind = 'first'", "features.count", "6", "10", "among d = 9"},
		{"model = 'data'\ndata = { target = 'y', path = '" + path + "' }", "n", "4", "5", "leaves no rows to test on"},
	} {
		text := "repeats = 2\nestimators = ['min-norm']\n" + c.settings
		var log bytes.Buffer
		o := sweep.Options{Out: t.TempDir(), Log: &log}
		result, err := sweep.Run(t.Context(), parse(t, text, c.key+"=["+c.good+","+c.bad+"]"), o)
		if !errors.Is(err, sweep.ErrTrialsFailed) || result.Failed != 2 || !strings.Contains(log.String(), c.cause) {
			t.Fatalf("%s: got %+v and %v\n%s", c.key, result, err, &log)
		}
		if all := rows(t, o.Out, "summary.csv"); !(all[0].number("risk") > 0) || all[1]["failed"] != "2" {
			t.Errorf("%s: the table is %v", c.key, all)
		}
		if _, err := sweep.Report(t.Context(), o); err != nil {
			t.Error(err)
		}
		if _, err := sweep.Run(t.Context(), parse(t, text, c.key+"="+c.bad), o); !errors.Is(err, badinput.Err) || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s alone: got %v", c.key, err)
		}
	}
}

// The variance of least squares is σ²·d/(n − d), and so falls as 1/n.
func TestTheSlopeIsPrinted(t *testing.T) {
	var log bytes.Buffer
	o := sweep.Options{Log: &log}
	table, err := sweep.Theory(t.Context(), parse(t, "n = [1e4, 1e5, 1e6]\nd = 1\nestimators = ['min-norm']\nplot = { y = 'excess', slope = true }"), o)
	if err == nil {
		err = sweep.Plot(t.Context(), table, filepath.Join(t.TempDir(), "plot.svg"), o)
	}
	if err != nil || !strings.Contains(log.String(), "Slope of min-norm: -1.000") {
		t.Errorf("got %v and %q", err, &log)
	}
}

func TestTheSameSamplesInAnotherFileKeepTheirTrials(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"plain.csv":  "y,a,b\n1.5,2,7\n0.25,1,3\n4.5,9,4\n2.5,5,6\n",
		"turned.csv": "a note\nid;p;q;r;s\ny;1,5;0,25;4,5;2,5\na;2;1;9;5\nc;0;1;0;0\nb;7;3;4;6\n",
		"other.csv":  "y,a,b\n1.5,2,7\n0.25,1,3\n4.5,9,4\n2.5,5,8\n",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	const text = "model = 'data'\nn = 3\nrepeats = 2\ndata.target = 'y'"
	path := func(name string) string { return "data.path='" + filepath.Join(folder, name) + "'" }
	o := sweep.Options{Out: fresh(t, text, path("plain.csv"))}
	if result := run(t, o, text, path("turned.csv"), "data={transpose=true,skip=1,delimiter=';',decimal=',',ignore='c'}"); result.Computed != 0 {
		t.Errorf("the same numbers took %d trials", result.Computed)
	}
	if result := run(t, o, text, path("other.csv")); result.Computed != 2 {
		t.Errorf("other numbers took %d trials", result.Computed)
	}
}
