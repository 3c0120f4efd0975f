package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ridgeless/ridgeless/internal/output/atomicfile"
)

// Available says why jobs cannot be submitted from this machine, or returns nil.
func Available() error {
	if _, err := exec.LookPath("sbatch"); err != nil {
		return errors.New("sbatch is not on the PATH: submit from a login node of the cluster, or see the script with --print")
	}
	return nil
}

// Logs returns the folder of the job's logs, which must exist before it starts.
func (j *Job) Logs() string { return filepath.Join(j.Folder, logFolder) }

// A Submission is the jobs that Slurm took.
type Submission struct {
	Array  string
	Report string // empty if it was refused everywhere
	Notice string // what became of the report job, if it did not go as asked
}

// Submit writes both scripts and submits them. Once the array is in the queue there is
// no error, since its last task writes the tables with or without the report job.
func (j *Job) Submit(ctx context.Context) (Submission, error) {
	if err := os.MkdirAll(j.Logs(), 0o777); err != nil {
		return Submission{}, err
	}
	array, err := j.sbatch(ctx, "array.sbatch", j.ArrayScript(), j.arrayOptions().arguments())
	if err != nil {
		return Submission{}, err
	}
	refusal := ""
	for _, p := range j.reportPlacements() {
		arguments := append(p.options.arguments(), "--dependency=afterany:"+array)
		report, err := j.sbatch(ctx, "report.sbatch", j.reportScript(p.options), arguments)
		switch {
		case err != nil:
			refusal = cmp.Or(refusal, fmt.Sprintf("it was refused %s: %v", p.where, err))
		case refusal == "":
			return Submission{Array: array, Report: report}, nil
		default:
			return Submission{Array: array, Report: report, Notice: fmt.Sprintf("the report job goes %s, since %s", p.where, refusal)}, nil
		}
	}
	return Submission{Array: array, Notice: fmt.Sprintf(`there is no report job, since %s; the last task still writes the tables, and "ridgeless report" names what is missing`, refusal)}, nil
}

// jobID finds the answer of --parsable, ID or ID;CLUSTER, below any banner of the site.
var jobID = regexp.MustCompile(`(?m)^(?:Submitted batch job )?(\d+)(?:;.*)?$`)

func (j *Job) sbatch(ctx context.Context, name, script string, arguments []string) (string, error) {
	path := filepath.Join(j.Logs(), name)
	if err := atomicfile.WriteBytes(path, []byte(script)); err != nil {
		return "", err
	}
	answer, err := call(ctx, "sbatch", append(arguments, "--parsable", path)...)
	if err != nil {
		return "", err
	}
	id := jobID.FindStringSubmatch(answer)
	if id == nil {
		return "", fmt.Errorf("sbatch gave no job ID, but %q", answer)
	}
	return id[1], nil
}

// call returns what a command of Slurm prints, or its complaint in one line.
func call(ctx context.Context, name string, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, name, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		err = errors.New(strings.Join(strings.Fields(string(exit.Stderr)), " "))
	}
	if err != nil {
		return "", fmt.Errorf("%s failed: %w", name, err)
	}
	return string(output), nil
}
