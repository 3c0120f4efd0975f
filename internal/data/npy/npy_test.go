package npy

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

func sample(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func read(content []byte) (Header, []float64, error) {
	return Read(bytes.NewReader(content), int64(len(content)))
}

func TestReadsWhatNumPyWrote(t *testing.T) {
	want := map[string][]float64{
		"fortran.npy": {1, -4, -2, 0, 3, 100},
		"u1.npy":      {0, 255},
		"u8.npy":      {1 << 63},
		"bool.npy":    {1, 0},
		"half.npy":    {0x1p-24, 65504, math.Inf(-1), 0.333251953125},
	}
	signed, _ := filepath.Glob("testdata/signed-*.npy")
	for _, path := range signed {
		want[filepath.Base(path)] = []float64{1, -2, 3, -4, 0, 100}
	}
	for name, values := range want {
		h, got, err := read(sample(t, name))
		if err != nil || !slices.Equal(got, values) || h.Fortran != (name == "fortran.npy") {
			t.Errorf("%s: got %v (Fortran %v), %v; want %v", name, got, h.Fortran, err, values)
		}
	}
}

func TestReadsText(t *testing.T) {
	for name, want := range map[string][]string{"unicode.npy": {"AML", "é", ""}, "bytes.npy": {"AML", "x", ""}} {
		r := bytes.NewReader(sample(t, name))
		h, err := ReadHeader(r, r.Size())
		if err != nil {
			t.Fatal(err)
		}
		if got, err := h.ReadText(r); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestRefusesByName(t *testing.T) {
	whole := sample(t, "signed-f8.npy")
	reshaped := func(shape string) []byte {
		return bytes.Replace(whole, []byte("(2, 3), }"+strings.Repeat(" ", len(shape)-6)), []byte(shape+", }"), 1)
	}
	for cause, content := range map[string][]byte{
		"objects":             sample(t, "object.npy"),
		"complex":             sample(t, "complex.npy"),
		"records":             sample(t, "record.npy"),
		`"M8"`:                sample(t, "date.npy"),
		"text":                sample(t, "unicode.npy"),
		"cut short":           whole[:len(whole)-1],
		"needs 1000000000128": reshaped("(125000000, 1000)"),
		"1 PiB":               reshaped("(4294967296, 4294967296)"),
		"no size":             reshaped("(-2, 3)"),
		"version 4":           []byte(Magic + "\x04\x00\x00\x00"),
		"the limit is 65536":  []byte(Magic + "\x02\x00\xff\xff\xff\xff"),
		"not a .npy":          []byte("a,b,c\n1,2,3\n"),
	} {
		if _, _, err := read(content); !errors.Is(err, badinput.Err) || !strings.Contains(err.Error(), cause) {
			t.Errorf("want bad input naming %q, got %v", cause, err)
		}
	}
}

func TestWritesTheBytesThatNumPyDoes(t *testing.T) {
	for name, order := range map[string]Order{"signed-f8.npy": C, "fortran.npy": Fortran} {
		want := sample(t, name)
		_, values, _ := read(want)
		var got bytes.Buffer
		if err := Write(&got, values, order, 2, 3); err != nil || !bytes.Equal(got.Bytes(), want) {
			t.Errorf("%s: got %q, %v", name, got.Bytes(), err)
		}
	}
}

func TestPiecesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOf(rapid.Float64()).Draw(t, "values")
		cut := rapid.IntRange(0, len(values)).Draw(t, "cut")
		var file bytes.Buffer
		w, err := NewWriter(&file, C, len(values))
		if err := errors.Join(err, w.Append(values[:cut]), w.Append(values[cut:]), w.Close()); err != nil {
			t.Fatal(err)
		}
		if _, got, err := read(file.Bytes()); err != nil || !slices.Equal(got, values) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func TestWriterHoldsToItsShape(t *testing.T) {
	for _, count := range []int{3, 5} {
		if Write(io.Discard, make([]float64, count), C, 2, 2) == nil {
			t.Errorf("%d values passed for a 2 × 2 array", count)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"signed-f2.npy", "signed-version2.npy", "fortran.npy", "unicode.npy", "record.npy"} {
		f.Add(sample(f, name))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		_, values, err := read(content)
		if err != nil && !errors.Is(err, badinput.Err) || len(values) > len(content) {
			t.Fatalf("%d values from %d bytes, %v", len(values), len(content), err)
		}
	})
}
