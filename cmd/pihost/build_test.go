package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pihost/pihost/internal/toolchain"
)

// TestBuildScripts runs testdata/script/build, whose scripts use compilers. They have status, and
//
//	needs c|c++|rust|cuda ...   skip without these compilers
//	age FILE ...                date files an hour back
//
// $GOONLY is a PATH with pihost and go, and nothing else.
func TestBuildScripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	goEnv, err := exec.Command("go", "env", "GOCACHE", "GOROOT").Output()
	if err != nil {
		t.Skipf("no go command: %v", err)
	}
	goCache, goRoot, _ := strings.Cut(strings.TrimSpace(string(goEnv)), "\n")
	home, _ := os.UserHomeDir()
	finders := map[string]func(context.Context) (toolchain.Compiler, error){
		"c": toolchain.FindC, "c++": toolchain.FindCXX, "rust": toolchain.FindRust, "cuda": toolchain.FindCUDA,
	}
	type testKey struct{}
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(root, "testdata/script/build"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Values[testKey{}] = env.T()
			own := filepath.SplitList(env.Getenv("PATH"))[0]
			env.Setenv("GOONLY", own+":"+filepath.Join(goRoot, "bin"))
			env.Setenv("ROOT", root)
			env.Setenv("GOCACHE", goCache)
			env.Setenv("HOME", home) // where rustup keeps its toolchains
			env.Setenv("PIHOST_CACHE", filepath.Join(env.WorkDir, ".cache"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": wantStatus,
			"needs": func(ts *testscript.TestScript, _ bool, args []string) {
				for _, name := range args {
					if _, err := finders[name](t.Context()); err != nil {
						ts.Value(testKey{}).(testing.TB).Skip(err)
					}
				}
			},
			"age": func(ts *testscript.TestScript, _ bool, args []string) {
				then := time.Now().Add(-time.Hour)
				for _, name := range args {
					ts.Check(os.Chtimes(ts.MkAbs(name), then, then))
				}
			},
		},
	})
}

func TestOtherSystemsAreToldToUseLinux(t *testing.T) {
	for _, system := range []string{"darwin", "windows"} {
		build := exec.Command("go", "build", "-o", os.DevNull, ".")
		build.Env = append(os.Environ(), "GOOS="+system, "GOARCH=arm64")
		out, err := build.CombinedOutput()
		if errors.Is(err, exec.ErrNotFound) {
			t.Skip(err)
		}
		if text := string(out); err == nil || strings.Count(text, ": ") != 1 || !strings.Contains(text, "needs-linux-or-wsl2") {
			t.Errorf("a build for %s gives %v, and should say only that it needs Linux:\n%s", system, err, out)
		}
	}
}

func TestAnInterruptedBuildIsNotAFailedOne(t *testing.T) {
	dir := t.TempDir()
	// This compiler interrupts its parent, as Ctrl-C would, and then takes its time.
	compiler := "#!/bin/sh\nkill -INT $PPID\nexec /bin/sleep 60\n"
	if err := errors.Join(os.WriteFile(dir+"/clang", []byte(compiler), 0o777), os.WriteFile(dir+"/main.c", nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	run := exec.Command("pihost", "run", dir)
	run.Env = append(os.Environ(), "PATH="+dir, "PIHOST_CACHE=off")
	if said, _ := run.CombinedOutput(); run.ProcessState.ExitCode() != 124 || !strings.Contains(string(said), "interrupt") {
		t.Errorf("%v: %s", run.ProcessState, said)
	}
}
