// Package atomicfile replaces a file in one step, so that a failure or a kill
// leaves the old content whole.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"
)

const temporaryPrefix = ".partial-"

var temporaryName = regexp.MustCompile("^" + regexp.QuoteMeta(temporaryPrefix) + "[A-Z2-7]{26,}$") // as rand.Text spells it

// Write replaces the file at path with what write produces. It follows a
// symbolic link, and writes straight into a device or a pipe.
func Write(path string, write func(io.Writer) error) error {
	if err := replace(path, write); err != nil {
		if failure, ok := err.(*fs.PathError); ok {
			err = failure.Err // its path is the temporary one
		}
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// WriteBytes replaces a file with the content, whole or not at all.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// RemoveAbandoned removes what killed writes have left in a folder, as far as it
// can. Another machine may be writing there, with another clock and without
// locks, so a file must have lain untouched for an hour.
func RemoveAbandoned(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !temporaryName.MatchString(entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

func replace(path string, write func(io.Writer) error) error {
	old, statErr := os.Stat(path)
	if statErr == nil && !old.Mode().IsRegular() {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(fill(file, write), file.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	temporary := filepath.Join(filepath.Dir(path), temporaryPrefix+rand.Text())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer os.Remove(temporary)
	defer file.Close()
	if statErr == nil {
		_ = file.Chmod(old.Mode().Perm()) // not every file system has permissions
	}
	if err := fill(file, write); err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

func fill(file *os.File, write func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(file, 1<<16)
	if err := write(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}
