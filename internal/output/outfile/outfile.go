// Package outfile keeps an output from replacing a file of another program.
//
// Every kind of output carries a mark, which leaves it as readable as it would be
// without. An output replaces only a file that has the mark of its own kind.
package outfile

import (
	"io"
	"os"
	"regexp"

	"github.com/ridgeless/ridgeless/internal/output/atomicfile"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A Content writes a whole file.
type Content = func(io.Writer) error

// A Kind is a kind of file that ridgeless writes.
type Kind struct {
	name  string
	mark  func() *regexp.Regexp
	atEnd bool // the mark is among a file's last bytes, and not among its first

	// addMark is nil where the content has the mark already, as a header of its own.
	addMark func(Content) Content
}

// The number of bytes in which a mark is sought. A table's first number comes after its
// header, which may name a hundred thousand targets.
const (
	firstBytes = 4 << 20
	lastBytes  = 1 << 10
)

// Write checks the path, and replaces its file with the marked content in one step.
func (k Kind) Write(path string, content Content) error {
	if err := k.Check(path); err != nil {
		return err
	}
	return atomicfile.Write(path, k.Marked(content))
}

// Marked returns the content with the kind's mark.
func (k Kind) Marked(content Content) Content {
	if k.addMark == nil {
		return content
	}
	return k.addMark(content)
}

// Check refuses a path whose file lacks the kind's mark. An empty file, a device and a pipe
// hold nothing to lose.
func (k Kind) Check(path string) error {
	size := sizeOf(path)
	if size == 0 {
		return nil
	}
	marked, err := k.findMark(path, size)
	if err != nil {
		return badinput.Errorf("cannot tell what %s holds: %w", path, err)
	}
	if !marked {
		return badinput.Errorf("cannot write %s: it exists, and is not %s that ridgeless wrote and marked; write elsewhere, or remove it", path, k.name)
	}
	return nil
}

// Holds reports whether the path has a file with the kind's mark.
func (k Kind) Holds(path string) bool { return sizeOf(path) > 0 && k.Check(path) == nil }

// sizeOf returns 0 for anything but a regular file.
func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	return 0
}

func (k Kind) findMark(path string, size int64) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	start, end := int64(0), min(size, firstBytes)
	if k.atEnd {
		start, end = max(size-lastBytes, 0), size
	}
	part := make([]byte, end-start)
	if _, err := file.ReadAt(part, start); err != nil {
		return false, err
	}
	return k.mark().Match(part), nil
}
