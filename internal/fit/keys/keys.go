// Package keys describes the settings of a sweep, so that each model and each
// estimator can declare its own. Package settings reads them from TOML.
package keys

import "slices"

// MaxFeatures is the largest d.
const MaxFeatures = 10_000_000_000_000

// A Key is one setting. Several keys may share a name, if they take the same
// values and never apply together.
type Key struct {
	Name string
	Takes
	Default  []any             // nil leaves the key unset
	Required bool              // where it applies
	Applies  func(Values) bool // given the keys before it; nil for always
	Family   bool              // it is the kind of a covariance, whose table has a short form
	Beside   Condition         // see Only
}

// A Condition is that the named key has one of the words.
type Condition struct {
	Name  string
	Words []string
}

// Takes says which values a key accepts.
type Takes struct {
	Words       []string
	Real, Whole bool
	Least, Most int64 // of a whole number
	File        bool
	Text, Flag  bool
}

// Real is a key that takes any finite number.
func Real(name string) Key { return Key{Name: name, Takes: Takes{Real: true}} }

// Whole is a key that takes a whole number from least to most.
func Whole(name string, least, most int64) Key {
	return Key{Name: name, Takes: Takes{Whole: true, Least: least, Most: most}}
}

// Flag is a key that takes true or false.
func Flag(name string) Key { return Key{Name: name, Takes: Takes{Flag: true}} }

// Text is a key that takes any text.
func Text(name string) Key { return Key{Name: name, Takes: Takes{Text: true}} }

// File is a key that takes the path of a file.
func File(name string) Key { return Key{Name: name, Takes: Takes{File: true}} }

// Choice is a key that takes one of the words, and by default the first.
func Choice(name string, words ...string) Key {
	return Key{Name: name}.Or(words...).WithDefault(words[0])
}

// Or returns the key that also takes the words.
func (k Key) Or(words ...string) Key {
	k.Words = slices.Concat(k.Words, words)
	return k
}

// WithDefault returns the key with a default: an int64, a float64, a string or a bool.
func (k Key) WithDefault(value any) Key {
	k.Default = []any{value}
	return k
}

// Needed returns the key that must be given where it applies.
func (k Key) Needed() Key {
	k.Required = true
	return k
}

// If returns the key that applies only where the condition holds too.
func (k Key) If(condition func(Values) bool) Key {
	earlier := k.Applies
	k.Applies = func(v Values) bool { return condition(v) && (earlier == nil || earlier(v)) }
	return k
}

// When returns the key that applies only where the named one has one of the words.
func (k Key) When(name string, words ...string) Key {
	return k.If(func(v Values) bool { return slices.Contains(words, v.Word(name)) })
}

// Only restricts the key as When does, and makes it an error to give it where it never applies.
func (k Key) Only(name string, words ...string) Key {
	k.Beside = Condition{name, words}
	return k.When(name, words...)
}

// Names returns the names in some lists of keys, once each, in an order that
// agrees with every list.
func Names(lists ...[]Key) (names []string) {
	for _, list := range lists {
		var unplaced []string
		for _, k := range list {
			if place := slices.Index(names, k.Name); place >= 0 {
				names, unplaced = slices.Insert(names, place, unplaced...), nil
			} else if !slices.Contains(unplaced, k.Name) {
				unplaced = append(unplaced, k.Name)
			}
		}
		names = append(names, unplaced...)
	}
	return names
}
