package table

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestMain(m *testing.M) { check.Main(m) }

func TestRows(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out, "=1+1", "a,b", "c", "d")
	w.Row(math.NaN(), math.Inf(1), nil, 1e9)
	w.Row(" @SUM(A1)", "-1", -3, 1e-300)
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	want := "'=1+1,\"a,b\",c,d\n,inf,,1000000000\n' @SUM(A1),-1,-3,1e-300\n"
	if out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func TestNumbersRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := rapid.Float64().Draw(t, "x")
		if back, err := strconv.ParseFloat(Number(x), 64); err != nil || back != x {
			t.Fatalf("%v was written as %q", x, Number(x))
		}
	})
}

func TestSignsAloneAreNoFormula(t *testing.T) {
	for text, want := range map[string]string{"+": "+", "-": "-", "++": "++", "-/-": "-/-", "=": "=", "+A1": "'+A1", "-1+2": "'-1+2", "=-": "'=-"} {
		if got := Text(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAligned(t *testing.T) {
	rows := [][]string{{"name", "unused", "σ²"}, {"ridge", "", "0.25"}, {"é", "", ""}}
	if got, want := Aligned(rows), "name   σ²\nridge  0.25\né\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := AlignedRight(rows), "   name    σ²\n  ridge  0.25\n      é\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
