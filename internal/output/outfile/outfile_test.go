package outfile_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"image"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"

	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/output/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

func tableOf(values ...float64) outfile.Content {
	return func(w io.Writer) error {
		out := table.NewWriter(w, "feature", "y")
		for _, value := range values {
			out.Row("1.5", value)
		}
		return out.Flush()
	}
}

func plotIn(format string) outfile.Content {
	figure := plot.Ranking("title", plot.Axis{}, []plot.Item{{Name: "ridge", Value: 1}})
	return func(w io.Writer) error { return figure.Write(w, format) }
}

func record(w io.Writer) error {
	_, err := io.WriteString(w, "{\n  \"machine\": 1\n}\n")
	return err
}

func bytesOf(t *testing.T, content outfile.Content) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := content(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// The other program here uses our own encoders, so that only the mark tells the two apart.
func TestOnlyAMarkedFileIsReplaced(t *testing.T) {
	for name, c := range map[string]struct {
		kind, other outfile.Kind
		content     outfile.Content
	}{
		"weights":   {outfile.Weights, outfile.HeldOut, tableOf(0.1, math.Pi)},
		"held out":  {outfile.HeldOut, outfile.BenchTable, tableOf(math.NaN(), 2)},
		"timings":   {outfile.BenchTable, outfile.Weights, tableOf(1e-7)},
		"record":    {outfile.BenchRecord, outfile.Model, record},
		"svg":       {outfile.Plot, outfile.SweepPage, plotIn("svg")},
		"pdf":       {outfile.Plot, outfile.Weights, plotIn("pdf")},
		"small png": {outfile.Plot, outfile.Model, func(w io.Writer) error { return png.Encode(w, image.NewGray(image.Rect(0, 0, 4, 4))) }},
	} {
		ours, theirs, unmarked := filepath.Join(t.TempDir(), "ours"), filepath.Join(t.TempDir(), "theirs"), bytesOf(t, c.content)
		if err := errors.Join(c.kind.Write(ours, c.content), c.kind.Write(ours, c.content), os.WriteFile(theirs, unmarked, 0o666)); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if err := c.other.Check(ours); !errors.Is(err, badinput.Err) {
			t.Errorf("%s: another kind may replace it: %v", name, err)
		}
		err := c.kind.Write(theirs, c.content)
		if after, _ := os.ReadFile(theirs); !errors.Is(err, badinput.Err) || !bytes.Equal(after, unmarked) {
			t.Errorf("%s: a file without the mark gave %v, or has changed", name, err)
		}
	}
}

func TestAMarkedTableHasTheSameValues(t *testing.T) {
	for _, first := range []float64{0, -2, 0.1, -0.00012345678901234567, 1e15, -math.MaxFloat64, math.SmallestNonzeroFloat64} {
		values, path := []float64{math.Inf(1), first, 0.25}, filepath.Join(t.TempDir(), "w.csv")
		if err := outfile.Weights.Write(path, tableOf(values...)); err != nil || !outfile.Weights.Holds(path) {
			t.Fatalf("a table of %v has no mark: %v", values, err)
		}
		rows, err := csv.NewReader(bytes.NewReader(bytesOf(t, outfile.Weights.Marked(tableOf(values...))))).ReadAll()
		if err != nil || len(rows) != 4 || rows[0][0] != "feature" || rows[3][1] != "0.25" {
			t.Fatalf("%v, %v", rows, err)
		}
		for i, want := range values {
			if got, err := strconv.ParseFloat(rows[i+1][1], 64); err != nil || got != want || rows[i+1][0] != "1.5" {
				t.Errorf("%v was written as %v", want, rows[i+1])
			}
		}
	}
}

func TestMarkedFilesStayValid(t *testing.T) {
	marked := func(format string) []byte { return bytesOf(t, outfile.Plot.Marked(plotIn(format))) }
	var keys struct{ Machine int }
	_, ofPNG := png.Decode(bytes.NewReader(marked("png"))) // which checks every chunk's sum
	err := errors.Join(ofPNG, xml.Unmarshal(marked("svg"), new(struct{})), json.Unmarshal(bytesOf(t, outfile.BenchRecord.Marked(record)), &keys))
	if err != nil || keys.Machine != 1 {
		t.Errorf("%v, and the record has %v", err, keys)
	}
	pdf := marked("pdf")
	offset, _ := strconv.Atoi(string(regexp.MustCompile(`\nstartxref\n(\d+)\n%%EOF\n$`).FindSubmatch(pdf)[1]))
	if !bytes.HasPrefix(pdf[offset:], []byte("xref\n")) {
		t.Error("the PDF's table of objects has moved")
	}
}
