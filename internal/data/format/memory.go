package format

import (
	"github.com/dustin/go-humanize"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// afford refuses work that needs more memory than there is.
func (r Options) afford(need int64) error {
	if need <= r.Memory {
		return nil
	}
	return badinput.Errorf("reading it needs %s of memory, and there is %s%v; only a plain .npy or .bed file is read piece by piece",
		humanize.IBytes(uint64(need)), humanize.IBytes(uint64(r.Memory)),
		option.Advicef(" (%v)", option.Memory))
}

// A budget adds up the memory that a reader takes as it goes.
type budget struct {
	Options
	spent int64
}

// spend comes before the memory for so many things of a size is taken. The count may be any that a file claims.
func (b *budget) spend(count, size int64) error {
	const beyondAnyMemory = 1 << 60
	if size > 0 && count > beyondAnyMemory/size {
		count, size = beyondAnyMemory, 1
	}
	b.spent += count * size
	return b.afford(b.spent)
}
