package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

func TestMain(m *testing.M) { check.Main(m) }

func write(t rapid.TB, folder string, records ...Record) {
	log, err := Create(folder)
	if err != nil {
		t.Error(err)
		return
	}
	for _, record := range records {
		err = errors.Join(err, log.Append(record))
	}
	if err := errors.Join(err, log.Close()); err != nil {
		t.Error(err)
	}
}

func repeats(t *testing.T, folder string) (found []int) {
	t.Helper()
	if err := Read(folder, func(r *Record) { found = append(found, r.Repeat) }); err != nil {
		t.Fatal(err)
	}
	return found
}

func TestNumbersComeBackExactly(t *testing.T) {
	special := rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1), 5e-324, math.MaxFloat64})
	rapid.Check(t, func(t *rapid.T) {
		risk, text := rapid.OneOf(rapid.Float64(), special).Draw(t, "risk"), rapid.String().Draw(t, "error")
		line, err := encode(nil, Record{Results: []Result{{Risk: Number(risk), Error: text + "\n"}}})
		if err != nil || bytes.Count(line, []byte("\n")) != 1 {
			t.Fatalf("%q, %v", line, err)
		}
		record := new(Record)
		if err := decode(line, record); err != nil {
			t.Fatal(err)
		}
		if got := record.Results[0]; math.Float64bits(float64(got.Risk)) != math.Float64bits(risk) || got.Error != text+"\n" {
			t.Fatalf("got %+v", got)
		}
	})
}

// Any field that a record gains must be written by appendPlain, or keep the record from being plain.
func TestPlainRecordsAreThoseOfPackageJSON(t *testing.T) {
	usual := Record{Format: 1, Cell: "n=2 d=3", Repeat: 7, Revision: 2, Run: Run{1.5e-5, "cpu", "a processor", "a, {b}", 4}}
	if line, plain := appendPlain(nil, &Record{Format: 1, Results: make([]Result, 2)}); !plain || !readPlain(line, new(Record)) {
		t.Errorf("%s is not plain", line)
	}
	reused := new(Record)
	rapid.Check(t, func(t *rapid.T) {
		record, other := usual, rapid.Make[Result]().Draw(t, "result")
		record.Results = []Result{{Method: "first", Risk: Number(math.Inf(1))}, {Method: "second"}}
		record.Detailed = rapid.IntRange(0, 9).Draw(t, "detailed") == 0
		field := rapid.IntRange(0, reflect.TypeFor[Result]().NumField()-1).Draw(t, "field")
		reflect.ValueOf(&record.Results[1]).Elem().Field(field).Set(reflect.ValueOf(other).Field(field))
		want, _ := json.Marshal(record)

		line, _ := encode(nil, record)
		var byJSON Record
		err := errors.Join(json.Unmarshal(line[len("00000000 "):], &byJSON), decode(line, reused))
		for _, read := range []*Record{&byJSON, reused} {
			if got, _ := json.Marshal(read); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("%s came back as %s, %v", want, got, err)
			}
		}
	})
}

// A kill, a power cut or a full disk may cut a log anywhere, or leave a hole in it.
func TestDamageLosesOnlyItsOwnRecord(t *testing.T) {
	folder := t.TempDir()
	write(t, folder, Record{Repeat: 0}, Record{Repeat: 1}, Record{Repeat: 2})
	paths, _ := filepath.Glob(filepath.Join(folder, "*"))
	whole, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	write(t, folder, Record{Repeat: 3})
	expect := func(content []byte, want []int) {
		t.Helper()
		if err := os.WriteFile(paths[0], content, 0o666); err != nil {
			t.Fatal(err)
		}
		if got := repeats(t, folder); !slices.Equal(got, append(want, 3)) {
			t.Fatalf("%q gave the repeats %v", content, got)
		}
	}
	length := len(whole) / 3
	for size := range len(whole) {
		expect(whole[:size], []int{0, 1, 2}[:(size+1)/length]) // a record needs no newline
	}
	for at := length; at < 2*length-1; at++ {
		damaged := bytes.Clone(whole)
		damaged[at] ^= 1
		expect(damaged, []int{0, 2})
	}
	expect(append(bytes.Clone(whole), make([]byte, 1<<17)...), []int{0, 1, 2})
}

func TestWritersDoNotDisturbEachOther(t *testing.T) {
	folder := t.TempDir()
	var writers sync.WaitGroup
	for w := range 4 {
		writers.Go(func() { write(t, folder, Record{Repeat: 2 * w}, Record{Repeat: 2*w + 1}) })
	}
	writers.Wait()
	if got := slices.Sorted(slices.Values(repeats(t, folder))); !slices.Equal(got, []int{0, 1, 2, 3, 4, 5, 6, 7}) {
		t.Errorf("the repeats are %v", got)
	}
}

func TestALaterFormatIsRefused(t *testing.T) {
	folder, text := t.TempDir(), []byte(`{"cell":{"n":3},"format":2}`)
	if err := os.WriteFile(filepath.Join(folder, "a"+extension), fmt.Appendf(nil, "%08x %s\n", crc32.ChecksumIEEE(text), text), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := Read(folder, func(*Record) {}); !errors.Is(err, errNewer) || !errors.Is(err, badinput.Err) {
		t.Errorf("got %v", err)
	}
}
