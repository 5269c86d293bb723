package ptx_test

import (
	"fmt"
	"hash/fnv"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/pihost/pihost/internal/ptx"
)

// workload is a kernel of testdata/bench, ready to run.
type workload struct {
	kernel *ptx.Kernel
	launch ptx.Launch
	out    *ptx.Region
}

func newWorkload(tb testing.TB, name string, items int, check bool) *workload {
	d := new(device)
	kernel := kernelOf(tb, d.load(tb, readFile(tb, "testdata/bench/kernels.ptx")), name)
	in := *d.alloc(8 * items)
	for i := range 2 * items {
		view[float32](in.Bytes)[i] = float32(i % 13)
	}
	out, threads := d.alloc(4*items), min(items, 256)
	return &workload{kernel, ptx.Launch{Grid: line(items / threads), Block: line(threads),
		Params: pack(in.Base, out.Base, uint64(items)), Memory: d, Check: check}, out}
}

// cpuTime is the processor time used so far on all cores, which other programs disturb less.
func cpuTime() int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano() + usage.Stime.Nano()
}

// best runs the workload as the benchmark asks, and gives its least time.
func (w *workload) best(b *testing.B) time.Duration {
	best, before := time.Duration(math.MaxInt64), cpuTime()
	for b.Loop() {
		if w.launch.Check {
			w.out.Written = new(ptx.Shadow)
		}
		start := time.Now()
		if _, err := w.kernel.Run(&w.launch); err != nil {
			b.Fatal(err)
		}
		best = min(best, time.Since(start))
	}
	b.ReportMetric(float64(best), "best-ns")
	b.ReportMetric(float64(cpuTime()-before)/float64(b.N), "cpu-ns/op")
	return best
}

var workloads = []struct {
	name         string
	small, large int // items; Oclgrind gets the small size
}{
	{"streaming", 1 << 17, 1 << 20},
	{"matrix", 1 << 12, 1 << 18},
	{"reduction", 1 << 15, 1 << 20},
	{"divergent", 1 << 11, 1 << 18},
}

func BenchmarkKernels(b *testing.B) {
	for _, w := range workloads {
		b.Run(w.name+"/unchecked", func(b *testing.B) { newWorkload(b, w.name, w.large, false).best(b) })
		b.Run(w.name+"/checked", func(b *testing.B) { newWorkload(b, w.name, w.large, true).best(b) })
	}
}

func BenchmarkTinyLaunch(b *testing.B) {
	b.Run("unchecked", func(b *testing.B) { newWorkload(b, "streaming", 32, false).best(b) })
	b.Run("checked", func(b *testing.B) { newWorkload(b, "streaming", 32, true).best(b) })
}

func BenchmarkCompile(b *testing.B) {
	source := ptx.Source{Text: []byte(readFile(b, sampleKernels+"kernels.ptx"))}
	b.SetBytes(int64(len(source.Text)))
	for b.Loop() {
		if _, err := ptx.Compile(ptx.Options{}, source); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkBaselines runs the same OpenCL C under PoCL, against unchecked launches, and under
// Oclgrind with its race and uninitialised-value checks, against checked ones. It needs Debian's
// pocl-opencl-icd, oclgrind and ocl-icd-opencl-dev. Each side's best run counts.
func BenchmarkBaselines(b *testing.B) {
	host := filepath.Join(b.TempDir(), "baseline")
	if text, err := exec.Command("gcc", "-O2", "-o", host, "testdata/bench/baseline.c", "-lOpenCL").CombinedOutput(); err != nil {
		b.Skipf("cannot build the OpenCL baseline: %v: %s", err, text)
	}
	// compare gives the best times of this package and of the baseline, whose outputs must agree.
	compare := func(b *testing.B, name string, items, runs int, check bool, command ...string) (ours, theirs float64) {
		baseline := exec.Command(command[0], append(command[1:], "testdata/bench/kernels.cl", name, fmt.Sprint(items), fmt.Sprint(runs))...)
		baseline.Env, baseline.Stderr = append(os.Environ(), "OCL_ICD_VENDORS=pocl.icd"), os.Stderr
		text, err := baseline.Output()
		var want uint32
		if _, bad := fmt.Sscan(string(text), &theirs, &want); err != nil || bad != nil {
			b.Fatalf("%s: %v: %s", baseline, err, text)
		}
		w, hash := newWorkload(b, name, items, check), fnv.New32a()
		ours = float64(w.best(b))
		if hash.Write(w.out.Bytes); hash.Sum32() != want {
			b.Fatalf("the output differs from the baseline's")
		}
		b.ReportMetric(theirs, "baseline-ns")
		return ours, theirs
	}
	for _, w := range workloads {
		b.Run(w.name+"/pocl", func(b *testing.B) {
			ours, theirs := compare(b, w.name, w.large, 50, false, host)
			b.ReportMetric(ours/theirs, "times-slower")
		})
		b.Run(w.name+"/oclgrind", func(b *testing.B) {
			ours, theirs := compare(b, w.name, w.small, 2, true, "oclgrind", "--data-races", "--uninitialized", host)
			b.ReportMetric(theirs/ours, "times-faster")
		})
	}
}
