package record

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The fields that encoding/csv writes come back, but for the space around them.
func FuzzQuoting(f *testing.F) {
	f.Add(`a "b", c`, "two\nlines")
	f.Fuzz(func(t *testing.T, a, b string) {
		var file bytes.Buffer
		csv.NewWriter(&file).WriteAll([][]string{{a, "x", b}, {b, "x", a}})
		records, _, err := Split(file.String(), 1, 0)
		want := []string{strings.TrimSpace(a), "x", strings.TrimSpace(b)}
		if err != nil || len(records) != 2 || !slices.Equal(records[0].Fields(','), want) {
			t.Fatalf("%q gave %+v, %v", &file, records, err)
		}
	})
}

// BenchmarkNumbers is what pays for scanNumber: it reads one row of 4000 numbers in both ways.
func BenchmarkNumbers(b *testing.B) {
	values := make([]float64, 4000)
	readers := map[string]func(text string){
		"scanNumber": func(text string) {
			c := Record{Text: text}.Cursor(',')
			c.Numbers(values, '.')
		},
		"ParseFloat": func(text string) {
			for j := range values {
				field, rest, _ := strings.Cut(text, ",")
				values[j], _ = strconv.ParseFloat(field, 64)
				text = rest
			}
		},
	}
	for name, format := range numberFormats {
		random := rand.New(rand.NewPCG(1, 2))
		var row strings.Builder
		for range values {
			row.WriteString(format(random.NormFloat64()) + ",")
		}
		for way, read := range readers {
			b.Run(name+"/"+way, func(b *testing.B) {
				b.SetBytes(int64(row.Len()))
				for b.Loop() {
					read(row.String())
				}
			})
		}
	}
}

var numberFormats = map[string]func(x float64) string{
	"6 decimals": func(x float64) string { return strconv.FormatFloat(x, 'f', 6, 64) },
	"17 digits":  func(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) },
	"savetxt":    func(x float64) string { return fmt.Sprintf("%.18e", x) },
	"genotypes":  func(x float64) string { return strconv.Itoa(int(x*x) % 3) },
}
