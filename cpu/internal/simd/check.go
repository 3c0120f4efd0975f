package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// A probe calls one kernel on numbers in (0, 1). Only out may change.
type probe struct {
	name      string
	tolerance float64
	call      func(k *Kernels, a, b, out *float64)
}

const (
	probeLength = 77 // reaches every loop of a kernel
	probeStride = 79
	probeSize   = 8 * probeStride
	rounding    = 1e-12
)

var probes = []probe{
	{"Tile", rounding, func(k *Kernels, a, b, out *float64) {
		for i, tile := range k.Tiles {
			tile(7, 0.5, a, probeStride, b, 3, 29, 0, at(out, 40+i), probeStride)
			tile(5, -1, a, 27, b, 11, 1, 0.25, out, probeStride)
		}
	}},
	{"MixedTile or Narrow", 1e-5, func(k *Kernels, a, b, out *float64) {
		const cols, lds = 39, 13 // enough columns to reach every loop of a tile, which overlap to fit in a
		stride := 2*k.Lanes*cols + 3
		packed := make([]float32, len(k.MixedTiles)*stride)
		k.Narrow(cols, a, lds, b, &packed[0], stride)
		for i, tile := range k.MixedTiles {
			tile(cols, &packed[0], stride, &packed[i*stride], out, probeStride)
		}
	}},
	{"SolveTile", rounding, func(k *Kernels, a, _, out *float64) {
		const ldl = 11
		l := make([]float64, ldl*k.TileCols)
		affine(len(l), 1, a, 1, &l[0])
		top := 0
		for i, solve := range k.SolveTiles {
			solve(&l[0], ldl, at(out, top), probeStride)
			top += (i + 1) * k.Lanes
		}
	}},
	{"ScaleColumns", 0, func(k *Kernels, a, b, out *float64) {
		k.ScaleColumns(43, 5, a, 47, b, out, probeStride)
		k.ScaleColumns(k.TileRows, 5, a, 31, b, at(out, 44), probeStride)
		k.ScaleColumns(k.TileCols, 5, a, 31, b, at(out, 70), probeStride)
	}},
	{"Transpose", 0, func(k *Kernels, a, _, out *float64) { k.Transpose(16, 24, a, 19, out, 27) }},
	{"Affine", 0, func(k *Kernels, a, _, out *float64) { k.Affine(probeLength, 0.3, a, -0.7, out) }},
	{"Linear", 0, func(k *Kernels, a, b, out *float64) { k.Linear(probeLength, 0.3, a, -0.7, b, out) }},
	{"Product", 0, func(k *Kernels, a, b, out *float64) { k.Product(probeLength, 0.3, a, -0.7, b, out) }},
	{"Quotient", 0, func(k *Kernels, a, b, out *float64) { k.Quotient(probeLength, 0.3, a, 0, b, out) }},
	{"Clamp", 0, func(k *Kernels, a, b, out *float64) { k.Clamp(probeLength, 0.5, a, 1.5, b, out) }},
	{"AbsMax", 0, func(k *Kernels, a, _, out *float64) { k.AbsMax(probeLength, a, out) }},
	{"Axpy", rounding, func(k *Kernels, a, _, out *float64) { k.Axpy(probeLength, 0.3, a, out) }},
	{"Dot", rounding, func(k *Kernels, a, b, out *float64) { *out = k.Dot(probeLength, a, b) }},
	{"Axpy4", rounding, func(k *Kernels, a, b, out *float64) { k.Axpy4(probeLength, a, probeStride, b, out) }},
	{"Dot4", rounding, func(k *Kernels, a, b, out *float64) { k.Dot4(probeLength, a, probeStride, b, out) }},
	{"AxpyDot4", rounding, func(k *Kernels, a, b, out *float64) {
		k.AxpyDot4(probeLength, a, probeStride, b, out, at(b, 4), at(out, probeStride))
	}},
	{"Axpy4Dot4", rounding, func(k *Kernels, a, b, out *float64) {
		k.Axpy4Dot4(probeLength, a, probeStride, at(b, 1), out, b, probeStride+1, at(a, 4), at(out, probeStride))
	}},
	{"Philox", 0, func(k *Kernels, _, _, out *float64) {
		keys, counters := RoundKeys(0x299f31d0a4093822), make([]uint64, 4*DrawBatch)
		for i := range counters {
			counters[i] = uint64(i) * 0x9E3779B97F4A7C15
		}
		k.Philox(2*DrawBatch, &keys[0], &counters[0], &counters[2*DrawBatch], out, at(out, probeStride))
	}},
	{"BoxMuller", 1e-14, func(k *Kernels, a, b, out *float64) { k.BoxMuller(2*DrawBatch, a, b, out) }},
}

// check compares each kernel with the portable one. No test machine has every
// processor, and an emulator may be wrong.
func (k *Kernels) check() error {
	reference := portableKernels(k.Lanes, k.TileRows, k.TileCols)
	rng, values := rand.New(rand.NewPCG(1, 2)), make([]float64, 3*probeSize)
	for i := range values {
		values[i] = rng.Float64()
	}
	for _, p := range probes {
		got, want := slices.Clone(values), slices.Clone(values)
		p.call(k, &got[0], &got[probeSize], &got[2*probeSize])
		p.call(&reference, &want[0], &want[probeSize], &want[2*probeSize])
		if !slices.EqualFunc(got, want, func(x, y float64) bool { return math.Abs(x-y) <= p.tolerance }) {
			return fmt.Errorf("the %s kernel %s gives wrong answers on this processor", k.Name, p.name)
		}
	}
	return nil
}
