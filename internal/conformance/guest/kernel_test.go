//go:build wasip1

package guest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/guests/go/pi"
	"github.com/pihost/pihost/guests/go/raw"
)

// visitsOnce checks that each item of a range runs once, and returns the size of its groups.
func visitsOnce(r pi.Range) []uint32 {
	t.Helper()
	items := 1
	for _, size := range r.Global {
		items *= size
	}
	visits, group := holding(inDevice, make([]uint32, items)), alloc[uint32](inHost, 3)
	await(newQueue(0).Launch(kernel("visit", visits, group), r))
	equal(read(visits), repeat[uint32](items, 1))
	return group.View()
}

func TestRanges(test *testing.T) {
	begin(test)
	for _, global := range [][]int{{1}, {1021}, {4096}, {6, 35}, {5, 6, 7}, {1, 1, 200}} {
		sub(global, func() { visitsOnce(pi.Range{Global: global}) })
	}
	equal(visitsOnce(pi.Range{Global: []int{2048}, Local: []int{1024}}), []uint32{1024, 1, 1})
	equal(visitsOnce(pi.Range{Global: []int{8, 9, 10}, Local: []int{4, 3, 2}}), []uint32{4, 3, 2})
}

func TestBadLaunchRanges(test *testing.T) {
	begin(test)
	q, k := newQueue(0), kernel("iota", holding(inDevice, []uint32{0}), uint32(0))
	for _, c := range []struct {
		global, local []int
		want          abi.Result
	}{
		{nil, nil, abi.ErrInvalidWorkDimension},
		{[]int{1, 1, 1, 1}, nil, abi.ErrInvalidWorkDimension},
		{[]int{8}, []int{0}, abi.ErrInvalidWorkGroupSize},
		{[]int{8}, []int{3}, abi.ErrInvalidWorkGroupSize},
		{[]int{2048}, []int{2048}, abi.ErrInvalidWorkGroupSize},
		{[]int{64, 64}, []int{64, 64}, abi.ErrInvalidWorkGroupSize},
		{[]int{1, 1, 128}, []int{1, 1, 128}, abi.ErrInvalidWorkGroupSize},
		{[]int{1<<32 + 1}, []int{1<<32 + 1}, abi.ErrInvalidWorkGroupSize},
		{[]int{1, 65536}, []int{1, 1}, abi.ErrInvalidGlobalWorkSize},
		{[]int{1<<32 + 1}, []int{1}, abi.ErrInvalidGlobalWorkSize},
		{[]int{-1}, nil, abi.ErrInvalidGlobalWorkSize},
	} {
		sub(fmt.Sprint(c.global, c.local), func() {
			refused(failure(q.Launch(k, pi.Range{Global: c.global, Local: c.local})), c.want, "piEnqueueKernelLaunch")
		})
	}
}

func TestRequiredGroupSize(test *testing.T) {
	begin(test)
	q, k := newQueue(0), own(own(context.Build(ptx(".visible .entry fixed() .reqntid 8, 2, 1 { ret; }\n"))).Kernel("fixed"))
	is(info[[3]uint64](k.On(device), abi.GroupInfoCompileWorkGroupSize), [3]uint64{8, 2, 1})
	await(q.Launch(k, pi.Range{Global: []int{32, 4}}))
	await(q.Launch(k, pi.Range{Global: []int{32, 4}, Local: []int{8, 2}}))
	refused(failure(q.Launch(k, pi.Range{Global: []int{32, 4}, Local: []int{4, 4}})), abi.ErrInvalidWorkGroupSize, "piEnqueueKernelLaunch")
}

func TestGlobalOffset(test *testing.T) {
	begin(test)
	q, out := newQueue(0), alloc[uint32](inHost, 6)
	ids, plain := kernel("ids", out), kernel("iota", out, uint32(0))
	for _, offset := range [][]int{{100, 20, 3}, {0, 0, 0}, {0, 0, 9}} {
		await(q.Launch(ids, pi.Range{Global: []int{2, 1, 1}, Offset: offset}))
		x, y, z := uint32(offset[0]), uint32(offset[1]), uint32(offset[2])
		equal(out.View(), []uint32{x, y, z, x + 1, y, z})
	}
	await(q.Launch(plain, pi.Range{Global: []int{2}, Offset: []int{0}}))
	refused(failure(q.Launch(plain, pi.Range{Global: []int{2}, Offset: []int{1}})), abi.ErrInvalidGlobalOffset, "piEnqueueKernelLaunch", "iota")
	refused(failure(q.Launch(ids, pi.Range{Global: []int{2}, Offset: []int{1 << 32}})), abi.ErrInvalidGlobalOffset, "piEnqueueKernelLaunch")
}

func TestArgumentsByValue(test *testing.T) {
	begin(test)
	type mixed struct {
		small byte
		out   abi.USMPtr
		words [3]uint32
	}
	out := alloc[uint64](inShared, 8)
	k := kernel("by_value", byte(1), uint16(515), mixed{3, out.Ptr(), [3]uint32{4, 0, 5}}, float32(1.5), 1.75, uint64(1<<63+8))
	check(launch(newQueue(0), k, 1).Wait())
	equal(out.View(), []uint64{1, 515, 3, 4, 5, 6, 7, 1<<63 + 8})
}

func TestBadArguments(test *testing.T) {
	begin(test)
	q, s := newQueue(0), alloc[uint32](inHost, 1)
	k := kernel("iota", s)
	refused(failure(q.Launch(k, pi.Items(1))), abi.ErrInvalidKernelArgs, "piEnqueueKernelLaunch", "iota", "1")
	check(pi.SetArg(k, 1, uint32(6)))
	refused(pi.SetArg(k, 2, uint32(0)), abi.ErrInvalidArgIndex, "piKernelSetArg", "iota")
	refused(k.SetPointer(-1, s.Ptr()), abi.ErrInvalidArgIndex, "piextKernelSetArgPointer")
	refused(pi.SetArg(k, 1, uint64(0)), abi.ErrInvalidArgSize, "piKernelSetArg", "4", "8")
	refused(k.SetPointer(1, s.Ptr()), abi.ErrInvalidArgSize, "piextKernelSetArgPointer")
	check(launch(q, k, 1).Wait())
	is(s.View()[0], 6)

	refused(pi.Check(raw.KernelSetExecInfo(abi.Kernel(k), 77, 1, new(byte))), abi.ErrInvalidValue, "piKernelSetExecInfo")
}

func TestLocalMemory(test *testing.T) {
	begin(test)
	q, values := newQueue(0), holding(inShared, ramp[uint32](128, 0, 1))
	await(q.Launch(kernel("reverse", values), pi.Range{Global: []int{128}, Local: []int{64}}))
	equal(values.View(), slices.Concat(ramp[uint32](64, 63, 1<<32-1), ramp[uint32](64, 127, 1<<32-1)))

	// All that the device advertises can be had, which on newer ones is above CUDA's default limit.
	most, out := int(info[uint64](device, abi.DeviceInfoLocalMemSize)), alloc[uint64](inHost, 3)
	k := kernel("locals", out, pi.Local(128), pi.Local(most-128), uint32(most-128))
	check(launch(q, k, 1).Wait())
	equal(out.View(), []uint64{0, 128, 1234})

	err := k.SetLocal(1, 256)
	if err == nil {
		err = failure(q.Launch(k, pi.Items(1)))
	}
	refused(err, abi.ErrOutOfResources, "local memory")
}

func TestGlobalVariables(test *testing.T) {
	begin(test)
	q, p := newQueue(0), own(context.Build(pi.PTX(kernelsPTX)))
	got := alloc[uint32](inGuest, 8)
	await(pi.ReadGlobal(q, got, p, "table", 0))
	equal(got.View(), ramp[uint32](8, 10, 1))
	for _, k := range allKinds {
		back := alloc[uint32](k, 2)
		own(pi.WriteGlobal(q, p, "table", 6, holding(k, []uint32{100, 200})))
		launch(q, own(p.Kernel("double_table")), 8)
		await(pi.ReadGlobal(q, back, p, "table", 6))
		equal(read(back), []uint32{200, 400})
	}
	await(pi.ReadGlobal(q, got, program, "table", 0))
	equal(got.View(), ramp[uint32](8, 10, 1))

	refused(failure(pi.ReadGlobal(q, got, p, "table", 1)), abi.ErrInvalidValue, "piextEnqueueDeviceGlobalVariableRead", "table")
	refused(failure(pi.WriteGlobal(q, p, "table", -1, got)), abi.ErrInvalidValue, "piextEnqueueDeviceGlobalVariableWrite", "table")
	refused(failure(pi.WriteGlobal(q, p, "chair", 0, got)), abi.ErrInvalidValue, "piextEnqueueDeviceGlobalVariableWrite", "chair")
}

func TestKernelsOfOneName(test *testing.T) {
	begin(test)
	q, p, out := newQueue(0), own(context.Build(pi.PTX(kernelsPTX))), alloc[uint32](inHost, 2)
	closed, first, second := must(p.Kernel("iota")), own(p.Kernel("iota")), own(p.Kernel("iota"))
	check(closed.Close())
	check(first.SetArgs(out.Slice(0, 1), uint32(5)))
	refused(failure(q.Launch(second, pi.Items(1))), abi.ErrInvalidKernelArgs, "piEnqueueKernelLaunch", "iota")
	check(second.SetArgs(out.Slice(1, 2), uint32(6)))
	launch(q, first, 1)
	check(launch(q, second, 1).Wait())
	equal(out.View(), []uint32{5, 6})

	// Each build has variables of its own, and a kernel stays with the build that it came from.
	old := own(p.Kernel("double_table"))
	check(p.Build("--maxrregcount=64"))
	launch(q, old, 8)
	launch(q, old, 8)
	launch(q, own(p.Kernel("double_table")), 8)
	await(pi.ReadGlobal(q, out, p, "table", 0))
	equal(out.View(), []uint32{20, 22})
}

func TestBadPTX(test *testing.T) {
	begin(test)
	p := own(context.NewProgram(ptx(".visible .entry broken() {\n\tfrobnicate.u32;\n}\n")))
	is(info[abi.BuildStatus](p.On(device), abi.BuildInfoStatus), abi.BuildStatusNone)
	refused(failure(p.Kernel("broken")), abi.ErrInvalidProgramExecutable, "piKernelCreate", "built")
	refused(p.Build(""), abi.ErrBuildProgramFailure, "piProgramBuild", "frobnicate")
	is(info[abi.BuildStatus](p.On(device), abi.BuildInfoStatus), abi.BuildStatusError)
	log := must(pi.InfoString(p.On(device), abi.BuildInfoLog))
	holds(strings.Contains(log, "frobnicate") && strings.Contains(log, "5"), "the log %q does not give the cause and its line", log)
	refused(failure(p.Kernel("broken")), abi.ErrInvalidProgramExecutable, "piKernelCreate")

	refused(failure(context.Build(pi.PTX([]byte("\x01\xff not code")))), abi.ErrBuildProgramFailure, "piProgramBuild")
	refused(failure(context.Build(pi.PTX(nil))), abi.ErrInvalidValue, "piProgramCreateWithBinary")
}

func TestUnknownKernel(test *testing.T) {
	begin(test)
	for _, name := range []string{"no_such_kernel", "IOTA", "table", ""} {
		refused(failure(program.Kernel(name)), abi.ErrInvalidKernelName, "piKernelCreate", name)
	}
}

func TestProgramFromIL(test *testing.T) {
	begin(test)
	// An image may or may not end with a NUL.
	p := own(context.NewProgramFromIL(append(slices.Clone(tinyPTX.Code), 0)))
	check(p.Build(""))
	check(launch(newQueue(0), own(p.Kernel("nothing")), 1).Wait())
}

func TestCompileAndLink(test *testing.T) {
	begin(test)
	compile := func(body string) pi.Program {
		p := own(context.NewProgram(ptx(body)))
		check(p.Compile(""))
		return p
	}
	library := compile(`.visible .func (.param .b32 result) answer() { st.param.b32 [result], 42; ret; }` + "\n")
	user := compile(`.extern .func (.param .b32 result) answer();
.visible .entry ask(.param .u64 out) {
	.reg .u64 %out;
	.reg .u32 %value;
	{
		.param .b32 result;
		call.uni (result), answer, ();
		ld.param.b32 %value, [result];
	}
	ld.param.u64 %out, [out];
	st.u32 [%out], %value;
	ret;
}
`)
	k, out := own(own(context.Link("", user, library)).Kernel("ask")), alloc[uint32](inHost, 1)
	check(k.SetArgs(out))
	check(launch(newQueue(0), k, 1).Wait())
	is(out.View()[0], 42)

	refused(failure(context.Link("", user)), abi.ErrLinkProgramFailure, "piProgramLink", "answer")
	refused(failure(context.Link("")), abi.ErrInvalidValue, "piProgramLink")
	refused(failure(context.Link("", own(context.NewProgram(tinyPTX)))), abi.ErrInvalidOperation, "piProgramLink", "compiled")
}

func TestObjectsOfAnotherContext(test *testing.T) {
	begin(test)
	other := own(pi.NewContext(device))
	q := own(other.NewQueue(device, 0))
	refused(failure(q.Launch(kernel("double_table"), pi.Items(1))), abi.ErrInvalidContext, "piEnqueueKernelLaunch")
	refused(failure(pi.ReadGlobal(q, alloc[uint32](inGuest, 1), program, "table", 0)), abi.ErrInvalidContext, "piextEnqueueDeviceGlobalVariableRead")
	k := own(own(other.Build(pi.PTX(kernelsPTX))).Kernel("iota"))
	refused(k.SetArgs(alloc[uint32](inDevice, 1)), abi.ErrInvalidContext, "piextKernelSetArgPointer")
}

func TestChildrenOutliveTheirParents(test *testing.T) {
	begin(test)
	other := must(pi.NewContext(device))
	q, p := own(other.NewQueue(device, 0)), must(other.Build(tinyPTX))
	k := own(p.Kernel("nothing"))
	check(p.Close())
	check(other.Close())
	check(launch(q, k, 1).Wait())
}
