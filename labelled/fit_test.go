package labelled

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
)

func TestOrderOfClasses(t *testing.T) {
	for _, c := range []struct {
		target   Target
		positive string
		classes  []string
		values   []float64
	}{
		{Target{Labels: []string{"b", "a", "b"}}, "", []string{"a", "b"}, []float64{1, 0, 1}},
		{Target{Labels: []string{"b", "a", "b"}}, "a", []string{"b", "a"}, []float64{0, 1, 0}},
		{Target{Labels: []string{"b", "a", "c"}}, "b", []string{"not b", "b"}, []float64{1, 0, 0}},
		{Target{Values: []float64{10, 9, -1}}, "", []string{"-1", "9", "10"}, []float64{2, 1, 0}},
		{Target{Values: []float64{1, 2, 1}}, "+1.0", []string{"2", "1"}, []float64{1, 0, 1}},
	} {
		got, err := code(c.target, true, c.positive)
		if err != nil || !slices.Equal(got.Classes, c.classes) || !slices.Equal(got.values, c.values) {
			t.Errorf("%v with %q positive: got %v, %v", c.target, c.positive, got, err)
		}
	}
}

func TestGroupsAreLeftOutWhole(t *testing.T) {
	const n, lambda = 15, 0.3
	data := regression(n, 20)
	for i := range n {
		data.Groups = append(data.Groups, fmt.Sprint("specimen ", i*i%5))
	}
	y, squares := data.Targets[0].Values, 0.0
	for row := range n {
		others := slices.DeleteFunc(holdout.Without(nil, n), func(i int) bool { return data.Groups[i] == data.Groups[row] })
		squares += math.Pow(y[row]-ridgeByHand(data.X, y, others, n*lambda, row), 2)
	}
	_, report := mustFit(t, data, estimators.Estimator{Lambda: new(lambda)}, Options{})
	wantNear(t, "the RMSE", *report.Targets[0].RMSE, math.Sqrt(squares/n))
}

// The held-out scores of three classes are those of real refits at the one λ that is reported.
func TestErrorOfSeveralClasses(t *testing.T) {
	const n = 31
	classes := []string{"u", "v", "w"}
	data := classification(n, 20, 2.5, classes...)
	for i := 0; i < n; i += len(classes) { // so that the first class alone would choose a far smaller λ
		data.X.(*mat.Dense).Set(i, 0, 20)
	}
	model, report := mustFit(t, data, estimators.Estimator{}, Options{})
	penalty, labels, fitted := n**report.Targets[0].Lambda, data.Targets[0].Labels, mustPredict(t, model, data.X)
	var mistakes, balanced float64
	for row := range n {
		for k, class := range classes {
			y := slices.Repeat([]float64{-1}, n)
			for i := k; i < n; i += len(classes) {
				y[i] = 1
			}
			wantNear(t, "the held-out score of "+class, report.HeldOut.Scores.At(row, k), ridgeByHand(data.X, y, holdout.Without([]int{row}, n), penalty, row))
			wantNear(t, "the score of "+class, fitted.Scores.At(row, k), ridgeByHand(data.X, y, holdout.Without(nil, n), penalty, row))
		}
		if report.HeldOut.Targets[0].Labels[row] != labels[row] {
			mistakes++
			balanced += 1 / float64(3*tally(labels)[labels[row]])
		}
	}
	if mistakes == 0 {
		t.Fatal("the classes are too far apart to test the count")
	}
	wantNear(t, "the error", *report.Targets[0].Error, mistakes/n)
	wantNear(t, "the balanced error", *report.Targets[0].BalancedError, balanced)
}

func TestGapsGetTheMeansOfTheFittedSamples(t *testing.T) {
	const n, lambda = 9, 0.5
	all := regression(n+1, 4)
	x, y := all.X.(*mat.Dense), all.Targets[0].Values
	x.Set(0, 1, math.NaN())
	x.Set(n, 0, math.NaN())
	data := Data{X: x.Slice(0, n, 0, 4), Targets: []Target{{Name: "y", Values: y[:n]}}}
	model, report := mustFit(t, data, estimators.Estimator{Lambda: new(lambda)}, Options{Impute: true})
	wantNear(t, "the prediction", mustPredict(t, model, x.Slice(n, n+1, 0, 4)).Scores.At(0, 0), ridgeByHand(x, y, holdout.Without(nil, n), n*lambda, n))
	if !math.IsNaN(x.At(0, 1)) || !strings.Contains(fmt.Sprint(report.Notices), "filled 1 missing value") {
		t.Errorf("the gap is now %v, with the notices %q", x.At(0, 1), report.Notices)
	}
}

func TestSlipsInLabelsGetANotice(t *testing.T) {
	for notice, target := range map[string]Target{
		`counted all with the usual spelling`: {Labels: []string{"ALL", "all", "AML", "AML", "ALL", "all"}},
		"only one sample of AML":              {Labels: []string{"ALL", "ALL", "AML"}},
		"Options.Classify":                    {Values: []float64{0, 1, 0, 1, 0, 1, 0, 1}},
	} {
		c, err := code(target, false, "")
		if err != nil || len(c.notices(nil)) != 1 || !strings.Contains(c.notices(nil)[0], notice) {
			t.Errorf("got %q and %v, want %q", c.notices(nil), err, notice)
		}
	}
}

func TestBadDataIsRefused(t *testing.T) {
	x, y := gaussian(12, 3, 1), regression(12, 3).Targets
	for cause, c := range map[string]struct {
		data    Data
		options Options
	}{
		"X is empty":             {data: Data{X: new(mat.Dense), Targets: y}},
		"there is no target":     {data: Data{X: x}},
		"there are 1 names":      {data: Data{X: x, Targets: y, Features: Features{Names: []string{"a"}}}},
		"1 have a group":         {data: Data{X: x, Targets: y, Groups: []string{"a"}}},
		"has 1 values":           {data: Data{X: x, Targets: []Target{{Values: []float64{1}}}}},
		"only one class, u":      {data: classification(12, 3, 1, "u")},
		"too many for classes":   {Data{X: x, Targets: y}, Options{Classify: true}},
		"no label of the target": {classification(12, 3, 1, "u", "v"), Options{Positive: "w"}},
	} {
		_, _, err := Fit(t.Context(), testbackend.Get(t), c.data, estimators.Estimator{}, c.options)
		wantRefusal(t, err, cause)
	}
	model, _ := mustFit(t, regression(12, 4), estimators.Estimator{}, Options{})
	_, err := model.Predict(t.Context(), testbackend.Get(t), x)
	wantRefusal(t, err, "rows of 4 features")
}

func TestAFitCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, _, err := Fit(ctx, testbackend.Get(t), regression(12, 30), estimators.Estimator{}, Options{Progress: func(float64) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
