package ptx_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/pihost/pihost/internal/ptx"
)

const header = ".version 8.0\n.target sm_90\n.address_size 64\n"

// snippet is a kernel k made from a body, which finds its thread in tid, its block in bid, the 512
// bytes of a written region at in, and those of an unwritten one at out; mine is out+4*tid.
type snippet struct {
	top, body       string
	blocks, threads int // 1 and 64 unless set
}

func (s snippet) text() string {
	return header + s.top + `
.entry k(.param .u64 in_param, .param .u64 out_param) {
.reg .b32 tid, bid, r<8>; .reg .b64 in, out, mine, d<8>; .reg .pred p, q; .reg .b16 h;
ld.param.u64 in, [in_param]; ld.param.u64 out, [out_param];
mov.u32 tid, %tid.x; mov.u32 bid, %ctaid.x; mad.wide.u32 mine, tid, 4, out;
` + s.body + "\n}\n"
}

// lineOf is the line that a comment marks.
func (s snippet) lineOf(mark string) int {
	before, _, _ := strings.Cut(s.text(), "// "+mark)
	return strings.Count(before, "\n") + 1
}

// prepared is a snippet that is ready to run.
type prepared struct {
	ptx.Launch
	kernel  *ptx.Kernel
	in, out *ptx.Region
}

func (s snippet) prepare(t *testing.T, check bool) *prepared {
	t.Helper()
	d := new(device)
	p := &prepared{kernel: kernelOf(t, d.load(t, s.text()), "k")}
	d.alloc(512)
	p.out, p.in = d.alloc(512), &d.regions[len(d.regions)-2]
	p.out.Written = new(ptx.Shadow)
	p.Launch = ptx.Launch{Grid: line(max(s.blocks, 1)), Block: line(64), DynamicShared: 100,
		Params: pack(p.in.Base, p.out.Base), Memory: d, Check: check}
	if s.threads != 0 {
		p.Block = line(s.threads)
	}
	return p
}

func (p *prepared) run() (ptx.Result, error) { return p.kernel.Run(&p.Launch) }

// faultCase is a snippet with a fault on the line marked "here", and its other party, if it has
// one, on the line marked "there".
type faultCase struct {
	name   string
	kind   ptx.FaultKind
	thread uint32
	says   string
	snippet
}

func (c faultCase) test(t *testing.T, check bool) {
	t.Run(c.name, func(t *testing.T) {
		p := c.prepare(t, check)
		for range 2 { // a fault must leave nothing behind
			p.out.Written = new(ptx.Shadow)
			_, err := p.run()
			f, ok := errors.AsType[*ptx.Fault](err)
			if !ok || f.Kind != c.kind || f.Thread.X != c.thread || f.Line != c.lineOf("here") || !strings.Contains(f.Error(), c.says) {
				t.Fatalf("got %v\nwant %s in thread %d on line %d, saying %q", err, c.kind, c.thread, c.lineOf("here"), c.says)
			}
			if strings.Contains(c.text(), "// there") && (f.Other == nil || f.Other.Line != c.lineOf("there")) {
				t.Fatalf("got %v\nwant the other party on line %d", err, c.lineOf("there"))
			}
		}
	})
}

func body(text string) snippet { return snippet{body: text} }

func TestFaults(t *testing.T) {
	cases := []faultCase{
		{"one byte past a region", ptx.IllegalAddress, 63, "1-byte write of global address 0x2000000200",
			body("st.global.u8 [mine+260], 1; // here")},
		{"a word past a region", ptx.IllegalAddress, 62, "4-byte read", body("mad.wide.u32 d0, tid, 4, in; ld.global.u32 r0, [d0+264]; // here")},
		{"a word stored past a region", ptx.IllegalAddress, 63, "4-byte write", body("st.global.u32 [mine+260], 1; // here")},
		{"before a region", ptx.IllegalAddress, 0, "no allocation", body("st.u32 [mine-4], 1; // here")},
		{"null", ptx.IllegalAddress, 0, "atomic of global address 0x0", body("red.global.add.u32 [0], 1; // here")},
		{"misaligned word", ptx.Misaligned, 1, "4-byte", body("mad.wide.u32 d0, tid, 2, in; ld.global.u32 r0, [d0]; // here")},
		{"misaligned vector", ptx.Misaligned, 0, "16-byte", body("ld.v4.u32 {r0, r1, r2, r3}, [in+8]; // here")},
		{"misaligned shared", ptx.Misaligned, 0, "shared", body(".shared .b32 s[4]; st.shared.u32 [s+2], 1; // here")},
		{"far outside shared", ptx.IllegalAddress, 0, "shared", body(".shared .b32 s[4]; ld.shared.u32 r0, [s+4000]; // here")},
		{"far outside local", ptx.IllegalAddress, 0, "local", body(".local .b32 l[4]; st.local.u32 [l+4000], 1; // here")},
		{"past the parameters", ptx.IllegalAddress, 0, "param", body("ld.param.u8 r0, [out_param+8]; // here")},
		{"a store to the parameters", ptx.IllegalAddress, 0, "read-only", body("cvta.param.u64 d0, in_param; st.u8 [d0], 1; // here")},
		{"shared as global", ptx.IllegalAddress, 0, "another space", body(".shared .b32 s; cvta.shared.u64 d0, s; ld.global.u32 r0, [d0]; // here")},
		{"trap, with its source line", ptx.Trap, 40, "(k.cu:12)",
			snippet{top: `.file 1 "k.cu"`, body: "setp.ge.u32 p, tid, 40;\n.loc 1 12 3\n@p trap; // here"}},
		{"inlined code, with the kernel's line", ptx.Trap, 0, "(/lib/b.h:30, from k.cu:12)", snippet{top: `.file 1 "k.cu" .file 2 "a.h" .file 3 "/lib/x/../b.h"`,
			body: ".loc 2 20 1, function_name a, inlined_at 1 12 3\n.loc 3 30 1, function_name b+4, inlined_at 2 20 1\ntrap; // here"}},
		{"called code, with the kernel's line", ptx.Trap, 0, "(from k.cu:12)",
			snippet{top: ".file 1 \"k.cu\" .func g() { trap; } // here\n.func f() { .loc 1 5 1\ncall g; }", body: ".loc 1 12 3\ncall f;"}},
		{"assert", ptx.Assert, 0, `"no" in "no" at "no" line 7`, snippet{
			top:  ".extern .func __assertfail(.param .b64 a, .param .b64 b, .param .b32 c, .param .b64 d, .param .b64 e); .global .b8 no[3] = {110, 111};",
			body: "mov.u64 d0, no; call __assertfail, (d0, d0, 7, d0, 1); // here"}},
		{"endless recursion", ptx.StackOverflow, 0, "calls deep", snippet{top: ".func f() { call f; } // here", body: "call f;"}},
		{"huge alloca", ptx.StackOverflow, 0, "bytes of stack", body("alloca.u64 d0, -1; // here")},
		{"wild call", ptx.IllegalInstruction, 0, "not a device function", body("t: .callprototype _ (); call in, t; // here")},
		{"wild branch", ptx.IllegalInstruction, 2, "not in the list", body("t: .branchtargets a, a; brx.idx tid, t; // here\na: ret;")},
		{"barrier 16", ptx.IllegalInstruction, 0, "below 16", body("bar.sync 16; // here")},
		{"warps at different barriers", ptx.Deadlock, 0, "barrier 1", body("setp.lt.u32 p, tid, 32; @p bar.sync 1; // here\n@!p bar.sync 2; // there")},
		{"a barrier against a shuffle", ptx.Deadlock, 5, "another thread waits elsewhere",
			body("setp.lt.u32 p, tid, 5; @p bra a; bra b; a: bar.warp.sync -1; // there\nret; b: barrier.sync 0; // here")},
		{"a spin on shared memory", ptx.Deadlock, 0, "loops for ever",
			body(".shared .b32 s; a: ld.volatile.shared.u32 r0, [s]; // here\nsetp.ne.u32 p, r0, 7; @p bra a;")},
	}
	inBothModes(t, func(t *testing.T, check bool) {
		for _, c := range cases {
			c.test(t, check)
		}
	})
}

func TestBadLaunches(t *testing.T) {
	for want, change := range map[string]func(*prepared){
		"grid of (0,1,1)":      func(p *prepared) { p.Grid.X = 0 },
		"block of (64,17,1)":   func(p *prepared) { p.Block.Y = 17 },
		"15 bytes of param":    func(p *prepared) { p.Params = p.Params[:15] },
		"-1 bytes of dynamic":  func(p *prepared) { p.DynamicShared = -1 },
		".maxntid allows 32":   func(p *prepared) { p.kernel.MaxThreads = line(32) },
		".reqntid is (32,1,1)": func(p *prepared) { p.kernel.ReqThreads = line(32) },
	} {
		p := body("").prepare(t, false)
		change(p)
		if _, err := p.run(); !errors.Is(err, ptx.ErrLaunch) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
