package toolchain

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/pihost/pihost/internal/sdk"
)

func (b *Builder) buildGo(ctx context.Context, s source, work, out string) error {
	compiler, err := FindGo(ctx)
	if err != nil {
		return err
	}
	args := []string{"-C", s.project, "build", "-o", out}
	if !inGoModule(s.project) {
		overlay, err := lendGoModule(s.project, work)
		if err != nil {
			return err
		}
		args = append(args, "-overlay", overlay)
	}
	target := "."
	if !s.whole {
		target = s.files[0]
	}
	// Without the build mode, a package that is not main would be written as an archive.
	return b.compile(command(ctx, compiler.Path, append(args, "-buildmode=exe", target)...))
}

func inGoModule(dir string) bool {
	parent := filepath.Dir(dir)
	return exists(filepath.Join(dir, "go.mod")) || parent != dir && inGoModule(parent)
}

// lendGoModule returns an overlay in which dir has a go.mod that leads to pihost's own copy of the SDK.
func lendGoModule(dir, work string) (overlay string, err error) {
	library, err := carriedSDK(sdk.Go, work)
	if err != nil {
		return "", err
	}
	text, err := json.Marshal(map[string]map[string]string{"Replace": {filepath.Join(dir, "go.mod"): filepath.Join(work, "lent.mod")}})
	if err != nil {
		return "", err
	}
	return filepath.Join(work, "overlay.json"), sdk.Files{"overlay.json": text, "lent.mod": sdk.GoMod("guest", strconv.Quote(library))}.Write(work)
}

func (b *Builder) buildC(ctx context.Context, s source, work, out string) error {
	find := FindC
	var inputs []string
	for _, file := range s.files {
		language := "c"
		if filepath.Ext(file) != ".c" {
			language, find = "c++", FindCXX
		}
		inputs = append(inputs, "-x", language, file)
	}
	compiler, err := find(ctx)
	if err != nil {
		return err
	}
	include, found := s.ownSDK("pi.h")
	if !found {
		if include, err = carriedSDK(sdk.C, work); err != nil {
			return err
		}
	}
	// Findings name source lines from the debug information.
	flags := []string{"-O2", "-g", "-Wno-c23-extensions", "-I", include, "-o", out}
	return b.compile(command(ctx, compiler.Path, slices.Concat(compiler.flags, flags, inputs)...))
}

// buildRust calls rustc itself, since cargo runs build scripts and macros from the source.
func (b *Builder) buildRust(ctx context.Context, s source, work, out string) error {
	compiler, err := FindRust(ctx)
	if err != nil {
		return err
	}
	crate, found := s.ownSDK("src/lib.rs")
	if !found {
		if crate, err = carriedSDK(sdk.Rust, work); err != nil {
			return err
		}
	}
	rustc := func(args ...string) error {
		flags := []string{"--edition=2021", "-Copt-level=2", "-Cdebuginfo=1"}
		return b.compile(command(ctx, compiler.Path, slices.Concat(compiler.flags, flags, args)...))
	}
	library, stampFile := filepath.Join(work, "libpihost.rlib"), filepath.Join(work, "libpihost.stamp")
	stamp, err := stampOf(filepath.Join(crate, "src"), compiler.Path+compiler.Version(ctx))
	if err != nil {
		return err
	}
	if old, _ := os.ReadFile(stampFile); !bytes.Equal(old, stamp) {
		_ = os.Remove(stampFile)
		if err := rustc("--crate-type=rlib", "--crate-name=pihost", "-o", library, filepath.Join(crate, "src/lib.rs")); err != nil {
			return err
		}
		if err := os.WriteFile(stampFile, stamp, 0o666); err != nil {
			return err
		}
	}
	return rustc("--crate-type=bin", "--crate-name=guest", "--extern", "pihost="+library, "-o", out, s.files[0])
}

// stampOf changes whenever the compiler or a Rust file in dir does.
func stampOf(dir, compiler string) ([]byte, error) {
	hash := sha256.New()
	fmt.Fprintln(hash, compiler, dir)
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".rs" {
			return err
		}
		text, err := readSource(filepath.Join(dir, name))
		fmt.Fprintf(hash, "%q %d %s", name, len(text), text)
		return err
	})
	return hash.Sum(nil), err
}

// readSource refuses a device or a pipe, which might never end.
func readSource(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New(path + " is not a regular file")
	}
	return os.ReadFile(path)
}
