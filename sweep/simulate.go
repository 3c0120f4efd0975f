package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/disk"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/output/atomicfile"
	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/output/progress"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

const simulationName = "simulate.toml"

var arrayNames = []string{"X.npy", "y.npy", "w.npy", "Theta.npy"}

// Simulate writes the data of the first cell's first repeat into the folder, as
// .npy files beside their settings. They are the very arrays that [Run] uses
// under the direct sampler, and are written a panel at a time.
func Simulate(ctx context.Context, s *settings.Settings, o Options) error {
	first, f := s.Cells[0], o.folderOf(s)
	first.Sampler = "direct"
	rowsOfTheta := first.Values.Count("width")
	if first.Values.Word("features.kind") == "projection" {
		rowsOfTheta = first.Values.Count(model.StudentSize)
	}
	entries := float64(first.N+rowsOfTheta+1) * float64(first.D)
	selection, err := auto.Select(o.Compute, backend.Cost{Draws: entries, Transfer: 8 * entries})
	if err != nil {
		return err
	}
	defer selection.Close()
	return backend.Run(ctx, selection.Backends[0], 0, func(scope *backend.Scope) error {
		m, err := model.New(scope, first.Cell, first.ModelMethods())
		if err != nil {
			return fmt.Errorf("%s: %w", s.Label(first.Values), err)
		}
		if err := errors.Join(f.checkSimulation(), f.checkRoom(8*entries)); err != nil {
			return err
		}
		o.logf("%s", selection.Reason)
		arrays := m.Data(scope, model.Draw{Seed: first.Seed})
		if err := scope.Err(); err != nil {
			return err
		}
		if err := f.clearSimulation(s); err != nil {
			return err
		}
		bar := progress.Start(o.Log, s.Name, entries)
		defer bar.Close()
		for _, array := range arrays {
			if err := atomicfile.Write(f.path(array.Name+".npy"), func(w io.Writer) error { return writeArray(w, scope, array, bar) }); err != nil {
				return err
			}
		}
		bar.Printf("wrote the data of %s in %s", s.Label(first.Values), f)
		return nil
	})
}

// checkSimulation refuses arrays that lack our record of their settings beside them.
func (f folder) checkSimulation() error {
	return cmp.Or(f.check(simulationName, arrayNames), outfile.Settings.Check(f.path(simulationName)))
}

// checkRoom refuses data that would fill the disk.
func (f folder) checkRoom(bytes float64) error {
	path, err := filepath.Abs(string(f))
	for err == nil && !folder(path).has(".") && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	if usage, err := disk.Usage(path); err == nil && bytes > float64(usage.Free) {
		return fmt.Errorf("the data take %s, and the disk of %s has %s free", humanize.IBytes(uint64(min(bytes, 1<<63))), f, humanize.IBytes(usage.Free))
	}
	return nil
}

// clearSimulation removes earlier arrays first, so that two draws never mix.
func (f folder) clearSimulation(s *settings.Settings) error {
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return err
	}
	atomicfile.RemoveAbandoned(string(f))
	for _, name := range arrayNames {
		if err := os.Remove(f.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return atomicfile.WriteBytes(f.path(simulationName), []byte(s.TOML()))
}

func writeArray(w io.Writer, s *backend.Scope, array model.Array, bar *progress.Bar) error {
	rows, cols := array.Values.Dims()
	order, shape := npy.Fortran, []int{rows, cols}
	if array.Vector {
		order, shape = npy.C, []int{rows * cols}
	}
	file, err := npy.NewWriter(w, order, shape...)
	if err != nil {
		return err
	}
	t := s.Temp()
	defer t.Release()
	for width, j := gram.Width(rows), 0; j < cols; j += width {
		values := t.Values(array.Values.Columns(t, j, min(j+width, cols)))
		t.Release()
		if err := errors.Join(s.Err(), file.Append(values)); err != nil {
			return err
		}
		bar.Add(float64(len(values)), array.Name)
	}
	return file.Close()
}
