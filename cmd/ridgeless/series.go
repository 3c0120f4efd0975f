package main

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ridgeless/ridgeless/labelled"
)

// onStretches heads the errors that --series would give.
const onStretches = "on stretches"

// explainStretches says which question each of two errors answers. It takes the heading of the first.
func explainStretches(usual string) string {
	return fmt.Sprintf(`
Neighbouring rows predict each other, so there are two errors.
%q answers: how well is a new sample predicted that lies among these?
%q answers: how well is a new stretch of time predicted, if the rows are in time order?
If they are, give --series, which also tunes for that.
`, usual, onStretches)
}

// explainStretchesOfFit returns "" unless the report has errors on stretches.
func explainStretchesOfFit(report *labelled.Report) string {
	if !slices.ContainsFunc(report.Targets, func(t labelled.TargetReport) bool { return cmp.Or(t.SeriesRMSE, t.SeriesError) != nil }) {
		return ""
	}
	return explainStretches("leave-" + cmp.Or(report.LeftOut, "one") + "-out")
}

// explainStretchesOfComparison returns "" unless the comparison has errors on stretches.
func explainStretchesOfComparison(c *labelled.Comparison) string {
	first := c.Targets[0]
	if !slices.ContainsFunc(first.Entries, func(e labelled.Entry) bool { return scoreOnStretches(e) != nil }) {
		return ""
	}
	return explainStretches(measureNames[first.Measure])
}

func scoreOnStretches(e labelled.Entry) *float64 {
	return cmp.Or(e.SeriesRMSE, e.SeriesError, e.SeriesRelative)
}
