package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/ranges"
)

// mostLines bounds a list of problems. The tables have them all.
const mostLines = 50

// status says in a line where the whole sweep stands.
func (p *runner) status() string {
	result := p.count(Shard{})
	status := fmt.Sprintf("%d of %d trials have run", result.Trials-result.Missing, result.Trials)
	if result.Failed > 0 {
		status += fmt.Sprintf(", and %d of them failed", result.Failed)
	}
	if result.Outdated > 0 {
		status += fmt.Sprintf("; %d are outdated, and the next sweep computes them again", result.Outdated)
	}
	return status
}

func (p *runner) count(shard Shard) *Result {
	result := new(Result)
	for t := range p.trials(shard) {
		result.Trials++
		some := func(test func(state) bool) bool {
			return slices.ContainsFunc(t.methods, func(m int) bool { return test(t.cell.slots[m].states[t.repeat]) })
		}
		if some(p.lacks) {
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
func (p *runner) missing() []string {
	var absent, stale []string
	for _, c := range p.cells {
		var repeats repeatList
		for repeat := range c.Repeats {
			if slices.ContainsFunc(c.slots, func(s *slot) bool { return s.states[repeat].status == missing }) {
				repeats.add(repeat)
			}
		}
		if repeats.count > 0 {
			absent = append(absent, fmt.Sprintf("missing: %s, %s", p.settings.Label(c.Values), repeats))
		}
		stale = append(stale, p.outdated(c)...)
	}
	return slices.Concat(abridge(absent, "summary.csv counts the repeats that have run"), abridge(stale, "the next sweep computes them again"))
}

func (p *runner) outdated(c *cell) (lines []string) {
	for m, s := range c.slots {
		var repeats repeatList
		fate := "shown as an earlier release defined them"
		for repeat, result := range s.states[:c.Repeats] {
			if result.status != outdated {
				continue
			}
			repeats.add(repeat)
			if p.lacks(result) {
				fate = "left out, as an earlier release defined them otherwise"
			}
		}
		if repeats.count > 0 {
			lines = append(lines, fmt.Sprintf("outdated: %s at %s, %s: %s", p.settings.Label(c.Methods[m].Values), p.settings.Label(c.Values), repeats, fate))
		}
	}
	return lines
}

// failures names the methods without a result, a cell and method a line.
func (p *runner) failures() (lines []string) {
	for _, c := range p.cells {
		for m, s := range c.slots {
			var repeats repeatList
			var firstReason string
			for repeat, result := range s.states[:c.Repeats] {
				if result.failed() {
					repeats.add(repeat)
					firstReason = cmp.Or(firstReason, p.reasons.text(result.detail))
				}
			}
			if repeats.count > 0 {
				lines = append(lines, fmt.Sprintf("failed: %s at %s, %s: %s", p.settings.Label(c.Methods[m].Values), p.settings.Label(c.Values),
					repeats, strings.Join(strings.Fields(firstReason), " ")))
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

func (l *repeatList) add(repeat int) {
	const mostNamed = 1000
	l.count++
	if len(l.named) < mostNamed {
		l.named = append(l.named, repeat)
	}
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
