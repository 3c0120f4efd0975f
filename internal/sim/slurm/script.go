// Package slurm runs the shards of a sweep as a job array, with a job after it
// that writes the report.
package slurm

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A Job is a sweep as Slurm is to run it. An empty or zero option is left to Slurm.
type Job struct {
	Name       string
	Executable string // absolute, like the folder
	Folder     string
	Settings   string // TOML in which no value spans two lines
	Shards     int
	Tasks      []int // the shards to run, ascending

	Partition, Account, GPUs, Time string
	ReportPartition                string // if not that of the array
	Throttle, CPUs                 int
	Memory, GPUMemory              int64    // bytes of the host, and of each card
	Extra                          []string // options of sbatch, one each
	Setup                          []string // shell commands, run as they are

	Backend string
	Threads int
}

// logFolder holds the scripts and the logs, inside the sweep's folder.
const logFolder = "slurm"

var (
	timeLimit = regexp.MustCompile(`^((\d+-)?\d+(:\d+){0,2}|(?i:infinite|unlimited))?$`)
	gpuCount  = regexp.MustCompile(`^(([\w.-]+:)?[1-9]\d*)?$`)
	plainWord = regexp.MustCompile(`^[\w%+,./:=@-]+$`)
)

// Check refuses what a script cannot hold, or Slurm would misread.
func (j *Job) Check() error {
	for _, text := range slices.Concat([]string{j.Name, j.Folder, j.Partition, j.ReportPartition, j.Account}, j.Extra) {
		if strings.ContainsFunc(text, unicode.IsControl) {
			return badinput.Errorf("a line of #SBATCH cannot hold the control character in %q", text)
		}
	}
	for _, extra := range j.Extra {
		switch name := parseOption(extra).name; name {
		case "":
			return badinput.Errorf("--sbatch takes one option of sbatch, as in --sbatch=--qos=high, not %q", extra)
		case "--array", "-a", "--wrap":
			return badinput.Errorf("--sbatch cannot set %s; --tasks and --throttle shape the array", name)
		}
	}
	switch {
	case strings.Contains(filepath.ToSlash(j.Folder), `\`):
		return badinput.Errorf("Slurm cannot write logs under %s, because of its backslash", j.Folder)
	case !timeLimit.MatchString(j.Time):
		return badinput.Errorf("--time takes minutes, H:MM:SS or D-H:MM:SS, not %q", j.Time)
	case !gpuCount.MatchString(j.GPUs):
		return badinput.Errorf("--gpus takes a count from 1, or TYPE:COUNT, not %q", j.GPUs)
	case j.GPUMemory > 0 && !j.onGPUs():
		return badinput.Errorf("--gpu-memory is for tasks on GPUs: give --gpus too")
	case j.Throttle < 0 || j.CPUs < 0:
		return badinput.Errorf("--throttle and --cpus cannot be negative")
	}
	return nil
}

// onWarning is what a task does if the one warning of its time limit comes before
// ridgeless has started. Like [Requeue], it does not go round for ever.
const onWarning = `warned() {
  if [ "${SLURM_RESTART_COUNT:-0}" -gt 0 ]; then
    echo "ridgeless: the time limit came during --setup: submit again with a longer --time" >&2
    exit 1
  fi
  echo "the time limit is near, during --setup: stopped, to be requeued" >&2
  exec scontrol requeue "${SLURM_ARRAY_JOB_ID}_${SLURM_ARRAY_TASK_ID}"
}
trap warned USR1
`

// ArrayScript returns the script of the array. It holds the settings, so that a
// task that waits long in the queue still runs what was submitted.
func (j *Job) ArrayScript() string {
	threads := `"${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-0}}"`
	if j.Threads > 0 {
		threads = fmt.Sprint(j.Threads)
	}
	limits := "--backend " + shellWord(j.Backend) + " --threads " + threads
	if memory := j.DeviceMemory(); memory > 0 {
		limits += fmt.Sprintf(" --memory %dMiB", mebibytes(memory))
	}
	// The count of shards is not SLURM_ARRAY_TASK_COUNT, which a partial resubmission changes.
	return j.arrayOptions().header() + onWarning + j.setup() + fmt.Sprintf(`# On USR1, the warning of the time limit, --requeue stops and calls scontrol requeue.
exec %s sweep - --out %s \
  --shard "${SLURM_ARRAY_TASK_ID}/%d" --requeue \
  %s <<'END_OF_SETTINGS'
%sEND_OF_SETTINGS
`, shellWord(j.Executable), shellWord(j.Folder), j.Shards, limits, j.Settings)
}

// reportScript returns the script of the job that follows the array.
func (j *Job) reportScript(o options) string {
	return o.header() + j.setup() + fmt.Sprintf("exec %s report --strict %s\n", shellWord(j.Executable), shellWord(j.Folder))
}

// setup returns the user's commands, each of which ends the script if it fails.
func (j *Job) setup() (text string) {
	for _, command := range j.Setup {
		if strings.TrimSpace(command) != "" {
			text += fmt.Sprintf("{\n%s\n} || exit\n", command)
		}
	}
	return text
}

// DeviceMemory returns the bytes that a task may use of the device on which it computes, or 0 for all.
func (j *Job) DeviceMemory() int64 {
	if j.onGPUs() {
		return j.GPUMemory
	}
	return j.Memory
}

// onGPUs reports whether the tasks are told to use GPUs, or may use those that the user's own options ask for.
func (j *Job) onGPUs() bool {
	return strings.HasPrefix(j.Backend, "cuda") || j.Backend == "auto" && j.gpuCount() > 0
}

func mebibytes(bytes int64) int64 { return (bytes-1)>>20 + 1 }

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
