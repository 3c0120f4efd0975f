package model

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// Samples are the rows of a file. Cells share them, so that they are decomposed only once.
type Samples struct {
	Path        string // for messages
	X           *mat.Dense
	Y           []float64
	Groups      []string // of the rows that belong together, or nil
	Independent bool     // copies of a row may lie on both sides of a split

	mutex  sync.Mutex
	kernel covariance.Spectrum // see theory.Subsets
	// rows have the inner products that those of X have once they are centred, in fewer columns than rows.
	rows gram.Source
	// vectors has the eigenvectors of the kernel in its columns, and along the targets' coordinates in them.
	vectors *mat.Dense
	along   []float64

	found holdout.Structure
	tied  [][]int // the rows of each group, copies included; nil if every row is alone
}

// decompose finds the kernel, the rows, and which of them are tied together.
func (data *Samples) decompose(s *backend.Scope) error {
	data.mutex.Lock()
	defer data.mutex.Unlock()
	if data.kernel != nil {
		return nil
	}
	t := s.Temp()
	defer t.Release()
	whole, y := t.FromGonum(data.X), t.FromVector(data.Y)
	if !gram.InRange(t.AbsMax(whole)) || !gram.InRange(t.AbsMax(y)) {
		return badinput.Errorf("the largest feature and the largest target must lie between 1e-100 and 1e100")
	}
	x := gram.Resident(whole)
	design := solve.New(t, x, true)
	sp, err := design.Spectrum(covariance.Identity)
	if err != nil {
		return err
	}
	along := t.Mul(sp.U.T(), design.Reduce(t, y))
	var kernel covariance.Spectrum
	for k, coordinate := range t.Values(along) {
		kernel = append(kernel, covariance.Line{Value: sp.Values[k], Count: 1, Signal: math.Pow(coordinate, 2)})
	}
	zeros := design.Freedom() - sp.Rank()
	if zeros > 0 {
		rest := t.Sub(design.LessFree(t, y), design.Lift(t, t.Mul(sp.U, along)))
		kernel = append(kernel, covariance.Line{Count: float64(zeros), Signal: t.Dot(rest, rest)})
	}
	if sp.Rank() > 0 {
		data.vectors, data.along = t.ToGonum(design.Lift(t, sp.U)), t.Values(along)
		data.found, err = holdout.Find(t, holdout.Data{X: x, Y: y, Design: design, Spectrum: sp, Grouped: data.Groups != nil})
		if err != nil {
			return err
		}
	}
	data.tied = data.ties()
	if whole.Cols > whole.Rows && sp.Rank() > 0 {
		whole = gram.Product(t, gram.Centered(x), sp.Directions())
	}
	values := t.Values(whole)
	if t.Err() == nil {
		data.kernel, data.rows = kernel, gram.Host(whole.Rows, whole.Cols, values)
	}
	return t.Err()
}

// ties returns the rows of each group, or nil if every row is alone.
func (data *Samples) ties() [][]int {
	groups := holdout.Numbered(data.Groups)
	if !data.Independent {
		groups = holdout.Join(groups, data.found.Repeats)
	}
	if groups == nil || slices.Max(groups)+1 == len(groups) {
		return nil
	}
	return holdout.Members(groups)
}

// Notices says what ties the rows together, beyond the groups that were given.
func (data *Samples) Notices() (notices []string) {
	if data.Independent {
		return nil
	}
	if repeats := data.found.Repeats; repeats != nil {
		copies := len(repeats) - slices.Max(repeats) - 1
		notices = append(notices, fmt.Sprintf("%s: %d rows repeat others, so the copies of a row stay on one side of each split", data.Path, copies))
	}
	if data.found.Relations != nil && data.Groups == nil {
		notices = append(notices, data.Path+": the rows obey linear relations; if that is because each batch was centred beforehand, "+
			"training rows give test rows away, so name the batches with data.group")
	}
	return notices
}

// largestGroup counts the most rows that are tied together.
func (data *Samples) largestGroup() int {
	most := 1
	for _, rows := range data.tied {
		most = max(most, len(rows))
	}
	return most
}

// evenLeverage reports whether the rows have about equal leverage in the fit to all of them at the
// penalty μ, as the theory of a learning curve assumes. Where a few stand out, the risk can be
// hundreds of times that theory's.
func (data *Samples) evenLeverage(mu float64) bool {
	// The two bounds keep the theory within about a quarter of the risk, on real tables.
	const mostInflation, mostMisfit = 2, 0.1
	count, mean := float64(len(data.Y)), stat.Mean(data.Y, nil)
	residuals, left := make([]float64, len(data.Y)), make([]float64, len(data.Y)) // left is 1 − leverage
	for i, y := range data.Y {
		residuals[i], left[i] = y-mean, 1-1/count
		for k, u := range data.vectors.RawRowView(i) {
			fitted := theory.Share(data.kernel[k].Value, mu) * u
			residuals[i], left[i] = residuals[i]-fitted*data.along[k], left[i]-fitted*u
		}
	}
	var inflation, heldOut, even float64
	meanLeft := stat.Mean(left, nil)
	for i, residual := range residuals {
		factor := math.Pow(meanLeft/left[i], 2)
		inflation, heldOut, even = inflation+factor/count, heldOut+factor*residual*residual, even+residual*residual
	}
	return inflation <= mostInflation && math.Abs(heldOut-even) <= mostMisfit*even
}
