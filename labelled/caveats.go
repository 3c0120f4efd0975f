package labelled

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// Caveats gathers what the user should know of predictions that are made a block of rows at a
// time. The zero value has seen no rows.
type Caveats struct {
	rows, filled          int
	outside, undetermined tallyOfNames
	targets               tallyOfNames // that lack a prediction for some row
	lacking               map[int]bool // the same, by position
}

// A tallyOfNames counts names, and keeps the first few.
type tallyOfNames struct {
	count int
	first []string
}

func (t *tallyOfNames) add(name string) {
	const mostNamed = 10
	if t.count++; t.count <= mostNamed {
		t.first = append(t.first, phrase.Printable(name))
	}
}

// list returns the names after a noun, as in "rows 3, 8".
func (t tallyOfNames) list(noun string) string {
	if t.count > 1 {
		noun += "s"
	}
	text := noun + " " + strings.Join(t.first, ", ")
	if more := t.count - len(t.first); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// Add takes the predictions of the next rows. If their names are nil, rows go by their numbers, from 1.
func (c *Caveats) Add(p *Predictions, names []string) {
	nameOf := func(row int) string {
		if names != nil {
			return names[row]
		}
		return strconv.Itoa(c.rows + row + 1)
	}
	for _, row := range p.Outside {
		c.outside.add(nameOf(row))
	}
	n, _ := p.Scores.Dims()
	for row := range n {
		if floats.HasNaN(p.Scores.RawRowView(row)) {
			c.undetermined.add(nameOf(row))
			c.addTargetsLacking(p.Targets, row)
		}
	}
	c.rows, c.filled = c.rows+n, c.filled+p.Filled
}

func (c *Caveats) addTargetsLacking(targets []Target, row int) {
	if c.lacking == nil {
		c.lacking = map[int]bool{}
	}
	for k, target := range targets {
		if !target.has(row) && !c.lacking[k] {
			c.lacking[k] = true
			c.targets.add(target.Name)
		}
	}
}

// Notices returns a sentence for each kind of caveat.
func (c *Caveats) Notices() (notices []string) {
	notices = filledNotices(c.filled)
	if c.undetermined.count > 0 {
		notices = append(notices, fmt.Sprintf("no prediction of the %s for %s: the fitted samples have no measurement at such a level of a covariate, or at such a combination of covariates",
			c.targets.list("target"), c.undetermined.list("row")))
	}
	if c.outside.count > 0 {
		notices = append(notices, fmt.Sprintf("far outside the fitted samples, where a prediction may be far off and gets no interval: %s", c.outside.list("row")))
	}
	return notices
}

func filledNotices(count int) []string {
	if count == 0 {
		return nil
	}
	return []string{fmt.Sprintf("filled %s with the means of the fitted samples", phrase.Count(count, "missing value"))}
}

// has reports whether the target has a number or a label in a row.
func (t Target) has(row int) bool {
	return t.Values != nil && !math.IsNaN(t.Values[row]) || t.Labels != nil && t.Labels[row] != ""
}
