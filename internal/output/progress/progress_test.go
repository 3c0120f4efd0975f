package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestLogGetsPlainLines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		b := Start(&out, "sweep", 4)
		time.Sleep(4 * time.Second)
		b.Add(1, "1 of 4 trials")
		time.Sleep(2 * time.Second)
		b.Close()
		if want := "sweep: 25%, 1 of 4 trials, 11 s left\n"; out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	})
}

func TestTerminalGetsABarThatMakesWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		b := start(&out, true, "fit", 2)
		b.Add(1, "")
		time.Sleep(redraw * 3 / 2)
		b.Printf("a notice")
		b.Close()
		bar := "fit [============            ] 50%, 1 s so far"
		if want := "\r" + bar + "\r" + strings.Repeat(" ", len(bar)) + "\ra notice\n"; out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	})
}

func TestDuration(t *testing.T) {
	for seconds, want := range map[float64]string{0.123: "0.12 s", 42.4: "42 s", 210: "3.5 min", 7200: "2 h", 864000: "10 days"} {
		if got := Duration(seconds); got != want {
			t.Errorf("Duration(%v) = %q, want %q", seconds, got, want)
		}
	}
}
