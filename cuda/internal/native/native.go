// Package native calls C functions that return a status, from shared libraries
// that are opened at run time.
package native

import (
	"errors"
	"fmt"
)

// A Library is an open shared library.
type Library uintptr

// An API is the functions that are wanted from one library.
type API struct {
	// StatusName names a status other than 0, or returns "".
	StatusName func(status int) string
	functions  []*Function
}

// A Function takes integers and pointers, and returns 0 on success.
type Function struct {
	api     *API
	name    string
	address uintptr
}

// Declare returns the named function, which can be called after Bind.
func (api *API) Declare(name string) *Function {
	f := &Function{api: api, name: name}
	api.functions = append(api.functions, f)
	return f
}

// Names lists the declared functions.
func (api *API) Names() (names []string) {
	for _, f := range api.functions {
		names = append(names, f.name)
	}
	return names
}

// Bind finds every declared function in library.
func (api *API) Bind(library Library) (err error) {
	for _, f := range api.functions {
		if f.address, err = library.symbol(f.name); err != nil {
			return err
		}
	}
	return nil
}

// Call returns nil or an [*Error]. As for a system call, convert pointers to
// uintptr in the call itself.
//
//go:uintptrescapes
func (f *Function) Call(args ...uintptr) error {
	return f.api.Check(f.name, f.Status(args...))
}

// Status is Call for the bare status.
//
//go:uintptrescapes
func (f *Function) Status(args ...uintptr) int { return int(int32(call(f.address, args))) }

// File returns the path of the library that holds the function, or "" if the loader does not say.
func (f *Function) File() string { return fileOf(f.address) }

// Check returns the error that a status from the named function stands for.
func (api *API) Check(function string, status int) error {
	if status == 0 {
		return nil
	}
	return &Error{Function: function, Status: status, name: api.StatusName(status)}
}

// An Error is a status other than success.
type Error struct {
	Function string
	Status   int
	name     string
}

func (e *Error) Error() string {
	if e.name == "" {
		return fmt.Sprintf("%s failed with status %d", e.Function, e.Status)
	}
	return e.Function + " failed with " + e.name
}

// HasStatus reports whether err is an [*Error] with the given status.
func HasStatus(err error, status int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Status == status
}
