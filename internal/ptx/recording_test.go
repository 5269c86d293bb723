package ptx_test

import (
	"archive/tar"
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/pihost/pihost/internal/ptx"
)

var (
	jobsFolder = flag.String("jobs", "", "write the recorder's jobs to this folder")
	ptxasPath  = flag.String("ptxas", "ptxas", "the ptxas that says which forms are PTX")
)

// job is a launch whose outcome on a GPU is recorded.
type job struct {
	label, kernel string
	shape         struct{ Blocks, Threads, SharedBytes, OutputBytes uint32 }
	input         []byte
}

// answer is the outcome of a job.
type answer struct {
	label           string
	output, printed []byte
}

func corpusJob(kernel string) job {
	j, random := job{label: kernel, kernel: kernel, input: make([]byte, 4*4096)}, rand.NewChaCha8([32]byte{})
	j.shape.Blocks, j.shape.Threads, j.shape.SharedBytes, j.shape.OutputBytes = 2, 128, 2048, 4*16384
	_, _ = random.Read(j.input)
	return j
}

func formJob(kernel, form string) job {
	inputs, cases := formInputs(form)
	_, result := registersOf(form)
	j := job{label: form, kernel: kernel, input: view[byte](inputs)}
	j.shape.Blocks, j.shape.Threads, j.shape.SharedBytes, j.shape.OutputBytes = uint32(cases/32), 32, 48, uint32(cases*bitsOf(result.kind)/8)
	return j
}

// run gives this package's answer to a job, and fails the test on any finding.
func (j *job) run(t *testing.T, d *device, module *ptx.Module, check bool) answer {
	t.Helper()
	defer func(kept int) { d.regions = d.regions[:kept] }(len(d.regions))
	in, out := *d.alloc(len(j.input)), *d.alloc(int(j.shape.OutputBytes))
	copy(in.Bytes, j.input)
	var printed bytes.Buffer
	result, err := kernelOf(t, module, j.kernel).Run(&ptx.Launch{
		Grid: line(int(j.shape.Blocks)), Block: line(int(j.shape.Threads)), DynamicShared: int(j.shape.SharedBytes),
		Params: pack(in.Base, out.Base, uint64(j.shape.Blocks*j.shape.Threads)), Memory: d, Stdout: &printed, Check: check})
	if err != nil || len(result.Warnings) > 0 {
		t.Errorf("%s: %v, warnings %v", j.label, err, result.Warnings)
	}
	return answer{j.label, out.Bytes, printed.Bytes()}
}

// archive reads the files of a .tar.bz2 in testdata, once.
func archive(name string) func() (map[string][]byte, error) {
	return sync.OnceValues(func() (map[string][]byte, error) {
		packed, err := os.ReadFile(filepath.Join("testdata", name+".tar.bz2"))
		files, reader := map[string][]byte{}, tar.NewReader(bzip2.NewReader(bytes.NewReader(packed)))
		for err == nil {
			var header *tar.Header
			if header, err = reader.Next(); err == nil {
				files[strings.TrimSuffix(header.Name, ".ptx")], err = io.ReadAll(reader)
			} else if errors.Is(err, io.EOF) {
				return files, nil
			}
		}
		return nil, err
	})
}

var corpusFiles, answerFiles = archive("corpus"), archive("answers")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parseAnswers(file []byte) (answers []answer) {
	field := func() []byte {
		size := binary.LittleEndian.Uint32(file)
		value := file[4:][:size]
		file = file[4+size:]
		return value
	}
	for len(file) > 0 {
		answers = append(answers, answer{string(field()), field(), field()})
	}
	return answers
}

func writeJobs(t *testing.T, name, text string, jobs []job) {
	var file []byte
	put := func(value []byte) {
		file = append(binary.LittleEndian.AppendUint32(file, uint32(len(value))), value...)
	}
	put([]byte(text))
	for _, j := range jobs {
		put([]byte(j.label))
		put([]byte(j.kernel))
		put(must(binary.Append(nil, binary.LittleEndian, j.shape)))
		put(j.input)
	}
	if err := os.WriteFile(filepath.Join(*jobsFolder, name), file, 0o644); err != nil {
		t.Fatal(err)
	}
}

func formModule(forms []string) (text string, jobs []job) {
	kernels := []string{formHeader}
	for i, form := range forms {
		name := fmt.Sprint("form", i)
		kernels, jobs = append(kernels, formKernel(name, form)), append(jobs, formJob(name, form))
	}
	return strings.Join(kernels, ""), jobs
}

// acceptedForms drops the forms that ptxas refuses. Each lies on one line.
func acceptedForms(t *testing.T, forms []string) []string {
	path := filepath.Join(t.TempDir(), "forms.ptx")
	for {
		text, _ := formModule(forms)
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		messages, err := exec.Command(*ptxasPath, "-arch=sm_90", "-O0", "-o", path+".cubin", path).CombinedOutput()
		if err == nil {
			return forms
		}
		refused := regexp.MustCompile(`line (\d+); (error|fatal)`).FindAllSubmatch(messages, -1)
		if refused == nil {
			t.Fatalf("ptxas: %v: %s", err, messages)
		}
		for _, found := range refused {
			forms[must(strconv.Atoi(string(found[1])))-1-strings.Count(formHeader, "\n")] = ""
		}
		forms = slices.DeleteFunc(forms, func(form string) bool { return form == "" })
	}
}

// corpusKernels lists the kernels of a module that take (in, out, n).
func corpusKernels(text string) (names []string) {
	for _, found := range regexp.MustCompile(`\.entry (\w+)`).FindAllStringSubmatch(text, -1) {
		if name := found[1]; !strings.HasSuffix(name, "_with_offset") && !strings.Contains(name, "EmptyKernel") && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// TestPrepareRecording is a step of testdata/record.sh.
func TestPrepareRecording(t *testing.T) {
	if *jobsFolder == "" {
		t.Skip("only testdata/record.sh runs this")
	}
	for name, text := range must(corpusFiles()) {
		var jobs []job
		for _, kernel := range corpusKernels(string(text)) {
			jobs = append(jobs, corpusJob(kernel))
		}
		writeJobs(t, name, string(text), jobs)
	}
	forms := acceptedForms(t, expandPatterns())
	for i := 0; i < len(forms); i += 256 {
		text, jobs := formModule(forms[i:min(i+256, len(forms))])
		writeJobs(t, fmt.Sprintf("forms.%02d", i/256), text, jobs)
	}
	t.Logf("%d forms", len(forms))
}
