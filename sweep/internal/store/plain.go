package store

import (
	"bytes"
	"slices"
	"strconv"
)

// Package json takes longer over a record than a tiny trial takes to run. So this file writes and
// reads the same text by itself for a plain record, which has nothing in it to escape, and no
// result with an error or with measures by name.

// numberKeys start the fields of [Result.numbers].
var numberKeys = [...]string{`,"risk":`, `,"excess":`, `,"bias":`, `,"variance":`, `,"risk_se":`, `,"tuned":`, `,"proliferation":`}

func (r *Result) numbers() [len(numberKeys)]*Number {
	return [...]*Number{&r.Risk, &r.Excess, &r.Bias, &r.Variance, &r.RiskSE, &r.Tuned, &r.Proliferation}
}

// A plainWriter appends the fields of a record, each after the text that leads up to it.
type plainWriter struct {
	text     []byte
	notPlain bool
}

// appendPlain appends the JSON of a record, and reports whether that is plain.
func appendPlain(text []byte, r *Record) ([]byte, bool) {
	w := plainWriter{text: text, notPlain: len(r.Results) == 0 || r.Detailed}
	w.integer(`{"format":`, r.Format)
	w.string(`,"cell":"`, r.Cell)
	w.integer(`","repeat":`, r.Repeat)
	w.integer(`,"revision":`, r.Revision)
	w.number(`,"run":{"seconds":`, Number(r.Run.Seconds))
	w.string(`,"device":"`, r.Run.Device)
	w.string(`","hardware":"`, r.Run.Hardware)
	w.string(`","details":"`, r.Run.Details)
	w.integer(`","threads":`, r.Run.Threads)
	lead := `},"results":[{"method":"`
	for i := range r.Results {
		result := &r.Results[i]
		if result.Error != "" || result.Retry || len(result.More)+len(result.Own) > 0 {
			return text, false
		}
		w.string(lead, result.Method)
		w.text = append(w.text, '"')
		for k, value := range result.numbers() {
			w.number(numberKeys[k], *value)
		}
		lead = `},{"method":"`
	}
	return append(w.text, "}]}"...), !w.notPlain
}

func (w *plainWriter) integer(lead string, value int) {
	w.text = strconv.AppendInt(append(w.text, lead...), int64(value), 10)
}

func (w *plainWriter) number(lead string, value Number) {
	w.text = value.appendTo(append(w.text, lead...))
}

func (w *plainWriter) string(lead, value string) {
	for _, c := range []byte(value) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			w.notPlain = true
		}
	}
	w.text = append(append(w.text, lead...), value...)
}

// A plainReader reads what a plainWriter wrote.
type plainReader struct {
	text     []byte
	notPlain bool
}

// readPlain sets r to the record in some JSON, if that is plain. It reuses the memory of r.
func readPlain(text []byte, r *Record) bool {
	p := plainReader{text: text}
	r.Detailed, r.Validated = false, false
	p.integer(`{"format":`, &r.Format)
	p.string(`,"cell":"`, &r.Cell)
	p.integer(`","repeat":`, &r.Repeat)
	p.integer(`,"revision":`, &r.Revision)
	p.number(`,"run":{"seconds":`, (*Number)(&r.Run.Seconds))
	p.string(`,"device":"`, &r.Run.Device)
	p.string(`","hardware":"`, &r.Run.Hardware)
	p.string(`","details":"`, &r.Run.Details)
	p.integer(`","threads":`, &r.Run.Threads)
	r.Results = r.Results[:0]
	for lead := `},"results":[{"method":"`; !p.notPlain && string(p.text) != "}]}"; lead = `},{"method":"` {
		r.Results = append(r.Results, Result{})
		result := &r.Results[len(r.Results)-1]
		p.string(lead, &result.Method)
		p.text = bytes.TrimPrefix(p.text, []byte(`"`))
		for k, value := range result.numbers() {
			p.number(numberKeys[k], value)
		}
	}
	return !p.notPlain
}

// skip passes over the text that leads up to a value.
func (p *plainReader) skip(lead string) {
	var found bool
	if p.text, found = bytes.CutPrefix(p.text, []byte(lead)); !found {
		p.notPlain = true
	}
}

// take returns the text before the index end, which is -1 if the value has no end.
func (p *plainReader) take(end int) (value []byte) {
	if end < 0 {
		p.notPlain = true
		return nil
	}
	value, p.text = p.text[:end], p.text[end:]
	return value
}

func (p *plainReader) number(lead string, value *Number) {
	p.skip(lead)
	end := slices.IndexFunc(p.text, func(c byte) bool { return c == ',' || c == '}' })
	if value.UnmarshalJSON(p.take(end)) != nil {
		p.notPlain = true
	}
}

func (p *plainReader) integer(lead string, value *int) {
	var number Number
	p.number(lead, &number)
	*value = int(number)
	if Number(*value) != number {
		p.notPlain = true
	}
}

func (p *plainReader) string(lead string, value *string) {
	p.skip(lead)
	text := p.take(bytes.IndexByte(p.text, '"'))
	if bytes.IndexByte(text, '\\') >= 0 {
		p.notPlain = true
	}
	if *value != string(text) { // as a rule it is that of the record before
		*value = string(text)
	}
}
