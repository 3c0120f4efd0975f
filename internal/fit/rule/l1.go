package rule

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/glm"
	"github.com/ridgeless/ridgeless/internal/fit/glm/l1"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// l1Solver returns the solver of a loss whose penalty has an L1 part.
func l1Solver(lossName string, path func(*backend.Scope, Samples) (Path, error)) *Solver {
	return &Solver{Path: path, Tunes: "lambda", Convex: true, ScalesInFolds: true, LossName: lossName, Method: "active-set", Cost: l1Cost}
}

// l1Cost counts a working set of a few times n columns, and the passes over the others.
func l1Cost(n, d, targets int) backend.Cost {
	const passes, steps = 30, 100
	rows, columns, order := float64(n), float64(d), float64(min(n, d))
	working := min(columns, 4*rows)
	return backend.Cost{
		Flops:  float64(targets) * rows * (2*passes*columns + 4*steps*working + 10*order*order),
		Steps:  20 * steps,
		Memory: backend.Bytes(2*rows*working + 3*order*order + 10*columns),
	}
}

// l1Ratio returns ρ, which is 1 unless it is given.
func (settings Settings) l1Ratio() float64 { return *cmp.Or(settings.L1Ratio, new(1.0)) }

// An l1Path has the fits of some samples under a penalty with an L1 part.
type l1Path struct {
	samples Samples
	solver  *l1.Solver
	centers []float64    // taken from each target, so that a large offset costs no digits
	parts   []*mat.Dense // the targets that one fit predicts: a single one, or a set of classes
	paths   []l1.Path    // of each part
}

func newL1Path(s *backend.Scope, samples Samples, loss glm.Loss) (Path, error) {
	problem := l1.Problem{
		X: samples.X, Free: samples.FreeColumns(), Weights: samples.Weights,
		Loss: loss, Ratio: samples.Settings.l1Ratio(),
		Folds: samples.Folds, Deviations: samples.Deviations,
	}
	p := &l1Path{samples: samples, solver: problem.Prepare(s), centers: make([]float64, len(samples.Y))}
	for k, y := range samples.Y {
		if samples.Intercept && loss == (glm.Squared{}) {
			y, p.centers[k] = slices.Clone(y), stat.Mean(y, samples.Weights)
			floats.AddConst(-p.centers[k], y)
		}
		p.parts = append(p.parts, byRows(y))
	}
	if samples.Classes {
		p.parts = []*mat.Dense{byRows(samples.Y...)}
	}
	for _, y := range p.parts {
		path, err := p.solver.Path(s, y)
		if err != nil {
			return nil, err
		}
		p.paths = append(p.paths, path)
	}
	return p, nil
}

func (p *l1Path) Grid() []float64 { return l1.Grid(slices.Max(lists.Map(p.paths, l1.Path.Top))) }

func (p *l1Path) Loss(y, scores, weight []float64) (sum float64) {
	width := p.parts[0].RawMatrix().Cols
	for first := 0; first < len(y); first += width {
		sum += p.solver.Loss.Sum(y[first:first+width], scores[first:first+width], weight)
	}
	return sum
}

func (p *l1Path) HeldOut(s *backend.Scope, lambdas []float64, judge glm.Judge) error {
	return p.solver.HeldOut(s, p.parts, lambdas, plusOffsets(p.centers, judge))
}

// At follows one path for all the values that it is asked for.
func (p *l1Path) At(_ *backend.Scope, points []Point) (Solution, error) {
	width := p.parts[0].RawMatrix().Cols
	lambdas := make([][]float64, len(p.parts))
	for _, point := range points {
		lambdas[point.Target/width] = append(lambdas[point.Target/width], point.Value)
	}
	found := make([]map[float64][]l1.Solution, len(p.parts))
	for k, path := range p.paths {
		var err error
		if found[k], err = path.At(lambdas[k]); err != nil {
			return Solution{}, err
		}
	}

	_, d := p.samples.X.Dims()
	weights := gram.NewSparse(d, 0)
	var free *mat.Dense
	if p.solver.Free != nil {
		free = mat.NewDense(p.solver.Free.RawMatrix().Cols, len(points), nil)
	}
	for k, point := range points {
		own := found[point.Target/width][point.Value][point.Target%width]
		for at, j := range own.Columns {
			weights.Append(j, own.Weights[at])
		}
		weights.EndColumn()
		if free != nil {
			free.SetCol(k, own.Free)
		}
	}
	solution := p.samples.Solution(gram.New(len(points), d, weights.Transposed().Columns), free)
	for k := range solution.Biases {
		solution.Biases[k] += p.centers[points[k].Target]
	}
	return solution, nil
}
