package bench

import (
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

var standardOps = []string{"gemm", "syrk", "syrk32", "cholesky", "qr", "eigh", "svd", "draw", "copy", "descent", "glasso", "fit", "svm", "cell"}

// Ops lists the operations: those of the standard suite, and "sweep", which is too long for it.
var Ops = append(slices.Clip(standardOps), "sweep")

var (
	squareOps = map[string]func(n, d int) Work{
		"gemm": gemm, "syrk": syrk, "syrk32": syrk32, "cholesky": cholesky, "qr": qr, "eigh": eigh, "svd": svd, "draw": draw, "copy": copying,
	}
	wideOps = map[string]func(n, d int) Work{"descent": descentStep, "glasso": graphicalLasso, "fit": fit, "svm": svm}
)

// A Plan picks from the standard suite. An empty field takes its default.
type Plan struct {
	Ops   []string
	Sizes []int // the order of a kernel's matrices, and the n of the other operations
	D     []int // for the other operations
}

const largestN, largestD = 10_000_000, 10_000_000_000_000

// Suite returns the work of a plan. It uses s to check the cells.
func Suite(s *backend.Scope, plan Plan) (works []Work, err error) {
	if err := plan.validate(); err != nil {
		return nil, err
	}
	for _, op := range lists.Distinct(or(plan.Ops, standardOps...)) {
		for _, shape := range plan.shapes(op) {
			var w Work
			switch n, d := shape[0], shape[1]; {
			case squareOps[op] != nil:
				w = squareOps[op](n, d)
			case wideOps[op] != nil:
				w = wideOps[op](n, d)
			case op == "sweep":
				w, err = manyTrials(s, n, d)
			case op == "cell":
				w, err = cell(s, n, d)
			}
			if err != nil {
				return nil, err
			}
			works = append(works, w)
		}
	}
	return works, nil
}

func (p Plan) validate() error {
	for _, op := range p.Ops {
		if !slices.Contains(Ops, op) {
			return badinput.Errorf("unknown operation %q%s (there are %s)", op, settings.Suggest(op, Ops), strings.Join(Ops, ", "))
		}
	}
	for _, n := range p.Sizes {
		if n < 2 || n > largestN {
			return badinput.Errorf("a size must be from 2 to %d, not %d", largestN, n)
		}
	}
	for _, d := range p.D {
		if d < 1 || int64(d) > largestD {
			return badinput.Errorf("d must be from 1 to %d, not %d", int64(largestD), d)
		}
	}
	if len(p.D) > 0 && !slices.ContainsFunc(or(p.Ops, Ops...), func(op string) bool { return squareOps[op] == nil }) {
		return badinput.Errorf("%s takes square matrices, so d has no effect: give the size", p.Ops[0])
	}
	return nil
}

func (p Plan) shapes(op string) (shapes [][2]int) {
	if squareOps[op] != nil {
		for _, n := range or(p.Sizes, 125, 500, 2000) {
			shapes = append(shapes, [2]int{n, n})
		}
		return lists.Distinct(shapes)
	}
	usual := 500
	if op == "sweep" {
		usual = 200
	}
	for _, n := range or(p.Sizes, usual) {
		widths := []int{2 * n, 8 * n, 32 * n, 128 * n}
		switch op {
		case "glasso": // which is quadratic in d at best
			widths = []int{n / 2, 2 * n, 8 * n}
		case "sweep":
			widths = []int{2 * n}
		}
		for _, d := range or(p.D, widths...) {
			shapes = append(shapes, [2]int{n, d})
		}
	}
	return lists.Distinct(shapes)
}

func or[T any](given []T, defaults ...T) []T {
	if len(given) > 0 {
		return given
	}
	return defaults
}
