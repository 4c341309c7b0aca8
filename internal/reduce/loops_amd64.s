//go:build !weft_portable

#include "textflag.h"

// Each function is two loops, AVX2(...) and then AVX512(...). A loop loads operands into vector
// registers 0 and 1, combines them into 0 and stores that. Registers 2 and 3 are scratch.

#define LOOP(label)       PCALIGN $32; label:
#define NEXT(label, step) ADDQ $step, AX; CMPQ AX, CX; JB label; VZEROUPPER; RET

#define A   (SI)(AX*1)
#define B   (DX)(AX*1)
#define DST (DI)(AX*1)

// Registers 4, 5 and 6 hold 0xffffffff, 0x7fff and 1 in each 32-bit lane.
#define AVX2(FORMAT, COMBINE)   \
	MOVQ     dst+0(FP), DI;     \
	MOVQ     a+8(FP), SI;       \
	MOVQ     b+16(FP), DX;      \
	MOVQ     n+24(FP), CX;      \
	XORL     AX, AX;            \
	CMPQ     width+32(FP), $64; \
	JEQ      avx512;            \
	VPCMPEQD Y4, Y4, Y4;        \
	VPSRLD   $17, Y4, Y5;       \
	VPSRLD   $31, Y4, Y6;       \
	FORMAT(COMBINE)

#define AVX512(FORMAT, COMBINE)   \
avx512:                           \
	VPTERNLOGD $0xff, Z4, Z4, Z4; \
	VPSRLD     $17, Z4, Z5;       \
	VPSRLD     $31, Z4, Z6;       \
	FORMAT(COMBINE)

// The formats. The 16-bit floats are widened to float32, so they advance by half a register.

#define PLAIN_Y(COMBINE) LOOP(y); VMOVDQU A, Y0; VMOVDQU B, Y1; COMBINE; VMOVDQU Y0, DST; NEXT(y, 32)
#define PLAIN_Z(COMBINE) LOOP(z); VMOVDQU64 A, Z0; VMOVDQU64 B, Z1; COMBINE; VMOVDQU64 Z0, DST; NEXT(z, 64)

#define FLOAT16_Y(COMBINE) LOOP(y); VCVTPH2PS A, Y0; VCVTPH2PS B, Y1; COMBINE; VCVTPS2PH $0, Y0, DST; NEXT(y, 16)
#define FLOAT16_Z(COMBINE) LOOP(z); VCVTPH2PS A, Z0; VCVTPH2PS B, Z1; COMBINE; VCVTPS2PH $0, Z0, DST; NEXT(z, 32)

#define BFLOAT16_Y(COMBINE) \
	LOOP(y); WIDEN(A, Y0); WIDEN(B, Y1); COMBINE; ROUND(VPAND, Y0, Y2, Y5, Y6); \
	VEXTRACTI128 $1, Y0, X1; VPACKUSDW X1, X0, X0; VMOVDQU X0, DST; NEXT(y, 16)
#define BFLOAT16_Z(COMBINE) \
	LOOP(z); WIDEN(A, Z0); WIDEN(B, Z1); COMBINE; ROUND(VPANDD, Z0, Z2, Z5, Z6); \
	VPMOVDW Z0, DST; NEXT(z, 32)

#define WIDEN(from, v) VPMOVZXWD from, v; VPSLLD $16, v, v

// As roundOff; the processor's own conversion flushes subnormals. Only our NaN wraps around, and
// taking the maximum restores it.
#define ROUND(AND, v, t, belowHalf, one) \
	VPSRLD  $16, v, t;                   \
	AND     one, t, t;                   \
	VPADDD  belowHalf, t, t;             \
	VPADDD  v, t, t;                     \
	VPMAXUD t, v, v;                     \
	VPSRLD  $16, v, v

// The ways to combine floats. A lane that compares as unordered gets every bit set.

#define UNORDERED $3

#define ARITHMETIC_Y(OP, CMP)       OP Y1, Y0, Y0; CMP UNORDERED, Y0, Y0, Y2; VPOR Y2, Y0, Y0
#define ARITHMETIC_Z(OP, CMP, MOVE) OP Z1, Z0, Z0; CMP UNORDERED, Z0, Z0, K1; MOVE Z4, K1, Z0

// VMIN and VMAX take -0 and +0 as equal and return the second, so ask both ways and merge the signs.
#define EXTREME_Y(OP, MERGE, CMP) \
	CMP   UNORDERED, Y1, Y0, Y2;  \
	OP    Y0, Y1, Y3;             \
	OP    Y1, Y0, Y0;             \
	MERGE Y3, Y0, Y0;             \
	VPOR  Y2, Y0, Y0

// VRANGE puts -0 below +0, but passes over a quiet NaN.
#define LEAST    $4
#define GREATEST $5
#define EXTREME_Z(RANGE, which, CMP, MOVE) \
	CMP   UNORDERED, Z1, Z0, K1;           \
	RANGE which, Z1, Z0, Z0;               \
	MOVE  Z4, K1, Z0

// The ways to combine integers. Most are one instruction at either width.

#define ONE_Y(OP)  OP Y1, Y0, Y0
#define ONE_Z(OP)  OP Z1, Z0, Z0
#define EITHER(OP) AVX2(PLAIN_Y, ONE_Y(OP)); AVX512(PLAIN_Z, ONE_Z(OP))

// There is no product of bytes. Multiply words, for their low bytes and then for their high ones.
#define PRODUCT8(OR, x, y, low) \
	VPMULLW y, x, low;          \
	VPSLLW  $8, low, low;       \
	VPSRLW  $8, low, low;       \
	VPSRLW  $8, x, x;           \
	VPSRLW  $8, y, y;           \
	VPMULLW y, x, x;            \
	VPSLLW  $8, x, x;           \
	OR      low, x, x

// AVX2 multiplies only 32 by 32 bits: low*low + (high*low + low*high) << 32.
#define PRODUCT64_Y       \
	VPSRLQ   $32, Y0, Y2; \
	VPSRLQ   $32, Y1, Y3; \
	VPMULUDQ Y1, Y2, Y2;  \
	VPMULUDQ Y0, Y3, Y3;  \
	VPADDQ   Y3, Y2, Y2;  \
	VPSLLQ   $32, Y2, Y2; \
	VPMULUDQ Y1, Y0, Y0;  \
	VPADDQ   Y2, Y0, Y0

// Nor has it a 64-bit minimum. These take Y1 in the lanes where x > y. Unsigned order is signed
// order, reversed where the top bits differ.
#define IF_GREATER(x, y) VPCMPGTQ y, x, Y2; VBLENDVPD Y2, Y1, Y0, Y0
#define IF_ABOVE(x, y)   VPCMPGTQ y, x, Y2; VPXOR x, Y2, Y2; VPXOR y, Y2, Y2; VBLENDVPD Y2, Y1, Y0, Y0

TEXT ·and(SB), NOSPLIT, $0-40
	AVX2(PLAIN_Y, ONE_Y(VPAND))
	AVX512(PLAIN_Z, ONE_Z(VPANDD))

TEXT ·or(SB), NOSPLIT, $0-40
	AVX2(PLAIN_Y, ONE_Y(VPOR))
	AVX512(PLAIN_Z, ONE_Z(VPORD))

TEXT ·xor(SB), NOSPLIT, $0-40
	AVX2(PLAIN_Y, ONE_Y(VPXOR))
	AVX512(PLAIN_Z, ONE_Z(VPXORD))

TEXT ·sum8(SB), NOSPLIT, $0-40
	EITHER(VPADDB)

TEXT ·sum16(SB), NOSPLIT, $0-40
	EITHER(VPADDW)

TEXT ·sum32(SB), NOSPLIT, $0-40
	EITHER(VPADDD)

TEXT ·sum64(SB), NOSPLIT, $0-40
	EITHER(VPADDQ)

TEXT ·product8(SB), NOSPLIT, $0-40
	AVX2(PLAIN_Y, PRODUCT8(VPOR, Y0, Y1, Y2))
	AVX512(PLAIN_Z, PRODUCT8(VPORD, Z0, Z1, Z2))

TEXT ·product16(SB), NOSPLIT, $0-40
	EITHER(VPMULLW)

TEXT ·product32(SB), NOSPLIT, $0-40
	EITHER(VPMULLD)

TEXT ·product64(SB), NOSPLIT, $0-40
	AVX2(PLAIN_Y, PRODUCT64_Y)
	AVX512(PLAIN_Z, ONE_Z(VPMULLQ))

TEXT ·minInt8(SB), NOSPLIT, $0-40
	EITHER(VPMINSB)

TEXT ·minInt16(SB), NOSPLIT, $0-40
	EITHER(VPMINSW)

TEXT ·minInt32(SB), NOSPLIT, $0-40
	EITHER(VPMINSD)

TEXT ·minInt64(SB), NOSPLIT, $0-40
	AVX2(PLAIN_Y, IF_GREATER(Y0, Y1))
	AVX512(PLAIN_Z, ONE_Z(VPMINSQ))

TEXT ·minUint8(SB), NOSPLIT, $0-40
	EITHER(VPMINUB)

TEXT ·minUint16(SB), NOSPLIT, $0-40
	EITHER(VPMINUW)

TEXT ·minUint32(SB), NOSPLIT, $0-40
	EITHER(VPMINUD)

TEXT ·minUint64(SB), NOSPLIT, $0-40
	AVX2(PLAIN_Y, IF_ABOVE(Y0, Y1))
	AVX512(PLAIN_Z, ONE_Z(VPMINUQ))

TEXT ·maxInt8(SB), NOSPLIT, $0-40
	EITHER(VPMAXSB)

TEXT ·maxInt16(SB), NOSPLIT, $0-40
	EITHER(VPMAXSW)

TEXT ·maxInt32(SB), NOSPLIT, $0-40
	EITHER(VPMAXSD)

TEXT ·maxInt64(SB), NOSPLIT, $0-40
	AVX2(PLAIN_Y, IF_GREATER(Y1, Y0))
	AVX512(PLAIN_Z, ONE_Z(VPMAXSQ))

TEXT ·maxUint8(SB), NOSPLIT, $0-40
	EITHER(VPMAXUB)

TEXT ·maxUint16(SB), NOSPLIT, $0-40
	EITHER(VPMAXUW)

TEXT ·maxUint32(SB), NOSPLIT, $0-40
	EITHER(VPMAXUD)

TEXT ·maxUint64(SB), NOSPLIT, $0-40
	AVX2(PLAIN_Y, IF_ABOVE(Y1, Y0))
	AVX512(PLAIN_Z, ONE_Z(VPMAXUQ))

TEXT ·sumFloat16(SB), NOSPLIT, $0-40
	AVX2(FLOAT16_Y, ARITHMETIC_Y(VADDPS, VCMPPS))
	AVX512(FLOAT16_Z, ARITHMETIC_Z(VADDPS, VCMPPS, VMOVAPS))

TEXT ·productFloat16(SB), NOSPLIT, $0-40
	AVX2(FLOAT16_Y, ARITHMETIC_Y(VMULPS, VCMPPS))
	AVX512(FLOAT16_Z, ARITHMETIC_Z(VMULPS, VCMPPS, VMOVAPS))

TEXT ·minFloat16(SB), NOSPLIT, $0-40
	AVX2(FLOAT16_Y, EXTREME_Y(VMINPS, VPOR, VCMPPS))
	AVX512(FLOAT16_Z, EXTREME_Z(VRANGEPS, LEAST, VCMPPS, VMOVAPS))

TEXT ·maxFloat16(SB), NOSPLIT, $0-40
	AVX2(FLOAT16_Y, EXTREME_Y(VMAXPS, VPAND, VCMPPS))
	AVX512(FLOAT16_Z, EXTREME_Z(VRANGEPS, GREATEST, VCMPPS, VMOVAPS))

TEXT ·sumBFloat16(SB), NOSPLIT, $0-40
	AVX2(BFLOAT16_Y, ARITHMETIC_Y(VADDPS, VCMPPS))
	AVX512(BFLOAT16_Z, ARITHMETIC_Z(VADDPS, VCMPPS, VMOVAPS))

TEXT ·productBFloat16(SB), NOSPLIT, $0-40
	AVX2(BFLOAT16_Y, ARITHMETIC_Y(VMULPS, VCMPPS))
	AVX512(BFLOAT16_Z, ARITHMETIC_Z(VMULPS, VCMPPS, VMOVAPS))

TEXT ·minBFloat16(SB), NOSPLIT, $0-40
	AVX2(BFLOAT16_Y, EXTREME_Y(VMINPS, VPOR, VCMPPS))
	AVX512(BFLOAT16_Z, EXTREME_Z(VRANGEPS, LEAST, VCMPPS, VMOVAPS))

TEXT ·maxBFloat16(SB), NOSPLIT, $0-40
	AVX2(BFLOAT16_Y, EXTREME_Y(VMAXPS, VPAND, VCMPPS))
	AVX512(BFLOAT16_Z, EXTREME_Z(VRANGEPS, GREATEST, VCMPPS, VMOVAPS))

TEXT ·sumFloat32(SB), NOSPLIT, $0-40
	AVX2(PLAIN_Y, ARITHMETIC_Y(VADDPS, VCMPPS))
	AVX512(PLAIN_Z, ARITHMETIC_Z(VADDPS, VCMPPS, VMOVAPS))

TEXT ·productFloat32(SB), NOSPLIT, $0-40
	AVX2(PLAIN_Y, ARITHMETIC_Y(VMULPS, VCMPPS))
	AVX512(PLAIN_Z, ARITHMETIC_Z(VMULPS, VCMPPS, VMOVAPS))

TEXT ·minFloat32(SB), NOSPLIT, $0-40
	AVX2(PLAIN_Y, EXTREME_Y(VMINPS, VPOR, VCMPPS))
	AVX512(PLAIN_Z, EXTREME_Z(VRANGEPS, LEAST, VCMPPS, VMOVAPS))

TEXT ·maxFloat32(SB), NOSPLIT, $0-40
	AVX2(PLAIN_Y, EXTREME_Y(VMAXPS, VPAND, VCMPPS))
	AVX512(PLAIN_Z, EXTREME_Z(VRANGEPS, GREATEST, VCMPPS, VMOVAPS))

TEXT ·sumFloat64(SB), NOSPLIT, $0-40
	AVX2(PLAIN_Y, ARITHMETIC_Y(VADDPD, VCMPPD))
	AVX512(PLAIN_Z, ARITHMETIC_Z(VADDPD, VCMPPD, VMOVAPD))

TEXT ·productFloat64(SB), NOSPLIT, $0-40
	AVX2(PLAIN_Y, ARITHMETIC_Y(VMULPD, VCMPPD))
	AVX512(PLAIN_Z, ARITHMETIC_Z(VMULPD, VCMPPD, VMOVAPD))

TEXT ·minFloat64(SB), NOSPLIT, $0-40
	AVX2(PLAIN_Y, EXTREME_Y(VMINPD, VPOR, VCMPPD))
	AVX512(PLAIN_Z, EXTREME_Z(VRANGEPD, LEAST, VCMPPD, VMOVAPD))

TEXT ·maxFloat64(SB), NOSPLIT, $0-40
	AVX2(PLAIN_Y, EXTREME_Y(VMAXPD, VPAND, VCMPPD))
	AVX512(PLAIN_Z, EXTREME_Z(VRANGEPD, GREATEST, VCMPPD, VMOVAPD))
