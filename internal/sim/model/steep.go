package model

import "github.com/ridgeless/ridgeless/internal/operator/covariance"

// hasLargeColumns reports whether some columns would make the Gram matrix of n rows too badly
// conditioned to use, for a diagonal Σ of order d. Its time does not grow with n, so planning asks only this.
func hasLargeColumns(sigma covariance.Matrix, n, d int) bool {
	const steep = 5e5 // about the condition at which the Gram matrix is left
	if !sigma.IsDiagonal() || d <= 3*n {
		return false
	}
	extent := covariance.Pair{D: d, Sigma: sigma}.Extent(n)
	return extent.Ratio >= steep && extent.Rank >= n
}

// largeColumns returns those columns, or nil for a mild spectrum.
func largeColumns(sigma covariance.Matrix, n, d int) []int {
	if !hasLargeColumns(sigma, n, d) {
		return nil
	}
	columns, _, _ := covariance.Pair{D: d, Sigma: sigma}.Head(2 * n)
	return columns
}
