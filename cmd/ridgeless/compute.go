package main

import (
	"cmp"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/cmd/ridgeless/internal/collector"
	"github.com/ridgeless/ridgeless/internal/job"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// computeKey finds the global flags, a *job.Compute, in the program's metadata.
const computeKey = "compute"

// computeOptions reads --backend, --threads and --memory, and holds the garbage
// collector to the last.
func computeOptions(c *cli.Context) (auto.Options, error) {
	options, err := c.App.Metadata[computeKey].(*job.Compute).Options()
	options.Name = cmp.Or(options.Name, os.Getenv("RIDGELESS_BACKEND"), "auto")
	if options.Memory > 0 {
		collector.Limit(options.Memory)
	} else {
		job.CollectLessOften()
	}
	return options, err
}

// newRunner returns a runner that follows the global flags, and reports on the standard error.
func newRunner(c *cli.Context) (job.Runner, error) {
	options, err := computeOptions(c)
	notify := func(notices ...string) { printNotices(c, notices) }
	return job.Runner{Options: options, Log: c.App.ErrWriter, Notify: notify}, err
}

// sizeFlag returns the bytes that a flag gives, or 0 if it is not set.
func sizeFlag(c *cli.Context, name string) (int64, error) {
	return job.ParseSize(option.Option{Name: name}, c.String(name))
}
