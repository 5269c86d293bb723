#include "go_asm.h"
#include "textflag.h"

// Each handler does one instr and jumps to the next one's. They all keep:
//
//	R9   the warp               R10  its frameBank          R11  the function's first instr
//	BX   the instr              R12  the instr to stop at   R13  the count of instrs done
//	R15  the active lanes, as does K7
//
// Only Z16 and up are used, so that no VZEROUPPER is needed.

#define HANDLER(name) TEXT name<>(SB), NOSPLIT|NOFRAME, $0

// GO_ON runs the instr in BX. Jumping to stop instead leaves the current one to the Go loop.
#define GO_ON \
	INCQ R13; CMPQ BX, R12; JAE stop; MOVQ instr_vector(BX), AX; TESTQ AX, AX; JZ stop; JMP AX; \
stop: \
	JMP leave<>(SB)
#define NEXT ADDQ $instr__size, BX; GO_ON

// ROW puts the address of an operand's row in a register.
#define ROW(field, to) \
	MOVL (field)(BX), to; MOVL to, CX; ANDL $3, CX; ANDL $-const_rowAlign, to; ADDQ warp_banks(R9)(CX*8), to

// ROWSn find the destination (DI) and n sources (SI, DX, R8).
#define DESTINATION MOVL instr_dst(BX), DI; ANDL $-const_rowAlign, DI; ADDQ R10, DI
#define ROWS1 DESTINATION; ROW(instr_src, SI)
#define ROWS2 ROWS1; ROW(instr_src+4, DX)
#define ROWS3 ROWS2; ROW(instr_src+8, R8)

// ALLn run STEP, which leaves the vector at an offset in Z16, over a row of n-bit results. The next
// instr can read a whole store sooner than a masked one, so a full warp has its own copy.
#define KEEP(MOVE, from, offset, lanes) MOVE from, K1, offset(DI); KSHIFTRD $lanes, K1, K1
#define WHOLE(MOVE, from, offset, lanes) MOVE from, offset(DI)
#define ROW32(PUT, STEP, A, B) STEP(0, A, B); PUT(VMOVDQU32, Z16, 0, 16); STEP(64, A, B); PUT(VMOVDQU32, Z16, 64, 16)
#define ROW64(PUT, STEP, A, B) \
	STEP(0, A, B); PUT(VMOVDQU64, Z16, 0, 8); STEP(64, A, B); PUT(VMOVDQU64, Z16, 64, 8); \
	STEP(128, A, B); PUT(VMOVDQU64, Z16, 128, 8); STEP(192, A, B); PUT(VMOVDQU64, Z16, 192, 8)
#define ALL(EACH, STEP, A, B) \
	CMPL R15, $-1; JNE some; EACH(WHOLE, STEP, A, B); \
next: \
	NEXT; \
some: \
	KMOVD K7, K1; EACH(KEEP, STEP, A, B); JMP next
#define ALL32(STEP, A, B) ALL(ROW32, STEP, A, B)
#define ALL64(STEP, A, B) ALL(ROW64, STEP, A, B)

// What may follow a step.
#define NONE(at)
#define PLUS_THIRD(at) VPADDQ at(R8), Z16, Z16
#define NAN MOVL $0x7fffffff, CX; VPBROADCASTD CX, Z19
#define CANONICAL(at) VCMPPS $3, Z16, Z16, K2; VMOVDQU32 Z19, K2, Z16

// The steps.
#define COPY(at, A, B) VMOVDQU64 at(SI), Z16
#define BINARY(at, OP, THEN) VMOVDQU64 at(SI), Z16; OP at(DX), Z16, Z16; THEN(at)
#define MULTIPLY_ADD(at, MUL, ADD) BINARY(at, MUL, NONE); ADD at(R8), Z16, Z16
#define FUSED(at, FMA, THEN) VMOVDQU64 at(SI), Z16; VMOVDQU64 at(DX), Z18; FMA at(R8), Z18, Z16; THEN(at)
#define UNARY(at, OP, B) OP at(SI), Z16
#define EXTEND(at, OP, B) OP (at/2)(SI), Z16
#define TRUNCATE(at, A, B) VMOVDQU64 (at*2)(SI), Z16; VMOVDQU64 (at*2+64)(SI), Z18; VPMOVQD Z16, Y16; VPMOVQD Z18, Y18; VINSERTI64X4 $1, Y18, Z16, Z16
#define WIDE(at, MUL, THEN) VPMOVZXDQ (at/2)(SI), Z16; VPMOVZXDQ (at/2)(DX), Z18; MUL Z18, Z16, Z16; THEN(at)
#define SHIFT(at, OP, B) VMOVDQU64 at(SI), Z16; VPMOVZXDQ (at/2)(DX), Z18; OP Z18, Z16, Z16
#define CONDITION KMOVD (R8), K2
#define CHOOSE(at, MOVE, lanes) VMOVDQU64 at(DX), Z16; MOVE at(SI), K2, Z16; KSHIFTRD lanes, K2, K2

#define BINARY32(OP) ROWS2; ALL32(BINARY, OP, NONE)
#define BINARY64(OP) ROWS2; ALL64(BINARY, OP, NONE)
#define SHIFT64(OP) ROWS2; ALL64(SHIFT, OP, NONE)

// SET_PREDICATE merges AX into the destination.
#define SET_PREDICATE XORL (DI), AX; ANDL R15, AX; XORL AX, (DI); NEXT

// A comparison gathers its lanes in K2, and xors them with the third source.
#define EQUAL $0
#define LESS $1
#define AT_MOST $2
#define TEST(at, OP, how, to) VMOVDQU64 at(SI), Z16; OP how, at(DX), Z16, to
#define COMPARED KMOVD K2, AX; XORL (R8), AX; SET_PREDICATE
#define COMPARE32(OP, how) ROWS3; TEST(0, OP, how, K2); TEST(64, OP, how, K3); KUNPCKWD K2, K3, K2; COMPARED
#define COMPARE64(OP, how) \
	ROWS3; TEST(0, OP, how, K2); TEST(64, OP, how, K3); TEST(128, OP, how, K4); TEST(192, OP, how, K5); \
	KUNPCKBW K2, K3, K2; KUNPCKBW K4, K5, K4; KUNPCKWD K2, K4, K2; COMPARED

// A load or a store of words is done here if every lane's word is in the instr's window, and is
// among the 32 from the first lane's on. These leave the window in R8, the first lane's offset in it
// in AX, and how far each lane's address lies past that lane's in Z16 and Z17; too far saturates.
#define FIRST_LANE \
	ROW(instr_src, SI); TZCNTL R15, DI; \
	MOVBLZX instr_window(BX), R8; IMULQ $wordWindow__size, R8; ADDQ warp_worker(R9), R8; ADDQ $worker_windows, R8; \
	CMPQ wordWindow_words(R8), $0; JEQ stop
#define DISTANCE(at, to) VMOVDQU64 at(SI), Z18; VPSUBQ Z20, Z18, Z18; VPMOVUSQD Z18, to
#define WIDE_ADDRESSES \
	FIRST_LANE; MOVQ (SI)(DI*8), AX; VPBROADCASTQ (SI)(DI*8), Z20; \
	ADDQ (instr_access+access_offset)(BX), AX; SUBQ wordWindow_start(R8), AX; \
	DISTANCE(0, Y16); DISTANCE(64, Y19); VINSERTI64X4 $1, Y19, Z16, Z16; \
	DISTANCE(128, Y17); DISTANCE(192, Y19); VINSERTI64X4 $1, Y19, Z17, Z17
#define NARROW_ADDRESSES \
	FIRST_LANE; MOVL (SI)(DI*4), AX; VPBROADCASTD (SI)(DI*4), Z20; ADDL (instr_access+access_offset)(BX), AX; \
	VMOVDQU32 (SI), Z16; VMOVDQU32 64(SI), Z17; VPSUBD Z20, Z16, Z16; VPSUBD Z20, Z17, Z17

// NEARBY leaves the first word's address in DX, how many words from there may be touched in CX, and
// the distances in words. Rotating makes a misaligned offset or distance too large.
#define NEARBY \
	MOVQ wordWindow_data(R8), DX; ADDQ AX, DX; \
	RORQ $2, AX; MOVQ wordWindow_words(R8), CX; SUBQ AX, CX; JLS stop; \
	MOVL $32, AX; CMPQ CX, AX; CMOVQHI AX, CX; VPBROADCASTD CX, Z20; \
	VPRORD $2, Z16, Z16; VPRORD $2, Z17, Z17; \
	VPCMPUD LESS, Z20, Z16, K2; VPCMPUD LESS, Z20, Z17, K3; REQUIRE_ALL; \
	PREFETCHT0 1024(DX); PREFETCHT0 1088(DX)
#define REQUIRE_ALL KUNPCKWD K2, K3, K2; KTESTD K7, K2; JCC stop

#define PICK(at, A, B) VMOVDQU64 Z18, Z16; VPERMI2D Z21, Z20, Z16; VMOVDQU64 Z17, Z18
#define LOAD \
	NEARBY; MOVL $-1, AX; BZHIL CX, AX, AX; KMOVD AX, K2; KSHIFTRD $16, K2, K3; \
	VMOVDQU32.Z (DX), K2, Z20; VMOVDQU32.Z 64(DX), K3, Z21; \
	VMOVDQU64 Z16, Z18; DESTINATION; ALL32(PICK, NONE, NONE)

// STORE also requires that the words are in the order of the lanes, with the same gaps.
#define STORE \
	NEARBY; VPBROADCASTD DI, Z20; VPADDD Z20, Z16, Z16; VPADDD Z20, Z17, Z17; \
	VPMOVZXBD laneNumbers<>+0(SB), Z18; VPMOVZXBD laneNumbers<>+16(SB), Z19; \
	VPCMPD EQUAL, Z18, Z16, K2; VPCMPD EQUAL, Z19, Z17, K3; REQUIRE_ALL; \
	NEGQ DI; LEAQ (DX)(DI*4), DI; ROW(instr_src+4, SI); KMOVD K7, K1; VMOVDQU32 (SI), Z16; VMOVDQU32 64(SI), Z17; \
	KEEP(VMOVDQU32, Z16, 0, 16); KEEP(VMOVDQU32, Z17, 64, 16); \
	MOVQ warp_worker(R9), AX; MOVB $1, (worker_stallState+stallState_progressed)(AX); NEXT

DATA laneNumbers<>+0(SB)/8, $0x0706050403020100
DATA laneNumbers<>+8(SB)/8, $0x0f0e0d0c0b0a0908
DATA laneNumbers<>+16(SB)/8, $0x1716151413121110
DATA laneNumbers<>+24(SB)/8, $0x1f1e1d1c1b1a1918
GLOBL laneNumbers<>(SB), RODATA|NOPTR, $32

TEXT ·runVectors(SB), NOSPLIT|NOFRAME, $0-48
	MOVQ   w+0(FP), R9
	MOVQ   code+8(FP), R11
	MOVL   pc+16(FP), BX
	MOVL   meet+20(FP), R12
	MOVL   m+24(FP), R15
	KMOVD  R15, K7
	MOVQ   warp_banks(R9), R10
	IMULQ  $instr__size, BX
	IMULQ  $instr__size, R12
	ADDQ   R11, BX
	ADDQ   R11, R12
	XORL   R13, R13
	MOVQ   instr_vector(BX), AX
	JMP    AX

// leave returns from runVectors, whose results lie at 32 and 40.
HANDLER(leave)
	MOVLQSX instr_pc(BX), AX
	MOVQ    AX, 40(SP)
	MOVQ    R13, 48(SP)
	RET

// A branch is done here if all lanes go the same way, and the turn is not over. Go cannot preempt
// this code, so a loop also stops now and then.
HANDLER(branch)
	MOVL R15, AX
	CMPB instr_guarded(BX), $0
	JEQ  decided
	ROW(instr_guard, SI)
	MOVL (SI), AX
	XORL instr_flip(BX), AX
	ANDL R15, AX
	JZ   next

decided:
	CMPL AX, R15
	JNE  stop
	MOVL instr_target(BX), AX
	CMPL AX, instr_pc(BX)
	JGT  taken
	CMPQ R13, $const_pollTicks
	JGT  stop
	CMPQ warp_budget(R9), $1
	JLE  stop
	DECQ warp_budget(R9)

taken:
	IMULQ $instr__size, AX
	LEAQ  -instr__size(R11)(AX*1), BX

next:
	NEXT

HANDLER(add32); BINARY32(VPADDD)
HANDLER(add64); BINARY64(VPADDQ)
HANDLER(subtract32); BINARY32(VPSUBD)
HANDLER(subtract64); BINARY64(VPSUBQ)
HANDLER(multiply32); BINARY32(VPMULLD)
HANDLER(multiply64); BINARY64(VPMULLQ)
HANDLER(minimum32); BINARY32(VPMINUD)
HANDLER(minimum64); BINARY64(VPMINUQ)
HANDLER(maximum32); BINARY32(VPMAXUD)
HANDLER(maximum64); BINARY64(VPMAXUQ)
HANDLER(signedMinimum32); BINARY32(VPMINSD)
HANDLER(signedMinimum64); BINARY64(VPMINSQ)
HANDLER(signedMaximum32); BINARY32(VPMAXSD)
HANDLER(signedMaximum64); BINARY64(VPMAXSQ)
HANDLER(and32); BINARY32(VPANDD)
HANDLER(and64); BINARY64(VPANDQ)
HANDLER(or32); BINARY32(VPORD)
HANDLER(or64); BINARY64(VPORQ)
HANDLER(xor32); BINARY32(VPXORD)
HANDLER(xor64); BINARY64(VPXORQ)
HANDLER(shiftLeft32); BINARY32(VPSLLVD)
HANDLER(shiftLeft64); SHIFT64(VPSLLVQ)
HANDLER(shiftRight32); BINARY32(VPSRLVD)
HANDLER(shiftRight64); SHIFT64(VPSRLVQ)
HANDLER(signedShiftRight32); BINARY32(VPSRAVD)
HANDLER(signedShiftRight64); SHIFT64(VPSRAVQ)
HANDLER(multiplyAdd32); ROWS3; ALL32(MULTIPLY_ADD, VPMULLD, VPADDD)
HANDLER(multiplyAdd64); ROWS3; ALL64(MULTIPLY_ADD, VPMULLQ, VPADDQ)
HANDLER(wide32); ROWS2; ALL64(WIDE, VPMULUDQ, NONE)
HANDLER(signedWide32); ROWS2; ALL64(WIDE, VPMULDQ, NONE)
HANDLER(wideAdd32); ROWS3; ALL64(WIDE, VPMULUDQ, PLUS_THIRD)
HANDLER(signedWideAdd32); ROWS3; ALL64(WIDE, VPMULDQ, PLUS_THIRD)
HANDLER(floatAdd32); ROWS2; NAN; ALL32(BINARY, VADDPS, CANONICAL)
HANDLER(floatAdd64); BINARY64(VADDPD)
HANDLER(floatSubtract32); ROWS2; NAN; ALL32(BINARY, VSUBPS, CANONICAL)
HANDLER(floatSubtract64); BINARY64(VSUBPD)
HANDLER(floatMultiply32); ROWS2; NAN; ALL32(BINARY, VMULPS, CANONICAL)
HANDLER(floatMultiply64); BINARY64(VMULPD)
HANDLER(floatDivide32); ROWS2; NAN; ALL32(BINARY, VDIVPS, CANONICAL)
HANDLER(floatDivide64); BINARY64(VDIVPD)
HANDLER(fused32); ROWS3; NAN; ALL32(FUSED, VFMADD213PS, CANONICAL)
HANDLER(fused64); ROWS3; ALL64(FUSED, VFMADD213PD, NONE)
HANDLER(choose32); ROWS3; CONDITION; ALL32(CHOOSE, VMOVDQU32, $16)
HANDLER(choose64); ROWS3; CONDITION; ALL64(CHOOSE, VMOVDQU64, $8)
HANDLER(less32); COMPARE32(VPCMPUD, LESS)
HANDLER(less64); COMPARE64(VPCMPUQ, LESS)
HANDLER(signedLess32); COMPARE32(VPCMPD, LESS)
HANDLER(signedLess64); COMPARE64(VPCMPQ, LESS)
HANDLER(equal32); COMPARE32(VPCMPD, EQUAL)
HANDLER(equal64); COMPARE64(VPCMPQ, EQUAL)
HANDLER(floatLess32); COMPARE32(VCMPPS, LESS)
HANDLER(floatLess64); COMPARE64(VCMPPD, LESS)
HANDLER(floatEqual32); COMPARE32(VCMPPS, EQUAL)
HANDLER(floatEqual64); COMPARE64(VCMPPD, EQUAL)
HANDLER(floatAtMost32); COMPARE32(VCMPPS, AT_MOST)
HANDLER(floatAtMost64); COMPARE64(VCMPPD, AT_MOST)
HANDLER(copy32); ROWS1; ALL32(COPY, NONE, NONE)
HANDLER(copy64); ROWS1; ALL64(COPY, NONE, NONE)
HANDLER(zeroExtend32); ROWS1; ALL64(EXTEND, VPMOVZXDQ, NONE)
HANDLER(signExtend32); ROWS1; ALL64(EXTEND, VPMOVSXDQ, NONE)
HANDLER(truncate64); ROWS1; ALL32(TRUNCATE, NONE, NONE)
HANDLER(predicateAnd); ROWS2; MOVL (SI), AX; ANDL (DX), AX; SET_PREDICATE
HANDLER(predicateOr); ROWS2; MOVL (SI), AX; ORL (DX), AX; SET_PREDICATE
HANDLER(predicateXor); ROWS2; MOVL (SI), AX; XORL (DX), AX; SET_PREDICATE
HANDLER(signedToSingle); ROWS1; ALL32(UNARY, VCVTDQ2PS, NONE)
HANDLER(unsignedToSingle); ROWS1; ALL32(UNARY, VCVTUDQ2PS, NONE)
HANDLER(loadNarrow); NARROW_ADDRESSES; LOAD
HANDLER(loadWide); WIDE_ADDRESSES; LOAD
HANDLER(storeNarrow); NARROW_ADDRESSES; STORE
HANDLER(storeWide); WIDE_ADDRESSES; STORE

// The handlers, in the order of vectorLoops.
#define ENTRY(index, name) DATA ·handlers+(8*index)(SB)/8, $name<>(SB)
ENTRY(0, branch)
ENTRY(1, add32)
ENTRY(2, add64)
ENTRY(3, subtract32)
ENTRY(4, subtract64)
ENTRY(5, multiply32)
ENTRY(6, multiply64)
ENTRY(7, minimum32)
ENTRY(8, minimum64)
ENTRY(9, maximum32)
ENTRY(10, maximum64)
ENTRY(11, signedMinimum32)
ENTRY(12, signedMinimum64)
ENTRY(13, signedMaximum32)
ENTRY(14, signedMaximum64)
ENTRY(15, and32)
ENTRY(16, and64)
ENTRY(17, or32)
ENTRY(18, or64)
ENTRY(19, xor32)
ENTRY(20, xor64)
ENTRY(21, shiftLeft32)
ENTRY(22, shiftLeft64)
ENTRY(23, shiftRight32)
ENTRY(24, shiftRight64)
ENTRY(25, signedShiftRight32)
ENTRY(26, signedShiftRight64)
ENTRY(27, multiplyAdd32)
ENTRY(28, multiplyAdd64)
ENTRY(29, wide32)
ENTRY(30, signedWide32)
ENTRY(31, wideAdd32)
ENTRY(32, signedWideAdd32)
ENTRY(33, floatAdd32)
ENTRY(34, floatAdd64)
ENTRY(35, floatSubtract32)
ENTRY(36, floatSubtract64)
ENTRY(37, floatMultiply32)
ENTRY(38, floatMultiply64)
ENTRY(39, floatDivide32)
ENTRY(40, floatDivide64)
ENTRY(41, fused32)
ENTRY(42, fused64)
ENTRY(43, choose32)
ENTRY(44, choose64)
ENTRY(45, less32)
ENTRY(46, less64)
ENTRY(47, signedLess32)
ENTRY(48, signedLess64)
ENTRY(49, equal32)
ENTRY(50, equal64)
ENTRY(51, floatLess32)
ENTRY(52, floatLess64)
ENTRY(53, floatEqual32)
ENTRY(54, floatEqual64)
ENTRY(55, floatAtMost32)
ENTRY(56, floatAtMost64)
ENTRY(57, copy32)
ENTRY(58, copy64)
ENTRY(59, zeroExtend32)
ENTRY(60, signExtend32)
ENTRY(61, truncate64)
ENTRY(62, predicateAnd)
ENTRY(63, predicateOr)
ENTRY(64, predicateXor)
ENTRY(65, signedToSingle)
ENTRY(66, unsignedToSingle)
ENTRY(67, loadNarrow)
ENTRY(68, loadWide)
ENTRY(69, storeNarrow)
ENTRY(70, storeWide)
GLOBL ·handlers(SB), RODATA|NOPTR, $(8*const_handlerCount)
