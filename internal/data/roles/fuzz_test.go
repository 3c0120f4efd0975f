package roles

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/data/format"
	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// mustReadOrRefuse wants consistent data or a message of one line, whatever the content.
func mustReadOrRefuse(t *testing.T, content, targets string, flags uint8) {
	folder := t.TempDir()
	opts := Options{Memory: 1 << 24, Transpose: flags&1 != 0, Dialect: format.Dialect{Header: format.Header(flags >> 1 & 3)}}
	switch flags >> 3 & 7 {
	case 1:
		opts.Targets = []string{"y"}
	case 2:
		opts.Targets, opts.Group = []string{"1"}, "2"
	case 3:
		opts.ID = "a"
	case 4:
		opts.Layout = &table.Layout{Count: 2, Names: []string{"a", "b"}, Width: 3, Columns: []int{0, 1}, FirstNumber: 1}
	case 5:
		opts.Layout = &table.Layout{Count: 3, Width: 3, FirstNumber: 1, Sparse: true}
	}
	if targets != "" && opts.Layout == nil {
		opts.TargetFile = write(t, filepath.Join(folder, "y"), targets)
	}
	data, err := Open(t.Context(), write(t, filepath.Join(folder, "x"), content), opts)
	if err == nil {
		defer data.Close()
		if data.Layout.Count > 1<<16 {
			return // a valid LIBSVM file, but slow
		}
		err = data.X.CheckComplete(t.Context())
	}
	if err != nil {
		if !errors.Is(err, badinput.Err) || strings.Contains(err.Error(), "\n") {
			t.Fatalf("not one line about bad input: %q", err)
		}
		return
	}
	n, d := data.X.Dims()
	if n < 1 || d < 1 || d != data.Layout.Count || data.RowNames != nil && len(data.RowNames) != n {
		t.Fatalf("%d × %d, with %d row names and the layout %+v", n, d, len(data.RowNames), data.Layout)
	}
	for _, target := range data.Targets {
		if len(target.Values)+len(target.Labels) != n {
			t.Fatalf("%d samples, and the target %+v", n, target)
		}
	}
}

func FuzzDelimited(f *testing.F) {
	for _, form := range savedForms {
		f.Add(form[0], "", uint8(8))
	}
	f.Add("gene,s1,s2\na,1,3\nb,2,4\n", "id,kind\ns2,v\ns1,u\n", uint8(1))
	f.Add("1.5,2,3\n4,5,6\n", "7\n8\n", uint8(0))
	f.Fuzz(mustReadOrRefuse)
}

func FuzzLIBSVM(f *testing.F) {
	for flags := range uint8(6) {
		f.Add("# comment\n+1 qid:1 1:0.5 3:2\n-1 2:-1e3\n", "", flags<<3)
	}
	f.Fuzz(mustReadOrRefuse)
}

func FuzzArrays(f *testing.F) {
	for _, pattern := range []string{"testdata/*.npz", "../npy/testdata/*.npy"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			content, _ := os.ReadFile(path)
			f.Add(string(content), npyOf([]float64{1, 2}, npy.C, 2), uint8(0))
		}
	}
	f.Fuzz(mustReadOrRefuse)
}
