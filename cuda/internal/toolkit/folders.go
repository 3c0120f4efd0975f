package toolkit

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// folders yields where to look, in order. "" is the loader's own path.
func folders(pythonPath []string) iter.Seq[string] {
	ofInterpreter := func() []string { return wheelsOn(pythonPath) }
	return func(yield func(string) bool) {
		seen := map[string]bool{}
		for _, list := range []func() []string{ofInterpreter, usualFolders, pythonsFolders} {
			for _, folder := range list() {
				if !seen[folder] && !yield(folder) {
					return
				}
				seen[folder] = true
			}
		}
	}
}

func usualFolders() []string {
	found := []string{""}
	conda := os.Getenv("CONDA_PREFIX")
	for _, root := range []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), "/usr/local/cuda", conda} {
		found = slices.Concat(found, under(root, "lib64"), under(root, "lib"))
	}
	python, _ := exec.LookPath("python3")
	home, _ := os.UserHomeDir()
	for _, root := range []string{os.Getenv("VIRTUAL_ENV"), conda, filepath.Dir(filepath.Dir(python)), filepath.Join(home, ".local"), "/usr/local"} {
		found = append(found, under(root, "lib/python3*/*-packages/nvidia")...)
	}
	return found
}

// pythonsFolders asks Python where its packages are, since a wrapper script or pyenv
// hides that. It starts processes, and so is the last resort.
var pythonsFolders = sync.OnceValue(func() (found []string) {
	for _, python := range []string{os.Getenv("PYTHON"), "python3", "python"} {
		found = append(found, wheelsOn(searchPath(python))...)
	}
	return found
})

// wheelsOn returns the folders of NVIDIA's wheels on a sys.path.
func wheelsOn(pythonPath []string) (found []string) {
	for _, folder := range pythonPath {
		found = append(found, under(folder, "nvidia")...)
	}
	return found
}

// searchPath returns an interpreter's sys.path, and nothing if it is missing or slow.
func searchPath(python string) []string {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	command := exec.CommandContext(ctx, python, "-c", `import sys; print("\n".join(sys.path))`)
	command.WaitDelay = 100 * time.Millisecond // a wrapper's child may outlive it, and hold the pipe
	output, _ := command.Output()
	return strings.Split(string(output), "\n")
}

// under returns the paths in root that match a pattern.
func under(root, pattern string) (paths []string) {
	if !filepath.IsAbs(root) { // unset, and code is never loaded from the working folder
		return nil
	}
	matches, _ := fs.Glob(os.DirFS(root), pattern)
	for _, match := range matches {
		paths = append(paths, filepath.Join(root, match))
	}
	return paths
}
