// This program runs a sweep with an estimator of its own beside two built-in ones.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/sweep"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

const spec = `
n = 100
gamma = [1.5, 2, 4]
estimators = ["min-norm", "ridge"]
marginal.factor = [0.5, 1]
`

// marginal returns the map from y to factor·Xᵀy/(n + d): each feature's covariance with y, shrunk.
func marginal(trial *sweep.Trial) (sweep.Answer, error) {
	n, d := trial.X.Dims()
	var q mat.Dense
	q.Scale(trial.Options.Number("factor")/float64(n+d), trial.X.T())
	return sweep.Answer{Map: &q}, nil
}

// limit is its risk as n and d grow together.
func limit(cell, options settings.Values) (sweep.Limit, error) {
	gamma, signal, noise := cell.Number("gamma"), cell.Number("signal"), cell.Number("noise")
	step := options.Number("factor") / (1 + gamma)
	bias := signal * ((1-step)*(1-step) + gamma*step*step)
	variance := noise * gamma * step * step
	return sweep.Limit{Risk: noise + bias + variance, Bias: bias, Variance: variance}, nil
}

func main() {
	s, err := settings.Functions{"marginal"}.Parse("own-estimator", spec)
	if err != nil {
		log.Fatal(err)
	}
	result, err := sweep.Run(context.Background(), s, sweep.Options{
		Estimators: []sweep.Estimator{{Name: "marginal", FitTrial: marginal, Theory: limit, Version: "1"}},
		Log:        os.Stderr,
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range result.Table.Rows {
		risk := row.Mean("risk")
		fmt.Printf("d = %d  %-8s  %.3f ± %.3f, in theory %.3f\n", row.Cell.D, row.Method.Estimator, risk.Value, risk.SE, row.Limit.Risk)
	}
}
