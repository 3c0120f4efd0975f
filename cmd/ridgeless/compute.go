package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"runtime/debug"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

func computeFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "backend", Usage: "compute on the backend of this `NAME`: auto, cpu, cuda or cuda:N (default $RIDGELESS_BACKEND, or auto)"},
		&cli.IntFlag{Name: "threads", Usage: "use `N` threads of the CPU (default all)"},
		&cli.StringFlag{Name: "memory", Usage: "use at most this `SIZE`, such as 8GiB (default what is free)"},
	}
}

// computeOptions reads --backend, --threads and --memory, and holds the garbage
// collector to the last.
func computeOptions(c *cli.Context) (auto.Options, error) {
	name, threads := c.String("backend"), c.Int("threads")
	options := auto.Options{Name: cmp.Or(name, os.Getenv("RIDGELESS_BACKEND"), "auto"), Threads: threads}
	if threads < 0 {
		return options, badinput.Errorf("--threads must be at least 1, not %d", threads)
	}
	var err error
	if options.Memory, err = sizeFlag(c, "memory"); options.Memory > 0 {
		debug.SetMemoryLimit(options.Memory / 10 * 9) // the program's own pages count too
		debug.SetGCPercent(20)                        // that limit does not see the backend's matrices, so garbage must stay small
	}
	return options, err
}

// sizeFlag returns the bytes that a flag gives, or 0 if it is not set.
func sizeFlag(c *cli.Context, name string) (int64, error) {
	text := c.String(name)
	if text == "" {
		return 0, nil
	}
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes == 0 || bytes > math.MaxInt64 {
		return 0, badinput.Errorf("--%s takes a size such as 512MiB or 8GiB, not %q", name, text)
	}
	return int64(bytes), nil
}

// selectBackend picks the backends for a job as the flags ask, and says which.
// The caller closes the selection.
func selectBackend(c *cli.Context, job backend.Cost) (*auto.Selection, error) {
	options, err := computeOptions(c)
	if err != nil {
		return nil, err
	}
	selection, err := auto.Select(options, job)
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(c.App.ErrWriter, selection.Reason)
	return selection, nil
}
