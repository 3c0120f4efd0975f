package covariance

import (
	"sync"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// lowRank has its own eigenvalues on some orthonormal rows, and one more on all
// that is orthogonal to them.
type lowRank struct {
	rank  int
	rows  func() gram.Source
	value func(k int) float64
	floor float64
}

// LowRank returns the matrix with the given eigenvalues on the orthonormal rows
// of vectors, and floor elsewhere. It lasts as long as vectors does.
func LowRank(vectors gram.Source, values []float64, floor float64) Matrix {
	return Matrix{newLowRank(vectors, values, floor), 1}
}

func newLowRank(vectors gram.Source, values []float64, floor float64) *lowRank {
	if rank, d := vectors.Dims(); rank == d {
		floor = 0 // nothing is orthogonal to them
	}
	return &lowRank{len(values), func() gram.Source { return vectors }, func(k int) float64 { return values[k] }, floor}
}

func (l *lowRank) times(s *backend.Scope, x gram.Source, power float64) gram.Source {
	floor, excess := raise(l.floor, power), make([]float64, l.rank)
	for k := range excess {
		excess[k] = raise(l.value(k), power) - floor
	}
	along := gram.Product(s, x, l.rows())
	s.Map(backend.Product, 1, along, 0, s.FromVector(excess).T().Broadcast(along.Rows, along.Cols), along)
	return gram.Combine(1, gram.Left(along, l.rows()), floor, x)
}

func (l *lowRank) cost(n, d int, _ float64) backend.Cost {
	rank := float64(l.rank)
	return backend.Cost{
		Flops:    4 * float64(n) * rank * float64(d),
		Transfer: 16 * rank * float64(d),
		Memory:   backend.Bytes(rank * float64(n+min(d, gram.Width(l.rank)))),
	}
}

func (l *lowRank) order() int {
	_, d := l.rows().Dims()
	return d
}

func (l *lowRank) singular() bool {
	return l.floor == 0 && (l.rank < l.order() || l.value(l.rank-1) == 0)
}

// projector is the projector on the eigenvectors of ranks [first, end) of its parent.
type projector struct {
	*lowRank
	parent     spectral
	first, end int
}

func newProjector(parent spectral, first, end int, rows func() gram.Source) Matrix {
	ones := &lowRank{rank: end - first, rows: sync.OnceValue(rows), value: func(int) float64 { return 1 }}
	return Matrix{&projector{ones, parent, first, end}, 1}
}

// dense is a matrix held as its eigendecomposition, largest first.
type dense struct{ *lowRank }

func (m dense) eigenvalue(rank int) float64      { return m.value(rank) }
func (m dense) eigenvector(rank int) gram.Source { return m.eigenvectors(rank, rank+1) }

func (m dense) eigenvectors(first, end int) gram.Source {
	return gram.Derive(m.rows(), end-first, func(s *backend.Scope, j0, j1 int) backend.Matrix {
		return m.rows().Columns(s, j0, j1).RowRange(first, end)
	})
}

// jumps has every rank, since nothing says that the eigenvalues vary smoothly.
func (m dense) jumps() []int { return lists.Positions(m.rank) }

func (m dense) projector(first, end int) Matrix {
	return newProjector(m, first, end, func() gram.Source { return m.eigenvectors(first, end) })
}
