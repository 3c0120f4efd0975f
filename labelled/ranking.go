package labelled

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"
)

// Baseline is the name, in a ranking, of the rule that ignores the features: it
// predicts the mean of the training samples, or their commonest class.
const Baseline = "constant"

// CovariatesOnly is the name of the rule that fits the covariates, and ignores the features.
const CovariatesOnly = "covariates only"

// The measures of a ranking.
const (
	RMSE      = "rmse"
	ErrorRate = "error"
	// Relative is the mean over the targets of the squared error or the error
	// rate, each divided by that of the baseline.
	Relative = "relative"
)

// A Ranking lists the estimators, the best first.
type Ranking struct {
	Name    string  `json:"name,omitempty"` // of the target
	N       int     `json:"n,omitempty"`    // the samples that have it
	Measure string  `json:"measure"`
	Entries []Entry `json:"ranking"`
}

// An Entry is one estimator's error on held-out samples. Its standard errors come
// from the spread over the samples, or over the groups, and leave out the
// variation that another training set would bring.
type Entry struct {
	Estimator string  `json:"estimator"`
	Score     float64 `json:"score"`
	SE        float64 `json:"se"`
	// Behind is the score less the best one. Both come from the same samples, so
	// its standard error is often far below theirs.
	Behind   float64 `json:"behind"`
	BehindSE float64 `json:"behind_se"`

	BalancedError *float64 `json:"balanced_error,omitempty"`
	// R2 and Correlation are for numbers, and AUC for two classes.
	R2          *float64 `json:"r2,omitempty"`
	Correlation *float64 `json:"correlation,omitempty"`
	AUC         *float64 `json:"auc,omitempty"`
	// The score on held-out stretches, under the name of its measure, as Estimator.Series would
	// give it. It is set only without that, where neighbouring rows predict each other.
	SeriesRMSE     *float64 `json:"series_rmse,omitempty"`
	SeriesError    *float64 `json:"series_error,omitempty"`
	SeriesRelative *float64 `json:"series_relative,omitempty"`

	deviations []float64 // of each sample; to first order the score is off by their mean
}

// rankAll ranks the baseline and the contenders on each target, and on all together if there are several.
func rankAll(targets []coded, units [][]int, baseline *contender, contenders []*contender) (rankings []Ranking, overall *Ranking) {
	contenders = append([]*contender{baseline}, contenders...) // first, so that it wins a tie
	overall, rankings = &Ranking{Measure: Relative}, make([]Ranking, len(targets))
	for _, c := range contenders {
		joint, counted := Entry{Estimator: c.name, deviations: make([]float64, len(targets[0].values))}, 0.0
		for k, scores := range columnsOf(outputsOf(targets), c.scores) {
			target, r := targets[k], &rankings[k]
			target.onOuterFolds = overfitsByTuning(c.estimator) != "" // so its labels are chosen as a fit's would be
			target.logOdds = givesLogOdds(c.estimator)
			entry := target.entry(c.name, scores, c != baseline)
			r.Name, r.N, r.Measure = target.Name, len(target.measured().values), RMSE
			if target.Classes != nil {
				r.Measure = ErrorRate
			}
			r.Entries = append(r.Entries, entry)
			if len(tally(target.measured().values)) > 1 { // else the baseline has no loss to divide by
				joint.Score += entry.Score / r.Entries[0].Score
				floats.AddScaled(joint.deviations, 1/r.Entries[0].Score, entry.deviations)
				counted++
			}
		}
		joint.Score /= max(counted, 1)
		floats.Scale(1/max(counted, 1), joint.deviations)
		overall.Entries = append(overall.Entries, joint)
	}
	for k := range rankings {
		rankings[k].settle(units)
	}
	if len(targets) == 1 {
		return rankings, nil
	}
	overall.settle(units)
	return rankings, overall
}

// entry returns the mean loss of a target's held-out scores. Those of a constant differ
// only by their folds, and so get no correlation and no AUC.
func (c coded) entry(name string, scores *mat.Dense, varies bool) Entry {
	losses := c.losses(c.comparedDecisions(scores, varies))
	e := Entry{Estimator: name, Score: mean(losses, c.weights), deviations: c.unitWeights()}
	for i, loss := range losses {
		if !math.IsNaN(loss) {
			e.deviations[i] *= loss - e.Score
		}
	}
	if c.Classes != nil {
		e.BalancedError = new(c.balancedError(losses))
	}
	if assessed, ok := c.assess(scores); ok {
		e.R2, e.Correlation = assessed.agreement()
		e.AUC = assessed.auc()
	}
	if !varies {
		e.Correlation, e.AUC = nil, nil
	}
	return e
}

// comparedDecisions returns what an estimator's held-out scores stand for. A constant's take no calibration.
func (c coded) comparedDecisions(scores *mat.Dense, varies bool) []float64 {
	if varies {
		return c.heldOutDecisions(scores)
	}
	return c.decisions(calibration{}, scores)
}

// settle turns the entries' mean losses into scores and standard errors, and sorts them.
func (r *Ranking) settle(units [][]int) {
	for k := range r.Entries {
		e := &r.Entries[k]
		if r.Measure == RMSE && e.Score > 0 {
			e.Score = math.Sqrt(e.Score)
			floats.Scale(0.5/e.Score, e.deviations)
		}
		e.SE = standardError(e.deviations, units)
	}
	slices.SortStableFunc(r.Entries, func(a, b Entry) int {
		if scalar.EqualWithinRel(a.Score, b.Score, 1e-12) { // rounding must not break a tie
			return 0
		}
		return cmp.Compare(a.Score, b.Score)
	})
	best := r.Entries[0]
	for k := range r.Entries {
		e := &r.Entries[k]
		e.Behind = max(e.Score-best.Score, 0)
		e.BehindSE = standardError(floats.SubTo(make([]float64, len(e.deviations)), e.deviations, best.deviations), units)
		e.deviations = nil
	}
}

// standardError returns that of the mean of some deviations, which are independent between units.
func standardError(deviations []float64, units [][]int) float64 {
	sums := make([]float64, len(units))
	for k, unit := range units {
		for _, row := range unit {
			sums[k] += deviations[row]
		}
	}
	count := float64(len(units))
	return floats.Norm(sums, 2) * math.Sqrt(count/(count-1)) / float64(len(deviations))
}
