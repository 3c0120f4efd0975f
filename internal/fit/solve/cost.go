package solve

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// Cost returns the work of a design of n × d data and of the given number of its
// Gram matrices, with the memory of those and of the panels in use.
func Cost(n, d, grams int) backend.Cost {
	const panelsHeld, stepsPerPanel = 8, 4
	rows, columns, width := float64(n), float64(d), float64(min(gram.Width(n), d))
	cost := backend.Cost{Steps: (stepsPerPanel + float64(grams)) * columns / width, Order: min(n, d)}
	held := panelsHeld * rows * width
	cost.WidePanels = gram.PanelCost(n, d, panelsHeld*rows).WidePanels
	if n >= d {
		cost.Flops = 6*rows*columns*columns + columns*columns*columns
		if triesGram(n, d) {
			cost.Flops = rows*columns*columns + 4*columns*columns*columns
		}
		// X, and the Q that it may need after all.
		held, cost.WidePanels = 2*rows*(columns+1)+BlockSize(n, d)+8*columns*columns, 0
		rows, cost.QRRows = columns, n
	}
	cost.Flops += float64(grams) * rows * rows * columns
	cost.Memory = backend.Bytes(held + float64(grams)*rows*rows)
	return cost
}

// SparseCost returns the work of a design on so many entries, spread evenly. Where it is badly
// conditioned, it costs as dense data does.
func SparseCost(n, d, entries, grams int) backend.Cost {
	const flopsPerPair, flopsPerSquare, copies = 100, 500, 6 // work that memory bounds
	if n >= d && !triesGram(n, d) {
		return Cost(n, d, grams)
	}
	order, length, count := float64(min(n, d)), float64(max(n, d)), float64(entries)
	square, pairs := order*order, count*(1+count/length)
	ofGram := backend.Cost{Flops: min(flopsPerPair*pairs, square*length) + flopsPerSquare*square, Transfer: 8 * square, Steps: 20, Order: min(n, d)}
	cost := ofGram.Times(float64(grams))
	cost.Memory = backend.Bytes(float64(grams)*square + copies*(1.5*count+length))
	if n > d {
		return cost.With(backend.Cost{Flops: float64(4+grams) * square * order, Memory: backend.Bytes(2*BlockSize(n, d) + 12*square), QRRows: n})
	}
	return cost.With(gram.PanelCost(n, d, 4*float64(n)))
}

// BlockSize returns the entries in a block of rows of n × d data.
func BlockSize(n, d int) float64 { return float64(min(n, blockRows(d+1))) * float64(d+1) }

// TuningSize returns the values that [Validation.Tune] holds beside its blocks of rows.
func TuningSize(n, d, targets, penalties int) float64 {
	const shapes = 12 // of an octave
	held := min(float64(n)*float64(targets*penalties), fewResiduals)
	if width := min(n, d+1); bulkMayPay(width, targets, penalties) {
		held += float64((penalties+shapes)*targets) * float64(min(n, blockRows(width)))
	}
	return held
}

// SplitCost returns the work of one spectrum of order n whose large columns are held apart.
func SplitCost(n int) backend.Cost {
	const levels, cubesOfALevel, squaresHeld = 2, 22, 24
	square := float64(n) * float64(n)
	level := backend.EighCost(n).Plus(backend.Cost{Flops: cubesOfALevel * square * float64(n), Steps: 40})
	return level.Times(levels).Plus(backend.Cost{Memory: backend.Bytes(squaresHeld * square)})
}
