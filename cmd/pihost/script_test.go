package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pihost/pihost/host"
	"github.com/pihost/pihost/internal/cachedir"
	"github.com/pihost/pihost/internal/guesttest"
)

func TestMain(m *testing.M) {
	host.Main()
	testscript.Main(m, map[string]func(){"pihost": main})
}

// TestScripts runs testdata/script. Beside testscript's own commands there are
//
//	goguest PACKAGE OUT    build a Go guest, from a path in the module
//	cguest SOURCE OUT      build a C guest, or skip without clang
//	status N PROGRAM ...   run a program, which must exit with status N
//
// and $ROOT is the module's root.
func TestScripts(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	// Scripts have no home. A new cache would compile the Go guests again, for most of a minute under -race.
	cache := cachedir.Root("")
	type testKey struct{}
	build := func(compile func(testing.TB, string) []byte) func(*testscript.TestScript, bool, []string) {
		return func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Check(os.WriteFile(ts.MkAbs(args[1]), compile(ts.Value(testKey{}).(testing.TB), args[0]), 0o666))
		}
	}
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join(root, "testdata/script"),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Values[testKey{}] = env.T()
			env.Setenv("ROOT", root)
			env.Setenv("PIHOST_CACHE", cache)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"goguest": build(guesttest.Go),
			"cguest":  build(func(t testing.TB, source string) []byte { return guesttest.C(t, source) }),
			"status":  wantStatus,
		},
	})
}

func wantStatus(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d, want %s", status, args[0])
	}
}
