package slurm

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/ranges"
)

// An option of sbatch has no value if it is a switch.
type option struct{ name, value string }

// options go both in a script and on sbatch's command line, since a variable such as
// SBATCH_PARTITION overrides the first but not the second. Of two alike, the later wins.
type options []option

// set adds an option that has a value, and nothing for one that has none.
func (o *options) set(name, value string) {
	if value != "" {
		*o = append(*o, option{name, value})
	}
}

func (j *Job) arrayOptions() options {
	o := j.commonOptions("", "%A_%a.log")
	array := ranges.Format(j.Tasks)
	if j.Throttle > 0 {
		array += fmt.Sprintf("%%%d", j.Throttle)
	}
	o.set("--array", array)
	if cores := j.cores(); cores > 0 {
		o.set("--cpus-per-task", fmt.Sprint(cores))
	}
	o.set("--gpus", j.GPUs)
	o.set("--signal", "B:USR1@60")
	o = append(o, option{name: "--requeue"})
	o.set("--open-mode", "append")
	return append(o, j.extraOptions()...)
}

// coresPerGPU feed the six streams of a card, each of which a thread of the host drives.
const coresPerGPU = 4

// cores returns those of each task, or 0 to leave them to Slurm and to the user's own options.
func (j *Job) cores() int {
	if j.CPUs > 0 || j.extraOptions().hasAny("--cpus-per-task", "-c", "--cpus-per-gpu") {
		return j.CPUs
	}
	return coresPerGPU * j.gpuCount()
}

// gpuCount returns the GPUs of each task, whether --gpus or one of the user's own options asks for them.
func (j *Job) gpuCount() (count int) {
	for _, o := range append(options{{"--gpus", j.GPUs}}, j.extraOptions()...) {
		for request := range strings.SplitSeq(o.value, ",") {
			isGPUs := strings.HasPrefix(o.name, "--gpus") || o.name == "-G" || o.name == "--gres" && strings.HasPrefix(request, "gpu")
			if isGPUs && request != "" {
				given, _ := strconv.Atoi(request[strings.LastIndex(request, ":")+1:])
				count = max(given, 1) // --gres may leave the count out
			}
		}
	}
	return count
}

func (o options) hasAny(names ...string) bool {
	return slices.ContainsFunc(o, func(each option) bool { return slices.Contains(names, each.name) })
}

// A placement is one way to ask for the report job.
type placement struct {
	where   string
	options options
}

// reportPlacements returns what to try in turn. A partition of GPUs may refuse a job
// that asks for none, and the site's default one may refuse the user's options.
func (j *Job) reportPlacements() []placement {
	besideArray := append(j.commonOptions("-report", "%j-report.log"), j.extraOptions()...)
	var placements []placement
	add := func(where string, o options) {
		if !slices.ContainsFunc(placements, func(p placement) bool { return slices.Equal(p.options, o) }) {
			placements = append(placements, placement{where, o})
		}
	}
	anywhere := slices.DeleteFunc(slices.Clone(besideArray), func(o option) bool { return o.name == "--partition" || o.name == "-p" })
	if j.ReportPartition != "" {
		add("in the partition "+j.ReportPartition, slices.Concat(anywhere, options{{"--partition", j.ReportPartition}}))
	}
	add("in the array's partition", besideArray)
	add("in the default partition", anywhere)
	if j.GPUs != "" {
		add("in the array's partition, with its GPUs", slices.Concat(options{{"--gpus", j.GPUs}}, besideArray))
	}
	return placements
}

func (j *Job) commonOptions(suffix, log string) (o options) {
	o.set("--job-name", "ridgeless-"+j.Name+suffix)
	o.set("--output", filepath.Join(strings.ReplaceAll(j.Folder, "%", "%%"), logFolder, log))
	o.set("--partition", j.Partition)
	o.set("--account", j.Account)
	o.set("--time", j.Time)
	o.set("--nodes", "1")
	o.set("--ntasks", "1")
	if j.Memory > 0 && !j.extraOptions().hasAny("--mem", "--mem-per-cpu", "--mem-per-gpu") { // sbatch takes only one
		o.set("--mem", fmt.Sprintf("%dM", mebibytes(j.Memory)))
	}
	return o
}

func (j *Job) extraOptions() (o options) {
	for _, extra := range j.Extra {
		o = append(o, parseOption(extra))
	}
	return o
}

var optionSyntax = regexp.MustCompile(`^(?:(--[\w-]+)(?:(?:=| +)(.*))?|(-\w) *(.*))$`)

// parseOption returns no name for text that is not an option.
func parseOption(text string) option {
	parts := optionSyntax.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return option{}
	}
	return option{parts[1] + parts[3], parts[2] + parts[4]}
}

func (o option) isLong() bool { return strings.HasPrefix(o.name, "--") }

// arguments returns a word for each option.
func (o options) arguments() (words []string) {
	for _, each := range o {
		if each.isLong() && each.value != "" {
			words = append(words, each.name+"="+each.value)
		} else {
			words = append(words, each.name+each.value)
		}
	}
	return words
}

// header returns the start of a script.
func (o options) header() string {
	text := "#!/bin/bash\n"
	for _, each := range o {
		text += "#SBATCH " + each.directive() + "\n"
	}
	return text + "\n"
}

// directive quotes for sbatch, which reads these lines itself: it expands
// nothing, but ends a word at a space and a line at a #.
func (o option) directive() string {
	if o.value == "" {
		return o.name
	}
	value := o.value
	if !plainWord.MatchString(value) {
		value = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`
	}
	if o.isLong() {
		return o.name + "=" + value
	}
	return o.name + " " + value
}
