package main

import (
	"cmp"
	"fmt"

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

func errorOnStretches(t labelled.TargetReport) *float64 { return cmp.Or(t.SeriesRMSE, t.SeriesError) }

func scoreOnStretches(e labelled.Entry) *float64 {
	return cmp.Or(e.SeriesRMSE, e.SeriesError, e.SeriesRelative)
}
