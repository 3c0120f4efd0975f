package backend

import "math"

// An Encoding is a way to store a number in fewer than 64 bits, the low ones first.
type Encoding struct {
	Kind NumberKind
	Bits int
}

// A NumberKind says what the bits of an [Encoding] mean.
type NumberKind int

// The kinds of numbers.
const (
	Unsigned NumberKind = iota // of 8, 16 or 32 bits
	Signed                     // of 8, 16 or 32 bits, in two's complement
	Float                      // of 16 or 32 bits, as IEEE 754 defines them
	Boolean                    // of 8 bits: 0, or else 1
	Genotype                   // of 2 bits, as PLINK's .bed has them: 2, NaN, 1 and 0
)

// Decode defines the value of some bits. Every backend agrees with it exactly.
func (e Encoding) Decode(bits uint64) float64 {
	switch e.Kind {
	case Unsigned:
		return float64(bits)
	case Signed:
		unused := 64 - e.Bits
		return float64(int64(bits<<unused) >> unused)
	case Boolean:
		return float64(min(bits, 1))
	case Genotype:
		return [4]float64{2, math.NaN(), 1, 0}[bits]
	}
	if e.Bits == 16 {
		return fromFloat16(bits)
	}
	return float64(math.Float32frombits(uint32(bits)))
}

// fromFloat16 returns ±2^(e−25)·(1024 + f) for the exponent e and the fraction f, or ±2^−24·f where e = 0.
func fromFloat16(bits uint64) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	var value float64
	switch {
	case exponent == 0:
		value = math.Ldexp(fraction, -24)
	case exponent < 31:
		value = math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		value = math.Inf(1)
	default:
		value = math.NaN()
	}
	if bits>>15 == 1 {
		return -value
	}
	return value
}

// Size returns the whole bytes that so many numbers take.
func (e Encoding) Size(count int) int { return (count*e.Bits + 7) / 8 }

// Packed is a matrix on the host in a narrow encoding. Its columns follow one
// another, and each starts at a whole byte.
type Packed struct {
	Encoding
	Rows, Cols int
	Bytes      []byte
}

// At returns entry (i, j).
func (p Packed) At(i, j int) float64 {
	start := 8*j*p.Size(p.Rows) + i*p.Bits
	var bits uint64
	for k, b := range p.Bytes[start/8:][:p.Size(1)] {
		bits |= uint64(b) << (8 * k)
	}
	return p.Decode(bits >> (start % 8) & (1<<p.Bits - 1))
}
