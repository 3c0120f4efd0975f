#include "textflag.h"

// Both loops take 16 values at a time, from SI at the index AX, which runs up to CX.

// FOLD combines all lanes of four registers in the first lane of x, the lower half of a.
#define FOLD(op, a, b, c, d, x) \
	op           b, a, a; \
	op           d, c, c; \
	op           c, a, a; \
	VEXTRACTF128 $1, a, X8; \
	op           X8, x, x; \
	VPERMILPD    $1, x, X8; \
	op           X8, x, x

// Where a value is NaN, VMINPD and VMAXPD return the operand that is written first.
#define EXTREMES(offset, least, greatest) \
	VMOVUPD offset(SI)(AX*8), Y8; \
	VMINPD  least, Y8, least; \
	VMAXPD  greatest, Y8, greatest

// func extremesInVectors(values []float64) (least, greatest float64)
TEXT ·extremesInVectors(SB), NOSPLIT, $0-40
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), CX
	XORQ AX, AX
	VZEROALL

loop:
	EXTREMES(0, Y0, Y4)
	EXTREMES(32, Y1, Y5)
	EXTREMES(64, Y2, Y6)
	EXTREMES(96, Y3, Y7)
	ADDQ $16, AX
	CMPQ AX, CX
	JLT  loop

	FOLD(VMINPD, Y0, Y1, Y2, Y3, X0)
	FOLD(VMAXPD, Y4, Y5, Y6, Y7, X4)
	VMOVSD X0, least+24(FP)
	VMOVSD X4, greatest+32(FP)
	VZEROUPPER
	RET

// TERM follows EXTREMES, which leaves the values in Y8.
#define TERM(offset, sum) \
	VCVTPS2PD   offset(R8)(AX*4), Y9; \
	VCVTPS2PD   offset(R9)(AX*4), Y10; \
	VSUBPD      Y9, Y8, Y8; \
	VMULPD      Y10, Y8, Y8; \
	VFMADD231PD Y8, Y8, sum

// func distanceInVectors(values []float64, centers, factors []float32) (sum, least, greatest float64)
TEXT ·distanceInVectors(SB), NOSPLIT, $0-96
	MOVQ values_base+0(FP), SI
	MOVQ values_len+8(FP), CX
	MOVQ centers_base+24(FP), R8
	MOVQ factors_base+48(FP), R9
	XORQ AX, AX
	VZEROALL

loop:
	EXTREMES(0, Y0, Y4)
	TERM(0, Y11)
	EXTREMES(32, Y1, Y5)
	TERM(16, Y12)
	EXTREMES(64, Y2, Y6)
	TERM(32, Y13)
	EXTREMES(96, Y3, Y7)
	TERM(48, Y14)
	ADDQ $16, AX
	CMPQ AX, CX
	JLT  loop

	FOLD(VADDPD, Y11, Y12, Y13, Y14, X11)
	FOLD(VMINPD, Y0, Y1, Y2, Y3, X0)
	FOLD(VMAXPD, Y4, Y5, Y6, Y7, X4)
	VMOVSD X11, sum+72(FP)
	VMOVSD X0, least+80(FP)
	VMOVSD X4, greatest+88(FP)
	VZEROUPPER
	RET
