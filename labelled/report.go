package labelled

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A Report tells how a fit went. Its JSON is what "ridgeless fit --json" prints.
type Report struct {
	N         int            `json:"n"`
	D         int            `json:"d"`
	Rank      int            `json:"rank"` // of X, centred if there is an intercept; -1 where the fit had no need of it
	Estimator string         `json:"estimator"`
	Solver    string         `json:"solver"`
	Backend   string         `json:"backend"`
	LeftOut   string         `json:"left_out,omitempty"` // "group", "block" or "fold", where samples are not left out alone
	Targets   []TargetReport `json:"targets"`
	Notices   []string       `json:"-"` // what the user should know, a sentence each

	// OuterFolds is [ForBands], [ForGamma] or [ForScales] where the errors come from folds that each
	// repeat the scaling and the tuning. It is empty where they are exact at the settings chosen.
	OuterFolds string `json:"outer_folds,omitempty"`

	// HeldOut has each sample's prediction when it is left out, with NaN or the empty label
	// where there is none. It is nil if no sample has one.
	HeldOut *Predictions `json:"-"`
}

// A TargetReport is the part of a report on one target. What does not apply is nil.
type TargetReport struct {
	Output
	Choice
	*Sparsity // under an L1 penalty

	N       int `json:"n"`          // the samples that have the target
	HeldOut int `json:"n_held_out"` // those of them that the errors are of

	// Explained is the share of the variance of numbers that the features explain, by REML, where ridge tuned its λ.
	Explained *float64 `json:"variance_explained,omitempty"`

	// The errors with each sample, or its group, left out: the first for numbers,
	// the others for classes. The balanced error is the mean of each class's own.
	RMSE          *float64 `json:"loo_rmse,omitempty"`
	Error         *float64 `json:"loo_error,omitempty"`
	BalancedError *float64 `json:"loo_balanced_error,omitempty"`
	// R2 and Correlation are those of the same predictions of numbers, and AUC that of two classes.
	R2          *float64 `json:"loo_r2,omitempty"`
	Correlation *float64 `json:"loo_correlation,omitempty"`
	AUC         *float64 `json:"loo_auc,omitempty"`
	// The same errors of the constant: the mean of the other samples, or the commonest class.
	ConstantRMSE  *float64 `json:"constant_rmse,omitempty"`
	ConstantError *float64 `json:"constant_error,omitempty"`
	// The same errors of least squares on the covariates alone, where there are any.
	CovariatesRMSE  *float64 `json:"covariates_rmse,omitempty"`
	CovariatesError *float64 `json:"covariates_error,omitempty"`
	// The errors on held-out stretches, as Estimator.Series would give them. They are
	// set only without it, where neighbouring rows predict each other.
	SeriesRMSE  *float64 `json:"series_rmse,omitempty"`
	SeriesError *float64 `json:"series_error,omitempty"`

	// Curve is the held-out RMSE at each value of the setting that it chose, if any. For
	// classes it is that of the scores against ±1. A rule with a [estimators.Kind.Loss] chose by that.
	Curve []estimators.Candidate `json:"-"`

	calibration calibration
}

// A Choice is the λ, the δ or the γ that a target was fitted with. JSON has no infinity,
// so the largest float64 stands for it.
type Choice struct {
	Lambda *float64     `json:"lambda,omitempty"`
	SNR    *float64     `json:"snr,omitempty"`
	Gamma  *float64     `json:"gamma,omitempty"`
	Bands  []BandChoice `json:"bands,omitempty"`
	// Threshold is that of Huber's loss.
	Threshold *float64 `json:"threshold,omitempty"`
	// Tuned has any other setting by its name, such as "components".
	Tuned map[string]float64 `json:"tuned,omitempty"`
}

func (p problem) report(e estimators.Estimator, model *estimators.Model, outerFolds string) *Report {
	r := &Report{Rank: model.Rank, Estimator: model.Estimator, Solver: model.Solver, Backend: p.backend.Device().ID, Notices: slices.Concat(p.notices, model.Notices)}
	r.N, r.D = p.x.Dims()
	r.OuterFolds = outerFolds
	switch {
	case model.Structure.Reach > 0:
		r.LeftOut = "block"
	case model.Structure.Repeats != nil || p.groups != nil:
		r.LeftOut = "group"
	}
	if p.givenFolds != nil || model.Folds > 0 && model.Structure.Reach == 0 {
		r.LeftOut = "fold"
	}
	outputs, anyHeldOut := outputsOf(p.targets), hasResiduals(model)
	columns, scores := model.Targets, mat.NewDense(r.N, countColumns(outputs), nil)
	heldOut, groups := &Predictions{Scores: scores}, holdout.Join(p.groups, model.Structure.Repeats)
	for k, own := range columnsOf(outputs, scores) {
		target, ofTarget := p.targets[k], columns[:p.targets[k].Columns()]
		columns, target.groups = columns[target.Columns():], groups
		target.onOuterFolds, target.logOdds = outerFolds != "", givesLogOdds(e)
		report := target.report(ofTarget[0])
		report.Bands = bandChoices(e.Bands, ofTarget[0].BandLambdas)
		if kind, _ := e.Kind(); kind.Tunes != "" {
			report.Tuned = map[string]float64{kind.Tunes: ofTarget[0].Tuned}
		}
		if anyHeldOut {
			target.setHeldOut(own, ofTarget, fitsMean(e))
			decided := target.heldOutDecisions(own)
			heldOut.Targets = append(heldOut.Targets, target.target(decided))
			r.Notices = append(r.Notices, target.addErrors(&report, ofTarget, own, decided)...)
		}
		r.Targets = append(r.Targets, report)
	}
	if slices.ContainsFunc(r.Targets, func(t TargetReport) bool { return t.HeldOut > 0 }) {
		r.HeldOut = heldOut
	}
	return r
}

func hasResiduals(model *estimators.Model) bool {
	return slices.ContainsFunc(model.Targets, func(t estimators.Target) bool { return t.Residuals != nil })
}

// report returns a target's without its errors, given that of its first column. The columns share their tuning.
func (c coded) report(first estimators.Target) (r TargetReport) {
	r = TargetReport{Output: c.Output, N: len(c.measured().values)}
	r.Choice = Choice{Lambda: ifNumber(first.Lambda), SNR: ifNumber(first.SNR), Gamma: ifNumber(first.Gamma), Threshold: ifNumber(first.Threshold)}
	if c.Classes == nil {
		r.Explained = ifNumber(first.Explained)
	}
	if c.logOdds {
		r.calibration = ownOdds(c.Columns())
	}
	return r
}

// addErrors completes a target's report from those on its columns, its held-out scores and what they stand for.
func (c coded) addErrors(r *TargetReport, columns []estimators.Target, scores *mat.Dense, decided []float64) (notices []string) {
	a, ok := c.assess(scores)
	if !ok {
		return nil
	}
	first := columns[0]
	r.HeldOut, r.Curve, r.calibration = len(a.values), jointCurve(columns), a.calibrate()
	if c.Classes == nil {
		r.RMSE, r.ConstantRMSE = ifNumber(first.RMSE()), ifNumber(estimators.Target{Residuals: first.Baseline, Weights: first.Weights}.RMSE())
		r.R2, r.Correlation = a.agreement()
		return nil
	}
	losses := lists.Pick(c.losses(decided), a.picked)
	r.Error, r.BalancedError, r.AUC = new(mean(losses, a.weights)), new(a.balancedError(losses)), a.auc()
	commonest := slices.Max(slices.Collect(maps.Values(a.classTotals())))
	r.ConstantError = new(1 - commonest/floats.Sum(a.weights))

	if never := c.classesAbsentFrom(decided); never != nil {
		notices = []string{fmt.Sprintf("no held-out sample of the target %s is predicted to be %s: its error is %.3g, and that of always naming the commonest class %.3g",
			phrase.Printable(c.Name), phrase.Abridge(never), *r.Error, *r.ConstantError)}
	}
	return notices
}

// jointCurve returns the RMSE of all the columns together, at each candidate.
func jointCurve(columns []estimators.Target) []estimators.Candidate {
	if len(columns) == 1 {
		return columns[0].Curve
	}
	curve := slices.Clone(columns[0].Curve)
	for at := range curve {
		errors := lists.Map(columns, func(column estimators.Target) float64 { return column.Curve[at].RMSE })
		curve[at].RMSE = floats.Norm(errors, 2) / math.Sqrt(float64(len(errors)))
	}
	return curve
}

// setHeldOut sets the scores that each sample gets when it is left out. They are NaN where there are none.
func (c coded) setHeldOut(scores *mat.Dense, columns []estimators.Target, fitsMean bool) {
	if slices.ContainsFunc(columns, func(column estimators.Target) bool { return column.Residuals == nil }) {
		scores.Apply(func(int, int, float64) float64 { return math.NaN() }, scores)
		return
	}
	y := targetMatrix(c)
	scores.Apply(func(i, k int, label float64) float64 { return label - columns[k].Residuals[i] }, y)
	if c.Classes != nil && fitsMean {
		var constant mat.Dense
		constant.Apply(func(i, k int, label float64) float64 { return label - columns[k].Baseline[i] }, y)
		c.rebalance(scores, &constant, c.fitWeights())
	}
}

// fitsMean reports whether an estimator's scores have the mean of the targets in them.
func fitsMean(e estimators.Estimator) bool {
	kind, _ := e.Kind()
	return (!kind.Classifier || kind.LogOdds) && !e.NoIntercept
}

// rebalance mends the held-out scores of a target's classes, where they have too
// little signal to outweigh the mean of the training labels, which is in constant. That
// mean leans against each held-out label, and would make the fit far worse than a coin.
// The mean of all the labels takes its place.
func (c coded) rebalance(scores, constant *mat.Dense, weights []float64) {
	const signal = 0.9 // the share of the constant's RMSE below which the scores stand
	y := targetMatrix(c)
	missed := func(m *mat.Dense) float64 {
		squares := make([]float64, len(weights))
		for i := range squares {
			squares[i] = math.Pow(floats.Distance(y.RawRowView(i), m.RawRowView(i), 2), 2)
		}
		return math.Sqrt(mean(squares, weights))
	}
	if missed(c.expectedLabels(scores)) < signal*missed(constant) {
		return
	}
	rows, columns := y.Dims()
	for k := range columns {
		ofAll := mean(mat.Col(nil, k, y), weights)
		for i := range rows {
			scores.Set(i, k, scores.At(i, k)+c.scorePerMean(ofAll)*(ofAll-constant.At(i, k)))
		}
	}
	c.restoreTies(scores)
}

// restoreTies rounds the scores of classes. Those of a constant fit are then equal, and rounding
// errors, which change with the order of the rows, decide no label and no rank.
func (c coded) restoreTies(scores *mat.Dense) {
	places := 12
	if c.logOdds { // whose solver leaves fewer digits
		places = 8
	}
	scores.Apply(func(_, _ int, score float64) float64 { return scalar.Round(score, places) }, scores)
}

func ifNumber(value float64) *float64 {
	if math.IsNaN(value) {
		return nil
	}
	return new(min(value, math.MaxFloat64))
}
