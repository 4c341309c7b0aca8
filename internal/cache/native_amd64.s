//go:build !weft_portable

#include "textflag.h"

// The assembler lacks this. The oldest processors take it for a no-op.
#define PREFETCHW_AX BYTE $0x0f; BYTE $0x0d; BYTE $0x08

TEXT ·Publish(SB), NOSPLIT, $0-24
	MOVQ word+0(FP), CX
	MOVQ value+8(FP), BX
	MOVQ next+16(FP), AX
	MOVQ BX, (CX)
	PREFETCHW_AX
	LOCK
	ORQ  $0, value+8(FP)
	RET

TEXT ·Claim(SB), NOSPLIT, $0-8
	MOVQ p+0(FP), AX
	PREFETCHW_AX
	RET

TEXT ·Pause(SB), NOSPLIT, $0-8
	MOVQ times+0(FP), CX

again:
	PAUSE
	DECQ CX
	JG   again
	RET

TEXT ·streamLines(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX

	PCALIGN $32

line:
	MOVOU  (SI), X0
	MOVOU  16(SI), X1
	MOVOU  32(SI), X2
	MOVOU  48(SI), X3
	MOVNTO X0, (DI)
	MOVNTO X1, 16(DI)
	MOVNTO X2, 32(DI)
	MOVNTO X3, 48(DI)
	ADDQ   $64, SI
	ADDQ   $64, DI
	SUBQ   $64, CX
	JG     line

	SFENCE // these stores keep no order with later ones
	RET

TEXT ·copyLines(SB), NOSPLIT, $0-24
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ n+16(FP), CX
	XORL AX, AX

	PCALIGN $32

line:
	VMOVDQU (SI)(AX*1), Y0
	VMOVDQU 32(SI)(AX*1), Y1
	VMOVDQA Y0, (DI)(AX*1)
	VMOVDQA Y1, 32(DI)(AX*1)
	ADDQ    $64, AX
	CMPQ    AX, CX
	JB      line

	VZEROUPPER
	RET

TEXT ·isAMD(SB), NOSPLIT, $0-1
	XORL  AX, AX
	CPUID
	CMPL  BX, $0x68747541 // "Auth", of "AuthenticAMD"
	SETEQ ret+0(FP)
	RET
