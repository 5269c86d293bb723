package ptx_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/pihost/pihost/internal/ptx"
)

var mutants = flag.Int("mutants", 5000, "how many texts TestMutants tries")

func seedTexts() []string {
	seeds := []string{snippet{top: `.file 1 "a" .global .u64 v[] = {v+1, 0xFF00(generic(v))}; .func (.reg .b32 y) f(.param .b32 x[2]) { ld.param.u32 y, [x+4]; bar.sync 0; }`,
		body: `.loc 1 2 3 .local .b8 l[8]; .shared .b64 s[4]; .reg .v2 .b32 w; { .param .b32 a[2]; st.param.u32 [a], tid; call (r0), f, (a); }
		t: .branchtargets x, y; brx.idx bid, t; x: alloca.u64 d0, 8, 8; mov.v2.b32 w, {r0, r1}; ld.v2.u32 w, [out]; st.local.v2.u32 [l], w;
		y: mbarrier.init.shared.b64 [s], 1; cp.async.ca.shared.global [s+8], [in], 8, r0; bar.red.popc.u32 r1, 1, 64, !p; @q bra x;`}.text(),
		snippet{top: `.extern .func (.param .b32 n) vprintf(.param .b64 f, .param .b64 a); .const .b8 f[] = {37, 115, 37, 42, 102, 0};
		.func g(.param .align 8 .b8 x[16]) { .reg .b64 a; mov.u64 a, x; ld.local.u64 a, [a+8]; exit; } .func h2(); .alias h2, g;`,
			body: `cvta.const.u64 d0, f; call (r0), vprintf, (d0, in); mov.u64 d1, g; stacksave.u64 d2; stackrestore.u64 d2; isspacep.const p, d0;
		atom.global.v2.f32.add {r1, r2}, [in], {r3, r4}; ld.u8 h, [mine]; cvt.u32.u16 r5, h; match.all.sync.b32 r6|q, r5, -1;
		bar.arrive 3, 64; bar.sync 3, 64; prefetch.global.L2 [in]; createpolicy.fractional.L2::evict_last.b64 d3, 1.0; griddepcontrol.wait; pmevent 1;
		.reg .b128 w<2>; .shared .align 16 .b8 s[32]; mov.b128 w0, {d0, d1}; atom.cas.b128 w1, [in], w0, w0; st.relaxed.gpu.b128 [in], w1;
		@p cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s], [in], 16, [s+16];
		fence.sc.cta; nanosleep.u32 5; mov.b32 {h, _}, r5; c: .callprototype _ (.param .b64 _); @!p call d1, (d0), c;`}.text(),
	}
	for i, form := range expandPatterns() {
		if i%16 == 0 {
			seeds = append(seeds, formHeader+formKernel("k", form))
		}
	}
	return seeds
}

// exercise requires that a text is refused with a CompileError, or else runs without a crash.
func exercise(text string) (compiled bool) {
	program, err := compile(text)
	if _, refused := errors.AsType[*ptx.CompileError](err); refused {
		return false
	}
	var d device
	module, err := program.Load(func(g ptx.Global) (ptx.Region, error) {
		if g.Size > 1<<20 {
			return ptx.Region{}, fmt.Errorf("%d bytes", g.Size)
		}
		return *d.alloc(int(g.Size)), nil
	})
	if err != nil {
		return true
	}
	in, out := d.alloc(4096).Base, d.alloc(4096)
	out.Written = new(ptx.Shadow)
	for _, info := range program.Kernels() {
		for _, check := range []bool{false, true} {
			kernel, _ := module.Kernel(info.Name)
			_, _ = kernel.Run(&ptx.Launch{Grid: line(1), Block: line(40), DynamicShared: 64, Memory: &d, Check: check,
				Params: append(pack(in, out.Base, 40), make([]byte, info.ParamBytes)...), Poll: func(bool) error { return errors.ErrUnsupported }})
		}
	}
	return true
}

func FuzzCompile(f *testing.F) {
	for _, seed := range seedTexts() {
		f.Add(seed)
	}
	f.Fuzz(func(_ *testing.T, text string) { exercise(text) })
}

// TestMutants changes whole tokens, which gets further than changing bytes does.
func TestMutants(t *testing.T) {
	t.Parallel()
	tokens, random := regexp.MustCompile(`\.?[\w%:$]+|\s+|.`), rand.New(rand.NewPCG(uint64(*mutants), 6))
	var seeds [][]string
	alike := map[byte][]string{} // by kindOf
	kindOf := func(token string) byte {
		switch first := rune(token[0]); {
		case unicode.IsLetter(first):
			return 'a'
		case unicode.IsDigit(first):
			return '0'
		case first == '.':
			return '.'
		}
		return ' '
	}
	for _, text := range append(seedTexts(), formHeader+"0x7fffffffffffffff 4294967296 255 32 .shared .local .param .const .v4 .pred") {
		if len(seeds) < 2 && !exercise(text) {
			t.Fatal("a seed does not compile")
		}
		seeds = append(seeds, tokens.FindAllString(text, -1))
		for _, token := range seeds[len(seeds)-1] {
			if !slices.Contains(alike[kindOf(token)], token) {
				alike[kindOf(token)] = append(alike[kindOf(token)], token)
			}
		}
	}
	compiled, text := 0, ""
	defer func() { t.Log("the last text was", text) }()
	for i := range *mutants {
		seed := seeds[[]int{0, 1, random.IntN(len(seeds))}[i%3]]
		mutant := slices.Clone(seed)
		for range 1 + random.IntN(2) {
			at := random.IntN(len(seed))
			switch choices := alike[kindOf(seed[at])]; random.IntN(4) {
			case 0:
				mutant[at] = ""
			case 1:
				mutant[at] = seed[random.IntN(len(seed))]
			default:
				mutant[at] = choices[random.IntN(len(choices))]
			}
		}
		if text = strings.Join(mutant, ""); exercise(text) {
			compiled++
		}
	}
	if compiled < *mutants/50 {
		t.Errorf("only %d mutants compiled, so few were run", compiled)
	}
}
