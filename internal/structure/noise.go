package structure

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// parts divide the square of a target of tall data. Noise lies along all the left singular
// vectors of X alike, and a signal more along the leading ones.
type parts struct {
	squares  []float64 // along each of those vectors
	leftOver float64   // in the null space
	spare    int       // the dimensions of that
}

func (p parts) whole() float64 { return floats.Sum(p.squares) + p.leftOver }

// dimensions returns how many the target varies in, if it is noise.
func (p parts) dimensions() float64 {
	return float64(len(p.squares)) * p.whole() / floats.Sum(p.squares)
}

// mayBeNoise reports whether the target shuns the null space, and is level over the quarters of
// the rest and at its very end. Nobody regresses out much more than half the dimensions.
func (p parts) mayBeNoise() bool {
	const quarters, mostEvidence, spike, leastKept = 4, 7, 9, 0.4
	count, mean := len(p.squares), stat.Mean(p.squares, nil)
	ofLevels := 0.0
	for k := range quarters {
		quarter := p.squares[k*count/quarters : (k+1)*count/quarters]
		ofLevels += float64(len(quarter)) * math.Log(mean/stat.Mean(quarter, nil)) / 2
	}
	level := ofLevels < mostEvidence && floats.Max(p.squares[count-2:]) < spike*mean
	return level && p.leftOver/float64(p.spare) < mean/2 && p.dimensions() >= leastKept*float64(count+p.spare)
}

// areOfOneSize reports whether weights are too even for those of noise, as those of a total or a contrast are.
func areOfOneSize(weights []float64) bool {
	const even = 0.9 // the mean size over the root mean square, which is 0.8 for Gaussian weights
	return floats.Norm(weights, 1) > even*floats.Norm(weights, 2)*math.Sqrt(float64(len(weights)))
}

// evidenceOfNoise returns by how much the log-likelihood of the target is greater as noise
// that shuns the null space than as the likeliest sum of plain noise and a signal. The
// signal's squares are expected to be in the given proportions.
func (p parts) evidenceOfNoise(signal []float64) float64 {
	const rounding = 1e-12
	inside, outside, mean := float64(len(p.squares)), float64(p.spare), stat.Mean(p.squares, nil)
	leftOver, size := max(p.leftOver, rounding*mean*outside), stat.Mean(signal, nil)
	// A misfit is minus twice a log-likelihood, less what all share.
	ofNoise, ofSignal := inside*math.Log(mean)+outside*math.Log(leftOver/outside), math.Inf(1)
	for noise := 1e3 * size; noise > rounding*size/1e3; noise /= 1.5 {
		logs, scaled := outside*math.Log(noise), leftOver/noise
		for j, square := range p.squares {
			logs, scaled = logs+math.Log(signal[j]+noise), scaled+square/(signal[j]+noise)
		}
		ofSignal = min(ofSignal, logs+(inside+outside)*math.Log(scaled/(inside+outside)))
	}
	return (ofSignal - ofNoise) / 2
}
