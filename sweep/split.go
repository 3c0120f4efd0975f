package sweep

import (
	"context"
	"maps"
	"slices"

	"github.com/ridgeless/ridgeless/sweep/settings"
)

// A Split is a sweep divided into shards, for a cluster to run.
type Split struct {
	Folder     string
	Settings   *settings.Settings
	Count      int   // of shards: as asked, but no more than there are draws of X
	Unfinished []int // the shards with trials left to compute, ascending
	Memory     int64 // bytes for the largest of those trials
	Sharing    int64 // bytes in which the cells that draw the same X also share it
}

// NewSplit divides a sweep, and finds which shards its folder still lacks. It
// writes nothing.
func NewSplit(ctx context.Context, s *settings.Settings, o Options, count int) (*Split, error) {
	r, err := open(ctx, s, o)
	if err != nil {
		return nil, err
	}
	pending := workloadOf(r.pending(Shard{}))
	split := &Split{
		Folder: string(r.folder), Settings: r.settings, Count: max(min(count, r.drawCount()), 1),
		Memory: pending.cost.Memory, Sharing: pending.peak.Memory,
	}
	unfinished := map[int]bool{}
	for t, shard := range r.dealt(split.Count) {
		if t.unsettled() != nil {
			unfinished[shard] = true
		}
	}
	split.Unfinished = slices.Sorted(maps.Keys(unfinished))
	return split, nil
}

// Claim creates the folder with the sweep's settings, so that [Report] works
// even if no shard ever starts.
func (s *Split) Claim() error { return folder(s.Folder).claim(s.Settings) }
