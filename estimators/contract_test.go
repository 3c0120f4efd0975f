package estimators_test

import (
	"context"
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestContract(t *testing.T) {
	const d = 30
	x, labels := uneven(d)
	y := check.Mul(labels, check.Rows([]float64{1, -1}))
	shared := check.Scope(t)
	data := estimators.NewData(shared, gram.Narrow(gram.Resident(shared.FromGonum(x)), 7))
	for _, kind := range estimators.Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			e, ownX, ownY := estimators.Estimator{Name: kind.Name}, mat.DenseCopyOf(x), mat.DenseCopyOf(y)
			model := fit(t, e, ownX, ownY)
			wantRank(t, model, 11)
			check.Near(t, "X after the fit", ownX, x, 0)
			check.Near(t, "y after the fit", ownY, y, 0)
			ownX.Zero()
			model.Weights().Zero()
			check.Near(t, "a second fit", fit(t, e, x, y).Weights(), model.Weights(), 0)

			check.Near(t, "a fit to a transposed view", fit(t, e, mat.DenseCopyOf(x.T()).T(), y).Weights(), model.Weights(), 1e-10)
			check.Near(t, "a fit to one target", fit(t, e, x, y.ColView(1)).Weights(), model.Weights().ColView(1), 1e-10)
			check.Near(t, "a quick fit", fit(t, estimators.Estimator{Name: kind.Name, Quick: true}, x, y).Weights(), model.Weights(), 1e-10)
			for _, e := range []estimators.Estimator{e, {Name: kind.Name, Standardize: true}} {
				inPanels, err := data.Fit(e, y)
				check.OK(t, err)
				check.Near(t, "a fit to shared panels", inPanels.Weights(), fit(t, e, x, y).Weights(), 1e-10)
			}

			batch, err := model.Predict(x)
			check.OK(t, err)
			check.Near(t, "the predictions", batch, check.Add(check.Mul(x, model.Weights()), 1, check.Rows(model.Intercepts())), 1e-14)
			for i := range batch.RawMatrix().Rows {
				row, err := estimators.NewModel(model.Weights(), model.Intercepts()).Predict(x.RowView(i).T())
				check.OK(t, err)
				check.Near(t, "one row's predictions", row, batch.RowView(i).T(), 0)
			}
			onDevice, err := model.PredictSource(shared, gram.Narrow(gram.Resident(shared.FromGonum(x)), 7))
			check.OK(t, err)
			check.Near(t, "the predictions from panels", onDevice, batch, 1e-14)

			for _, bad := range []float64{math.NaN(), math.Inf(-1)} {
				ownX.Copy(x)
				ownX.Set(3, 5, bad)
				ownY.Set(3, 1, math.Inf(1)) // NaN is a gap
				_, err = e.Fit(t.Context(), check.Backend(t), ownX, y)
				check.Refused(t, err, "column 6")
				_, err = e.Fit(t.Context(), check.Backend(t), x, ownY)
				check.Refused(t, err, "target 2")
				_, err = model.Predict(ownX)
				check.Refused(t, err, "row 4")
			}
			_, err = model.Predict(y)
			check.Refused(t, err, "30 features")
		})
	}
}

// interrupted cancels its context at an allocation, after which the stream does nothing.
type interrupted struct {
	backend.Stream
	left   int
	cancel func()
}

func (s *interrupted) Alloc(size int) backend.Buffer {
	if s.left--; s.left == 0 {
		s.cancel()
	}
	return s.Stream.Alloc(size)
}

func TestInterruptAtAnyPoint(t *testing.T) {
	for _, d := range []int{4, 30} {
		x, y := uneven(d)
		x.SetRow(1, x.RawRowView(0)) // calls for the orthogonal route
		for _, kind := range estimators.Kinds {
			for after, finished := 1, false; !finished; after += 1 + after/8 {
				ctx, cancel := context.WithCancel(t.Context())
				stream := &interrupted{check.Backend(t).Start(ctx, 0), after, cancel}
				s := backend.NewScope(stream)
				_, err := estimators.Estimator{Name: kind.Name}.FitSource(s, gram.Resident(s.FromGonum(x)), y)
				if finished = stream.left > 0; finished && err != nil || !finished && !errors.Is(err, context.Canceled) {
					t.Errorf("%s at d = %d, interrupted at allocation %d: got %v", kind.Name, d, after, err)
				}
				s.Release()
				_ = s.Close() // it repeats the interrupt
				cancel()
			}
		}
	}
}

func TestMemoryDoesNotHoldX(t *testing.T) {
	const n, d = 100, 20_000
	for _, e := range []estimators.Estimator{{}, {Name: "optimal", Covariance: ar1(0.5), Standardize: true}, {Name: "svm"}, {Name: "lda", Quick: true}, {Name: "logistic"}} {
		b := check.Backend(t)
		_, labels := check.Mixture(1, n, 1, 0)
		check.OK(t, backend.Run(t.Context(), b, 0, func(s *backend.Scope) error {
			_, err := e.FitSource(s, gram.Narrow(gram.Drawn(backend.Rademacher, 1, n, d), 100), check.Column(labels...))
			return err
		}))
		if peak := b.Peak.Load(); peak > n*d/4 {
			t.Errorf("%q held %d values", e.Name, peak)
		}
	}
}

func TestCostCoversThePeak(t *testing.T) {
	for _, shape := range [][2]int{{60, 300}, {60, 60}, {300, 20}} {
		n, d := shape[0], shape[1]
		x, labels := check.Mixture(1, n, d, 5)
		x.SetRow(2, x.RawRowView(0)) // calls for the orthogonal route
		for _, kind := range estimators.Kinds {
			e, b := estimators.Estimator{Name: kind.Name, Quick: kind.Classifier}, check.Backend(t)
			check.OK(t, backend.Run(t.Context(), b, 0, func(s *backend.Scope) error {
				_, err := e.FitSource(s, gram.Host(n, d, mat.DenseCopyOf(x.T()).RawMatrix().Data), check.Column(labels...))
				return err
			}))
			if held, promised := 8*b.Peak.Load(), e.Cost(n, d, 1).Memory; held > promised {
				t.Errorf("%s on %d × %d held %d bytes, above its cost of %d", kind.Name, n, d, held, promised)
			}
		}
	}
}

func TestUsualFitReadsXTwice(t *testing.T) {
	x, y := uneven(30)
	for _, name := range []string{"ridge", "min-norm", "svm", "logistic", "huber"} {
		s, read := check.Scope(t), 0
		_, err := estimators.Estimator{Name: name, Quick: true}.FitSource(s, gram.Narrow(gram.New(12, 30, func(u *backend.Scope, j0, j1 int) backend.Matrix {
			read += j1 - j0
			return u.FromGonum(x.Slice(0, 12, j0, j1))
		}), 4), y)
		if check.OK(t, err); read > 2*30 {
			t.Errorf("%s read %d columns", name, read)
		}
	}
}

func TestBadSettings(t *testing.T) {
	x, y := check.Gaussian(1, 3, 5), check.Column(1, 2, 3)
	for cause, e := range map[string]estimators.Estimator{
		"choose ridge":                  {Name: "forest"},
		"takes no lambda":               {Name: "svm", Lambda: new(1.0)},
		"takes no snr":                  {SNR: new(1.0)},
		"takes no prior":                {Name: "empirical", Prior: ar1(0.5)},
		"lambda must":                   {Lambda: new(-1.0)},
		"snr must":                      {Name: "bayes", SNR: new(math.NaN())},
		"not a kind":                    {Name: "optimal", Covariance: covariance.Spec{Kind: "banded"}},
		"no parameter rho":              {Name: "empirical", Covariance: covariance.Spec{Parameters: map[string]float64{"rho": 1}}},
		"not an estimate":               {Name: "empirical-prior", Prior: covariance.Spec{Kind: "eigen", Parameters: map[string]float64{"last": 1}}},
		"groups for 2":                  {Groups: []int{1, 2}},
		"more than one sample or group": {Groups: []int{1, 1, 1}},
		"ties for 2":                    {Ties: []int{0, 0}},
		"needs two classes":             {Name: "svm"},
	} {
		_, err := e.Fit(t.Context(), check.Backend(t), x, y)
		check.Refused(t, err, cause)
	}
	_, err := minNorm.Fit(t.Context(), check.Backend(t), x, check.Column(1))
	check.Refused(t, err, "y has 1")
	_, err = minNorm.Fit(t.Context(), check.Backend(t), &mat.Dense{}, &mat.Dense{})
	check.Refused(t, err, "nothing to fit")
}
