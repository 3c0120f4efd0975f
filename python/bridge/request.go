package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"reflect"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/job"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// An operation answers a request in JSON.
type operation func(c *call, request string) (result any, err error)

// done is the result of an operation that has none.
type done struct{}

// taking returns the operation that decodes its request for work.
func taking[Request any](work func(*call, Request) (any, error)) operation {
	return func(c *call, text string) (any, error) {
		var request Request
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&request); err != nil {
			return nil, explainRequest(err)
		}
		return work(c, request)
	}
}

var pythonTypes = map[reflect.Kind]string{
	reflect.Bool: "True or False", reflect.Int: "a whole number", reflect.Uint64: "a whole number that is not negative",
	reflect.Float64: "a number", reflect.String: "a string", reflect.Slice: "a list",
}

func explainRequest(err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return badinput.Errorf("%s", strings.Replace(err.Error(), "json: unknown field", "there is no option", 1))
	}
	name := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
	return badinput.Errorf("%s must be %s", name, pythonTypes[wrong.Type.Kind()])
}

// parameters holds Python's spelling of each flag that it has. Only a sweep has the first two.
var parameters = func() map[string]string {
	spellings := map[string]string{option.Out.Name: "out=", option.Overrides.Name: "in the settings"}
	for _, d := range job.Declarations(new(job.Compare), new(job.Fit), new(job.Glasso), new(job.Compute), new(job.Reading)) {
		spellings[d.Flag] = cmp.Or(spellings[d.Flag], d.InPython())
	}
	return spellings
}()

// asParameter is the [option.Spelling] of Python.
func asParameter(o option.Option) string {
	name := parameters[o.Name]
	if name == "" || !o.HasValue {
		return name
	}
	name = strings.TrimSuffix(name, "=")
	if o.Value == "" {
		return name + "=()"
	}
	if _, err := strconv.ParseFloat(o.Value, 64); err == nil {
		return name + "=" + o.Value
	}
	return name + "=" + strconv.Quote(o.Value)
}
