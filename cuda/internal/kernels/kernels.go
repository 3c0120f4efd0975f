// Package kernels holds the backend's own CUDA kernels, compiled to PTX, which
// the driver compiles in turn for the card at hand.
package kernels

import _ "embed"

// After a change to kernels.cu, run "make ptx". It compiles with NVRTC 12.0, whose
// output every supported driver reads.
//
//go:generate go run ./generate kernels.cu kernels.ptx

// PTX is kernels.cu, compiled.
//
//go:embed kernels.ptx
var PTX string

// A Kernel is the name of an entry point.
type Kernel string

// The kernels. kernels.cu gives their parameters.
const (
	MapEntries    Kernel = "mapEntries"
	ReduceColumns Kernel = "reduceColumns"
	WeighColumns  Kernel = "weighColumns"
	NarrowPairs   Kernel = "narrowPairs"
	AddWidened    Kernel = "addWidened"
	WidenPacked   Kernel = "widenPacked"
	GatherColumns Kernel = "gatherColumns"
	ScanEnds      Kernel = "scanEnds"
	ScanRuns      Kernel = "scanRuns"
	FillUpper     Kernel = "fillUpper"
	DrawPairs     Kernel = "drawPairs"
)

// All lists the kernels.
var All = []Kernel{MapEntries, ReduceColumns, WeighColumns, NarrowPairs, AddWidened, WidenPacked, GatherColumns, ScanEnds, ScanRuns, FillUpper, DrawPairs}
