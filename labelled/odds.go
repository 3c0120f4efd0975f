package labelled

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/internal/fit/glm"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// calibrateClasses weighs the samples as the fit did, or the likeliest class would undo the balancing.
func (a assessment) calibrateClasses() (c calibration) {
	if a.logOdds {
		return ownOdds(a.Columns())
	}
	a.weights = a.fitWeights()
	labels := targetMatrix(a.coded)
	if allRight := slices.Equal(a.decisions(calibration{}, a.scores), a.values); allRight || a.hasUnlearntClass() {
		return a.calibrateAlike(labels)
	}
	for k := range a.Columns() {
		scores, signs := mat.Col(nil, k, a.scores), mat.Col(nil, k, labels)
		if a.onOuterFolds {
			winsorize(scores, signs)
		}
		slope, offset := fitLogistic(scores, signs, a.unitWeights())
		c.Slopes, c.Offsets = append(c.Slopes, slope), append(c.Offsets, offset)
	}
	preference := slices.Max(c.Offsets) - slices.Min(c.Offsets)
	if len(c.Offsets) == 1 {
		preference = math.Abs(c.Offsets[0])
	}
	c.Decides = slices.Max(c.Slopes) > 0 || preference > 0 // the scores break a tie of all classes
	return c
}

// winsorize limits scores to the range that holds the middle eight tenths of each class's. An outer fold that
// shrank too little gives a few huge scores, which would flatten the odds until all samples get one label.
func winsorize(scores, signs []float64) {
	ofClass := map[float64][]float64{}
	for i, sign := range signs {
		ofClass[sign] = append(ofClass[sign], scores[i])
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, own := range ofClass {
		slices.Sort(own)
		tenth := len(own) / 10
		low, high = min(low, own[tenth]), max(high, own[len(own)-1-tenth])
	}
	for i, score := range scores {
		scores[i] = min(max(score, low), high)
	}
}

// hasUnlearntClass reports whether some class has under two samples, or two groups, so that no fit had learnt it when it was held out.
func (a assessment) hasUnlearntClass() bool {
	units := holdout.Units(a.groups, len(a.values))
	for class := range a.Classes {
		hasClass := func(row int) bool { return a.values[row] == float64(class) }
		if len(lists.Filter(units, func(rows []int) bool { return slices.ContainsFunc(rows, hasClass) })) < 2 {
			return true
		}
	}
	return false
}

// calibrateAlike fits one curve to all classes, so that the likeliest is that of the highest score. It is for
// held-out scores that give no reason to move a boundary: they are all right, or say nothing of some class.
func (a assessment) calibrateAlike(labels *mat.Dense) calibration {
	var scores, signs, weights []float64
	for k := range a.Columns() {
		scores, signs = append(scores, mat.Col(nil, k, a.scores)...), append(signs, mat.Col(nil, k, labels)...)
		weights = append(weights, a.unitWeights()...)
	}
	if a.Columns() > 1 {
		slope, offset := fitLogistic(scores, signs, weights)
		return calibration{Slopes: slices.Repeat([]float64{slope}, a.Columns()), Offsets: slices.Repeat([]float64{offset}, a.Columns())}
	}
	for i, score := range scores { // the first class has the opposite score
		scores, signs, weights = append(scores, -score), append(signs, -signs[i]), append(weights, weights[i])
	}
	slope, _ := fitLogistic(scores, signs, weights)
	return calibration{Slopes: []float64{slope}, Offsets: []float64{0}}
}

// heldOutDecisions returns what the target's own held-out scores stand for, with NaN where there are none. A label is
// the likeliest class under a calibration that has not seen the sample or its group, since that of a few samples
// would flatter them. One of many samples hardly depends on any, and serves them all.
func (c coded) heldOutDecisions(scores *mat.Dense) []float64 {
	const mostWork = 250_000 // scores, over all calibrations
	if c.Classes == nil || c.logOdds {
		return c.decisions(calibration{}, scores)
	}
	a, _ := c.assess(scores)
	rows := a.picked
	if len(rows) < 2 {
		return c.decisions(calibration{}, scores)
	}
	units := holdout.Units(a.groups, len(a.values))
	if len(units) < 2 || len(units)*len(rows)*c.Columns() > mostWork {
		return c.decisions(a.calibrateClasses(), scores)
	}
	decided := slices.Repeat([]float64{math.NaN()}, len(c.values))
	for _, unit := range units {
		kept := holdout.Without(unit, len(rows))
		others := assessment{a.rows(kept), dense.PickRows(a.scores, kept)}
		others.weights = a.sharesKept(kept) // or the odds would lean against each held-out class
		for at, class := range c.decisions(others.calibrateClasses(), dense.PickRows(a.scores, unit)) {
			decided[rows[unit[at]]] = class
		}
	}
	return decided
}

// deciding returns what labels are read from: the log-odds of some scores, or else the scores themselves.
func (c calibration) deciding(scores *mat.Dense) *mat.Dense {
	if !c.Decides {
		return scores
	}
	var logOdds mat.Dense
	logOdds.Apply(func(_, k int, score float64) float64 { return c.Slopes[k]*score + c.Offsets[k] }, scores)
	return &logOdds
}

// fitLogistic fits labels ±1 by Newton's method. As in Platt's scaling, each class is
// taken to hold one wrong label, so that separable scores get a finite slope. Scores
// that point the wrong way get none.
func fitLogistic(scores, labels, weights []float64) (slope, offset float64) {
	const mostSteps, settled = 100, 1e-11
	positives := (floats.Dot(labels, weights) + floats.Sum(weights)) / 2
	goals := make([]float64, len(labels))
	for i, label := range labels {
		goals[i] = 1 / (float64(len(labels)) - positives + 2)
		if label > 0 {
			goals[i] = (positives + 1) / (positives + 2)
		}
	}
	share := stat.Mean(goals, weights)
	offset = math.Log(share / (1 - share))
	center, spread := stat.PopMeanStdDev(scores, weights)
	if !(spread > 1e-12 && stat.Covariance(scores, goals, weights) > 0) {
		return 0, scalar.Round(offset, 12) // so that rounding breaks no tie of classes
	}
	for range mostSteps {
		var bySlope, byOffset, curvature, across, along float64
		for i, score := range scores {
			z := (score - center) / spread
			p := logistic(slope*z + offset)
			miss, bend := weights[i]*(goals[i]-p), weights[i]*p*(1-p)
			bySlope, byOffset = bySlope+miss*z, byOffset+miss
			curvature, across, along = curvature+bend, across+bend*z, along+bend*z*z
		}
		determinant := along*curvature - across*across
		ofSlope, ofOffset := (curvature*bySlope-across*byOffset)/determinant, (along*byOffset-across*bySlope)/determinant
		length := math.Hypot(ofSlope, ofOffset)
		if !(length > settled) {
			break
		}
		damping := math.Log1p(length) / length // a full step may overshoot while it is long
		slope, offset = slope+damping*ofSlope, offset+damping*ofOffset
	}
	return slope / spread, offset - slope*center/spread
}

func logistic(logOdds float64) float64 { return 1 / (1 + math.Exp(-logOdds)) }

// Decisions takes the Scores of some predictions. It returns, for each output, the values that its label is read
// from: the largest wins, and of two classes the second wins from 0 up. They are log-odds if the label is the likeliest class.
func (m *Model) Decisions(scores *mat.Dense) (values []*mat.Dense) {
	for k, own := range columnsOf(m.outputs, scores) {
		values = append(values, mat.DenseCopyOf(m.calibrations[k].deciding(own)))
	}
	return values
}

// Probabilities takes the Scores of some predictions. It returns, for each output of
// classes, a row for each sample and a column for each class, and nil for any other output.
func (m *Model) Probabilities(scores *mat.Dense) ([]*mat.Dense, error) {
	if _, columns := scores.Dims(); columns != countColumns(m.outputs) {
		return nil, badinput.Errorf("the model gives %d scores for each sample, not %d", countColumns(m.outputs), columns)
	}
	all := make([]*mat.Dense, len(m.outputs))
	for k, own := range columnsOf(m.outputs, scores) {
		o, c := m.outputs[k], m.calibrations[k]
		if o.Classes == nil {
			continue
		}
		if c.Slopes == nil {
			return nil, lacksCalibration(o, "probabilities")
		}
		all[k] = mat.NewDense(own.RawMatrix().Rows, len(o.Classes), nil)
		for i := range own.RawMatrix().Rows {
			c.setProbabilities(all[k].RawRowView(i), own.RawRowView(i))
		}
	}
	return all, nil
}

func (c calibration) setProbabilities(ofClasses, scores []float64) {
	const lowest = -700 // of the log-odds, so that a sum is never 0
	if c.Softmax {
		glm.Softmax(ofClasses, scores)
		return
	}
	if len(scores) == 1 {
		logOdds := c.Slopes[0]*scores[0] + c.Offsets[0]
		ofClasses[0], ofClasses[1] = logistic(-logOdds), logistic(logOdds)
		return
	}
	for class, score := range scores {
		ofClasses[class] = logistic(max(c.Slopes[class]*score+c.Offsets[class], lowest))
	}
	floats.Scale(1/floats.Sum(ofClasses), ofClasses)
}
