// Package guesttest builds guests for tests and lists the targets to run them on.
//
// A machine with no Go or clang runs tests from a folder of prebuilt guests:
// see [SaveEnv] and [PrebuiltEnv].
package guesttest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/pihost/pihost/internal/toolchain"
)

const (
	// SaveEnv names a folder into which every guest that is built is also
	// written. While it is set, [Target.Run] skips, so a test run only builds.
	SaveEnv = "PIHOST_TEST_SAVE_GUESTS"
	// PrebuiltEnv names a folder filled through [SaveEnv]. While it is set, nothing is built.
	PrebuiltEnv = "PIHOST_TEST_GUESTS"
)

// errNoToolchain marks a build that this machine cannot do.
var errNoToolchain = errors.New("no toolchain")

// Go builds the main package at a path from the module's root.
func Go(t testing.TB, pkg string) []byte {
	t.Helper()
	return guest(t, pkg, func(w workspace, out string) error { return w.buildGo(out, pkg, "build") })
}

// GoTest builds the tests of the package at a path from the module's root.
func GoTest(t testing.TB, pkg string) []byte {
	t.Helper()
	return guest(t, pkg+".test", func(w workspace, out string) error { return w.buildGo(out, pkg, "test", "-c", "-vet=off") })
}

// C builds one guest from C and C++ files, at paths from the module's root.
// Warnings are errors. The test skips if clang cannot build for WASI.
func C(t testing.TB, sources ...string) []byte {
	t.Helper()
	return guest(t, strings.Join(sources, "+"), func(w workspace, out string) error { return w.buildC(out, sources) })
}

func guest(t testing.TB, name string, build func(w workspace, out string) error) []byte {
	t.Helper()
	file := strings.ReplaceAll(name, "/", "_") + ".wasm"
	var module []byte
	var err error
	if dir := os.Getenv(PrebuiltEnv); dir != "" {
		module, err = os.ReadFile(filepath.Join(dir, file))
	} else {
		_, err = cached(file, func(w workspace, out string) (err error) {
			if err = build(w, out); err == nil {
				module, err = os.ReadFile(out)
			}
			return err
		})
	}
	if dir := os.Getenv(SaveEnv); dir != "" && err == nil {
		if err = os.MkdirAll(dir, 0o777); err == nil {
			err = os.WriteFile(filepath.Join(dir, file), module, 0o666)
		}
	}
	if errors.Is(err, errNoToolchain) {
		t.Skipf("guest %s: %v", name, err)
	} else if err != nil {
		t.Fatalf("guest %s: %v", name, err)
	}
	return module
}

// workspace is the module's root.
type workspace string

// cached calls build with a path that lasts from one test run to the next, and
// that no other test process is using.
func cached(file string, build func(w workspace, out string) error) (string, error) {
	mod, err := workspace(".").run(nil, "go", "env", "GOMOD")
	if err != nil {
		return "", err
	}
	root := filepath.Dir(string(bytes.TrimSpace(mod)))
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	dir = filepath.Join(dir, "pihost-tests", fmt.Sprintf("%.8x", sha256.Sum256([]byte(root))))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	out := filepath.Join(dir, file)
	unlock, err := lockedfile.MutexAt(out + ".lock").Lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	return out, build(workspace(root), out)
}

func (w workspace) run(env []string, program string, args ...string) ([]byte, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = string(w), append(os.Environ(), env...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%w: %w, and %s is not set", errNoToolchain, err, PrebuiltEnv)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return out, nil
}

// dependOn lists folders, which is how go test learns that a cached result
// does not outlive a change to files that only a child process reads.
func dependOn(dirs ...string) {
	for _, dir := range dirs {
		_, _ = os.ReadDir(dir)
	}
}

// buildGo leaves it to the go command to notice that out is up to date.
func (w workspace) buildGo(out, pkg string, verb ...string) error {
	env := []string{"GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0"}
	dirs, err := w.run(env, "go", "list", "-deps", "-test", "-f", "{{if not .Standard}}{{.Dir}}\n{{end}}", "./"+pkg)
	if err != nil {
		return err
	}
	dependOn(strings.Split(string(dirs), "\n")...)
	_, err = w.run(env, "go", append(verb, "-buildvcs=false", "-o", out, "./"+pkg)...)
	return err
}

var (
	findC   = sync.OnceValues(func() (toolchain.Compiler, error) { return toolchain.FindC(context.Background()) })
	findCXX = sync.OnceValues(func() (toolchain.Compiler, error) { return toolchain.FindCXX(context.Background()) })
)

func (w workspace) buildC(out string, sources []string) error {
	const include = "guests/c/include"
	find, args := findC, []string{"-O2", "-g", "-Wall", "-Wextra", "-Werror", "-Wno-c23-extensions", "-I", include}
	dependOn(filepath.Join(string(w), include))
	for _, source := range sources {
		dependOn(filepath.Join(string(w), filepath.Dir(source)))
		language := "c"
		if filepath.Ext(source) != ".c" {
			language, find = "c++", findCXX
		}
		args = append(args, "-x", language, source)
	}
	clang, err := find()
	if err != nil {
		return fmt.Errorf("%w: %w", errNoToolchain, err)
	}
	args = slices.Concat(clang.Flags, args)
	text, err := w.run(nil, clang.Path, append(args, "-E")...)
	if err != nil {
		return err
	}
	stamp := fmt.Appendf(nil, "%s %q %x", clang.Path, args, sha256.Sum256(text))
	if old, _ := os.ReadFile(out + ".stamp"); bytes.Equal(old, stamp) {
		return nil
	}
	_ = os.Remove(out + ".stamp")
	if _, err := w.run(nil, clang.Path, append(args, "-o", out)...); err != nil {
		return err
	}
	return os.WriteFile(out+".stamp", stamp, 0o666)
}
