package cuda

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/backendtest"
)

// ErrWrongAnswer is inside the error of [New] for a GPU that fails the check of its answers.
var ErrWrongAnswer = errors.New("a wrong answer")

// verify runs checks until one fails, and gives back the memory that they took.
func (g *gpu) verify(checks []backendtest.Check) error {
	for _, check := range checks {
		err := check.Run(context.Background(), g)
		if err != nil && check.OfFloat32() && g.usesFloat32() && !isOutOfMemory(err) {
			g.wrongInFloat32.Store(true)
			err = check.Run(context.Background(), g)
		}
		if err == nil {
			continue
		}
		if isOutOfMemory(err) || g.fault.Load() != nil {
			return err
		}
		firstFault, _, _ := strings.Cut(err.Error(), "\n")
		return g.broken(fmt.Errorf("%w in the check of %s: %s", ErrWrongAnswer, check.Name, firstFault))
	}
	return g.giveBackSpares()
}

func (g *gpu) giveBackSpares() error {
	g.pool.mutex.Lock()
	defer g.pool.mutex.Unlock()
	return g.broken(g.context.Do(g.pool.trim))
}

// verifyAt checks the operations at a scale, unless it has done so at one of about that size.
func (g *gpu) verifyAt(scale backendtest.Scale) error {
	class := sizeClass(scale)
	if g.checkedSizes[class] {
		return nil
	}
	err := g.verify(backendtest.AtScale(scale))
	g.checkedSizes[class] = err == nil
	return err
}

// sizeClass is the same for scales whose sizes lie between the same powers of two.
func sizeClass(scale backendtest.Scale) backendtest.Scale {
	return backendtest.Scale{Order: bits.Len(uint(scale.Order)), Columns: bits.Len(uint(scale.Columns)), EighOrder: bits.Len(uint(scale.EighOrder))}
}

// scaleOf returns sizes like those of a job, since the libraries pick other kernels for
// other sizes. It cuts them to what the job holds, and to about a tenth of a second
// of the card for each check.
func scaleOf(job backend.Cost, card Card) backendtest.Scale {
	const (
		seconds     = 0.1
		passes      = 8   // products in a check, and matrices that the job has room for
		usualOrder  = 256 // for a job that names none
		panelValues = 1 << 24
	)
	flops := seconds * card.Flops / passes
	values := float64(job.Memory+job.WidePanels) / 8 / passes
	order := float64(cmp.Or(max(job.Order, job.EighOrder), usualOrder))
	order = min(order, math.Sqrt(values), math.Cbrt(flops))
	if order < 1 {
		return backendtest.Scale{}
	}
	streamed := job.Draws + job.Transfer/8
	columns := min(min(values, streamed, panelValues)/order, flops/(order*order))
	eighOrder := min(float64(job.EighOrder), order, math.Cbrt(seconds*card.Cubes()))
	return backendtest.Scale{Order: int(order), Columns: int(max(columns, order)), EighOrder: int(eighOrder)}
}
