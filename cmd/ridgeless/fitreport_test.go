package main

import (
	"regexp"
	"testing"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/labelled"
)

func TestAnyTunedSettingIsShownAndPlotted(t *testing.T) {
	var target labelled.TargetReport
	target.Name, target.Tuned = "y", map[string]float64{"knots": 0}
	target.Curve = []estimators.Candidate{{Value: 0, RMSE: 1}, {Value: 1, RMSE: 2}}
	report := &labelled.Report{Targets: []labelled.TargetReport{target}}

	if table := describeTargets(report, false); !regexp.MustCompile(`^target +knots\ny +0\n`).MatchString(table) {
		t.Errorf("got the table\n%s", table)
	}
	figure := tuningFigure(report)
	curve := figure.Panels[0].Series[0]
	if figure.X.Label != "knots" || figure.X.Log || len(curve.Line) != 2 || len(curve.Points) != 1 || curve.Points[0].X != 0 {
		t.Errorf("got the figure %+v", figure)
	}
}
