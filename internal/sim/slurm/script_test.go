package slurm

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

func TestDirectives(t *testing.T) {
	job := Job{
		Name: "my sweep", Executable: "/bin/ridgeless", Folder: `/data/50% "done" #1`, Shards: 9, Tasks: []int{0, 1, 2, 5, 7, 8}, Throttle: 2,
		Partition: "gpu", GPUs: "a100:2", Time: "1-12:00", Memory: 1<<30 + 1, Backend: "cuda",
		Extra: []string{"--qos high", "--exclusive", "-C a|b", `--comment=it's \ $HOME`},
	}
	if err := job.Check(); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		`--job-name="ridgeless-my sweep"`, "--array=0-2,5,7-8%2", "--partition=gpu", "--gpus=a100:2", "--time=1-12:00", "--mem=1025M",
		"--signal=B:USR1@60", "--requeue", "--qos=high", "--exclusive", `-C "a|b"`, `--comment="it's \\ $HOME"`,
	} {
		if !strings.Contains(job.ArrayScript(), "\n#SBATCH "+want+"\n") {
			t.Errorf("no %s in\n%s", want, job.ArrayScript())
		}
	}
	if report := job.reportScript(job.reportPlacements()[0].options); strings.Contains(report, "--gpus") || !strings.Contains(report, `50%% \"done\" #1`) {
		t.Errorf("the report's script is\n%s", report)
	}
}

func TestTheShellKeepsPathsAndSettingsAsText(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("no bash")
	}
	const awkward = "it's $(echo a) `echo b` \"c\" *; #"
	program := filepath.Join(t.TempDir(), awkward)
	if err := os.WriteFile(program, []byte("#!/bin/sh\nprintf '%s\\n' \"$GREETING\" \"$@\"; cat\n"), 0o777); err != nil {
		t.Fatal(err)
	}
	job := Job{Executable: program, Folder: "/" + awkward, Settings: "title = " + awkward + "\n", Shards: 4, Tasks: []int{3}, Backend: "cpu",
		Setup: []string{"export GREETING=hello # as a module would"}}
	shell := exec.Command("bash", "-c", job.ArrayScript())
	shell.Env = append(os.Environ(), "SLURM_ARRAY_TASK_ID=3", "SLURM_ARRAY_TASK_COUNT=1", "SLURM_CPUS_PER_TASK=6")
	want := strings.Join([]string{"hello", "sweep", "-", "--out", job.Folder, "--shard", "3/4", "--requeue", "--backend", "cpu", "--threads", "6", job.Settings}, "\n")
	if got, err := shell.CombinedOutput(); err != nil || string(got) != want {
		t.Errorf("got %q, %v\nwant %q", got, err, want)
	}

	job.Setup = []string{"false"}
	if got, err := exec.Command("bash", "-c", job.ArrayScript()).CombinedOutput(); err == nil || len(got) > 0 {
		t.Errorf("after a setup that failed: %q, %v", got, err)
	}
}

func TestCheck(t *testing.T) {
	for _, job := range []Job{
		{Partition: "a\nb"}, {Folder: "/a\nb"}, {Extra: []string{"--comment=a\nb"}}, {Extra: []string{"qos=high"}}, {Extra: []string{"-a 1-3"}},
		{Time: "4h"}, {GPUs: "0"}, {Throttle: -1}, {GPUMemory: 1, Backend: "cpu"},
	} {
		if err := job.Check(); !errors.Is(err, badinput.Err) {
			t.Errorf("%+v: got %v", job, err)
		}
	}
}

func TestCoresAndMemory(t *testing.T) {
	const gibibyte = 1 << 30
	for name, c := range map[string]struct {
		job          Job
		want, absent []string
	}{
		"cores for each GPU":        {Job{GPUs: "a100:2", Backend: "cuda"}, []string{"--cpus-per-task=8\n"}, nil},
		"cores as given":            {Job{GPUs: "1", CPUs: 1, Backend: "cuda"}, []string{"--cpus-per-task=1\n"}, nil},
		"cores by an own option":    {Job{GPUs: "1", Backend: "cuda", Extra: []string{"--cpus-per-gpu=2"}}, nil, []string{"--cpus-per-task"}},
		"the CPU's memory":          {Job{Memory: gibibyte, Backend: "auto"}, []string{"--mem=1024M", "--memory 1024MiB"}, []string{"--cpus-per-task"}},
		"a card is not the host":    {Job{GPUs: "1", Memory: gibibyte, Backend: "cuda"}, []string{"--mem=1024M"}, []string{"--memory"}},
		"nor is one by --gres":      {Job{Memory: gibibyte, Backend: "auto", Extra: []string{"--gres=gpu:1"}}, []string{"--mem=1024M", "--cpus-per-task=4\n"}, []string{"--memory"}},
		"a cap for each":            {Job{GPUs: "1", Memory: gibibyte, GPUMemory: 2 * gibibyte, Backend: "cuda"}, []string{"--mem=1024M", "--memory 2048MiB"}, nil},
		"one way to ask for memory": {Job{Memory: gibibyte, Backend: "cpu", Extra: []string{"--mem-per-cpu=1G"}}, []string{"--mem-per-cpu=1G", "--memory 1024MiB"}, []string{"--mem="}},
	} {
		script := c.job.ArrayScript()
		for _, text := range slices.Concat(c.want, c.absent) {
			if found := strings.Contains(script, text); found != slices.Contains(c.want, text) {
				t.Errorf("%s: found %q is %v in\n%s", name, text, found, script)
			}
		}
	}
}
