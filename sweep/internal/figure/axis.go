package figure

import (
	"cmp"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/settings"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// symbols stand for columns in legends and the titles of panels.
var symbols = map[string]string{
	"gamma": "γ", "width": "N", "signal": "r²", "noise": "σ²", "covariance.kind": "Σ", "prior.kind": "Φ", "covariance.rho": "ρ",
	"ridge.lambda": "λ", "logistic.lambda": "λ", "svm.lambda": "λ", "lasso.lambda": "λ", "huber.lambda": "λ",
	"lasso.l1_ratio": "ρ", "huber.threshold": "c", "noise_tails": "ν",
	"empirical.alpha": "α", "empirical.covariance": "Σ", "empirical.cv": "cv", "optimal.snr": "δ",
	"descent.preconditioner": "preconditioner", "descent.start": "start", "descent.method": "method", "descent.steps": "steps",
	"descent.step": "step", "descent.time": "t", "sgd.step": "step", "sgd.average": "averaged", "ridge.negative": "negative",
	"tails": "ν", "features.count": "p", "test.covariance.kind": "Σ₀", "test.covariance.rho": "ρ₀", "data.target": "target",
}

// labels stand for columns on the axes.
var labels = map[string]string{
	"n": "Samples, n", "d": "Features, d", "gamma": "γ = d/n", "width": "Random features, N",
	"signal": "Signal, r²", "noise": "Noise, σ²", "covariance.rho": "Correlation, ρ",
	"covariance.weak": "Variance of the weak features", "covariance.strong": "Variance of the strong features",
	"covariance.strength": "Strength of the spikes", "covariance.spikes": "Number of spikes",
	"center.norm": "Norm of the center θ", "ridge.lambda": "Ridge penalty, λ", "descent.steps": "Steps",
	"risk": "Risk", "excess": "Excess risk", "bias": "Bias", "variance": "Variance",
	"kappa": "Effective penalty, κ", "df1": "Degrees of freedom, df₁", "df2": "Degrees of freedom, df₂", "effective_rank": "Effective rank, tr Σ/‖Σ‖",
	"covariance.exponent": "Exponent of the spectrum", "covariance.fraction": "Share of strong features",
	"proliferation": "Share of draws where the SVM interpolates",
	"descent.step":  "Step of descent", "descent.time": "Time of gradient flow, t", "sgd.step": "Step of SGD, in 1/tr Σ",
	"tails": "Degrees of freedom, ν", "features.count": "Features of the student, p", "flip": "Share of flipped labels",
	"test.covariance.rho": "Correlation in the test, ρ₀", "test.covariance.weak": "Variance of the weak features in the test",
	"logistic.lambda": "Penalty, λ", "svm.lambda": "Penalty, λ", "lasso.lambda": "Penalty, λ", "huber.lambda": "Penalty, λ",
	"huber.threshold": "Threshold of Huber's loss, c", "noise_tails": "Degrees of freedom of the noise, ν",
	"overlap": "Overlap with the truth", "log_loss": "Log loss", "separable": "Share of separable draws",
	"nonzeros": "Weights that are not 0", "recovered": "Share of exact recoveries",
	"loo": "Leave-one-out error", "gcv": "Generalised cross-validation",
	"norm": "Norm of the weights", "train_error": "Training error", "margin": "Margin on the samples",
}

// axis returns the axis of a column: one of categories, if it holds no number.
func (a *arrangement) axis(column string) plot.Axis {
	measure, _ := summary.LimitColumn(column)
	axis := plot.Axis{Label: cmp.Or(labels[measure], column)}
	switch {
	case measure == "risk" && allOf(a.rows, model.WithLabels...):
		axis.Label = "Error rate"
	case measure == "risk" && allOf(a.rows, model.Data):
		axis.Label = "Mean squared test error"
	case column == "gamma" && allOf(a.rows, model.RandomFeatures):
		axis.Label = "γ = N/d"
	case column == "gamma" && slices.Contains(a.table.Settings.Columns, "width"):
		axis.Label = "γ = d/n, or N/d for random features"
	}
	if len(a.numbers(column)) == 0 {
		for _, row := range a.rows {
			if word, ok := wordOf(row.Value(column)); ok && !slices.Contains(axis.Names, shortPath(word)) {
				axis.Names = append(axis.Names, shortPath(word))
			}
		}
	}
	return axis
}

// wordOf returns the name of a value that is a category.
func wordOf(value any) (string, bool) {
	switch value.(type) {
	case string, bool:
		return settings.Format(value), true
	}
	return "", false
}

// position returns where a value lies on an axis, or NaN.
func position(axis plot.Axis, value any) float64 {
	if word, ok := wordOf(value); ok && axis.Names != nil {
		return float64(slices.Index(axis.Names, shortPath(word)))
	}
	return numberOf(value)
}

// numberOf returns NaN for a value that is no number.
func numberOf(value any) float64 {
	if number, ok := settings.Number(value); ok {
		return number
	}
	return math.NaN()
}

// span returns the ends of the x axis, or nil if it is empty.
func (a *arrangement) span(axis plot.Axis) []float64 {
	if axis.Names != nil {
		return []float64{-0.5, float64(len(axis.Names)) - 0.5}
	}
	xs := a.numbers(a.x)
	if len(xs) == 0 {
		return nil
	}
	low, high := xs[0], xs[len(xs)-1]
	return []float64{*cmp.Or(axis.Low, &low), *cmp.Or(axis.High, &high)}
}

// numbers returns the finite numbers of a column, ascending and each once.
func (a *arrangement) numbers(column string) []float64 {
	if _, known := a.sorted[column]; !known {
		values := lists.Map(a.rows, func(r *summary.Row) float64 { return numberOf(a.shown(r, column)) })
		a.sorted[column] = lists.SortedSet(lists.Filter(values, finite.Is))
	}
	return a.sorted[column]
}

// A request is what [plot] asks of an axis.
type request struct {
	label string
	log   *bool
	ends  settings.Ends
}

func requestOfX(p settings.Plot) request { return request{p.XLabel, p.LogX, p.XLim} }
func requestOfY(p settings.Plot) request { return request{p.YLabel, p.LogY, p.YLim} }
func requestOfZ(p settings.Plot) request { return request{p.ZLabel, p.LogZ, p.ZLim} }

func (r request) applyTo(axis plot.Axis, suitsLog bool) plot.Axis {
	axis.Label = cmp.Or(r.label, axis.Label)
	if axis.Names != nil {
		return axis
	}
	axis.Low, axis.High = r.ends.Low, r.ends.High
	axis.Log = suitsLog && r.ends.Positive()
	if r.log != nil {
		axis.Log = *r.log
	}
	return axis
}

// settingAxis returns an axis for the values of a list. On a log axis 0 gets a
// place of its own, as for λ = 0 before a geometric range.
func (a *arrangement) settingAxis(column string, asked request) plot.Axis {
	values := a.numbers(column)
	startsAtZero := len(values) > 2 && values[0] == 0
	if startsAtZero {
		values = values[1:]
	}
	axis := asked.applyTo(a.axis(column), isGeometric(values))
	if axis.Log && startsAtZero {
		decades := math.Log10(values[len(values)-1] / values[0])
		// A gap of log₁₀ e puts no kink in a curve, but many decades need room for the label.
		axis.Zero = &plot.Zero{Least: values[0], Gap: max(math.Log10E, decades/12)}
	}
	if column == "estimator" {
		axis.Label = asked.label
	}
	return axis
}

// isWide reports whether ascending values would be flattened by the largest.
func isWide(values []float64) bool {
	return len(values) > 1 && values[0] > 0 && values[len(values)-1] > 8*values[len(values)/2]
}

// isGeometric reports whether ascending values are spaced more evenly on a log axis.
func isGeometric(values []float64) bool {
	if len(values) < 3 || values[0] <= 0 {
		return false
	}
	low, high := values[0], values[len(values)-1]
	middle := (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	return high >= 8*low && math.Abs(math.Log(middle/low)/math.Log(high/low)-0.5) < math.Abs((middle-low)/(high-low)-0.5)
}
