package roles

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// countBlocks wants row i of a file to hold i and −i, and returns how many rows there were.
func countBlocks(t *testing.T, content string, opts Options, rows int) (count int, err error) {
	opts.InParts = true
	data, err := Open(t.Context(), write(t, "x", content), opts)
	if err != nil {
		t.Fatal(err)
	}
	defer data.Close()
	err = data.EachBlock(t.Context(), rows, func(block Block) error {
		if err := block.X.CheckComplete(t.Context()); err != nil {
			return err
		}
		x, err := block.X.Dense()
		for i := range x.RawMatrix().Rows {
			named := block.RowNames == nil || strings.HasPrefix(block.RowNames[i], fmt.Sprint("s", count, "\r\n"))
			if i >= rows || !named || x.At(i, 0) != float64(count) || x.At(i, 1) != float64(-count) {
				t.Fatalf("row %d is %v", count, x.RawRowView(i))
			}
			count++
		}
		return err
	})
	return count, err
}

func TestALongTextIsReadInParts(t *testing.T) {
	t.Chdir(t.TempDir())
	const n = 13_000
	var text strings.Builder
	text.WriteString("\ufeffRun 7\r\nwho;b;a\r\n")
	for i := range n { // three parts, with line ends inside quotes
		fmt.Fprintf(&text, "\"s%d\r\n%s\";%d;%d,0\r\n", i, strings.Repeat("é", 400), -i, i)
	}
	opts := Options{Layout: &table.Layout{Count: 2, Width: 2, Names: []string{"a", "b"}, ID: "who"}, Memory: 9 << 20}
	if count, err := countBlocks(t, text.String(), opts, 1000); err != nil || count != n {
		t.Errorf("got %d rows, %v", count, err)
	}
	_, err := countBlocks(t, text.String()+"last;1;oops\r\n", opts, 1000)
	if want := fmt.Sprintf(`line %d, column "a": "oops"`, 2*n+3); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestEveryFormatComesInBlocks(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"by rows":    npyOf([]float64{0, 0, 1, -1, 2, -2, 3, -3, 4, -4}, npy.C, 5, 2),
		"by columns": npyOf([]float64{0, 1, 2, 3, 4, 0, -1, -2, -3, -4}, npy.Fortran, 5, 2),
		"LIBSVM":     "0\n0 1:1 2:-1\n0 1:2 2:-2\n0 1:3 2:-3\n0 1:4 2:-4\n",
	} {
		if count, err := countBlocks(t, content, Options{}, 2); err != nil || count != 5 {
			t.Errorf("%s: got %d rows, %v", name, count, err)
		}
	}
}

func TestAnInputThatIsRewrittenIsReported(t *testing.T) {
	before, after := npyOf([]float64{1, 2}, npy.C, 2), npyOf([]float64{3, 4}, npy.C, 2)
	for name, change := range map[string]func(){
		"in place":    func() { write(t, "x", after) },
		"its targets": func() { write(t, "y", after) },
		"replaced":    func() { os.Rename(write(t, "new", after), "x") },
		"moved first": func() { os.Rename("x", "old"); write(t, "old", after) },
	} {
		t.Chdir(t.TempDir())
		yesterday := time.Now().Add(-24 * time.Hour)
		os.Chtimes(write(t, "x", before), yesterday, yesterday)
		os.Chtimes(write(t, "y", before), yesterday, yesterday)
		data, err := read(t, "x", Options{TargetFile: "y"})
		if err != nil || data.X.Err() != nil {
			t.Fatal(err, data.X.Err())
		}
		change()
		if err := data.X.Rows([]int{0}).Err(); !errors.Is(err, badinput.Err) || !strings.Contains(err.Error(), "was changed") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
