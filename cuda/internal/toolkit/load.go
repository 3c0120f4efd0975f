// Package toolkit finds, loads and calls cuBLAS and cuSOLVER, of CUDA 12 or 13.
// All matrices are column-major, and the calls on a handle need a driver context.
package toolkit

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/ridgeless/ridgeless/cuda/internal/native"
)

// A library is a file, and the folder under nvidia/ where pip installs it.
type library struct{ file, wheel string }

// releases lists the libraries of each CUDA, each after those that it needs.
// Loading them all from one place keeps cuSOLVER from binding to another toolkit's.
var releases = map[int][]library{
	12: {
		{"libnvJitLink.so.12", "nvjitlink"}, {"libcublasLt.so.12", "cublas"}, {"libcublas.so.12", "cublas"},
		{"libcusparse.so.12", "cusparse"}, {"libcusolver.so.11", "cusolver"},
	},
	13: {
		{"libnvJitLink.so.13", "cu13"}, {"libcublasLt.so.13", "cu13"}, {"libcublas.so.13", "cu13"},
		{"libcusparse.so.12", "cu13"}, {"libcusolver.so.12", "cu13"},
	},
}

const blasIndex, solverIndex = 2, 4 // in a release

// Functions returns the names of all that is called in the two libraries.
func Functions() []string { return slices.Concat(blas.Names(), solver.Names()) }

// A Choice is the installations that will do.
type Choice struct {
	Majors []int // releases of CUDA, the preferred first
	Least  int   // the oldest cuBLAS, as 1000·major + 10·minor
}

var loaded struct {
	sync.Mutex
	libraries []native.Library
	inUse     bool
}

// Use calls start with the versions and the folder of the libraries in use. Until a start
// has succeeded there are none: it then loads each installation of each choice in turn,
// and keeps the first on which start does. The wheels on pythonPath come first.
func Use(choices []Choice, pythonPath []string, start func(libraries string) error) error {
	loaded.Lock()
	if loaded.inUse {
		loaded.Unlock()
		return start(describe())
	}
	defer loaded.Unlock()
	var notLoaded, notStarted error // the first of each
	for _, choice := range choices {
		for folder := range folders(pythonPath) {
			for _, major := range choice.Majors {
				err := load(paths(folder, releases[major]))
				if err != nil && !errors.Is(err, fs.ErrNotExist) {
					notLoaded = cmp.Or(notLoaded, fmt.Errorf("cuBLAS and cuSOLVER do not load: %w", err))
				}
				if err != nil || versionOf(cublasGetProperty).release() < choice.Least {
					continue
				}
				err = start(describe())
				if err == nil {
					loaded.inUse = true
					return nil
				}
				notStarted = cmp.Or(notStarted, err)
			}
		}
	}
	return cmp.Or(notStarted, notLoaded, missing(choices[0].Majors))
}

func missing(majors []int) error {
	var pairs []string
	for _, major := range majors {
		pairs = append(pairs, releases[major][blasIndex].file+" with "+releases[major][solverIndex].file)
	}
	return fmt.Errorf("cuBLAS and cuSOLVER are missing (%s): install the CUDA toolkit, or set CUDA_HOME to it", strings.Join(pairs, ", or "))
}

func paths(folder string, libraries []library) []string {
	paths := make([]string, len(libraries))
	for i, l := range libraries {
		paths[i] = filepath.Join(folder, l.file)
		if inWheel := filepath.Join(folder, l.wheel, "lib", l.file); folder != "" && exists(inWheel) {
			paths[i] = inWheel
		}
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// load opens a release in place of the last one. It returns fs.ErrNotExist if there
// is no sign of it.
func load(paths []string) error {
	if filepath.IsAbs(paths[blasIndex]) && !exists(paths[blasIndex]) {
		return fs.ErrNotExist
	}
	for _, library := range slices.Backward(loaded.libraries) {
		library.Close()
	}
	loaded.libraries = nil
	for i, path := range paths {
		library, err := native.Open(path)
		if err != nil && i <= blasIndex && !filepath.IsAbs(path) {
			return fs.ErrNotExist
		}
		if err != nil {
			return err
		}
		loaded.libraries = append(loaded.libraries, library)
	}
	return cmp.Or(blas.Bind(loaded.libraries[blasIndex]), solver.Bind(loaded.libraries[solverIndex]))
}

// A version is the major, the minor and the patch, by libraryPropertyType.
type version [3]int32

func versionOf(getProperty *native.Function) (v version) {
	for i := range v {
		_ = getProperty.Call(uintptr(i), uintptr(unsafe.Pointer(&v[i]))) // fails only for an unknown property
	}
	return v
}

func (v version) release() int   { return int(1000*v[0] + 10*v[1]) }
func (v version) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }

func describe() string {
	folder := filepath.Dir(cublasGetProperty.File())
	return fmt.Sprintf("cuBLAS %v and cuSOLVER %v from %s", versionOf(cublasGetProperty), versionOf(cusolverGetProperty), folder)
}
