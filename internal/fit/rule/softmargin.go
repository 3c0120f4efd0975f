package rule

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// isTall reports whether systems of order d are cheaper than those of order n.
func isTall(n, d int) bool { return n > 2*d }

func softMarginCost(n, d, targets int) backend.Cost {
	const steps, callsOfAStep, hostFlopsOfARow = 20, 30, 4e5 // the last is the time of the vector work, in flops of a product
	rows, order := float64(n), float64(n)
	if isTall(n, d) {
		order = float64(d + 1)
	}
	step := backend.Cost{Flops: rows * (order*order + 300*order + hostFlopsOfARow), Steps: callsOfAStep}
	return step.Times(steps * float64(targets)).Plus(backend.Cost{Memory: backend.Bytes(4 * rows * order), Order: int(order)})
}

// productsOf returns the inner products of some samples, in the form that is cheaper to solve with.
func productsOf(s *backend.Scope, samples Samples) margin.Products {
	if isTall(samples.X.Dims()) {
		return margin.ProductsOfRows(s, gram.Whole(s, samples.X), samples.Intercept)
	}
	return margin.WholeProducts(s, samples.InnerProducts(), samples.Intercept)
}

func softMargin(s *backend.Scope, samples Samples) (Solution, error) {
	products := productsOf(s, samples)
	found, _, err := separateEach(s, samples, func(target int, labels []float64) (margin.Margin, error) {
		return margin.SoftSVM(s, products, labels, samples.Costs[target])
	})
	return found, err
}
