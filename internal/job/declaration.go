package job

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/option"
)

// A Declaration is what the tags of a request's field say about an option.
type Declaration struct {
	Flag    string // without its dashes
	JSON    string // the name of Python's parameter; empty if it has none
	Python  string // how Python spells the option, where the JSON name does not say
	Default string
	Help    string // the word between backquotes stands for the value; the tag has braces
	Value   any    // a pointer to the field
}

var bracesToBackquotes = strings.NewReplacer("{", "`", "}", "`")

// Declarations lists the options of some requests, given as pointers, in the order of their fields.
func Declarations(requests ...any) (all []Declaration) {
	for _, request := range requests {
		for field, value := range reflect.ValueOf(request).Elem().Fields() {
			pointer := value.Addr().Interface()
			if field.Anonymous {
				all = append(all, Declarations(pointer)...)
				continue
			}
			all = append(all, Declaration{
				Flag:    field.Tag.Get("flag"),
				JSON:    strings.TrimPrefix(field.Tag.Get("json"), "-"),
				Python:  field.Tag.Get("python"),
				Default: field.Tag.Get("default"),
				Help:    bracesToBackquotes.Replace(field.Tag.Get("help")),
				Value:   pointer,
			})
		}
	}
	return all
}

// InPython spells the option as Python's parameter, or returns "" if there is none.
func (d Declaration) InPython() string {
	if d.Python != "" || d.JSON == "" {
		return d.Python
	}
	switch d.Value.(type) {
	case *bool:
		return d.JSON + "=True"
	case *Negated:
		return d.JSON + "=False"
	}
	return d.JSON
}

// named returns the option with that flag, for a message.
func named(flag string) option.Option { return option.Option{Name: flag} }

// A Number may come in JSON as a string, since JSON has no infinity.
type Number float64

// UnmarshalJSON reads a number, with or without quotes.
func (n *Number) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	if err != nil {
		return &json.UnmarshalTypeError{Type: reflect.TypeFor[float64]()}
	}
	*n = Number(value)
	return nil
}

// A Negated is a switch whose JSON name says the opposite of its flag.
type Negated bool

// UnmarshalJSON reads the opposite. A null leaves the switch off.
func (n *Negated) UnmarshalJSON(text []byte) error {
	opposite := true
	err := json.Unmarshal(text, &opposite)
	*n = Negated(!opposite)
	return err
}

// Names is a list that one flag may give whole, with commas.
type Names []string
