// Package toolchain builds guests and kernels with the compilers that are installed.
//
// The compilers have the user's rights and the source may be a stranger's, so
// nothing that the source supplies is run: no build script, cgo, version
// control hook, downloaded toolchain or shell word.
package toolchain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// MissingError says that no installed compiler can do a job.
type MissingError struct {
	// Lack says what is wrong, and Install what would mend it.
	Lack, Install string
}

func (e *MissingError) Error() string { return e.Lack + ": install " + e.Install }

// keptVariables are the prefixes of those that say where toolchains and their
// caches are. A source can read the rest, as with Rust's env!, so it gets none.
var keptVariables = []string{
	"PATH=", "HOME=", "TMPDIR=", "LD_LIBRARY_PATH=", "XDG_CACHE_HOME=", "XDG_CONFIG_HOME=",
	"GOROOT=", "GOPATH=", "GOCACHE=", "GOMODCACHE=", "GOENV=", "GOWORK=",
	"RUSTUP_HOME=", "RUSTUP_TOOLCHAIN=", "CARGO_HOME=", "NVCC_", "CONDA_PREFIX=",
}

// fixedVariables overrule the user's own settings, in `go env` too.
var fixedVariables = []string{
	"GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0", "GOTOOLCHAIN=local", "GOFLAGS=-buildvcs=false",
	"GOPROXY=off", "GONOPROXY=none", "GOVCS=*:off", "RUSTUP_AUTO_INSTALL=0",
}

// command starts in the root folder. In the source's own, a version manager
// such as rustup would let a file there choose the program that runs.
func command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return !slices.ContainsFunc(keptVariables, func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
	}), fixedVariables...)
	// A compiler has children, which must stop with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}

// ask returns a program's short answer, or nothing if it fails.
func ask(ctx context.Context, program string, args ...string) string {
	answer, err := command(ctx, program, args...).Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(answer))
}

// diagnostics keeps the start of a compiler's messages.
type diagnostics struct{ text bytes.Buffer }

func (d *diagnostics) Write(p []byte) (int, error) {
	const kept = 64 << 10
	d.text.Write(p[:min(len(p), kept-d.text.Len())])
	return len(p), nil
}

// compile runs a compiler, and returns its warnings.
func compile(cmd *exec.Cmd) (warnings string, err error) {
	var said diagnostics
	cmd.Stdout, cmd.Stderr = &said, &said
	err = cmd.Run()
	text := strings.TrimSpace(said.text.String())
	if _, ran := errors.AsType[*exec.ExitError](err); ran && text != "" {
		return "", fmt.Errorf("%s failed:\n%s", filepath.Base(cmd.Path), text)
	} else if err != nil {
		return "", fmt.Errorf("%s failed: %w", filepath.Base(cmd.Path), err)
	}
	return text, nil
}

// installed lists the programs on PATH that have one of the names, best name
// first. A relative entry would pick one up from the folder that the user is in.
func installed(names ...string) (paths []string) {
	var seen []os.FileInfo
	for _, name := range names {
		for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
			if !filepath.IsAbs(folder) {
				continue
			}
			path, err := exec.LookPath(filepath.Join(folder, name))
			if err != nil {
				continue
			}
			if info, err := os.Stat(path); err == nil && !slices.ContainsFunc(seen, func(old os.FileInfo) bool { return os.SameFile(old, info) }) {
				paths, seen = append(paths, path), append(seen, info)
			}
		}
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
