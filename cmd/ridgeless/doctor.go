package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/backend/backendtest"
	"github.com/ridgeless/ridgeless/cuda"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

func newDoctorCommand() *cli.Command {
	return &cli.Command{
		Name:  "doctor",
		Usage: "Say which backends exist and why one is missing, then check their answers",
		Description: `Say which backends exist and why one is missing, then check every operation of
each against reference answers.

The exit status is 0 when every backend present is right. With --backend, only
that one is checked, and it must be present.`,
		Before: arguments(0, 0, "no arguments"),
		Action: runDoctor,
	}
}

func runDoctor(c *cli.Context) error {
	options, err := computeOptions(c)
	if err != nil {
		return err
	}
	options.Unchecked = true // examine makes the same checks, and shows every fault
	out := c.App.Writer
	fmt.Fprintf(out, "ridgeless %s, %s, %s/%s\n", currentVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	names, required := []string{options.Name}, options.Name != "auto"
	if !required {
		names = backendNames()
	}
	var failed []string
	for _, name := range names {
		options.Name = name
		selection, err := auto.Select(options, backend.Cost{})
		if err != nil && required {
			return err
		}
		if err != nil {
			fmt.Fprintf(out, "\n%s: missing\n  %v\n", options.Name, errors.Unwrap(err))
			if _, broken := errors.AsType[*backend.DeviceError](err); broken {
				failed = append(failed, options.Name)
			}
			continue
		}
		for _, b := range selection.Backends {
			if !examine(c.Context, out, b) {
				failed = append(failed, b.Device().ID)
			}
		}
		if err := selection.Close(); err != nil {
			return err
		}
		if err := c.Context.Err(); err != nil {
			return err
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("%s failed the checks", strings.Join(failed, " and "))
	}
	return nil
}

// backendNames names each GPU apart, so that a broken one does not hide the others.
func backendNames() []string {
	cards, err := cuda.Cards()
	if err != nil {
		return []string{"cpu", "cuda"}
	}
	return append([]string{"cpu"}, lists.Map(cards, cuda.Card.ID)...)
}

// examine describes a backend, and reports whether its answers are right.
func examine(ctx context.Context, out io.Writer, b backend.Backend) bool {
	device := b.Device()
	fmt.Fprintf(out, "\n%s: %s\n  %s\n  %s of memory to use", device.ID, device.Name, device.Details, humanize.IBytes(uint64(device.Memory)))
	if !device.GPU {
		fmt.Fprint(out, ", ", english.Plural(device.Threads, "thread", ""))
	}
	fmt.Fprintln(out)
	checks, right := backendtest.Quick(), true
	for _, check := range checks {
		err := check.Run(ctx, b)
		if err == nil {
			continue
		}
		if ctx.Err() != nil {
			return false
		}
		right = false
		fmt.Fprintf(out, "  %s FAILED: %s\n", check.Name, strings.ReplaceAll(err.Error(), "\n", "\n    "))
		if _, broken := errors.AsType[*backend.DeviceError](err); broken {
			break
		}
		if check.OfFloat32() && device.GPU {
			fmt.Fprintln(out, "  If nothing else fails, jobs use this card in float64.")
		}
	}
	if right {
		fmt.Fprintf(out, "  all %d checks passed\n", len(checks))
	}
	return right
}
