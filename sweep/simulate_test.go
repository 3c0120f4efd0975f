package sweep_test

import (
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/data/roles"
	"github.com/ridgeless/ridgeless/sweep"
)

func TestSimulateWritesTheDataOfTheFirstTrial(t *testing.T) {
	overrides, out := []string{"d=9000", "repeats=1", "estimators=zero"}, t.TempDir()
	if err := sweep.Simulate(t.Context(), parse(t, small, overrides...), sweep.Options{Out: out}); err != nil {
		t.Fatal(err)
	}
	seen := map[string]mat.Matrix{}
	run(t, sweep.Options{Out: t.TempDir(), Estimators: []sweep.Estimator{{Name: "witness", Fit: func(x *mat.Dense, y []float64) ([]float64, error) {
		seen["X.npy"], seen["y.npy"] = mat.DenseCopyOf(x), mat.DenseCopyOf(mat.NewVecDense(len(y), y))
		return make([]float64, 9000), nil
	}}}}, small, overrides...)
	for _, name := range []string{"X.npy", "y.npy"} {
		written, err := roles.ReadMatrix(filepath.Join(out, name), nil)
		if err != nil || !mat.EqualApprox(written, seen[name], 1e-13) {
			t.Errorf("%s is not what the sweep saw: %v", name, err)
		}
	}
}
