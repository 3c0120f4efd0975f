package ledger

import (
	"cmp"
	"slices"
)

// pending holds the entries that have been put and not yet written.
type pending struct {
	entries []byte
	places  []placed
}

type placed struct{ place, start int }

// newEntry returns an entry of zeros for a place. It reaches the file with its neighbours, in one write.
func (l *Ledger) newEntry(place int) entry {
	const mostPending = 1024
	p := &l.pending
	if len(p.places) == mostPending {
		l.flush()
	}
	start := len(p.entries)
	p.places = append(p.places, placed{place, start})
	p.entries = append(p.entries, make([]byte, entrySize)...)
	return p.entries[start:]
}

func (l *Ledger) flush() {
	p := &l.pending
	slices.SortFunc(p.places, func(a, b placed) int { return cmp.Or(a.place-b.place, a.start-b.start) })
	run := make([]byte, 0, len(p.entries))
	for i, at := range p.places {
		run = append(run, p.entries[at.start:][:entrySize]...)
		if i+1 == len(p.places) || p.places[i+1].place != at.place+1 {
			l.write(run, int64(at.place+1)*int64(entrySize)-int64(len(run)))
			run = run[:0]
		}
	}
	p.entries, p.places = p.entries[:0], p.places[:0]
}
