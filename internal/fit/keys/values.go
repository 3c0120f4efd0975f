package keys

import "strings"

// Values holds parameters under their dotted keys. Each is an int64, a float64,
// a string or a bool.
type Values map[string]any

// Word returns a value that is text, or else "".
func (v Values) Word(name string) string {
	word, _ := v[name].(string)
	return word
}

// Number returns a value that is a number, or else 0.
func (v Values) Number(name string) float64 {
	number, _ := AsNumber(v[name])
	return number
}

// Flag reports whether a value is true.
func (v Values) Flag(name string) bool { return v[name] == true }

// Count returns the value of a key as a whole number.
func (v Values) Count(name string) int { return int(v.Number(name)) }

// AsNumber returns a numeric value as a float64.
func AsNumber(value any) (float64, bool) {
	switch value := value.(type) {
	case int64:
		return float64(value), true
	case float64:
		return value, true
	}
	return 0, false
}

// Table returns a dotted key without its last part.
func Table(name string) string { return name[:max(strings.LastIndexByte(name, '.'), 0)] }

// LastPart returns what follows the last dot of a key.
func LastPart(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
