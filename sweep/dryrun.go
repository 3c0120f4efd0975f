package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/dustin/go-humanize"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/internal/output/progress"
	"github.com/ridgeless/ridgeless/internal/output/table"
	"github.com/ridgeless/ridgeless/internal/sim/schedule"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// DryRun prints the cells that [Run] would compute, with their memory and an
// estimate of their time from a short calibration. It writes no file. If the
// sweep does not fit in memory, it prints them and then says so.
func DryRun(ctx context.Context, w io.Writer, s *settings.Settings, o Options) error {
	r, err := open(ctx, s, o)
	if err != nil {
		return err
	}
	pending := workloadOf(r.pending(o.Shard))
	total := pending.cost
	selection, err := auto.Select(o.Compute, total)
	var refusal error
	if _, tooLarge := errors.AsType[*backend.OutOfMemoryError](err); tooLarge {
		refusal = err
		selection, err = auto.Select(o.Compute, backend.Cost{Flops: total.Flops, Mixed: total.Mixed, Cubes: total.Cubes, Eighs: total.Eighs, Draws: total.Draws})
	}
	if err != nil {
		return err
	}
	defer selection.Close()
	o.logf("%s", selection.Reason)
	rates, err := auto.Measure(ctx, selection.Backends[0])
	if err != nil {
		return err
	}
	duration := func(cost backend.Cost) string {
		return progress.Duration(rates.Seconds(cost) / float64(max(min(len(selection.Backends), pending.trials), 1)))
	}
	memory := func(cost backend.Cost) string {
		need, _ := backend.Need(selection.Backends[0], cost) // the selection has met any refusal
		return humanize.IBytes(uint64(need))
	}

	byCell := map[*cell]workload{}
	largest := map[*cell]backend.Cost{}
	for t := range r.pending(o.Shard) {
		load := byCell[t.cell]
		if load.trials == 0 {
			largest[t.cell] = t.plan.Cost.With(backend.Cost{Memory: t.beside})
		}
		load.add(t)
		byCell[t.cell] = load
	}
	rows := [][]string{{"cell", "sampler", "trials to run", "memory of each", "at once", "time"}}
	for _, c := range r.cells {
		load, figures := byCell[c], []string{"-", "-", "-"}
		if load.trials > 0 {
			cost, together := load.peak, 0
			for _, b := range selection.Backends {
				together += schedule.Together(b, largest[c])
			}
			figures = []string{memory(cost), strconv.Itoa(min(together, pending.trials)), duration(cost)}
		}
		rows = append(rows, append([]string{r.settings.Label(c.Values), c.model.SamplerName(), strconv.Itoa(load.trials)}, figures...))
	}
	_, err = fmt.Fprintf(w, "%s\n%s%s, %s, %d to run; memory %s for the largest trial; estimated time %s\n",
		table.InColumns(rows), r.shardPrefix(), phrase.Count(len(r.cells), "cell"), phrase.Count(r.count(o.Shard).Trials, "trial"), pending.trials, memory(pending.peak), duration(total))
	if need, _ := backend.Need(selection.Backends[0], pending.peak); refusal == nil && need > selection.Backends[0].Device().Memory {
		o.logf("notice: the cells that share X may lack the memory for that; each then draws its own, in %s and more time", memory(total))
	}
	return cmp.Or(err, refusal)
}
