package cuda

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/pihost/pihost/abi"
	"github.com/pihost/pihost/plugins"
	"github.com/pihost/pihost/plugins/cuda/driver"
)

const ptxHeader = ".version 7.0\n.target sm_50\n.address_size 64\n"

func TestBadProgramsAndNames(t *testing.T) {
	onBoth(t, func(t *testing.T, machine string) {
		r := newRig(t, machine, plugins.Options{})
		_, err := r.build([]byte(ptxHeader + ".visible .entry broken() { frobnicate; }"))
		if abi.CodeOf(err) != abi.ErrBuildProgramFailure || !strings.Contains(err.Error(), "CUDA_ERROR_INVALID_PTX (218)") || !strings.Contains(err.Error(), "frobnicate") {
			t.Errorf("bad PTX gave %v", err)
		}
		if want := []string{"count", "hold", "last_local", "mix", "mix_far", "say", "step", "where"}; !slices.Equal(must(r.build(testPTX)).Kernels, want) {
			t.Errorf("the kernels are not %v", want)
		}
		for _, name := range []string{"absent", ""} {
			if _, err := r.CreateKernel(plugins.Kernel{ID: r.newID(), Program: r.program, Name: name}); abi.CodeOf(err) != abi.ErrInvalidKernelName {
				t.Errorf("the kernel %q gave %v", name, err)
			}
			if _, err := r.FindGlobal(r.program, name); abi.CodeOf(err) != abi.ErrInvalidValue {
				t.Errorf("the variable %q gave %v", name, err)
			}
		}
	})
}

func TestImagesAreLinked(t *testing.T) {
	const caller = ptxHeader + `.extern .func (.param .b32 result) answer();
		.visible .entry ask(.param .u64 out) .reqntid 4, 2 {
			.reg .b32 %value; .reg .b64 %out; .param .b32 result;
			call (result), answer, ();
			ld.param.b32 %value, [result]; ld.param.u64 %out, [out];
			st.u32 [%out], %value; ret;
		}`
	const callee = ptxHeader + `.visible .func (.param .b32 result) answer() { st.param.b32 [result], 42; ret; }`
	onBoth(t, func(t *testing.T, machine string) {
		r := newRig(t, machine, plugins.Options{})
		must(r.build([]byte(caller), []byte(callee)))
		info := must(r.CreateKernel(plugins.Kernel{ID: r.newID(), Program: r.program, Name: "ask"}))
		out := r.allocate(abi.MemHost, 4)
		cmd := r.launch(r.queue(0), "ask", 1, 4, out.Address)
		cmd.Group[1] = 2
		if r.run(cmd); out.word(0) != 42 || info.RequiredGroup != cmd.Group || info.TakesOffset {
			t.Errorf("the kernel wrote %d, and has %+v", out.word(0), info)
		}
	})
}

func TestOffsetsLocalMemoryAndGlobals(t *testing.T) {
	onBoth(t, func(t *testing.T, machine string) {
		r := newRig(t, machine, plugins.Options{})
		q, out := r.queue(0), r.allocate(abi.MemHost, 16)
		const words = 15 << 10
		// Later rounds use graphs, and the last a module that was loaded afresh.
		for round := range uint32(4) {
			if round == 3 {
				r.Release(r.program)
				r.program = 0
			}
			clear(out.view)
			plain := r.launch(q, "where", 1, 1, out.Address, uint8(round))
			shifted := r.launch(q, "where", 1, 1, out.Address+4, uint8(round))
			shifted.Offset = [3]uint32{1, 2, 3}
			local := r.launch(q, "last_local", 1, 1, out.Address+8, uint32(words))
			local.LocalBytes = 4 * words
			count := r.launch(q, "count", 1, 4, uint32(5))
			counter := must(r.FindGlobal(r.program, "counter"))
			r.run(plain, shifted, local, count, r.copy(q, out.at(12, 4), plugins.Region{Address: counter.Address + 12, Pitch: 4, Kind: abi.MemDevice}, 4, 1))
			got := [...]uint32{out.word(0), out.word(1), out.word(2), out.word(3), uint32(counter.Size)}
			if want := [...]uint32{round, round + 321, words, 5 * (round%3 + 1), 16}; got != want {
				t.Errorf("round %d gave %v, want %v", round, got, want)
			}
		}
	})
}

func TestLoopsAreShortOnlyIfTheirArgumentsSaySo(t *testing.T) {
	r := newRig(t, "h100-linux", plugins.Options{})
	mix := func(groups, n uint32) *plugins.Command {
		return r.launch(0, "mix", groups, 256, uint64(0), uint64(0), n, uint32(0))
	}
	for i, c := range []struct {
		cmd   *plugins.Command
		short bool
	}{
		{mix(4, 5000), true}, {mix(4, 50_000_000), false}, {mix(200_000, 5000), false},
		{r.launch(0, "hold", 1, 1, uint64(0), uint64(0)), false},
	} {
		if work, _ := must(r.functionFor(c.cmd)).work(c.cmd); (work <= maxShortWork) != c.short {
			t.Errorf("launch %d has the work %d", i, work)
		}
	}
}

func TestBuildOptions(t *testing.T) {
	for text, want := range map[string]uint32{"": 0, "-O2 --maxrregcount=32 -g": 32, "-maxrregcount 64": 64} {
		if got := must(parseOptions(text)).MaxRegisters; got != want {
			t.Errorf("%q gives %d registers", text, got)
		}
	}
	if _, err := parseOptions("--maxrregcount"); abi.CodeOf(err) != abi.ErrInvalidBuildOptions {
		t.Errorf("a missing number gave %v", err)
	}
}

func TestHelperKernelsAreFresh(t *testing.T) {
	source, err := os.ReadFile("helpers.go")
	if err != nil {
		t.Skip("needs the source tree:", err)
	}
	_, directive, _ := strings.Cut(string(source), "//go:generate ")
	directive, _, _ = strings.Cut(directive, " -o ")
	words := append(strings.Fields(directive), "-o", "-")
	if _, err := exec.LookPath(words[0]); err != nil {
		t.Skip("needs clang:", err)
	}
	if !bytes.Equal(must(exec.CommandContext(t.Context(), words[0], words[1:]...).Output()), helpersPTX) {
		t.Error("kernels.ptx is stale: run go generate ./plugins/cuda")
	}
}

type noGPU struct{ driver.Driver }

func (noGPU) DeviceGetCount() (int, error) { return 0, nil }

func TestOpening(t *testing.T) {
	r := newRig(t, "two-gpus", plugins.Options{Ahead: true})
	if d := r.devices[1]; d.ctx == 0 || d.helpers == nil || r.usedDevices != 1 {
		t.Errorf("ahead of its guest, the second device is %+v", d)
	}
	if _, err := New(noGPU{r.driver}, r, plugins.Options{}, Config{}); err == nil || errors.Is(err, plugins.ErrNoDriver) {
		t.Errorf("a driver with no GPU gave %v", err)
	}
}
