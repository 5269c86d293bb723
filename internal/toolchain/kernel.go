package toolchain

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/google/renameio/v2"
)

// KernelSuffix ends the name of a CUDA file.
const KernelSuffix = ".cu"

// PTXPath is where the PTX of a CUDA file belongs.
func PTXPath(kernel string) string { return strings.TrimSuffix(kernel, KernelSuffix) + ".ptx" }

// Kernel compiles a CUDA file to PTX.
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
	return os.ReadFile(out)
}

// withNVCC hides the source's names behind links: nvcc pastes its arguments into shell commands.
func (b *Builder) withNVCC(ctx context.Context, nvcc Compiler, path, out string) error {
	work := filepath.Dir(out)
	kernel, folder := filepath.Join(work, "kernel.cu"), filepath.Join(work, "source")
	if err := errors.Join(os.Symlink(path, kernel), os.Symlink(filepath.Dir(path), folder)); err != nil {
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
		"--cuda-gpu-arch=" + cmp.Or(b.Arch, "sm_50"), "-O2", "-fno-verbose-asm", "-include", "__clang_cuda_builtin_vars.h",
		"-D__forceinline__=__inline__ __attribute__((always_inline))", "-D__launch_bounds__(...)=__attribute__((launch_bounds(__VA_ARGS__)))",
	}
	if b.Arch == "" {
		args = append(args, "--cuda-feature=+ptx60")
	}
	for _, qualifier := range []string{"global", "device", "host", "shared", "constant"} {
		args = append(args, fmt.Sprintf("-D__%s__=__attribute__((%[1]s))", qualifier))
	}
	return command(ctx, clang.Path, append(args, "-S", path, "-o", out)...)
}

// refreshKernels rebuilds the PTX of each CUDA file beside a guest that has
// changed since. A lone file has only the kernels whose PTX it names.
func (b *Builder) refreshKernels(ctx context.Context, s source) error {
	files, err := filesIn(s.folder())
	if err != nil {
		return err
	}
	guest, err := readSource(s.files[0])
	if err != nil {
		return err
	}
	for _, kernel := range files {
		ptx := PTXPath(kernel)
		if filepath.Ext(kernel) != KernelSuffix || !s.whole && !bytes.Contains(guest, []byte(filepath.Base(ptx))) {
			continue
		}
		old, absent := os.Stat(ptx)
		if absent == nil && b.Arch == "" && !changedSince(kernel, old.ModTime(), map[string]bool{}) {
			continue
		}
		text, err := b.Kernel(ctx, kernel)
		if _, missing := errors.AsType[*MissingError](err); missing && absent == nil && b.Arch == "" {
			// A checkout or a copy leaves times in any order, so this may be nothing.
			b.Note(fmt.Sprintf("warning: using %s, though %s has changed since, because %v", filepath.Base(ptx), filepath.Base(kernel), err))
			continue
		}
		if err == nil {
			err = WriteBeside(ptx, text)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", filepath.Base(kernel), err)
		}
		b.Note("rebuilt " + filepath.Base(ptx))
	}
	return nil
}

// WriteBeside replaces a file that the user has not named. It replaces a link
// too, where following one that came with the source could overwrite anything.
func WriteBeside(path string, content []byte) error {
	return renameio.WriteFile(path, content, 0o666, renameio.WithTempDir(filepath.Dir(path)))
}

// changedSince reports whether a file, or one that it includes in quotes, is newer than a time.
func changedSince(path string, built time.Time, seen map[string]bool) bool {
	path, err := filepath.EvalSymlinks(path)
	if err != nil || seen[path] {
		return false
	}
	seen[path] = true
	if info, err := os.Stat(path); err == nil && info.ModTime().After(built) {
		return true
	}
	text, _ := readSource(path)
	for _, include := range regexp.MustCompile(`#\s*include\s*"([^"\n]+)"`).FindAllSubmatch(text, -1) {
		if changedSince(filepath.Join(filepath.Dir(path), string(include[1])), built, seen) {
			return true
		}
	}
	return false
}
