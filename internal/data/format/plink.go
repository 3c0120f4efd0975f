package format

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/data/record"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A .bed file is these bytes, a 1, and then for each variant two bits for each sample, from the low end of a byte.
const (
	plinkMagic  = "\x6c\x1b"
	plinkHeader = plinkMagic + "\x01"
)

// genotypes are those of a .bed file, which stay in it until they are asked for.
type genotypes struct {
	FIDs, IIDs []string        // of each sample
	Alleles    []table.Alleles // of each variant, with the counted one first

	content *io.SectionReader
	samples int
	swapped []bool // for each variant, whether the second allele is counted in place of the first
}

// copiesIn gives the four genotypes of a byte.
var copiesIn = func() (table [256][4]float64) {
	copies := [4]float64{2, math.NaN(), 1, 0}
	for code := range table {
		table[code] = [4]float64{copies[code&3], copies[code>>2&3], copies[code>>4&3], copies[code>>6]}
	}
	return table
}()

func parsePLINK(_ context.Context, in input, opts Options) (*File, error) {
	switch {
	case opts.Transpose:
		return nil, option.Errorf("a PLINK file says which are its samples, so %v does not apply", option.Transpose)
	case !begins(in.content, plinkHeader):
		return nil, errors.New("not a .bed file in the order of variants; write one with plink --make-bed")
	}
	b := &budget{Options: opts}
	stem := strings.TrimSuffix(in.name, ".gz")
	stem = strings.TrimSuffix(stem, filepath.Ext(stem))
	g := &genotypes{content: in.content}
	phenotypes, err := g.readFam(stem+".fam", b)
	if err != nil {
		return nil, err
	}
	variants, alleles, err := readBim(stem+".bim", b)
	if err != nil {
		return nil, err
	}
	n, d := len(phenotypes), len(variants)
	g.samples, g.Alleles = n, alleles
	g.swapped = make([]bool, d)
	if err := g.checkShape(); err != nil {
		return nil, err
	}
	f := newFile(n, d, g.array(d))
	f.Bound = 2
	f.Names, f.Labels, f.Genotypes = variants, phenotypes, g
	if !isInFile(in.content) {
		f.Held = in.content.Size()
	}
	return f, nil
}

func isInFile(content *io.SectionReader) bool {
	outer, _, _ := content.Outer()
	_, ok := outer.(*os.File)
	return ok
}

// CountSecondAllele makes variant j count its other allele. It must come before any genotype is read.
func (g *genotypes) CountSecondAllele(j int) {
	g.swapped[j], g.Alleles[j] = true, g.Alleles[j].Swapped()
}

// array returns the genotypes of so many variants as a store.
func (g *genotypes) array(variants int) table.Array {
	narrow := &table.NarrowValues{Encoding: backend.Encoding{Kind: backend.Genotype, Bits: 2}, Read: g.readPacked}
	return table.Array{Rows: g.samples, Cols: variants, Read: g.read, Narrow: narrow, CallCost: 1024}
}

// stride returns the bytes of a variant.
func (g *genotypes) stride() int { return (g.samples + 3) / 4 }

// offset returns that of the byte which holds value number at, counting by variants.
func (g *genotypes) offset(at int) int64 {
	return int64(len(plinkHeader) + at/g.samples*g.stride() + at%g.samples/4)
}

func (g *genotypes) checkShape() error {
	n, d := g.samples, len(g.Alleles)
	if need := g.offset(n * d); need != g.content.Size() {
		return fmt.Errorf("it has %d bytes, and the %s of the .fam file and the %s of the .bim file call for %d: one of the three is cut short, or of another set",
			g.content.Size(), phrase.Count(n, "sample"), phrase.Count(d, "variant"), need)
	}
	// A .fam file that lacks a line or two may give the same size. Genotypes then lie in the bits that fill the last byte.
	const mostVariants = 256
	var fillers []byte
	for j := 0; j < min(d, mostVariants) && n%4 != 0; j++ {
		var last [1]byte
		if _, err := g.content.ReadAt(last[:], g.offset(j*n+n-1)); err != nil {
			return err
		}
		fillers = append(fillers, last[0]>>(n%4*2))
	}
	if len(slices.Compact(fillers)) > 1 {
		return fmt.Errorf("it has more samples than the %d of the .fam file; to drop samples, use plink --remove", n)
	}
	return nil
}

// read decodes the genotypes from number at on, counting by variants.
func (g *genotypes) read(dst []float64, at int) error {
	start := g.offset(at)
	packed := make([]byte, g.offset(at+len(dst)-1)+1-start)
	if err := g.readPacked(packed, int(start)-len(plinkHeader)); err != nil {
		return err
	}
	for len(dst) > 0 {
		i := at % g.samples
		count := min(g.samples-i, len(dst))
		unpackGenotypes(dst[:count], packed[g.offset(at)-start:], i%4)
		dst, at = dst[count:], at+count
	}
	return nil
}

// readPacked reads genotypes as they are stored, but counts the second allele where that is asked for.
func (g *genotypes) readPacked(dst []byte, offset int) error {
	if _, err := g.content.ReadAt(dst, int64(len(plinkHeader)+offset)); err != nil {
		return err
	}
	for len(dst) > 0 {
		count := min(g.stride()-offset%g.stride(), len(dst))
		if g.swapped[offset/g.stride()] {
			swapHomozygotes(dst[:count])
		}
		dst, offset = dst[count:], offset+count
	}
	return nil
}

// swapHomozygotes exchanges the codes 00 and 11, which are those whose two bits are equal.
func swapHomozygotes(packed []byte) {
	for k, four := range packed {
		equal := ^(four ^ four>>1) & 0b01010101
		packed[k] = four ^ (equal | equal<<1)
	}
}

// unpackGenotypes skips so many of the first byte.
func unpackGenotypes(dst []float64, packed []byte, skip int) {
	dst = dst[copy(dst, copiesIn[packed[0]][skip:]):]
	for _, code := range packed[1:] {
		if len(dst) <= 4 {
			copy(dst, copiesIn[code][:])
			return
		}
		four := &copiesIn[code]
		dst[0], dst[1], dst[2], dst[3] = four[0], four[1], four[2], four[3]
		dst = dst[4:]
	}
}

// eachPLINKLine visits the six fields of each line of a .bim or a .fam file.
func eachPLINKLine(path string, b *budget, visit func(fields []string)) error {
	text, err := readBeside(path, b)
	if err != nil {
		return table.InFile(path, err)
	}
	var fields []string
	for _, line := range record.Lines(text) {
		fields = slices.AppendSeq(fields[:0], strings.FieldsSeq(line.Text))
		if len(fields) == 0 {
			continue
		}
		if len(fields) < 6 {
			return fmt.Errorf("%s: line %d has %s, and needs 6", path, line.Line, phrase.Count(len(fields), "field"))
		}
		visit(fields)
	}
	if strings.TrimSpace(text) == "" {
		return fmt.Errorf("%s is empty", path)
	}
	return nil
}

func readBeside(path string, b *budget) (string, error) {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return "", errors.New("there is no such file, and a .bed file needs its .bim and .fam beside it")
	}
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	text, err := b.decode(io.NewSectionReader(file, 0, info.Size()))
	if err != nil {
		return "", err
	}
	return text, b.spend(2, record.Size(text))
}

// readFam reads lines of family, individual, father, mother, sex and phenotype.
func (g *genotypes) readFam(path string, b *budget) (phenotypes []string, err error) {
	err = eachPLINKLine(path, b, func(fields []string) {
		g.FIDs = append(g.FIDs, table.Normalize(fields[0]))
		g.IIDs = append(g.IIDs, table.Normalize(fields[1]))
		phenotypes = append(phenotypes, fields[5])
	})
	return phenotypes, err
}

// readBim reads lines of chromosome, name, centimorgans, position and two alleles.
func readBim(path string, b *budget) (names []string, alleles []table.Alleles, err error) {
	spellings := map[string]string{} // so that the alleles share their memory, and hold none of the text
	allele := func(field string) string {
		if spellings[field] == "" {
			spellings[field] = strings.Clone(strings.ToUpper(field))
		}
		return spellings[field]
	}
	err = eachPLINKLine(path, b, func(fields []string) {
		name := fields[1]
		if name == "." {
			name = fields[0] + ":" + fields[3]
		}
		names, alleles = append(names, table.Normalize(name)), append(alleles, table.Alleles{allele(fields[4]), allele(fields[5])})
	})
	return names, alleles, err
}
