package format

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/data/record"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/memo"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A workbook is an .xlsx file. It stores dates and truth values as numbers, which only their display tells apart.
type workbook struct {
	budget
	file         *excelize.File
	limit        int64 // of its expansion
	needsDisplay bool  // whether there may be a date or a truth value
	from1904     bool  // the year that its dates count from; else 1900

	parts map[string]*xmlPart // by their names in lower case
	main  string              // the name of the part that lists the sheets
}

// parseWorkbook reads a sheet as the CSV file that has its stored values.
func parseWorkbook(ctx context.Context, archive *zip.Reader, in input, opts Options) (*File, error) {
	w := &workbook{budget: budget{Options: opts}, limit: npy.MaxUnpacked(in.content.Size())}
	if err := w.checkMembers(ctx, archive, in.content.Size()); err != nil {
		return nil, err
	}
	if err := w.findMainPart(); err != nil {
		return nil, err
	}
	if err := w.open(archive, in.content); err != nil {
		return nil, fmt.Errorf("the workbook is damaged: %w", err)
	}
	defer w.file.Close()
	name, err := w.pickSheet(in.key)
	if err != nil {
		return nil, err
	}
	rows, err := w.readRows(ctx, name)
	if err != nil {
		return nil, err
	}
	part := w.sheetPart(name)
	if err := cmp.Or(w.checkFormulas(part), w.fillMerged(rows, part.merged)); err != nil {
		return nil, err
	}
	records, gaps, err := w.recordsOf(slices.DeleteFunc(rows, func(row sheetRow) bool { return row.number <= w.Skip }))
	if err != nil {
		return nil, err
	}
	opts.Delimiter, opts.Decimal = '\t', '.' // as the cells have been joined
	return body{records, gaps, w.spent}.parse(ctx, opts)
}

// Two of the formats that every workbook has.
const generalFormat, dateFormat = 0, 14

// open leaves every style with one of two formats, so that a date is the only number which is not displayed as one.
func (w *workbook) open(archive *zip.Reader, content *io.SectionReader) (err error) {
	content, err = w.withUsualNames(archive, content)
	if err != nil {
		return err
	}
	w.file, err = excelize.OpenReader(content, excelize.Options{UnzipSizeLimit: w.limit, UnzipXMLSizeLimit: w.limit})
	if err != nil {
		return err
	}
	properties, err := w.file.GetWorkbookProps()
	w.from1904 = properties.Date1904 != nil && *properties.Date1904
	styles := w.file.Styles
	if err != nil || styles == nil || styles.CellXfs == nil {
		return err
	}
	codes := map[int]string{}
	if styles.NumFmts != nil {
		for _, custom := range styles.NumFmts.NumFmt {
			codes[custom.NumFmtID] = custom.FormatCode
		}
		styles.NumFmts = nil
	}
	for k, style := range styles.CellXfs.Xf {
		format := generalFormat
		if style.NumFmtID != nil && showsDate(*style.NumFmtID, codes[*style.NumFmtID]) {
			format, w.needsDisplay = dateFormat, true
		}
		styles.CellXfs.Xf[k].NumFmtID = &format
	}
	return nil
}

// What a format's code holds beside its pattern: text, escapes, padding, colours and locales.
var formatTrimmings = memo.Regexp(`"[^"]*"|[\\_*].|\[[^]]*]`)

// showsDate reports whether a format is one of dates or times. A built-in one has no code.
func showsDate(id int, code string) bool {
	if code != "" {
		return strings.ContainsAny(formatTrimmings().ReplaceAllString(code, ""), "ymdhsYMDHS")
	}
	return 14 <= id && id <= 22 || 27 <= id && id <= 36 || 45 <= id && id <= 47 || 50 <= id && id <= 58
}

// pickSheet returns the one that was asked for, or else the only one that is neither hidden nor empty.
func (w *workbook) pickSheet(key string) (string, error) {
	var candidates []string
	for _, name := range w.file.GetSheetList() {
		if strings.EqualFold(table.Normalize(name), table.Normalize(key)) {
			return name, nil
		}
		if visible, _ := w.file.GetSheetVisible(name); visible && w.hasCells(name) {
			candidates = append(candidates, name)
		}
	}
	switch {
	case candidates == nil:
		return "", errors.New("the workbook is empty")
	case key != "" || len(candidates) > 1:
		return "", fmt.Errorf("pick one of its sheets (%s) with FILE.xlsx:SHEET", phrase.Abridge(candidates))
	}
	return candidates[0], nil
}

var storedValues = excelize.Options{RawCellValue: true}

func (w *workbook) hasCells(name string) bool {
	rows, err := w.file.Rows(name)
	for err == nil && rows.Next() {
		var cells []string
		cells, err = rows.Columns(storedValues)
		if len(cells) > 0 {
			return true
		}
	}
	return err != nil // which reading it will report
}

// A sheetRow is one that has a value.
type sheetRow struct {
	number int
	cells  []string
}

func (w *workbook) readRows(ctx context.Context, name string) (rows []sheetRow, err error) {
	stored, err := w.file.Rows(name)
	if err != nil {
		return nil, err
	}
	displayed, err := w.file.Rows(name)
	if err != nil {
		return nil, err
	}
	for number := 1; stored.Next() && ctx.Err() == nil; number++ {
		cells, err := stored.Columns(storedValues)
		if err == nil && w.needsDisplay && displayed.Next() {
			err = w.spellOut(cells, displayed)
		}
		if err := cmp.Or(err, w.spend(int64(cap(cells)), 16)); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if slices.ContainsFunc(cells, isFilled) {
			rows = append(rows, sheetRow{number, cells})
		}
	}
	return rows, cmp.Or(ctx.Err(), stored.Error())
}

func isFilled(cell string) bool { return strings.TrimSpace(cell) != "" }

// spellOut spells out the dates and truth values of a row.
func (w *workbook) spellOut(cells []string, displayed *excelize.Rows) error {
	displays, err := displayed.Columns()
	for j, display := range displays[:min(len(displays), len(cells))] {
		days, notNumber := strconv.ParseFloat(cells[j], 64)
		switch {
		case display == cells[j] || notNumber != nil:
		case table.IsTruthValue(display):
			cells[j] = display
		case !table.IsNumber(display):
			date, _ := excelize.ExcelDateToTime(days, w.from1904) // the zero time, if it is before the first
			cells[j] = dateText(date.Round(time.Millisecond))
		}
	}
	return err
}

// dateText writes a moment as ISO 8601 does, without the parts that are zero.
func dateText(moment time.Time) string {
	return strings.TrimSuffix(moment.UTC().Format("2006-01-02 15:04:05.999999999"), " 00:00:00")
}

// checkFormulas refuses a sheet with a formula that was never computed. A program that writes formulas
// stores either no result, or a zero together with the request to compute the workbook when it is opened.
func (w *workbook) checkFormulas(sheet *xmlPart) error {
	cell := sheet.formulaWithoutResult
	if w.parts[w.main].computeOnLoad || sheet.computeOnLoad {
		cell = cmp.Or(cell, sheet.formulaWithZero)
	}
	if cell == "" {
		return nil
	}
	return fmt.Errorf("the formula in %s was never computed, since the program that wrote the workbook left that to a spreadsheet; open it in one, recalculate it, and save it", phrase.Printable(cell))
}

// fillMerged gives each cell of the merged ranges the value that is shown across it. Text over
// several columns is a title or a remark, and stays in the first. An empty row stays empty.
func (w *workbook) fillMerged(rows []sheetRow, ranges []string) error {
	for _, cells := range ranges {
		first, last, _ := strings.Cut(cells, ":")
		left, top, badFirst := excelize.CellNameToCoordinates(first)
		right, bottom, badLast := excelize.CellNameToCoordinates(cmp.Or(last, first))
		if badFirst != nil || badLast != nil {
			return fmt.Errorf("the workbook is damaged: it merges the cells %s", phrase.Quote(cells))
		}
		k, found := slices.BinarySearchFunc(rows, top, func(row sheetRow, number int) int { return row.number - number })
		if !found || left > len(rows[k].cells) || !isFilled(rows[k].cells[left-1]) {
			continue
		}
		value := rows[k].cells[left-1]
		if !table.IsNumber(value) {
			right = left
		}
		for ; k < len(rows) && rows[k].number <= bottom; k++ {
			row := &rows[k]
			added := max(right-len(row.cells), 0)
			if err := w.spend(int64(max(added, right-left+1)), 16); err != nil {
				return err
			}
			row.cells = append(row.cells, make([]string, added)...)
			for j := left - 1; j < right; j++ {
				row.cells[j] = value
			}
		}
	}
	return nil
}

// recordsOf cuts out the rectangle that has values, and counts the empty rows in it.
func (w *workbook) recordsOf(rows []sheetRow) (records []record.Record, gaps int, err error) {
	if len(rows) == 0 {
		return nil, 0, errors.New("the sheet is empty")
	}
	left, right, size := excelize.MaxColumns, 0, int64(0)
	for _, row := range rows {
		left, right = min(left, slices.IndexFunc(row.cells, isFilled)), max(right, len(row.cells))
		for _, cell := range row.cells {
			size += int64(len(cell))
		}
	}
	size += int64(len(rows)) * int64(right-left)
	if size > w.limit { // a text that is stored once may fill every cell
		return nil, 0, npy.ErrExpands
	}
	if err := w.spend(size, 2); err != nil {
		return nil, 0, err
	}
	cells := make([]string, right-left)
	for _, row := range rows {
		clear(cells)
		for j, cell := range row.cells[left:] {
			cells[j], err = guess.WithPoint(strings.TrimSpace(cell), w.Decimal, row.number)
			if err != nil {
				return nil, 0, err
			}
		}
		records = append(records, record.Join(cells, row.number))
	}
	return records, rows[len(rows)-1].number - rows[0].number + 1 - len(rows), nil
}
