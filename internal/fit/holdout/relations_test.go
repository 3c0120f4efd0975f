package holdout_test

import (
	"testing"

	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A margin of 20 leaves 90 rows enough to fit to. In 46 rows, one of 10 is all that does.
func TestSomeRowsOfASeriesKeepItsReachAsFarAsTheyCan(t *testing.T) {
	for rows, want := range map[int]int{90: 20, 46: 10} {
		if got := (holdout.Structure{Reach: 20}).OnRows(lists.Positions(rows)).Reach; got != want {
			t.Errorf("%d rows have the reach %d, want %d", rows, got, want)
		}
	}
}
