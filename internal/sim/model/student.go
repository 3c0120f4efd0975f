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

// A student fits the features X·S, for a d × Count matrix S, and is judged by its weights S·a.
// The zero value sees X itself.
type student struct {
	Kind  string
	Count int
}

// check refuses the methods that need what such a student does not have.
func (st student) check(d int, sigma covariance.Matrix, methods []Method) error {
	if st.Kind == "" {
		return nil
	}
	_, hasCovariance := sigma.Leading(min(st.Count, d))
	for _, m := range methods {
		switch {
		case m.fromTruth || m.uses(rule.OfPrior):
			return badinput.Errorf("features.kind does not go with %s, which knows of the teacher's weights: leave it out of estimators", m.Estimator)
		case m.needsInverse() && !(hasCovariance && st.Kind == firstFeatures):
			return badinput.Errorf("%s needs the covariance of the student's features, which is known only for features.kind = %q, and no matrix from a file", m.Estimator, firstFeatures)
		}
	}
	if st.Kind == firstFeatures && st.Count > d {
		return impossible("features.count is %d, but the first features are among d = %d", st.Count, d)
	}
	return nil
}

// seesAll reports whether the estimators fit X itself.
func (l *linear) seesAll() bool { return l.Student.Kind == "" }

// width returns the number of columns that the estimators fit.
func (l *linear) width() int {
	switch l.Student.Kind {
	case firstFeatures:
		return l.columnsBefore(l.Student.Count)
	case projection:
		return l.Student.Count
	}
	return l.D
}

// narrow gives the fit its student's features. Its judge stays the teacher's.
func (f *linearFit) narrow() {
	l, x := f.model, f.data.x
	var express func(*backend.Scope, gram.Source) gram.Source
	if l.Student.Kind == firstFeatures {
		f.features = gram.New(f.n, l.width(), x.Columns)
		express = func(_ *backend.Scope, weights gram.Source) gram.Source { return padded(weights, x) }
	} else {
		directions := l.projection(f.key)
		f.features = gram.Resident(gram.Product(f.s, x, directions))
		express = func(s *backend.Scope, weights gram.Source) gram.Source {
			return gram.Left(gram.Whole(s, weights), directions)
		}
	}
	f.plain = geometry{Design: solve.New(f.s, f.features, false), express: express}
	sigma, _ := l.Sigma.Leading(min(l.width(), l.D)) // check lets no method use one that is unknown
	f.known = func(metric rule.Metric) geometry { return f.plain.in(metric.Of(sigma, covariance.Identity)) }
	f.recovers = l.studentFindsTruth
}

// studentFindsTruth implements recovers: the features leave out nothing of w*, and the samples determine it.
func (l *linear) studentFindsTruth(fit chain) bool {
	if len(fit) == 0 {
		return false
	}
	last := fit[len(fit)-1]
	if l.Student.Kind == projection {
		return last.mu == 0 && min(l.Student.Count, l.n) >= l.D && !l.Sigma.Singular()
	}
	return last.determined() && l.Weights != nil && floats.Norm(l.Weights[l.Student.Count:], 1) == 0
}

// projection returns Sᵀ. Its entries have the variance 1/count, so that S·Sᵀ tends to I and λ keeps its meaning.
func (l *linear) projection(key backend.Key) gram.Source {
	count := l.Student.Count
	white := gram.Drawn(backend.Gaussian, key.Derive("projection"), count, l.cell.D)
	return gram.Narrow(gram.Scale(1/math.Sqrt(float64(count)), white), gram.Width(max(l.n, count)))
}

// padded returns weights with zeros after them, in the columns and the panels of x.
func padded(weights, x gram.Source) gram.Source {
	rows, seen := weights.Dims()
	_, d := x.Dims()
	zeros := gram.New(rows, d-seen, func(s *backend.Scope, j0, j1 int) backend.Matrix { return s.Zeros(rows, j1-j0) })
	return gram.Derive(x, rows, gram.Beside(weights, zeros).Columns)
}

// tallyOfStudent counts a trial, which reads the teacher's X for every judgement.
func (l *linear) tallyOfStudent(methods []Method) *tally {
	t, own := newTally(l.n, l.D, 1), newTally(l.n, l.width(), 1)
	readX := func(rows float64) {
		t.pass(l.Sigma, rows)
		if l.Student.Kind == projection {
			entries := float64(l.width()) * float64(l.D)
			t.add(backend.Cost{Flops: 2 * rows * entries, Draws: entries})
		}
	}
	readX(0)
	if l.Student.Kind == projection {
		const copies = 4
		t.add(gram.PanelCost(max(l.n, l.width()), l.D, copies*float64(l.width())))
		t.hold(copies * float64(l.n) * float64(l.width()))
	}
	for _, m := range methods {
		own.method(m)
		own.spectrum(m.last().Metric.Role)
		if !m.onPath() || l.averages(m) || t.first("path") {
			readX(3 * t.order)
			t.square(6, 2)
		}
	}
	t.add(own.Cost)
	return t
}
