package l1

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/glm"
)

// stepsPerDecade is how finely a grid divides the penalties.
const stepsPerDecade = 16

// Grid returns the penalties worth trying, from the top down.
func Grid(top float64) (lambdas []float64) {
	if top == 0 { // every penalty gives the same fit
		return []float64{1}
	}
	for step := 0.0; step <= -stepsPerDecade*math.Log10(leastShareOfTop); step++ {
		lambdas = append(lambdas, top*math.Pow(10, -step/stepsPerDecade))
	}
	return lambdas
}

// HeldOut shows judge, for each of the falling lambdas, the scores of each row when its fold is
// left out: a column for each score of each target, with NaN where no fold scores the row.
// It stops when the judge says so, or when no smaller penalty is worth trying.
func (v *Solver) HeldOut(s *backend.Scope, targets []*mat.Dense, lambdas []float64, judge glm.Judge) error {
	t := s.Temp()
	defer t.Release()
	var fits []*fit
	for _, y := range targets {
		for k, fold := range v.Folds {
			var deviations []float64
			if v.Deviations != nil {
				deviations = v.Deviations[k]
			}
			fits = append(fits, v.newFit(y, fold, deviations))
		}
	}
	search := search{path: v.newPath(t, fits...), targets: len(targets)}
	if err := search.start(); err != nil {
		return err
	}
	tolerance := heldOutTolerance
	if len(lambdas) == 1 {
		tolerance = finalTolerance
	}
	return search.visitAll(lambdas, tolerance, func(at checkpoint) bool {
		losses, more := judge(search.heldOutScores(at))
		return more && !search.isOver(at, losses)
	})
}

// A search follows the held-out loss along a path. Its fits are those of each target in each fold.
type search struct {
	*path
	targets int

	best        []float64 // the loss of each scored row, where their mean was least
	sinceBest   int       // values of λ
	mostPenalty float64   // the penalty's part of the objective, at its largest so far
}

func (h *search) heldOutScores(at checkpoint) *mat.Dense {
	each := h.fits[0].k
	columns := each * h.targets
	scores := mat.NewDense(h.n, columns, slices.Repeat([]float64{math.NaN()}, h.n*columns))
	for k, f := range at.fits {
		first := k / len(h.Folds) * each
		for i, row := range h.fits[k].scored {
			copy(scores.RawRowView(row)[first:], f.heldOut[i*each:][:each])
		}
	}
	return scores
}

// isOver reports whether no smaller penalty is worth trying. The smallest cost by far the most.
func (h *search) isOver(at checkpoint, losses []float64) bool {
	const (
		interpolates = 1e-2 // the training loss, as a share of the held-out one
		negligible   = 1e-3 // the penalty, as a share of the training loss
	)
	if h.sinceBest++; h.best == nil || floats.Sum(losses) < floats.Sum(h.best) {
		h.best, h.sinceBest = losses, 0
	}
	var training, penalty float64
	for _, f := range at.fits {
		training += f.loss / float64(len(at.fits))
		penalty += at.lambda * h.penalty(f.support) / float64(len(at.fits))
	}
	h.mostPenalty = max(h.mostPenalty, penalty)
	if training <= interpolates*stat.Mean(losses, nil)/float64(h.targets) {
		return true
	}
	rise, deviation := stat.MeanStdDev(floats.SubTo(make([]float64, len(losses)), losses, h.best), nil)
	hasRisen := h.sinceBest >= stepsPerDecade/4 && rise > stat.StdErr(deviation, float64(len(losses)))
	isUnpenalized := penalty < h.mostPenalty/10 && penalty <= negligible*training
	return (hasRisen || h.sinceBest >= stepsPerDecade || isUnpenalized) && !h.awaitsColumn(at)
}

// awaitsColumn reports whether some column is correlated with the residuals beyond chance. The
// penalty holds such a column back if its scale is small, and the loss may fall again once it enters.
func (h *search) awaitsColumn(at checkpoint) bool {
	slopeSize := 0.0
	for _, f := range at.fits {
		slopeSize = max(slopeSize, f.slopeSize)
	}
	chance := (1 + math.Sqrt(2*math.Log(float64(h.d)))) / math.Sqrt(float64(h.n))
	for j, gradient := range at.gradients {
		if gradient > chance*slopeSize*h.sizes[j] {
			return true
		}
	}
	return false
}
