package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/job"
	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/output/table"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
	"github.com/ridgeless/ridgeless/labelled"
)

func describeFit(data labelled.Data, result job.FitResult, modelFile string) string {
	report := result.Report
	var text strings.Builder
	fmt.Fprintf(&text, "n          %d\nd          %d\n", report.N, report.D)
	if report.Rank >= 0 {
		fmt.Fprintf(&text, "rank       %d\n", report.Rank)
	}
	fmt.Fprintf(&text, `features   %v
estimator  %s
solver     %s
model      %s

`, data.Features, labelled.Describe(result.Estimator), report.Solver, modelFile)
	text.WriteString(describeTargets(report, data.SampleWeights != nil))
	if slices.ContainsFunc(report.Targets, func(t labelled.TargetReport) bool { return errorOnStretches(t) != nil }) {
		text.WriteString(explainStretches(heldOutName(report)))
	}
	if result.Estimator.Bands != nil {
		text.WriteString("\n" + describeBands(report.Targets))
	}
	if report.Targets[0].Sparsity != nil {
		text.WriteString("\n" + describeSparsity(report.Targets))
	}
	if why := whyOuterFolds[report.OuterFolds]; why != "" {
		fmt.Fprintf(&text, "\nThe errors come from outer folds, each of which repeats the whole fit, since %s.\n", why)
	}
	return text.String()
}

var whyOuterFolds = map[string]string{
	labelled.ForBands:  "tuning a lambda for each band can overfit",
	labelled.ForGamma:  "tuning the kernel's gamma can overfit",
	labelled.ForScales: "one sample or group decides the scales of some columns",
}

func heldOutName(report *labelled.Report) string {
	return "leave-" + cmp.Or(report.LeftOut, "one") + "-out"
}

// otherTuned returns the setting that an estimator tunes in place of lambda or snr, if there is one.
func otherTuned(t labelled.TargetReport) (name string, value *float64) {
	for name, value := range t.Tuned {
		return name, &value
	}
	return "", nil
}

func describeTargets(report *labelled.Report, weighted bool) string {
	left := heldOutName(report)
	tuned, _ := otherTuned(report.Targets[0])
	rows := [][]string{{"target", "samples", "lambda", "snr", "gamma", "threshold", tuned, left + " RMSE", left + " error", labelled.CovariatesOnly, "constant", onStretches, "R²", "correlation", "explained (REML)", "balanced error", "AUC", "classes"}}
	hasGaps := slices.ContainsFunc(report.Targets, func(t labelled.TargetReport) bool { return t.N < report.N })
	for _, t := range report.Targets {
		samples, mistakes := "", rounded(t.Error)
		if hasGaps {
			samples = fmt.Sprint(t.N)
		}
		if t.Error != nil && !weighted {
			mistakes += fmt.Sprintf(" (%.0f of %d)", *t.Error*float64(t.HeldOut), t.HeldOut)
		}
		_, value := otherTuned(t)
		rows = append(rows, []string{
			phrase.Printable(t.Name), samples, rounded(t.Lambda), rounded(t.SNR), rounded(t.Gamma), rounded(t.Threshold), rounded(value), rounded(t.RMSE), mistakes,
			rounded(cmp.Or(t.CovariatesRMSE, t.CovariatesError)), rounded(cmp.Or(t.ConstantRMSE, t.ConstantError)), rounded(errorOnStretches(t)),
			rounded(t.R2), rounded(t.Correlation), rounded(t.Explained), rounded(t.BalancedError), rounded(t.AUC), describeClasses(t.Classes),
		})
	}
	return table.Aligned(rows)
}

func describeBands(targets []labelled.TargetReport) string {
	rows := [][]string{{"target", "band", "lambda"}}
	for _, t := range targets {
		for _, band := range t.Bands {
			rows = append(rows, []string{phrase.Printable(t.Name), phrase.Printable(band.Name), rounded(&band.Lambda)})
		}
	}
	return table.Aligned(rows)
}

func describeSparsity(targets []labelled.TargetReport) string {
	rows := [][]string{{"target", "nonzero weights", "largest, by weight × standard deviation"}}
	for _, t := range targets {
		var largest []string
		for _, weight := range t.Largest {
			name := phrase.Printable(weight.Feature)
			if weight.Class != "" {
				name += " for " + phrase.Printable(weight.Class)
			}
			largest = append(largest, fmt.Sprintf("%s (%s)", name, rounded(&weight.Value)))
		}
		rows = append(rows, []string{phrase.Printable(t.Name), fmt.Sprint(t.Nonzeros), strings.Join(largest, ", ")})
	}
	return table.Aligned(rows)
}

func describeClasses(classes []string) string {
	if len(classes) == 2 {
		return fmt.Sprintf("%s (-1), %s (+1)", phrase.Printable(classes[0]), phrase.Printable(classes[1]))
	}
	return phrase.Abridge(classes)
}

// tuningMeasure returns the name of the error that tuning went by, and the function that reads it.
func tuningMeasure(report *labelled.Report) (string, func(estimators.Candidate) float64) {
	if kind, _ := (estimators.Estimator{Name: report.Estimator}).Kind(); kind.Loss != "" {
		return kind.Loss, func(c estimators.Candidate) float64 { return c.Loss }
	}
	name := "RMSE"
	if report.Targets[0].Classes != nil {
		name += " of the scores"
	}
	return name, func(c estimators.Candidate) float64 { return c.RMSE }
}

// tuningFigure draws each target's error against the values tried, with a marker at the one chosen.
func tuningFigure(report *labelled.Report) plot.Figure {
	const mostNamed = 8 // more targets are drawn alike
	measure, errorOf := tuningMeasure(report)
	figure := plot.Figure{
		Title: "Tuning of " + report.Estimator,
		X:     plot.Axis{Label: "Penalty λ", Log: true},
		Y:     plot.Axis{Label: "Leave-" + cmp.Or(report.LeftOut, "one") + "-out " + measure, Whole: true},
		Note:  "A marker shows the value chosen.",
	}
	if report.Targets[0].SNR != nil {
		figure.X.Label = "Signal-to-noise ratio δ"
	}
	if name, _ := otherTuned(report.Targets[0]); name != "" {
		figure.X = plot.Axis{Label: name}
	}
	var panel plot.Panel
	for _, target := range report.Targets {
		series := plot.Series{Name: target.Name}
		if len(report.Targets) > mostNamed {
			series.Name = fmt.Sprint(len(report.Targets), " targets")
		}
		_, other := otherTuned(target)
		chosen := *cmp.Or(other, target.Lambda, target.SNR)
		for _, candidate := range target.Curve {
			point := plot.Point{X: candidate.Value, Y: errorOf(candidate)}
			if (point.X > 0 || !figure.X.Log) && point.X <= math.MaxFloat64 {
				series.Line = append(series.Line, point)
			}
			if min(point.X, math.MaxFloat64) == chosen {
				series.Points = append(series.Points, point)
				if slices.ContainsFunc(target.Curve, func(rival estimators.Candidate) bool { return errorOf(rival) < 0.999*point.Y }) {
					figure.Note = "A marker shows the value chosen. A lower error with less shrinkage may be luck, and is passed over."
				}
			}
		}
		panel.Series = append(panel.Series, series)
	}
	figure.Panels = []plot.Panel{panel}
	return figure
}
