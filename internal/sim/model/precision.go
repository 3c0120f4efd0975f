package model

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// Mixed is the precision that sums Gram matrices in float32, where risks stay within [tolerance].
const Mixed = "mixed"

// mixedBlur is the most that float32 may move a Gram matrix, as a share of its least
// eigenvalue. A risk is a product of a few such matrices and their inverses.
const mixedBlur = tolerance / 10

// A precisionPlan says which methods of a cell start in float32, and which of their outcomes stand.
type precisionPlan struct {
	tries  func(Method) bool
	stands func(Method, Outcome) bool
}

// run returns the outcome of each method, from a trial in float32 or else from one in float64.
func (p precisionPlan) run(methods []Method, trial func(methods []Method, mixed bool) ([]Outcome, error)) ([]Outcome, error) {
	outcomes, settled := make([]Outcome, len(methods)), make([]bool, len(methods))
	for _, mixed := range []bool{true, false} {
		var some []Method
		var places []int
		for k, m := range methods {
			if !settled[k] && (!mixed || p.tries(m)) {
				some, places = append(some, m), append(places, k)
			}
		}
		if some == nil {
			continue
		}
		found, err := trial(some, mixed)
		if err != nil {
			return nil, err
		}
		for k, place := range places {
			outcomes[place], settled[place] = found[k], !mixed || found[k].Err == nil && p.stands(some[k], found[k])
		}
	}
	return outcomes, nil
}

// recount moves to float32 the Gram matrices that a tally has counted in float64.
func (p precisionPlan) recount(t *tally, methods []Method, words func([]Method) []covariance.Chain) {
	others := slices.DeleteFunc(slices.Clone(methods), p.tries)
	if len(others) == len(methods) {
		return
	}
	tried := slices.DeleteFunc(slices.Clone(methods), func(m Method) bool { return !p.tries(m) })
	ofGram, inDouble := t.order*t.order*float64(t.d), 0
	if len(others) > 0 {
		inDouble = len(words(others))
	}
	t.Flops -= float64(len(words(methods))-inDouble) * ofGram
	t.Mixed += float64(len(words(tried))) * ofGram
	t.hold(float64(len(words(tried))) * t.order * t.order)
}

// mayMix reports whether a cell asks for float32, and has Gram matrices that may well
// bear it. condition is about theirs.
func (sm sampler) mayMix(cell Cell, condition func() float64) bool {
	const mostCondition = 30
	return cell.Precision == Mixed && gram.Float32Pays(sm.n, sm.D) && sm.D >= 2*sm.n && condition() <= mostCondition
}

// bounds reports whether the condition of Σ bounds a method's error. A negative λ or heavy
// tails raise that of the Gram matrix, and a shift may magnify what the training hides.
func (rows rowSettings) bounds(m Method) bool {
	choice := m.first().Filter.Choice
	return choice.Value >= 0 && !choice.Negative && rows.Design != studentT && !rows.shifted()
}

// allowed returns what the design of a draw may sum in float32.
func (sm sampler) allowed(mixed bool) solve.Float32 {
	allowed := solve.Float32{Integers: sm.design == backend.Rademacher && sm.Sigma == covariance.Identity}
	if mixed {
		allowed.Tolerance = mixedBlur
	}
	return allowed
}

// precision tries the methods made of penalties, whose error the condition bounds. A bias is
// the signal less what is fitted of it, so it must be a fair share of the signal to keep its digits.
func (l *linear) precision() precisionPlan {
	const leastShare = 2 * mixedBlur / tolerance
	return precisionPlan{
		tries: func(m Method) bool {
			penalties := len(m.stages) > 0 && !slices.ContainsFunc(m.stages, func(st rule.Stage) bool { return !st.Filter.IsPenalty() })
			return penalties && l.bounds(m) && l.seesAll() && l.Weights == nil && l.mayMix(l.cell, func() float64 { return l.extent(covariance.Identity).Ratio })
		},
		stands: func(m Method, o Outcome) bool {
			floor := leastShare * l.roughPower()
			return m.fromTruth || o.Excess >= floor && !(o.Bias < floor)
		},
	}
}

// precision gives up on a tiny error rate, which magnifies the error of the margin by its square.
func (m *mixture) precision() precisionPlan {
	const leastRate = 1e-6
	return precisionPlan{
		tries: func(method Method) bool {
			return method.Fit == nil && m.bounds(method) && m.mayMix(m.cell, m.condition)
		},
		stands: func(_ Method, o Outcome) bool { return o.Risk >= leastRate },
	}
}
