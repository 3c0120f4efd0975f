package record

import (
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/parallel"
)

// HeadRecords is the most records that [Head] returns.
const HeadRecords = 200

// Head returns the first records, which suffice to show how a file is written.
func Head(records []Record) []Record {
	const fewest, enoughBytes = 6, 1 << 16
	count, size := 0, 0
	for ; count < min(len(records), HeadRecords) && (count < fewest || size < enoughBytes); count++ {
		size += len(records[count].Text)
	}
	return records[:count]
}

// A Profile counts the fields of a record.
type Profile struct {
	Fields  int
	Extent  int // up to the last that is not empty
	Filled  int
	Numbers int
}

// ProfileOf counts the fields that a delimiter gives.
func ProfileOf(r Record, delimiter byte) Profile {
	var p Profile
	for c := r.Cursor(delimiter); !c.Done; {
		field := c.Next()
		p.Fields++
		if field != "" {
			p.Extent = p.Fields
			p.Filled++
		}
		if table.IsNumber(field) {
			p.Numbers++
		}
	}
	return p
}

// ProfilesOf returns the profile of each record.
func ProfilesOf(records []Record, delimiter byte) []Profile {
	profiles := make([]Profile, len(records))
	_ = parallel.For(len(records), func(i int) error {
		profiles[i] = ProfileOf(records[i], delimiter)
		return nil
	})
	return profiles
}
