package toolchain

import (
	"bytes"
	"context"
	"go/version"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Compiler is an installed one that can do its job.
type Compiler struct {
	Path string
	// Flags choose the target.
	Flags []string
	// library is the folder of Rust's standard library.
	library string
}

// Version is the line in which the compiler names its release.
func (c Compiler) Version(ctx context.Context) string {
	if filepath.Base(c.Path) == "go" {
		return ask(ctx, c.Path, "env", "GOVERSION")
	}
	text := ask(ctx, c.Path, "--version")
	if _, release, isNVCC := strings.Cut(text, "Cuda compilation tools, "); isNVCC {
		text = "nvcc " + release
	}
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// FindGo finds the go command.
func FindGo(ctx context.Context) (Compiler, error) {
	const oldest = "go1.27"
	missing := &MissingError{"go is not on PATH", "Go 1.27 or later, from go.dev/dl"}
	for _, path := range installed("go") {
		// A release that does not parse is a development build.
		release, _, _ := strings.Cut(Compiler{Path: path}.Version(ctx), " ")
		if release != "" && (!version.IsValid(release) || version.Compare(version.Lang(release), oldest) >= 0) {
			return Compiler{Path: path}, nil
		}
		missing.Lack = path + " is too old, or does not run"
	}
	return Compiler{}, missing
}

// clangs lists the installed ones. Debian's names come first, down to the first release with #embed.
func clangs() []string {
	const newest, oldest = 30, 19
	var names []string
	for release := newest; release >= oldest; release-- {
		names = append(names, "clang-"+strconv.Itoa(release))
	}
	return installed(append(names, "clang")...)
}

// dialect is C or C++.
type dialect struct {
	name string
	// header is one of its library's, and packages are Debian's that hold its toolchain.
	header, packages string
	flags            []string
}

const cPackages = "clang-19 lld-19 wasi-libc libclang-rt-19-dev-wasm32"

var (
	plainC = dialect{"C", "stdlib.h", cPackages, []string{"--target=wasm32-wasi"}}
	cxx    = dialect{"C++", "cstddef", cPackages + " libc++-19-dev-wasm32 libc++abi-19-dev-wasm32", []string{"--driver-mode=g++", "-fno-exceptions", "--target=wasm32-wasi"}}
)

// FindC finds a clang that has #embed and WASI's C library.
func FindC(ctx context.Context) (Compiler, error) { return plainC.find(ctx) }

// FindCXX finds a clang that has #embed and WASI's C++ library.
func FindCXX(ctx context.Context) (Compiler, error) { return cxx.find(ctx) }

// find links an empty guest, since the headers, libraries and linker are separate packages.
func (d dialect) find(ctx context.Context) (Compiler, error) {
	missing := &MissingError{"clang is not on PATH", "Debian's " + d.packages + ", or wasi-sdk"}
	for _, path := range clangs() {
		c := Compiler{Path: path, Flags: d.flags}
		probe := command(ctx, path, slices.Concat(c.Flags, []string{"-x", strings.ToLower(d.name), "-", "-o", os.DevNull})...)
		probe.Stdin = strings.NewReader("#ifndef __has_embed\n#error too old\n#endif\n#include <" + d.header + ">\nint main(void) {}\n")
		said, err := probe.CombinedOutput()
		switch {
		case err == nil:
			return c, nil
		case bytes.Contains(said, []byte("error: too old")):
			missing.Lack = path + " is older than release 19, and lacks #embed"
		default:
			missing.Lack = path + " cannot build " + d.name + " for WASI"
		}
	}
	return Compiler{}, missing
}

// FindRust finds a rustc that has WASI's standard library.
func FindRust(ctx context.Context) (Compiler, error) {
	missing := &MissingError{"rustc is not on PATH", "Debian's rustc libstd-rust-dev-wasm32 lld-14, or the target wasm32-wasip1 with rustup"}
	for _, path := range installed("rustc") {
		root := ask(ctx, path, "--print", "sysroot")
		// The target had the second name before Rust 1.78.
		for _, target := range []string{"wasm32-wasip1", "wasm32-wasi"} {
			if library := filepath.Join(root, "lib/rustlib", target, "lib"); root != "" && exists(library) {
				return Compiler{Path: path, Flags: []string{"--target", target}, library: library}, nil
			}
		}
		missing.Lack = path + " has no standard library for WASI"
	}
	return Compiler{}, missing
}

// FindCUDA finds nvcc or, failing that, a clang that can write PTX.
func FindCUDA(ctx context.Context) (Compiler, error) {
	if paths := installed("nvcc"); len(paths) > 0 {
		return Compiler{Path: paths[0]}, nil
	}
	for _, path := range clangs() {
		if strings.Contains(ask(ctx, path, "--print-targets"), "nvptx64") {
			return Compiler{Path: path}, nil
		}
	}
	return Compiler{}, &MissingError{"neither nvcc nor a clang for CUDA is on PATH", "Debian's clang-19, or the CUDA toolkit"}
}
