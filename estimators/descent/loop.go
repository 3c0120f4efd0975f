package descent

import (
	"cmp"
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// longestBatch is the most steps between two looks at the device.
const longestBatch = 32

// A loop has the device take batches of steps, in which only the residual moves.
// The host then reads where the descent ended, if it did, and the weights take the
// moves up to there.
type loop struct {
	s *backend.Scope
	Options
	space
	batch backend.Descent // the longest
	at    backend.Matrix  // the coordinates of w − w₀ before the batch
	goal  float64         // the ‖slopes‖² at which it has converged
}

func newLoop(s *backend.Scope, coordinates space, residual, y backend.Matrix, options Options) *loop {
	n, size, steps := y.Rows, coordinates.x.Cols, longestBatch
	if size > n {
		steps = min(steps, max(n/2, 2)) // keeps the moves smaller than X
	}
	// Dividing gradients by top keeps the units of X out of their squares.
	top := cmp.Or(coordinates.topEigenvalue(s), 1)
	length := cmp.Or(options.Step*top/float64(n), 1/options.Loss.Curvature())
	batch := backend.Descent{
		X: coordinates.x, XP: coordinates.xp, Scale: 1 / top,
		Loss: func(residual, values, slopes backend.Matrix) error {
			return options.Loss.Evaluate(s, residual, y, values, slopes)
		},
		Residual: residual,
		Lengths:  s.Full(steps, 1, length).T(),
		Moves:    s.New(size+n, steps),
		Log:      s.New(backend.LogRows, steps),
	}
	if options.Conjugate {
		batch.Conjugate = &backend.Conjugacy{
			Curvature: options.Loss.Curvature(),
			LastMove:  s.Zeros(size+n, 1), LastImage: s.Zeros(n, 1), LastInner: s.Zeros(1, 1),
		}
	}
	return &loop{s: s, Options: options, space: coordinates, batch: batch, at: s.Zeros(size, 1)}
}

// topEigenvalue estimates the largest eigenvalue of X·P·Xᵀ.
func (c space) topEigenvalue(s *backend.Scope) float64 {
	t := s.Temp()
	defer t.Release()
	unscaled, direction := backend.Descent{X: c.x, XP: c.xp, Scale: 1}, t.New(c.x.Cols, 1)
	return solve.TopEigenvalue(t, c.x.Rows, func(v, image backend.Matrix) { unscaled.Steepest(t, v, direction, image) })
}

func (l *loop) run() (*Trace[gram.Source], error) {
	trace, longest := &Trace[gram.Source]{}, l.batch.Lengths.Cols
	for first := 0; trace.Status == ""; first += longest {
		count := min(longest-1, l.Steps-first) + 1
		log, err := l.take(count)
		if err != nil {
			return nil, err
		}
		l.read(trace, log)
		if trace.Status != "" {
			count = trace.Steps - first
		}
		for len(trace.Path) < len(l.Record) && l.Record[len(trace.Path)] < first+count {
			recorded := l.s.Clone(l.at)
			l.advance(recorded, l.Record[len(trace.Path)]-first)
			trace.Path = append(trace.Path, l.weightsAt(recorded))
		}
		l.advance(l.at, count)
	}
	trace.Weights = l.weightsAt(l.at)
	for len(trace.Path) < len(l.Record) {
		trace.Path = append(trace.Path, trace.Weights)
	}
	return trace, nil
}

// take takes a batch of steps, and returns their log.
func (l *loop) take(count int) ([]float64, error) {
	b := l.batch
	b.Lengths, b.Moves, b.Log = b.Lengths.ColRange(0, count), b.Moves.ColRange(0, count), b.Log.ColRange(0, count)
	if err := l.s.Descend(b); err != nil {
		return nil, err
	}
	return l.s.Values(b.Log), l.s.Err()
}

// advance adds the first moves of the batch to the coordinates at.
func (l *loop) advance(at backend.Matrix, count int) {
	directions, _ := l.batch.Split(l.batch.Moves.ColRange(0, count))
	l.s.Gemm(-1, directions, l.batch.Lengths.ColRange(0, count).T(), 1, at)
}

func (l *loop) weightsAt(at backend.Matrix) gram.Source {
	if l.Start == nil {
		return l.weights(at)
	}
	return gram.Combine(1, l.weights(at), 1, l.Start)
}

// read adds a batch's log to the trace, up to the step that ends the descent. It
// has converged once the slopes have vanished, or once no weights can lessen them.
func (l *loop) read(trace *Trace[gram.Source], log []float64) {
	for ; len(log) > 0 && trace.Status == ""; log = log[backend.LogRows:] {
		loss, slopes, inner := log[backend.LogLoss]/float64(l.x.Rows), log[backend.LogSlopes], log[backend.LogInner]
		trace.Steps = len(trace.Loss)
		trace.Loss = append(trace.Loss, loss)
		if trace.Steps == 0 {
			l.goal = l.Tol * l.Tol * slopes
		}
		switch first := trace.Loss[0]; {
		case !(loss <= first+math.Abs(first)) || math.IsNaN(inner): // a step that converges never raises the loss
			trace.Status = Diverged
		case slopes <= l.goal || inner <= math.Pow(max(l.Tol, l.precision), 2)*slopes:
			trace.Status = Converged
		case trace.Steps == l.Steps:
			trace.Status = OutOfSteps
		}
	}
}
