package estimators_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
)

func TestMain(m *testing.M) { check.Main(m) }

func fit(t testbackend.T, e estimators.Estimator, x, y mat.Matrix) *estimators.Model {
	t.Helper()
	model, err := e.Fit(context.Background(), check.Backend(t), x, y)
	check.OK(t, err)
	return model
}

func wantNotice(t *testing.T, model *estimators.Model, words string) {
	t.Helper()
	if !slices.ContainsFunc(model.Notices, func(notice string) bool { return strings.Contains(notice, words) }) {
		t.Errorf("no notice says %q: %q", words, model.Notices)
	}
}

// A rule is a regression estimator by its dense formula: ridge in one metric, then
// perhaps the interpolation of its residual in another.
type rule struct {
	metric mat.Matrix // nil for the identity
	mu     float64
	second mat.Matrix
}

// solve returns the weights, and the row of intercepts.
func (r rule) solve(x, y mat.Matrix, intercept bool) (w, b *mat.Dense) {
	if intercept {
		w, _ = r.solve(check.Centered(check.Add(x, -1, check.Pick(x, []int{0}))), check.Centered(y), false)
		return w, check.Add(check.Means(y), -1, check.Mul(check.Means(x), w))
	}
	if w = check.Ridge(x, y, r.metric, r.mu); r.second != nil {
		w.Add(w, check.Ridge(x, check.Add(y, -1, check.Mul(x, w)), r.second, 0))
	}
	_, targets := y.Dims()
	return w, mat.NewDense(1, targets, nil)
}

// heldOut returns each row's residual under a refit without its group, or without it alone.
func heldOut(x, y *mat.Dense, groups []int, refit func(x, y *mat.Dense) (w, b *mat.Dense)) *mat.Dense {
	n, _ := x.Dims()
	folds := map[int][]int{}
	for row := range n {
		group := row
		if groups != nil {
			group = groups[row]
		}
		folds[group] = append(folds[group], row)
	}
	residuals := mat.DenseCopyOf(y)
	for _, fold := range folds {
		kept := check.Others(n, fold)
		w, b := refit(check.Pick(x, kept), check.Pick(y, kept))
		missed := check.Add(check.Pick(y, fold), -1, check.Add(check.Mul(check.Pick(x, fold), w), 1, b))
		for k, row := range fold {
			residuals.SetRow(row, missed.RawRowView(k))
		}
	}
	return residuals
}

// residualsOf returns the held-out residuals that a model reports, a column for each target.
func residualsOf(t testbackend.T, model *estimators.Model) mat.Matrix {
	t.Helper()
	var columns [][]float64
	for _, target := range model.Targets {
		if target.Residuals == nil {
			t.Fatalf("%s has no residuals: %q", model.Estimator, model.Notices)
		}
		columns = append(columns, target.Residuals)
	}
	return check.Rows(columns...).T()
}
