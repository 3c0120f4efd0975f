package l1

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A path takes some fits along the same penalties, on one working set of columns.
type path struct {
	*Solver
	s          *backend.Scope
	fits       []*fit
	deviations []backend.Matrix // of each fit, if they have any
	top        float64          // see [Path.Top]

	columns []int          // of the working set, ascending, from the free ones on
	places  []int          // of each column in the working set, or −1
	x       backend.Matrix // the working set's columns
	room    *backend.Scope // that holds them

	// These lists are reused, since small problems would spend more on fresh memory than on their steps.
	weights, ofSamples, gradients, slopes []float64
	taken                                 []bool
}

// resize gives a list a length, and leaves its content undefined.
func resize[T any](list *[]T, length int) []T {
	*list = slices.Grow((*list)[:0], length)[:length]
	return *list
}

// transpose sets dst to the transpose of src, whose rows have so many entries.
func transpose(dst, src []float64, width int) {
	height := len(src) / width
	if width == 1 || height == 1 {
		copy(dst, src)
		return
	}
	for i := range height {
		for j, value := range src[i*width:][:width] {
			dst[j*height+i] = value
		}
	}
}

// A stage is a penalty, with the breach of the optimality conditions that it allows.
type stage struct {
	lambda, tolerance float64
	passing           bool // it is only on the way to a smaller one
	closed            bool // no weight that is 0 may leave 0
}

// A checkpoint is the fits as they were at a stage.
type checkpoint struct {
	stage
	fits []state
	// gradients has the largest magnitude of the loss's gradient in each column, over the fits and their
	// scores. It is that of the column divided by its deviation.
	gradients []float64
}

// leastShareOfTop is where a path ends, as a share of the penalty at which it begins.
const leastShareOfTop = 1e-10

func (v *Solver) newPath(s *backend.Scope, fits ...*fit) *path {
	p := &path{Solver: v, s: s, fits: fits, room: s.Temp(), places: slices.Repeat([]int{-1}, len(v.sizes))}
	s.Defer(p.room.Release)
	if fits[0].deviations != nil { // the fits are then those of each target in each fold
		p.deviations = slices.Repeat(lists.Map(v.Deviations, s.FromVector), len(fits)/len(v.Folds))
	}
	p.setColumns(lists.Positions(v.free.Cols))
	return p
}

// start fits the free columns alone, and finds the top.
func (p *path) start() error {
	const margin = 1 + 1e-9 // so that rounding leaves no weight at the top
	points, err := p.solveAll([]stage{{tolerance: finalTolerance}})
	if err != nil {
		return err
	}
	for j, gradient := range points[0].gradients {
		if gradient > p.sizes[j]*points[0].rounding() && p.places[j] < 0 {
			p.top = max(p.top, margin*gradient/p.Ratio)
		}
	}
	trace := floats.Dot(p.sizes[p.free.Cols:], p.sizes[p.free.Cols:]) // bounds that of the Hessian
	if p.Ratio < 1 {
		p.top = min(p.top, 10*trace/(1-p.Ratio))
	}
	p.chooseColumns(points, 0)
	return p.s.Err()
}

// follow solves the stages in turn, and shows each solution to visit, until that returns false.
func (p *path) follow(stages []stage, visit func(checkpoint) bool) error {
	const mostAtOnce = 4
	count, failures := 2, 0
	for len(stages) > 0 {
		points, err := p.solveAll(stages[:min(count, len(stages))])
		if err != nil {
			return err
		}
		passed := 0
		for ; passed < len(points) && p.holdsOutside(points[passed]); passed++ {
			if !points[passed].passing && !visit(points[passed]) {
				return nil
			}
		}
		if failures++; passed > 0 {
			failures = 0
		}
		stages, count = stages[passed:], min(passed+1, mostAtOnce)
		p.chooseColumns(points[min(passed, len(points)-1):], failures)
	}
	return p.s.Err()
}

// stagesTo returns those of some penalties above 0, in falling order. It adds others between
// those that lie too far apart for one to be a good start for the next.
func (p *path) stagesTo(lambdas []float64, tolerance float64) (stages []stage) {
	const longestStep = 0.6
	const exactBelow = 1e-6 // of the top. Further down, rounding would hide a wrong sign
	last := cmp.Or(p.fits[0].at.lambda, p.top)
	for _, lambda := range slices.Backward(slices.Compact(slices.Sorted(slices.Values(lambdas)))) {
		for last = longestStep * min(last, p.top); last > max(lambda, p.top*leastShareOfTop); last *= longestStep {
			between := stage{lambda: last, tolerance: passingTolerance, passing: true}
			if last < exactBelow*p.top {
				between.tolerance = tolerance
			}
			stages = append(stages, between)
		}
		stages, last = append(stages, stage{lambda: lambda, tolerance: tolerance}), lambda
	}
	return stages
}

// toZero takes the fits to the limit of the lasso as λ falls to 0. Below some λ the signs change
// no more, and the path is a line. So it tries ever smaller penalties, until the signs at one
// also allow a least-squares fit. The residuals at that penalty prove its ‖w‖₁ the least.
func (p *path) toZero() (checkpoint, error) {
	const first, step = 1e-3, 0.1
	for share := first; share > step*leastShareOfTop; share *= step {
		lambda := share * cmp.Or(p.top, 1)
		if err := p.follow(p.stagesTo([]float64{lambda}, finalTolerance), func(checkpoint) bool { return true }); err != nil {
			return checkpoint{}, err
		}
		points, err := p.solveAll([]stage{{closed: true}})
		if err != nil {
			return checkpoint{}, err
		}
		if !slices.ContainsFunc(lists.Positions(len(p.sizes)), func(j int) bool { return p.breaks(points[0], j) }) {
			return points[0], nil
		}
		for _, f := range p.fits {
			f.at.lambda = lambda
		}
	}
	return checkpoint{}, ErrNotOptimal
}

// visitAll shows visit the solution at each λ in falling order, until it returns false.
func (p *path) visitAll(lambdas []float64, tolerance float64, visit func(checkpoint) bool) error {
	positive := lists.Filter(lambdas, func(lambda float64) bool { return lambda > 0 })
	err := p.follow(p.stagesTo(positive, tolerance), visit)
	if err != nil || len(positive) == len(lambdas) {
		return err
	}
	limit, err := p.toZero()
	if err == nil {
		visit(limit)
	}
	return err
}

// solveAll solves some stages on the working set, and takes their gradients in all columns from one pass over X.
func (p *path) solveAll(stages []stage) ([]checkpoint, error) {
	points := make([]checkpoint, len(stages))
	each := len(p.fits) * p.fits[0].k
	slopes := resize(&p.slopes, p.n*each*len(stages))
	for k, at := range stages {
		if err := p.solve(at); err != nil {
			return nil, err
		}
		points[k].stage = at
		points[k].fits = lists.Map(p.fits, (*fit).snapshot)
		for j, f := range p.fits {
			transpose(slopes[(k*len(p.fits)+j)*len(f.y):], f.slopes, f.k)
		}
	}

	t := p.s.Temp()
	defer t.Release()
	gradients := gram.Left(t.FromValues(p.n, each*len(stages), slopes).T(), p.X)
	largest := t.Zeros(len(p.sizes), len(stages))
	err := gram.Walk(t, gradients, func(u *backend.Scope, first int, panel backend.Matrix) {
		out := largest.RowRange(p.free.Cols+first, p.free.Cols+first+panel.Cols)
		var deviations backend.Matrix
		if p.deviations != nil {
			deviations = p.deviationsIn(u, first, panel.Cols)
		}
		for k := range stages {
			own := panel.RowRange(k*each, (k+1)*each)
			if p.deviations != nil {
				own = u.Div(own, deviations.T())
			}
			u.Reduce(backend.AbsMax, own, own, out.Col(k).T())
		}
	})
	for k := range points {
		points[k].gradients = t.Values(largest.Col(k))
	}
	return points, err
}

// deviationsIn returns those of some columns of X, with a column for each score of each fit.
func (p *path) deviationsIn(s *backend.Scope, first, count int) backend.Matrix {
	k := p.fits[0].k
	all := s.New(count, k*len(p.fits))
	for at, own := range p.deviations {
		s.Copy(all.ColRange(at*k, (at+1)*k), own.RowRange(first, first+count).Broadcast(count, k))
	}
	return all
}

// rounding returns the error of a gradient, in a column of size 1.
func (c checkpoint) rounding() (largest float64) {
	for _, f := range c.fits {
		largest = max(largest, f.rounding)
	}
	return largest
}

// breaks reports whether a weight of 0 in column j breaks the optimality conditions.
func (p *path) breaks(c checkpoint, j int) bool {
	excess := c.gradients[j] - c.lambda*p.Ratio
	return excess > 0 && excess > c.tolerance*c.lambda*p.Ratio+p.sizes[j]*c.rounding()
}

// holdsOutside reports whether the optimality conditions hold outside the working set.
func (p *path) holdsOutside(c checkpoint) bool {
	for j, place := range p.places {
		if place < 0 && p.breaks(c, j) {
			return false
		}
	}
	return true
}

// chooseColumns makes the working set of the columns in use, and those that were nearest to
// entering at some checkpoints. It takes more after each failure in a row.
func (p *path) chooseColumns(points []checkpoint, failures int) {
	const leastSpare = 128
	nearness := make([]float32, len(p.sizes)) // so that rounding breaks no tie
	for _, c := range points {
		scale := 1 / cmp.Or(slices.Max(c.gradients), 1)
		for j, gradient := range c.gradients {
			nearness[j] = max(nearness[j], float32(gradient*scale))
		}
	}
	used := 0
	for _, f := range p.fits {
		for _, c := range f.support {
			if nearness[c.column] <= 1 {
				nearness[c.column] = 2
				used++
			}
		}
	}
	count := min((used+used/2+leastSpare)<<failures, len(nearness))
	least := slices.Sorted(slices.Values(nearness))[len(nearness)-count]
	var columns []int
	for j, near := range nearness {
		if near >= least && near > 0 {
			columns = append(columns, j)
		}
	}
	if slices.ContainsFunc(columns, func(j int) bool { return p.places[j] < 0 }) {
		p.setColumns(columns)
	}
}

// setColumns reads the working set.
func (p *path) setColumns(columns []int) {
	for _, j := range p.columns {
		p.places[j] = -1
	}
	free := p.free.Cols
	var ofX []int
	for place, j := range columns {
		p.places[j] = place
		if j >= free {
			ofX = append(ofX, j-free)
		}
	}
	p.room.Release()
	p.columns, p.x = columns, p.room.New(p.n, len(columns))
	p.s.Copy(p.x.ColRange(0, free), p.free)
	gram.Gather(p.s, p.X, ofX, p.x.ColRange(free, len(columns)))
	for _, f := range p.fits {
		f.evaluated = false
	}
}

// solve takes Newton steps until every fit is optimal on the working set. The fits share
// their matrix products, and the waits for them.
func (p *path) solve(at stage) error {
	mostSteps := 200 + 2*len(p.columns)
	busy := slices.Clone(p.fits)
	for _, f := range busy {
		f.begin(at)
	}
	for range mostSteps {
		p.evaluate(lists.Filter(busy, func(f *fit) bool { return !f.evaluated }))
		if err := p.s.Err(); err != nil {
			return err
		}
		if busy = slices.DeleteFunc(busy, func(f *fit) bool { return f.review(p) }); len(busy) == 0 {
			return nil
		}
		t := p.s.Temp()
		var steps []func()
		for _, f := range busy {
			if f.evaluated { // else it has taken a step back
				steps = append(steps, f.queueStep(t, p))
			}
		}
		for _, step := range steps {
			step()
		}
		t.Release()
	}
	return ErrNotOptimal
}

// evaluate sets the scores of some fits, and their gradients on the working set.
func (p *path) evaluate(fits []*fit) {
	if len(fits) == 0 {
		return
	}
	t := p.s.Temp()
	defer t.Release()
	width, each := len(p.columns), fits[0].k
	count := each * len(fits)
	weights, ofSamples, gradients := resize(&p.weights, width*count), resize(&p.ofSamples, p.n*count), resize(&p.gradients, width*count)
	clear(weights)
	for k, f := range fits {
		for _, c := range f.support {
			weights[(k*each+c.score)*width+p.places[c.column]] = c.value
		}
	}
	download(t, ofSamples, t.Mul(p.x, t.FromValues(width, count, weights)))
	for k, f := range fits {
		own := ofSamples[k*len(f.y):][:len(f.y)] // its scores, and then its slopes
		transpose(f.scores, own, p.n)
		f.differentiate()
		transpose(own, f.slopes, f.k)
	}
	download(t, gradients, t.Mul(p.x.T(), t.FromValues(p.n, count, ofSamples)))
	for k, f := range fits {
		f.gradient, f.evaluated = append(f.gradient[:0], gradients[k*each*width:][:each*width]...), true
	}
}

// download is [backend.Scope.Values] of a new matrix, into a list that exists.
func download(s *backend.Scope, values []float64, m backend.Matrix) {
	if !m.Empty() {
		_ = s.Download(values, m.Buffer, m.Offset) // the failure sticks
	}
}
