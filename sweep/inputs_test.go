package sweep_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/sweep"
	"github.com/ridgeless/ridgeless/sweep/settings"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

const inputs = "testdata/inputs"

// limitsOf returns the rows of a file of settings, with their limits.
func limitsOf(t *testing.T, name string, overrides ...string) []summary.Row {
	t.Helper()
	s, err := settings.Load(filepath.Join(inputs, name), overrides...)
	check.OK(t, err)
	table, err := sweep.Theory(t.Context(), s, sweep.Options{})
	check.OK(t, err)
	return table.Rows
}

func TestCrossValidationUnderAShiftTendsToTheTrainingsBestPenalty(t *testing.T) {
	for k, want := range []float64{0.902, 1.406, 1.406, 1.406} { // oracle, loo, gcv, and that penalty
		check.Number(t, fmt.Sprint("limit ", k), limitsOf(t, "tuned-under-shift.toml")[k].Limit.Risk, want, 1e-3)
	}
}

func TestBoundedNoiseAlongOneAxisHasNoLimit(t *testing.T) {
	for direction, spread := range map[string]bool{"top": false, "random": true} {
		for _, r := range limitsOf(t, "bounded-noise.toml", "center.direction="+direction) {
			if holds := spread || r.Parameter("design") == "gaussian"; math.IsNaN(r.Limit.Risk) == holds {
				t.Errorf("%v: %s has the limit %v", r.Cell.Values, r.Method.Estimator, r.Limit.Risk)
			}
		}
	}
}

func TestASearchOnOneDirectionOfRandomLengthHasNoLimit(t *testing.T) {
	for setting, want := range map[string][]float64{ // of the oracle, and of loo
		"risk=expected":       {1.326, math.NaN()},
		"risk=conditional":    {math.NaN(), math.NaN()},
		"prior.length=random": {1.326, math.NaN()},
		"prior.length=fixed":  {1.326, 1.326},
	} {
		for k, r := range limitsOf(t, "one-direction.toml", "n=600", setting) {
			if got := r.Limit.Risk; math.IsNaN(got) != math.IsNaN(want[k]) || math.Abs(got-want[k]) > 1e-3 {
				t.Errorf("with %s, limit %d is %v, want %v", setting, k, got, want[k])
			}
		}
	}
}

func TestARandomLengthKeepsTheStoredTrials(t *testing.T) {
	out := fresh(t, small, "d=6")
	for length, want := range map[string]int{"random": 0, "fixed": 4} {
		if got := run(t, sweep.Options{Out: out}, small, "d=6", "prior.length="+length).Computed; got != want {
			t.Errorf("a %s length computed %d trials, want %d", length, got, want)
		}
	}
}

// written returns the path, in quotes, of a new file.
func written(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file.csv")
	check.OK(t, os.WriteFile(path, []byte(text), 0o666))
	return fmt.Sprintf("%q", path)
}

func TestACovarianceWithItsNamesReversedIsNoShift(t *testing.T) {
	risk := func(test string) summary.Mean {
		s, err := settings.Load(filepath.Join(inputs, "shift.toml"), "plot.formats=svg", "test.covariance.path="+filepath.Join(inputs, test))
		check.OK(t, err)
		result, err := sweep.Run(t.Context(), s, sweep.Options{Out: t.TempDir()})
		check.OK(t, err)
		return result.Table.Rows[0].Mean("risk")
	}
	if got, want := risk("sigma-reversed.csv"), risk("sigma.csv"); got != want || math.Abs(got.Value-2.59) > 2*got.SE {
		t.Errorf("the risk is %v, want %v, whose true mean is 2.59", got, want)
	}
}

func TestEveryFileOfACellFollowsTheNamesOfTheFirst(t *testing.T) {
	const cell = "n = 2\nd = 3\nrepeats = 2\n"
	sigma := "covariance = { kind = 'file', path = " + written(t, ",a,b,c\na,4,1,0\nb,1,2,0.5\nc,0,0.5,1\n") + " }\n"
	for _, setting := range []string{
		sigma + "prior = { kind = 'vector', path = %s }",
		sigma + "prior = { kind = 'file', path = %s }",
		sigma + "test.covariance = { kind = 'file', path = %s }",
		sigma + "optimal.prior = { kind = 'file', path = %s }",
		sigma + "model = 'mixture'\ncenter.direction = %s",
		strings.Replace(sigma, "covariance", "prior", 1) + "test.covariance = { kind = 'file', path = %s }",
	} {
		risks := func(vector string) (all string) {
			s := parse(t, cell+fmt.Sprintf(setting, written(t, vector)))
			for _, method := range s.Cells[0].Methods {
				all += s.Cells[0].Key + method.Key
			}
			return all + fmt.Sprint(columnOf(rows(t, fresh(t, cell+fmt.Sprintf(setting, written(t, vector))), "trials.csv"), "risk"))
		}
		if got, want := risks("feature,value\nc,3\na,1\nb,2\n"), risks("1\n2\n3\n"); got != want {
			t.Errorf("with %s, names give\n%s\nand positions\n%s", setting, got, want)
		}
		_, err := settings.Parse("test", cell+fmt.Sprintf(setting, written(t, "c,a,z\n3,1,2\n")))
		check.Refused(t, err, "lacks 1 of the 3 features of file.csv (b)")
	}
}

func columnOf(all []row, name string) (column []string) {
	for _, r := range all {
		column = append(column, r[name])
	}
	return column
}

// replicates returns a table of 50 patients in three rows each, which differ by a noise of the
// given size. The target y is noise too, and is the same for a patient's rows.
func replicates(t *testing.T, noise float64, withID bool) string {
	const patients, d = 50, 200
	var text strings.Builder
	table, errors := check.Gaussian(1, patients, d+1), check.Gaussian(2, 3*patients, d)
	for i := -1; i < 3*patients; i++ {
		cells := []string{"patient_id", "y"}
		if i >= 0 {
			cells = []string{fmt.Sprint("p", i%patients), fmt.Sprint(table.At(i%patients, d))}
		}
		for j := range d {
			if i < 0 {
				cells = append(cells, fmt.Sprint("x", j))
			} else {
				cells = append(cells, fmt.Sprint(table.At(i%patients, j)+noise*errors.At(i, j)))
			}
		}
		if !withID {
			cells = cells[1:]
		}
		fmt.Fprintln(&text, strings.Join(cells, ","))
	}
	return "model = 'data'\nn = 100\nestimators = ['ridge', 'zero']\nridge.lambda = 1\ndata.target = 'y'\ndata.path = " + written(t, text.String())
}

func TestTiedRowsStayOnOneSideOfASplit(t *testing.T) {
	copies, noisy := replicates(t, 0, false), replicates(t, 0.8, true)
	for _, c := range []struct {
		text, setting, notice string
		leaks, hasLimit       bool
	}{
		{copies, "seed=1", "100 rows repeat others", false, false},
		{copies, "data.independent=true n=61", "", true, false},
		{noisy, "data.group=patient_id", "", false, false},
		{noisy, "data.ignore=patient_id", "", true, true},
	} {
		var log strings.Builder
		out := t.TempDir()
		run(t, sweep.Options{Out: out, Log: &log}, c.text, strings.Fields(c.setting)...)
		results := rows(t, out, "summary.csv")
		ratio := results[0].number("risk") / results[1].number("risk") // nothing predicts noise better than its mean
		if c.leaks != (ratio < 1) || c.hasLimit == (results[1]["theory"] == "") || !strings.Contains(log.String(), c.notice) {
			t.Errorf("with %s the risk is %v of the constant's, whose limit is %q, and the log is\n%s", c.setting, ratio, results[1]["theory"], &log)
		}
	}
	_, err := sweep.Run(t.Context(), parse(t, noisy), sweep.Options{Out: t.TempDir()})
	check.Refused(t, err, "give data.group")
	_, err = sweep.Run(t.Context(), parse(t, copies, "n=148"), sweep.Options{Out: t.TempDir()})
	check.Refused(t, err, "no group to test on")
}
