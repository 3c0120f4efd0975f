package holdout_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

func TestMain(m *testing.M) { check.Main(m) }

// find searches x and y beside an intercept. told holds what the user has said.
func find(t *testing.T, x, y mat.Matrix, told holdout.Data) holdout.Structure {
	t.Helper()
	s := check.Scope(t)
	told.X, told.Y = gram.Resident(s.FromGonum(x)), s.FromGonum(y)
	told.Design = solve.New(s, told.X, true)
	var err error
	told.Spectrum, err = told.Design.Spectrum(covariance.Identity)
	check.OK(t, err)
	found, err := holdout.Find(s, told)
	check.OK(t, err)
	return found
}

// inSeries returns columns in which each row follows the last by the correlation ρ.
func inSeries(seed, n, d int, rho float64) *mat.Dense {
	m := check.Gaussian(seed, n, d)
	floats.Scale(1/math.Sqrt(1-rho*rho), m.RawRowView(0))
	for i := 1; i < n; i++ {
		floats.AddScaled(m.RawRowView(i), rho, m.RawRowView(i-1))
	}
	return m
}

// centring returns the matrix that takes the mean from each run of so many rows.
func centring(n, size int) *mat.Dense {
	return check.Entries(n, n, func(i, j int) float64 {
		switch {
		case i == j:
			return 1 - 1/float64(size)
		case i/size == j/size:
			return -1 / float64(size)
		}
		return 0
	})
}

func TestCopiesAreFoundWhereTheirTargetsAgree(t *testing.T) {
	originals := holdout.Consecutive(60, 20)
	x := check.Add(check.Pick(check.Gaussian(1, 20, 100), originals), 0.02, check.Gaussian(2, 60, 100))
	if got := find(t, x, check.Pick(check.Gaussian(3, 20, 1), originals), holdout.Data{}).Repeats; !slices.Equal(got, originals) {
		t.Errorf("the copies are %v", got)
	}
	if got := find(t, x, check.Gaussian(3, 60, 1), holdout.Data{}).Repeats; got != nil {
		t.Errorf("separate measurements pass for the copies %v", got)
	}
}

// Whether such noisy replicates count as copies is a close call, which their order must not decide.
func TestCopiesAreTheSameInAnyOrder(t *testing.T) {
	const n = 48
	originals, random, partly := holdout.Consecutive(n, n/2), rand.New(rand.NewPCG(1, 0)), 0
	for seed := range 12 {
		x := check.Add(check.Pick(check.Gaussian(seed, n/2, 60), originals), 0.1+0.01*float64(seed), check.Gaussian(seed+99, n, 60))
		y, order := check.Pick(check.Gaussian(-seed, n/2, 1), originals), random.Perm(n)
		want := holdout.Numbered(lists.Pick(find(t, x, y, holdout.Data{}).Repeats, order))
		if got := find(t, check.Pick(x, order), check.Pick(y, order), holdout.Data{}).Repeats; !slices.Equal(got, want) {
			t.Errorf("seed %d: the copies are %v, and %v after a shuffle", seed, want, got)
		}
		if want != nil && slices.Max(want) >= n/2 {
			partly++
		}
	}
	if partly == 0 {
		t.Error("no draw was a close call")
	}
}

func TestRelationsSpanTheCentredBatches(t *testing.T) {
	const n = 48
	for _, c := range []struct{ size, d int }{{8, 100}, {2, 100}, {8, 41}, {2, 20}} {
		centre := centring(n, c.size)
		relations := find(t, check.Mul(centre, check.Gaussian(1, n, c.d)), check.Mul(centre, check.Gaussian(2, n, 1)), holdout.Data{}).Relations
		if relations == nil {
			t.Fatalf("%+v: there are no relations", c)
		}
		check.Near(t, "their projection", check.Mul(relations, relations.T()), check.Add(centring(n, n), -1, centre), 1e-9)
	}
}

func TestWhatIsNoRelation(t *testing.T) {
	const n = 40
	// The singular values fall into rounding without a gap, and so late that few lie below it.
	fading := check.Entries(n, n, func(i, j int) float64 {
		if i != j {
			return 0
		}
		return math.Pow(10, -0.8*float64(max(i-18, 0)))
	})
	factors, halfOfDesign := check.Gaussian(1, n, 24), check.Gaussian(2, n/2, 14)
	var foldedOver mat.Dense
	foldedOver.Stack(halfOfDesign, check.Scale(-1, halfOfDesign))
	for name, c := range map[string]struct{ x, signal mat.Matrix }{
		"a spectrum that fades into rounding": {check.Mul(check.Conditioned(3, n, n, 1), fading, check.Gaussian(4, n, 200)), check.Gaussian(5, n, 1)},
		"wide data of low rank":               {check.Mul(factors, check.Gaussian(6, 24, 200)), factors.ColView(0)},
		"the pairs of a balanced design":      {&foldedOver, foldedOver.ColView(0)},
	} {
		if found := find(t, c.x, check.Add(c.signal, 0.3, check.Gaussian(7, n, 1)), holdout.Data{}); found.Relations != nil {
			t.Errorf("%s: %q", name, found.Notices(nil))
		}
	}
}

// Some rows of such data sum to nearly 0, and the target shares nothing with them.
func TestBatchesAreNotFoundByChance(t *testing.T) {
	for seed := range 200 {
		n := 6 + seed%16
		rank := n/4 + 1 + seed%3
		x := check.Add(check.Mul(check.Gaussian(seed, n, rank), check.Gaussian(seed+1000, rank, 40)), 0.05, check.Gaussian(seed+2000, n, 40))
		if found := find(t, x, check.Gaussian(seed+3000, n, 1), holdout.Data{}); found.Relations != nil && n-1-rank > 2 {
			t.Errorf("%d rows of rank %d, seed %d: %q", n, rank, seed, found.Notices(nil))
		}
	}
}

func TestOnlyADeclaredSeriesHasAReach(t *testing.T) {
	const n, rho = 600, 0.8
	x, y := inSeries(1, n, 30, rho), inSeries(2, n, 1, rho)
	if found := find(t, x, y, holdout.Data{}); found.Reach != 0 || !found.LooksLikeSeries {
		t.Errorf("undeclared: %+v", found)
	}
	if found := find(t, x, y, holdout.Data{Grouped: true}); found.LooksLikeSeries {
		t.Errorf("with groups: %+v", found)
	}
	if found := find(t, x, y, holdout.Data{Series: true}); found.Reach < 9 || found.Reach > 12 || found.LooksLikeSeries { // 0.8^10.3 = 0.1
		t.Errorf("declared: %+v", found)
	}
	if found := find(t, check.Gaussian(1, n, 30), check.Gaussian(2, n, 1), holdout.Data{Series: true}); found.Reach != 1 {
		t.Errorf("declared, without any correlation: %+v", found)
	}
}

func TestGapsInATargetDoNotHideASeries(t *testing.T) {
	const n = 600
	y, random := inSeries(2, n, 1, 0.7), rand.New(rand.NewPCG(1, 0))
	var measured []int
	for row := range n {
		if random.IntN(10) < 3 {
			measured = append(measured, row)
		} else {
			y.Set(row, 0, 0)
		}
	}
	if !find(t, inSeries(1, n, 210, 0.7), y, holdout.Data{Measured: [][]int{measured}}).LooksLikeSeries {
		t.Error("the series was missed")
	}
}

func TestClassesInOneRunEachAreNoSeries(t *testing.T) {
	const n = 90
	x, runs := inSeries(1, n, 100, 0.8), holdout.Consecutive(n, 9)
	for name, c := range map[string]struct {
		ofRuns   []float64
		isSeries bool
	}{
		"two classes":          {[]float64{1, 1, 1, 1, -1, -1, -1, -1, -1}, false},
		"one against the rest": {[]float64{-1, -1, -1, 1, 1, -1, -1, -1, -1}, false},
		"numbered classes":     {[]float64{3, 3, 1, 1, 1, 2, 2, 7, 7}, false},
		"classes that recur":   {[]float64{1, -1, -1, 1, -1, 1, 1, -1, 1}, true},
	} {
		if got := find(t, x, check.Column(lists.Pick(c.ofRuns, runs)...), holdout.Data{}).LooksLikeSeries; got != c.isSeries {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestACloseFitIsNoticedOnlyWithManyColumns(t *testing.T) {
	const n = 90
	for _, c := range []struct {
		d     int
		noise float64
		want  bool
	}{{35, 0.1, true}, {25, 0.1, false}, {35, 3, false}, {120, 0.1, false}} {
		x := check.Gaussian(1, n, c.d)
		if found := find(t, x, check.Add(x.ColView(0), c.noise, check.Gaussian(2, n, 1)), holdout.Data{}); found.FitsClosely != c.want || found.Relations != nil {
			t.Errorf("%+v: %q", c, found.Notices(nil))
		}
	}
}

func TestOneLuckyTargetOfManyIsNoCloseFit(t *testing.T) {
	if find(t, check.Gaussian(1, 24, 10), check.Gaussian(2, 24, 2000), holdout.Data{}).FitsClosely {
		t.Error("noise fits closely")
	}
}

func TestAFoldIsLeftOutWithWhatGivesItAway(t *testing.T) {
	given := holdout.Consecutive(12, 4)
	pair := func(a, b int) []int {
		groups := lists.Positions(12)
		groups[b] = a
		return groups
	}
	folds, err := holdout.Widened(given, pair(3, 11), holdout.Structure{Repeats: pair(4, 0), Reach: 1})
	check.OK(t, err)
	if got := folds[1]; !slices.Equal(got.Scored, []int{3, 4, 5}) || !slices.Equal(got.Out, []int{0, 2, 3, 4, 5, 6, 11}) {
		t.Errorf("the fold is %+v", got)
	}

	across := slices.Repeat([]int{0, 1, 2}, 4)
	_, err = holdout.Widened(given, across, holdout.Structure{})
	check.Refused(t, err, "cut through the groups")
	_, err = holdout.Widened(given, across, holdout.Structure{Repeats: across})
	check.Refused(t, err, "the copies of repeated rows")
	_, err = holdout.Widened(across, nil, holdout.Structure{Reach: 1})
	check.Refused(t, err, "cut through the series")
}

func TestJoinedGroupsKeepChainsTogether(t *testing.T) {
	if got := holdout.Join([]int{5, 5, 6, 6, 7, 8}, []int{0, 1, 1, 2, 3, 3}); !slices.Equal(got, []int{0, 0, 0, 0, 1, 1}) {
		t.Errorf("got %v", got)
	}
}
