package parallel

import (
	"fmt"
	"slices"
	"testing"
)

func TestParallelWorkIsDoneOnce(t *testing.T) {
	for _, count := range []int{0, 1, 2, 3, 17, 1000} {
		calls := make([]int, count)
		err := For(count, func(i int) error {
			calls[i]++
			return nil
		})
		if err != nil || !slices.Equal(calls, slices.Repeat([]int{1}, count)) {
			t.Errorf("%d tasks were called %v times, with error %v", count, calls, err)
		}
	}
}

// A message must name the first bad line, whichever worker comes to its own first.
func TestParallelWorkReturnsTheFirstFailure(t *testing.T) {
	const count = 200
	for first := range count {
		err := For(count, func(i int) error {
			if i >= first && (i-first)%3 == 0 {
				return fmt.Errorf("task %d", i)
			}
			return nil
		})
		if want := fmt.Sprint("task ", first); fmt.Sprint(err) != want {
			t.Fatalf("got %v, want %s", err, want)
		}
	}
}
