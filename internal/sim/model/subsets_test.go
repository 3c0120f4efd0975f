package model_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/test/check"
)

// A study is a file whose first column is the target.
type study struct {
	x, y     *mat.Dense
	settings string
}

func newStudy(t *testing.T, rows, d int) study {
	x := check.Entries(rows, d, func(_, j int) float64 { return float64(10 + j) })
	x.Add(x, check.Gaussian(1, rows, d))
	y := check.Add(check.Mul(x, check.Gaussian(2, d, 1)), 1, check.Gaussian(3, rows, 1))
	var table mat.Dense
	table.Augment(y, x)
	header := "y"
	for j := range d {
		header += fmt.Sprint(",x", j)
	}
	return study{x, y, "model = 'data'\ncolumns = ['norm']\ndata = { target = 'y', path = " + saved(t, header+"\n", &table) + " }"}
}

// errors returns the test error, the norm and the training error of a fit with an intercept.
func (s study) errors(train []int, fit fit) []float64 {
	x, y := check.Pick(s.x, train), check.Pick(s.y, train)
	w := fit(check.Centered(x), check.Centered(y))
	meanSquare := func(rows []int) float64 {
		predicted := check.Add(check.Mul(check.Add(check.Pick(s.x, rows), -1, check.Means(x)), w), 1, check.Means(y))
		return squares(check.Add(predicted, -1, check.Pick(s.y, rows))) / float64(len(rows))
	}
	return []float64{meanSquare(check.Others(s.y.RawMatrix().Rows, train)), mat.Norm(w, 2), meanSquare(train)}
}

func TestALearningCurveIsExactOnItsSplit(t *testing.T) {
	for _, d := range []int{4, 15, 50} {
		s := newStudy(t, 24, d)
		e := setUp(t, s.settings, "n = 10\nestimators = ['ridge', 'descent', 'zero']",
			"ridge.lambda = [0, 0.5, -0.001, 'oracle', 'loo', 'gcv']\ndescent = { method = 'flow', time = 2 }")
		var train []int
		for _, target := range e.data()["y"].RawMatrix().Data {
			train = append(train, slices.Index(s.y.RawMatrix().Data, target))
		}
		got := e.outcomes(0)
		fits := []fit{ridge(0), ridge(0.5), ridge(-0.001), ridge(got[3].Tuned), ridge(got[4].Tuned), ridge(got[5].Tuned), flow(2), ridge(1e300)}
		for k, o := range got {
			check.OK(t, o.Err)
			check.Close(t, fmt.Sprintf("method %d at d = %d", k, d), []float64{o.Risk, o.Norm, o.TrainError}, s.errors(train, fits[k]), 1e-8)
			if lambda := k < 6 && k != 2; lambda && o.Risk < got[3].Risk*(1-1e-9) {
				t.Errorf("method %d has the error %v, below the oracle's %v", k, o.Risk, got[3].Risk)
			}
		}
	}
}

func TestALearningCurveAgreesWithSplitsOfItsOwn(t *testing.T) {
	s, r := newStudy(t, 20, 30), newDice()
	e := setUp(t, s.settings, "n = 8\nestimators = ['min-norm']")
	got, want := make([]float64, 200), make([]float64, 400)
	for repeat := range got {
		got[repeat] = e.outcome(repeat).Risk
	}
	for repeat := range want {
		want[repeat] = s.errors(r.Perm(20)[:8], ridge(0))[0]
	}
	wantSameMean(t, "the test error", got, want)

	for settings, cause := range map[string]string{
		"n = 20":       "n = 20 leaves no rows to test on",
		"n = 5\nd = 3": "d does not apply to the data model",
		"n = 5\nestimators = ['descent']\ndescent.start = 'bayes'": "descent needs more",
	} {
		_, err := open(t, s.settings, settings)
		check.Refused(t, err, cause)
	}
}

func TestRepeatedRowsLeaveNoFalseDirection(t *testing.T) {
	distinct := newStudy(t, 6, 40)
	twice := []int{0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 4, 5}
	s := study{x: check.Pick(distinct.x, twice), y: check.Gaussian(4, 12, 1)}
	var table mat.Dense
	table.Augment(s.y, s.x)
	e := setUp(t, "model = 'data'\nn = 9\nestimators = ['min-norm']\ndata = { target = 1, path = "+saved(t, "", &table)+" }")
	var train []int
	for _, target := range e.data()["y"].RawMatrix().Data {
		train = append(train, slices.Index(s.y.RawMatrix().Data, target))
	}
	check.Number(t, "the test error", e.outcome(0).Risk, s.errors(train, ridge(1e-9))[0], 1e-6)
}

func TestTheLearningCurveOfWheatFollowsItsTheory(t *testing.T) {
	const path = "../../../../shared/data/wheat.csv"
	if _, err := os.Stat(path); err != nil || testing.Short() {
		t.Skip("it needs the public data, and a second")
	}
	e := setUp(t, "model = 'data'\nn = 200\nestimators = ['ridge']\nridge.lambda = [0.3, 1, 10]", "data = { target = 'y1', features = 'x*', path = '"+path+"' }")
	e.wantLimits(8, 0.1)
}

func TestARowThatStandsOutLeavesALearningCurveWithoutItsTheory(t *testing.T) {
	for _, outlier := range []float64{0, 1000} {
		table := check.Gaussian(1, 80, 11)
		table.Set(0, 5, outlier)
		e := setUp(t, "model = 'data'\nn = 30\nestimators = ['min-norm']\ndata = { target = 1, path = "+saved(t, "", table)+" }")
		if outlier == 0 {
			e.wantLimits(40, 0.1)
		} else if risk := e.limits()[0].Risk; !math.IsNaN(risk) {
			t.Errorf("the limit is %v", risk)
		}
	}
}

func TestTheTestRowsAreThoseOfTheGroupsThatTrainingLeavesWhole(t *testing.T) {
	const rows, groups = 24, 6
	s := newStudy(t, rows, 3)
	var table, withGroup mat.Dense
	table.Augment(s.y, s.x)
	withGroup.Augment(&table, check.Entries(rows, 1, func(i, _ int) float64 { return float64(i % groups) }))
	e := setUp(t, "model = 'data'\nn = 10\nestimators = ['zero']\ndata = { target = 'y', group = 'g', path = "+saved(t, "y,a,b,c,g\n", &withGroup)+" }")
	train, touched := e.data()["y"], map[int]bool{}
	for _, target := range train.RawMatrix().Data {
		touched[slices.Index(s.y.RawMatrix().Data, target)%groups] = true
	}
	want := 0.0
	for i := range rows {
		if !touched[i%groups] {
			want += math.Pow(s.y.At(i, 0)-mat.Sum(train)/10, 2) / (rows / 2)
		}
	}
	if len(touched) != groups/2 {
		t.Errorf("10 rows came from %d groups of 4", len(touched))
	}
	check.Number(t, "the test error", e.outcome(0).Risk, want, 1e-12)
}
