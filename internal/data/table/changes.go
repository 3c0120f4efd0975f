package table

import (
	"cmp"
	"io/fs"
	"os"
	"slices"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A watch tells whether a file has been written since it was opened.
type watch struct {
	path   string
	file   *os.File
	before fs.FileInfo
}

// sawChange looks both at the open file, which may have been moved, and at its name,
// which may by now be another file's.
func (w watch) sawChange() bool {
	return w.before.Mode().IsRegular() && (w.differs(w.file.Stat()) || w.file != os.Stdin && w.differs(os.Stat(w.file.Name())))
}

func (w watch) differs(now fs.FileInfo, err error) bool {
	return err == nil && (now.Size() != w.before.Size() || !now.ModTime().Equal(w.before.ModTime()))
}

// Watches are those of all the files that a table was made from.
type Watches []watch

// Watch begins to watch an open file, of which info is the present state.
func Watch(path string, file *os.File, info fs.FileInfo) Watches { return Watches{{path, file, info}} }

// SameFile reports whether both began with the same file.
func (all Watches) SameFile(others Watches) bool { return os.SameFile(all[0].before, others[0].before) }

// Check returns an error if any of the files has changed.
func (all Watches) Check() error {
	if k := slices.IndexFunc(all, watch.sawChange); k >= 0 {
		return badinput.Errorf("%s was changed while it was in use; run the command again once the file is written", all[k].path)
	}
	return nil
}

// Explain returns a change, which may be the cause of err, or else err.
func (all Watches) Explain(err error) error { return cmp.Or(all.Check(), err) }
