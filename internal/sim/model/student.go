package model

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// The kinds of features that a student may see in place of the teacher's.
const (
	firstFeatures = "first"
	projection    = "projection"
)

// StudentSize is the key that counts a student's features.
const StudentSize = "features.count"

var studentKeys = []keys.Key{
	keys.Key{Name: "features.kind"}.Or(firstFeatures, projection),
	keys.Whole(StudentSize, 1, keys.MaxFeatures).Needed().Only("features.kind", firstFeatures, projection),
}

// A student fits the features X·S, for a d × Count matrix S, and is scored by its weights S·a.
// The zero value sees X itself.
type student struct {
	Kind  string
	Count int
}

// check refuses the methods that need what such a student does not have.
func (st student) check(d int, sigma covariance.Matrix, methods []plan.Method) error {
	if st.Kind == "" {
		return nil
	}
	_, hasCovariance := sigma.Leading(min(st.Count, d))
	for _, m := range methods {
		switch {
		case m.FromTruth || m.Uses(rule.OfPrior):
			return badinput.Errorf("features.kind does not go with %s, which knows of the true weights: leave it out of estimators", m.Estimator)
		case m.NeedsInverse() && !(hasCovariance && st.Kind == firstFeatures):
			return badinput.Errorf("%s needs the covariance of the features that it sees, which is known only for features.kind = %q, and no matrix from a file", m.Estimator, firstFeatures)
		}
	}
	if st.Kind == firstFeatures && st.Count > d {
		return population.Impossible("features.count is %d, but the first features are among d = %d", st.Count, d)
	}
	return nil
}

// seesAll reports whether the estimators fit X itself.
func (l *linear) seesAll() bool { return l.Student.Kind == "" }

// width returns the number of columns that the estimators fit.
func (l *linear) width() int {
	switch l.Student.Kind {
	case firstFeatures:
		return l.ColumnsBefore(l.Student.Count)
	case projection:
		return l.Student.Count
	}
	return l.D
}

// studentDraw implements [risk.Draw] for a student, whose fits are scored by the teacher's truth.
type studentDraw struct {
	linearDraw
	features gram.Source
	plain    risk.Geometry     // of the identity
	sigma    covariance.Matrix // of the features; check lets no method use one that is unknown
}

func newStudentDraw(teacher linearDraw) studentDraw {
	d := studentDraw{linearDraw: teacher}
	if d.Student.Kind == firstFeatures {
		d.features = gram.New(d.N, d.width(), d.x.Columns)
		d.plain.ToScored = func(_ *backend.Scope, weights gram.Source) gram.Source { return padded(weights, d.x) }
	} else {
		directions := d.projection(d.key)
		d.features = share(d.s, d.shared, "features", func(s *backend.Scope) gram.Source { return gram.Resident(gram.Product(s, d.x, directions)) })
		d.plain.ToScored = func(s *backend.Scope, weights gram.Source) gram.Source {
			return gram.Left(gram.Whole(s, weights), directions)
		}
	}
	d.plain.Design = shareOrFork(d.s, d.shared, "student", func(s *backend.Scope) *solve.Design { return solve.New(s, d.features, false) })
	d.sigma, _ = d.Sigma.Leading(min(d.width(), d.D))
	return d
}

func (d studentDraw) Geometry(metric rule.Metric) risk.Geometry {
	return d.plain.In(metric.Of(d.sigma, covariance.Identity))
}

// RecoversTruth holds where the features leave out nothing of w*, and the samples determine it.
func (d studentDraw) RecoversTruth(fit risk.Fit) bool {
	if len(fit) == 0 {
		return false
	}
	last := fit[len(fit)-1]
	if d.Student.Kind == projection {
		return last.Mu == 0 && min(d.Student.Count, d.N) >= d.D && !d.Sigma.Singular()
	}
	return last.IsLeastSquares() && d.Weights != nil && floats.Norm(d.Weights[d.Student.Count:], 1) == 0
}

// projection returns Sᵀ. Its entries have the variance 1/count, so that S·Sᵀ tends to I and λ keeps its meaning.
func (l *linear) projection(key backend.Key) gram.Source {
	count := l.Student.Count
	white := gram.Drawn(backend.Gaussian, key.Derive("projection"), count, l.cell.D)
	return gram.Narrow(gram.Scale(1/math.Sqrt(float64(count)), white), gram.Width(max(l.N, count)))
}

// padded returns weights with zeros after them, in the columns and the panels of x.
func padded(weights, x gram.Source) gram.Source {
	rows, seen := weights.Dims()
	_, d := x.Dims()
	zeros := gram.New(rows, d-seen, func(s *backend.Scope, j0, j1 int) backend.Matrix { return s.Zeros(rows, j1-j0) })
	return gram.Derive(x, rows, gram.Beside(weights, zeros).Columns)
}

// countStudent adds up a trial, which reads the teacher's X for every risk.
func (l *linear) countStudent(p *plan.Plan) *plan.Counter {
	c, own := plan.NewCounter(l.N, l.D, 1), plan.NewCounter(l.N, l.width(), 1)
	readX := func(rows float64) {
		c.Pass(l.Sigma, rows)
		if l.Student.Kind == projection {
			entries := float64(l.width()) * float64(l.D)
			c.Add(backend.Cost{Flops: 2 * rows * entries, Draws: entries})
		}
	}
	readX(0)
	if l.Student.Kind == projection {
		const copies = 4
		c.Add(gram.PanelCost(max(l.N, l.width()), l.D, copies*float64(l.width())))
		c.Hold(copies * float64(l.N) * float64(l.width()))
	}
	for _, step := range p.Steps {
		own.Step(step)
		own.Spectrum(step.Last().Metric.Role)
		if step.Route != plan.OnPath || c.Once("path") {
			readX(3 * c.Side)
			c.Square(6, 2)
		}
	}
	c.Add(own.Cost)
	return c
}
