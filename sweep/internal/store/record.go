package store

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"strconv"
)

// Format is the version of the records that this release writes. Every release
// reads all earlier ones.
const Format = 1

// A Record is what one run of one trial gave. Methods added to a sweep later
// have records of their own.
type Record struct {
	Format    int      `json:"format"`
	Cell      string   `json:"cell"`
	Repeat    int      `json:"repeat"`
	Revision  int      `json:"revision,omitempty"`  // of the definitions of the results
	Detailed  bool     `json:"detailed,omitempty"`  // they have the measures that are found only on request
	Validated bool     `json:"validated,omitempty"` // among those, ridge's estimates by cross-validation
	Run       Run      `json:"run"`
	Results   []Result `json:"results"`
}

// Run says where a trial ran, and for how long.
type Run struct {
	Seconds  float64 `json:"seconds"`
	Device   string  `json:"device"` // "cpu" or "cuda:N"
	Hardware string  `json:"hardware"`
	Details  string  `json:"details"`
	Threads  int     `json:"threads"`
}

// A Result is what one method gave.
type Result struct {
	Method        string `json:"method"`
	Risk          Number `json:"risk"`
	Excess        Number `json:"excess"`
	Bias          Number `json:"bias"`
	Variance      Number `json:"variance"`
	RiskSE        Number `json:"risk_se"`
	Tuned         Number `json:"tuned"`
	Proliferation Number `json:"proliferation"`
	Error         string `json:"error,omitempty"`
	Retry         bool   `json:"retry,omitempty"` // the error is not the draw's own, so the next run tries again

	More map[string]Number `json:"more,omitempty"` // the measures that have no field, by name
	Own  map[string]Number `json:"own,omitempty"`  // those that a user's function has returned
}

func (r *Result) field(measure string) *Number {
	switch measure {
	case "risk":
		return &r.Risk
	case "excess":
		return &r.Excess
	case "bias":
		return &r.Bias
	case "variance":
		return &r.Variance
	case "risk_se":
		return &r.RiskSE
	case "tuned":
		return &r.Tuned
	case "proliferation":
		return &r.Proliferation
	}
	return nil
}

// Measure returns a number by its name, or NaN if the result has none.
func (r *Result) Measure(name string) float64 {
	if field := r.field(name); field != nil {
		return float64(*field)
	}
	if value, ok := r.More[name]; ok {
		return float64(value)
	}
	return math.NaN()
}

// SetMeasure keeps a number under any name.
func (r *Result) SetMeasure(name string, value float64) {
	if field := r.field(name); field != nil {
		*field = Number(value)
		return
	}
	if math.IsNaN(value) {
		return
	}
	if r.More == nil {
		r.More = map[string]Number{}
	}
	r.More[name] = Number(value)
}

// A Number is a float64 that JSON can hold: NaN is null, and an infinity is in quotes.
type Number float64

func (x Number) MarshalJSON() ([]byte, error) { return x.appendTo(nil), nil }

func (x Number) appendTo(text []byte) []byte {
	switch value := float64(x); {
	case math.IsNaN(value):
		return append(text, "null"...)
	case math.IsInf(value, 0):
		return fmt.Appendf(text, `"%v"`, value)
	default:
		return strconv.AppendFloat(text, value, 'g', -1, 64)
	}
}

func (x *Number) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		*x = Number(math.NaN())
		return nil
	}
	value, err := strconv.ParseFloat(string(bytes.Trim(text, `"`)), 64)
	*x = Number(value)
	return err
}

var (
	errDamaged = errors.New("the record is damaged")
	errNewer   = errors.New("a later release of ridgeless wrote it; use that release, or another folder")
)

// encode appends one line: the CRC-32 of the record's JSON, a space, and that JSON.
func encode(lines []byte, record Record) (_ []byte, err error) {
	const blankSum = "00000000 "
	record.Format = Format
	start := len(lines)
	lines = append(lines, blankSum...)
	if whole, plain := appendPlain(lines, &record); plain {
		lines = whole
	} else {
		var text []byte
		text, err = json.Marshal(record)
		lines = append(lines, text...)
	}
	sum := crc32.ChecksumIEEE(lines[start+len(blankSum):])
	hex.Encode(lines[start:], binary.BigEndian.AppendUint32(nil, sum))
	return append(lines, '\n'), err
}

// decode sets a record to that of a line.
func decode(line []byte, record *Record) error {
	sum, text, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" "))
	want, err := strconv.ParseUint(string(sum), 16, 32)
	if err != nil || uint32(want) != crc32.ChecksumIEEE(text) {
		return errDamaged
	}
	if !readPlain(text, record) {
		*record = Record{}
		err = json.Unmarshal(text, record) // fills in the format even where other fields have changed their type
	}
	if record.Format > Format {
		return fmt.Errorf("it has format %d: %w", record.Format, errNewer)
	}
	if err != nil || record.Format < 1 || record.Repeat < 0 {
		return errDamaged
	}
	return nil
}
