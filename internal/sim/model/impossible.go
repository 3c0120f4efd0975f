package model

import (
	"errors"
	"fmt"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// ErrImpossible matches the bad input of a cell that lies beyond where its model is
// defined, as the end of a range may. The other cells of its sweep can stand.
var ErrImpossible = errors.New("the cell is impossible")

type impossibility struct{ error }

func (impossibility) Is(target error) bool { return target == ErrImpossible }

func impossible(format string, args ...any) error {
	return badinput.Errorf("%w", impossibility{fmt.Errorf(format, args...)})
}

// Failing returns the model in which every method fails for one cause.
func Failing(cause error) Model { return failing{cause} }

type failing struct{ cause error }

func (failing) Sampler() string                    { return Direct }
func (failing) Cost([]Method) backend.Cost         { return backend.Cost{Steps: 1} }
func (failing) Outdated(Method, Outcome, int) bool { return false }
func (failing) Data(*backend.Scope, Draw) []Array  { return nil }

func (f failing) Theory(*backend.Scope, []Method) (Theory, error) { return Theory{}, f.cause }

func (f failing) Trial(_ *backend.Scope, _ Draw, methods []Method) (outcomes []Outcome, _ error) {
	for range methods {
		outcomes = append(outcomes, failed(f.cause))
	}
	return outcomes, nil
}
