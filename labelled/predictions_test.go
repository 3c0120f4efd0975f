package labelled

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// reopened returns the model after a trip through its file.
func reopened(t *testing.T, model *Model) *Model {
	var file bytes.Buffer
	check.OK(t, model.Write(&file))
	model, err := Read(bytes.NewReader(file.Bytes()), int64(file.Len()))
	check.OK(t, err)
	return model
}

func mentions(notices []string, text string) bool {
	return slices.ContainsFunc(notices, func(notice string) bool { return strings.Contains(notice, text) })
}

// families returns groups of 6, whose target is mostly the effect of the group.
func families(groups int, seed uint64) Data {
	const size = 6
	x, effects, noise := gaussian(groups*size, 3, seed), gaussian(groups, 1, seed+1), gaussian(groups*size, 1, seed+2)
	data := Data{X: x, Targets: []Target{{Name: "y"}}}
	for i := range groups * size {
		data.Targets[0].Values = append(data.Targets[0].Values, x.At(i, 0)+effects.At(i/size, 0)+0.3*noise.At(i, 0))
		data.Groups = append(data.Groups, fmt.Sprint(i/size))
	}
	return data
}

func TestAnIntervalHoldsForNewGroups(t *testing.T) {
	const draws = 150
	for _, c := range []struct {
		groups int
		level  float64
	}{{20, 0.95}, {6, 0.85}} {
		covered := 0.0
		for draw := range uint64(draws) {
			model, _ := mustFit(t, families(c.groups, 6*draw), estimators.Estimator{}, Options{})
			widths, err := model.HalfWidths(c.level)
			check.OK(t, err)
			fresh := families(40, 6*draw+3)
			misses := floats.SubTo(make([]float64, 240), fresh.Targets[0].Values, mustPredict(t, model, fresh.X).Targets[0].Values)
			covered += float64(floats.Count(func(miss float64) bool { return math.Abs(miss) <= widths[0] }, misses)) / 240 / draws
		}
		t.Logf("from %d groups, an interval of %v covers %.3f", c.groups, c.level, covered)
		if math.Abs(covered-c.level) > 0.025 {
			t.Fail()
		}
	}
	model, _ := mustFit(t, families(6, 0), estimators.Estimator{}, Options{})
	_, err := reopened(t, model).HalfWidths(0.95)
	wantRefusal(t, err, "6 groups")
}

func TestEachGroupWeighsTheSameInAnInterval(t *testing.T) {
	// The sizes 1 to 4 weigh a quarter of a group each, 0.5 and 9 a half each, and 7 a whole one.
	check.Close(t, "the errors", oneForEachGroup([]float64{1, 2, 3, 4, 9, 0.5, 7}, []int{0, 0, 0, 0, 1, 1, 2}), []float64{1, 7, 9}, 0)
}

func TestASampleOfWeight0IsAsIfAbsent(t *testing.T) {
	const n, d = 40, 5
	data := regression(n, d)
	x := data.X.(*mat.Dense)
	x.SetRow(0, slices.Repeat([]float64{1e4}, d))
	x.Set(3, 0, math.NaN())
	data.SampleWeights = append([]float64{0}, slices.Repeat([]float64{1}, n-1)...)
	rest := Data{X: x.Slice(1, n, 0, d), Targets: []Target{{Name: "y", Values: data.Targets[0].Values[1:]}}, SampleWeights: data.SampleWeights[1:]}
	unmeasured := Data{X: x, Targets: []Target{{Name: "y", Values: append([]float64{math.NaN()}, rest.Targets[0].Values...)}}}
	options := Options{Impute: true}
	for _, e := range []estimators.Estimator{{}, {Kernel: estimators.Kernel{Kind: "rbf"}, Standardize: true}} {
		want, wantReport := mustFit(t, rest, e, options)
		wantComparison, err := Compare(t.Context(), check.Backend(t), rest, []estimators.Estimator{e}, CompareOptions{Options: options})
		check.OK(t, err)
		for _, data := range []Data{data, unmeasured} {
			got, report := mustFit(t, data, e, options)
			check.Near(t, "the predictions", mustPredict(t, got, rest.X).Scores, mustPredict(t, want, rest.X).Scores, 1e-9)
			check.Close(t, "the held-out ones", report.HeldOut.Targets[0].Values[1:], wantReport.HeldOut.Targets[0].Values, 1e-9)
			comparison, err := Compare(t.Context(), check.Backend(t), data, []estimators.Estimator{e}, CompareOptions{Options: options})
			check.OK(t, err)
			check.Close(t, "those of a comparison", comparison.HeldOut(Describe(e)).Targets[0].Values[1:], wantComparison.HeldOut(Describe(e)).Targets[0].Values, 1e-9)
			if report.N != n || report.HeldOut.Targets[0].has(0) {
				t.Errorf("of %d samples, the first gets %v", report.N, report.HeldOut.Targets[0].Values[0])
			}
		}
	}
}

func TestCovariatesThatTheSamplesDoNotDetermineGiveNoPrediction(t *testing.T) {
	labels := func(name, letters string) Covariate { return Covariate{Name: name, Labels: strings.Split(letters, "")} }
	numbers := func(name string, values ...float64) Covariate { return Covariate{Name: name, Values: values} }
	for name, c := range map[string]struct {
		fitted, fresh []Covariate // the first are repeated
		want          []bool      // whether each fresh row has a prediction
	}{
		"crossed": {[]Covariate{labels("site", "aabb"), labels("year", "1212")}, []Covariate{labels("site", "ab"), labels("year", "21")}, []bool{true, true}},
		"nested":  {[]Covariate{labels("site", "aabc"), labels("land", "uuuv")}, []Covariate{labels("site", "acac"), labels("land", "uvvu")}, []bool{true, true, false, false}},
		"a number for each level": {
			[]Covariate{labels("site", "abab"), numbers("altitude", 0.1, 700, 0.1, 700)}, []Covariate{labels("site", "abb"), numbers("altitude", 0.1, 700, 690)}, []bool{true, true, false},
		},
		"constant":  {[]Covariate{numbers("dose", 0.3, 0.3, 0.3, 0.3)}, []Covariate{numbers("dose", 0.3, 0)}, []bool{true, false}},
		"collinear": {[]Covariate{numbers("born", 1950, 1961, 1972, 1990), numbers("age", 70, 59, 48, 30)}, []Covariate{numbers("born", 1980, 1980), numbers("age", 40, 41)}, []bool{true, false}},
	} {
		data := regression(24, 3)
		for _, covariate := range c.fitted {
			covariate.Values, covariate.Labels = repeatSix(covariate.Values), repeatSix(covariate.Labels)
			data.Covariates = append(data.Covariates, covariate)
		}
		model, _ := mustFit(t, data, estimators.Estimator{}, Options{})
		p, err := reopened(t, model).Predict(t.Context(), check.Backend(t), gaussian(len(c.want), 3, 9), c.fresh...)
		check.OK(t, err)
		for row, want := range c.want {
			if p.Targets[0].has(row) != want {
				t.Errorf("%s: row %d gets %v", name, row, p.Targets[0].Values[row])
			}
		}
		lacks := slices.Contains(c.want, false)
		if mentions(p.Notices, "no prediction") != lacks || (model.oldestFormat() == 3) != lacks {
			t.Errorf("%s: the format is %d, and the notices are %q", name, model.oldestFormat(), p.Notices)
		}
	}
}

func repeatSix[T any](values []T) []T {
	if values == nil {
		return nil
	}
	return slices.Repeat(values, 6)
}

func TestOnlyRowsFarOutsideLoseTheirIntervals(t *testing.T) {
	for _, d := range []int{1, 10, 500} {
		for _, e := range []estimators.Estimator{{}, {Standardize: true}, {Kernel: estimators.Kernel{Kind: "rbf", Gamma: 0.1 / float64(d)}}} {
			model, _ := mustFit(t, regression(60, d), e, Options{})
			fresh := gaussian(300, d, 7)
			floats.AddConst(12, fresh.RawRowView(5))
			floats.AddConst(-12, fresh.RawRowView(6))
			fresh.Set(7, d-1, -999)
			model = reopened(t, model)
			p := mustPredict(t, model, fresh)
			low, high, err := model.Intervals(p, 0.9)
			check.OK(t, err)
			if !slices.Equal(p.Outside, []int{5, 6, 7}) || !mentions(p.Notices, "rows 6, 7, 8") || floats.Count(math.IsNaN, slices.Concat(low.RawMatrix().Data, high.RawMatrix().Data)) != 6 {
				t.Errorf("%s with d = %d: the rows %v are outside, and the notices are %q", Describe(e), d, p.Outside, p.Notices)
			}
			if alone := mustPredict(t, model, fresh.Slice(5, 6, 0, d)); len(alone.Outside) != 1 {
				t.Errorf("%s with d = %d: a far row alone is not outside", Describe(e), d)
			}
		}
	}
}

func TestNoFittedSampleIsOutsideButAFarCovariateIs(t *testing.T) {
	const n = 200
	data := regression(n, 2)
	data.X.(*mat.Dense).Set(0, 0, 1e3)
	data.Covariates = []Covariate{{Name: "age", Values: gaussian(n, 1, 5).RawMatrix().Data}}
	model, _ := mustFit(t, data, estimators.Estimator{}, Options{})
	data.Covariates[0].Values[9] = 20
	p, err := model.Predict(t.Context(), check.Backend(t), data.X, data.Covariates...)
	check.OK(t, err)
	if !slices.Equal(p.Outside, []int{9}) {
		t.Errorf("the rows %v are outside", p.Outside)
	}
}

// rareCases returns samples of which 13 in 100 are cases, which are shifted a little in every feature.
func rareCases(n int, seed uint64) Data {
	const d = 5000
	x, shift, labels := gaussian(n, d, seed), gaussian(1, d, 1).RawRowView(0), slices.Repeat([]string{"control"}, n)
	for i := range labels {
		if 13*i%100 < 13 {
			labels[i] = "sick"
			floats.AddScaled(x.RawRowView(i), 0.14, shift)
		}
	}
	return Data{X: x, Targets: []Target{{Name: "kind", Labels: labels}}}
}

func errorRate(got, want []string) float64 {
	wrong := slices.DeleteFunc(lists.Positions(len(want)), func(i int) bool { return got[i] == want[i] })
	return float64(len(wrong)) / float64(len(want))
}

func wantLikeliestLabels(t *testing.T, model *Model, p *Predictions) {
	t.Helper()
	probabilities, err := model.Probabilities(p.Scores)
	check.OK(t, err)
	for i, label := range p.Targets[0].Labels {
		if ofClasses := probabilities[0].RawRowView(i); ofClasses[slices.Index(model.outputs[0].Classes, label)] < slices.Max(ofClasses)-1e-12 {
			t.Fatalf("row %d is labelled %s, at the probabilities %v", i, label, ofClasses)
		}
	}
}

func TestRareCasesAreLabelledWhereTheyAreLikeliest(t *testing.T) {
	data, fresh := rareCases(100, 2), rareCases(300, 3)
	model, report := mustFit(t, data, estimators.Estimator{}, Options{})
	model = reopened(t, model)
	p := mustPredict(t, model, fresh.X)
	wantLikeliestLabels(t, model, p)
	comparison, err := Compare(t.Context(), check.Backend(t), data, []estimators.Estimator{{}}, CompareOptions{})
	check.OK(t, err)
	delivered, printed, compared := errorRate(p.Targets[0].Labels, fresh.Targets[0].Labels), *report.Targets[0].Error, entryOf(comparison.Targets[0], "ridge").Score
	t.Logf("the error is %.3f on new samples, %.3f in the report, and %.3f in a comparison", delivered, printed, compared)
	if max(delivered, printed, compared) > 0.05 { // naming no case would give 0.13
		t.Fail()
	}
	wantNear(t, "the error of the held-out labels", errorRate(report.HeldOut.Targets[0].Labels, data.Targets[0].Labels), printed)
	wantNear(t, "that of the comparison's", errorRate(comparison.HeldOut("ridge").Targets[0].Labels, data.Targets[0].Labels), compared)
}

func TestTheLabelIsTheLikeliestClassUnderEveryRule(t *testing.T) {
	for _, classes := range [][]string{{"a", "b"}, {"a", "b", "b", "b"}, {"a", "b", "c", "c"}} {
		for _, gap := range []float64{0, 1} {
			for _, e := range []estimators.Estimator{{}, {Name: "min-norm"}, {Name: "average"}, {Name: "svm", C: new(0.1)}} {
				kind, _ := e.Kind()
				for _, balance := range slices.Compact([]bool{false, kind.SampleWeights}) {
					model, _ := mustFit(t, classification(24, 8, gap, classes...), e, Options{BalanceClasses: balance})
					wantLikeliestLabels(t, model, mustPredict(t, model, gaussian(100, 8, 5)))
				}
			}
		}
	}
}

func TestBalancingStillFindsTheRareClass(t *testing.T) {
	data := classification(400, 10, 0.8, append([]string{"rare"}, slices.Repeat([]string{"common"}, 9)...)...)
	_, plain := mustFit(t, data, estimators.Estimator{}, Options{})
	_, balanced := mustFit(t, data, estimators.Estimator{}, Options{BalanceClasses: true})
	if with, without := *balanced.Targets[0].BalancedError, *plain.Targets[0].BalancedError; with > without-0.1 {
		t.Errorf("the balanced error is %v with balancing, and %v without", with, without)
	}
}

func TestFoldsDoNotTipAVerySoftMargin(t *testing.T) {
	data := classification(26, 5, 5, "a", "b") // 10 folds cannot all hold as many of each class
	comparison, err := Compare(t.Context(), check.Backend(t), data, []estimators.Estimator{{Name: "svm", C: new(1e-4)}}, CompareOptions{})
	check.OK(t, err)
	if best := comparison.Targets[0].Entries[0]; best.Score > 0 {
		t.Errorf("the best is %s, with an error of %v", best.Estimator, best.Score)
	}
}

func TestUnlikeScalesGetANoticeWhereTheyMatter(t *testing.T) {
	data := regression(30, 8)
	if _, report := mustFit(t, data, estimators.Estimator{Lambda: new(1.0)}, Options{}); mentions(report.Notices, "Standardize") {
		t.Errorf("like scales get the notices %q", report.Notices)
	}
	x := data.X.(*mat.Dense)
	x.SetCol(2, mat.Col(nil, 2, check.Scale(1e3, x)))
	for want, candidates := range map[bool][]estimators.Estimator{
		true:  {{Lambda: new(1.0)}, {Name: "average"}, {Name: "min-norm", Kernel: estimators.Kernel{Kind: "laplace", Gamma: 1}}},
		false: {{Lambda: new(1.0), Standardize: true}, {Name: "min-norm"}, {Lambda: new(0.0)}},
	} {
		for _, e := range candidates {
			data := data
			if e.Name == "average" {
				data.Targets = classification(30, 8, 0, "a", "b").Targets
			}
			if _, report := mustFit(t, data, e, Options{}); mentions(report.Notices, "column 3 varies over 100 times as much as 7 of the 8") != want {
				t.Errorf("%s gets the notices %q", Describe(e), report.Notices)
			}
		}
	}
}
