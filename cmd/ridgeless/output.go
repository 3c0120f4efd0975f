package main

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/ridgeless/ridgeless/internal/data/format"
	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// checkOutput refuses, before any work is done, a file to write that has no
// folder, is a folder, or is one of the inputs.
func checkOutput(out string, inputs ...string) error {
	if out == "" {
		return badinput.Errorf("the name of the file to write is empty")
	}
	if out == "-" {
		return badinput.Errorf("cannot write -, which stands only for standard input: name a file")
	}
	if folder, err := os.Stat(filepath.Dir(out)); err != nil || !folder.IsDir() {
		return badinput.Errorf("cannot write %s: there is no folder %s", out, filepath.Dir(out))
	}
	old, err := os.Stat(out)
	if err != nil {
		return nil
	}
	if old.IsDir() {
		return badinput.Errorf("cannot write %s: it is a folder", out)
	}
	for _, input := range inputs {
		if info, err := statInput(input); err == nil && info.Mode().IsRegular() && os.SameFile(info, old) {
			return badinput.Errorf("cannot write %s: it is an input", out)
		}
	}
	return nil
}

// checkPlot refuses a plot's file that has the wrong ending, or must not be written. An empty name asks for no plot.
func checkPlot(path string, inputs ...string) error {
	if path == "" {
		return nil
	}
	return cmp.Or(plot.CheckPath(path), checkOutput(path, inputs...), outfile.Plot.Check(path))
}

func statInput(input string) (os.FileInfo, error) {
	file, _ := format.SplitKey(input)
	if file == "-" {
		return os.Stdin.Stat()
	}
	return os.Stat(file)
}

// checkOutputs checks each name that is not empty, and refuses a file that is named twice.
func checkOutputs(outputs, inputs []string) error {
	seen := map[string]bool{}
	for _, out := range outputs {
		if out == "" {
			continue
		}
		if err := checkOutput(out, inputs...); err != nil {
			return err
		}
		path := realPath(out)
		if seen[path] {
			return badinput.Errorf("cannot write two things to %s", out)
		}
		seen[path] = true
	}
	return nil
}

// realPath follows the symbolic links to a file, or to its folder if the file is yet to be made.
func realPath(name string) string {
	name, _ = filepath.Abs(name)
	if path, err := filepath.EvalSymlinks(name); err == nil {
		return path
	}
	folder, _ := filepath.EvalSymlinks(filepath.Dir(name))
	return filepath.Join(folder, filepath.Base(name))
}
