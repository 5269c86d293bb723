package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// KernelSuffix ends the name of a CUDA file.
const KernelSuffix = ".cu"

// PTXPath is where the PTX of a CUDA file belongs.
func PTXPath(kernel string) string { return strings.TrimSuffix(kernel, KernelSuffix) + ".ptx" }

// Kernel compiles a CUDA file to PTX, whose first line identifies the source.
func (b *Builder) Kernel(ctx context.Context, path string) (ptx []byte, err error) {
	if valid, _ := regexp.MatchString(`^(sm_[0-9]+[a-z]?)?$`, b.Arch); !valid {
		return nil, fmt.Errorf("the architecture is %q, not one such as sm_80", b.Arch)
	}
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	stamp, _ := surveyKernel(absolute)
	compiler, err := FindCUDA(ctx)
	if err != nil {
		return nil, err
	}
	work, remove, err := scratch()
	if err != nil {
		return nil, err
	}
	defer remove()
	out := filepath.Join(work, "kernel.ptx")
	if filepath.Base(compiler.Path) == "nvcc" {
		err = b.withNVCC(ctx, compiler, absolute, out)
	} else if err = b.compile(b.clangForPTX(ctx, compiler, absolute, out)); err != nil {
		if text := err.Error(); strings.Contains(text, "undeclared identifier") || strings.Contains(text, "file not found") {
			err = fmt.Errorf("%w\nCUDA's headers and library functions need nvcc, which is not on PATH", err)
		}
	}
	if err != nil {
		return nil, err
	}
	ptx, err = os.ReadFile(out)
	return append([]byte(stamp), ptx...), err
}

// withNVCC hides the source's names: nvcc pastes its arguments into shell
// commands. The input must be a copy, since nvcc pastes a link's target too.
func (b *Builder) withNVCC(ctx context.Context, nvcc Compiler, path, out string) error {
	work := filepath.Dir(out)
	kernel, folder := filepath.Join(work, "kernel.cu"), filepath.Join(work, "source")
	text, err := readSource(path)
	if err != nil {
		return err
	}
	if err := errors.Join(os.WriteFile(kernel, text, 0o666), os.Symlink(filepath.Dir(path), folder)); err != nil {
		return err
	}
	args := []string{"-ptx", "-Wno-deprecated-gpu-targets", "-I", folder, "-o", out, kernel}
	if b.Arch != "" {
		args = append(args, "-arch", b.Arch)
	}
	realNames := strings.NewReplacer(kernel, path, folder, filepath.Dir(path))
	warnings, err := compile(command(ctx, nvcc.Path, args...))
	if err != nil {
		return errors.New(realNames.Replace(err.Error()))
	}
	if warnings != "" {
		b.Note(realNames.Replace(warnings))
	}
	return nil
}

// clangForPTX needs no CUDA toolkit. sm_50 is the oldest architecture of any profile.
func (b *Builder) clangForPTX(ctx context.Context, clang Compiler, path, out string) *exec.Cmd {
	args := []string{
		"-x", "cuda", "--cuda-device-only", "-nocudainc", "-nocudalib", "--cuda-path=/nonexistent", "-Wno-unknown-cuda-version",
		"--cuda-gpu-arch=" + cmp.Or(b.Arch, "sm_50"), "--cuda-feature=+ptx60", "-O2", "-fno-verbose-asm", "-include", "__clang_cuda_builtin_vars.h",
		"-D__forceinline__=__inline__ __attribute__((always_inline))", "-D__launch_bounds__(...)=__attribute__((launch_bounds(__VA_ARGS__)))",
	}
	for _, qualifier := range []string{"global", "device", "host", "shared", "constant"} {
		args = append(args, fmt.Sprintf("-D__%s__=__attribute__((%[1]s))", qualifier))
	}
	return command(ctx, clang.Path, append(args, "-S", path, "-o", out)...)
}
