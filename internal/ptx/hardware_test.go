package ptx_test

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"

	"github.com/pihost/pihost/internal/ptx/fp"
)

// TestCorpusMatchesGPU runs what the compilers made of testdata/corpus, against an H200's answers.
func TestCorpusMatchesGPU(t *testing.T) {
	t.Parallel()
	corpus := must(corpusFiles())
	for _, name := range slices.Sorted(maps.Keys(corpus)) {
		t.Run(name, func(t *testing.T) {
			recorded := parseAnswers(must(answerFiles())[name])
			if kernels := corpusKernels(string(corpus[name])); len(recorded) != len(kernels) || len(kernels) == 0 {
				t.Fatalf("%d answers for the kernels %v", len(recorded), kernels)
			}
			inBothModes(t, func(t *testing.T, check bool) {
				var d device
				module := d.load(t, string(corpus[name]))
				for _, want := range recorded {
					j := corpusJob(want.label)
					compareKernel(t, j.run(t, &d, module, check), want)
				}
			})
		})
	}
}

func compareKernel(t *testing.T, got, want answer) {
	if !bytes.Equal(got.printed, want.printed) {
		t.Errorf("%s printed\n%s, want\n%s", want.label, got.printed, want.printed)
	}
	size, tolerance, format := 4, 0.0, fp.Single
	if strings.HasSuffix(want.label, "_near32") {
		tolerance = 2e-6
	} else if strings.HasSuffix(want.label, "_near64") {
		size, tolerance, format = 8, 2e-15, fp.Double
	}
	for at := 0; at < len(got.output); at += size {
		a, b := element(got.output, at, size), element(want.output, at, size)
		if x, y := format.Value(a), format.Value(b); a != b && (tolerance == 0 || !(math.Abs(x-y) <= tolerance*max(math.Abs(y), 0.5))) {
			t.Errorf("%s: byte %d holds %#x, want %#x", want.label, at, a, b)
			return
		}
	}
}

// element reads a little-endian value of an output whose trailing zeros may be missing.
func element(output []byte, at, size int) uint64 {
	var value [1]uint64
	copy(view[byte](value[:])[:size], output[min(at, len(output)):])
	return value[0]
}

// TestInstructionsMatchGPU runs each form of each instruction on edge values, against an H200's
// answers.
func TestInstructionsMatchGPU(t *testing.T) {
	t.Parallel()
	recorded := map[string]answer{}
	for name, file := range must(answerFiles()) {
		for _, a := range parseAnswers(file) {
			if strings.HasPrefix(name, "forms.") {
				recorded[a.label] = a
			}
		}
	}
	if len(recorded) < 1000 {
		t.Fatalf("only %d forms are recorded", len(recorded))
	}
	text, jobs := formModule(slices.DeleteFunc(expandPatterns(), func(form string) bool { return recorded[form].label == "" }))
	var d device
	module := d.load(t, text)
	for _, j := range jobs {
		compareForm(t, &j, j.run(t, &d, module, false), recorded[j.label])
	}
}

func compareForm(t *testing.T, j *job, got, want answer) {
	registers, result := registersOf(j.label)
	size, wrong, first := bitsOf(result.kind)/8, 0, ""
	for i := range len(got.output) / size {
		inputs := view[uint64](j.input)[i*len(registers):][:len(registers)]
		if a, b := element(got.output, i*size, size), element(want.output, i*size, size); a != b && !isAllowed(j.label, result.kind, view[uint64](j.input)[i*len(registers)], a, b) {
			if wrong++; wrong <= 3 {
				first += fmt.Sprintf("; %#x gives %#x, want %#x", inputs, a, b)
			}
		}
	}
	if wrong > 0 {
		t.Errorf("%s: %d wrong%s", j.label, wrong, first)
	}
}

// isAllowed reports whether two different results are both ones that PTX allows.
func isAllowed(form, kind string, input, got, want uint64) bool {
	f, isFloat := formatOfKind(kind)
	if element, packed := strings.CutSuffix(kind, "x2"); packed && isFloat {
		half := func(shift int) bool {
			return uint16(got>>shift) == uint16(want>>shift) || isAllowed(form, element, input>>shift&0xffff, got>>shift&0xffff, want>>shift&0xffff)
		}
		return half(0) && half(16)
	}
	opcode, _, _ := strings.Cut(form, ".")
	x, y := f.Value(got), f.Value(want)
	switch distance := math.Abs(x - y); {
	case !isFloat:
		return false
	case math.IsNaN(x) && math.IsNaN(y): // which NaN is left open; arithmetic must still give the GPU's
		return f == fp.Double || opcode == "cvt" || opcode == "abs" || opcode == "neg"
	case !strings.Contains(form, ".approx") && !strings.Contains(form, ".full"):
		return false
	case opcode == "sin" || opcode == "cos":
		angle := math.Abs(f.Value(input))
		return distance <= math.Exp2(-20.5) || angle > 2*math.Pi && distance <= math.Exp2(-14.7) || angle > 100*math.Pi
	case opcode == "lg2":
		return distance <= 0x1p-22*max(math.Abs(y), 1)
	case opcode == "tanh" && f == fp.Single:
		return distance <= 0x1p-11*math.Abs(y)
	case strings.Contains(form, ".ftz.f64"): // only the upper word is computed
		return max(got, want)-min(got, want) <= 1<<32
	}
	return max(got, want)-min(got, want) <= 2 // units in the last place
}

// TestPortableLoops runs the comparisons with the GPU again, without the AVX-512 loops.
func TestPortableLoops(t *testing.T) {
	if !cpu.X86.HasAVX512F {
		t.Skip("the other tests use the portable loops on this processor")
	}
	t.Parallel()
	again := exec.Command(os.Args[0], "-test.run=GPU$")
	again.Env = append(os.Environ(), "GODEBUG=cpu.avx512f=off")
	if text, err := again.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, text)
	}
}
