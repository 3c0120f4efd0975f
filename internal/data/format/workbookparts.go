package format

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// This file checks the XML parts of a workbook, and notes on the way what the library's reader of rows does not tell.

// An xmlPart is what is noted of a member of the archive.
type xmlPart struct {
	root          string
	relationships []relationship    // of a .rels part
	sheetIDs      map[string]string // of the main part: the relationship of each sheet's name
	computeOnLoad bool              // the stored results of formulas are not to be trusted

	// Of a worksheet:
	merged               []string // ranges, such as C2:C4
	hasTruthValue        bool
	formulaWithoutResult string // the first such cell, or empty
	formulaWithZero      string

	cell xmlCell // the one that is being read
}

// A relationship leads from one part to another.
type relationship struct{ id, kind, target string }

type xmlCell struct {
	name, kind, value   string
	hasFormula, inValue bool
}

// checkMembers tests their sizes, checksums and syntax. The library takes a fault in any of those for the end of a sheet.
func (w *workbook) checkMembers(ctx context.Context, archive *zip.Reader, size int64) error {
	const copies = 3 // that the library makes on the way
	var total uint64
	for _, member := range archive.File {
		total += min(member.UncompressedSize64, uint64(w.limit)+1)
		if total > uint64(w.limit) {
			return npy.ErrExpands
		}
	}
	if err := w.spend(int64(total)+size, copies); err != nil {
		return err
	}
	w.parts = map[string]*xmlPart{}
	for _, member := range archive.File {
		if extension := path.Ext(partName(member.Name)); extension != ".xml" && extension != ".rels" {
			continue
		}
		content, err := npy.Unpack(archive, member.Name, size, w.afford)
		if err != nil {
			return err
		}
		part, err := w.readPart(ctx, member.Name, content)
		if err != nil {
			return err
		}
		w.parts[partName(member.Name)] = part
		w.needsDisplay = w.needsDisplay || part.hasTruthValue
	}
	return nil
}

// partName spells alike the names that stand for one part.
func partName(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

func (w *workbook) readPart(ctx context.Context, name string, content []byte) (*xmlPart, error) {
	const deepest, elementBytes = 100, 256
	part := &xmlPart{sheetIDs: map[string]string{}}
	decoder := xml.NewDecoder(bytes.NewReader(content))
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	for depth := 0; ctx.Err() == nil; {
		token, err := decoder.Token()
		if err == io.EOF {
			return part, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s in the workbook is damaged: %s", phrase.Printable(name), phrase.Quote(err.Error()))
		}
		switch element := token.(type) {
		case xml.CharData:
			if part.cell.inValue {
				part.cell.value = string(element)
			}
		case xml.EndElement:
			depth--
			part.leave(element.Name.Local)
		case xml.StartElement:
			depth++
			part.enter(element)
			if depth > deepest {
				return nil, fmt.Errorf("%s in the workbook nests over %d deep, which is the limit", phrase.Printable(name), deepest)
			}
			if part.root != "worksheet" { // the library streams those, and holds the others as trees
				err = w.spend(1, elementBytes)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

func (p *xmlPart) enter(element xml.StartElement) {
	attribute := func(name string) string {
		for _, a := range element.Attr {
			if a.Name.Local == name {
				return a.Value
			}
		}
		return ""
	}
	p.root = cmp.Or(p.root, element.Name.Local)
	switch element.Name.Local {
	case "c":
		p.cell = xmlCell{name: cmp.Or(attribute("r"), "a cell"), kind: attribute("t")}
		p.hasTruthValue = p.hasTruthValue || p.cell.kind == "b"
	case "f":
		p.cell.hasFormula = true
	case "v":
		p.cell.inValue = true
	case "mergeCell":
		p.merged = append(p.merged, attribute("ref"))
	case "calcPr", "sheetCalcPr":
		flag := attribute("fullCalcOnLoad")
		p.computeOnLoad = flag == "1" || flag == "true"
	case "sheet":
		p.sheetIDs[attribute("name")] = attribute("id")
	case "Relationship":
		p.relationships = append(p.relationships, relationship{attribute("Id"), path.Base(attribute("Type")), attribute("Target")})
	}
}

func (p *xmlPart) leave(element string) {
	p.cell.inValue = false
	if element != "c" || !p.cell.hasFormula {
		return
	}
	switch isText := p.cell.kind == "str" || p.cell.kind == "inlineStr"; {
	case p.cell.value == "" && !isText:
		p.formulaWithoutResult = cmp.Or(p.formulaWithoutResult, p.cell.name)
	case table.ParseCell(p.cell.value, '.') == 0:
		p.formulaWithZero = cmp.Or(p.formulaWithZero, p.cell.name)
	}
}

// related returns the name of the part that another leads to by a relationship of some ID or
// kind, or else the empty name. The empty name also stands for the archive as a whole.
func (w *workbook) related(from, idOrKind string) string {
	folder, file := path.Split(from)
	list := w.parts[folder+"_rels/"+file+".rels"]
	if list == nil {
		return ""
	}
	for _, r := range list.relationships {
		switch {
		case r.id != idOrKind && r.kind != idOrKind:
		case path.IsAbs(r.target):
			return partName(r.target)
		default:
			return partName(path.Join(folder, r.target))
		}
	}
	return ""
}

func (w *workbook) findMainPart() error {
	w.main = w.related("", "officeDocument")
	if part := w.parts[w.main]; part == nil || part.root != "workbook" {
		return errors.New("the archive holds no .xlsx workbook; save the sheet as .xlsx or CSV")
	}
	return nil
}

// sheetPart returns an empty part for a sheet that has none.
func (w *workbook) sheetPart(name string) *xmlPart {
	return cmp.Or(w.parts[w.related(w.main, w.parts[w.main].sheetIDs[name])], new(xmlPart))
}

// withUsualNames returns the archive with its strings and styles under the only names by which the library finds them.
func (w *workbook) withUsualNames(archive *zip.Reader, content *io.SectionReader) (*io.SectionReader, error) {
	renamed := map[string]string{}
	for _, kind := range []string{"sharedStrings", "styles"} {
		if name, usual := w.related(w.main, kind), "xl/"+kind+".xml"; name != "" && name != partName(usual) {
			renamed[name] = usual
		}
	}
	if len(renamed) == 0 {
		return content, nil
	}
	var file bytes.Buffer
	copied := zip.NewWriter(&file)
	for _, member := range archive.File {
		entry := *member
		entry.Name = cmp.Or(renamed[partName(member.Name)], member.Name)
		if err := copied.Copy(&entry); err != nil {
			return nil, err
		}
	}
	err := copied.Close()
	return inMemory(file.Bytes()), err
}
