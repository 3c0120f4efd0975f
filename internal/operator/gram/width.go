package gram

import "github.com/ridgeless/ridgeless/backend"

// Width returns the number of columns in a panel of n rows on the CPU: at least 8 MiB
// of them, and enough for a product to outweigh the reading of a large Gram matrix.
// It depends on n alone, so that sums keep their order whatever the memory.
func Width(n int) int { return 1024 * max(1, 1024/max(n, 16), min(n/2000, 4)) }

// GPUWidth returns the number of columns in a panel on a GPU, which has no cache to stay
// within and pays for every launch: up to eight times [Width], as far as they fit in 128 MiB.
func GPUWidth(n int) int {
	const values, mostTimes = 1 << 24, 8
	times := values / max(n, 1) / Width(n)
	return Width(n) * min(max(times, 1), mostTimes)
}

// PanelCost returns the memory of so many rows of the panels of n × d data: 8n
// rows for eight whole panels.
func PanelCost(n, d int, rows float64) backend.Cost {
	narrow, wide := min(Width(n), d), min(GPUWidth(n), d)
	return backend.Cost{Memory: backend.Bytes(rows * float64(narrow)), WidePanels: backend.Bytes(rows * float64(wide-narrow))}
}

// widths are the columns in a source's panels, on each kind of device.
type widths struct{ cpu, gpu int }

func widthsFor(n int) widths { return widths{Width(n), GPUWidth(n)} }

func widthsOf(src Source) widths {
	if derived, ok := src.(*source); ok {
		return derived.widths
	}
	n, _ := src.Dims()
	return widthsFor(n)
}

func narrower(a, b widths) widths { return widths{min(a.cpu, b.cpu), min(a.gpu, b.gpu)} }

// widthOn returns the columns in a panel of src on the device of s.
func widthOn(s *backend.Scope, src Source) int {
	if s.Device().GPU {
		return widthsOf(src).gpu
	}
	return widthsOf(src).cpu
}
