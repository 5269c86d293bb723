package ptx_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/pihost/pihost/internal/ptx/fp"
)

// A form is PTX in which a register's name gives its role and its kind of value: a_f32 and b_f32
// take every pair of edge values, c_ and e_ vary with them, and d_ is the result. slot is the
// address of a global word and near that of a shared one.
//
// In a pattern, {x|y} stands for each choice, and <x|y> too, with T for the same choice elsewhere
// and # for its bits. A vector goes in double parentheses.
// Many of the forms are not PTX; ptxas picks out those that are when answers are recorded.
const patterns = `
{add|sub}{|.sat}.<INT|u16x2|s16x2> d_T, a_T, b_T
{mul|mul24}{.lo|.hi}.<INT> d_T, a_T, b_T
{mad|mad24}{.lo|.hi|.hi.sat}.<INT> d_T, a_T, b_T, c_T
mul.wide.<u16|s16> d_u32, a_T, b_T
mul.wide.<u32|s32> d_u64, a_T, b_T
mad.wide.<u16|s16> d_u32, a_T, b_T, c_u32
mad.wide.<u32|s32> d_u64, a_T, b_T, c_u64
add.cc.<u32|s32|u64> d_T, a_T, b_T; addc.cc.T d_T, d_T, c_T; addc.T d_T, d_T, d_T
sub.cc.<u32|s32|u64> d_T, a_T, b_T; subc.cc.T d_T, d_T, c_T; subc.T d_T, d_T, 7
mad{.lo|.hi}.cc.<u32|s32|u64|s64> d_T, a_T, b_T, c_T; madc{.lo|.hi}.cc.T d_T, a_T, c_T, d_T; madc.hi.T d_T, b_T, b_T, d_T
{div|rem}.<INT> d_T, a_T, b_T
{min|max}{|.relu}.<INT|u16x2|s16x2> d_T, a_T, b_T
{abs|neg}.<INT> d_T, a_T
sad.<INT> d_T, a_T, b_T, c_T
{dp4a|dp2a.lo|dp2a.hi}{.u32|.s32}{.u32|.s32} d_u32, a_u32, b_u32, c_u32
{vadd|vsub|vabsdiff|vmin|vmax}{.u32.u32.u32|.s32.s32.u32|.s32.s32.u32.sat|.u32.s32.s32.sat} d_u32, a_u32{|.h1}, b_u32.b2
{vadd|vabsdiff}{.u32.u32.u32|.s32.s32.s32}{.sat.add|.min|.sat.max} d_u32, a_u32.h0, b_u32.h1, c_u32
{vshl|vshr}{.u32.u32|.s32.s32}.u32{.clamp|.wrap} d_u32, a_u32, b_count
vset{.u32|.s32}.s32{.lt|.ge} d_u32, a_u32, b_u32
{vadd|vsub|vavrg|vabsdiff|vmin|vmax}{2|4}{.u32.u32.u32|.s32.s32.s32}{|.sat|.add} d_u32, a_u32, b_u32, c_u32
vset{2|4}{.u32.u32|.s32.s32}{.eq|.lt.add|.ge} d_u32, a_u32, b_u32, c_u32
vadd4.u32.s32.u32.sat d_u32.b20, a_u32.b7140, b_u32.b0356, c_u32
vsub2.s32.s32.u32 d_u32.h1, a_u32.h03, b_u32.h21, c_u32
{and|or|xor}.<pred|BITS> d_T, a_T, b_T
{not|cnot|brev}.<pred|BITS> d_T, a_T
lop3.b32 d_b32, a_b32, b_b32, c_b32, {0x96|0xe8|0x1b}
{shl|shr}.<INT|BITS> d_T, a_T, b_count
shf{.l|.r}{.clamp|.wrap}.b32 d_b32, a_b32, c_b32, b_count
{popc|clz|bfind|bfind.shiftamt}.<INT|BITS> d_u32, a_T
and.b32 b_count, b_count, 31; rem.s32 c_s32, c_s32, 7; fns.b32 d_b32, a_b32, b_count, c_s32
bfe.<INT> d_T, c_T, a_count, b_count
bfi.<BITS> d_T, c_T, e_T, a_count, b_count
bmsk{.clamp|.wrap}.b32 d_b32, a_count, b_count
szext{.clamp|.wrap}.<u32|s32> d_T, a_T, b_count
prmt.b32{|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16} d_b32, a_b32, c_b32, b_b32
{add|sub|mul}{ROUND}{|.ftz}{|.sat}.<FLOAT> d_T, a_T, b_T
fma{.rz|.rm|.rp}{|.ftz}{|.sat}.<f32|f64> d_T, a_T, b_T, c_T
fma.rn{|.ftz}{|.sat|.relu}.<FLOAT> d_T, a_T, b_T, c_T
mad.rn.<f32|f64> d_T, a_T, b_T, c_T
mul.rn.<f32|f64> c_T, a_T, b_T; neg.T c_T, c_T; fma{ROUND}.T d_T, a_T, b_T, c_T
div{ROUND|.approx|.full}{|.ftz}.<f32|f64> d_T, a_T, b_T
{rcp|sqrt|rsqrt}{ROUND|.approx}{|.ftz}.<f32|f64> d_T, a_T
{sin|cos|lg2|ex2|tanh}.approx{|.ftz}.<FLOAT> d_T, a_T
{abs|neg}{|.ftz}.<FLOAT> d_T, a_T
{min|max}{|.ftz}{|.NaN}{|.xorsign.abs}.<FLOAT> d_T, a_T, b_T
copysign.<f32|f64> d_T, a_T, b_T
testp{.finite|.infinite|.number|.notanumber|.normal|.subnormal}.<f32|f64> d_pred, a_T
setp{.eq|.ne|.lt|.le|.gt|.ge|.lo|.ls|.hi|.hs}.<INT|b32> d_pred, a_T, b_T
setp{.eq|.ne|.lt|.le|.gt|.ge|.equ|.neu|.ltu|.leu|.gtu|.geu|.num|.nan}{|.ftz}.<f32|f64|f16|bf16> d_pred, a_T, b_T
setp.lt{.and|.or|.xor}.<s32|f32|f16x2|bf16x2> e_pred|d_pred, a_T, b_T, !c_pred
set{.le|.neu}{.u32|.s32|.f32}.<s16|u64|f32|f64|f16|f16x2|bf16x2> d_u32, a_T, b_T
set.gt.or{.f16|.bf16|.u16}.<s32|f32|f16|bf16> d_u16, a_T, b_T, c_pred
set.ltu.<f16x2|bf16x2>.T d_T, a_T, b_T
selp.<b16|s32|f32|f64> d_T, a_T, b_T, c_pred
slct{|.ftz}.u64.<s32|f32> d_u64, b_u64, c_u64, a_T
cvt{|.sat}{.u8|.s8|.u16|.s16|.u32|.s32}.<INT|u8|s8> d_u32, a_T
cvt{|.sat}{.u64|.s64|.s8|.u16}.<INT|u8|s8> d_u64, a_T
cvt{WHOLE}{.u8|.s8|.u16|.s16|.u32|.s32}.<f16|bf16|f32|f64> d_u32, a_T
cvt{WHOLE}{.u64|.s64}.<f16|bf16|f32|f64> d_u64, a_T
cvt{.rmi|.rpi}.ftz.sat.s32.f32 d_s32, a_f32
cvt{ROUND|.rn.sat}.{f16 d_f16|bf16 d_bf16|f32 d_f32|f64 d_f64}.<INT|u8|s8>, a_T
cvt{|ROUND|WHOLE}{|.ftz}{|.sat}.{f16 d_f16|bf16 d_bf16|f32 d_f32|f64 d_f64}.<f16|bf16|f32|f64>, a_T
cvt{.rn|.rz}{.relu|.satfinite|.relu.satfinite}.<f16|bf16>.f32 d_T, a_f32
cvt{.rn|.rz}{|.relu}{|.satfinite}.<f16x2|bf16x2>.f32 d_T, a_f32, b_f32
cvt{.rna|.rna.satfinite|.rn|.rz|.rn.relu}.tf32.f32 d_f32, a_f32
cvt.rn.satfinite{|.relu}{.e4m3x2|.e5m2x2}.f32 d_b16, a_f32, b_f32
cvt.rn.satfinite{|.relu}{.e4m3x2|.e5m2x2}.f16x2 d_b16, a_f16x2
cvt.rn{|.relu}.f16x2{.e4m3x2|.e5m2x2} d_f16x2, a_b16
cvt.pack.sat{.u16|.s16}.s32 d_u32, a_s32, b_s32
cvt.pack.sat{.u8|.s8|.u4|.s4|.u2|.s2}.s32.b32 d_u32, a_s32, b_s32, c_b32
st.global.b64 [slot], a_u64; ld.global{.u8|.s8|.u16|.s16|.u32|.s32} d_u64, [slot+4]
STORE a_T; atom{.add|.min|.max|.inc|.dec|.and|.or|.xor|.exch|.add.noftz}.<u32|s32|u64|s64|b32|b64|FLOAT> e_T, [slot], b_T; LOAD
STORE a_T; atom.cas.<BITS> e_T, [slot], b_T, c_T; LOAD
STORE a_T; red{.add|.min}.<s32|f32> [slot], b_T; LOAD
st.b32 [slot+4], a_T; atom.global{.add|.add.noftz|.max.noftz}.v2.<f32|f16x2|bf16x2> ((e_T, d_T)), [slot], ((c_T, b_T)); ld.b32 d_T, [slot+4]
mov.<b32|b64> d_T, c_T; @{|!}e_pred {add|sub|min}.s# d_T, a_T, b_T
st.shared.<f32|f64> [near], a_T; atom.shared.add.T e_T, [near], b_T; ld.shared.T d_T, [near]
shfl.sync{.up|.down|.bfly|.idx}.b32 d_b32|e_pred, c_b32, a_count, {0|31|7|0x1800|0x181f|0x101f}, -1; @e_pred not.b32 d_b32, d_b32
vote.sync{.all|.any|.uni}.pred d_pred, {a_pred|!b_pred}, -1
vote.sync.ballot.b32 d_b32, c_pred, -1
match{.any|.all}.sync.<b32|b64> d_b32, {a|b}_T, -1
redux.sync{.add|.min|.max|.and|.or|.xor}.<u32|s32|b32> d_T, c_T, -1
elect.sync d_u32|e_pred, -1; @e_pred add.u32 d_u32, d_u32, 9
mov.u32 d_u32, %{laneid|lanemask_eq|lanemask_lt|lanemask_le|lanemask_gt|lanemask_ge|ntid.y|nctaid.x|dynamic_smem_size}
mov.<u64|s64> d_T, {-7 / 2|-7 >> 1|7U - 9 >> 60|~5 & 0xff ^ 010|3 + 4 * 5 == 23 ? 0b101 : 6|-7 % 4|WARP_SZ << 2}
mov.<f32|f64> d_T, {0.1|1e-3 * 3.0|-0d3FB999999999999A|0f3DCCCCCD}
`

func expandPatterns() (forms []string) {
	text := strings.NewReplacer("INT", "u16|u32|u64|s16|s32|s64", "BITS", "b16|b32|b64", "FLOAT", "f16|f16x2|bf16|bf16x2|f32|f64",
		"ROUND", ".rn|.rz|.rm|.rp", "WHOLE", ".rni|.rzi|.rmi|.rpi", "STORE", "st.b# [slot],", "LOAD", "ld.b# d_T, [slot]").Replace(patterns)
	choice := regexp.MustCompile(`\{[^{}]*\}|<\w[\w|]*>`)
	misplaced := regexp.MustCompile(`( d_\w+)(\.\w+), a_`) // a destination chosen along with its type
	var expand func(pattern string)
	expand = func(pattern string) {
		found := choice.FindString(pattern)
		if found == "" {
			if strings.HasPrefix(pattern, "cvt") {
				pattern = misplaced.ReplaceAllString(pattern, "$2$1, a_")
			}
			forms = append(forms, strings.NewReplacer("((", "{", "))", "}").Replace(pattern))
			return
		}
		for option := range strings.SplitSeq(found[1:len(found)-1], "|") {
			next := strings.Replace(pattern, found, option, 1)
			if found[0] == '<' {
				next = strings.NewReplacer("_T", "_"+option, ".T", "."+option, "#", fmt.Sprint(bitsOf(option))).Replace(next)
			}
			expand(next)
		}
	}
	for pattern := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		expand(pattern)
	}
	return forms
}

// bitsOf is the size of the register that holds a kind of value.
func bitsOf(kind string) int {
	switch {
	case strings.HasSuffix(kind, "64"):
		return 64
	case strings.HasSuffix(kind, "16") || strings.HasSuffix(kind, "8"):
		return 16
	}
	return 32
}

func formatOfKind(kind string) (format fp.Format, isFloat bool) {
	format, isFloat = map[string]fp.Format{"f16": fp.Half, "bf16": fp.BFloat, "f32": fp.Single, "f64": fp.Double}[strings.TrimSuffix(kind, "x2")]
	return format, isFloat
}

// pairedEdges is how many of a kind's edge values meet each other.
const pairedEdges = 24

// edges lists the values of a kind at which behaviour changes, the most telling first.
func edges(kind string) (values []uint64) {
	if element, packed := strings.CutSuffix(kind, "x2"); packed {
		halves := edges(element)
		for i, low := range halves {
			values = append(values, low&0xffff|halves[i/pairedEdges*pairedEdges+(i*7+3)%min(pairedEdges, len(halves)-i/pairedEdges*pairedEdges)]&0xffff<<16)
		}
		return values
	}
	if kind == "count" {
		return []uint64{0, 1, 2, 3, 7, 8, 15, 16, 17, 23, 24, 30, 31, 32, 33, 40, 63, 64, 65, 255, 256, 260, 1 << 31, math.MaxUint32}
	}
	if f, isFloat := formatOfKind(kind); isFloat {
		return floatEdges(f)
	}
	size := bitsOf(kind)
	top, half := uint64(1)<<(size-1), uint64(1)<<(size/2)
	values = []uint64{0, 1, 2, 3, 7, 0x7f, 0x80, 0xff, half - 1, half, half / 2, top - 1, top, top + 1, top / 2, top>>8 | 1,
		math.MaxUint64, math.MaxUint64 - 1, math.MaxUint64 - 0x7f, -half, 0x5555555555555555, 0x0123456789abcdef, 0x80ff7f0180ff7f01, 0xfedcba987654b210}
	for _, precision := range []int{8, 11, 24, 53} { // where conversions to floats start to round
		for _, low := range []uint64{1, 2, 3, 5, 6} {
			values = append(values, 2<<precision+low, -(2<<precision + low), 1<<(size-2)+low<<max(size-3-precision, 0)+1)
		}
	}
	return append(values, 65504, 65519, 65520, 0x7fff, 0x8000, 0xffff, 0x10000, math.MaxUint64-0x80, math.MaxUint64-0x8000)
}

func floatEdges(f fp.Format) []uint64 {
	of := func(x float64) uint64 { return f.Round(x, fp.NearestEven) }
	sign, normal, one, infinity := f.Sign(), uint64(1)<<f.Fraction, of(1), of(math.Inf(1))
	values := []uint64{0, sign, 1, sign | (normal - 1), normal, sign | (normal + 1), one, sign | one, one + 1, one - 1,
		of(0.5), of(-1.5), of(3), of(0.1), of(-math.Pi), of(math.Ldexp(1, -int(f.Fraction)-1)), of(-math.Ldexp(1.5, -int(f.Fraction))),
		of(1000.7), infinity - 1, sign | (infinity - normal), infinity, sign | infinity, infinity | normal/2 | 5, sign | infinity | 3}
	for _, x := range []float64{0.25, 0.5, 1.5, 2.5, 100.5, 127.5, 128, 255.5, 448, 464, 32767.5, 57344, 61440, 65504, 65520, 65536,
		0x1p31, 0x1p32, 0x1p63, 0x1p64, 0x1p-9, 0x1p-10, 0x1p-14, 0x1p-24, 0x1p-25, 0x1p-126, 0x1.ffffffp-127, 0x1p-149, 0x1p-150,
		1 + 0x1p-8, 1 + 0x1p-11, 1 + 0x3p-11, 1 + 0x1p-24, 0x1.ffffffp127} {
		values = append(values, of(x), of(-x), of(x)-1, of(-x)+1)
	}
	return values
}

// formRegister is a register that a form names.
type formRegister struct{ role, kind string }

func (r formRegister) String() string { return r.role + "_" + r.kind }

var registerPattern = regexp.MustCompile(`\b([a-e])_(\w+)`)

func registersOf(form string) (registers []formRegister, result formRegister) {
	for _, found := range registerPattern.FindAllStringSubmatch(form, -1) {
		if r := (formRegister{found[1], found[2]}); r.role == "d" {
			result = r
		} else if !slices.Contains(registers, r) {
			registers = append(registers, r)
		}
	}
	return registers, result
}

// formKernel runs a form once in each thread, on 8 bytes of input for each register.
func formKernel(name, form string) string {
	var text strings.Builder
	registers, result := registersOf(form)
	fmt.Fprintf(&text, `.entry %s(.param .u64 in, .param .u64 out, .param .u32 n) { .reg .b64 from, slot, to, id; .reg .b32 word, near;
.shared .align 8 .b8 words[256]; mov.u32 word, %%tid.x; mov.u32 near, words; mad.lo.u32 near, word, 8, near; cvt.u64.u32 id, word;
mov.u32 word, %%ctaid.x; mad.wide.u32 id, word, 32, id; ld.param.u64 from, [in]; ld.param.u64 to, [out];
mad.lo.u64 slot, id, %d, from; mad.lo.u64 to, id, %d, to;`, name, 8*max(len(registers), 1), bitsOf(result.kind)/8)
	for i, r := range registers {
		if r.kind == "pred" {
			fmt.Fprintf(&text, ".reg .pred %s; ld.u32 word, [slot+%d]; and.b32 word, word, 1; setp.ne.u32 %[1]s, word, 0;", r, 8*i)
		} else {
			fmt.Fprintf(&text, ".reg .b%d %s; ld.b%[1]d %[2]s, [slot+%d];", bitsOf(r.kind), r, 8*i)
		}
	}
	if result.kind == "pred" {
		fmt.Fprintf(&text, ".reg .pred d_pred; %s; selp.u32 word, 1, 0, d_pred; st.u32 [to], word; }", form)
	} else {
		fmt.Fprintf(&text, ".reg .b%d %s; %s; st.b%[1]d [to], %[2]s; }", bitsOf(result.kind), result, form)
	}
	return strings.ReplaceAll(text.String(), "\n", " ") + "\n"
}

const formHeader = ".version 8.7\n.target sm_90\n.address_size 64\n"

// formInputs gives the registers' values for each case: edges, then some at random.
func formInputs(form string) (inputs []uint64, cases int) {
	registers, _ := registersOf(form)
	paired := slices.ContainsFunc(registers, func(r formRegister) bool { return r.role == "b" })
	edgeCases := 160
	if paired {
		edgeCases = pairedEdges * pairedEdges
	}
	cases = edgeCases + 64
	inputs = make([]uint64, cases*max(len(registers), 1))
	for n, r := range registers {
		values, random := edges(r.kind), rand.NewPCG(uint64(r.role[0]), 1)
		f, isFloat := formatOfKind(r.kind)
		for i := range cases {
			index := [...]int{i, i / pairedEdges, i*5 + i/pairedEdges*7, 0, i*11 + i/pairedEdges}[r.role[0]-'a']
			if paired {
				index %= pairedEdges
			}
			value := random.Uint64()
			switch {
			case i < edgeCases && index < len(values) || r.kind == "count":
				value = values[index%len(values)]
			case isFloat && i%4 != 0: // mostly numbers of like size, which round against each other
				value = value&^(f.Sign()<<1-1) | f.Round(float64(int64(value))*0x1p-61, fp.NearestEven)
			}
			inputs[i*len(registers)+n] = value
		}
	}
	return inputs, cases
}
