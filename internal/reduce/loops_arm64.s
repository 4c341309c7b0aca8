//go:build !weft_portable

#include "textflag.h"

// Go's assembler lacks most of these instructions, so they are encoded here, under Arm's names.
// VECTOR(op, m, n, d) is Vd = Vn op Vm.
#define VECTOR(op, m, n, d) WORD $((op) | m<<16 | n<<5 | d)
#define CONVERT(op, n, d)   WORD $((op) | n<<5 | d)

#define IADD   0x4e208400 // ADD
#define IMUL   0x4e209c00 // MUL
#define SMIN   0x4e206c00
#define SMAX   0x4e206400
#define UMIN   0x6e206c00
#define UMAX   0x6e206400
#define CMGT   0x4e203400
#define CMHI   0x6e203400
#define UQADD  0x6e200c00
#define ORNOT  0x4ee01c00 // ORN
#define FADD   0x4e20d400
#define FMUL   0x6e20dc00
#define FMIN   0x4ea0f400
#define FMAX   0x4e20f400
#define FCMEQ  0x4e20e400
#define FCVTL  0x0e217800
#define FCVTL2 0x4e217800
#define FCVTN  0x0e216800
#define FCVTN2 0x4e216800

// The lanes' type, to be added to an instruction.
#define I8  (0<<22)
#define I16 (1<<22)
#define I32 (2<<22)
#define I64 (3<<22)
#define F32 (0<<22)
#define F64 (1<<22)

// The loop loads operands into V0 and V1, combines them into V0 and stores that. V2 to V4 are scratch.
#define LOOP(COMBINE)        \
	MOVD   dst+0(FP), R0;    \
	MOVD   a+8(FP), R1;      \
	MOVD   b+16(FP), R2;     \
	MOVD   n+24(FP), R3;     \
loop:                        \
	VLD1.P 16(R1), [V0.B16]; \
	VLD1.P 16(R2), [V1.B16]; \
	COMBINE;                 \
	VST1.P [V0.B16], 16(R0); \
	SUBS   $16, R3;          \
	BNE    loop;             \
	RET

#define BITWISE(OP) LOOP(BYTES(OP))
#define BYTES(OP)   OP V1.B16, V0.B16, V0.B16
#define INTEGER(op) LOOP(VECTOR(op, 1, 0, 0))

// There is no 64-bit minimum. This takes V1 in the lanes where Vx compares greater than Vy.
#define IF_GREATER(compare, x, y) VECTOR(compare+I64, y, x, 2); VBIT V2.B16, V1.B16, V0.B16

// Nor is there a 64-bit product.
#define PRODUCT64(i) VMOV V0.D[i], R4; VMOV V1.D[i], R5; MUL R5, R4; VMOV R4, V0.D[i]

// Vx = Vx op Vy, with every bit set in a lane that differs from itself.
#define FLOAT(op, lanes, y, x)    \
	VECTOR(op+lanes, y, x, x);    \
	VECTOR(FCMEQ+lanes, x, x, 4); \
	VECTOR(ORNOT, 4, x, x)

// The 16-bit floats are widened to float32: the low lanes in V2 and V3, the high ones in V0 and V1.
#define BOTH_HALVES(op) FLOAT(op, F32, 3, 2); FLOAT(op, F32, 1, 0)

#define FLOAT16(op)           LOOP(WIDEN_FLOAT16(0, 2); WIDEN_FLOAT16(1, 3); BOTH_HALVES(op); NARROW_FLOAT16)
#define WIDEN_FLOAT16(v, low) CONVERT(FCVTL, v, low); CONVERT(FCVTL2, v, v)
#define NARROW_FLOAT16        CONVERT(FCVTN, 2, 2); CONVERT(FCVTN2, 0, 2); VMOV V2.B16, V0.B16

// V5, V6 and V7 hold 0x7fff, 1 and 0 in each 32-bit lane.
#define BFLOAT16(op) \
	FILL(0x7fff, V5); FILL(1, V6); FILL(0, V7); \
	LOOP(WIDEN_BFLOAT16(V0, V2); WIDEN_BFLOAT16(V1, V3); BOTH_HALVES(op); NARROW_BFLOAT16)
#define FILL(value, v)         MOVD $value, R4; VDUP R4, v.S4
#define WIDEN_BFLOAT16(v, low) VZIP1 v.H8, V7.H8, low.H8; VZIP2 v.H8, V7.H8, v.H8
#define NARROW_BFLOAT16        ROUND(V2, 2); ROUND(V0, 0); VUZP2 V0.H8, V2.H8, V0.H8

// As roundOff, leaving the result in each lane's top half. The addition saturates, to keep our NaN.
#define ROUND(v, number)          \
	VUSHR $16, v.S4, V4.S4;       \
	VAND  V6.B16, V4.B16, V4.B16; \
	VADD  V5.S4, V4.S4, V4.S4;    \
	VECTOR(UQADD+I32, 4, number, number)

TEXT ·and(SB), NOSPLIT, $0-40
	BITWISE(VAND)

TEXT ·or(SB), NOSPLIT, $0-40
	BITWISE(VORR)

TEXT ·xor(SB), NOSPLIT, $0-40
	BITWISE(VEOR)

TEXT ·sum8(SB), NOSPLIT, $0-40
	INTEGER(IADD+I8)

TEXT ·sum16(SB), NOSPLIT, $0-40
	INTEGER(IADD+I16)

TEXT ·sum32(SB), NOSPLIT, $0-40
	INTEGER(IADD+I32)

TEXT ·sum64(SB), NOSPLIT, $0-40
	INTEGER(IADD+I64)

TEXT ·product8(SB), NOSPLIT, $0-40
	INTEGER(IMUL+I8)

TEXT ·product16(SB), NOSPLIT, $0-40
	INTEGER(IMUL+I16)

TEXT ·product32(SB), NOSPLIT, $0-40
	INTEGER(IMUL+I32)

TEXT ·product64(SB), NOSPLIT, $0-40
	LOOP(PRODUCT64(0); PRODUCT64(1))

TEXT ·minInt8(SB), NOSPLIT, $0-40
	INTEGER(SMIN+I8)

TEXT ·minInt16(SB), NOSPLIT, $0-40
	INTEGER(SMIN+I16)

TEXT ·minInt32(SB), NOSPLIT, $0-40
	INTEGER(SMIN+I32)

TEXT ·minInt64(SB), NOSPLIT, $0-40
	LOOP(IF_GREATER(CMGT, 0, 1))

TEXT ·minUint8(SB), NOSPLIT, $0-40
	INTEGER(UMIN+I8)

TEXT ·minUint16(SB), NOSPLIT, $0-40
	INTEGER(UMIN+I16)

TEXT ·minUint32(SB), NOSPLIT, $0-40
	INTEGER(UMIN+I32)

TEXT ·minUint64(SB), NOSPLIT, $0-40
	LOOP(IF_GREATER(CMHI, 0, 1))

TEXT ·maxInt8(SB), NOSPLIT, $0-40
	INTEGER(SMAX+I8)

TEXT ·maxInt16(SB), NOSPLIT, $0-40
	INTEGER(SMAX+I16)

TEXT ·maxInt32(SB), NOSPLIT, $0-40
	INTEGER(SMAX+I32)

TEXT ·maxInt64(SB), NOSPLIT, $0-40
	LOOP(IF_GREATER(CMGT, 1, 0))

TEXT ·maxUint8(SB), NOSPLIT, $0-40
	INTEGER(UMAX+I8)

TEXT ·maxUint16(SB), NOSPLIT, $0-40
	INTEGER(UMAX+I16)

TEXT ·maxUint32(SB), NOSPLIT, $0-40
	INTEGER(UMAX+I32)

TEXT ·maxUint64(SB), NOSPLIT, $0-40
	LOOP(IF_GREATER(CMHI, 1, 0))

TEXT ·sumFloat16(SB), NOSPLIT, $0-40
	FLOAT16(FADD)

TEXT ·productFloat16(SB), NOSPLIT, $0-40
	FLOAT16(FMUL)

TEXT ·minFloat16(SB), NOSPLIT, $0-40
	FLOAT16(FMIN)

TEXT ·maxFloat16(SB), NOSPLIT, $0-40
	FLOAT16(FMAX)

TEXT ·sumBFloat16(SB), NOSPLIT, $0-40
	BFLOAT16(FADD)

TEXT ·productBFloat16(SB), NOSPLIT, $0-40
	BFLOAT16(FMUL)

TEXT ·minBFloat16(SB), NOSPLIT, $0-40
	BFLOAT16(FMIN)

TEXT ·maxBFloat16(SB), NOSPLIT, $0-40
	BFLOAT16(FMAX)

TEXT ·sumFloat32(SB), NOSPLIT, $0-40
	LOOP(FLOAT(FADD, F32, 1, 0))

TEXT ·productFloat32(SB), NOSPLIT, $0-40
	LOOP(FLOAT(FMUL, F32, 1, 0))

TEXT ·minFloat32(SB), NOSPLIT, $0-40
	LOOP(FLOAT(FMIN, F32, 1, 0))

TEXT ·maxFloat32(SB), NOSPLIT, $0-40
	LOOP(FLOAT(FMAX, F32, 1, 0))

TEXT ·sumFloat64(SB), NOSPLIT, $0-40
	LOOP(FLOAT(FADD, F64, 1, 0))

TEXT ·productFloat64(SB), NOSPLIT, $0-40
	LOOP(FLOAT(FMUL, F64, 1, 0))

TEXT ·minFloat64(SB), NOSPLIT, $0-40
	LOOP(FLOAT(FMIN, F64, 1, 0))

TEXT ·maxFloat64(SB), NOSPLIT, $0-40
	LOOP(FLOAT(FMAX, F64, 1, 0))
