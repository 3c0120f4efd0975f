// Package ledger puts a sweep's results in order on disk, so that the memory
// for its tables does not grow with the repeats.
//
// A ledger is a scratch file of entries of one size, and then the remarks of the trials that have any.
package ledger

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/internal/store"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// An entry is these words, and then one for each measure.
const (
	runWord = iota // 0 in an entry that was never put
	secondsWord
	machineWord
	remarksStartWord
	remarksLengthWord
	firstMeasureWord
)

const (
	wordSize       = 8
	entriesPerRead = 1024
)

var entrySize = wordSize * (firstMeasureWord + len(summary.Measures))

type entry []byte

func (e entry) word(i int) uint64       { return binary.LittleEndian.Uint64(e[wordSize*i:]) }
func (e entry) set(i int, value uint64) { binary.LittleEndian.PutUint64(e[wordSize*i:], value) }

// A Ledger holds trials at numbered places. Its first error sticks.
type Ledger struct {
	table    string
	file     *os.File
	size     int64
	pending  pending
	machines []summary.Machine
	err      error
}

// Create makes a ledger with a number of places, beside the table that it is for.
func Create(table string, places int) (*Ledger, error) {
	file, err := os.OpenFile(filepath.Join(filepath.Dir(table), ".partial-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, cannotWrite(table, err)
	}
	_ = os.Remove(file.Name()) // where an open file can lose its name, a kill leaves nothing behind
	l := &Ledger{table: table, file: file, size: int64(places) * int64(entrySize)}
	l.err = file.Truncate(l.size)
	return l, nil
}

// Put keeps a trial, whose run has an ID above 0, in place of any other there.
func (l *Ledger) Put(place int, trial *summary.Trial) {
	if !slices.Contains(l.machines, trial.Run.Machine) {
		l.machines = append(l.machines, trial.Run.Machine)
	}
	e := l.newEntry(place)
	e.set(runWord, uint64(trial.Run.ID))
	e.set(secondsWord, math.Float64bits(trial.Run.Seconds))
	e.set(machineWord, uint64(slices.Index(l.machines, trial.Run.Machine)))
	for i, measure := range summary.Measures {
		e.set(firstMeasureWord+i, math.Float64bits(*measure.In(&trial.Outcome)))
	}
	if trial.Err != nil || trial.Own != nil {
		text := encodeRemarks(trial)
		e.set(remarksStartWord, uint64(l.size))
		e.set(remarksLengthWord, uint64(len(text)))
		l.write(text, l.size)
		l.size += int64(len(text))
	}
}

// Trials gives those of the repeats from and up to to, where repeat 0 has the
// place first. Each is valid until the next.
func (l *Ledger) Trials(first, from, to int) iter.Seq[*summary.Trial] {
	return func(yield func(*summary.Trial) bool) {
		l.flush()
		var trial summary.Trial
		block := make([]byte, min(to-from, entriesPerRead)*entrySize)
		for repeat := from; repeat < to; {
			block = block[:min(to-repeat, entriesPerRead)*entrySize]
			l.read(block, int64(first+repeat)*int64(entrySize))
			if l.err != nil {
				return
			}
			for e := range slices.Chunk(entry(block), entrySize) {
				trial.Repeat = repeat
				repeat++
				if e.word(runWord) == 0 {
					continue
				}
				l.decode(e, &trial)
				if !yield(&trial) {
					return
				}
			}
		}
	}
}

func (l *Ledger) decode(e entry, trial *summary.Trial) {
	trial.Run = summary.Run{ID: int(e.word(runWord)), Seconds: math.Float64frombits(e.word(secondsWord)), Machine: l.machines[e.word(machineWord)]}
	for i, measure := range summary.Measures {
		*measure.In(&trial.Outcome) = math.Float64frombits(e.word(firstMeasureWord + i))
	}
	trial.Err, trial.Own = nil, nil
	if length := e.word(remarksLengthWord); length > 0 {
		text := make([]byte, length)
		l.read(text, int64(e.word(remarksStartWord)))
		l.decodeRemarks(text, trial)
	}
}

// remarks are the parts of a trial that have no fixed size.
type remarks struct {
	Error string
	Own   map[string]store.Number
}

func encodeRemarks(trial *summary.Trial) []byte {
	r := remarks{Own: lists.Converted[store.Number](trial.Own)}
	if trial.Err != nil {
		r.Error = trial.Err.Error()
	}
	text, _ := json.Marshal(r) // strings and such numbers always encode
	return text
}

func (l *Ledger) decodeRemarks(text []byte, trial *summary.Trial) {
	var r remarks
	l.err = cmp.Or(l.err, json.Unmarshal(text, &r))
	trial.Own = lists.Converted[float64](r.Own)
	if r.Error != "" {
		trial.Err = errors.New(r.Error)
	}
}

func (l *Ledger) write(data []byte, offset int64) {
	_, err := l.file.WriteAt(data, offset)
	l.err = cmp.Or(l.err, err)
}

func (l *Ledger) read(data []byte, offset int64) {
	_, err := l.file.ReadAt(data, offset)
	l.err = cmp.Or(l.err, err)
}

// Err returns the first failure to write or read.
func (l *Ledger) Err() error {
	if l.err == nil {
		return nil
	}
	return cannotWrite(l.table, l.err)
}

// cannotWrite names the table, and not the scratch file, which users never see.
func cannotWrite(table string, err error) error {
	return fmt.Errorf("cannot write %s: %w", table, cmp.Or(errors.Unwrap(err), err))
}

// Close discards the ledger.
func (l *Ledger) Close() {
	_ = l.file.Close()
	_ = os.Remove(l.file.Name())
}
