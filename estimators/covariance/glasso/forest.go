package glasso

import (
	"slices"

	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A forest holds disjoint sets, each as a tree.
type forest struct {
	parent  []int
	size    []int // of the set, at its root
	largest int   // of the sizes
}

func newForest(members int) *forest {
	return &forest{parent: lists.Positions(members), size: slices.Repeat([]int{1}, members), largest: 1}
}

func (f *forest) root(i int) int {
	for f.parent[i] != i {
		f.parent[i] = f.parent[f.parent[i]]
		i = f.parent[i]
	}
	return i
}

func (f *forest) join(i, j int) {
	i, j = f.root(i), f.root(j)
	if i != j {
		root, child := min(i, j), max(i, j)
		f.parent[child] = root
		f.size[root] += f.size[child]
		f.largest = max(f.largest, f.size[root])
	}
}

// holds reports whether the set of a member holds all of [lo, hi).
func (f *forest) holds(member, lo, hi int) bool {
	root := f.root(member)
	for i := lo; i < hi; i++ {
		if f.root(i) != root {
			return false
		}
	}
	return true
}
