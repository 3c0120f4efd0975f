package problem

import (
	"encoding/binary"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A TargetError is a failure to fit the rows that one column of y has.
type TargetError struct {
	Target, Rows int
	Err          error
}

func (e *TargetError) Error() string {
	return fmt.Sprintf("target %d has a value in %d of the rows: %v", e.Target+1, e.Rows, e.Err)
}

func (e *TargetError) Unwrap() error { return e.Err }

// A Part is the targets that have the same rows with the same weights, and so share a factorisation.
type Part struct {
	Targets, Rows []int
	Weights       []float64 // of those rows; nil if none are given
}

// divide sorts the targets into parts. It leaves none where all rows count alike in all targets.
func (f *Fit) divide() error {
	if f.SampleWeights == nil && !floats.HasNaN(f.Filled.RawMatrix().Data) {
		return nil
	}
	numbers := map[string]int{}
	for k := range f.Report.Targets {
		p, key := f.fillGaps(k)
		if p.Rows == nil {
			return &TargetError{k, 0, badinput.Errorf("there is nothing to fit")}
		}
		if number, seen := numbers[key]; seen {
			f.Parts[number].Targets = append(f.Parts[number].Targets, k)
			continue
		}
		numbers[key] = len(f.Parts)
		f.Parts = append(f.Parts, p)
	}
	if len(f.Parts) == 1 && len(f.Parts[0].Rows) == f.N {
		f.Weights, f.Parts = f.Parts[0].Weights, nil
	}
	return nil
}

// fillGaps puts a target's mean in its gaps, where only the search for a structure looks.
// It returns the target's part, and a key that equal parts share.
func (f *Fit) fillGaps(k int) (Part, string) {
	p, mean := Part{Targets: []int{k}}, 0.0
	var key []byte
	for row, value := range mat.Col(nil, k, f.Filled) {
		weight := f.sampleWeight(row, k)
		if math.IsNaN(value) || weight == 0 {
			weight = 0
		} else {
			p.Rows, p.Weights = append(p.Rows, row), append(p.Weights, weight)
			mean += (value - mean) / float64(len(p.Rows))
		}
		key = binary.LittleEndian.AppendUint64(key, math.Float64bits(weight))
	}
	for _, row := range holdout.Without(p.Rows, f.N) {
		f.Filled.Set(row, k, mean)
	}
	if f.SampleWeights == nil {
		p.Weights = nil
	}
	return p, string(key)
}

// measured returns the rows that each target has, or nil if there are no parts.
func (f *Fit) measured() (rows [][]int) {
	if f.Parts != nil {
		rows = make([][]int, len(f.Report.Targets))
	}
	for _, p := range f.Parts {
		for _, k := range p.Targets {
			rows[k] = p.Rows
		}
	}
	return rows
}
