package population

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A Sampler draws rows with covariance Σ, and vectors with covariance Φ.
//
// The gram sampler works in fewer coordinates. Within a group of columns that Σ
// and Φ treat alike, rotating Gaussian data changes no risk. So it turns the one
// vector that matters, w* or θ, onto the group's first axis, and the other columns
// into a triangle, which Bartlett's decomposition draws. Every estimator then runs
// unchanged, on at most n + 1 columns for each group.
//
// The steps sampler does the same in the eigenvectors of Σ and Φ, once it has put a few
// groups in place of their eigenvalues.
type Sampler struct {
	covariance.Pair                   // in the coordinates drawn
	TestSigma       covariance.Matrix // the covariance of the test rows, in those too
	N               int
	Distribution    backend.Distribution // of the white entries
	Scheme
	Runs []gram.Run // the columns that one product serves

	// LargeColumns returns the columns that a steep spectrum sets apart from the Gram matrices, or nil.
	LargeColumns func() []int

	groups []group            // nil for the direct sampler
	index  func(rank int) int // in the groups, of a rank of Σ

	lacksNorms bool
}

// A group is a run of the cell's coordinates, and the columns that stand for it.
type group struct {
	covariance.Group
	column, columns int
	varied          bool    // its eigenvalues are not equal, so all its columns are drawn
	test            float64 // its variance in the test rows
}

// Steep reports whether some columns would make the Gram matrix too badly conditioned to use.
// Unlike LargeColumns, it takes a time that does not grow with n.
func (sm Sampler) Steep() bool {
	const steep = 5e5 // about the condition at which the Gram matrix is left
	if !sm.Sigma.IsDiagonal() || sm.D <= 3*sm.N {
		return false
	}
	extent := covariance.Pair{D: sm.D, Sigma: sm.Sigma}.Extent(sm.N)
	return extent.Ratio >= steep && extent.Rank >= sm.N
}

func (sm Sampler) findLargeColumns() (columns []int) {
	if sm.Steep() {
		columns, _, _ = covariance.Pair{D: sm.D, Sigma: sm.Sigma}.Head(2 * sm.N)
	}
	return columns
}

// keepAll makes the direct sampler. Its runs are those of Σ alone, like its rows. With a single
// one it would mostly have a single Gram matrix, and nothing to share.
func (sm *Sampler) keepAll(pair covariance.Pair, needs Needs) {
	sm.Pair, sm.TestSigma = pair, needs.Test
	if groups := (covariance.Pair{D: pair.D, Sigma: pair.Sigma}).Groups(); len(groups) > 1 {
		for _, g := range groups {
			sm.addRun(gram.Run{First: g.First, End: g.First + g.Count})
		}
	}
}

// addRun lists a run, if it is long enough to pay for adding its product to each Gram matrix.
func (sm *Sampler) addRun(run gram.Run) {
	const shortest = 12
	if run.End-run.First >= shortest {
		sm.Runs = append(sm.Runs, run)
	}
}

// add appends a group, and returns its number of columns.
func (sm *Sampler) add(g covariance.Group, varied bool) (columns int) {
	added := group{g, sm.D, g.Count, varied, g.Sigma}
	if !varied {
		added.columns = min(g.Count, sm.N+1)
		sm.addRun(gram.Run{First: sm.D, End: sm.D + added.columns, Triangular: sm.hasTriangle(added)})
	}
	sm.groups = append(sm.groups, added)
	sm.D += added.columns
	return added.columns
}

// hasTriangle reports whether the columns of a group, after its first, are Bartlett's factor.
func (sm Sampler) hasTriangle(g group) bool {
	if sm.coarse {
		return g.columns < g.Count
	}
	return !g.varied && g.columns > 1
}

// addGroups makes the gram sampler. That has no columns unless Σ, Φ and the test's covariance are stepped.
func (sm *Sampler) addGroups(pair covariance.Pair, needs Needs) {
	groups, tests := pair.GroupsBeside(needs.Test, needs.Seen)
	if groups == nil {
		return
	}
	var sigma, phi, test []covariance.Step
	for k, g := range groups {
		columns := sm.add(g, false)
		sm.groups[k].test = tests[k]
		test = append(test, covariance.Step{Count: columns, Value: tests[k]})
		sigma = append(sigma, covariance.Step{Count: columns, Value: g.Sigma})
		phi = append(phi, covariance.Step{Count: columns, Value: g.Phi})
	}
	sm.index = func(rank int) int { return pair.Sigma.Coordinate(pair.D, rank) }
	sm.Sigma, sm.Phi = covariance.Steps(sigma...), covariance.Steps(phi...)
	sm.TestSigma = sm.Sigma // since short cuts hang on their being one
	if needs.Test != pair.Sigma {
		sm.TestSigma = covariance.Steps(test...)
	}
}

// addSteps makes the steps sampler. That has no columns unless Σ and Φ share their eigenvectors,
// and some steps are certified.
func (sm *Sampler) addSteps(pair covariance.Pair, needs Needs) {
	profile, shared := pair.Sorted().Profile()
	if !shared {
		return
	}
	var sigma, phi []covariance.Piece
	for _, r := range stepsOf(sm.Scheme, profile, sm.N, needs) {
		if r.groups == nil {
			sm.add(covariance.Group{First: r.first, Count: r.end - r.first}, true)
			ofSigma, ofPhi := profile.Pieces(r.first, r.end)
			sigma, phi = append(sigma, ofSigma), append(phi, ofPhi)
		}
		first := r.first
		for _, p := range r.groups {
			g := covariance.Group{First: first, Count: int(p.count), Sigma: p.t, Phi: p.phi()}
			columns := sm.add(g, false)
			sigma, phi = append(sigma, covariance.Level(columns, g.Sigma)), append(phi, covariance.Level(columns, g.Phi))
			first += g.Count
		}
	}
	// The identity stays itself, since short cuts hang on it.
	if pair.Sigma != covariance.Identity {
		sm.Sigma = covariance.Spliced(sigma...)
	}
	if pair.Phi != covariance.Identity {
		sm.Phi = covariance.Spliced(phi...)
	}
	sm.index, sm.TestSigma = profile.Index, sm.Sigma
}

// Layout spells the groups. With the scheme and Σ, they decide the rows that a key names.
func (sm Sampler) Layout() string {
	var text []byte
	for _, g := range sm.groups {
		text = fmt.Appendln(text, g.Count, g.columns, g.varied)
	}
	return string(text)
}

// ReplaceSigma puts an equal matrix in the place of Σ.
func (sm *Sampler) ReplaceSigma(equal covariance.Matrix) {
	if sm.TestSigma == sm.Sigma {
		sm.TestSigma = equal
	}
	sm.Sigma = equal
}

// UndrawnTrace returns the part of tr ΣΦ, for the Σ of the test, that lies beyond the coordinates drawn.
func (sm Sampler) UndrawnTrace() (trace float64) {
	for _, g := range sm.groups {
		trace += float64(g.Count-g.columns) * g.test * g.Phi
	}
	return trace
}

// DrawBeyond draws the part of a vector of covariance Φ that lies beyond the coordinates drawn. It returns
// the whole vector's squared length, given that of the rest, and this part's squared length in the Σ of the test.
func (sm Sampler) DrawBeyond(key backend.Key, rest float64) (whole, tested float64) {
	whole = rest
	for index, g := range sm.groups {
		if g.Count > g.columns {
			part := g.Phi * math.Pow(chi(key, index, g.Count-g.columns), 2)
			whole += part
			tested += g.test * part
		}
	}
	return whole, tested
}

// AveragesPrior reports whether some group may stand for unequal eigenvalues of Φ.
func (sm Sampler) AveragesPrior() bool {
	return sm.Name == Steps && slices.ContainsFunc(sm.groups, func(g group) bool { return g.Phi != 0 && g.Phi != 1 })
}

// ColumnsBefore returns how many columns stand for the coordinates before one at which a group starts.
func (sm Sampler) ColumnsBefore(coordinate int) (columns int) {
	if sm.groups == nil {
		return coordinate
	}
	for _, g := range sm.groups {
		if g.First < coordinate {
			columns += g.columns
		}
	}
	return columns
}

// rows returns the n rows that key names. They last until s is released.
func (sm Sampler) rows(s *backend.Scope, key backend.Key) gram.Source {
	white := gram.Drawn(sm.Distribution, key, sm.N, sm.D)
	if sm.groups != nil {
		white = sm.triangles(white, key.Derive("diagonal"))
	}
	return sm.Sigma.Sample(s, white)
}

// triangles turns the later columns of each group into Bartlett's factor.
func (sm Sampler) triangles(drawn gram.Source, key backend.Key) gram.Source {
	return gram.Edited(drawn, func(s *backend.Scope, j0 int, panel backend.Matrix) {
		j1 := j0 + panel.Cols
		for _, g := range sm.groups[sm.find(j0) : sm.find(j1-1)+1] {
			from, to := max(g.column+1, j0), min(g.column+g.columns, j1)
			if !sm.hasTriangle(g) || from >= to {
				continue
			}
			top, lengths := from-g.column-1, make([]float64, to-from)
			for k := range lengths {
				lengths[k] = chi(key, from+k, g.Count-1-top-k)
			}
			square := panel.Slice(top, top+to-from, from-j0, to-j0)
			s.Fill(panel.Slice(0, top, from-j0, to-j0), 0)
			s.ClearUpper(square)
			s.Copy(square.Diagonal(), s.FromVector(lengths))
		}
	})
}

// find returns the index of the group that holds a column.
func (sm Sampler) find(column int) int {
	return sort.Search(len(sm.groups), func(k int) bool { return sm.groups[k].column > column }) - 1
}

// Vector returns the Gaussian vector that key names, as one row.
func (sm Sampler) Vector(s *backend.Scope, key backend.Key) gram.Source {
	if sm.groups == nil {
		return sm.Phi.Sample(s, gram.DrawnRow(key, sm.D))
	}
	entries := key.Derive("entries")
	return sm.Phi.Sample(s, gram.Entries(1, sm.D, func(_, j int) float64 {
		switch k := sm.find(j); {
		case sm.groups[k].varied:
			return backend.Sample(backend.Gaussian, entries, j, 0)
		case sm.groups[k].column == j:
			return chi(key, k, sm.groups[k].Count)
		}
		return 0
	}))
}

// Eigenvector returns the eigenvector of a rank of the cell's own Σ, as one row.
func (sm Sampler) Eigenvector(cell covariance.Pair, rank int) gram.Source {
	if sm.groups == nil {
		_, vector := cell.Sigma.Eigenpair(cell.D, rank)
		return vector
	}
	index := sm.index(rank) // under steps, a group by itself
	home := sm.groups[slices.IndexFunc(sm.groups, func(g group) bool { return index < g.First+g.Count })]
	return Axes(sm.D, home.column)
}
