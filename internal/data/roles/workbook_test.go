package roles

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/data/format"
)

func TestWorkbooks(t *testing.T) {
	trial := filepath.Join(fixtures, "trial.xlsx")
	for sheet, e := range map[string]example{
		":run 1":  {opts: Options{Targets: []string{"y", "treated"}, Group: "sown"}, notice: "above line 4 as a title", want: "share,mass\n(g) p1[0.12345 1.232] p2[0.5 914]" + ` y=[3 4.5] treated=["TRUE" "FALSE"] groups=[2024-02-29 2024-03-01]`},
		":Run 1":  {opts: Options{Dialect: format.Dialect{Skip: 3}}, notice: "without any number: sown", want: "share,mass\n(g),treated,y p1[0.12345 1.232 1 3] p2[0.5 914 0 4.5]"},
		":Errors": {fault: `line 4, column "b": "#DIV/0!" is not a number`},
		":Commas": {fault: "may be a decimal mark"},
		":commas": {opts: Options{Dialect: format.Dialect{Decimal: ','}}, want: "a,b [1 2] [3 1.234]", notice: "1 empty row"},
		":None":   {fault: "pick one of its sheets"},
		"":        {fault: "(Run 1, Errors, Commas) with FILE.xlsx:SHEET"},
	} {
		t.Run(sheet, func(t *testing.T) { e.check(t, trial+sheet) })
	}
	with := func(change func(string) string) string {
		return rezipped(t, fixture(t, "table.xlsx"), "xl/worksheets/sheet1.xml", change)
	}
	var farCells strings.Builder
	for row := 10; row < 300; row++ {
		fmt.Fprintf(&farCells, `<row r="%d"><c r="XFD%[1]d"><v>1</v></c></row>`, row)
	}
	run(t, []example{
		{name: "a sheet cut short", file: with(func(xml string) string { return xml[:strings.Index(xml, `<row r="5"`)] }), fault: "damaged"},
		{name: "deep", file: with(replacing("<sheetData>", strings.Repeat("<a>", 200))), fault: "nests over 100"},
		{name: "far cells", file: with(replacing("</sheetData>", farCells.String()+"</sheetData>")), opts: Options{Memory: 1 << 23}, fault: "--memory"},
		{name: "claims a terabyte", file: zipOf("xl/workbook.xml", "", 1<<40), fault: "300 times its size"},
		{name: "the old format", file: "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", fault: "save it as .xlsx"},
	})
}

// workbookOf returns one whose parts have unusual names, given the content of its sheet and of its calcPr.
func workbookOf(rows, afterRows, calculation string) string {
	const (
		main    = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
		kinds   = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
		listing = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
	)
	link := func(kind, target string) string {
		return fmt.Sprintf(`<Relationship Id="r%s" Type="%s/%[1]s" Target="%[3]s"/>`, kind, kinds, target)
	}
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"_rels/.rels":            listing + link("officeDocument", "/wb/book.xml") + "</Relationships>",
		"wb/book.xml":            `<workbook` + main + ` xmlns:r="` + kinds + `"><sheets><sheet name="S" sheetId="1" r:id="rworksheet"/></sheets><calcPr ` + calculation + `/></workbook>`,
		"wb/_rels/book.xml.rels": listing + link("worksheet", "one.xml") + link("sharedStrings", "words.xml") + "</Relationships>",
		"wb/words.xml":           `<sst` + main + `><si><t>a</t></si><si><t>b</t></si><si><t>Trial</t></si></sst>`,
		"wb/one.xml":             `<worksheet` + main + `><sheetData>` + rows + `</sheetData>` + afterRows + `</worksheet>`,
	} {
		member, _ := archive.Create(name)
		io.WriteString(member, content)
	}
	archive.Close()
	return file.String()
}

func TestPartsFormulasAndMergedCells(t *testing.T) {
	const header, first = `<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c></row>`, `<row><c><v>1.5</v></c><c><v>2</v></c></row>`
	formula := func(result string) string {
		return header + `<row><c><v>1</v></c><c r="B2"><f>A2-1</f>` + result + `</c></row>`
	}
	merged := func(ranges ...string) string {
		return `<mergeCells><mergeCell ref="` + strings.Join(ranges, `"/><mergeCell ref="`) + `"/></mergeCells>`
	}
	const short, title = `<row><c><v>3</v></c></row>`, `<row><c t="s"><v>2</v></c></row>`
	run(t, []example{
		{name: "other names", file: workbookOf(header+first, "", ""), want: "a,b [1.5 2]"},
		{name: "a document", file: rezipped(t, workbookOf(header, "", ""), "wb/book.xml", func(string) string { return "<document/>" }), fault: "holds no .xlsx workbook"},
		{name: "a computed zero", file: workbookOf(formula("<v>0</v>"), "", ""), want: "a,b [1 0]"},
		{name: "a zero that stands in", file: workbookOf(formula("<v>0</v>"), "", `fullCalcOnLoad="1"`), fault: "the formula in B2 was never computed"},
		{name: "a result that the writer gave", file: workbookOf(formula("<v>7</v>"), "", `fullCalcOnLoad="1"`), want: "a,b [1 7]"},
		{name: "no result", file: workbookOf(formula("<v/>"), "", ""), fault: "the formula in B2 was never computed"},
		{name: "merged down", file: workbookOf(header+first+short, merged("B2:B9"), ""), want: "a,b [1.5 2] [3 2]"},
		{name: "merged across", file: workbookOf(title+header+first+short, merged("A1:B1", "A4:B4"), ""), want: "a,b [1.5 2] [3 3]", notice: "as a title"},
		{name: "merged nowhere", file: workbookOf(header+first, merged("B2:2"), ""), fault: "damaged"},
	})
}
