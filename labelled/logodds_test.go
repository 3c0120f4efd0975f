package labelled

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// At the minimum, the intercept makes each class's weighted probabilities add up to its weight. No calibration would keep that.
func TestLogisticProbabilitiesAreItsOwn(t *testing.T) {
	for format, classes := range map[int][]string{1: {"u", "v"}, 4: {"u", "v", "w"}} {
		for _, quick := range []bool{false, true} {
			data := classification(31, 12, 1.5, classes...)
			model, report := mustFit(t, data, estimators.Estimator{Name: "logistic", Lambda: new(0.1), Quick: quick}, Options{BalanceClasses: true})
			if skipped := report.Targets[0].Error == nil; skipped != quick || model.oldestFormat() != format {
				t.Errorf("quick is %v: got the error %v and the format %d", quick, report.Targets[0].Error, model.oldestFormat())
			}
			model = reopened(t, model)
			p := mustPredict(t, model, data.X)
			wantLikeliestLabels(t, model, p)
			probabilities, err := model.Probabilities(p.Scores)
			check.OK(t, err)
			sums, counts := make([]float64, len(classes)), tally(data.Targets[0].Labels)
			for i, label := range data.Targets[0].Labels {
				floats.AddScaled(sums, 1/float64(counts[label]), probabilities[0].RawRowView(i))
			}
			check.Close(t, "the sums of the probabilities", sums, slices.Repeat([]float64{1}, len(classes)), 1e-7)
		}
	}
}

// Without a signal the error must be near that of a guess: not below it by tuning, nor far above it
// by the tilt that leaving a sample out gives the intercept.
func TestLogisticErrorOnNoise(t *testing.T) {
	const n, draws = 30, 12
	for _, classes := range [][]string{{"u", "v"}, {"u", "v", "w"}} {
		for _, e := range []estimators.Estimator{{Name: "logistic"}, {Name: "logistic", Lambda: new(1e4)}} {
			sum := 0.0
			for seed := range uint64(draws) {
				data := classification(n, 50, 0, classes...)
				data.X = gaussian(n, 50, seed)
				_, report := mustFit(t, data, e, Options{})
				sum += *report.Targets[0].Error
			}
			if mean, guess := sum/draws, 1-1/float64(len(classes)); math.Abs(mean-guess) > 0.08 {
				t.Errorf("%s reports the mean error %.3f for %d classes of noise", Describe(e), mean, len(classes))
			}
		}
	}
}

// Batches that were centred are fitted as covariates in the folds, but no model knows a new sample's batch.
func TestLogisticGainsNothingFromCentredBatches(t *testing.T) {
	const n, batch = 60, 15
	data := classification(n, 200, 0, "u", "v")
	x, labels := data.X.(*mat.Dense), data.Targets[0].Labels
	for first := 0; first < n; first += batch {
		rows := x.Slice(first, first+batch, 0, 200).(*mat.Dense)
		rows.Copy(check.Centered(rows))
		for i := first + 4; i < first+batch; i++ { // the batch nearly tells the class
			labels[i] = []string{"u", "v"}[first/batch%2]
		}
	}
	e := estimators.Estimator{Name: "logistic"}
	_, report := mustFit(t, data, e, Options{})
	compared := entryOf(mustCompare(t, data, CompareOptions{}, e).Targets[0], "logistic")
	if own := *report.Targets[0].Error; !mentions(report.Notices, "linear relations") || min(own, compared.Score) < 0.33 {
		t.Errorf("got the errors %v and %v on noise, with the notices %q", own, compared.Score, report.Notices)
	}
}

// The weights of the batches lean against each held-out label, which must not make every label wrong.
func TestLogisticLosesNothingToCentredBatches(t *testing.T) {
	const n, d, batch = 60, 200, 10
	data := classification(n, d, 0, "u", "v")
	for first := 0; first < n; first += batch {
		rows := data.X.(*mat.Dense).Slice(first, first+batch, 0, d).(*mat.Dense)
		rows.Copy(check.Centered(rows))
	}
	for _, e := range []estimators.Estimator{{}, {Lambda: new(1e3)}, {L1Ratio: new(1.0)}} {
		e.Name = "logistic"
		_, report := mustFit(t, data, e, Options{})
		compared := entryOf(mustCompare(t, data, CompareOptions{}, e).Targets[0], Describe(e))
		if own := *report.Targets[0].Error; max(math.Abs(own-0.5), math.Abs(compared.Score-0.5)) > 0.2 {
			t.Errorf("%s has the errors %v and %v on noise", Describe(e), own, compared.Score)
		}
	}
}

// Leaving a sample out tilts the intercept. What remains once that is undone must not rank the classes.
func TestAConstantLogisticFitHasTheAUCOfAGuess(t *testing.T) {
	_, report := mustFit(t, classification(41, 50, 0, "u", "v"), estimators.Estimator{Name: "logistic", Lambda: new(1e100)}, Options{})
	wantNear(t, "the AUC", *report.Targets[0].AUC, 0.5)
}

// The fold that holds the lone sample out has none of its class left, and can only get it wrong.
func TestLogisticIsRankedWhereAClassHasOneSample(t *testing.T) {
	const n = 40
	for _, others := range [][]string{{"u"}, {"u", "v"}, {"a", "u", "v"}} {
		data := Data{X: gaussian(n, 5, 1), Targets: []Target{{Name: "y", Labels: []string{"lone"}}}}
		for row := 1; row < n; row++ {
			data.X.(*mat.Dense).Set(row, 0, 20*float64(row%len(others)))
			data.Targets[0].Labels = append(data.Targets[0].Labels, others[row%len(others)])
		}
		for _, e := range []estimators.Estimator{{Name: "logistic"}, {Name: "logistic", L1Ratio: new(1.0)}} {
			c := mustCompare(t, data, CompareOptions{}, e)
			got := c.HeldOut(Describe(e)).Targets[0].Labels
			if want := data.Targets[0].Labels; got[0] == want[0] || !slices.Equal(got[1:], want[1:]) {
				t.Errorf("%s gives the labels %v", Describe(e), got)
			}
		}
	}
}

// The fold that lacks the lone class has no minimum, so its fits at larger penalties can be a wild guide to the next.
// At the final minimum, the intercept makes the probabilities of that class add up to 1.
func TestLogisticIsTunedOnAFoldThatLacksAClass(t *testing.T) {
	const n = 40
	for _, seed := range []uint64{1, 2, 16} {
		x := gaussian(n, 80, seed)
		labels := lists.Generate(n, func(row int) string { return fmt.Sprint(x.At(row, 0) > 0, x.At(row, 0) < 0 && x.At(row, 1) > 0.5) })
		labels[3] = "lone"
		groups := lists.Generate(n, func(row int) string { return fmt.Sprint(row / 4) })
		data := Data{X: x, Targets: []Target{{Name: "y", Labels: labels}}, Groups: groups}
		model, _ := mustFit(t, data, estimators.Estimator{Name: "logistic", Kernel: estimators.Kernel{Kind: "rbf"}, Quick: true}, Options{})
		probabilities, err := model.Probabilities(mustPredict(t, model, x).Scores)
		check.OK(t, err)
		lone := slices.Index(model.outputs[0].Classes, "lone")
		check.Close(t, "the expected number of lone samples", []float64{mat.Sum(probabilities[0].ColView(lone))}, []float64{1}, 1e-6)
	}
}
