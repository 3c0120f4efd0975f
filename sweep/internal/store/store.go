// Package store keeps the finished trials of a sweep, through kills, crashes
// and full disks.
//
// A store is a folder of logs. Each run appends lines to a log that no other
// writes, so processes need no locks, even on a shared file system. A line that
// was cut short fails its checksum and is passed over. Nothing is ever rewritten.
package store

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

const extension = ".trials"

// Read visits every whole record in a folder, oldest log first. Each is valid until
// the next. A folder that does not exist has none.
func Read(folder string, visit func(*Record)) error {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if err == nil && filepath.Ext(entry.Name()) == extension {
			err = readLog(filepath.Join(folder, entry.Name()), visit)
		}
	}
	return err
}

func readLog(path string, visit func(*Record)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines, record := bufio.NewScanner(file), new(Record)
	lines.Buffer(make([]byte, 1<<16), math.MaxInt)
	for lines.Scan() {
		if err := decode(lines.Bytes(), record); err == nil {
			visit(record)
		} else if err != errDamaged {
			return badinput.Errorf("cannot read %s: %w", path, err)
		}
	}
	return lines.Err()
}

// syncGap spaces the flushes to disk, which would slow a sweep of tiny trials.
const syncGap = 200 * time.Millisecond

// A Log takes the records of one run. A record outlives the process once Append
// has returned, and a power cut a moment later.
type Log struct {
	file    *os.File
	lines   []byte // kept for its memory
	dirty   chan struct{}
	closing chan struct{}
	synced  chan error // the first failure of a flush, or nil at the end
}

// Create starts a log in a folder that exists.
func Create(folder string) (*Log, error) {
	name := time.Now().UTC().Format("20060102T150405.000000-") + rand.Text()[:10] + extension
	file, err := os.OpenFile(filepath.Join(folder, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, saveError(err)
	}
	if directory, err := os.Open(folder); err == nil {
		_ = directory.Sync() // not every system can flush a folder
		directory.Close()
	}
	l := &Log{file: file, dirty: make(chan struct{}, 1), closing: make(chan struct{}), synced: make(chan error, 1)}
	go l.keepSynced()
	return l, nil
}

func (l *Log) keepSynced() {
	defer close(l.synced)
	for range l.dirty {
		if err := l.file.Sync(); err != nil {
			l.synced <- err
			return
		}
		select {
		case <-time.After(syncGap):
		case <-l.closing:
		}
	}
}

// Append saves records. After an error the log must be closed.
func (l *Log) Append(records ...Record) (err error) {
	l.lines = l.lines[:0]
	for _, record := range records {
		if l.lines, err = encode(l.lines, record); err != nil {
			return saveError(err)
		}
	}
	_, err = l.file.Write(l.lines)
	select {
	case l.dirty <- struct{}{}:
	default:
	}
	if err == nil {
		select {
		case err = <-l.synced:
		default:
		}
	}
	return saveError(err)
}

// Close waits until every record is on disk.
func (l *Log) Close() error {
	close(l.closing)
	close(l.dirty)
	return saveError(errors.Join(<-l.synced, l.file.Close()))
}

func saveError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot save a trial: %w", err)
}
