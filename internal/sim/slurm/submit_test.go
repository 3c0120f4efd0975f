package slurm

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// fake puts a shell script first on the PATH under the name of a command of Slurm. It
// returns a function for the arguments of each call so far.
func fake(t *testing.T, name, body string) (calls func() [][]string) {
	t.Helper()
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("no bash")
	}
	folder := t.TempDir()
	log := filepath.Join(folder, "calls")
	script := "#!/bin/sh\n{ printf '%s\\t' \"$@\"; echo; } >>" + shellWord(log) + "\n" + body + "\n"
	if err := os.WriteFile(filepath.Join(folder, name), []byte(script), 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder+string(os.PathListSeparator)+os.Getenv("PATH"))
	return func() (calls [][]string) {
		text, _ := os.ReadFile(log)
		for line := range strings.Lines(string(text)) {
			calls = append(calls, strings.Split(strings.TrimSuffix(line, "\t\n"), "\t"))
		}
		return calls
	}
}

func gpuJob(t *testing.T) Job {
	return Job{Name: "a b", Executable: "/bin/true", Folder: t.TempDir(), Shards: 2, Tasks: []int{0, 1}, Partition: "gpu", GPUs: "1", Backend: "cuda"}
}

func TestOptionsAreOnTheCommandLineToo(t *testing.T) {
	calls := fake(t, "sbatch", "echo 7")
	job := gpuJob(t)
	job.Time, job.Extra = "90", []string{"--time 30", "-C a|b", "--exclusive", `--comment=it's "so" #1`}
	if _, err := job.Submit(t.Context()); err != nil {
		t.Fatal(err)
	}
	want := []string{
		"--job-name=ridgeless-a b", "--output=" + filepath.Join(job.Logs(), "%A_%a.log"), "--partition=gpu", "--time=90", "--nodes=1", "--ntasks=1",
		"--array=0-1", "--cpus-per-task=4", "--gpus=1", "--signal=B:USR1@60", "--requeue", "--open-mode=append",
		"--time=30", "-Ca|b", "--exclusive", `--comment=it's "so" #1`, "--parsable", filepath.Join(job.Logs(), "array.sbatch"),
	}
	if got := calls(); len(got) != 2 || !slices.Equal(got[0], want) || !slices.Contains(got[1], "--partition=gpu") || !slices.Contains(got[1], "--dependency=afterany:7") {
		t.Errorf("sbatch was called with %q", got)
	}
}

func TestTheReportFindsAPartition(t *testing.T) {
	for name, c := range map[string]struct {
		partition string // of the report
		accepts   string // a pattern of the shell, for the arguments
		notice    string
		script    string
	}{
		"its own":        {"short", "*--partition=short*", "", "#SBATCH --partition=short\n"},
		"the default":    {"", "*report.log\\ --nodes*", "goes in the default partition, since it was refused in the array's partition: sbatch failed: QOSMinGRES", "report.log\n#SBATCH --nodes"},
		"only with GPUs": {"wrong", "*--gpus=1*", "with its GPUs, since it was refused in the partition wrong", "#SBATCH --gpus=1\n"},
		"none":           {"", "nothing", "there is no report job", ""},
	} {
		t.Run(name, func(t *testing.T) {
			fake(t, "sbatch", `case "$*" in *--array=*) echo 7 ;; `+c.accepts+`) echo 8 ;; *) echo QOSMinGRES >&2; exit 1 ;; esac`)
			job := gpuJob(t)
			job.ReportPartition = c.partition
			got, err := job.Submit(t.Context())
			if err != nil || got.Array != "7" || (got.Report == "8") != (c.script != "") || !strings.Contains(got.Notice, c.notice) || (got.Notice == "") != (c.notice == "") {
				t.Errorf("got %+v and %v", got, err)
			}
			if script, _ := os.ReadFile(filepath.Join(job.Logs(), "report.sbatch")); !strings.Contains(string(script), c.script) {
				t.Errorf("the script is\n%s", script)
			}
		})
	}
}

func TestAWarningDuringTheSetup(t *testing.T) {
	for restarts, c := range map[string]struct {
		said     string
		requeues int
	}{"": {"to be requeued", 1}, "1": {"submit again with a longer --time", 0}} {
		calls := fake(t, "scontrol", "")
		job := gpuJob(t)
		job.Executable, job.Setup = "echo", []string{"kill -USR1 $$", "echo the rest"}
		shell := exec.Command("bash", "-c", job.ArrayScript())
		shell.Env = append(os.Environ(), "SLURM_ARRAY_JOB_ID=7", "SLURM_ARRAY_TASK_ID=1", "SLURM_RESTART_COUNT="+restarts)
		output, _ := shell.CombinedOutput()
		if said := string(output); strings.Count(said, "\n") != 1 || !strings.Contains(said, "during --setup") || !strings.Contains(said, c.said) || shell.ProcessState.Success() != (c.requeues > 0) {
			t.Errorf("after %q restarts: %v, and %q", restarts, shell.ProcessState, said)
		}
		if got := calls(); len(got) != c.requeues || c.requeues > 0 && !slices.Equal(got[0], []string{"requeue", "7_1"}) {
			t.Errorf("after %q restarts, scontrol was called with %q", restarts, got)
		}
	}
}
