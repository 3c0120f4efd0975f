package option

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A Message is a text whose options are not spelled yet. Its zero value is empty.
type Message struct {
	text   string // as Go spells it
	format string
	args   []any
	advice bool
}

// Messagef is like fmt.Sprintf. An argument may be an [Option], a Message or an error.
func Messagef(format string, args ...any) Message {
	return Message{text: fmt.Sprintf(format, args...), format: format, args: args}
}

// Advicef returns a clause that is left out for a front end that lacks one of its options.
func Advicef(format string, args ...any) Message {
	m := Messagef(format, args...)
	m.advice = true
	return m
}

func (m Message) String() string { return m.text }

// Errorf is like fmt.Errorf, with arguments as for [Messagef].
func Errorf(format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return &messageError{Message{text: err.Error(), format: format, args: args}, err}
}

type messageError struct {
	message Message
	wrapped error
}

func (e *messageError) Error() string { return e.message.text }
func (e *messageError) Unwrap() error { return e.wrapped }

// Of returns the text of an error.
func (s Spelling) Of(err error) string {
	var causes []error
	switch err := err.(type) {
	case *messageError:
		return s.Text(err.message)
	case interface{ Unwrap() error }:
		causes = []error{err.Unwrap()}
	case interface{ Unwrap() []error }:
		causes = err.Unwrap()
	}
	// Any other wrapper, such as fmt.Errorf's, has its own words around those of its causes.
	var text strings.Builder
	rest := err.Error()
	for _, cause := range causes {
		if cause == nil {
			continue
		}
		if before, after, found := strings.Cut(rest, cause.Error()); found {
			text.WriteString(before + s.Of(cause))
			rest = after
		}
	}
	return text.String() + rest
}

// Text returns the text of a message.
func (s Spelling) Text(m Message) string {
	if s == nil {
		return m.text
	}
	args, respelled := slices.Clone(m.args), false
	for i, arg := range m.args {
		var text string
		switch arg := arg.(type) {
		case Option:
			if m.advice && s(arg) == "" {
				return ""
			}
			text = cmp.Or(s(arg), Flag(arg))
		case Message:
			text = s.Text(arg)
		case error:
			text = s.Of(arg)
		default:
			continue
		}
		args[i], respelled = errors.New(text), true // an error suits %w as well as %s and %v
	}
	if !respelled {
		return m.text
	}
	return fmt.Errorf(m.format, args...).Error()
}

// Texts returns the text of each message.
func (s Spelling) Texts(messages []Message) []string { return lists.Map(messages, s.Text) }

// Sprintf returns the text of [Messagef].
func (s Spelling) Sprintf(format string, args ...any) string {
	return s.Text(Messagef(format, args...))
}
