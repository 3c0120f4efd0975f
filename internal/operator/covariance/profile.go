package covariance

import (
	"cmp"
	"slices"
	"sort"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A Profile gives the eigenvalues of a Σ and a Φ that share their eigenvectors, as
// functions of an index from 0 to D − 1.
type Profile struct {
	D          int
	Sigma, Phi func(index int) float64
	// Edges are 0, D, and in order between them where either function is not smooth.
	Edges []int
	// Index returns the index of Σ's eigenvalue of a rank, largest first.
	Index func(rank int) int
}

// sharesEigenvectors reports whether Σ and Φ are known to have the same eigenvectors.
func (p Pair) sharesEigenvectors() bool {
	if part, isProjector := p.Phi.family.(*projector); isProjector && part.parent == p.Sigma.family {
		return true
	}
	hasIdentity := p.Sigma == Identity || p.Phi == Identity
	sameFamily := p.Sigma.family == p.Phi.family || rankAlike(p.Sigma, p.Phi)
	return hasIdentity || sameFamily || (p.Sigma.IsDiagonal() && p.Phi.IsDiagonal())
}

// Profile returns the eigenvalues of Σ and Φ, or false unless they share their eigenvectors.
func (p Pair) Profile() (Profile, bool) {
	if !p.sharesEigenvectors() {
		return Profile{}, false
	}
	sigma, sigmaJumps := p.Sigma.profile()
	phi, phiJumps := p.Phi.profile()
	index := func(rank int) int { return rank }
	if aligned, ok := p.Sigma.family.(diagonal); ok {
		index = aligned.coordinate
	}
	return Profile{p.D, sigma, phi, edgesOf(p.D, sigmaJumps, phiJumps), index}, true
}

// Sorted returns a pair of stepped diagonals with its coordinates in the order of
// Σ's ranks, and any other pair as it is.
func (p Pair) Sorted() Pair {
	groups := p.Groups()
	if groups == nil {
		return p
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(b.Sigma, a.Sigma) })
	var sigma, phi []Step
	for _, g := range groups {
		sigma, phi = append(sigma, Step{g.Count, g.Sigma}), append(phi, Step{g.Count, g.Phi})
	}
	return Pair{p.D, Steps(sigma...), Steps(phi...)}
}

// Walk visits some of the indices [first, end) with weights, so that the weighted sum
// of a smooth function of the eigenvalues is its sum over them all, to about 1e-9.
func (pr Profile) Walk(first, end int, visit func(index int, weight float64)) {
	const resolution = 64
	quadrature(pr.D, slices.Concat([]int{first}, pr.edgesWithin(first, end), []int{end}), resolution, visit)
}

func (pr Profile) edgesWithin(first, end int) []int {
	return pr.Edges[sort.SearchInts(pr.Edges, first+1):sort.SearchInts(pr.Edges, end)]
}

// Pieces returns the eigenvalues of the indices [first, end).
func (pr Profile) Pieces(first, end int) (sigma, phi Piece) {
	var jumps []int
	for _, edge := range pr.edgesWithin(first, end) {
		jumps = append(jumps, edge-first)
	}
	piece := func(at func(int) float64) Piece {
		return Piece{count: end - first, entry: func(offset int) float64 { return at(first + offset) }, jumps: jumps}
	}
	return piece(pr.Sigma), piece(pr.Phi)
}

// A Piece is a stretch of a diagonal.
type Piece struct {
	count int
	entry func(offset int) float64
	jumps []int // the offsets at which that function is not smooth
	level bool  // its entries are equal
}

// Level returns a piece of equal entries.
func Level(count int, value float64) Piece {
	return Piece{count: count, entry: func(int) float64 { return value }, level: true}
}

// spliced is a diagonal made of pieces. It does not rank its eigenvalues.
type spliced struct {
	*curve
	pieces  []Piece
	firsts  []int // of the pieces
	edges   []int
	hasZero bool
}

// Spliced returns the diagonal matrix of some pieces, none of them empty. It serves in
// products and in a [Pair], but has no [Matrix.Eigenpair].
func Spliced(pieces ...Piece) Matrix {
	sp := &spliced{curve: &curve{}, pieces: pieces}
	for _, piece := range pieces {
		sp.firsts = append(sp.firsts, sp.d)
		for _, offset := range append([]int{0}, piece.jumps...) {
			sp.edges = append(sp.edges, sp.d+offset)
			sp.hasZero = sp.hasZero || piece.entry(offset) == 0
		}
		sp.d += piece.count
	}
	sp.at = func(j int) float64 {
		k := sp.find(j)
		return pieces[k].entry(j - sp.firsts[k])
	}
	return Matrix{sp, 1}
}

func (sp *spliced) find(j int) int { return sort.SearchInts(sp.firsts, j+1) - 1 }

func (sp *spliced) constantOn(r gram.Run) bool {
	k := sp.find(r.First)
	return sp.pieces[k].level && k == sp.find(r.End-1)
}

func (sp *spliced) times(_ *backend.Scope, x gram.Source, power float64) gram.Source {
	return timesDiagonal(x, Matrix{sp, power})
}

func (sp *spliced) singular() bool { return sp.hasZero }
func (sp *spliced) jumps() []int   { return sp.edges }
