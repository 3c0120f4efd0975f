package plan

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// A Function is a user's own estimator. It may be called from several goroutines at once.
type Function func(*Trial) (Answer, error)

// A Trial is one draw, with the truth behind it. It is valid until the function returns,
// which must not change it.
type Trial struct {
	X     *mat.Dense
	Y     []float64
	W     []float64 // w*, or a mixture's θ
	Noise float64   // σ²
	Seed  uint64    // for the function's own random numbers; the sweep's seed decides it

	Cell    keys.Values // the settings, under their dotted keys
	Options keys.Values // the function's own, under their names

	s      *backend.Scope
	origin risk.Origin
}

// Rand returns a new generator that starts from the trial's seed.
func (t *Trial) Rand() *rand.Rand { return rand.New(rand.NewPCG(t.Seed, 0)) }

// Covariance returns Σ. It fails if the memory cannot hold that matrix.
func (t *Trial) Covariance() (*mat.Dense, error) {
	s := t.s.Temp()
	defer s.Release()
	identity := s.Identity(len(t.W))
	if err := s.Err(); err != nil {
		return nil, err
	}
	sigma := s.ToGonum(gram.Collect(s, t.origin.Sigma.Times(s, gram.Resident(identity))))
	return sigma, s.Err()
}

// An Answer has either Weights or Map.
type Answer struct {
	Weights []float64
	// Map is the d × n matrix Q with w = Q·y. It gets the exact risk, bias and variance,
	// so it must depend on neither y nor w*.
	Map mat.Matrix
	// Measures become columns of the tables. NaN is a value that does not exist.
	Measures map[string]float64
}

// spareRoom holds the X of trials that have ended. New memory for each would cost a small trial a twentieth of its time.
var spareRoom = sync.Pool{New: func() any { return new(mat.Dense) }}

// download sets dst to all of x, in the memory that dst has if that is enough.
func download(s *backend.Scope, x gram.Source, dst *mat.Dense) {
	n, d := x.Dims()
	byRows := s.New(d, n)
	_ = gram.Walk(s, x, func(t *backend.Scope, first int, panel backend.Matrix) { // the failure sticks
		t.Copy(byRows.RowRange(first, first+panel.Cols).T(), panel)
	})
	values := slices.Grow(dst.RawMatrix().Data[:0], n*d)[:n*d]
	_ = s.Download(values, byRows.Buffer, 0)
	*dst = *mat.NewDense(n, d, values)
}

// call implements [risk.Function].
func (f Function) call(s *backend.Scope, x gram.Source, y backend.Matrix, origin risk.Origin) (risk.Answer, error) {
	t, room := s.Temp(), spareRoom.Get().(*mat.Dense)
	defer spareRoom.Put(room)
	download(t, x, room)
	trial := &Trial{
		X: room, Y: t.Values(y),
		Noise: origin.Noise, Seed: uint64(origin.Key.Derive("own")), s: s, origin: origin,
	}
	if origin.Weights != nil {
		trial.W = t.Values(gram.Whole(t, origin.Weights))
	}
	t.Release()
	if err := s.Err(); err != nil {
		return risk.Answer{}, err
	}
	answer, err := f(trial)
	if err != nil {
		return risk.Answer{}, err
	}
	n, d := x.Dims()
	return answer.onDevice(s, n, d)
}

// onDevice checks the answer and copies it, since the function may use its memory again.
func (a Answer) onDevice(s *backend.Scope, n, d int) (risk.Answer, error) {
	found := risk.Answer{Measures: maps.Clone(a.Measures)}
	if a.Map == nil {
		if len(a.Weights) != d {
			return found, fmt.Errorf("it returned %d weights for %d features", len(a.Weights), d)
		}
		found.Weights = gram.Host(1, d, slices.Clone(a.Weights))
		return found, checkFinite(floats.Norm(a.Weights, 1))
	}
	if a.Weights != nil {
		return found, errors.New("it returned both weights and a map")
	}
	if rows, cols := a.Map.Dims(); rows != d || cols != n {
		return found, fmt.Errorf("it returned a %d × %d map, not d × n = %d × %d", rows, cols, d, n)
	}
	t := s.Temp()
	defer t.Release()
	rows := s.Clone(t.FromGonum(a.Map).T()) // laid out as X is
	found.Map = rows.T()
	return found, checkFinite(t.AbsMax(found.Map))
}

func checkFinite(size float64) error {
	if !finite.Is(size) {
		return errors.New("it returned a weight that is not finite")
	}
	return nil
}
