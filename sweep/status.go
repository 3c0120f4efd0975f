package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/ranges"
)

// mostLines bounds a list of problems. The tables have them all.
const mostLines = 50

// status says in a line where the whole sweep stands.
func (r *runner) status() string {
	result := r.count(Shard{})
	status := fmt.Sprintf("%d of %d trials have run", result.Trials-result.Missing, result.Trials)
	if result.Failed > 0 {
		status += fmt.Sprintf(", and %d of them failed", result.Failed)
	}
	if result.Outdated > 0 {
		status += fmt.Sprintf("; %d are outdated, and the next sweep computes them again", result.Outdated)
	}
	return status
}

func (r *runner) count(shard Shard) *Result {
	result := new(Result)
	for t := range r.trials(shard) {
		result.Trials++
		some := func(test func(state) bool) bool {
			return slices.ContainsFunc(t.methods, func(m int) bool { return test(t.cell.slots[m].states[t.repeat]) })
		}
		if some(r.lacks) {
			result.Missing++
		} else if some(func(s state) bool { return s.status == toRetry }) {
			result.Failed++
		}
		if some(func(s state) bool { return s.status == outdated }) {
			result.Outdated++
		}
	}
	return result
}

// missing names the trials of the whole sweep that have not run, a cell a line, and
// then those that must run again, a cell and method a line.
func (r *runner) missing() []string {
	var absent, stale []string
	for _, c := range r.cells {
		repeats := c.repeatsWhere(func(repeat int) bool {
			return slices.ContainsFunc(c.slots, func(s *slot) bool { return s.states[repeat].status == missing })
		})
		if repeats.count > 0 {
			absent = append(absent, fmt.Sprintf("missing: %s, %s", r.settings.Label(c.Values), repeats))
		}
		stale = append(stale, r.outdated(c)...)
	}
	return slices.Concat(abridge(absent, "summary.csv counts the repeats that have run"), abridge(stale, "the next sweep computes them again"))
}

func (r *runner) outdated(c *cell) (lines []string) {
	for m, s := range c.slots {
		repeats := c.repeatsWhere(func(repeat int) bool { return s.states[repeat].status == outdated })
		fate := "shown as an earlier release defined them"
		if slices.ContainsFunc(s.states[:c.Repeats], func(result state) bool { return result.status == outdated && r.lacks(result) }) {
			fate = "left out, as an earlier release defined them otherwise"
		}
		if repeats.count > 0 {
			lines = append(lines, fmt.Sprintf("outdated: %s, %s: %s", r.label(c, m), repeats, fate))
		}
	}
	return lines
}

// label names one method in one cell.
func (r *runner) label(c *cell, method int) string {
	return r.settings.Label(c.Methods[method].Values) + " at " + r.settings.Label(c.Values)
}

// failures names the methods without a result, a cell and method a line.
func (r *runner) failures() (lines []string) {
	for _, c := range r.cells {
		for m, s := range c.slots {
			repeats := c.repeatsWhere(func(repeat int) bool { return s.states[repeat].failed() })
			if repeats.count > 0 {
				reason := r.reasons.text(s.states[repeats.named[0]].detail)
				lines = append(lines, fmt.Sprintf("failed: %s, %s: %s", r.label(c, m), repeats, strings.Join(strings.Fields(reason), " ")))
			}
		}
	}
	return abridge(lines, "trials.csv names every failure")
}

// A repeatList names the first of some ascending repeats, and counts the rest.
type repeatList struct {
	named []int
	count int
}

func (c *cell) repeatsWhere(holds func(repeat int) bool) (l repeatList) {
	const mostNamed = 1000
	for repeat := range c.Repeats {
		if !holds(repeat) {
			continue
		}
		if l.count++; l.count <= mostNamed {
			l.named = append(l.named, repeat)
		}
	}
	return l
}

func (l repeatList) String() string {
	switch {
	case l.count == 1:
		return "repeat " + ranges.Format(l.named)
	case l.count > len(l.named):
		return fmt.Sprintf("repeats %s and %d more", ranges.Format(l.named), l.count-len(l.named))
	}
	return "repeats " + ranges.Format(l.named)
}

func abridge(lines []string, hint string) []string {
	if len(lines) <= mostLines {
		return lines
	}
	return append(lines[:mostLines], fmt.Sprintf("and %d more such lines; %s", len(lines)-mostLines, hint))
}
