package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/internal/sim/slurm"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/memo"
	"github.com/ridgeless/ridgeless/sweep"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

func newSubmitCommand() *cli.Command {
	command := &cli.Command{
		Name:      "submit",
		ArgsUsage: "SPEC",
		Usage:     "Run a sweep as a Slurm job array",
		Description: `Submit a sweep to Slurm: a job array with a shard for each task, and a job after it
that writes the report. Submitting again runs only what is missing. A task that
nears its time limit stops and is requeued. --backend and --threads are for the
tasks. --memory is the host's memory that each asks of Slurm. A task on the CPU
stays under it, and one on GPUs under --gpu-memory.`,
		UsageText: "ridgeless submit mine.toml --tasks 32 --partition gpu --gpus 1 --time 4:00:00 --setup 'module load cuda'",
	}
	var job slurm.Job
	command.Flags = []cli.Flag{
		&cli.IntFlag{Name: "tasks", Value: 8, Usage: "the number `N` of tasks in the array"},
		&cli.IntFlag{Name: "throttle", Destination: &job.Throttle, Usage: "run at most `N` tasks at once"},
		&cli.StringFlag{Name: "partition", Destination: &job.Partition, Usage: "the partition's `NAME`"},
		&cli.StringFlag{Name: "report-partition", Destination: &job.ReportPartition, Usage: "the `NAME` of the report job's partition (default that of the tasks)"},
		&cli.StringFlag{Name: "account", Destination: &job.Account, Usage: "the `NAME` of the account to charge"},
		&cli.StringFlag{Name: "gpus", Destination: &job.GPUs, Usage: "GPUs for each task, as `[TYPE:]N`; implies --backend cuda"},
		&cli.IntFlag{Name: "cpus", Destination: &job.CPUs, Usage: "`N` cores for each task (default --threads, else 4 for each GPU, else Slurm's)"},
		&cli.StringFlag{Name: "gpu-memory", Usage: "use at most this `SIZE` of each GPU (default what is free)"},
		&cli.StringFlag{Name: "time", Destination: &job.Time, Usage: "time `LIMIT` of each task, such as 90 (minutes), 4:00:00 or 2-00:00:00"},
		&cli.GenericFlag{Name: "setup", Value: repeated(&job.Setup), Usage: "a shell `COMMAND` to run first, such as 'module load cuda' (repeatable)"},
		&cli.GenericFlag{Name: "sbatch", Value: repeated(&job.Extra), Usage: "one more `OPTION` of sbatch, as in --sbatch=--qos=high (repeatable)"},
		&cli.BoolFlag{Name: "print", Usage: "print the array's script, and neither write nor submit anything"},
	}
	return specCommand(command, sweepFolderHelp+", which every node must see", func(c *cli.Context, s *settings.Settings, options sweep.Options) error {
		tasks, printOnly := c.Int("tasks"), c.Bool("print")
		if tasks < 1 {
			return badinput.Errorf("--tasks must be at least 1, not %d", tasks)
		}
		if err := setCompute(&job, options.Compute, c.IsSet("backend")); err != nil {
			return err
		}
		var err error
		if job.GPUMemory, err = sizeFlag(c, "gpu-memory"); err != nil {
			return err
		}
		split, err := sweep.NewSplit(c.Context, s, options, tasks)
		if err != nil {
			return err
		}
		if err := setSweep(&job, split); err != nil {
			return err
		}
		if memory := job.DeviceMemory(); memory > 0 && split.Sharing > memory {
			fmt.Fprintf(c.App.ErrWriter, "notice: a task needs %s for its cells to share X; with less, each may draw its own, in more time\n", humanize.IBytes(uint64(split.Sharing)))
		}
		switch {
		case len(job.Tasks) == 0:
			fmt.Fprintln(c.App.ErrWriter, "nothing to submit: every trial has run")
			if !printOnly {
				options.Compute.Name = "cpu" // the login node has no GPU, and none is needed
				_, err = sweep.Run(c.Context, split.Settings, options)
			}
			return err
		case printOnly:
			fmt.Fprintf(c.App.ErrWriter, "notice: to submit this script yourself, first create %s\n", job.Logs())
			_, err := fmt.Fprint(c.App.Writer, job.ArrayScript())
			return err
		}
		return submit(c, &job, split)
	})
}

var backendName = memo.Regexp(`^(auto|cpu|cuda(:\d+)?)$`)

// setCompute checks the backend's name alone, because its devices are on other machines.
func setCompute(job *slurm.Job, compute auto.Options, backendGiven bool) error {
	job.Backend, job.Threads, job.Memory = compute.Name, compute.Threads, compute.Memory
	if job.CPUs == 0 {
		job.CPUs = job.Threads
	}
	if !backendName().MatchString(job.Backend) {
		return badinput.Errorf("unknown backend %q: choose auto, cpu, cuda or cuda:N", job.Backend)
	}
	if job.GPUs != "" && !(backendGiven && strings.HasPrefix(job.Backend, "cuda")) {
		if backendGiven && job.Backend == "cpu" {
			return badinput.Errorf("--gpus asks for GPUs that --backend cpu would leave idle")
		}
		job.Backend = "cuda"
	}
	return nil
}

func setSweep(job *slurm.Job, split *sweep.Split) (err error) {
	job.Name, job.Settings = split.Settings.Name, split.Settings.TOML()
	job.Shards, job.Tasks = split.Count, split.Unfinished
	job.Folder, err = filepath.Abs(split.Folder)
	if err != nil {
		return err
	}
	job.Executable, err = os.Executable()
	if err != nil {
		return err
	}
	if memory := job.DeviceMemory(); memory > 0 && split.Memory > memory {
		return &backend.OutOfMemoryError{Device: "a task", Need: split.Memory, Available: memory}
	}
	return job.Check()
}

var builtByGoRun = memo.Regexp(`go-build\d+`)

func submit(c *cli.Context, job *slurm.Job, split *sweep.Split) error {
	if builtByGoRun().MatchString(job.Executable) {
		return errors.New(`"go run" deletes this program before the tasks start: use "go install" or "go build"`)
	}
	if err := slurm.Available(); err != nil {
		return err
	}
	if err := split.Claim(); err != nil {
		return err
	}
	submitted, err := job.Submit(c.Context)
	if err != nil {
		return err
	}
	fmt.Fprintf(c.App.ErrWriter, "submitted %d of %d shards; the logs go to %s\n", len(job.Tasks), job.Shards, job.Logs())
	if submitted.Notice != "" {
		printNotices(c, []string{submitted.Notice})
	}
	jobs := "array job " + submitted.Array + "\n"
	if submitted.Report != "" {
		jobs += "report job " + submitted.Report + "\n"
	}
	_, err = fmt.Fprint(c.App.Writer, jobs)
	return err
}
