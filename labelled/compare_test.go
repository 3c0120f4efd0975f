package labelled

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

func mustCompare(t *testing.T, data Data, options CompareOptions, candidates ...estimators.Estimator) *Comparison {
	t.Helper()
	c, err := Compare(t.Context(), testbackend.Get(t), data, candidates, options)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func entryOf(r Ranking, name string) Entry {
	return r.Entries[slices.IndexFunc(r.Entries, func(e Entry) bool { return strings.HasPrefix(e.Estimator, name) })]
}

// With a fold for each sample the shuffle does not matter, so all can be redone by hand.
func TestScoresAreThoseOfRefits(t *testing.T) {
	const n, lambda = 14, 0.2
	data := regression(n, 4)
	data.X.(*mat.Dense).Set(3, 0, math.NaN())
	c := mustCompare(t, data, CompareOptions{Options: Options{Impute: true}, Folds: 99}, estimators.Estimator{Lambda: new(lambda)})

	y, ridge, constant := data.Targets[0].Values, make([]float64, n), make([]float64, n)
	for row := range n {
		others := holdout.Without([]int{row}, n)
		ridge[row] = math.Pow(y[row]-ridgeByHand(data.X, y, others, (n-1)*lambda, row), 2)
		constant[row] = math.Pow(y[row]-stat.Mean(lists.Pick(y, others), nil), 2)
	}
	best, last := c.Targets[0].Entries[0], c.Targets[0].Entries[1]
	if c.Folds != n || best.Estimator != "ridge (lambda 0.2)" || last.Estimator != Baseline {
		t.Fatalf("got %+v", c)
	}
	wantNear(t, "ridge's RMSE", best.Score, math.Sqrt(stat.Mean(ridge, nil)))
	wantNear(t, "the constant's RMSE", last.Score, math.Sqrt(stat.Mean(constant, nil)))
	wantNear(t, "the standard error", best.SE, stat.StdDev(ridge, nil)/math.Sqrt(n)/(2*best.Score))
	gaps := make([]float64, n)
	for row := range n {
		gaps[row] = constant[row]/(2*last.Score) - ridge[row]/(2*best.Score)
	}
	wantNear(t, "the gap's standard error", last.BehindSE, stat.StdDev(gaps, nil)/math.Sqrt(n))
}

func TestTuningAndScalingStayInsideTheFolds(t *testing.T) {
	const n, groups = 18, 6
	data, e := regression(n, 25), estimators.Estimator{Standardize: true}
	for i := range n {
		data.Groups = append(data.Groups, fmt.Sprint(i%groups))
	}
	y, squares := data.Targets[0].Values, 0.0
	for group := range groups {
		fold := []int{group, group + groups, group + 2*groups}
		rows := holdout.Without(fold, n)
		x := mat.NewDense(len(rows), 25, nil)
		for k, i := range rows {
			x.SetRow(k, mat.Row(nil, i, data.X))
		}
		model, _ := mustFit(t, Data{X: x, Targets: []Target{{Values: lists.Pick(y, rows)}}, Groups: lists.Pick(data.Groups, rows)}, e, Options{})
		for _, i := range fold {
			squares += math.Pow(y[i]-mustPredict(t, model, data.X).Scores.At(i, 0), 2)
		}
	}
	wantNear(t, "the RMSE", entryOf(mustCompare(t, data, CompareOptions{}, e).Targets[0], "ridge").Score, math.Sqrt(squares/n))
}

func TestReplicatesLeakOnlyIfSaidToBeIndependent(t *testing.T) {
	const n, d = 40, 100
	specimens, noise, unrelated := gaussian(n/2, d, 4), gaussian(n, d, 5), gaussian(n/2, 1, 6)
	data := Data{X: noise, Targets: []Target{{Values: make([]float64, n)}}}
	noise.Apply(func(i, j int, value float64) float64 { return specimens.At(i/2, j) + value/100 }, noise)
	var groups []string
	for i := range n {
		data.Targets[0].Values[i], groups = unrelated.At(i/2, 0), append(groups, fmt.Sprint(i/2))
	}
	relative := func() float64 {
		r := mustCompare(t, data, CompareOptions{Folds: n}, estimators.Estimator{Structure: &estimators.Structure{}}).Targets[0]
		return entryOf(r, "ridge").Score / entryOf(r, Baseline).Score
	}
	leaked := relative()
	data.Groups = groups
	if honest := relative(); leaked > 0.1 || honest < 0.9 {
		t.Errorf("on pure noise ridge has %.2f of the constant's error, and %.2f with groups", leaked, honest)
	}
}

func TestRankingOfMixedTargets(t *testing.T) {
	data := classification(30, 8, 6, "u", "v", "w")
	data.Targets = append(data.Targets, Target{Name: "y", Values: mat.Col(nil, 5, data.X)})
	done := 0.0
	options := CompareOptions{Folds: 5, Seed: 7, Options: Options{Progress: func(share float64) { done += share }}}
	c := mustCompare(t, data, options, estimators.Estimator{})
	wantNear(t, "the progress", done, 1)
	wantNear(t, "the constant's error rate", entryOf(c.Targets[0], Baseline).Score, 2.0/3)
	wantNear(t, "its balanced error", *entryOf(c.Targets[0], Baseline).BalancedError, 2.0/3)
	wantNear(t, "its overall loss", entryOf(*c.Overall, Baseline).Score, 1)
	wantNear(t, "ridge's overall loss", entryOf(*c.Overall, "ridge").Score, 0)
	if !reflect.DeepEqual(c, mustCompare(t, data, options, estimators.Estimator{})) {
		t.Error("the same seed gave another result")
	}
}

func TestAnEstimatorThatFailsHasNoRank(t *testing.T) {
	data, svm := classification(40, 2, 0, "u", "v"), estimators.Estimator{Name: "svm"}
	c := mustCompare(t, data, CompareOptions{}, svm, estimators.Estimator{})
	if len(c.Targets[0].Entries) != 2 || len(c.Failures) != 1 || !strings.Contains(c.Failures[0].Reason, "not separable") {
		t.Errorf("got %+v", c)
	}
	_, err := Compare(t.Context(), testbackend.Get(t), data, []estimators.Estimator{svm}, CompareOptions{})
	wantRefusal(t, err, "svm, in fold 1")

	data.Targets[0].Labels[0] = "rare"
	c = mustCompare(t, data, CompareOptions{}, estimators.Estimator{Name: "average"}, estimators.Estimator{})
	if len(c.Failures) != 1 || !strings.Contains(c.Failures[0].Reason, "no sample of the class rare of the target kind") {
		t.Errorf("got %+v", c)
	}
}

func TestCandidates(t *testing.T) {
	ar1 := covariance.Spec{Kind: "ar1", Parameters: map[string]float64{"rho": 0.5}}
	for want, c := range map[string]struct {
		names  []string
		shared estimators.Estimator
		data   Data
	}{
		"optimal (diagonal); empirical":               {names: []string{"optimal", "empirical"}, data: regression(3, 9)},
		"ridge (lambda 2); bayes (prior ar1:rho=0.5)": {[]string{"ridge", "bayes", "ridge"}, estimators.Estimator{Lambda: new(2.0), Prior: ar1}, regression(3, 9)},
	} {
		candidates, err := Candidates(c.names, c.shared, c.data, Options{})
		var got []string
		for _, e := range candidates {
			got = append(got, Describe(e))
		}
		if err != nil || strings.Join(got, "; ") != want {
			t.Errorf("got %q and %v, want %s", got, err, want)
		}
	}
	_, err := Candidates([]string{"min-norm"}, estimators.Estimator{Lambda: new(1.0)}, regression(3, 9), Options{})
	wantRefusal(t, err, "suits none")
}

// Each row of centred columns is minus the sum of the others, so noise would seem to be predicted.
func TestColumnsCentredBeforehandGetTheErrorOfAnIntercept(t *testing.T) {
	const n = 12
	data, options := regression(n, 40), CompareOptions{Folds: n}
	data.X = check.Centered(data.X.(*mat.Dense))
	floats.AddConst(-floats.Sum(data.Targets[0].Values)/n, data.Targets[0].Values)
	score := func(e estimators.Estimator) float64 {
		return entryOf(mustCompare(t, data, options, e).Targets[0], "ridge").Score
	}
	wantNear(t, "the RMSE", score(estimators.Estimator{NoIntercept: true}), score(estimators.Estimator{})*(n-1)/n)
}

func TestAWrongCovarianceOrPriorIsRefusedBeforeAnyFold(t *testing.T) {
	wrong := covariance.Spec{Kind: "ar1", Parameters: map[string]float64{"rho": 2}}
	for _, e := range []estimators.Estimator{{Name: "min-variance", Covariance: wrong}, {Name: "empirical-prior", Prior: wrong}} {
		_, err := Compare(t.Context(), testbackend.Get(t), regression(12, 20), []estimators.Estimator{{}, e}, CompareOptions{})
		wantRefusal(t, err, "rho must lie")
	}
}
