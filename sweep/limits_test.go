package sweep

import (
	"context"
	"math"
	"slices"
	"testing"

	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/sweep/internal/figure"
	"github.com/ridgeless/ridgeless/sweep/settings"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

func theoryTable(t *testing.T, overrides ...string) *summary.Table {
	t.Helper()
	s, err := settings.Parse("test", "n = 1000\ngamma = 2\nestimators = ['min-norm']", overrides...)
	if err != nil {
		t.Fatal(err)
	}
	table, err := Theory(t.Context(), s, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func lineOf(ctx context.Context, table *summary.Table) []plot.Point {
	return figure.New(table, Options{}.limitsForCurves(ctx)).Main(1).Panels[0].Series[0].Line
}

// heightAt reads a line between its vertices. It is NaN in a gap.
func heightAt(line []plot.Point, x float64) float64 {
	i := slices.IndexFunc(line, func(p plot.Point) bool { return p.X > x })
	from, to := line[i-1], line[i]
	return from.Y + (to.Y-from.Y)*(x-from.X)/(to.X-from.X)
}

// Closed forms for Σ = I and r² = 1.
func minNormRisk(gamma, noise float64) float64 {
	if gamma < 1 {
		return noise / (1 - gamma)
	}
	return noise + 1 - 1/gamma + noise/(gamma-1)
}

func ridgeRisk(gamma, lambda float64) float64 {
	b := lambda + gamma - 1
	kappa := (b + math.Sqrt(b*b+4*lambda)) / 2
	return (1 + math.Pow(kappa/(1+kappa), 2)) / (1 - gamma/math.Pow(1+kappa, 2))
}

// mixtureRisk is that of min-norm, for a center of norm 1.
func mixtureRisk(gamma float64) float64 {
	margin := math.Sqrt((1 - gamma) / (1 + gamma))
	if gamma > 1 {
		margin = math.Sqrt((1 - 1/gamma) / (1 + gamma))
	}
	return math.Erfc(margin/math.Sqrt2) / 2
}

func TestCurvesFollowTheLimitBetweenTheCells(t *testing.T) {
	for _, c := range []struct {
		overrides []string
		at        []float64
		want      func(x float64) float64
	}{
		{[]string{"gamma=[0.2,0.8,1.3,5]"}, []float64{0.33, 0.61, 0.83, 1.27, 2.2, 4.1}, func(x float64) float64 { return minNormRisk(x, 1) }},
		{[]string{"gamma=[1.3,5]", "plot.x=d"}, []float64{1511, 3003}, func(d float64) float64 { return minNormRisk(d/1000, 1) }},
		{[]string{"d=1000", "n=[100,800,1300]"}, []float64{333, 701, 1270}, func(n float64) float64 { return minNormRisk(1000/n, 1) }},
		{[]string{"gamma=1.1", "n=[20,200]"}, []float64{33, 47, 101}, func(float64) float64 { return minNormRisk(1.1, 1) }},
		{[]string{"estimators=ridge", "ridge.lambda=[0,0.01,1,100]"}, []float64{0.004, 0.07, 0.4, 3, 20}, func(x float64) float64 { return ridgeRisk(2, x) }},
		{[]string{"estimators=zero", "covariance=power-law:exponent=1", "d=3", "covariance.exponent=[0,4]"}, []float64{0.3, 1.1, 3}, func(x float64) float64 {
			return 1 + (1+math.Pow(2, -x)+math.Pow(3, -x))/3
		}},
		{[]string{"estimators=zero", "covariance=strong-weak:strong=9,weak=1", "n=14", "d=[4,30]"}, []float64{5, 13, 21}, func(float64) float64 { return 6 }},
		{[]string{"model=mixture", "center.norm=1", "gamma=[0.3,0.6,2,4]"}, []float64{0.45, 0.9, 0.99, 1, 1.02, 1.4}, mixtureRisk},
	} {
		line := lineOf(t.Context(), theoryTable(t, c.overrides...))
		for _, x := range c.at {
			if got, want := heightAt(line, x), c.want(x); !(math.Abs(got/want-1) < 0.002) {
				t.Errorf("%v: at %v the line is at %v, want %v", c.overrides, x, got, want)
			}
		}
		if len(line) > 200 {
			t.Errorf("%v: the line took %d limits", c.overrides, len(line))
		}
	}
}

func TestACurveNeverCrossesAPole(t *testing.T) {
	if got := heightAt(lineOf(t.Context(), theoryTable(t, "gamma=[0.5,2]")), 1); !math.IsNaN(got) {
		t.Errorf("at d = n the line is at %v", got)
	}
}

func TestWithoutTimeACurveJoinsTheCellsAndSparesThePeak(t *testing.T) {
	table := theoryTable(t, "model=mixture", "center.norm=1", "gamma=[0.3,0.6,2,4]")
	spent, cancel := context.WithCancel(t.Context())
	cancel()
	if line := lineOf(spent, table); len(line) != 5 || !math.IsNaN(heightAt(line, 1)) {
		t.Errorf("the line is %v", line)
	}
}

// Under Σ = I, the best λ is γ·σ²/r², and κ is the root of a quadratic.
func TestTheoryShowsItsWorking(t *testing.T) {
	const n, gamma, lambda = 100, 2, 0.5
	s, err := settings.Parse("test", "n = 100\ngamma = 2\nnoise = 0.25\nestimators = ['ridge']")
	if err != nil {
		t.Fatal(err)
	}
	table, err := Theory(t.Context(), s, Options{})
	if err != nil {
		t.Fatal(err)
	}
	half := (lambda + gamma - 1) / 2
	kappa := half + math.Sqrt(half*half+lambda)
	share := 1 / (1 + kappa)
	risk := 0.25 + kappa*share // that of the posterior mean, whose squared norm is the rest of r²
	for column, want := range map[string]float64{
		"tuned": lambda, "kappa": kappa, "df1": n * gamma * share, "df2": n * gamma * share * share,
		"theory": risk, "theory_norm": math.Sqrt(share), "theory_train_error": risk * math.Pow(lambda/kappa, 2),
	} {
		if got := table.Rows[0].Value(column).(float64); !(math.Abs(got/want-1) < 1e-9) || !slices.Contains(table.Columns(), column) {
			t.Errorf("%s is %v, want %v", column, got, want)
		}
	}
}

// Donoho and Tanner's threshold is 0.3857·n weights at n/d = 1/2, and Candès and Sur's is d/n = 0.3256 at the signal 5.
func TestAHeatMapShowsTheThresholdOfItsLimit(t *testing.T) {
	recovery := theoryTable(t, "gamma=[2, 3, 4]", "estimators=min-l1", "noise=0", "prior.kind=sparse", "prior.fraction=[0.01, 0.3]",
		"plot.x=gamma", "plot.y=prior.fraction", "plot.z=recovered")
	if first := lineOf(t.Context(), recovery)[0]; first.X != 2 || math.Abs(first.Y-0.3857/2) > 0.003 {
		t.Errorf("the threshold of recovery starts at %v", first)
	}
	separability := theoryTable(t, "model=teacher", "link=logit", "gamma=[0.1, 0.5]", "signal=[5, 6, 7]", "plot.x=gamma", "plot.y=signal", "plot.z=separable")
	if first := lineOf(t.Context(), separability)[0]; first.Y != 5 || math.Abs(first.X-0.3256) > 0.004 {
		t.Errorf("the threshold of separability starts at %v", first)
	}
}
