package bench

import (
	"fmt"
	"io"
	"slices"

	"github.com/ridgeless/ridgeless/internal/output/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A Comparison sets the results of two machines side by side.
type Comparison struct {
	Machines [2]Machine `json:"machines"`
	Pairs    []Pair     `json:"results"`
	Unpaired int        `json:"unpaired"` // results of work that only one of them timed
}

// A Pair is one work on both machines.
type Pair struct {
	A       Result  `json:"a"`
	B       Result  `json:"b"`
	Speedup float64 `json:"speedup"` // of B over A
}

// Compare pairs the results that have the same work and backend. A backend that
// only one machine has is paired with the other's fastest.
func Compare(a, b *Report) (*Comparison, error) {
	c := &Comparison{Machines: [2]Machine{a.Machine, b.Machine}}
	inA, inB := a.byWork(), b.byWork()
	for _, x := range a.Results {
		if y, ok := partner(x, inB); ok {
			c.Pairs = append(c.Pairs, Pair{x, y, x.Seconds / y.Seconds})
		} else {
			c.Unpaired++
		}
	}
	for _, y := range b.Results {
		if x, ok := partner(y, inA); !ok {
			c.Unpaired++
		} else if pair := (Pair{x, y, x.Seconds / y.Seconds}); !slices.Contains(c.Pairs, pair) {
			last := len(c.Pairs)
			for c.Pairs[last-1].A.id() != y.id() {
				last--
			}
			c.Pairs = slices.Insert(c.Pairs, last, pair)
		}
	}
	if len(c.Pairs) == 0 {
		return nil, badinput.Errorf("the two reports have no operation and size in common")
	}
	return c, nil
}

type workID struct {
	op, label string
	n, d      int
}

func (r Result) id() workID { return workID{r.Op, r.Label, r.N, r.D} }

func (r *Report) byWork() map[workID][]Result {
	results := map[workID][]Result{}
	for _, x := range r.Results {
		results[x.id()] = append(results[x.id()], x)
	}
	return results
}

func partner(x Result, others map[workID][]Result) (best Result, found bool) {
	for _, y := range others[x.id()] {
		if y.Backend == x.Backend {
			return y, true
		}
		if !found || y.Seconds < best.Seconds {
			best, found = y, true
		}
	}
	return best, found
}

// WriteText writes the machines and a table of the pairs.
func (c *Comparison) WriteText(w io.Writer) error {
	fmt.Fprintf(w, "A: %v\nB: %v\n", c.Machines[0], c.Machines[1])
	if c.Unpaired > 0 {
		fmt.Fprintf(w, "Results left out, which only one of them has: %d\n", c.Unpaired)
	}
	rows := [][]string{{"op", "n", "d", "cell", "A", "time", "B", "time", "B's speed-up"}}
	for _, p := range c.Pairs {
		rows = append(rows, append(p.A.key(), p.A.Backend, duration(p.A.Seconds), p.B.Backend, duration(p.B.Seconds), rounded(p.Speedup, "×")))
	}
	_, err := io.WriteString(w, "\n"+table.AlignedRight(rows))
	return err
}

// WriteCSV writes a row for each pair.
func (c *Comparison) WriteCSV(w io.Writer) error {
	out := table.NewWriter(w, "op", "n", "d", "label", "backend_a", "seconds_a", "backend_b", "seconds_b", "speedup")
	for _, p := range c.Pairs {
		out.Row(p.A.Op, p.A.N, p.A.D, p.A.Label, p.A.Backend, p.A.Seconds, p.B.Backend, p.B.Seconds, p.Speedup)
	}
	return out.Flush()
}

// WriteJSON writes the comparison.
func (c *Comparison) WriteJSON(w io.Writer) error { return writeJSON(w, c) }
