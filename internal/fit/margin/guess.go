package margin

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
)

// guessSupport returns where pivoting starts. A near guess, from sweeps of coordinate
// descent, spares it most of its factorisations, unless those are small or a GPU makes them.
func (p *dual) guessSupport(s *backend.Scope) (support []int) {
	const leastOrder, mostSweeps = 500, 24
	const mostMomentum = 0.8
	if p.k.Rows < leastOrder || s.Device().GPU {
		return p.everyone()
	}
	c := p.newCoordinates(s)
	for sweep := range mostSweeps {
		c.coast(min(float64(sweep)/float64(sweep+3), mostMomentum))
		if !c.sweep(s) {
			break
		}
	}
	for i, value := range c.signed {
		if value != 0 {
			support = append(support, i)
		}
	}
	return support
}

// blockOfDescent is the samples that share one product with K.
const blockOfDescent = 128

// coordinates is a descent on the dual, one sample at a time. A free bias is the multiplier of
// an augmented Lagrangian.
type coordinates struct {
	*dual
	blocks  [][]float64 // those on the diagonal of K
	shuffle *rand.Rand  // in a fixed order, a steep spectrum slows it many times

	signed     []float64 // η∘α
	imbalance  float64   // their sum
	earlier    []float64 // what they were a sweep ago
	multiplier float64
	stiffness  float64 // the penalty on the imbalance
}

func (p *dual) newCoordinates(s *backend.Scope) *coordinates {
	const stiffnessOfBias = 0.05
	n := p.k.Rows
	c := &coordinates{dual: p, shuffle: rand.New(rand.NewPCG(0, 0)), signed: make([]float64, n), earlier: make([]float64, n)}
	if p.bias {
		c.stiffness = stiffnessOfBias * p.scale
	}
	for first := 0; first < n; first += blockOfDescent {
		end := min(first+blockOfDescent, n)
		c.blocks = append(c.blocks, s.Values(p.k.Slice(first, end, first, end)))
	}
	return c
}

// coast repeats a share of the last sweep's move, as Nesterov's method does. That about
// halves the rounds that are left to pivoting.
func (c *coordinates) coast(share float64) {
	for i, now := range c.signed {
		c.signed[i] = c.labels[i] * max(c.labels[i]*(now+share*(now-c.earlier[i])), 0)
		c.earlier[i] = now
	}
	c.imbalance = floats.Sum(c.signed)
}

// sweep visits each sample once, and reports whether the support has changed.
func (c *coordinates) sweep(s *backend.Scope) (changed bool) {
	t := s.Temp()
	for _, block := range c.shuffle.Perm(len(c.blocks)) {
		first := block * blockOfDescent
		size := min(blockOfDescent, len(c.signed)-first)
		scores := t.Values(t.Mul(c.k.ColRange(first, first+size).T(), t.FromVector(c.signed)))
		t.Release()
		for _, k := range c.shuffle.Perm(size) {
			column, label, before := c.blocks[block][k*size:][:size], c.labels[first+k], c.signed[first+k]
			shortfall := 1 - label*(scores[k]+c.multiplier+c.stiffness*c.imbalance)
			after := label * max(label*before+shortfall/max(column[k]+c.stiffness, leastSquaredDistance*c.scale), 0)
			if after == before {
				continue
			}
			floats.AddScaled(scores, after-before, column)
			c.signed[first+k], c.imbalance = after, c.imbalance+after-before
			changed = changed || (before == 0) != (after == 0)
		}
	}
	c.multiplier += c.stiffness * c.imbalance
	return changed
}
