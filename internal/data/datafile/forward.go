// Package datafile forwards to the packages that replace it, until its last importers are converted.
package datafile

import (
	"github.com/ridgeless/ridgeless/internal/data/roles"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

type (
	Matrix    = table.Matrix
	Layout    = table.Layout
	Block     = roles.Block
	Covariate = roles.Covariate
	Data      = roles.Data
	Header    = roles.Header
	Named     = roles.Named
	Options   = roles.Options
)

const HeaderAbsent, HeaderPresent = roles.HeaderAbsent, roles.HeaderPresent

var (
	Abridge, Count, Printable  = phrase.Abridge, phrase.Count, phrase.Printable
	BorrowColumns, Label, Wrap = table.BorrowColumns, table.Label, table.Wrap
	Open, ReadNamed, SplitKey  = roles.Open, roles.ReadNamed, roles.SplitKey
	CovariateName, ReadMatrix  = roles.CovariateName, roles.ReadMatrix
)

func Borrow[T float64 | float32 | int8](n, d int, byRows bool, values []T) *Matrix {
	return table.Borrow(n, d, byRows, values)
}

func init() { table.ReadMatrix = roles.ReadMatrix }
