#include "textflag.h"

TEXT ·relax(SB), NOSPLIT, $0-0
	PAUSE
	RET

// The assembler has no PREFETCHW, which is 0F 0D /1.
#define PREFETCHW_AX BYTE $0x0F; BYTE $0x0D; BYTE $0x08

TEXT ·claim(SB), NOSPLIT, $0-8
	MOVQ line+0(FP), AX
	PREFETCHW_AX
	ADDQ $64, AX
	PREFETCHW_AX
	ADDQ $64, AX
	PREFETCHW_AX
	ADDQ $64, AX
	PREFETCHW_AX
	RET
