package parquet

import (
	"cmp"
	"encoding/json"

	"github.com/parquet-go/parquet-go/deprecated"
)

// UnnamedIndex begins what pandas calls a level of its index that has no name.
const UnnamedIndex = "__index_level_"

// An indexRange is an index that counts in steps. pandas stores no column for it.
type indexRange struct {
	Name              string
	Start, Stop, Step int64
}

// A pandasNote is what pandas adds to the metadata.
type pandasNote struct {
	Levels  []json.RawMessage `json:"index_columns"`
	Columns []struct {
		Name string `json:"field_name"`
		Type string `json:"pandas_type"`
	} `json:"columns"`
}

// readNotes marks the columns of an index, and those that the schema, pandas or Arrow declare to hold categories.
// Arrow's note covers the factors of R and the categories of polars. A note that cannot be read declares nothing.
func (f *File) readNotes(metadata []keyValue) {
	var pandas pandasNote
	isCategory := map[string]bool{}
	for _, entry := range metadata {
		switch entry.Key {
		case "pandas":
			_ = json.Unmarshal([]byte(entry.Value), &pandas)
		case "ARROW:schema":
			_ = addArrowDictionaries(isCategory, entry.Value)
		}
	}
	for _, column := range pandas.Columns {
		isCategory[column.Name] = isCategory[column.Name] || column.Type == "categorical"
	}
	for j, column := range f.Columns {
		f.Columns[j].IsCategory = isCategory[column.Name] || isConverted(column.schema, deprecated.Enum, deprecated.Enum)
	}
	f.findIndex(pandas)
}

// findIndex marks the columns of a pandas table's index, and adds one for a range that does more than count the rows.
func (f *File) findIndex(pandas pandasNote) {
	stored := map[string]bool{}
	for _, level := range pandas.Levels {
		var name string
		var steps indexRange
		if json.Unmarshal(level, &name) == nil {
			stored[name] = true
		} else if len(pandas.Levels) == 1 && json.Unmarshal(level, &steps) == nil && steps.fits(f.Rows) {
			f.CountsRows = steps.Name == "" && steps.Start == 0 && steps.Step == 1
			if !f.CountsRows {
				f.Columns = append(f.Columns, Column{Name: cmp.Or(steps.Name, UnnamedIndex), steps: &steps})
			}
		}
	}
	for j, column := range f.Columns {
		f.Columns[j].IsIndex = stored[column.Name] || column.steps != nil
	}
}

// fits reports whether the range has so many rows. One of another length is left from a larger table.
func (r indexRange) fits(rows int) bool {
	isWithin := func(k int) bool {
		value := r.at(k)
		return r.Step > 0 && value < r.Stop || r.Step < 0 && value > r.Stop
	}
	return isWithin(rows-1) && !isWithin(rows)
}

func (r indexRange) at(row int) int64 { return r.Start + int64(row)*r.Step }
