package model

import (
	"slices"
	"sort"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A sampler draws rows with covariance Σ, and vectors with covariance Φ.
//
// The gram sampler works in fewer coordinates. Within a group of columns that Σ
// and Φ treat alike, rotating Gaussian data changes no risk. So it turns the one
// vector that matters, w* or θ, onto the group's first axis, and the other columns
// into the n of a triangle, which Bartlett's decomposition draws. Every
// estimator then runs unchanged, on at most n + 1 columns for each group.
//
// The steps sampler does the same in the eigenvectors of Σ and Φ, once it has put a few
// groups in place of all but their prominent eigenvalues.
type sampler struct {
	covariance.Pair                   // in the coordinates drawn
	judged          covariance.Matrix // the covariance of the test rows, in those too
	n               int
	design          backend.Distribution
	name            string
	groups          []group            // nil for the direct sampler
	index           func(rank int) int // in the groups, of a rank of Σ
}

// A group is a run of the cell's coordinates, and the columns that stand for it.
type group struct {
	covariance.Group
	column, columns int
	varied          bool    // its eigenvalues are not equal, so all its columns are drawn
	test            float64 // its variance in the test rows
}

func (rows rowSettings) directSampler(cell Cell, pair covariance.Pair) sampler {
	return sampler{Pair: pair, judged: pair.Sigma, n: cell.N, design: designs[rows.Design], name: Direct}
}

// The samplers.
const (
	Direct = "direct"
	Gram   = "gram"
	Steps  = "steps"
)

// chooseSampler returns one whose cost is free of d, where the cell allows it and it pays.
func (rows rowSettings) chooseSampler(cell Cell, pair covariance.Pair, needsX bool, needs focus) sampler {
	const leastGamma = 32
	direct := rows.directSampler(cell, pair)
	direct.judged = needs.test
	if cell.Sampler == Direct || needsX || direct.design != backend.Gaussian || cell.D <= leastGamma*cell.N {
		return direct
	}
	if reduced := gramSampler(pair, cell.N, needs); 0 < reduced.D && reduced.D < cell.D {
		return reduced
	}
	profile, shared := pair.Sorted().Profile()
	if !shared || rows.shifted() || needs.seen > 0 { // the steps are certified for neither
		return direct
	}
	runs := stepsOf(profile, cell.N, needs)
	if runs == nil {
		return direct
	}
	return stepsSampler(pair, profile, runs, cell.N)
}

// add appends a group, and returns its number of columns.
func (sm *sampler) add(g covariance.Group, varied bool) (columns int) {
	columns = min(g.Count, sm.n+1)
	if varied {
		columns = g.Count
	}
	sm.groups = append(sm.groups, group{g, sm.D, columns, varied, g.Sigma})
	sm.D += columns
	return columns
}

// gramSampler has no columns unless Σ, Φ and the test's covariance are stepped.
func gramSampler(pair covariance.Pair, n int, needs focus) sampler {
	sm := sampler{n: n, name: Gram, index: func(rank int) int { return pair.Sigma.Coordinate(pair.D, rank) }}
	var sigma, phi, test []covariance.Step
	groups, tests := pair.GroupsBeside(needs.test, needs.seen)
	for k, g := range groups {
		columns := sm.add(g, false)
		sm.groups[k].test = tests[k]
		test = append(test, covariance.Step{Count: columns, Value: tests[k]})
		sigma = append(sigma, covariance.Step{Count: columns, Value: g.Sigma})
		phi = append(phi, covariance.Step{Count: columns, Value: g.Phi})
	}
	if sm.D > 0 {
		sm.Sigma, sm.Phi = covariance.Steps(sigma...), covariance.Steps(phi...)
		sm.judged = sm.Sigma // since short cuts hang on their being one
		if needs.test != pair.Sigma {
			sm.judged = covariance.Steps(test...)
		}
	}
	return sm
}

func stepsSampler(pair covariance.Pair, profile covariance.Profile, runs []run, n int) sampler {
	sm := sampler{n: n, name: Steps, index: profile.Index}
	var sigma, phi []covariance.Piece
	for _, r := range runs {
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
	sm.judged = sm.Sigma
	return sm
}

// Sampler implements [Model].
func (sm sampler) Sampler() string { return sm.name }

// unseen returns the part of tr ΣΦ, for the Σ of the test, that lies beyond the coordinates drawn.
func (sm sampler) unseen() (trace float64) {
	for _, g := range sm.groups {
		trace += float64(g.Count-g.columns) * g.test * g.Phi
	}
	return trace
}

// columnsBefore returns how many columns stand for the coordinates before one at which a group starts.
func (sm sampler) columnsBefore(coordinate int) (columns int) {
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
func (sm sampler) rows(s *backend.Scope, key backend.Key) gram.Source {
	white := gram.Drawn(sm.design, key, sm.n, sm.D)
	if sm.groups != nil {
		white = sm.triangles(white, key.Derive("diagonal"))
	}
	return sm.Sigma.Sample(s, white)
}

// triangles turns the later columns of each shortened group into Bartlett's factor.
func (sm sampler) triangles(drawn gram.Source, key backend.Key) gram.Source {
	return gram.Derive(drawn, sm.n, func(s *backend.Scope, j0, j1 int) backend.Matrix {
		panel := drawn.Columns(s, j0, j1) // newly drawn, so ours to change
		for _, g := range sm.groups[sm.find(j0) : sm.find(j1-1)+1] {
			from, to := max(g.column+1, j0), min(g.column+g.columns, j1)
			if g.columns == g.Count || from >= to {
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
		return panel
	})
}

// find returns the index of the group that holds a column.
func (sm sampler) find(column int) int {
	return sort.Search(len(sm.groups), func(k int) bool { return sm.groups[k].column > column }) - 1
}

// vector returns the Gaussian vector that key names, as one row.
func (sm sampler) vector(s *backend.Scope, key backend.Key) gram.Source {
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

// eigenvector returns the eigenvector of a rank of the cell's own Σ, as one row.
func (sm sampler) eigenvector(cell covariance.Pair, rank int) gram.Source {
	if sm.groups == nil {
		_, vector := cell.Sigma.Eigenpair(cell.D, rank)
		return vector
	}
	index := sm.index(rank) // under steps, a group by itself
	home := sm.groups[slices.IndexFunc(sm.groups, func(g group) bool { return index < g.First+g.Count })]
	return axes(sm.D, home.column)
}

// axes returns the unit vectors of some coordinates, a row for each.
func axes(d int, coordinates ...int) gram.Source {
	return gram.Entries(len(coordinates), d, func(i, j int) float64 {
		if j == coordinates[i] {
			return 1
		}
		return 0
	})
}
