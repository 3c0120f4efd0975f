// Package badinput marks the errors that a user can mend by changing a flag, a
// setting or a file. The command exits with status 2 for them.
package badinput

import (
	"errors"

	"github.com/ridgeless/ridgeless/internal/util/option"
)

// Err matches every such error under errors.Is.
var Err = errors.New("bad input")

// An Error is bad input.
type Error struct{ cause error }

func (e *Error) Error() string { return e.cause.Error() }
func (e *Error) Unwrap() error { return e.cause }

// Is reports whether the target is [Err].
func (*Error) Is(target error) bool { return target == Err }

// Errorf is like fmt.Errorf, and marks the error. Its arguments may name options: see package [option].
func Errorf(format string, args ...any) error { return &Error{option.Errorf(format, args...)} }
