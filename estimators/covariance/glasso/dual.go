package glasso

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
)

// dual maximises log det(S + U) over |U_ij| ≤ α, U_ii = 0, on the backend. The
// gradient is (S + U)⁻¹, which tends to Θ.
//
// Each step is a projected BFGS step that remembers one move. It needs a third
// fewer factorisations than Barzilai-Borwein steps do. The Hessian is Θ ⊗ Θ, so
// the variables are rescaled now and then to give Θ a unit diagonal.
type dual struct {
	*component
	order    []int     // the member at each position
	variance []float64 // by position, unlike the component's
	hubs     int       // positions before the leaves

	panels []*panel
	work   backend.Matrix // the gradient after a step; before, S + U and its factor
	pull   backend.Matrix // if not empty, tr(pull·U) is added to the objective
	sums   backend.Matrix // a row for each column of S, and a column for each reduction
	scale  []float64      // S, U and the bounds are multiplied by scale·scaleᵀ

	next    direction
	length  float64   // of a step along the slope alone
	history []float64 // the last few values of the objective, in the original units
	logDet  float64   // the last of them, without the pull
	steps   int
}

// A panel is columns [lo, hi) of the dual's symmetric matrices, from row lo down.
// That halves their memory and lets a run of operations work in the cache.
type panel struct {
	lo, hi     int
	covariance backend.Matrix
	bound      backend.Matrix // α below the diagonal; 0 elsewhere, as are the next four
	u          backend.Matrix
	slope      backend.Matrix // a step of probeLength along the gradient, cut off at the bounds
	move, fall backend.Matrix // the last rise in U, and the fall in the slope that it made
}

// of returns the panel's part of a whole matrix.
func (p *panel) of(a backend.Matrix) backend.Matrix { return a.Slice(p.lo, a.Rows, p.lo, p.hi) }

// A direction weighs the matrices of these names.
type direction struct{ slope, move, fall float64 }

const (
	probeLength = 0.25
	dualGain    = 4 // about the ratio of the breach to the residual
)

// The columns of dual.sums.
const (
	moveFall = iota
	fallFall
	moveSlope
	fallSlope
	pullU
	largestEntry
	reductions
)

// newDual takes the S of the members in the given order, of which so many are hubs. It
// overwrites covariance, and keeps its matrices in s.
func newDual(c *component, s *backend.Scope, covariance backend.Matrix, order []int, hubs int) *dual {
	m := covariance.Rows
	d := &dual{
		component: c, order: order, variance: s.Values(covariance.Diagonal()), hubs: hubs,
		work: covariance, sums: s.Zeros(m, reductions), scale: slices.Repeat([]float64{1}, m),
	}
	for lo := 0; lo < m; lo += panelWidth {
		p := &panel{lo: lo, hi: min(lo+panelWidth, m)}
		rows, cols := m-lo, p.hi-lo
		p.covariance, p.bound = s.Clone(p.of(covariance)), s.Full(rows, cols, c.Alpha)
		p.u, p.slope, p.move, p.fall = s.Zeros(rows, cols), s.Zeros(rows, cols), s.New(rows, cols), s.New(rows, cols)
		s.ClearUpper(p.bound)
		s.Fill(p.bound.Diagonal(), 0)
		d.panels = append(d.panels, p)
	}
	return d
}

// moving returns the panels of the hubs. In the others U stays 0.
func (d *dual) moving() []*panel { return d.panels[:(d.hubs+panelWidth-1)/panelWidth] }

func (d *dual) run() (solution, error) {
	if err := d.start(); err != nil {
		return solution{}, err
	}
	breach, err := d.converge(d, dualGain)
	if errors.Is(err, errFalseLeaves) {
		d.hubs = len(d.order)
		return d.run()
	} else if err != nil {
		return solution{}, err
	}
	d.thetaTo(d.work)
	return solution{compress(d.s, d.work, d.order), breach}, d.s.Err()
}

// thetaTo sets the lower triangle of out to the Θ last measured, in the original units.
func (d *dual) thetaTo(out backend.Matrix) {
	for _, p := range d.panels {
		d.s.Copy(p.of(out), p.move)
	}
	d.byScales(d.s.MultiplyBy, out)
}

// covarianceTo sets out to S + U, in the original units.
func (d *dual) covarianceTo(out backend.Matrix) {
	for _, p := range d.panels {
		d.s.Map(backend.Linear, 1, p.covariance, 1, p.u, p.of(out))
	}
	d.byScales(d.s.DivideBy, out)
	d.s.Mirror(out)
}

// byScales multiplies or divides a by scale·scaleᵀ.
func (d *dual) byScales(apply func(a, b backend.Matrix), a backend.Matrix) {
	s := d.s.Temp()
	defer s.Release()
	scale := s.FromVector(slices.Clone(d.scale))
	apply(a, scale)
	apply(a, scale.T())
}

// start takes U = −t·S, limited to its bounds, with the largest t of 1, 1/4, …
// that makes S + U positive definite. Every t so small that no bound is met does.
func (d *dual) start() error {
	d.history, d.length, d.steps = nil, 0.5/probeLength, 0
	for t := 1.0; t > 1e-16; t /= 4 {
		accepted, err := d.try(func(p *panel) backend.Matrix {
			d.s.CopyScaled(p.u, -t, p.covariance)
			return p.u
		})
		if err != nil {
			return err
		}
		if accepted {
			d.rescale()
			for _, p := range d.moving() {
				d.findSlope(p)
			}
			return nil
		}
	}
	return d.singular()
}

// try limits a proposal for U to the bounds. It accepts it unless the objective would
// fall under all its recent values, and then leaves the new gradient in work.
func (d *dual) try(propose func(*panel) backend.Matrix) (accepted bool, err error) {
	const memory = 10
	for _, p := range d.moving() {
		u := propose(p)
		d.s.Map(backend.Clamp, -1, u, 1, p.bound, u)
		d.s.Map(backend.Linear, 1, p.covariance, 1, u, p.of(d.work))
		d.weighPull(p, u)
	}
	roots, err := d.cholesky()
	if err != nil {
		return false, d.s.Err() // nil if S + U is merely indefinite
	}
	logDet := 0.0
	for i, root := range roots {
		logDet += 2 * math.Log(root/d.scale[i]/math.Sqrt(d.variance[i]))
	}
	value := logDet + d.pulled()
	if rounding := 1e-10 * float64(len(roots)); d.history != nil && !(value >= slices.Min(d.history)-rounding) {
		return false, d.s.Err()
	}
	d.history = append(d.history[max(len(d.history)-memory+1, 0):], value)
	d.logDet = logDet
	d.invert(roots)
	d.addPull(1)
	return true, d.s.Err()
}

// rescale gives the gradient a unit diagonal.
func (d *dual) rescale() {
	s := d.s.Temp()
	defer s.Release()
	roots := s.Values(d.work.Diagonal())
	for i := range roots {
		roots[i] = math.Sqrt(roots[i])
	}
	floats.Mul(d.scale, roots)
	m, room := len(roots), s.New(len(roots), d.panels[0].hi)
	rows := s.FromVector(roots).Broadcast(m, m)
	for _, p := range d.panels {
		factors := backend.ColumnMajor(room.Buffer, p.u.Rows, p.u.Cols)
		s.Map(backend.Product, 1, p.of(rows), 0, p.of(rows.T()), factors)
		for _, a := range []backend.Matrix{p.covariance, p.bound, p.u} {
			s.Map(backend.Product, 1, a, 0, factors, a)
		}
		s.Map(backend.Quotient, 1, p.of(d.work), 0, factors, p.of(d.work))
		if !d.pull.Empty() {
			s.DivideBy(p.of(d.pull), factors)
		}
	}
	d.forget()
}

// forget makes the next step one along the slope alone.
func (d *dual) forget() { d.next = direction{slope: d.length} }

// findSlope sets the slope and its fall from the gradient.
func (d *dual) findSlope(p *panel) {
	p.slope, p.fall = p.fall, p.slope
	d.s.Map(backend.Linear, 1, p.u, probeLength, p.of(d.work), p.slope)
	d.s.Map(backend.Clamp, -1, p.slope, 1, p.bound, p.slope)
	d.s.AddScaled(p.slope, -1, p.u)
	d.s.AddScaled(p.fall, -1, p.slope)
}

// search takes the next step, or else a shorter one along the slope.
func (d *dual) search() error {
	for d.length > 1e-20 {
		accepted, err := d.try(func(p *panel) backend.Matrix {
			d.s.Map(backend.Linear, d.next.move, p.move, d.next.fall, p.fall, p.move)
			d.s.Map(backend.Linear, 1, p.u, d.next.slope, p.slope, p.fall)
			d.s.AddScaled(p.fall, 1, p.move)
			return p.fall
		})
		if err != nil {
			return err
		}
		if accepted {
			for _, p := range d.moving() {
				d.s.Map(backend.Linear, 1, p.fall, -1, p.u, p.move)
				p.u, p.fall = p.fall, p.u
			}
			return nil
		}
		d.length /= 3
		d.forget()
	}
	return d.singular()
}

// step returns the size of the projected gradient.
func (d *dual) step(float64) (float64, error) {
	const cubesOfAStep = 3
	if err := d.spend(cubesOfAStep * math.Pow(float64(len(d.scale)), 3)); err != nil {
		return 0, err
	}
	if err := d.search(); err != nil {
		return 0, err
	}
	d.steps++
	rescaled := d.steps > 1 && d.steps&(d.steps-1) == 0 // after 2, 4, 8, … steps
	if rescaled {
		d.rescale()
	}
	sizes := d.largest(d.moving(), func(p *panel) backend.Matrix {
		d.findSlope(p)
		d.s.Reduce(backend.Dot, p.move, p.fall, d.sum(p, moveFall))
		d.s.Reduce(backend.Dot, p.fall, p.fall, d.sum(p, fallFall))
		d.s.Reduce(backend.Dot, p.move, p.slope, d.sum(p, moveSlope))
		d.s.Reduce(backend.Dot, p.fall, p.slope, d.sum(p, fallSlope))
		return p.slope
	})
	sums, m := d.s.Values(d.sums), len(d.scale)
	var dots [reductions]float64
	for k := range dots {
		dots[k] = floats.Sum(sums[k*m:][:m])
	}
	d.forget()
	if dots[moveFall] > 0 && !rescaled {
		d.length = min(dots[moveFall]/dots[fallFall], 1e4)
		along := dots[moveSlope] / dots[moveFall]
		d.next = direction{slope: d.length, move: 2*along - dots[fallSlope]/dots[fallFall], fall: -along * d.length}
	}
	return slices.Max(sizes) / probeLength, d.s.Err()
}

func (d *dual) sum(p *panel, reduction int) backend.Matrix {
	return d.sums.Col(reduction).RowRange(p.lo, p.hi).T()
}

// largest returns the largest entry in each column of the first few panels of a
// matrix, in the original units and over α.
func (d *dual) largest(panels []*panel, of func(*panel) backend.Matrix) []float64 {
	s := d.s.Temp()
	defer s.Release()
	m := len(d.scale)
	inverse, room := s.Combine(backend.Quotient, 1, s.Full(m, 1, 1), 0, s.FromVector(d.scale)), s.New(m, d.panels[0].hi)
	for _, p := range panels {
		scaled := backend.ColumnMajor(room.Buffer, p.u.Rows, p.u.Cols)
		s.Map(backend.Product, 1, of(p), 0, p.of(inverse.Broadcast(m, m)), scaled)
		s.Reduce(backend.AbsMax, scaled, scaled, d.sum(p, largestEntry))
	}
	sizes := s.Values(d.sums.Col(largestEntry))[:panels[len(panels)-1].hi]
	for j := range sizes {
		sizes[j] /= d.scale[j] * d.Alpha
	}
	return sizes
}

// measure takes for Θ the part of a step along the gradient that the bounds cut
// off. That is the gradient where U is held at a bound, and exactly 0 where U is
// free. It leaves Θ in place of the last move, and the inverse of Θ less the pull in work.
func (d *dual) measure() (float64, error) {
	s := d.s.Temp()
	defer s.Release()
	d.forget()
	for _, p := range d.panels {
		s.Map(backend.Linear, 1/probeLength, p.u, 1, p.of(d.work), p.move)
		s.Map(backend.Clamp, -1/probeLength, p.move, 1/probeLength, p.bound, p.fall)
		s.AddScaled(p.move, -1, p.fall)
		s.Copy(p.of(d.work), p.move)
	}
	d.addPull(-1)
	if err := s.Cholesky(d.work); err != nil {
		return indefiniteBreach(err)
	}
	s.CholeskyInverse(d.work)
	room := s.New(d.work.Rows, d.panels[0].hi)
	breaches := d.largest(d.panels, func(p *panel) backend.Matrix {
		gap := backend.ColumnMajor(room.Buffer, p.u.Rows, p.u.Cols)
		s.Map(backend.Linear, 1, p.of(d.work), -1, p.covariance, gap)
		subtractAllowed(s, gap, p.move, p.bound, p.fall)
		s.ClearUpper(p.fall)
		return p.fall
	})
	breach := slices.Max(breaches)
	if breach > max(d.Tol, 4*slices.Max(breaches[:d.hubs])) {
		return breach, errFalseLeaves
	}
	return breach, s.Err()
}

// subtractAllowed sets out to gap less the nearest gap allowed. That is the bound with the
// sign of value where value is not 0, and elsewhere the gap itself, limited to the bound.
func subtractAllowed(s *backend.Scope, gap, value, bound, out backend.Matrix) {
	s.Map(backend.Linear, 1e200, value, 1, gap, out)
	s.Map(backend.Clamp, -1, out, 1, bound, out)
	s.Map(backend.Linear, 1, gap, -1, out, out)
}
