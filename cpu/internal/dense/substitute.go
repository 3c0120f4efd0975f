package dense

// substitute solves one system, four unknowns at a time, since it would not repay any packing.
// It reads a along its columns or its rows, whichever are contiguous.
func (task triangleTask) substitute(a, b Matrix, solo *Team) {
	const width = 4
	n, byColumns := a.Rows, a.RowStride == 1
	// Only the last block by columns, and the first by rows, needs no kernel, and so may be short.
	memory, count := solo.workspace(), min(width, n)
	if !byColumns {
		count = (n-1)%width + 1
	}
	x, four := memory[width:][:n], memory[:width]
	copyBlock(Vector(x), b)
	for done := 0; done < n; done, count = done+count, min(width, n-done-count) {
		first, solved, unsolved := done, 0, done+count // where each range of unknowns starts
		if task.upper {
			first, solved, unsolved = n-done-count, n-done, 0
		}
		block := x[first:][:count]
		if !byColumns && done > 0 {
			kernels.Dot4(done, a.pointer(first, solved), a.RowStride, &x[solved], &four[0])
			for i, dot := range four {
				block[i] -= dot
			}
		}
		task.substituteEntries(&a, first, block)
		if left := n - done - count; byColumns && left > 0 {
			for i, value := range block {
				four[i] = -value
			}
			kernels.Axpy4(left, a.pointer(unsolved, first), a.ColStride, &four[0], &x[unsolved])
		}
	}
	copyBlock(b, Vector(x))
}

// substituteEntries overwrites x with the solution of the block on the diagonal of a that starts in row first.
func (task triangleTask) substituteEntries(a *Matrix, first int, x []float64) {
	n, block, down, across := len(x), a.Data[a.Offset+first*(a.RowStride+a.ColStride):], a.RowStride, a.ColStride
	for done := range n {
		j, from, end := done, done+1, n
		if task.upper {
			j, from, end = n-1-done, 0, n-1-done
		}
		solved := x[j] / block[j*(down+across)]
		x[j] = solved
		for i := from; i < end; i++ {
			x[i] -= solved * block[i*down+j*across]
		}
	}
}
