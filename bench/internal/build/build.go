// Package build compiles the programs that the benchmark runs.
package build

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// The files that [Programs] makes, beside the commands of cmd/.
const (
	Native  = "bench-native"
	CGuest  = "bench-c.wasm"
	GoGuest = "bench-go.wasm"
)

// Module is the root folder of the checkout.
type Module string

// Find gives the checkout that holds the working directory.
func Find() (Module, error) {
	out, err := Module(".").Run(nil, "go", "list", "-m", "-f", "{{.Dir}}")
	return Module(bytes.TrimSpace(out)), err
}

// Run runs a program at the root, with more environment, and returns its standard output.
func (m Module) Run(env []string, program string, args ...string) ([]byte, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = string(m), append(os.Environ(), env...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return out, err
}

// Go runs go build or go test, for stripped output.
func (m Module) Go(env []string, verb, out string, args ...string) error {
	_, err := m.Run(env, "go", append([]string{verb, "-buildvcs=false", "-ldflags=-s -w", "-o", out}, args...)...)
	return err
}

// Programs builds pihost, its backends and the three workers into an absolute folder.
func (m Module) Programs(dir string) error {
	if err := m.Go(nil, "build", dir+"/", "./cmd/..."); err != nil {
		return err
	}
	if err := m.worker("gcc", filepath.Join(dir, Native), "bench/c/side_driver.c", "-ldl"); err != nil {
		return err
	}
	return m.Guests(dir)
}

// Guests builds only the workers that run under pihost.
func (m Module) Guests(dir string) error {
	if err := m.Go([]string{"GOOS=wasip1", "GOARCH=wasm"}, "build", filepath.Join(dir, GoGuest), "./bench/guest"); err != nil {
		return err
	}
	clang, err := exec.LookPath("clang-19")
	if err != nil {
		clang = "clang"
	}
	return m.worker(clang, filepath.Join(dir, CGuest), "bench/c/side_pi.c", "--target=wasm32-wasi", "-mbulk-memory", "-Iguests/c/include")
}

func (m Module) worker(compiler, out string, side ...string) error {
	common := []string{"-O2", "-Wall", "-Wextra", "-s", "-o", out, "bench/c/worker.c", "bench/c/calls.c", "bench/c/programs.c"}
	_, err := m.Run(nil, compiler, slices.Concat(common, side)...)
	return err
}
