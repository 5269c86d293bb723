package ptx_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/pihost/pihost/internal/ptx"
	"github.com/pihost/pihost/internal/ptx/syntax"
)

func TestRefusals(t *testing.T) {
	in := func(text string) string { return body(text + " // here").text() }
	for _, c := range []struct {
		kind       ptx.CompileErrorKind
		says, text string
	}{
		{ptx.Malformed, "starts with .version", "\x7fELF // here"},
		{ptx.BadVersion, ".version 9.9", ".version 9.9 // here\n.target sm_50\n.address_size 64"},
		{ptx.BadTarget, "sm_100 is newer than the device, which is sm_90", ".version 8.7\n.target sm_100 // here\n.address_size 64"},
		{ptx.Unsupported, "address_size 64", ".version 8.0\n.target sm_50\n.address_size 32 // here"},
		{ptx.Malformed, "never closed", header + "/* // here"},
		{ptx.Malformed, "the text ends", header + ".entry k() { // here"},
		{ptx.Unsupported, ".texref", header + ".global .texref t; // here"},
		{ptx.Unsupported, "clusters", header + ".entry k() .reqnctapercluster 2 {} // here"},
		{ptx.Unsupported, "mma.sync.aligned.m8n8k4", in("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {d0, d1}, {d2}, {d3}, {d4, d5};")},
		{ptx.Unsupported, "tex.1d", in("tex.1d.v4.s32.s32 {r0, r1, r2, r3}, [in, {r4}];")},
		{ptx.Unsupported, "barrier.cluster", in("barrier.cluster.arrive;")},
		{ptx.Unsupported, "cp.async.bulk.tensor", in("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [in, {r0}], [r1];")},
		{ptx.Unsupported, "the modifier .odd", in("add.odd.u32 r0, r0, 1;")},
		{ptx.Unsupported, "wgmma", in("ret; wgmma.fence.sync.aligned;")},
		{ptx.Unsupported, "no heap", snippet{top: ".extern .func free(.param .b64 p);", body: "call free, (in); // here"}.text()},
		{ptx.Malformed, "r8 is neither declared", in("mov.u32 r0, r8;")},
		{ptx.Malformed, "holds 64 bits, where 32 bits must go", in("add.u32 r0, r0, in;")},
		{ptx.Malformed, "expected 3 operands, found 2", in("add.u32 r0, r0;")},
		{ptx.Malformed, "label far is not defined", in("{ far: } bra far;")},
		{ptx.Malformed, "more initial values", header + ".global .b8 a[2] = {1, 2, 3}; // here"},
		{ptx.Malformed, "needs .target sm_80", strings.Replace(in("redux.sync.add.u32 r0, r0, -1;"), "sm_90", "sm_75", 1)},
		{ptx.Unresolved, "f is declared, but no source defines it", snippet{top: ".extern .func f();", body: "call f; // here"}.text()},
		{ptx.Unresolved, "already defined at PTX line 4", header + ".func f() {}\n.func f() {} // here"},
		{ptx.TooLarge, "limit of 64", in(strings.Repeat("{", 1e6))},
		{ptx.TooLarge, "limit of 64", in("mov.u32 r0, " + strings.Repeat("-(", 1e6))},
		{ptx.TooLarge, "limit of 64", in("mov.u32 r0, " + strings.Repeat("[", 1e6))},
		{ptx.TooLarge, "larger than the limit", header + ".global .b8 a[1<<32][1<<32]; // here"},
		{ptx.TooLarge, "64 MiB", header + ".global .b8 a[2][1<<32] = {{1}, {2}}; // here"},
		{ptx.TooLarge, "static shared", header + ".entry k() { .shared .b8 a[49153]; st.shared.u8 [a], 1; } // here"},
		{ptx.TooLarge, "65536 bytes of constant", header + ".const .b8 a[65536];\n.const .b8 b; // here"},
		{ptx.TooLarge, "local memory", in(".local .b8 a[600000];")},
		{ptx.TooLarge, "limit of 32764", header + ".entry k(.param .b8 a[40000]) {} // here"},
	} {
		before, _, _ := strings.Cut(c.text, "// here")
		_, err := compile(c.text)
		if got, ok := errors.AsType[*ptx.CompileError](err); !ok || got.Kind != c.kind ||
			got.Line != strings.Count(before, "\n")+1 || !strings.Contains(got.Message, c.says) {
			t.Errorf("got %v; want kind %d, saying %q", err, c.kind, c.says)
		}
	}
	if _, err := compile(header + strings.Repeat(" ", syntax.MaxBytes)); err == nil || !strings.Contains(err.Error(), "32 MiB") {
		t.Errorf("oversized text: %v", err)
	}
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	text := "\uFEFF" + strings.ReplaceAll(body("/* é */ .reg .b32 many<2000000000>; mov.u32 many1999999999, 1;").text(), "\n", "\r\n") + "\x00junk"
	if _, err := compile(text); err != nil {
		t.Error(err)
	}
}

func TestVersionsOfCUDA13(t *testing.T) {
	for _, version := range []string{"9.0", "9.2", "9.5"} {
		if _, err := compile(strings.Replace(body("").text(), "8.0", version, 1)); err != nil {
			t.Error(err)
		}
	}
}

func TestKernelInfo(t *testing.T) {
	program, err := compile(header + `.shared .b8 used[3], unused[100];
		.func f() { st.shared.u8 [used], 1; }
		.entry k(.param .u8 a, .param .align 16 .b8 b[20], .param .u64 .ptr .global .align 4 c) .reqntid 8, 4 {
			.shared .b32 own[2]; .local .b8 l[24]; st.shared.u32 [own], 1; call f; }
		.entry straight() .maxntid 64 { ret; }`)
	if err != nil {
		t.Fatal(err)
	}
	want := []ptx.KernelInfo{
		{Name: "k", Params: []ptx.Param{{Name: "a", Size: 1, Align: 1}, {Name: "b", Offset: 16, Size: 20, Align: 16},
			{Name: "c", Offset: 40, Size: 8, Align: 8}}, ParamBytes: 48, SharedBytes: 11,
			LocalBytes: 24, Registers: 4, ReqThreads: ptx.Dim3{X: 8, Y: 4, Z: 1}, Target: 90},
		{Name: "straight", Registers: 4, MaxThreads: line(64), MaxSteps: 1, Target: 90}}
	if got := program.Kernels(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestLinking(t *testing.T) {
	var d device
	module := d.load(t, header+`.extern .func (.param .b32 y) f(); .extern .global .u32 total; .global .u32 own = 1;
		.weak .func (.reg .b32 y) g() { mov.u32 y, 0; }
		.entry k() { .reg .b32 r<3>; call (r0), f; call (r1), g; ld.u32 r2, [own];
			add.u32 r0, r0, r1; add.u32 r0, r0, r2; red.global.add.u32 [total], r0; }`,
		header+`.visible .global .u32 total = 1000; .const .u32 own[] = {5, 20};
		.visible .func (.param .b32 y) f() { .reg .b32 r; ld.const.u32 r, [own+4]; st.param.b32 [y], r; }
		.visible .func (.reg .b32 y) g() { mov.u32 y, 300; }`)
	_, err := kernelOf(t, module, "k").Run(&ptx.Launch{Grid: line(1), Block: line(1), Memory: &d, Check: true})
	total, _ := module.Global("total")
	if region, _ := d.Resolve(total.Address); err != nil || total.Size != 4 || view[uint32](region.Bytes)[0] != 1321 {
		t.Error(err, total, region.Bytes)
	}
}
