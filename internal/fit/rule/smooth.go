package rule

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/glm"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// ErrSeparable reports labels whose loss has no minimum without a penalty.
var ErrSeparable = badinput.Errorf("the classes can be separated, wholly or in part, so without a penalty the weights would grow for ever: give a %v above 0, or none", option.Lambda)

const noticeOfSeparation = "the covariates alone tell the class of some samples, or the penalty is too small to matter, " +
	"so some weights are arbitrary and large, and those samples' probabilities are 0 or 1"

// byNewton completes the solver of a smooth loss, without an L1 part.
func byNewton(solver Solver) *Solver {
	solver.Tunes, solver.Method = "lambda", "newton"
	solver.Convex, solver.UsesInnerProducts = true, true
	return &solver
}

// A newtonPath has the fits of some samples under a smooth loss.
type newtonPath struct {
	samples   Samples
	features  *glm.Features
	curvature float64 // that of the loss at its largest
	parts     []newtonPart
	oneStep   bool // as its solver is
}

// A newtonPart is neighbouring targets that one fit predicts: a single one, or a set of classes.
type newtonPart struct {
	path *glm.Path
	loss glm.Loss
}

// newNewtonPath returns a path that is yet to get its parts.
func newNewtonPath(s *backend.Scope, samples Samples, curvature float64) newtonPath {
	x := glm.Columns{Free: samples.FreeColumns(), InnerProducts: samples.InnerProducts, Combine: samples.Combine}
	x.N, x.D = samples.X.Dims()
	x.Design = func() *solve.Design { return samples.Design(s) }
	return newtonPath{samples: samples, features: glm.NewFeatures(s, x), curvature: curvature}
}

// add makes a part of the next targets.
func (p *newtonPath) add(loss glm.Loss, y ...[]float64) {
	p.parts = append(p.parts, newtonPart{p.features.Path(glm.Targets{Loss: loss, Y: byRows(y...), Weights: p.samples.Weights}), loss})
}

// width returns the number of targets in each part.
func (p newtonPath) width() int { return len(p.samples.Y) / len(p.parts) }

func (p newtonPath) Grid() []float64 {
	grid := p.features.Grid()
	floats.Scale(p.curvature/float64(p.features.N), grid)
	return grid
}

func (p newtonPath) Loss(y, scores, weight []float64) (sum float64) {
	for at, part := range p.parts {
		first, end := at*p.width(), (at+1)*p.width()
		sum += part.loss.Sum(y[first:end], scores[first:end], weight)
	}
	return sum
}

// HeldOut is rough where it goes along a path of a solver that is [Solver.OneStep].
func (p newtonPath) HeldOut(s *backend.Scope, lambdas []float64, judge glm.Judge) error {
	holdOut, accuracy := (*glm.Path).OneStep, glm.Rough
	if !p.oneStep || len(p.samples.Folds) <= glm.FewFolds { // so few are large, and one step does not reach their minima
		holdOut = (*glm.Path).Refit
	}
	if !p.oneStep || len(lambdas) == 1 {
		accuracy = glm.Exact
	}
	for _, lambda := range lambdas {
		var all *mat.Dense
		for _, part := range p.parts {
			scores, err := holdOut(part.path, s, float64(p.features.N)*lambda, p.samples.Folds, accuracy)
			if err != nil {
				return err
			}
			all = dense.SideBySide(all, scores)
		}
		if _, more := judge(all); !more {
			break
		}
	}
	return nil
}

func (p newtonPath) At(s *backend.Scope, points []Point) (Solution, error) {
	var scores []glm.Score
	var notices []string
	for _, point := range points {
		fit, err := p.parts[point.Target/p.width()].path.At(s, float64(p.features.N)*point.Value)
		switch {
		case err != nil:
			return Solution{}, err
		case fit.Separated && point.Value == 0:
			return Solution{}, ErrSeparable
		case fit.Separated:
			notices = []string{noticeOfSeparation}
		}
		scores = append(scores, glm.Score{Fit: fit, Index: point.Target % p.width()})
	}
	found := p.samples.Solution(p.features.Weights(s, scores))
	found.Notices = notices
	return found, nil
}
