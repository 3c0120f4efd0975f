package dense

// pack copies src·diag(weights) into panels of the given height, each column-major
// and after the last, and pads the final one with zeros. weights may be nil.
func pack(dst []float64, src Matrix, height int, weights []float64) {
	k, whole := src.Cols, 0
	if k == 0 {
		return
	}
	if src.RowStride == 1 {
		factors := weights
		if factors == nil {
			factors = ones[:]
		}
		// A few columns at a time are streams that the processor can prefetch.
		streams := 8
		if src.Rows*k <= tileSize { // and so few are in the cache
			streams = k
		}
		whole = roundDown(src.Rows, height)
		for p := 0; p < k; p += streams {
			for i := 0; i < whole; i += height {
				kernels.ScaleColumns(height, min(streams, k-p), src.pointer(i, p), src.ColStride, &factors[p], &dst[i*k+p*height], height)
			}
		}
	}
	for i := whole; i < src.Rows; i += height {
		panel, rows := ColumnMajor(dst[i*k:][:height*k], height, k), min(height, src.Rows-i)
		if rows < height {
			clear(panel.Data)
		}
		copyBlock(panel.RowRange(0, rows), src.RowRange(i, i+rows))
		if weights != nil {
			kernels.ScaleColumns(height, k, &panel.Data[0], height, &weights[0], &panel.Data[0], height)
		}
	}
}
