// Package progress shows how far long work has come: as a bar with the time
// left on a terminal, and as an occasional plain line in a log.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
)

const (
	redraw     = 250 * time.Millisecond
	firstLine  = 5 * time.Second // shorter work leaves a log alone
	longestGap = 5 * time.Minute
	barWidth   = 24
)

// A Bar follows one piece of work. It is safe for concurrent use.
type Bar struct {
	out      io.Writer
	terminal bool
	label    string
	total    float64
	started  time.Time
	stop     chan struct{}
	stopped  sync.WaitGroup

	mutex   sync.Mutex
	done    float64
	finish  time.Time // as estimated at the last step
	status  string
	visible int // the width of the bar now on the terminal
}

// Start begins to report on work of the given total size, in any unit. The
// caller must call Close. A nil writer shows nothing.
func Start(out io.Writer, label string, total float64) *Bar {
	if out == nil {
		out = io.Discard
	}
	return start(out, isTerminal(out), label, total)
}

func start(out io.Writer, terminal bool, label string, total float64) *Bar {
	b := &Bar{out: out, terminal: terminal, label: label, total: total, started: time.Now(), stop: make(chan struct{})}
	b.stopped.Go(func() {
		for gap := firstLine; ; gap = min(gap*3/2, longestGap) {
			if terminal {
				gap = redraw
			}
			select {
			case <-b.stop:
				return
			case <-time.After(gap):
				b.show()
			}
		}
	})
	return b
}

// A Screen is a writer that knows whether a line of it can be drawn over, as in a notebook.
type Screen interface {
	io.Writer
	Redraws() bool
}

func isTerminal(out io.Writer) bool {
	if screen, ok := out.(Screen); ok {
		return screen.Redraws()
	}
	file, ok := out.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// Add records finished work. The status, such as "3 of 40 trials", may be empty.
func (b *Bar) Add(work float64, status string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.done += work
	b.status = status
	if b.done > 0 {
		b.finish = b.started.Add(time.Duration(min(float64(time.Since(b.started))*b.total/b.done, 1e18)))
	}
}

// Printf writes a line without tearing the bar.
func (b *Bar) Printf(format string, args ...any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.erase()
	fmt.Fprintf(b.out, format+"\n", args...)
}

// Close removes the bar.
func (b *Bar) Close() {
	close(b.stop)
	b.stopped.Wait()
	b.erase()
}

func (b *Bar) erase() {
	if b.visible > 0 {
		fmt.Fprintf(b.out, "\r%*s\r", b.visible, "")
		b.visible = 0
	}
}

func (b *Bar) show() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	share := 0.0
	if b.total > 0 {
		share = min(b.done/b.total, 1)
	}
	line := fmt.Sprintf("%d%%", int(100*share))
	if b.status != "" {
		line += ", " + b.status
	}
	if left := time.Until(b.finish); left > 0 {
		line += ", " + Duration(max(left.Seconds(), 1)) + " left"
	} else {
		line += ", " + Duration(max(time.Since(b.started).Seconds(), 1)) + " so far"
	}
	if !b.terminal {
		fmt.Fprintf(b.out, "%s: %s\n", b.label, line)
		return
	}
	filled := int(share * barWidth)
	line = fmt.Sprintf("%s [%-*s] %s", b.label, barWidth, strings.Repeat("=", filled), line)
	b.visible = max(b.visible, len(line))
	fmt.Fprintf(b.out, "\r%-*s", b.visible, line)
}

// Duration returns a time in seconds as people say it, such as "3.5 min".
func Duration(seconds float64) string {
	value, unit := seconds, "s"
	switch {
	case seconds >= 48*3600:
		value, unit = seconds/86400, "days"
	case seconds >= 90*60:
		value, unit = seconds/3600, "h"
	case seconds >= 90:
		value, unit = seconds/60, "min"
	}
	if value >= 10 {
		return fmt.Sprintf("%.0f %s", value, unit)
	}
	return fmt.Sprintf("%.2g %s", max(value, 0.01), unit)
}
