package exporter

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/fix"
	"github.com/pihost/pihost/internal/guesttest"
	"github.com/pihost/pihost/internal/pitext"
)

func TestMain(m *testing.M) {
	host.Main()
	os.Exit(m.Run())
}

// sample is a program, with a part of what its export prints. Unless that is "passed", it must end with status 1.
type sample struct {
	name, text, prints string
	options            Options
}

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// samples use no managed memory.
func samples(t testing.TB) []sample {
	return []sample{
		{"order", read(t, "testdata/order.pi"), "passed", Options{}},
		{"memory", read(t, "testdata/memory.pi"), "passed", Options{PlainShared: true}},
		{"wrong-bytes", "pi 1\np = piextUSMDeviceAlloc(8)\nwrite(p, u32(1, 2))\nexpect(p, u32(1, 3))", "Byte 4 is 0x02, not 0x03.\nFAILED at line 4", Options{}},
		{"wrong-result", "pi 1\npiextUSMDeviceAlloc(8) -> OUT_OF_RESOURCES", "FAILED at line 2: the call succeeded", Options{}},
		{"ptx", read(t, "testdata/ptx.pi"), "passed", Options{}},
	}
}

func export(t *testing.T, s sample, language Language) ([]byte, []Note) {
	t.Helper()
	program, err := pitext.Parse([]byte(s.text))
	if err != nil {
		t.Fatal(err)
	}
	text, notes, err := Export(program, language, s.options)
	if err != nil {
		t.Fatal(err)
	}
	return text, notes
}

// check compiles source, which the command gets on stdin, and runs the result.
func (s sample) check(t *testing.T, source []byte, command ...string) {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	compile := exec.CommandContext(t.Context(), command[0], append(command[1:], "-o", program)...)
	compile.Stdin = bytes.NewReader(source)
	if out, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	out, err := exec.CommandContext(t.Context(), program).CombinedOutput()
	exit, failed := errors.AsType[*exec.ExitError](err)
	if !strings.Contains(string(out), s.prints) || (s.prints == "passed") != (err == nil) || failed && exit.ExitCode() != 1 {
		t.Errorf("the program ended with %v, and should print %q:\n%s", err, s.prints, out)
	}
}

// gcc returns the start of a command that compiles C from stdin, and the toolkit's folder.
func gcc(t *testing.T) (command []string, toolkit string) {
	toolkit = cmp.Or(os.Getenv("CUDA_HOME"), "/usr/local/cuda")
	if targets, _ := filepath.Glob(toolkit + "/targets/*-linux"); len(targets) > 0 {
		toolkit = targets[0]
	}
	_, noCompiler := exec.LookPath("gcc")
	if _, noHeader := os.Stat(toolkit + "/include/cuda.h"); noCompiler != nil || noHeader != nil {
		t.Skipf("this needs gcc, and cuda.h under CUDA_HOME: %v", errors.Join(noCompiler, noHeader))
	}
	return []string{"gcc", "-std=c11", "-Wall", "-Werror", "-isystem", toolkit + "/include", "-x", "c", "-", "-x", "none"}, toolkit
}

func TestSamplesMeanTheSameToPihost(t *testing.T) {
	for _, s := range samples(t) {
		result := guesttest.Checking.Run(t, []byte(s.text), host.Config{})
		if want := map[bool]int{false: 1}[s.prints == "passed"]; result.Status() != want {
			t.Errorf("%s ends with status %d, want %d: %s %v", s.name, result.Status(), want, result.Message, result.Findings)
		}
	}
}

func TestCOnALazyDriver(t *testing.T) {
	command, _ := gcc(t)
	reportA := read(t, "../../testdata/regressions/a_prefetch.pi")
	racy := "pi 1\np = piextUSMHostAlloc(4)\npiextUSMEnqueueMemset(p, 1, 4)\ne = piextUSMEnqueueMemset(p+2, 2, 2)\npiEventsWait(e)\nexpect(p, u8(1, 1, 2, 2))"
	for _, s := range append(samples(t),
		sample{"guarded", reportA, "passed", Options{}},
		sample{"reverted", reportA, "cuMemPrefetchAsync", Options{Reverted: []string{fix.HintConcurrentAccess}}},
		sample{"advice", read(t, "../../testdata/regressions/c_memadvise.pi"), "passed", Options{}},
		sample{"no-order-is-added", racy, "FAILED at line 6", Options{}},
	) {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			source, _ := export(t, s, CUDA)
			s.check(t, source, append(slices.Clip(command), "testdata/driver.c")...)
		})
	}
}

func TestGPUExportedC(t *testing.T) {
	t.Run(guesttest.GPU.Name, func(t *testing.T) {
		guesttest.GPU.Backend(t)
		command, toolkit := gcc(t)
		for _, s := range samples(t) {
			source, _ := export(t, s, CUDA)
			if bytes.Contains(source, []byte("cuMemAllocManaged")) {
				t.Fatalf("%s allocates managed memory", s.name)
			}
			t.Log(s.name)
			s.check(t, source, append(command, "-L"+toolkit+"/lib/stubs", "-L"+toolkit+"/lib64/stubs", "-lcuda")...)
		}
	})
}

func TestSYCLOnTheDefaultDevice(t *testing.T) {
	icpx, err := exec.LookPath("icpx")
	if err != nil {
		t.Skipf("no SYCL compiler: %v", err)
	}
	for _, s := range samples(t) {
		// Each takes seconds to compile, and the one with PTX has a kernel to supply.
		if s.name == "ptx" || testing.Short() && s.name != "order" {
			continue
		}
		t.Run(s.name, func(t *testing.T) {
			source, _ := export(t, s, SYCL)
			path := filepath.Join(t.TempDir(), "case.cpp")
			if err := os.WriteFile(path, source, 0o666); err != nil {
				t.Fatal(err)
			}
			s.check(t, nil, "icpx", "-fsycl", "-O0", "-Wall", "-Werror", "-Wl,-rpath,"+filepath.Join(icpx, "../../lib"), path)
		})
	}
}

func TestSYCLAsksForPTXKernels(t *testing.T) {
	text := strings.NewReplacer("set = piext", "# ", ", wait_list=set", "", "piextUSMEnqueueFill2D", "# ").Replace(read(t, "testdata/ptx.pi"))
	source, notes := export(t, sample{text: text}, SYCL)
	const need = "write the body of kernel_mix, for the PTX kernel mix. It gets the item, a pointer, 8 bytes, 4 bytes of local memory, 64 bytes of local memory"
	if !slices.ContainsFunc(notes, func(n Note) bool { return n.Text == need }) || !bytes.Contains(source, []byte("#error")) {
		t.Errorf("the notes are %v, for\n%s", notes, source)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"piProgramCreate(hex(03022307))":                               "no SPIR-V",
		"a, b = piDevicesGet(ALL)\npiQueueCreate(a)\npiQueueCreate(b)": "more than one device",
		"e = pihostUserEventCreate()\npiEventsWait(e)":                 "user event that is not set",
		"b = buffer(4)\nwrite(b+1, u32(1))":                            "outside b",
		"piProgramCreateWithBinary(u8(1)*1GiB)":                        "over the limit of 64 MiB",
	} {
		program, err := pitext.Parse([]byte("pi 1\n" + text))
		if err == nil {
			_, _, err = Export(program, CUDA, Options{})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

// code returns the calls in the body of an exported program that match a pattern.
func code(t *testing.T, language Language, program, pattern string) []string {
	t.Helper()
	source, _ := export(t, sample{text: "pi 1\n" + program}, language)
	_, body, _ := strings.Cut(string(source), "static void run(void)")
	return regexp.MustCompile(pattern).FindAllString(body, -1)
}

func TestHeldCommandsAreWrittenWhereTheyAreFreed(t *testing.T) {
	const program = `p = piextUSMDeviceAlloc(4)
serial = piQueueCreate()
u = pihostUserEventCreate()
v = pihostUserEventCreate()
a = piextUSMEnqueueMemset(p, 1, 4, wait_list=v)
piextUSMEnqueueMemset(serial, p, 2, 4, wait_list=u)
piextUSMEnqueueMemset(serial, p, 3, 4)
piextUSMEnqueueMemset(serial, p, 4, 4, wait_list=[a, a])
piextUSMEnqueueMemset(p, 5, 4)
piEnqueueEventsWaitWithBarrier()
piextUSMEnqueueMemset(p, 6, 4)
piEventSetStatus(u, COMPLETE)
piextUSMEnqueueMemset(serial, p, 7, 4)
piEventSetStatus(v, COMPLETE)
piextUSMEnqueueMemset(p, 8, 4)
`
	if got := strings.ReplaceAll(strings.Join(code(t, CUDA, program, `\(mem_p, \d`), ""), "(mem_p, ", ""); got != "52314678" {
		t.Errorf("the values are written in the order %s", got)
	}
}

func TestAFreeWaitsOnlyForQueuesInUse(t *testing.T) {
	var program string
	for i := range 10 {
		program += fmt.Sprintf("q%d = piQueueCreate()\np%[1]d = piextUSMDeviceAlloc(4)\npiextUSMEnqueueMemset(q%[1]d, p%[1]d, 1, 4)\npiextUSMFree(p%[1]d)\n", i)
	}
	if waits := code(t, SYCL, program, `q_q\d->wait`); len(waits) != 10 {
		t.Errorf("ten commands have the waits %q", waits)
	}
}

func TestAFreeKeepsItsOffset(t *testing.T) {
	for _, language := range []Language{CUDA, SYCL} {
		if frees := code(t, language, "p = piextUSMDeviceAlloc(8)\npiextUSMFree(p+4)", `ree\(\(mem_p \+4\)`); len(frees) != 1 {
			t.Errorf("%s does not free p+4", language)
		}
	}
}

func FuzzExport(f *testing.F) {
	for _, s := range samples(f) {
		f.Add(s.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		program, err := pitext.Parse([]byte(text))
		if err != nil {
			return
		}
		for language, commands := range map[Language]int{CUDA: 0, SYCL: 2} {
			source, _, err := Export(program, language, Options{})
			if err == nil && (bytes.Count(source, []byte("RUN:")) != commands || bytes.Contains(source, []byte("\\\n"))) {
				t.Errorf("the input's text acts in\n%s", source)
			}
		}
	})
}
