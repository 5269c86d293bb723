package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestOutsideBackend runs testdata/backends with the example backend, built in its own module, on PATH.
func TestOutsideBackend(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds another module")
	}
	programs := t.TempDir()
	if said, err := exec.Command("go", "build", "-C", "../../plugins/example", "-buildvcs=false", "-o", programs).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	testscript.Run(t, testscript.Params{
		Dir: "../../testdata/backends",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", programs+string(filepath.ListSeparator)+os.Getenv("PATH"))
			env.Setenv("PIHOST_CACHE", filepath.Join(programs, "cache"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": wantStatus},
	})
}
